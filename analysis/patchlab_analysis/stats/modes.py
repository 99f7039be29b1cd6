"""Whether an arm's boots fall into a fast group and a slow one."""

from math import sqrt

from patchlab_analysis.stats.estimate import SAME, Logs, quantile

FEWEST = 6
MOST = 200  # With more, the chance of any one split is too small for a float.
BY_CHANCE = 0.01
SMALLEST_GAP = 0.02


def gap_between_modes(logs: Logs) -> float:
    """As a log-ratio, or 0. The t test of the best split must hold for the best of all 2**(n - 1) splits."""
    count = len(ordered := sorted(logs[:MOST]))
    if count < FEWEST:
        return 0.0
    centre = sum(ordered) / count
    squares = sum((value - centre) ** 2 for value in ordered)
    best, gap, below = 0.0, 0.0, 0.0
    for size, value in enumerate(ordered[:-2], 1):
        below += value - centre
        between = below**2 * count / size / (count - size)
        if size >= 2 and between > best:  # One boot alone is an outlier.
            best, gap = between, -below * count / size / (count - size)
    if gap < SMALLEST_GAP or squares - best < SAME:  # Figures that tie are rounded, not in modes.
        return 0.0
    t = sqrt(best / (squares - best) * (count - 2))
    return gap if t > quantile(count - 2, BY_CHANCE / 2**count) else 0.0
