import bagit
import pytest

from patchlab_analysis.archive import bag
from patchlab_analysis.records.folder import Archive, folder_name
from tests.evidence.builder import build


@pytest.fixture
def archive(tmp_path):
    return Archive(build(tmp_path / "run", rounds=1))


def test_a_sealed_archive_is_a_valid_bag(archive):
    opened = bagit.Bag(str(archive.root))
    assert opened.validate()
    assert opened.version_info == (1, 0)
    assert bag.audit(archive) == []


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda a: a.run_file.write_text("{}"), "data/run.json has changed"),
        (lambda a: a.run_file.unlink(), "data/run.json is missing"),
        (lambda a: (a.data / "more").touch(), "data/more was added"),
        (lambda a: (a.root / "bag-info.txt").write_text("Source: else\n"), "bag-info.txt has changed"),
    ],
)
def test_damage_is_named(archive, harm, message):
    harm(archive)
    assert bag.audit(archive) == [message]


def test_any_name_gets_a_safe_folder_of_its_own():
    names = ["pti-on", "PTI-on", "pti on", "pti/on", "..", "../x", "%0A", "a\n", "é", "x" * 300, "x" * 301]
    folders = [folder_name(name) for name in names]
    assert folders[0] == "pti-on"
    assert len({folder.lower() for folder in folders}) == len(names)
    assert all(
        len(f) <= 80 and f.replace("-", "").replace("+", "").isalnum() and f.isascii() for f in folders
    )
