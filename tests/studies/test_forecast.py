"""What `plan` says that a study will cost and find."""

import json

import pytest
from click.testing import CliRunner

from patchlab.cli import main
from patchlab.plan.forecast import forecast
from patchlab.run.budget import Budget
from tests.evidence.builder import Builder
from tests.studies.helpers import drive, host, text, workloads

CELL = "nvme/load/fio"
ADAPTIVE = "rounds: {min: 4, max: 24}\n"


@pytest.mark.parametrize(("cells", "rounds", "needed"), [(1, 2, 3), (1, 3, None), (24, 4, 5), (24, 5, None)])
def test_too_few_rounds_for_any_verdict_are_named(plan, cells, rounds, needed):
    depths = workloads(load=f"{{queue_depth: {list(range(1, cells + 1))}}}")
    planned = plan(text(workloads=depths, rest=f"rounds: {rounds}\n"))
    assert [each.rpartition(": ")[2] for each in planned.warnings] == (
        [f"this study needs {needed} or more."] if needed else []
    )
    assert (forecast(planned, "bench", {}).cells[0].detectable is None) == bool(needed)


def test_a_quiet_lab_stops_at_once_and_a_noisy_one_finds_less(plan):
    planned = plan(text(rest=ADAPTIVE))
    quiet, noisy = (forecast(planned, "bench", {CELL: noise}) for noise in (0.001, 0.05))
    assert (quiet.boots, quiet.cells[0].detectable) == (8, 0.03)
    assert quiet.hours == pytest.approx(planned.hosts["bench"].least.hours, rel=0.1)
    assert 40 < noisy.boots <= 48
    assert 0.05 < noisy.cells[0].detectable < 0.06


def test_stopping_at_the_gate_is_forecast_to_be_sooner(plan):
    by_verdict, by_gate = (plan(text(rest=f"{ADAPTIVE}stop: {stop}\n")) for stop in ("verdict", "gate"))
    assert forecast(by_gate, "bench", {}).hours < 0.7 * forecast(by_verdict, "bench", {}).hours


def test_the_noise_comes_from_an_earlier_run(load, tmp_path):
    earlier = Builder(tmp_path / "null", null=True).rounds(20, noise=0.06)
    earlier.seal()
    load(text(workloads=workloads(randread="{}", other="{queue_depth: 2}"), rest=ADAPTIVE))
    done = CliRunner().invoke(main, ["plan", "study.yml", "--noise", "null", "--json"])
    known, assumed = json.loads(done.stdout)["hosts"][0]["likely"]["cells"]
    assert (known["measured"], assumed["measured"]) == (True, False)
    assert known["noise"] == pytest.approx(0.06, rel=0.4)


def test_a_budget_limits_the_boots_and_what_can_be_found(plan):
    free = plan(text(rest=ADAPTIVE))
    fill = 100 / 3600
    a_round = (free.hosts["bench"].most.hours - fill) / 24
    short, shorter = (plan(text(rest=f"{ADAPTIVE}budget: {fill + n * a_round:.5f}h\n")) for n in (6.5, 2.5))
    whole, cut, useless = (forecast(each, "bench", {CELL: 0.05}) for each in (free, short, shorter))
    assert (cut.boots, cut.hours) == pytest.approx((12, fill + 6 * a_round), rel=0.01)
    assert cut.cells[0].detectable > 2 * whole.cells[0].detectable
    assert (short.warnings, useless.boots, useless.cells[0].detectable) == ([], 4, None)
    assert shorter.warnings == [
        "bench: the budget pays for about 2 rounds, too few for a verdict: this study needs 4 or more."
    ]


def test_a_fill_that_is_done_once_is_paid_for_in_the_first_round(plan):
    slow = [host(disks={"nvme": drive("N1", size="3600GiB", write_rate="200MiB")})]  # 5.12 hours.
    study = text(workloads=workloads(load="{read: 100%, runtime: 9s}"), rest=ADAPTIVE)
    planned = plan(study, slow)
    least = planned.hosts["bench"].least.hours
    assert forecast(planned, "bench", {CELL: 0.001}).hours == pytest.approx(least, rel=0.01)
    assert [Budget(planned, "bench", [], hours * 3600).affords(2) for hours in (5, 6)] == [False, True]
    assert Budget(planned, "bench", [], None).seconds_for(48) == pytest.approx(
        planned.hosts["bench"].most.hours * 3600
    )
    assert "pays for about 0 rounds" in plan(f"{study}budget: 5h\n", slow).warnings[0]
    assert plan(f"{study}budget: 6h\n", slow).warnings == []


@pytest.mark.parametrize(("peers", "count"), [("ab", 0), ("aab", 1)])
def test_hosts_that_share_a_peer_are_told_that_their_times_add_up(plan, peers, count):
    hosts = [host(name=f"h{n}", peer={"host": peer}) for n, peer in enumerate(peers)]
    found = plan(text(workloads=workloads(net="{kind: network, test: latency}")), hosts).warnings
    assert found == ["2 hosts take turns with the peer a, so their times add up."] * count
