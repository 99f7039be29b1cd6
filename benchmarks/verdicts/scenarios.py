"""The conditions under which the judges are compared, and their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.verdicts import judges, labs
from benchmarks.verdicts.judges import Calls
from benchmarks.verdicts.labs import Array
from patchlab_analysis import stats
from patchlab_analysis.dataset import DEFAULT_MARGIN, DEFAULT_TOLERANCE
from patchlab_analysis.stats.rule import Rule

FIRST_LOOK = 4
BOOT_SECONDS, CELL_SECONDS = 60, 30
ADAPTIVE, FIXED = "patchlab, adaptive", "patchlab, fixed"


@dataclass(frozen=True)
class Scenario:
    name: str
    lab: labs.Lab = labs.normal
    rounds: int = 24  # Of the fixed design.
    most: int = 32
    margin: float = DEFAULT_MARGIN
    studies: int = 1  # So many times as many, where the true rate is close to its limit.

    @property
    def rule(self) -> Rule:
        looks = stats.method().plan_looks(FIRST_LOOK, self.most, self.margin)
        return stats.method()(self.margin, labs.CELLS, tuple(looks), stop="gate")


REFERENCE = Scenario("reference")
SIMULATED = [
    REFERENCE,
    Scenario("margin 0", margin=0, most=24),
    Scenario("4 rounds", rounds=4, most=4),
    Scenario("heavy tails", labs.heavy_tails),
    Scenario("drift", labs.drift),
    Scenario("slow boots", labs.slow_boots),
    Scenario("rounded, margin 0", labs.rounded, margin=0, most=24),
    Scenario("independent cells, margin 0", labs.independent, margin=0, most=24, studies=4),
]


class Score(NamedTuple):
    """Fractions, but for `studies` and `boots`. The first three rates are of unchanged studies."""

    studies: int
    false_alarm: float
    covered: float | None
    gate: float | None
    detected: float
    false_alarm_beside: float  # In studies with slowdowns: an unchanged cell, or the wrong direction.
    hours: float  # Of unchanged studies, as a share of the fixed design's.
    hours_changed: float
    boots: float


def score(unchanged: Calls, changed: Calls, changes: Array, rounds: int) -> Score:
    slower = changes < 0
    covered = gate = None
    if unchanged.interval is not None and unchanged.passed is not None:
        low, high = unchanged.interval
        covered = float(((low <= 0) & (high >= 0)).all(axis=1).mean())
        gate = float(unchanged.passed.all(axis=1).mean())
    return Score(
        len(changes),
        float((unchanged.regressed | unchanged.improved).any(axis=1).mean()),
        covered,
        gate,
        float(changed.regressed[slower].mean()),
        float((changed.improved | (changed.regressed & ~slower)).any(axis=1).mean()),
        _hours(unchanged, rounds),
        _hours(changed, rounds),
        float(2 * changed.rounds.max(axis=1).mean()),
    )


def _hours(calls: Calls, rounds: int) -> float:
    seconds = BOOT_SECONDS * calls.rounds.max(axis=1) + CELL_SECONDS * calls.rounds.sum(axis=1)
    return float(seconds.mean() / rounds / (BOOT_SECONDS + CELL_SECONDS * labs.CELLS))


class Trial:
    """One scenario's studies, once unchanged and once with slowdowns. Every judge sees the same ones."""

    def __init__(self, scenario: Scenario, count: int, seed: int) -> None:
        self.scenario, self.count = scenario, count
        self.random = np.random.default_rng(seed)
        self.unchanged = labs.studies(scenario.lab, self.random, count, scenario.most)
        self.changes = labs.slowdowns(self.random, count)
        self.changed = labs.patched(self.unchanged, self.changes)

    def score(self, judge: Callable[[Array], Calls]) -> Score:
        return score(judge(self.unchanged), judge(self.changed), self.changes, self.scenario.rounds)

    def adaptive(self, figures: Array) -> Calls:
        return judges.patchlab(figures, self.scenario.rule)

    def fixed(self, figures: Array, paired: bool = True) -> Calls:
        rule = stats.method()(self.scenario.margin, labs.CELLS)
        return judges.patchlab(figures[..., : self.scenario.rounds], rule, paired=paired)

    def threshold(self, figures: Array) -> Calls:
        return judges.threshold(figures[..., : self.scenario.rounds])

    def ours(self) -> dict[str, Score]:
        scores = {ADAPTIVE: self.score(self.adaptive)} if len(self.scenario.rule.looks) > 1 else {}
        return scores | {FIXED: self.score(self.fixed)}

    def other_uses(self) -> dict[str, Score]:
        """Runs that end at a random round, as by a budget or Ctrl-C; and files without rounds."""
        rule = self.scenario.rule
        ends = self.random.integers(2, self.scenario.most + 1, self.count).tolist()
        return {
            "patchlab, cut short": self.score(partial(judges.patchlab, rule=rule, ends=ends)),
            "patchlab, unpaired": self.score(partial(self.fixed, paired=False)),
        }

    def benchstat(self, program: str, count: int) -> dict[str, Score]:
        sides = [each[:count, ..., : self.scenario.rounds] for each in (self.unchanged, self.changed)]
        said = [judges.benchstat(figures, program) for figures in sides]
        margins = {"benchstat": 0.0}
        if self.scenario.margin:
            margins["benchstat, beyond the margin"] = self.scenario.margin
        scores = {}
        for name, margin in margins.items():
            unchanged, changed = (judges.calls_from(sides[0], changes, margin) for changes in said)
            scores[name] = score(unchanged, changed, self.changes[:count], self.scenario.rounds)
        return scores

    def at_the_limits(self) -> tuple[float, float]:
        """The worst cell's chance of `equivalent` at the margin, and of passing at the tolerance."""
        equivalent, passed = (
            self.adaptive(labs.patched(self.unchanged, np.full_like(self.changes, -loss)))
            for loss in (self.scenario.margin, DEFAULT_TOLERANCE)
        )
        assert equivalent.equivalent is not None
        assert passed.passed is not None
        return float(equivalent.equivalent.mean(axis=0).max()), float(passed.passed.mean(axis=0).max())


def targets(scores: dict[str, Score]) -> dict[str, bool]:
    """Which of the method's targets one scenario meets. Only coverage is allowed simulation error."""
    ours = [scores[name] for name in (ADAPTIVE, FIXED) if name in scores]
    error = 2 * (0.95 * 0.05 / ours[0].studies) ** 0.5
    met = {
        "false alarms": all(each.false_alarm <= 0.05 for each in ours),
        "coverage": all((each.covered or 0) >= 0.95 - error for each in ours),
        "gate": all((each.gate or 0) >= 0.9 for each in ours),
    }
    if ADAPTIVE in scores:
        met["hours"] = scores[ADAPTIVE].hours <= 0.33 and scores[ADAPTIVE].hours_changed <= 0.35
        met["detection"] = scores[ADAPTIVE].detected >= 0.99
    return met
