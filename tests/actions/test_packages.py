import pytest

from patchlab_agent import facts, packages
from patchlab_agent.patches import switching
from patchlab_agent.system import RefusedError

STATUS = """\
Package: whole
Status: hold ok installed
Version: 1:2-3

Package: half
Status: install ok unpacked
Version: 4

Package: gone
Status: deinstall ok config-files
Version: 5
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("DPKG_ROOT", str(tmp_path))
    monkeypatch.setattr(packages, "ROOT", tmp_path)
    return tmp_path


def digest():
    return facts.prove(None, packages=[], kernel_arguments=[])["facts"]["packages.digest"]


@pytest.mark.parametrize(
    "name", ["usr/bin/fio", "usr/lib64/libc.so.6", "usr/lib/x86_64-linux-gnu/libaio.so.1"]
)
def test_without_dpkg_a_changed_package_still_changes_the_proof(root, name):
    (file := root / name).parent.mkdir(parents=True)
    file.write_text("old")
    before = digest()
    assert digest() == before
    file.write_text("newer")
    assert digest() != before


def test_without_a_package_manager_patches_are_refused(root, monkeypatch):
    monkeypatch.setattr("patchlab_agent.packages.rpm.ROOT", root)
    with pytest.raises(RefusedError, match="need dpkg"):
        switching.apply(root, {}, {})


def test_dpkgs_status_is_read(root):
    (root / "var/lib/dpkg").mkdir(parents=True)
    (root / "var/lib/dpkg/status").write_text(STATUS)
    assert packages.installed() == {"whole": "1:2-3"}
    shown = {
        name: (each.condition, each.held, each.known) for name, each in packages.manager().packages().items()
    }
    assert shown == {
        "whole": ("1:2-3", True, True),
        "half": ("4 (unpacked)", False, True),
        "gone": (None, False, True),
    }
