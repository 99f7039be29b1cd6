"""From a study's workload to its loads."""

from collections.abc import Collection
from itertools import product

from patchlab.workloads.kinds.custom import Command, FioFile, Trace
from patchlab.workloads.kinds.programs import Application, Cpu
from patchlab.workloads.kinds.synthetic import Synthetic
from patchlab.workloads.load import Load, cell_record
from patchlab.workloads.matrix import Matrix, better
from patchlab.workloads.model import Workload
from patchlab_analysis.errors import InputError

__all__ = ["Load", "cell_record", "count_loads", "expand"]

_CPU_TOOLS = {
    "compression": "7zip",
    "vista-compression": "winsat",
    "hashing": "openssl",
    "encryption": "openssl",
    "memory": "sysbench",
    "syscall": "perf",
}
_CPU_METRICS = {"syscall": "calls_per_s"}
_APPLICATIONS = {"sqlite": "sqlite", "git-checkout": "git", "unpack": "tar"}


def expand(name: str, workload: Workload, tools: Collection[str] = ("fio",)) -> list[Load]:
    """Matrix points x tools, then scores. A load's name tells the axes that have several values."""
    match workload:
        case Synthetic():
            chosen = _io_tools(workload, tools)
            if not chosen and not workload.tools:
                raise InputError(f"workload {name}: needs fio or diskspd among the study's `tools`")
            return [load for tool in chosen for load in Matrix(name, workload, tool).loads()]
        case Cpu():
            return _cpu(name, workload, winsat="winsat" in tools)
        case Application():
            return _applications(name, workload)
        case Trace():
            return _traces(name, workload)
        case FioFile():
            return _fio_files(name, workload)
        case Command():
            return [_command(name, workload)]


def count_loads(workload: Workload, tools: Collection[str]) -> int:
    """The most that `expand` can give, with each candidate of a search. By arithmetic: none is built."""
    match workload:
        case Synthetic():
            return sum(Matrix("", workload, tool).size() for tool in _io_tools(workload, tools))
        case Cpu():
            return len(workload.test) * len(workload.threads)
        case Application():
            return len(workload.test)
        case Trace():
            return len(workload.queue_depth)
        case FioFile():
            return len(workload.job) if workload.job else 1
        case Command():
            return 1


def _io_tools(workload: Synthetic, tools: Collection[str]) -> list[str]:
    return [tool for tool in workload.tools or ("fio", "diskspd") if tool in tools]


def _suffix(label: object, axis: Collection[object]) -> str:
    return f"-{label}" if len(axis) > 1 else ""


def _cpu(name: str, workload: Cpu, winsat: bool) -> list[Load]:
    return [
        Load(
            name
            + _suffix(test, workload.test)
            + _suffix(threads if threads == "all" else f"t{threads}", workload.threads),
            "winsat" if winsat else _CPU_TOOLS[test],
            workload.model_copy(update={"test": [test], "threads": [threads]}),
            "throughput" if winsat else _CPU_METRICS.get(test, "bytes_per_s"),
            "higher",
            {"test": test, "threads": threads, "matrix": name},
        )
        for test, threads in product(workload.test, workload.threads)
    ]


def _applications(name: str, workload: Application) -> list[Load]:
    return [
        Load(
            name + _suffix(test, workload.test),
            _APPLICATIONS[test],
            workload.model_copy(update={"test": [test]}),
            "seconds",
            "lower",
            {"test": test, "count": workload.count, "matrix": name},
            writes=True,
        )
        for test in workload.test
    ]


def _traces(name: str, workload: Trace) -> list[Load]:
    metric = workload.metric or ("iops" if workload.timing == "fast" else "lat_mean_ns")
    return [
        Load(
            name + _suffix(f"qd{depth}", workload.queue_depth),
            "fio",
            workload.model_copy(update={"queue_depth": [depth]}),
            metric,
            better(metric),
            {"trace": workload.file, "timing": workload.timing, "queue_depth": depth, "matrix": name},
            writes=workload.writes,
        )
        for depth in workload.queue_depth
    ]


def _fio_files(name: str, workload: FioFile) -> list[Load]:
    jobs: list[str | None] = [*workload.job] if workload.job else [None]
    return [
        Load(
            name + _suffix(job, jobs),
            "fio",
            workload.model_copy(update={"job": job and [job]}),
            workload.metric,
            better(workload.metric),
            {"file": workload.file, "job": job, "matrix": name},
            writes=workload.writes,
        )
        for job in jobs
    ]


def _command(name: str, workload: Command) -> Load:
    rule = workload.figure
    return Load(
        name,
        workload.tool,
        workload,
        rule.name or ("seconds" if rule.timed else "score"),
        rule.better or ("lower" if rule.timed else "higher"),
        {"matrix": name},
        writes=workload.device and workload.writes,
    )
