"""The one level at which a t test may be repeated after every round, to spend a given error in all.

Without a change, n log-ratios point in a uniformly random direction, and t depends only on its angle to
the diagonal. One more round tilts it by an angle whose density is cos**(n - 1). So the cosines are a
Markov chain, and the chance of ever crossing the bound can be worked out backwards from the last round.

This module is slow to load, so import it where it is used.
"""

from functools import cache
from math import exp, log, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtr, stdtrit

Array = NDArray[np.float64]

_POSITIONS, _TILTS = 120, 301
_REACH = 7.5  # In standard deviations of a tilt.


@cache
def level(error: float, first: int, last: int) -> float:
    """For one tail. It is rounded, so that every machine arrives at the same."""

    def excess(log_tail: float) -> float:
        return log(spent(exp(log_tail), first, last) / error)

    even = log(error / (last - first + 1))  # Always safe, and all that can be had at the very first rounds.
    found = brentq(excess, even, log(error), xtol=1e-4) if excess(even) < 0 else even
    return float(f"{exp(found):.3g}")


def spent(tail: float, first: int, last: int) -> float:
    """The chance that t passes its quantile for `tail` in any round from `first` to `last`."""
    scores = np.linspace(-4, -ndtri(tail), _POSITIONS)  # Where t may stand. The last is the bound.

    def cosines(rounds: int) -> Array:
        t = -stdtrit(rounds - 1, ndtr(-scores))
        return np.asarray(t / np.sqrt(rounds - 1 + t**2))

    later, crossing = cosines(last), np.zeros(_POSITIONS)
    for rounds in range(last - 1, first - 1, -1):
        now, widest = cosines(rounds), min(np.pi / 2, _REACH / sqrt(rounds))
        tilts = np.linspace(-widest, widest, _TILTS)
        weights = np.cos(tilts) ** (rounds - 1)
        moved = (sqrt(rounds) * now[:, None] * np.cos(tilts) + np.sin(tilts)) / sqrt(rounds + 1)
        # This goes on unbroken past the bound, so that a coarse grid can sum it.
        onward = np.exp(np.interp(moved, later, np.log(crossing + 1e-300))) @ weights / weights.sum()
        later, crossing = now, onward + (1 - crossing[-1]) * _at_once(now, later[-1], rounds)
    return tail + float(np.trapezoid(crossing * np.exp(-(scores**2) / 2), scores)) / sqrt(2 * np.pi)


def _at_once(cosines: Array, bound: float, rounds: int) -> Array:
    """The chance that the very next tilt takes each cosine above the bound."""
    centre = np.arctan2(1, sqrt(rounds) * cosines)
    width = np.arccos(np.minimum(bound * sqrt(rounds + 1) / np.sqrt(1 + rounds * cosines**2), 1))
    ends = (np.clip(centre + side * width, -np.pi / 2, np.pi / 2) for side in (-1, 1))
    nearer, farther = (stdtr(rounds, -sqrt(rounds) * np.tan(end)) for end in ends)
    return np.asarray(nearer - farther)
