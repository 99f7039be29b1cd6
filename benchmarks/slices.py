"""Whether a cell could be measured in short slices, as sizing its run from a null run would need.

Real fio reads a scratch file for 30 s at a time, and logs each second. The assumptions are that the first
10 s give what all 30 s give, and that inside a run the variance falls as 1 / seconds.
"""

import subprocess
from collections.abc import Iterator
from math import log
from pathlib import Path
from statistics import fmean, variance

from benchmarks.timing import Row
from patchlab_analysis.stats.estimate import mean_and_interval
from patchlab_analysis.stats.rule import fraction

RUNS, SECONDS, SLICE = 5, 30, 10
LOADS = {"direct": ["--direct=1"], "cached": ["--direct=0", "--invalidate=1"]}


def each_second(folder: Path, options: list[str]) -> list[float]:
    fixed = [
        "--name=slices",
        "--size=256m",
        "--rw=randread",
        "--bs=4k",
        "--time_based",
        "--log_avg_msec=1000",
    ]
    command = ["fio", *fixed, *options, f"--runtime={SECONDS + 1}", "--write_iops_log=rate"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    lines = (folder / "rate_iops.1.log").read_text().splitlines()
    return [float(line.split(",")[1]) for line in lines[:SECONDS]]


def rows(scratch: Path) -> Iterator[Row]:
    for name, options in LOADS.items():
        yield from _assumptions(scratch, name, options)


def _assumptions(folder: Path, name: str, options: list[str]) -> Iterator[Row]:
    runs = [each_second(folder, options) for _ in range(RUNS)]
    slices = [[log(fmean(run[at : at + SLICE])) for at in range(0, SECONDS, SLICE)] for run in runs]
    early = mean_and_interval([own[0] - log(fmean(run)) for own, run in zip(slices, runs, strict=True)])
    # The noise from one second to the next, inside a slice, says what a slice's variance should be.
    inside = fmean(
        variance(map(log, run[at : at + SLICE])) for run in runs for at in range(0, SECONDS, SLICE)
    )
    excess = fmean(map(variance, slices)) / (inside / SLICE)
    change, low, high = (f"{fraction(each or 0):+.1%}" for each in early)
    yield Row(f"{name}: the first 10 s against all 30 s", f"{change} ({low} to {high})")
    yield Row(f"{name}: a slice's variance, against what 1 / seconds gives", f"{excess:.1f} times")
