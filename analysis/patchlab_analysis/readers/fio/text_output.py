"""fio's default output."""

import re
from dataclasses import dataclass, field, replace

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.fio import json_output, terse_output
from patchlab_analysis.readers.fio import options as fio_options
from patchlab_analysis.readers.fio.jobs import (
    ALL_CLIENTS,
    job_failed,
    refuse_failed_run,
    shared_parameters,
    workloads,
)
from patchlab_analysis.readers.fio.text_job import read_job
from patchlab_analysis.readers.fio.totals import FioJob
from patchlab_analysis.readers.numbers import multiplier
from patchlab_analysis.readers.patterns import short_lines
from patchlab_analysis.results import Result, Scalar

RESULT_MARK = re.compile(r": \(groupid=\d{1,9}, jobs=")
START_MARK = re.compile(r": \(g=\d{1,9}\): rw=")
PROGRESS = re.compile(r"Jobs: \d+ \(f=.*(?:\[eta [^\]]{1,20}\]|IOPS(?=<)) *")
HOST = re.compile(r"<([^<> ]{1,255})>(?: |$)")
DEFINITION = re.compile(r"(.*?): \(g=(\d{1,9})\): rw=(\w+), bs=(.*)")
ENGINE = re.compile(r"ioengine=([^,]+), iodepth=(\d+)")
SIZE = re.compile(r"(\d{1,12}(?:\.\d{1,3})?)([KMG]?)(i?B)?", re.IGNORECASE)
HEADING = re.compile(r"(.*?): \(groupid=(\d{1,9}), jobs=(\d{1,9})\): err= *(-?\d{1,9})(.*)")
DISK = re.compile(r"(\S{1,64}): ios=\d")
PID = re.compile(r"pid=(\d+)")
VERSION = re.compile(r"(?:fio[- ]|hostname=\S+, be=.*, fio=fio-)(\d+\.\d[\w.-]*)(?:$|, flags)")


@dataclass
class TextReport:
    """Each job's heading and lines, up to the `Run status` summary."""

    host: str
    blocks: list[tuple[re.Match[str], list[str]]] = field(default_factory=list)
    complete: bool = False


@dataclass
class FioInvocation:
    """What one fio command printed."""

    version: str | None = None
    servers: int = 0
    definitions: list[tuple[str, int, dict[str, Scalar]]] = field(default_factory=list)  # Name, group, load.
    disks: set[str] = field(default_factory=set)
    reports: list[TextReport] = field(default_factory=list)


def recognises(text: str) -> bool:
    if RESULT_MARK.search(text):
        return True
    # Servers announce their jobs in text, whatever the format of the results.
    return bool(START_MARK.search(text)) and not (
        terse_output.recognises(text) or json_output.recognises(text)
    )


def parse(text: str, source: str) -> list[Result]:
    runs = _split(text)
    refuse_failed_run(text)
    distinct = {repr(jobs): (jobs, run.version) for run in runs for jobs in _final_reports(run)}
    return [result for jobs, version in distinct.values() for result in workloads(jobs, version, source)]


def _split(text: str) -> list[FioInvocation]:
    runs = [FioInvocation()]
    host = ""
    block: list[str] = []
    for line in short_lines(text):
        if progress := PROGRESS.match(line):  # It has no line end of its own.
            line = line[progress.end() :]
        if prefix := HOST.match(line):
            host, line = prefix[1], line[prefix.end() :]
        definition, version = DEFINITION.match(line), VERSION.match(line)
        if (definition or version) and runs[-1].reports:
            runs.append(FioInvocation())
        run = runs[-1]
        if definition:
            _define(run, definition)
        elif version:
            run.version = version[1]
            run.servers += line.startswith("hostname=")
        elif heading := HEADING.match(line):
            block = _open_block(run, heading, host)
        elif line.startswith("Run status group") and run.reports:
            run.reports[-1].complete = True
            block = []
        elif disk := DISK.match(line):
            run.disks.add(disk[1])
        else:
            block.append(line)
    return runs


def _define(run: FioInvocation, definition: re.Match[str]) -> None:
    name, group, mode, rest = definition.groups()
    options = {"rw": mode}
    if engine := ENGINE.search(rest):
        options |= {"ioengine": engine[1], "iodepth": engine[2]}
    parameters = fio_options.parameters(options)
    if parameters.get("read_percent") not in (0, 100):
        parameters.pop("read_percent", None)  # The text does not state the mix.
    sizes = [  # fio 2 writes 4K for 4096. fio 3 writes KiB, or kB under `kb_base=1000`.
        round(float(number) * multiplier(prefix, 1000 if unit == "B" else 1024))
        for number, prefix, unit in SIZE.findall(rest.partition("ioengine")[0])
    ]
    # The smallest and largest size for reads, then for writes, then for trims.
    ranges = [
        low if low == high else f"{low}-{high}" for low, high in zip(sizes[::2], sizes[1::2], strict=False)
    ]
    if used := [ranges[at] for at in fio_options.directions(mode) if at < len(ranges)] or ranges[:2]:
        parameters["block_size"] = used[0] if len(set(used)) == 1 else ",".join(map(str, used))
    run.definitions.append((name, int(group), parameters))


def _open_block(run: FioInvocation, heading: re.Match[str], host: str) -> list[str]:
    if int(heading[4]):
        raise job_failed(heading[1], heading[4])
    lines: list[str] = []
    if heading[1] == ALL_CLIENTS:
        run.servers = max(run.servers, 1)
        return lines
    if not run.reports or run.reports[-1].complete:
        run.reports.append(TextReport(host))
    run.reports[-1].blocks.append((heading, lines))
    return lines


def _final_reports(run: FioInvocation) -> list[list[FioJob]]:
    """Under `--status-interval` one process reports many times, and its last report covers the others."""
    if not run.reports:
        raise ContentError("the fio output is truncated, or the run failed: it ends before any result")
    if not run.reports[-1].complete:
        name = quoted(run.reports[-1].blocks[-1][0][1])
        raise ContentError(f"the fio output is truncated: no 'Run status' summary follows job {name}")
    final = {_process(report, index): report for index, report in enumerate(run.reports)}
    reports = [[_job(run, report, *block) for block in report.blocks] for report in final.values()]
    if len(reports) < run.servers:
        raise ContentError(f"the fio output is truncated: {len(reports)} of {run.servers} servers reported")
    if run.servers:
        return [[replace(job, client=str(index)) for index, jobs in enumerate(reports) for job in jobs]]
    return reports


def _process(report: TextReport, index: int) -> object:
    heading = report.blocks[0][0]
    pid = PID.search(heading[5])
    return (report.host, heading[1], pid[1]) if pid else index


def _job(run: FioInvocation, report: TextReport, heading: re.Match[str], lines: list[str]) -> FioJob:
    name, group, threads = heading[1], int(heading[2]), int(heading[3])
    # Under `group_reporting`, the first job's name stands for all.
    is_whole_group = threads > 1 and sum(int(each[2]) == group for each, _ in report.blocks) == 1
    loads = [
        load for own, number, load in run.definitions if number == group and (is_whole_group or own == name)
    ]
    job = read_job(name, group, threads, lines, shared_parameters(loads))
    return replace(job, disks=" ".join(sorted(run.disks)))
