"""From fio's jobs to workloads."""

import math
import re
from dataclasses import replace

from patchlab_analysis.readers import storage
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.fio.options import SYNCHRONOUS_ENGINES
from patchlab_analysis.readers.fio.totals import FioJob, totals
from patchlab_analysis.readers.patterns import Report
from patchlab_analysis.readers.storage import Flow
from patchlab_analysis.results import Result, Scalar, values_by_name

BOTH = {"read", "write"}
ALL_CLIENTS = "All clients"
ROUNDING_NOTE = "fio cut these rates to whole IOPS or KiB/s, which may cost 1% or more"
UNLIKE_NOTE = "a group of unlike jobs: each parameter in which they differ, or may, is null"
OF_LAST_JOB = "last job's {}"  # An option, for a parameter that holds for one job of a group.
SIGNAL = re.compile(r"terminating on signal \d{0,3}")


def refuse_failed_run(text: str) -> None:
    """fio reports some failures only in a message, beside plausible figures and an error of 0."""
    if match := SIGNAL.search(text):
        raise ContentError(f"the run was interrupted: it was ended by a signal ({quoted(match[0])})")
    Report(text).refuse(r"fio: pid=\d{1,10}, (?:err=|got signal)")


def job_failed(name: str, error: object) -> ContentError:
    return ContentError(f"the run failed: job {quoted(name)[1:-1]} has error {quoted(error)[1:-1]}")


def workloads(jobs: list[FioJob], version: str | None, source: str) -> list[Result]:
    """One report's jobs, with clones (`numjobs`, or one job sent to several clients) added up."""
    clones: dict[object, list[FioJob]] = {}
    for job in jobs:
        clones.setdefault((job.name, job.group, *job.parameters.items()), []).append(job)
    groups = {job.group: object() for job in jobs}
    return [replace(as_one(own, version, source), group=groups[own[0].group]) for own in clones.values()]


def inferred_parameters(flows: dict[str, Flow]) -> dict[str, Scalar]:
    """What the figures themselves show, for formats that state no options."""
    found: dict[str, Scalar] = {}
    sizes = {likely_block_size(flow) for flow in flows.values()}
    if len(sizes) == 1 and (size := sizes.pop()):
        found["block_size"] = size
    if list(flows) in (["read"], ["write"]):
        found["read_percent"] = 100 if "read" in flows else 0
    return found


def likely_block_size(flow: Flow) -> int | None:
    """The power of two that fits both rates, though the IOPS may have been cut to a whole number."""
    if not flow.iops or flow.bytes_per_s < flow.iops:
        return None
    size: int = 2 ** round(math.log2(flow.bytes_per_s / (flow.iops + 0.5 * (flow.iops % 1 == 0))))
    return size if 0.98 * flow.iops - 1024 / size <= flow.bytes_per_s / size <= 1.02 * flow.iops + 1 else None


def looks_verified(flows: dict[str, Flow], runtimes: dict[str, float]) -> bool:
    """For output that states no options: all that was written was read too, but not in the same time."""
    if flows.keys() != BOTH:
        return False
    read, written = (flows[direction].bytes_per_s * runtimes[direction] for direction in ("read", "write"))
    return math.isclose(read, written, rel_tol=0.01) and abs(runtimes["read"] - runtimes["write"]) > 0.01


def as_one(jobs: list[FioJob], version: str | None, source: str) -> Result:
    name = jobs[0].name
    if not any(job.flows for job in jobs):
        raise ContentError(f"job {quoted(name)} did no I/O: its IOPS are zero")
    found = totals(jobs)
    parameters, notes = _parameters(jobs, found.flows)
    notes += [*dict.fromkeys(note for job in jobs for note in job.notes), *found.notes]
    told = [job.flushes for job in jobs if job.flushes]
    return Result(
        name=name,
        tool="fio",
        tool_version=version and version.removeprefix("fio-"),
        source=source,
        figures=found.figures,
        primary="iops" if found.figures["iops"].value else "bytes_per_s",
        parameters=parameters,
        notes=tuple(notes),
        percentiles=storage.percentile_tables(found.flows),
        options=None if jobs[0].options is None else storage.merged([job.options or {} for job in jobs]),
        signs={"verifies": any(job.verifies for job in jobs)}
        | ({"flushes": any(each.lat_mean_ns for each in told)} if told else {}),
        disks=jobs[0].disks,
        mended=found.mended,
    )


def _parameters(jobs: list[FioJob], flows: dict[str, Flow]) -> tuple[dict[str, Scalar], list[str]]:
    """What ran, where that differs from what was asked."""
    parameters = shared_parameters([job.parameters for job in jobs]) or inferred_parameters(flows)
    notes = [UNLIKE_NOTE] if None in parameters.values() else []
    clients = len({job.client for job in jobs})
    if all(job.threads for job in jobs):
        parameters["threads"] = sum(job.threads or 0 for job in jobs) // clients
    elif len(jobs) > clients:  # Clones, of one thread each.
        parameters["threads"] = len(jobs) // clients
    if clients > 1:
        parameters["clients"] = clients
        notes.append(f"the sum of {clients} clients")
    depth = parameters.get("queue_depth", 1)
    if depth not in (1, None) and parameters.get("engine") in SYNCHRONOUS_ENGINES:
        parameters["queue_depth"] = 1
        notes.append(f"iodepth={depth} had no effect: {parameters['engine']} keeps one I/O in flight")
    if any(job.verifies for job in jobs):
        parameters["read_percent"] = 0
        notes.append("the reads verified the writes afterwards, so the overall rate is over both their times")
    elif flows.keys() >= BOTH and parameters.get("read_percent") in (0, 100):
        parameters["read_percent"] = None
        notes.append(UNLIKE_NOTE)
    if "pattern" in parameters and "read_percent" not in parameters and flows.keys() == BOTH:
        parameters |= _measured_mix(flows["read"].iops, flows["write"].iops)
    if idle := sum(not job.flows for job in jobs):
        notes.append(f"{idle} of {len(jobs)} jobs did no I/O")
    return parameters, list(dict.fromkeys(notes))


def shared_parameters(each: list[dict[str, Scalar]]) -> dict[str, Scalar]:
    return {name: values[0] if len(values) == 1 else None for name, values in values_by_name(each).items()}


def _measured_mix(reads: float, writes: float) -> dict[str, Scalar]:
    """To the nearest 5%, so that chance does not make two runs of one job look unlike."""
    return {"read_percent": 5 * round(20 * reads / (reads + writes))} if reads + writes else {}
