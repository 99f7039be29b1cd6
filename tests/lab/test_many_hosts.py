import shlex
import sys

import pytest

from patchlab.inventory import Inventory
from patchlab.inventory.host import Host, Peer
from patchlab.plan.planner import make_plan
from patchlab.playbooks import Failure
from patchlab.run import inputs, peer
from patchlab.run.attempt import Stage
from patchlab.run.host_runner import HostRunner
from patchlab.study.loader import load_study
from patchlab_analysis.records.folder import Archive
from tests.lab import plans
from tests.lab.plans import write_study
from tests.lab.runs import inventory_of

pytestmark = pytest.mark.slow


def test_hosts_run_at_once_and_one_that_fails_stops_no_other(patchlab, tmp_path):
    def host(name, python=sys.executable):
        """With a home and a scratch folder of its own, as a machine has."""
        (tmp_path / name).mkdir()
        return {
            "ansible_connection": "local",
            "ansible_python_interpreter": shlex.join(["env", f"HOME={tmp_path / name}", python]),
            "patchlab_managed": False,
            "patchlab_disks": {"scratch": {"directory": str(tmp_path / name)}},
        }

    hosts = {"one": host("one"), "two": host("two"), "broken": host("broken", python="false")}
    inventory, study = inventory_of(tmp_path, hosts), write_study(tmp_path, rounds=1)
    done = patchlab("run", study, "-i", inventory, "--out", tmp_path / "run", status=1)
    assert "broken could not finish" in done.stderr
    boots = Archive(tmp_path / "run").boots()
    assert [(boot.host, boot.status) for boot in boots] == [
        (host, "measured") for host in ("one", "one", "two", "two")
    ]


def test_a_host_is_released_though_its_peer_cannot_be(tmp_path, monkeypatch):
    def fail(*arguments, **options):
        raise OSError("Ansible cannot be started")

    played, warnings = [], []
    monkeypatch.setattr(peer, "play", fail)
    monkeypatch.setattr(HostRunner, "_play", lambda runner, playbook, given, stop: played.append(playbook))
    planned = plans.plan(tmp_path, workloads={"cache": {"kind": "service", "test": "redis"}})
    host = plans.host().model_copy(update={"peer": Peer(host="loader")})
    HostRunner(Archive(tmp_path), planned, host, tmp_path).release(warnings.append)
    assert (played, "loader was not released" in warnings[0]) == (["release.yml"], True)


@pytest.mark.parametrize(
    ("failures", "may_restart", "plays", "is_held"),
    [
        ([], True, "release", False),
        ([{"unreachable": True}], True, "release power release", False),
        ([{"unreachable": True}] * 2, True, "release power release", True),
        ([{"unreachable": True}], False, "release", True),
        ([{"unreachable": True}], None, "release", True),  # No boot failed in this sitting.
        ([{"refused": True}], True, "release", False),
        ([{}], True, "release", True),
    ],
)
def test_a_host_is_held_until_it_is_released(tmp_path, monkeypatch, failures, may_restart, plays, is_held):
    played, left = [], [Failure("gone", **how) for how in failures]

    def play(runner, playbook, given, stop):
        played.append(playbook.removesuffix(".yml"))
        return left.pop() if left and playbook == "release.yml" else None

    monkeypatch.setattr(HostRunner, "_play", play)
    (marker := Stage(Archive(tmp_path), "one").held).parent.mkdir()
    marker.touch()
    runner = HostRunner(Archive(tmp_path), plans.plan(tmp_path), Host(name="one", power="command"), tmp_path)
    runner._has_failed = may_restart is not None
    runner.release(print, may_restart=may_restart is not False)
    assert (" ".join(played), runner.is_held) == (plays, is_held)


def test_a_peer_listens_for_longer_than_a_drive_takes_to_fill(tmp_path, monkeypatch):
    leases = []
    monkeypatch.setattr(peer, "play", lambda *given, log: leases.append(given[3]["lease_seconds"]))
    monkeypatch.setattr(HostRunner, "_play", lambda runner, playbook, given, stop: None)
    disks = {"scratch": {"serial": "A", "erasable": True, "size": "3600GiB", "write_rate": "100MiB"}}
    host = Host(name="one", disks=disks, peer=Peer(host="loader"))
    loads = {"read": plans.READ, "net": {"kind": "network", "test": "latency"}}
    study = load_study(write_study(tmp_path, devices={"scratch": {}}, workloads=loads, rounds=24))
    HostRunner(Archive(tmp_path), make_plan(study, [host]), host, tmp_path).release(print)
    assert leases[0] > 3600 * 1024 / 100


def test_a_run_follows_a_host_to_its_new_address(tmp_path, monkeypatch):
    monkeypatch.setenv("PATCHLAB_CACHE", str(tmp_path))
    planned, archive = plans.plan(tmp_path), Archive(tmp_path)
    old, new = (Inventory(tmp_path, [plans.host()], {"one": at}, frozenset()) for at in ("a:22", "b:22"))
    inputs.keep_unpublished(planned, old, archive)
    inputs.follow(planned, archive, new)
    assert inputs.unpublished(planned).addresses == {"one": "b:22"}
