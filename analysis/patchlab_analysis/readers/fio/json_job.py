"""One entry of `jobs` or `client_stats`."""

import math
from functools import lru_cache
from typing import Any

from patchlab_analysis.readers.errors import ContentError, naming, quoted
from patchlab_analysis.readers.fio import options as fio_options
from patchlab_analysis.readers.fio.jobs import (
    BOTH,
    OF_LAST_JOB,
    ROUNDING_NOTE,
    inferred_parameters,
    looks_verified,
)
from patchlab_analysis.readers.fio.totals import FioJob
from patchlab_analysis.readers.numbers import number
from patchlab_analysis.readers.rates import check_rate, shortfall
from patchlab_analysis.readers.storage import Flow

DIRECTIONS = ("read", "write", "trim")
VERIFYING = {"verify", "verify_pattern"}
Document = dict[str, Any]


def section(parent: Document, key: str) -> Document:
    value = parent.get(key, {})
    if not isinstance(value, dict):
        raise ContentError(f"{quoted(key)} is not a JSON object")
    return value


def read_job(entry: Document, options: fio_options.Options, has_clones: bool) -> FioJob:
    name = str(entry.get("jobname") or "job")
    with naming(f"job {quoted(name)}", ContentError):
        return _job(name, entry, options, has_clones)


def _job(name: str, entry: Document, options: fio_options.Options, has_clones: bool) -> FioJob:
    blocks = _active_blocks(entry)
    flows = {direction: _flow(direction, block) for direction, block in blocks.items()}
    runtimes = {d: number(block.get("runtime", 0), f"{d} runtime") / 1000 for d, block in blocks.items()}
    parameters = fio_options.parameters(options)
    # The JSON omits a job file's bare flags, so only the lack of clones shows group_reporting.
    threads = 1 if has_clones else parameters.get("threads")
    job = FioJob(
        name=name,
        group=int(number(entry.get("groupid", 0), "groupid")),
        flows=flows,
        runtimes=runtimes,
        cpu_seconds=None,
        parameters=parameters,
        threads=threads if isinstance(threads, int) else None,
        client=f"{entry.get('hostname', '')}:{entry.get('port', '')}",
        options=fio_options.others(options) if options.keys() >= fio_options.DEFAULTS.keys() else None,
        flushes=_flushes(section(entry, "sync")) if "sync" in entry else None,
    )
    if "rw" not in options:
        job.verifies = looks_verified(flows, runtimes)
    elif flows.keys() == BOTH and parameters.get("read_percent") == 0 and options.keys() & VERIFYING:
        job.verifies = "verify_backlog" not in options
        if not job.verifies and runtimes["write"]:  # fio times only those reads that follow the last write.
            flows["read"] = flows["read"].times(runtimes["read"] / runtimes["write"])
            runtimes["read"] = runtimes["write"]
    seconds = job.seconds
    job.cpu_seconds = _cpu_seconds(entry, seconds * (job.threads or 0))
    _hold_against_figures(job, entry, blocks)
    runtime = fio_options.seconds(options.get("runtime", ""))
    if job.options is not None and runtime and not shortfall(seconds, runtime):
        job.options.setdefault("time_based", None)  # It ran to its time, so perhaps by a bare flag.
    if any(_coarsely_rounded(blocks[direction], flow) for direction, flow in flows.items()):
        job.notes.append(ROUNDING_NOTE)
    return job


def _hold_against_figures(job: FioJob, entry: Document, blocks: dict[str, Document]) -> None:
    """fio states only the last job's options for a whole group, and none for some servers."""
    if job.options is None:
        job.parameters |= inferred_parameters(job.flows) if job.parameters else {}
        return
    own = {name: str(value) for name, value in section(entry, "job options").items()}
    stated, threads = job.parameters.get("block_size"), job.threads or 1
    counted = [block for block in blocks.values() if {"bw_bytes", "io_bytes"} <= block.keys()]
    ios, moved = (sum(number(each.get(key, 0), key) for each in counted) for key in ("total_ios", "io_bytes"))
    wrong_size = isinstance(stated, int) and ios and not math.isclose(moved / ios, stated, rel_tol=0.02)
    all_threads = number(entry.get("job_runtime", 0), "job_runtime") / 1000
    has_more_threads = all_threads > (threads + max(0.5, threads / 5)) * job.seconds + 0.1
    doubted = {"block_size"} if wrong_size and "read_iolog" not in job.options else set()
    if has_more_threads or own.get("name", job.name) != job.name:
        doubted |= {*fio_options.parameters(fio_options.effective(own, defaults={})), "threads"} - {"target"}
        doubted -= {"read_percent"} if len(job.flows) == 1 else set()
        doubted -= set() if wrong_size else {"block_size"}
        job.threads = None
    for name in doubted & job.parameters.keys():
        job.options[OF_LAST_JOB.format(name)], job.parameters[name] = job.parameters[name], None


def _flushes(block: Document) -> Flow:
    """`total_ios` leaves out fdatasync, and only later versions have `N`."""
    latency = section(block, "lat_ns")
    count = number(latency.get("N") or block.get("total_ios") or 0, "the number of flushes")
    percentiles = _table(section(latency, "percentile"), "a flush's percentile")
    return Flow(count, 0, number(latency.get("mean", 0), "a flush's mean latency") or None, percentiles)


def _active_blocks(entry: Document) -> dict[str, Document]:
    # With unified_rw_reporting=both, `mixed` repeats the other three.
    directions = [d for d in DIRECTIONS if d in entry] or ["mixed"]
    blocks = {direction: section(entry, direction) for direction in directions}
    return {
        direction: block
        for direction, block in blocks.items()
        if number(block.get("iops"), f"{direction} iops")
        or any(number(block.get(key) or 0, f"{direction} {key}") for key in ("bw", "bw_bytes"))
    }


def _flow(direction: str, block: Document) -> Flow:
    iops = number(block["iops"], f"{direction} iops")
    if "bw_bytes" in block:
        bytes_per_s = number(block["bw_bytes"], f"{direction} bw_bytes")
    else:
        bytes_per_s = number(block.get("bw"), f"{direction} bw") * 1024
    seconds = number(block.get("runtime", 0), f"{direction} runtime") / 1000
    # In fio 2, `io_bytes` is in KiB.
    for rate, key, amount in ((iops, "iops", "total_ios"), (bytes_per_s, "bw_bytes", "io_bytes")):
        if key in block and amount in block:
            check_rate(f"{direction} {key}", rate, number(block[amount], amount), seconds, tick=0.001)
    suffix, scale = ("_ns", 1) if "lat_ns" in block or "clat_ns" in block else ("", 1000)
    total, completion = section(block, f"lat{suffix}"), section(block, f"clat{suffix}")
    mean = number(total.get("mean", 0), f"{direction} mean latency") * scale
    spread = total if "percentile" in total else completion
    percentiles = _table(section(spread, "percentile"), f"a {direction} percentile")
    if max(percentiles, default=0) > 100:
        raise ContentError(f"a {direction} percentile is above 100")
    percentiles = {percent: latency * scale for percent, latency in percentiles.items() if percent}
    # Only fio 3 keys its bins by latency.
    bins = _table(section(spread, "bins"), f"a {direction} latency bin") if suffix else {}
    return Flow(iops, bytes_per_s, mean or None, percentiles, (bins,) if bins else ())


def _table(values: dict[str, Any], what: str) -> dict[float, float]:
    return {_key(key, what): number(value, what) for key, value in values.items()}


_key = lru_cache(maxsize=4096)(number)  # Every file has the same few.


def _cpu_seconds(entry: Document, thread_seconds: float) -> tuple[float, float] | None:
    """fio gives CPU as a percentage of its threads' run times added up."""
    if "job_runtime" in entry:
        thread_seconds = number(entry["job_runtime"], "job_runtime") / 1000
    if not thread_seconds or "usr_cpu" not in entry or "sys_cpu" not in entry:
        return None
    user, system = (number(entry[key], key) / 100 * thread_seconds for key in ("usr_cpu", "sys_cpu"))
    return user, system


def _coarsely_rounded(block: Document, flow: Flow) -> bool:
    whole_iops = isinstance(block["iops"], int) and flow.iops < 100
    return "bw_bytes" not in block and (whole_iops or flow.bytes_per_s < 100 * 1024)
