"""Twenty hosts against one. They share this machine's CPUs with the controller, so their jobs are paced."""

import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench, bench
from benchmarks.timing import Row

HOSTS, MOST, MOST_MEGABYTES = 20, 1.5, 1000
# Two boots of three cells make 60 s.
JOB = "[paced]\nrw=randread\nbs=4k\ndirect=1\nrate_iops=50\ntime_based\nruntime=10\n"
CELLS = {name: {"kind": "fio", "file": "paced.fio", "writes": False} for name in ("one", "two", "three")}


def rows(scratch: Path) -> Iterator[Row]:
    (scratch / "paced.fio").write_text(JOB)
    with bench(scratch, HOSTS) as lab:
        lab.describe(CELLS)
        one, _ = _run(lab, 1)
        yield Row("One host, 60 s of measuring", f"{one:.1f} s")
        many, megabytes = _run(lab, HOSTS)
    yield Row(f"{HOSTS} hosts", f"{many:.1f} s, {many / one:.2f} times", f"{MOST} times", many <= MOST * one)
    yield Row("The controller's peak memory", f"{megabytes:.0f} MB", "1 GB", 0 < megabytes < MOST_MEGABYTES)


def _run(lab: Bench, hosts: int) -> tuple[float, float]:
    peak = 0.0
    with ThreadPoolExecutor() as thread:
        seconds = thread.submit(lab.patchlab, hosts)
        while wait([seconds], timeout=1).not_done:
            peak = max(peak, _megabytes(lab))
    took = seconds.result()
    if len(lab.evidence().boots) != 2 * hosts:
        sys.exit("A host did not finish.")
    return took, peak


def _megabytes(lab: Bench) -> float:
    """Of every process in the controller's network namespace. A shared page counts once."""
    kibibytes = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "ns" / "net").readlink() == lab.network.namespace:
                kibibytes += sum(
                    map(int, re.findall(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.M))
                )
    return kibibytes * 1024 / 1e6
