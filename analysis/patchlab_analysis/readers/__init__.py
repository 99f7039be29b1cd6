"""Turns a tool's output into results. The reader is chosen by content, never by the file's name."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from patchlab_analysis.dataset import Dataset
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.readers import crystaldiskmark, kdiskmark, speculation_control, table, winsat
from patchlab_analysis.readers.diskspd import spans as diskspd_spans
from patchlab_analysis.readers.diskspd import text_output as diskspd_text
from patchlab_analysis.readers.diskspd import xml_output as diskspd_xml
from patchlab_analysis.readers.errors import ContentError, ForeignFileError, naming, quoted
from patchlab_analysis.readers.fio import jobs as fio_jobs
from patchlab_analysis.readers.fio import json_output as fio_json
from patchlab_analysis.readers.fio import terse_output as fio_terse
from patchlab_analysis.readers.fio import text_output as fio_text
from patchlab_analysis.readers.patterns import Report
from patchlab_analysis.readers.table.sheets import is_workbook, sheets
from patchlab_analysis.readers.text import load_text
from patchlab_analysis.readers.tools import (
    cpu,
    go,
    hyperfine,
    iperf3,
    pgbench,
    phoronix,
    redis,
    sockperf,
    stress_ng,
    sysbench,
    wrk,
)
from patchlab_analysis.readers.tools import google_benchmark as google
from patchlab_analysis.results import SYSTEM, Result, same_run

__all__ = ["FIGURES", "TOOLS", "ForeignFileError", "is_table", "read", "read_table", "read_together"]


class Reader(NamedTuple):
    tool: str  # As its results and a job's `reader` name it. Empty if it measures nothing that a job can run.
    recognises: Callable[[str], object]
    parse: Callable[[str, str], list[Result]]  # From a file's text and name. Raises ContentError.
    figure: str = ""  # The one that decides a `command`, unless its study names another.


# By format. The first that recognises a file reads it. fio can print several at once, so its richest leads.
READERS = {
    "fio JSON": Reader("fio", fio_json.recognises, fio_json.parse, "iops"),
    "fio text": Reader("fio", fio_text.recognises, fio_text.parse),
    "fio terse": Reader("fio", fio_terse.recognises, fio_terse.parse),
    "DiskSpd XML": Reader("diskspd", diskspd_xml.MARK.search, diskspd_xml.parse, "iops"),
    "DiskSpd text": Reader("diskspd", diskspd_text.MARK.search, diskspd_text.parse),
    "WinSAT XML": Reader("winsat", winsat.XML_MARK.search, winsat.parse_xml, "throughput"),
    "Phoronix Test Suite": Reader("phoronix", phoronix.MARK.search, phoronix.parse),
    "hyperfine JSON": Reader("hyperfine", hyperfine.MARK.search, hyperfine.parse, "seconds"),
    "Google Benchmark JSON": Reader(
        "google-benchmark", google.JSON_MARK.search, google.parse_json, "real_time_ns"
    ),
    "Google Benchmark CSV": Reader("google-benchmark", google.CSV_MARK.search, google.parse_csv),
    "iperf3 JSON": Reader("iperf3", iperf3.JSON_MARK.search, iperf3.parse_json, "bits_per_s"),
    "table": Reader("", table.recognises, table.parse),
    "WinSAT text": Reader("winsat", winsat.TEXT_MARK.search, winsat.parse_text),
    "KDiskMark": Reader("kdiskmark", kdiskmark.MARK.search, kdiskmark.parse, "bytes_per_s"),
    "CrystalDiskMark": Reader(
        "crystaldiskmark", crystaldiskmark.recognises, crystaldiskmark.parse, "bytes_per_s"
    ),
    "Get-SpeculationControlSettings": Reader("", speculation_control.MARK.search, speculation_control.parse),
    "7-Zip": Reader("7zip", cpu.SEVEN_ZIP.search, cpu.parse_seven_zip, "bytes_per_s"),
    "openssl speed -mr": Reader("openssl", cpu.OPENSSL.search, cpu.parse_openssl, "bytes_per_s"),
    "perf bench workers": Reader("perf", cpu.PERF.search, cpu.parse_perf, "calls_per_s"),
    "sysbench": Reader("sysbench", sysbench.MARK.search, sysbench.parse, "events_per_s"),
    "pgbench": Reader("pgbench", pgbench.MARK.search, pgbench.parse, "transactions_per_s"),
    "wrk": Reader("wrk", wrk.MARK.search, wrk.parse, "requests_per_s"),
    "iperf3 text": Reader("iperf3", iperf3.TEXT_MARK.search, iperf3.parse_text),
    "sockperf": Reader("sockperf", sockperf.MARK.search, sockperf.parse, "lat_mean_ns"),
    "stress-ng text": Reader("stress-ng", stress_ng.TEXT_MARK.search, stress_ng.parse_text, "bogo_ops_per_s"),
    "stress-ng YAML": Reader("stress-ng", stress_ng.YAML_MARK.search, stress_ng.parse_yaml),
    "redis-benchmark": Reader("redis-benchmark", redis.recognises, redis.parse, "requests_per_s"),
    "Go benchmark": Reader("go", go.MARK.search, go.parse, "ns_per_op"),
}
FIGURES = {reader.tool: reader.figure for reader in READERS.values() if reader.figure}
TOOLS = list(dict.fromkeys(reader.tool for reader in READERS.values() if reader.tool))
KNOWN = f"{', '.join(TOOLS)} or Get-SpeculationControlSettings, nor a results table"
# All that wrk, pgbench and redis-benchmark print if their server is down.
_NO_SERVER = (
    r"^unable to (?:connect to|resolve) \S+:\w+ |^pgbench: (?:error|fatal): |^Could not connect to Redis"
)
UNREAD = "{} also holds {} output, but only its {} output was read: give each a file of its own"


def read(
    path: Path, *, tables: bool = False, tool: str | None = None, failures: bool = False
) -> list[Result]:
    """One result for each workload, in file order. With `tool`, any other tool's output is foreign.

    A results table holds several arms, not one run, so it counts as foreign unless `tables` is set.
    A test that failed among others is only named in a note, unless `failures` is set.
    """
    text = _load(path)
    with naming(path):
        formats = (name for name, r in READERS.items() if tool in (None, r.tool) and r.recognises(text))
        first = next(formats, None)
        if first == "table" and not tables:
            raise ForeignFileError(f"{path}: a results table, not the output of one run")
        if first:
            results = _with_figures(READERS[first].parse(text, str(path)), failures)
            # A table's title may name any tool, and searching a lone JSON document would double the work.
            others = () if first == "table" or _is_one_document(text) else formats
            notes = [UNREAD.format(path, name, first) for name in others if _adds(name, text, results)]
            return [replace(each, format=first, notes=(*each.notes, *notes)) for each in results]
        _refuse_bare_failure(text)
    start = quoted(text[:4096].strip().partition("\n")[0][:60])
    raise ForeignFileError(f"{path}: not the output of {tool or KNOWN}. It begins {start}")


def read_together(path: Path) -> list[Result]:
    """fio's JSON of jobs that make one workload, though some of them start late."""
    with naming(path):
        return fio_json.parse(_load(path), str(path), together=True)


def is_table(path: Path, baseline: str | None = None) -> bool:
    return path.is_file() and (is_workbook(path) or table.recognises(_load(path), baseline))


def read_table(path: Path, baseline: str) -> Dataset:
    text = _load(path, baseline)
    with naming(path):
        return table.to_dataset(text, baseline)


def _load(path: Path, baseline: str | None = None) -> str:
    if not is_workbook(path):
        return load_text(path).replace("\u00a0", " ")  # Text copied from a web page has no-break spaces.
    found = {name: text for name, text in sheets(path).items() if table.recognises(text, baseline)}
    if len(found) > 1:
        raise InputError(f"{path}: the sheets {name_some(list(found))} each hold a table: save one by itself")
    if not found:
        raise ForeignFileError(
            f"{path}: no sheet has the columns round, arm, cell and value, or one for each arm"
        )
    return next(iter(found.values()))


def _with_figures(results: list[Result], failures: bool) -> list[Result]:
    failed = [f"{each.name}{_on_system(each)}: {each.failure}" for each in results if each.failure]
    if len(failed) == len(results):
        raise ContentError(f"the run failed: {name_some(failed, '; ')}")
    if failures or not failed:
        return results
    first, *rest = (each for each in results if not each.failure)
    return [replace(first, notes=(*first.notes, f"left out, as it failed: {name_some(failed, '; ')}")), *rest]


def _on_system(result: Result) -> str:
    return f" on {result.parameters[SYSTEM]}" if SYSTEM in result.parameters else ""


def _is_one_document(text: str) -> bool:
    return text.startswith("{") and text.rstrip().endswith("}") and text.count('"fio version"') == 1


def _adds(name: str, text: str, results: list[Result]) -> bool:
    """Whether a further format in the file holds more than the same runs again."""
    with suppress(ContentError):
        others = READERS[name].parse(text, "")
        if name == "CrystalDiskMark" and results[0].tool == "kdiskmark":  # It reads that layout too.
            return len(others) > len(results)
        return len(others) > len(results) or not all(
            any(same_run(other, result) for result in results) for other in others
        )
    return True


def _refuse_bare_failure(text: str) -> None:
    """Foreign files in a folder are passed over. A run that failed at once, or was cut short, must not be."""
    fio_jobs.refuse_failed_run(text)
    diskspd_spans.refuse_failed_run(text)
    Report(text).refuse(_NO_SERVER)
    start = "".join(text[:4096].split())
    if any(opening.startswith(start) for opening in ('{"fioversion":', "<Results><System>")):
        raise ContentError("the file is truncated")
