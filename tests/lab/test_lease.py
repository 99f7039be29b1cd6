import pytest

from patchlab_agent.lease import hold, unhold
from patchlab_agent.system import RefusedError


def test_a_held_host_refuses_other_runs_until_it_is_released(tmp_path):
    assert [hold(tmp_path, "first", 600)["changed"] for _ in range(2)] == [True, False]
    assert not unhold(tmp_path, "second")["changed"]
    with pytest.raises(RefusedError, match="the run first holds this host for up to 10 more minutes"):
        hold(tmp_path, "second", 600)
    assert unhold(tmp_path, "first")["changed"]
    assert hold(tmp_path, "second", 600)["changed"]
    assert [unhold(tmp_path)["changed"] for _ in range(2)] == [True, False]


def test_a_dead_runs_lease_lapses(tmp_path):
    hold(tmp_path, "dead", 0)
    assert hold(tmp_path, "next", 600)["changed"]


def test_a_disk_that_takes_no_write_keeps_only_a_new_run_from_the_host(tmp_path):
    hold(tmp_path, "ours", 0)
    (tmp_path / "lease.json.partial").symlink_to("/dev/full")
    assert hold(tmp_path, "ours", 60) == {"changed": False}
    with pytest.raises(OSError, match="No space left"):
        hold(tmp_path, "theirs", 60)
