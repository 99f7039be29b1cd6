"""The analysis methods. A run keeps the one that it began with, so a released one never changes."""

from patchlab_analysis.dataset import Design
from patchlab_analysis.errors import NewerFormatError
from patchlab_analysis.stats.methods.v1 import FewLooks
from patchlab_analysis.stats.methods.v2 import EveryRound
from patchlab_analysis.stats.rule import ALPHA, Rule

METHODS: dict[int, type[Rule]] = {1: FewLooks, 2: EveryRound}
METHOD = max(METHODS)  # For new runs, and for the files of other tools.


def method(number: int | None = None) -> type[Rule]:
    if number not in (None, *METHODS):
        raise NewerFormatError(f"analysis method {number} needs a newer patchlab")
    return METHODS[number or METHOD]


def rule_of(design: Design, family: int | None = None) -> Rule:
    looks, size = tuple(sorted(set(design.looks))), family or design.family or 1
    return method(design.method)(
        design.margin, size, looks, ALPHA * design.share, design.tolerance, design.stop
    )
