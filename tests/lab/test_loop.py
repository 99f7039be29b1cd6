"""The real loop, schedule and statistics, with runners that invent their boots."""

import io
import itertools
import re
import threading
import time

import pytest
from rich.console import Console

from patchlab.audit.replay import Replay
from patchlab.errors import LabError
from patchlab.inventory.host import Peer
from patchlab.run.budget import Budget
from patchlab.run.loop import drive_all
from patchlab.run.progress import Progress
from patchlab.run.schedule import Step, arm_order
from patchlab_analysis.archive.evidence import load
from patchlab_analysis.records import endings
from patchlab_analysis.stats import analyse
from tests.evidence.builder import Builder, cell
from tests.lab import plans


class InventedStation:
    def __init__(self, builder, plan, name, figure):
        self.builder, self.archive, self.plan, self.host = builder, builder.archive, plan, plans.host(name)
        self.figure, self.stop = figure, threading.Event()
        self.released, self.power_cycles, self.facts = threading.Event(), [], {}

    def recover(self, say):
        pass

    def provision(self, pending):
        pass

    is_held = False

    def release(self, warn, may_restart):
        self.released.set()

    def boot(self, step, peaks, power_cycle):
        self.power_cycles.append(power_cycle)
        iops = {cell: self.figure(step, cell) for cell in step.cells}
        status = "measured" if all(iops.values()) else "failed"
        facts = {"boot.id": repr(step)} | self.facts.get(step.arm, {})
        self.builder.boot(
            step.round, step.arm, iops, facts, host=self.host.name, status=status, attempt=step.attempt
        )
        return next(b for b in self.archive.boots(self.host.name) if vars(step).items() <= vars(b).items())


def lab(tmp_path, figures, **study):
    plan = plans.plan(tmp_path, hosts=figures, **study)
    plan.record.versions["schedule"] = "2"
    cells = [cell(each.id) for each in plan.record.cells]
    builder = Builder(tmp_path / "run", **dict(plan.record, cells=cells))
    return [InventedStation(builder, plan, name, figure) for name, figure in figures.items()]


def drive(runners, ends_at=None):
    log = io.StringIO()
    return drive_all(runners, Progress(runners[0].plan.record, Console(file=log)), ends_at), log.getvalue()


def verdicts(runner):
    return [each.verdict for each in analyse(load(runner.archive.root).dataset).comparisons]


def halved(step, cell):
    return (1000 if step.arm == "a" else 500) + step.round * 3 % 7


def test_a_decided_study_stops_at_its_first_look(tmp_path):
    (runner,) = lab(tmp_path, {"one": halved}, rounds={"min": 4, "max": 24})
    assert drive([runner])[0] == []
    assert max(boot.round for boot in runner.archive.boots()) == 4
    assert verdicts(runner) == ["regressed"]


@pytest.mark.parametrize(("boots", "reason"), [(1, "out of time"), (5, "done")])
def test_a_decided_study_is_done_though_all_its_rounds_would_not_fit(tmp_path, monkeypatch, boots, reason):
    monkeypatch.setattr(Budget, "affords", lambda budget, wanted: wanted <= boots)
    (runner,) = lab(tmp_path, {"one": halved}, rounds={"min": 4, "max": 24})
    assert ("no time" in drive([runner])[1]) == (reason != "done")
    assert endings.read(runner.archive, "one").reason == reason


@pytest.mark.parametrize(("peers", "begins"), [("ab", True), ("aa", False)])
def test_a_deadline_allows_for_the_turns_of_hosts_that_share_a_peer(tmp_path, monkeypatch, peers, begins):
    monkeypatch.setattr(Budget, "boot_seconds", 10_000)
    runners = lab(tmp_path, {"one": halved, "two": halved})
    for runner, peer in zip(runners, peers, strict=True):
        runner.host, runner.plan.generators = (
            runner.host.model_copy(update={"peer": Peer(host=peer)}),
            ["wrk"],
        )
    runners[1].recover = lambda say: runners[0].released.wait(60)
    drive(runners, time.monotonic() + 30_000)
    assert [bool(runner.power_cycles) for runner in runners] == [begins, True]


def test_a_decided_cell_retires_for_all_arms_while_a_noisy_one_goes_on(tmp_path):
    def figure(step, cell):
        return halved(step, cell) if "clear" in cell else 1000 + 300 * ((step.round + (step.arm == "a")) % 2)

    workloads = {"clear": plans.READ, "noisy": plans.READ | {"queue_depth": 2}}
    (runner,) = lab(tmp_path, {"one": figure}, workloads=workloads, rounds={"min": 4, "max": 6})
    drive([runner])
    assert [len(boot.cells) for boot in runner.archive.boots()] == [2] * 8 + [1] * 4
    assert verdicts(runner) == ["regressed", "inconclusive"]


def test_a_host_finishes_while_another_is_still_in_its_first_boot(tmp_path):
    def after_the_quick_one(step, cell):
        assert quick.released.wait(60)
        return 1000

    slow, quick = lab(tmp_path, {"slow": after_the_quick_one, "quick": halved})
    assert drive([slow, quick])[0] == []
    assert len(slow.archive.boots()) == 8


def test_failing_hosts_are_set_aside_and_released_while_the_others_finish(tmp_path):
    def refuse(step, cell):
        raise LabError("refused: it is the system disk")

    runners = lab(tmp_path, {"lost": lambda step, cell: None, "refusing": refuse, "good": halved}, rounds=5)
    set_aside, log = drive(runners)
    assert set_aside == ["lost", "refusing"]
    assert "refusing: set aside: refused: it is the system disk" in log
    assert re.search(r"good round 5/5, [ab]: up to \d+ s left", log)
    assert runners[0].power_cycles == [False, True, True, True]
    assert len(runners[2].archive.boots("good")) == 10
    assert all(runner.released.is_set() for runner in runners)


def test_a_host_that_is_left_in_its_arm_has_not_finished(tmp_path):
    held, free = lab(tmp_path, {"held": halved, "free": halved})
    held.is_held = True
    assert drive([held, free])[0] == ["held"]


def test_an_arm_that_never_boots_does_not_cost_the_host(tmp_path):
    (runner,) = lab(tmp_path, {"one": lambda step, cell: 1000 if step.arm == "a" else None}, rounds=4)
    assert drive([runner])[0] == []
    assert [boot.arm for boot in runner.archive.boots() if boot.status == "measured"] == ["a"] * 4


def test_an_unmatched_arm_is_named_at_once_and_not_booted_again(tmp_path):
    (runner,) = lab(tmp_path, {"one": halved}, arms={"a": {}, "b": {}, "c": {}}, rounds=4)
    runner.facts["b"] = {"kernel.release": "another"}
    log = drive([runner])[1]
    assert log.index("b is invalid, and is not booted again") < log.index("round 2/4")
    assert [boot.round for boot in runner.archive.boots() if boot.arm == "b"] == [1]
    assert verdicts(runner) == ["invalid", "regressed"]


def test_a_round_that_was_interrupted_twice_is_measured_whole(tmp_path):
    calls = []

    def figure(step, cell):
        calls.append(step)
        if len(calls) in (6, 8):
            raise LabError("interrupted")
        return halved(step, cell)

    (runner,) = lab(tmp_path, {"one": figure}, arms={"a": {}, "b": {}, "c": {}}, rounds=4)
    assert [drive([runner])[0] for _ in range(3)] == [["one"], ["one"], []]
    boots = sorted(runner.archive.boots(), key=lambda boot: boot.sequence)
    assert [boot.status for boot in boots if boot.round == 2] == ["void"] * 3 + ["measured"] * 3
    assert verdicts(runner) == ["regressed"] * 2
    assert [each.text for each in Replay(runner.archive, runner.plan, "one").findings()] == []


def stopping(*at, failing=()):
    """Counts its calls over all sittings."""
    calls = itertools.count(1)

    def figure(step, cell):
        if (call := next(calls)) in at:
            raise LabError("the host is gone")
        return None if call in failing else halved(step, cell)

    return figure


def failures_of(runner):
    endings.close(runner.archive)
    found = Replay(runner.archive, runner.plan, "one").findings()
    return " ".join(each.text for each in found if each.level != "note")


@pytest.mark.parametrize(("arms", "at", "failing"), [("abc", (6, 7), ()), ("ab", (5, 6), (4,))])
def test_a_void_round_that_was_never_measured_again_replays(tmp_path, arms, at, failing):
    (runner,) = lab(tmp_path, {"one": stopping(*at, failing=failing)}, arms=dict.fromkeys(arms), rounds=4)
    assert [drive([runner])[0] for _ in range(2)] == [["one"], ["one"]]
    assert "void" in [boot.status for boot in runner.archive.boots()]
    assert failures_of(runner) == ""


def test_a_boot_that_was_fetched_after_its_partner_was_voided_replays(tmp_path):
    (runner,) = lab(tmp_path, {"one": stopping(4, 5)}, rounds=3)
    assert [drive([runner])[0] for _ in range(2)] == [["one"], ["one"]]
    cells = runner.archive.boots()[0].cells
    runner.boot(Step(2, arm_order(runner.plan.record, "one", 2)[1], 1, cells), {}, False)
    assert drive([runner])[0] == []
    assert [boot.status for boot in runner.archive.boots()].count("void") == 2
    assert failures_of(runner) == ""


@pytest.mark.parametrize(
    ("places", "why"), [([0], "is kept, though"), ([1], "is kept, though"), ([0, 1], "attempt 2 is missing")]
)
def test_boots_that_were_declared_void_afterwards(tmp_path, places, why):
    (runner,) = lab(tmp_path, {"one": halved}, rounds=2)
    drive([runner])
    for boot in [runner.archive.boots()[place] for place in places]:
        runner.archive.make_void(boot, "unwelcome")
    assert why in failures_of(runner)


def test_the_last_boot_of_all_was_declared_void_afterwards(tmp_path):
    (runner,) = lab(tmp_path, {"one": stopping(5)}, rounds=3)
    drive([runner])
    runner.archive.make_void(runner.archive.boots()[-1], "unwelcome")
    assert "is kept, though" in failures_of(runner)
