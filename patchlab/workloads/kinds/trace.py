"""Replay of a fio I/O log, version 2 or 3. It is rewritten, so that none of its paths reaches fio."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from patchlab import paths
from patchlab.config.values import Switch
from patchlab.workloads.job import Job, Writing
from patchlab.workloads.kind import BaseWorkload, Count, Duration, Load, Many, Setting, Text, UnsupportedError
from patchlab.workloads.storage import LINK, SECTOR, StorageMetric, better, fio_engine, fio_job
from patchlab.workloads.templates import size_text
from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.text import load_text
from patchlab_analysis.records.outcome import JobRequest
from patchlab_analysis.results import Scalar

_TYPICAL_LATENCY = 100e-6
MOST_OPERATIONS = 500_000  # The plan holds a copy for each arm and cell.
_FILE_ALIGNMENT = 2**20
_LARGEST_OPERATION = 2**30
_HEADER = re.compile(r"fio version ([23]) iolog")
_ACTION = (
    r"(?P<file>.+) (?:add|open|close"
    r"|(?P<action>read|write|trim|sync|datasync|wait) (?P<offset>\d{1,19})(?: (?P<length>\d{1,19}))?)"
)
_LINES = {"2": re.compile(f"(?P<time>){_ACTION}"), "3": re.compile(rf"(?P<time>\d{{1,19}}) {_ACTION}")}


class Trace(BaseWorkload):
    """Replay of a fio I/O log on the device."""

    kind: Literal["trace"]
    file: Text
    """A path from the study's folder, or the name of a bundled trace."""
    timing: Literal["fast", "recorded"] = "fast"
    """Whether the trace's pauses are kept."""
    queue_depth: Many[Count] = Field(default=[1])
    repeat: Annotated[Count, Field(le=1000)] = 1
    direct: Switch = True
    writes: Switch = True
    """Switch it off for a trace that only reads. It is then unable to write."""
    metric: StorageMetric | None = None
    """By default `iops`, or `lat_mean_ns` with recorded timing."""
    timeout: Duration = 3600

    axes: ClassVar = {"queue_depth": "qd{}".format}
    file_key = "file"
    runs_own_commands = False

    @property
    def starts(self) -> int:
        return self.repeat

    def bundled_files(self) -> dict[str, Path]:
        return paths.traces()

    def text_to_show(self, file: Path) -> str:
        return "(an I/O trace, replayed on the device)"  # Only its offsets and lengths are used.

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        metric = self.metric or ("iops" if self.timing == "fast" else "lat_mean_ns")
        loads = []
        for label, each in self.points(name):
            stated: dict[str, Scalar] = {"trace": self.file, "timing": self.timing}
            stated |= {"queue_depth": each.queue_depth[0], "matrix": name}
            loads.append(Load(label, "fio", each, metric, better(metric), stated, self.writes))
        return loads

    def doubts(self, name: str) -> list[str]:
        if self.timing == "recorded" and self.metric in ("iops", "bytes_per_s"):
            return ["recorded timing sets its rate, which could then show no loss. Remove `metric`."]
        return []

    def render(self, tool: str, setting: Setting) -> Job:
        path = self.path_of(self.file, setting.folder)
        if not path.is_file():
            raise InputError(f"{path}: no such file. The bundled traces are: {', '.join(paths.traces())}.")
        operations = read_iolog(path)
        actions = {operation.action for operation in operations}
        writes = actions != {"read"}
        if writes and not self.writes:
            raise InputError(f"{path}: the workload says `writes: off`, but the trace does more than read")
        if self.direct and any(each.offset % SECTOR or each.length % SECTOR for each in operations):
            raise InputError(f"{path}: not every operation is in whole sectors, so it needs `direct: off`")
        extent = max(operation.offset + operation.length for operation in operations)
        if not setting.platform.links_target:
            raise UnsupportedError("traces are replayed on Linux only")
        if setting.size and extent > setting.size:
            raise UnsupportedError(
                f"the trace spans {size_text(extent)} and the target {size_text(setting.size)}"
            )
        if "trim" in actions and not setting.raw:
            raise UnsupportedError("the trace trims, which needs a raw device")

        (depth,), timed = self.queue_depth, self.timing == "recorded"
        engine = fio_engine(setting, depth, self.direct)
        shown = self.model_copy(update={"file": path.name})  # An archive keeps it in another folder.
        text = setting.templates.fill("trace.fio", workload=shown, engine=engine, target=LINK, writes=writes)
        job = fio_job(text, setting, writes)
        job.files["trace.iolog"] = _iolog(operations, timed)
        job.asked = JobRequest(parameters={"queue_depth": depth, "direct": self.direct, "engine": engine})
        job.extent, job.runs, job.timeout = extent, [[] for _ in range(self.repeat)], self.timeout
        pauses = (operations[-1].microseconds - operations[0].microseconds) / 1e6 if timed else 0
        if self.repeat * pauses > self.timeout:
            cause = f"its replay lasts {self.repeat * pauses:g} s, and the `timeout` is {self.timeout:g} s"
            raise InputError(f"{path}: {cause}; set a longer one")
        job.seconds = self.repeat * (1 + max(pauses, len(operations) * _TYPICAL_LATENCY))
        written = sum(operation.length for operation in operations if operation.action == "write")
        job.writing = Writing(bytes=self.repeat * written) if written else None
        job.trims = "trim" in actions
        return job


@dataclass(frozen=True, slots=True)
class Operation:
    microseconds: int
    file: str
    action: str
    offset: int
    length: int


def read_iolog(path: Path) -> list[Operation]:
    """The operations, with each of the trace's files in a region of its own on one target."""
    numbered = enumerate(load_text(path).split("\n"), 1)
    (_, first), *lines = ((number, " ".join(line.split())) for number, line in numbered if line.strip())
    if not (header := _HEADER.fullmatch(first)):
        raise InputError(f"{path}: not a fio I/O log: it must start with `fio version 2 iolog`, or 3")
    operations, waited, latest = [], 0, 0
    for number, line in lines:
        match = _LINES[header[1]].fullmatch(line)
        if not match:
            raise InputError(f"{path}:{number}: not a line of a version {header[1]} I/O log: {line[:80]!r}")
        action, offset, length = match["action"], int(match["offset"] or 0), int(match["length"] or 0)
        if action == "wait":
            waited += offset
        elif action:
            if action in ("sync", "datasync"):
                offset = length = 0
            elif not 0 < length <= _LARGEST_OPERATION:
                raise InputError(f"{path}:{number}: a {action} needs a length from 1 byte to 1 GiB")
            # Several CPUs log out of order, and fio would wait again for each step back in time.
            latest = max(latest, int(match["time"] or waited))
            operations.append(Operation(latest, match["file"], action, offset, length))
    if not any(operation.action in ("read", "write") for operation in operations):
        raise InputError(f"{path}: the trace neither reads nor writes")
    if len(operations) > MOST_OPERATIONS:
        raise InputError(f"{path}: more than {MOST_OPERATIONS:,} operations; shorten it and use `repeat`")
    return _side_by_side(operations)


def _side_by_side(operations: list[Operation]) -> list[Operation]:
    ends: dict[str, int] = {}
    for operation in operations:
        ends[operation.file] = max(ends.get(operation.file, 0), operation.offset + operation.length)
    starts, free = {}, 0
    for file, end in ends.items():
        starts[file], free = free, free + end + -end % _FILE_ALIGNMENT
    return [
        replace(each, offset=each.offset + starts[each.file]) if each.length else each for each in operations
    ]


def _iolog(operations: list[Operation], timed: bool) -> str:
    """Version 2 suits every fio, but only version 3 keeps time well."""
    lines = [f"{LINK} {each.action} {each.offset} {each.length}" for each in operations]
    lines = [f"{LINK} add", f"{LINK} open", *lines, f"{LINK} close"]
    if timed:
        # fio takes a time of 0 as unknown.
        times = [each.microseconds - operations[0].microseconds + 1 for each in operations]
        lines = [f"{time} {line}" for time, line in zip([1, 1, *times, times[-1]], lines, strict=True)]
    return "\n".join([f"fio version {3 if timed else 2} iolog", *lines, ""])
