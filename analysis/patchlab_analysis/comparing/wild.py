"""Values that cannot be repeats of the others: a wrapped counter, a slip of the unit, or a sweep's steps.

Only files and tables need this. In a run of ours, such a value is what the machine did.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import hypot, log
from statistics import median

from patchlab_analysis.dataset import DEFAULT_MARGIN, Dataset, Fault
from patchlab_analysis.naming import name_some

WILD = 100  # Times the median, or that part of it.
SWEEP = 5  # From the least to the most, on both sides alike.
NEGLIGIBLE = 0.001  # Of the change.
MOST_NAMED = 20


def faults(dataset: Dataset, *, files: bool) -> Iterator[Fault]:
    series: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in dataset.samples:
        if each.metric == dataset.cells[each.cell].primary and each.value > 0:
            series[each.host, each.cell][each.arm].append(each.value)
    baseline = dataset.design.baseline
    for (host, cell), arms in series.items():
        for arm in (arm for arm in arms if arm != baseline and baseline in arms):
            sides = {baseline: arms[baseline], arm: arms[arm]}
            if reason := _distorted(sides) or (files and _swept(sides)):
                yield Fault(host, arm, cell, reason)


def _distorted(sides: dict[str, list[float]]) -> str:
    medians = {arm: median(values) for arm, values in sides.items()}
    wild = {
        arm: [v for v in values if not 1 / WILD < v / medians[arm] < WILD] for arm, values in sides.items()
    }
    pulls = ([log(value / medians[arm]) / len(sides[arm]) for value in wild[arm]] for arm in sides)
    if _are_harmless(*pulls):
        return ""
    named = [f"{value:.6g} in {arm}" for arm, values in wild.items() for value in values]
    listed = ", ".join(named[:MOST_NAMED]) + (" and more" if named[MOST_NAMED:] else "")
    before, after = medians.values()
    return (
        f"{len(named)} outliers, each over {WILD} times off its side's median, distort the change: "
        f"{listed}. The medians change by {after / before - 1:+.1%}. Correct these values or remove them."
    )


def _are_harmless(before: list[float], after: list[float]) -> bool:
    """From how far each wild value pulls its side's mean.

    A few widen the interval by as much as they move it. Many that pull one way move it further, and so could
    hide a loss or make one up, at any margin or tolerance.
    """
    is_covered = abs(sum(after) - sum(before)) <= max(2 * hypot(*before, *after), NEGLIGIBLE)
    return is_covered and max(abs(sum(before)), abs(sum(after))) <= DEFAULT_MARGIN


def _swept(sides: dict[str, list[float]]) -> str:
    if min(spreads := [max(values) / min(values) for values in sides.values()]) < SWEEP:
        return ""
    folds = name_some([f"{spread:.3g}-fold" for spread in spreads], " and ")
    return f"The runs within each side differ {folds}, so they are no repeats. Compare each step by itself."
