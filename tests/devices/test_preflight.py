from functools import partial

import pytest

from patchlab_agent import preflight
from patchlab_agent.devices import ata, safety
from tests.devices.conftest import SIZE


@pytest.fixture
def problems(machine, monkeypatch, tmp_path):
    monkeypatch.setattr(safety, "resolve", partial(safety.resolve, root=machine.root))
    monkeypatch.setattr(safety, "_kernel_objection", lambda drive: None)  # These drives are plain files.
    drives = [{"name": serial, "serial": serial, "wwn": None, "erasable": True} for serial in "AB"]
    spec = {"directory": None, "drives": drives, "written": True, "steps": [], "filesystem": "ext4"}
    spec |= {"file_size": None, "cache_mode": None}

    def inspect(**wish):
        return preflight.inspect(tmp_path, [{"name": "ssd", "spec": spec | wish}], [], False, "", 0)[
            "problems"
        ]

    return inspect


def test_a_drive_that_is_too_small_is_found_before_any_boot(machine, problems):
    machine.sata("sda", "A")
    machine.sata("sdb", "B")
    assert problems(file_size=SIZE // 2) == []
    assert problems(file_size=SIZE) == [f"sda (serial A) has no room for a test file of {SIZE} bytes"]
    assert problems(cache_mode="writeback") == ["sdb (serial B) is too small to be a cache"]


def test_a_drive_that_our_own_erase_left_locked_is_no_obstacle(machine, problems, tmp_path):
    """Linux gives a locked drive no capacity. The run's first boot unlocks it."""
    locked = machine.sata("sda", "A", size=0)
    machine.sata("sdb", "B")
    ata._reminder(locked, tmp_path).write_text(locked.identity)
    assert problems() == []
