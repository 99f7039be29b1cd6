"""One job's block of fio's default output."""

import math
import re
from dataclasses import dataclass

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.fio.jobs import BOTH, inferred_parameters, looks_verified
from patchlab_analysis.readers.fio.totals import FioJob
from patchlab_analysis.readers.numbers import multiplier, number
from patchlab_analysis.readers.patterns import first_match
from patchlab_analysis.readers.rates import check_rate
from patchlab_analysis.readers.storage import Flow
from patchlab_analysis.results import Scalar

DIRECTION = re.compile(r"(read|write|trim|mixed) ?: (?=io=|IOPS=)")
FIGURE = r" *(\d{1,15})(?:[.,](\d{1,2}))? ?([kKMGTP]?)"
IOPS = re.compile(rf"(?:iops|IOPS)={FIGURE} ?, ")
BANDWIDTH = re.compile(rf"(bw|BW)={FIGURE}(i?)(B|bit)/s")
RUNTIME = re.compile(r"(?:runt= *|/)(\d{1,15}) ?msec")
AMOUNT = re.compile(rf"(?:io=|\(){FIGURE}(i?)B(?:,|/\d)")
LATENCY = re.compile(r"(?:lat|sync) \(([num])sec\): min=.{1,60}? avg= *(\S+), ")
PERCENTILES = re.compile(r"(?:(c|s|)lat|sync) percentiles \(([num])sec\)")
PERCENTILE = re.compile(r"(\d{1,3}[.,]\d{1,9})th=\[ *(\d{1,20})\]")
CPU = re.compile(r"cpu *: usr=([^%]{1,20})%, sys=([^%]{1,20})%")
ISSUED = re.compile(r"issued[a-z/ ]*: total=(\S+)")
FLUSHES = re.compile(r"issued rwts: total=(?:\d+,){3}(\d{1,20}),? short=(\d{1,20}),(\d{1,20})")
NANOSECONDS = {"n": 1, "u": 1e3, "m": 1e6}


@dataclass(frozen=True)
class Printed:
    """A rounded figure, and the range of the values that it may stand for."""

    value: float
    low: float
    high: float

    def allows(self, exact: float) -> bool:
        return self.low * 0.999 <= exact <= self.high * 1.001


def read_job(name: str, group: int, threads: int, lines: list[str], stated: dict[str, Scalar]) -> FioJob:
    cpu = first_match(CPU, lines)
    if not cpu:
        raise ContentError(f"the fio output is truncated: job {quoted(name)} has no cpu line")
    issued = _issued(lines)
    flows, runtimes = {}, {}
    for direction, block in _direction_blocks(lines).items():
        runtimes[direction] = int(_require(RUNTIME, block[0], "run time")[1]) / 1000
        flows[direction] = _flow(block, issued.get(direction, 0), runtimes[direction], stated)
    job = FioJob(name, group, flows, runtimes, None, stated or inferred_parameters(flows), threads)
    if stated:
        job.verifies = flows.keys() == BOTH and stated.get("read_percent") == 0
    else:
        job.verifies = looks_verified(flows, runtimes)
    user, system = (number(percent, "CPU use") / 100 * job.seconds * threads for percent in cpu.groups())
    job.cpu_seconds, job.flushes = (user, system), _flushes(lines)
    return job


def _flushes(lines: list[str]) -> Flow | None:
    counts = first_match(FLUSHES, lines)
    if not counts:  # Older versions do not time them.
        return None
    start = next((index for index, line in enumerate(lines) if line.startswith("fsync/")), len(lines))
    # Some versions count fdatasync and sync_file_range past the end of one array, and so into the next.
    count = int(counts[1]) or int(counts[2]) + int(counts[3])
    return Flow(count, 0, _mean_latency(lines[start:]), _percentiles(lines[start:]))


def _direction_blocks(lines: list[str]) -> dict[str, list[str]]:
    blocks: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if match := DIRECTION.match(line):
            current = blocks[match[1]] = []
        elif line.startswith(("fsync/", "cpu ")):
            current = []
        current.append(line)
    if len(blocks) > 1:
        blocks.pop("mixed", None)  # unified_rw_reporting=both repeats the others.
    return blocks


def _issued(lines: list[str]) -> dict[str, int]:
    match = first_match(ISSUED, lines)
    counts = [int(count) for count in re.findall(r"\d{1,20}", match[1])[:3]] if match else []
    return dict(zip(("read", "write", "trim"), counts, strict=False)) | {"mixed": sum(counts)}


def _flow(block: list[str], issued: int, seconds: float, stated: dict[str, Scalar]) -> Flow:
    """The printed rates have three or four digits, so exact counts replace them wherever the two agree.

    They disagree where old fio counted the I/O of `ramp_time` as issued.
    """
    whole, fraction, prefix = _require(IOPS, block[0], "IOPS").groups("")
    rate = _printed(whole, fraction, multiplier(prefix, 1000))
    label, whole, fraction, prefix, binary, unit = _require(BANDWIDTH, block[0], "bandwidth").groups("")
    base = 1024 if binary or label == "bw" else 1000  # fio 2 wrote KB for KiB.
    bandwidth = _printed(whole, fraction, multiplier(prefix, base) / (8 if unit == "bit" else 1))
    if amount := AMOUNT.search(block[0]):
        whole, fraction, prefix, binary = amount.groups("")
        moved = _printed(whole, fraction, multiplier(prefix, 1024 if binary or label == "bw" else 1000))
        rounding = bandwidth.high - bandwidth.low + (moved.high - moved.low) / (seconds or 1)
        check_rate("the bandwidth", bandwidth.value, moved.value, seconds, 0.001, rounding)

    iops = issued / seconds if issued and seconds and rate.allows(issued / seconds) else rate.value
    bytes_per_s = bandwidth.value
    if iops and bytes_per_s and (iops != rate.value or issued == round(iops * seconds)):
        size = stated.get("block_size") or 2 ** round(math.log2(bytes_per_s / iops))
        if isinstance(size, int) and bandwidth.allows(iops * size):
            bytes_per_s = iops * size
    return Flow(iops, bytes_per_s, _mean_latency(block), _percentiles(block))


def _printed(whole: str, fraction: str, unit: float) -> Printed:
    value = float(f"{whole}.{fraction}") * unit
    step = unit / 10 ** len(fraction)
    # Old fio lost the carry when it rounded up: 16.97 came out as 16.0, 16.1 or 16.10.
    lost_carry = fraction in ("0", "00", "1", "10")
    return Printed(value, value - step, value + (unit if lost_carry else step))


def _mean_latency(block: list[str]) -> float | None:
    match = first_match(LATENCY, block)
    return number(match[2], "mean latency") * NANOSECONDS[match[1]] if match else None


def _percentiles(block: list[str]) -> dict[float, float]:
    """Of total latency where fio printed them, else of completion latency."""
    tables: dict[str, dict[float, float]] = {}
    table: dict[float, float] = {}
    scale = 0.0
    for line in block:
        if heading := PERCENTILES.match(line):
            table, scale = tables.setdefault(heading[1] or "", {}), NANOSECONDS[heading[2]]
        elif line.startswith("|"):
            table |= {number(p, "a percentile"): int(time) * scale for p, time in PERCENTILE.findall(line)}
        else:
            table = {}  # Tables for single priorities follow, and are not kept.
    return tables.get("") or tables.get("c", {})


def _require(pattern: re.Pattern[str], line: str, what: str) -> re.Match[str]:
    match = pattern.search(line)
    if not match:
        raise ContentError(f"the {what} is missing or not a number in {quoted(line)}")
    return match
