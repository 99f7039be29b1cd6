"""Values that cannot be repeats of the others: a wrapped counter, a slip of the unit, or a sweep's steps.

Only files and tables need this. In a run of ours, such a value is what the machine did.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import log
from statistics import geometric_mean, median

from patchlab_analysis.dataset import DEFAULT_MARGIN, Dataset, Fault
from patchlab_analysis.naming import name_some

WILD = 100  # Times the median, or that part of it.
SWEEP = 5  # From the least to the most, on both sides alike.
MOST_NAMED = 20


def faults(dataset: Dataset, *, files: bool) -> Iterator[Fault]:
    series: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in dataset.samples:
        if each.metric == dataset.cells[each.cell].primary and each.value > 0:
            series[each.host, each.cell][each.arm].append(each.value)
    baseline = dataset.design.baseline
    margin = min(dataset.design.margin, DEFAULT_MARGIN)  # A wider one does not widen a gate's tolerance.
    for (host, cell), arms in series.items():
        for arm in (arm for arm in arms if arm != baseline and baseline in arms):
            sides = {baseline: arms[baseline], arm: arms[arm]}
            if reason := _distorted(sides, margin) or (files and _swept(sides)):
                yield Fault(host, arm, cell, reason)


def _distorted(sides: dict[str, list[float]], margin: float) -> str:
    medians = {arm: median(values) for arm, values in sides.items()}
    wild = {
        arm: {v for v in values if not 1 / WILD < v / medians[arm] < WILD} for arm, values in sides.items()
    }
    if not any(wild.values()):
        return ""
    tame = {arm: [v for v in values if v not in wild[arm]] or [medians[arm]] for arm, values in sides.items()}
    before, after = (log(geometric_mean(sides[arm]) / geometric_mean(tame[arm])) for arm in sides)
    if max(abs(before), abs(after)) <= margin:
        return ""
    named = [
        f"{value:.6g} in {arm}" for arm, values in sides.items() for value in values if value in wild[arm]
    ]
    listed = ", ".join(named[:MOST_NAMED]) + (" and more" if named[MOST_NAMED:] else "")
    before, after = medians.values()
    return (
        f"{len(named)} outliers, each over {WILD} times off its side's median, distort the change: "
        f"{listed}. The medians change by {after / before - 1:+.1%}. Correct these values or remove them."
    )


def _swept(sides: dict[str, list[float]]) -> str:
    if min(spreads := [max(values) / min(values) for values in sides.values()]) < SWEEP:
        return ""
    folds = name_some([f"{spread:.3g}-fold" for spread in spreads], " and ")
    return f"The runs within each side differ {folds}, so they are no repeats. Compare each step by itself."
