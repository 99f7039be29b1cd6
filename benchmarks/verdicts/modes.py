"""False alarms where each cell, on its own, is slow in a random half of all boots."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from benchmarks.verdicts import judges
from patchlab_analysis import stats
from patchlab_analysis.dataset import DEFAULT_MARGIN

CELLS = (1, 2, 4, 6, 12, 24)
ROUNDS = (2, 3, 4, 5, 6, 8, 12, 24, 32)
DESIGNS = ("fixed, paired", "fixed, unpaired", "adaptive")  # A run that stops early always pairs its boots.
SLOWER, NOISE = 0.8, 0.006


def false_alarms(design: str, cells: int, rounds: int, studies: int, random: Generator) -> float:
    method, shape = stats.method(), (studies * cells, 2, rounds)
    looks = method.plan_looks(min(4, rounds - 1), rounds, DEFAULT_MARGIN) if design == "adaptive" else []
    rule, paired = method(DEFAULT_MARGIN, cells, tuple(looks), stop="gate"), "unpaired" not in design
    logs = np.log(SLOWER) * random.integers(2, size=shape) + random.normal(0, NOISE, shape)
    # To save time, patchlab judges only the cells whose t ever passes a bound that is below its own.
    (suspect,) = np.nonzero(_largest_t(logs, looks or [rounds], paired) > -ndtri(rule.tails(rounds)[0]))
    if not len(suspect):
        return 0.0
    calls = judges.patchlab(np.exp(logs[suspect])[:, None], rule, paired=paired)
    return len(set(suspect[(calls.regressed | calls.improved)[:, 0]] // cells)) / studies


def _largest_t(logs: np.ndarray, looks: list[int], paired: bool) -> np.ndarray:
    def at(rounds: int) -> np.ndarray:
        ratios = logs[:, 1, :rounds] - logs[:, 0, :rounds]
        variance = ratios.var(1, ddof=1) if paired else logs[..., :rounds].var(2, ddof=1).sum(1)
        return np.abs(ratios.mean(1)) / np.sqrt(variance / rounds)

    return np.max([at(rounds) for rounds in looks], axis=0)


def grid(studies: int, seed: int) -> Iterator[tuple[str, int, list[float]]]:
    """For each design and number of cells, the rate at each number of rounds."""
    random = np.random.default_rng(seed)
    for design in DESIGNS:
        for cells in CELLS:
            yield design, cells, [false_alarms(design, cells, rounds, studies, random) for rounds in ROUNDS]
