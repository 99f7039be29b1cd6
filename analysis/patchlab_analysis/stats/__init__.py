"""From measurements to verdicts, by the method that a design names. docs/method.md describes the latest."""

from dataclasses import dataclass

from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.stats.gating import Outcome, gate, tolerated
from patchlab_analysis.stats.methods import METHOD, method, rule_of
from patchlab_analysis.stats.study import analyse, decided

__all__ = [
    "METHOD",
    "NoiseFloor",
    "Outcome",
    "analyse",
    "decided",
    "gate",
    "method",
    "noise_floor",
    "rule_of",
    "tolerated",
]


@dataclass(frozen=True, slots=True)
class NoiseFloor:
    """What a lab can resolve."""

    host: str
    cell: str
    noise: float  # The standard deviation of one boot's figure, as a fraction of it.
    detectable: float  # The smallest change that as many rounds would tell from zero in four runs of five.


def noise_floor(analysis: Analysis) -> list[NoiseFloor]:
    """From a null run. One for each host and cell that has an interval; of several arms, the noisiest."""
    floors: dict[tuple[str, str], NoiseFloor] = {}
    for each in analysis.comparisons:
        if each.noise is not None and each.detectable is not None:
            known = floors.get((each.host, each.cell))
            if known is None or each.noise > known.noise:
                floors[each.host, each.cell] = NoiseFloor(each.host, each.cell, each.noise, each.detectable)
    return list(floors.values())
