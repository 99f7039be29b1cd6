"""What a run will probably cost, and the smallest change that it can find, for a given noise."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, exp, inf, log, log1p, prod, sqrt

from patchlab.plan.model import Plan
from patchlab_analysis import stats
from patchlab_analysis.archive.evidence import design_of
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.stats.estimate import Estimate, Lineup
from patchlab_analysis.stats.rule import Rule

ASSUMED_NOISE = 0.02
_TRIES = 100
_FARTHEST = 64  # Rounds. A cell that is still running then is taken to run to the end.
_STEPS = 8  # For each factor of e in the noise. Cells that are alike share one simulation.


@dataclass(frozen=True)
class CellForecast:
    cell: str
    noise: float  # The standard deviation of one boot's figure, as a fraction of it.
    measured: bool  # Otherwise the noise is assumed.
    detectable: float | None  # In four runs of five, by the last round. None: no change can get a verdict.


@dataclass(frozen=True)
class Forecast:
    """For arms that do not differ. A large change ends a run sooner, and one near the margin later."""

    boots: float
    hours: float
    cells: list[CellForecast]


def rule_of(plan: Plan) -> Rule:
    return stats.rule_of(replace(design_of(plan.record), method=stats.METHOD))


def too_few_rounds(plan: Plan) -> list[str]:
    needed, most = ceil(rule_of(plan).fewest_boots / 2), plan.record.looks[-1]
    need = f"this study needs {needed} or more."
    if most < needed:
        return [f"No change can get a verdict in {most} round{'s' * (most > 1)}: {need}"]
    return [
        f"{host}: the budget pays for about {paid} round{'s' * (paid != 1)}, too few for a verdict: {need}"
        for host in plan.hosts
        if (paid := _rounds_paid_for(plan, host)) < needed
    ]


def _rounds_paid_for(plan: Plan, host: str) -> int:
    """If no cell retires."""
    most, once, last = plan.hosts[host].most, plan.hosts[host].once_seconds / 3600, plan.record.looks[-1]
    if not (plan.hours and most and most.hours > plan.hours):
        return last
    return max(0, int(last * (plan.hours - once) / (most.hours - once)))


def noise_in(earlier: Analysis, host: str) -> dict[str, float]:
    """By cell: this host's own, or else that of the noisiest host."""
    floors = sorted(stats.noise_floor(earlier), key=lambda floor: (floor.host == host, floor.noise))
    return {floor.cell: floor.noise for floor in floors}


def forecast(plan: Plan, host: str, known: Mapping[str, float]) -> Forecast:
    rule, run, planned = rule_of(plan), plan.record, plan.hosts[host]
    noise = {cell.id: known.get(cell.id, ASSUMED_NOISE) for cell in run.cells}
    last, jobs, arms = run.looks[-1], plan.arms[run.baseline].jobs, len(run.arms)
    groups: dict[tuple[int, ...], list[float]] = {}  # By their cells' noise, the seconds of each such group.
    for group in plan.retire_together:
        levels = tuple(sorted(round(_STEPS * log(max(log1p(noise[cell]), 1e-5))) for cell in group))
        groups.setdefault(levels, []).append(sum(jobs[cell].seconds for cell in group if cell in jobs))
    rounds = hours = longest = 0.0  # The last is of a run that gets this far.
    for number in range(last):
        over = {key: prod(_retired(rule, level)[number] for level in key) ** (arms - 1) for key in groups}
        goes_on = 1 - prod(over[key] ** len(each) for key, each in groups.items())
        measuring = sum((1 - over[key]) * sum(each) for key, each in groups.items())
        cost = arms * (goes_on * (planned.boot_seconds + planned.conditioning_seconds) + measuring) / 3600
        cost += 0 if number else planned.once_seconds / 3600
        longest += goes_on and cost / goes_on
        if longest > (plan.hours or inf):
            last = number
            break
        rounds, hours = rounds + goes_on, hours + cost
    cells = [
        CellForecast(cell, own, cell in known, _detectable(rule, own, last)) for cell, own in noise.items()
    ]
    return Forecast(arms * rounds, hours, cells)


@cache
def _retired(rule: Rule, level: int) -> list[float]:
    """By number of rounds, the chance that a comparison has retired by then."""
    last, source = rule.looks[-1], random.Random(0)
    rounds = list(range(1, min(last, _FARTHEST) + 1))
    ends = []
    for _ in range(_TRIES if len(rule.looks) > 1 else 0):
        arms = [[source.gauss(0, exp(level / _STEPS)) for _ in rounds] for _ in range(2)]
        ends.append(rule.retires_after(Lineup(arms, rounds, rounds[-1], False, []), "higher") or last)
    return [sum(end <= number for end in ends) / _TRIES for number in range(last)]


@cache
def _detectable(rule: Rule, noise: float, last: int) -> float | None:
    if 2 * last < rule.fewest_boots:
        return None
    return max(rule.margin, rule.detectable(Estimate(0, last, log1p(noise) * sqrt(2 / last)), last))
