"""Hosts that lose their power or their network, hang, or change."""

import subprocess

import pytest

from patchlab.playbooks import PLAYBOOKS, environment
from patchlab_analysis.archive import evidence
from tests.faults.lab import COUNTING, await_job, during, finished, hold, let_go, lines, switched_by_command
from tests.lab.runs import processes_naming, wait_for

pytestmark = pytest.mark.slow

IMPATIENT = {"measure_reconnect_timeout": 1, "arm_boot_timeout": 1}


def test_a_lost_connection_costs_nothing_however_often(network, lab):
    host = network.add(measure_reconnect_timeout=4, ansible_ssh_timeout=1)
    hold(host, 1)
    await_job(host, 1, run := lab.start())
    for _ in range(2):  # The second loss is noticed after the timeout for the first has run out.
        logins = host.logins
        host.cable(plugged=False)
        wait_for(lambda: not network.is_connected(host), run)
        host.cable(plugged=True)
        wait_for(lambda: host.logins >= logins + 2, run)  # noqa: B023
    let_go(host, 1)
    lab.said(run)
    assert lab.attempts(host) == [(1, "measured")] * 2
    assert lab.figures(host) == finished(host) == [1, 2, 3, 4]


def test_a_host_that_loses_power_in_a_cell_is_power_cycled_and_measured_again(network, lab):
    host = switched_by_command(network.add(measure_reconnect_timeout=1))
    hold(host, 2)
    await_job(host, 2, run := lab.start())
    host.power_off()
    wait_for(lambda: lines(host, "power")[-2:] == ["off", "on"], run)
    host.power_on()
    assert "failed: no connection" in lab.said(run)
    assert lab.attempts(host) == [(1, "failed"), (2, "measured"), (1, "measured")]
    assert lab.figures(host) == [3, 4, 5, 6]
    assert "was booted again after a failure" in (lab.archive.report_folder / "report.md").read_text()
    assert not (host.home / ".cache/patchlab/host/lease.json").exists()


@pytest.mark.parametrize(
    "wrong",
    [
        {"ansible_user": "stranger"},
        {"ansible_python_interpreter": "/no/python"},
        {"ansible_ssh_extra_args": "-oCiphers=aes128-cbc"},
        {"patchlab_os": "windows"},
    ],
)
def test_by_hand_no_power_is_cut_of_a_host_that_answers_and_cannot_be_asked(network, wrong):
    host = switched_by_command(network.add(**wrong))
    command = [
        "ansible-playbook",
        "-i",
        network.inventory(),
        PLAYBOOKS / "power.yml",
        "-e",
        "power_state=off",
    ]
    done = subprocess.run(
        network.inside(*command), env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert (done.returncode, "cannot be asked" in done.stdout, lines(host, "power")) == (2, True, [])


def test_a_host_that_never_returns_is_set_aside_and_the_other_finishes(network, lab):
    lost, good = switched_by_command(network.add(**IMPATIENT)), network.add()
    hold(lost, 1)
    await_job(lost, 1, run := lab.start(rounds=2))
    lost.power_off()
    assert "host-1: set aside: 4 boots failed in a row" in lab.said(run, status=1)
    assert lab.attempts(lost) == [(1, "failed"), (2, "failed")] * 2
    assert lines(lost, "power").count("off") == 3
    assert lab.attempts(good) == [(1, "measured")] * 4

    lost.variables["arm_boot_timeout"] = 5
    network.inventory()
    logins, run = good.logins, lab.resume()
    wait_for(lambda: lines(lost, "power").count("off") == 4, run)
    lost.power_on()
    lab.said(run)
    assert lab.figures(lost) == [2, 3, 4, 5]
    assert (len(finished(good)), good.logins) == (8, logins)  # By now it may be another run's.


def test_a_host_that_may_be_at_other_work_keeps_its_power(network, lab):
    hold(host := switched_by_command(network.add(**IMPATIENT)), 1)
    await_job(host, 1, run := lab.start())
    run.kill()
    network.shell(f"rm -r /run/control; mv key.pub {host.folder}")
    assert "Permission denied" in lab.said(lab.resume(), status=1)

    network.shell(f"mv {host.folder}/key.pub .")
    let_go(host, 1)
    hold(host, 3)
    await_job(host, 3, run := lab.resume())
    run.terminate()
    assert "not released" not in lab.said(run, status=1)
    host.power_off()
    assert "provisioning failed: no connection" in lab.said(lab.resume(), status=1)
    assert "off" not in lines(host, "power")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("test_hosts: {}\nspare: {hosts: {host-1: }}", "it is no longer a test host"),
        ("test_hosts:\n  vars: {ansible_password: canary}\n  hosts: [\n", "Ansible failed"),
    ],
)
def test_an_inventory_that_breaks_in_mid_run_costs_no_attempt(network, lab, text, message):
    hold(host := network.add(), 2)
    await_job(host, 2, run := lab.start())
    network.inventory().write_text(text)
    let_go(host, 2)
    said = lab.said(run, status=1)
    assert (f"set aside: {message}" in said, "not released" in said, "canary" in said) == (True, True, False)
    assert lab.attempts(host) == [(1, "measured")]


def test_a_hung_tool_is_killed_and_costs_only_its_cell(network, lab):
    during(host := network.add(), 1, "trap '' TERM; sleep 86399")
    workloads = dict.fromkeys(["one", "two"], COUNTING | {"timeout": "3s"})
    assert "killed at the timeout of 3 s" in " ".join(
        lab.said(lab.start(workloads=workloads), status=4).split()
    )
    assert lab.attempts(host) == [(1, "measured")] * 2
    assert len({fault.cell for fault in evidence.load(lab.archive.root).dataset.faults}) == 1
    assert finished(host) == [2, 3, 4]
    assert not processes_naming("sleep 86399")


def test_a_hung_batch_is_ended_and_measured_again(network, lab):
    during(host := network.add(measure_timeout=8), 2, "kill -STOP $PPID; exit")
    assert "the task 'Measure' hung, and was ended after 8 s" in lab.said(lab.start())
    assert lab.attempts(host) == [(1, "failed"), (2, "measured"), (1, "measured")]
    assert lab.figures(host) == [3, 4, 5, 6]


def test_a_package_that_changes_is_noted_between_rounds_and_invalid_within_one(network, lab):
    between, within = (switched_by_command(network.add()) for _ in range(2))
    # The switch is used once to provision, and then before each boot.
    for host, boot in ((between, 3), (within, 4)):
        (host.folder / f"power-{1 + boot}").write_text(host.installing("late"))
    assert "packages.digest changed from" in lab.said(lab.start(rounds=2), status=4)

    assert lab.figures(between) == list(range(1, 9))
    found = evidence.load(lab.archive.root).dataset
    assert any(note.startswith("host-1: packages.digest changed") for note in found.notes)
    (fault,) = found.faults
    assert (fault.host, "round 2, arm b: the arms are not matched: packages.digest" in fault.reason) == (
        "host-2",
        True,
    )
