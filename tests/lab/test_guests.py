"""What becomes of a guest's disks between runs, and what `plan` says of its hardware."""

import fcntl
import shutil

import pytest

from patchlab.run import guests, start
from tests.lab.plans import write_study
from tests.lab.runs import inventory_of


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fate", "stays"),
    [("unfinished", True), ("deleted", False), ("sealed", False), ("moved", True), ("running", True)],
)
def test_a_new_run_discards_only_the_guests_that_no_run_can_use(tmp_path, monkeypatch, fate, stays):
    monkeypatch.setenv("PATCHLAB_CACHE", str(tmp_path / "cache"))
    study, out = str(write_study(tmp_path)), tmp_path / "first"

    def begin(folder):
        with start.new(study, "local", folder, None, seed=None, null=False, rounds=None) as run:
            return run.plan.record.id

    disks = guests.folder_of(begin(out), "lab-1")
    by_hand = disks.with_name("lab-1")
    for folder in (disks, by_hand):
        folder.mkdir(parents=True)
    with (disks / "pid").open("w") as lock:
        if fate == "running":
            fcntl.flock(lock, fcntl.LOCK_EX)
        if fate in ("deleted", "running"):
            shutil.rmtree(out)
        if fate == "sealed":
            (out / "bagit.txt").touch()
        if fate == "moved":
            with start.resumed(out.rename(tmp_path / "moved"), None, None, finish=False):
                pass
        begin(out if fate == "deleted" else tmp_path / "second")
    assert (disks.exists(), by_hand.exists()) == (stays, True)


@pytest.mark.slow
def test_plan_shows_a_guests_hardware(patchlab, tmp_path):
    host = {"patchlab_power": "qemu", "power_guest_cpus": 1, "power_guest_cpu": "EPYC-Milan"}
    study = write_study(tmp_path, devices={}, workloads={"job": {"kind": "command", "command": "true"}})
    said = patchlab("plan", study, "-i", inventory_of(tmp_path, {"guest": host})).stdout
    assert "a guest with 1 EPYC-Milan CPU and 1024 MiB of memory" in said
