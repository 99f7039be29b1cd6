"""Ways to judge the same figures: patchlab's own decision code, benchstat, and a plain threshold."""

import csv
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.verdicts.labs import Array
from patchlab_analysis.comparisons import Verdict
from patchlab_analysis.dataset import DEFAULT_TOLERANCE
from patchlab_analysis.stats import tolerated
from patchlab_analysis.stats.estimate import Lineup
from patchlab_analysis.stats.rule import Rule

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Calls:
    """What a judge said, by study and cell. The rivals give no gate and no interval for the change."""

    regressed: Flags
    improved: Flags
    rounds: Array
    equivalent: Flags | None = None
    passed: Flags | None = None
    interval: tuple[Array, Array] | None = None


def patchlab(figures: Array, rule: Rule, ends: Sequence[int] | None = None, paired: bool = True) -> Calls:
    """Each cell runs until the rule retires it, or until its study `ends`."""
    rows = []
    for study, end in zip(np.log(figures), ends or [figures.shape[3]] * len(figures), strict=True):
        for arms in study[..., :end].tolist():
            lineup = Lineup(arms, list(range(1, end + 1)) if paired else [], end, False, [])
            if paired and len(rule.looks) > 1:
                lineup = lineup.until(rule.retires_after(lineup, "higher") or end)
            rounds = lineup.last_round
            verdict, low, high, worst_case = rule.judge(rule.estimate(lineup), "higher", rounds)
            regressed = verdict is Verdict.REGRESSED
            passed = not regressed and tolerated(worst_case, "higher", DEFAULT_TOLERANCE)
            flags = (regressed, verdict is Verdict.IMPROVED, verdict is Verdict.EQUIVALENT, passed)
            rows.append((*flags, rounds, -1.0 if low is None else low, np.inf if high is None else high))
    columns = np.array(rows).T.reshape(-1, *figures.shape[:2])
    worse, better, equivalent, passes = columns[:4] > 0
    return Calls(worse, better, columns[4], equivalent, passes, (columns[5], columns[6]))


def threshold(figures: Array) -> Calls:
    """A regression is a mean that is 5% worse."""
    means = figures.mean(axis=3)
    return calls_from(figures, np.where(means[..., 1] < 0.95 * means[..., 0], -1.0, 0.0))


def calls_from(figures: Array, changes: Array, margin: float = 0.0) -> Calls:
    """The calls of a judge that takes every round and reports these changes."""
    return Calls(changes < -margin, changes > margin, np.full(changes.shape, float(figures.shape[3])))


def benchstat(figures: Array, program: str) -> Array:
    """The change that benchstat prints for each study and cell with its defaults; 0 where it prints `~`."""
    cells = figures.reshape(-1, *figures.shape[2:])
    output = _run(program, _go_format(cells[:, 0]), _go_format(cells[:, 1]))
    said = {row[0]: row[5] for row in csv.reader(output.splitlines()) if row and row[0].startswith("Cell")}
    changes = [said[f"Cell{number}"] for number in range(len(cells))]
    percents = [0.0 if change == "~" else float(change.rstrip("%")) for change in changes]
    return np.array([percent / 100 for percent in percents]).reshape(figures.shape[:2])


def _go_format(cells: Array) -> str:
    numbered = enumerate(cells.tolist())
    return "".join(
        f"BenchmarkCell{number} 1 {value:.8g} IO/s\n" for number, cell in numbered for value in cell
    )


@lru_cache(maxsize=2)  # A scenario and its twin at margin 0 have the same figures.
def _run(program: str, before: str, after: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, "before"): before, Path(folder, "after"): after}
        for path, text in files.items():
            path.write_text(text)
        return subprocess.run(
            [program, "-format=csv", *files], capture_output=True, text=True, check=True
        ).stdout
