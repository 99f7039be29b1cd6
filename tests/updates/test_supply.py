"""A workload's packages, from a real repository by the real apt."""

import json

import pytest

from patchlab.errors import LabError
from patchlab.patches import cache
from patchlab.updates import supply
from patchlab.updates.settings import Repository
from tests.updates.repository import package

HOST = "Package: base\nStatus: install ok installed\nVersion: 1\nArchitecture: amd64\n"


@pytest.fixture
def ask(lab, repository, monkeypatch, tmp_path):
    monkeypatch.setattr(supply, "repository_of", lambda *given: Repository(**repository.source))
    return lambda *names: supply.supply([*names], "stable", HOST, None, tmp_path / "record").packages


def test_what_the_host_lacks_is_pinned_cached_and_recorded(ask, repository, tmp_path):
    tool = package("tool", "1:2.0", Depends="library, base")
    repository.publish(tool, package("library", "3"), package("base", "2"))
    pins = ask("tool")
    assert {name: pin.version for name, pin in pins.items()} == {"tool": "1:2.0", "library": "3"}
    assert cache.path(pins["tool"].sha256).read_bytes() == tool[2]
    (record,) = (tmp_path / "record").iterdir()
    assert json.loads(record.read_text())["packages"]["tool"]["sha256"] == pins["tool"].sha256

    repository.publish(package("tool", "1:2.1"))
    assert ask("tool") == pins
    cache.path(pins["tool"].sha256).unlink()
    with pytest.raises(LabError, match="lost the versions"):
        ask("tool")


@pytest.mark.parametrize(("name", "said"), [("absent", "Unable to locate"), ("tool", "Hash Sum mismatch")])
def test_an_unknown_or_altered_package_is_refused(ask, repository, name, said):
    repository.publish(tool := package("tool", "1"))
    (repository.folder / "pool" / tool[0]).write_bytes(tool[2].upper())
    with pytest.raises(LabError, match=said):
        ask(name)
