"""Established benchmarks of CPU and RAM. On Linux, each is a script's template."""

import math
from collections.abc import Collection
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from patchlab.config.typed import refused_with
from patchlab.workloads.job import Job
from patchlab.workloads.kind import BaseWorkload, Count, Duration, Load, Many, Setting, UnsupportedError
from patchlab_analysis.records.outcome import JobRequest
from patchlab_analysis.results import Scalar

_CPU_TOOLS = {
    "compression": "7zip",
    "vista-compression": "winsat",
    "hashing": "openssl",
    "encryption": "openssl",
    "memory": "sysbench",
    "syscall": "perf",
}
_METRICS = {"perf": "calls_per_s", "winsat": "throughput"}
_ALGORITHMS = {"hashing": "sha256", "encryption": "aes-256-gcm"}
_WINSAT = {  # The arguments, and the name of the figure.
    "compression": ("cpu -compression", "CPU LZW Compression"),
    "vista-compression": ("cpu -compression2", "CPU Vista Compression"),
    "hashing": ("cpu -encryption2", "CPU SHA1 Hash"),
    "encryption": ("cpu -encryption", "CPU AES256 Encryption"),
    "memory": ("mem", "Memory Performance"),
}
_WINSAT_SECONDS = 12

CpuTest = Literal["compression", "vista-compression", "hashing", "encryption", "memory", "syscall"]
Threads = Annotated[
    Count | Literal["all"], refused_with("{value!r} is neither a number of threads nor `all`")
]


class Cpu(BaseWorkload):
    """CPU and RAM. WinSAT runs them if it is among the study's tools."""

    kind: Literal["cpu"]
    test: Many[CpuTest]
    threads: Many[Threads] = Field(default=[1])
    """A number, or `all` for one on each logical CPU."""
    runtime: Duration = 10

    axes: ClassVar = {"test": str, "threads": lambda threads: threads if threads == "all" else f"t{threads}"}
    runs_own_commands = False

    @property
    def needs_device(self) -> bool:
        return False

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        loads = []
        for label, each in self.points(name):
            (test,), (threads,) = each.test, each.threads
            tool = "winsat" if "winsat" in tools else _CPU_TOOLS[test]
            stated: dict[str, Scalar] = {"test": test, "threads": threads, "matrix": name}
            loads.append(Load(label, tool, each, _METRICS.get(tool, "bytes_per_s"), "higher", stated))
        return loads

    def render(self, tool: str, setting: Setting) -> Job:
        (test,), (threads,) = self.test, self.threads
        if tool == "winsat":
            return _winsat(test, threads, setting)
        if not setting.platform.runs_scripts:
            raise UnsupportedError(f"{tool} runs on Linux only: add winsat to the study's `tools`")
        job = setting.script(
            tool,
            threads="$(nproc)" if threads == "all" else threads,
            milliseconds=math.ceil(self.runtime * 1000),
            seconds=math.ceil(self.runtime),
            algorithm=_ALGORITHMS.get(test),
        )
        algorithm = {"algorithm": _ALGORITHMS[test]} if tool == "openssl" else {}
        job.asked = JobRequest(reader=tool, parameters={"threads": threads, **algorithm})
        job.seconds, job.timeout = self.runtime + 2, 10 * self.runtime + 300
        return job


def _winsat(test: str, threads: int | str, setting: Setting) -> Job:
    if not setting.platform.has_winsat:
        raise UnsupportedError("WinSAT runs on Windows only")
    if test not in _WINSAT:
        raise UnsupportedError(f"WinSAT has no {test} test")
    if threads not in (1, "all"):
        raise UnsupportedError("WinSAT runs on one CPU or on all")
    arguments, assessment = _WINSAT[test]
    return Job(
        argv=["winsat", *arguments.split(), *(["-up"] if threads == 1 else []), "-xml", "winsat.xml"],
        os=setting.platform.os,
        asked=JobRequest(reader="winsat", parameters={"assessment": assessment, "threads": threads}),
        keep="winsat.xml",
        seconds=_WINSAT_SECONDS,
        timeout=25 * _WINSAT_SECONDS,
    )
