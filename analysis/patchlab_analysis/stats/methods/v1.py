"""Method 1, for the archives that name it: a few looks, each with its own part of the allowed error."""

from bisect import bisect_left
from math import sqrt

from patchlab_analysis.errors import InputError
from patchlab_analysis.stats.rule import Rule

GROWTH = 1.5


class FewLooks(Rule):
    @staticmethod
    def plan_looks(first: int, most: int, margin: float = 0) -> list[int]:
        """Each look costs certainty, so they thin out as the run goes on."""
        if first < 1 or most < 1:
            raise InputError(f"A run needs at least one round, not {min(first, most)}.")
        looks: list[int] = []
        look = max(first, 2)  # One round has no spread, so a look at it could decide nothing.
        while look < most and (not looks or look * sqrt(GROWTH) <= most):
            looks.append(look)
            look = round(look * GROWTH)
        return [*looks, most]

    def tails(self, last_round: int) -> tuple[float, float]:
        one_sided = self.alpha * share(self.looks, last_round)
        return one_sided / self.family / 2, one_sided


def share(looks: tuple[int, ...], last_round: int) -> float:
    """The part of the error that data up to `last_round` may spend. The looks' parts add up to 1.

    Data that end between two looks stand in for the later one, which never took place.
    """
    if not looks:
        return 1.0
    look = looks[min(bisect_left(looks, last_round), len(looks) - 1)]
    return sqrt(look) / sum(map(sqrt, looks))  # Later looks get more: the noisiest cells depend on them.
