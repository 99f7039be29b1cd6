"""How long a report takes in all its formats, beyond imports and analysis."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

from benchmarks.timing import Row
from patchlab_analysis import report
from tests.report.examples import METRICS, analysis, cell, matrix


def rows(scratch: Path) -> Iterator[Row]:
    two = analysis({}, cells=[cell(name, tuple(METRICS)) for name in ("ram/read/fio", "nvme/read/fio")])
    report.write([(None, two)], scratch)  # This one pays for the imports.
    for found in (two, matrix(50)):
        write = partial(report.write, [(None, found)], scratch)
        seconds = median(repeat(write, "gc.enable()", repeat=3, number=1))
        yield Row(f"A report of {len(found.comparisons)} cells", f"{seconds:.1f} s")
