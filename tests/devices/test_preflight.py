from functools import partial

import pytest

from patchlab_agent import preflight
from patchlab_agent.devices import safety
from tests.devices.conftest import SIZE


@pytest.mark.parametrize(
    ("wish", "problems"),
    [
        ({"file_size": SIZE // 2}, []),
        ({"file_size": SIZE}, [f"sda (serial A) has no room for a test file of {SIZE} bytes"]),
        ({"cache_mode": "writeback"}, ["sdb (serial B) is too small to be a cache"]),
    ],
)
def test_a_drive_that_is_too_small_is_found_before_any_boot(machine, monkeypatch, tmp_path, wish, problems):
    machine.sata("sda", "A")
    machine.sata("sdb", "B")
    monkeypatch.setattr(safety, "resolve", partial(safety.resolve, root=machine.root))
    monkeypatch.setattr(safety, "_kernel_objection", lambda drive: None)  # These drives are plain files.
    drives = [{"name": serial, "serial": serial, "wwn": None, "erasable": True} for serial in "AB"]
    spec = {"directory": None, "drives": drives, "written": True, "steps": [], "filesystem": "ext4"}
    spec |= {"file_size": None, "cache_mode": None} | wish
    found = preflight.inspect(tmp_path, [{"name": "ssd", "spec": spec}], [], False, "", 0)
    assert found["problems"] == problems
