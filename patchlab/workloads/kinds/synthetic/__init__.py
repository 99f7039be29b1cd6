"""Synthetic I/O, in terms that mean the same to fio and DiskSpd."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from patchlab.config.typed import ANY_CASE
from patchlab.config.values import Percent, Seconds, Size, Strict, Switch
from patchlab.workloads.job import Job
from patchlab.workloads.kind import BaseWorkload, Completion, Count, Duration, Load, Many, Setting
from patchlab.workloads.kinds.synthetic.matrix import AXES, Matrix
from patchlab.workloads.kinds.synthetic.shape import for_diskspd, for_fio
from patchlab.workloads.storage import SECTOR, StorageMetric
from patchlab_analysis.archive.figures import PERCENTILE
from patchlab_analysis.errors import InputError


def _whole_sectors(size: int) -> int:
    if size % SECTOR:
        raise ValueError(f"{size} bytes is not a multiple of a sector ({SECTOR}); write 4k for 4096")
    return size


def _whole_percent(share: float) -> float:
    if share != int(share):
        raise ValueError(f"{share} is not a whole percentage; write 70% for seven tenths")
    return share


Pattern = Annotated[Literal["random", "sequential"], ANY_CASE]
BlockSize = Annotated[Size, AfterValidator(_whole_sectors)]
ReadShare = Annotated[Percent, AfterValidator(_whole_percent)]


class Selection(Strict):
    """The points of a matrix that match every key given."""

    pattern: Many[Pattern] | None = None
    block_size: Many[BlockSize] | None = None
    read: Many[ReadShare] | None = None
    queue_depth: Many[Count] | None = None
    threads: Many[Count] | None = None
    completion: Many[Completion] | None = None
    telemetry: Many[Switch] | None = None

    def axes(self) -> dict[str, list[object]]:
        return {axis: values for axis in AXES if (values := getattr(self, axis)) is not None}

    @model_validator(mode="after")
    def _names_an_axis(self) -> Self:
        if not self.axes():
            raise ValueError(f"name at least one of {', '.join(AXES)}")
        return self


class Bursts(Strict):
    count: Annotated[Count, Field(le=1000)] = 8
    size: Size
    """The bytes in one burst."""
    duty: Annotated[Percent, Field(gt=0)] = 20
    """The share of the time that the drive is busy."""


class Search(Strict):
    """Every pair is tried once on the baseline, and the one with the most IOPS serves all arms."""

    threads: Many[Count] = Field(default=[1, 2, 4, 8])
    queue_depth: Many[Count] = Field(default=[1, 4, 16, 32])


class Synthetic(BaseWorkload):
    """Synthetic I/O. Each key that holds a list is an axis of the matrix."""

    kind: Literal["io"] = "io"
    pattern: Many[Pattern] = Field(default=["random"])
    block_size: Many[BlockSize] = Field(default=[4096])
    read: Many[ReadShare] = Field(default=[100.0])
    """The share of operations that read."""
    queue_depth: Many[Count] = Field(default=[1])
    """Outstanding operations in each thread."""
    threads: Many[Count] = Field(default=[1])
    completion: Many[Completion] | None = None
    """Stating it, here or in any arm, selects io_uring on Linux, so that nothing else differs."""
    telemetry: Many[Switch] = Field(default=[False])
    """Heavy monitoring while the load runs."""
    exclude: list[Selection] = Field(default=[], max_length=1000)
    runtime: Duration | None = None
    """The limit in time. 10s where there is no other limit."""
    bytes: Size | None = None
    """The limit in bytes, over all threads. The limit that comes first ends the cell."""
    warmup: Seconds = 0
    """Load that runs before `runtime` and is not measured."""
    span: Size | None = None
    """How much of the target is used, from its start. By default, all of it."""
    direct: Switch = True
    """Bypass the operating system's cache."""
    write_through: Switch = False
    """Each write reaches stable storage before it completes."""
    engine: Literal["auto", "sync", "async", "io_uring"] = "auto"
    bursts: Bursts | None = None
    score: Selection | None = None
    """Adds a cell that is the mean over these values, such as `{queue_depth: [1, 2, 4]}`."""
    search: Search | None = None
    metric: StorageMetric | None = None
    """The figure that decides. By default `iops` for random and `bytes_per_s` for sequential loads."""
    tools: Many[Literal["fio", "diskspd"]] | None = None
    """Only these of the study's tools."""

    axes = AXES
    runs_own_commands = False
    takes_overrides = True

    def doubts(self, name: str) -> list[str]:
        if self.score and PERCENTILE.search(self.metric or ""):
            return [f"percentiles cannot be averaged. Remove `score`, or `metric: {self.metric}`."]
        return []

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        chosen = self._among(tools)
        if not chosen and not self.tools:
            raise InputError("needs fio or diskspd among the study's `tools`")
        return [load for tool in chosen for load in Matrix(name, self, tool).loads()]

    def count_loads(self, tools: Collection[str]) -> int:
        return sum(Matrix("", self, tool).size() for tool in self._among(tools))

    def render(self, tool: str, setting: Setting) -> Job:
        return for_diskspd(self, setting) if tool == "diskspd" else for_fio(self, setting)

    def with_stated_completion(self) -> Self:
        return self.model_copy(update={"completion": self.completion or ["interrupt"]})

    def _among(self, tools: Collection[str]) -> list[str]:
        return [tool for tool in self.tools or ("fio", "diskspd") if tool in tools]

    @property
    def starts(self) -> int:
        return self.bursts.count if self.bursts else 1

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.bursts and (self.bytes or self.runtime):
            raise ValueError(
                "a burst ends at its `size`, so `bursts` goes with neither `runtime` nor `bytes`"
            )
        if self.warmup and (self.bytes or self.bursts):
            raise ValueError(
                "`warmup` would use up the bytes of `bytes` or `bursts`; limit by `runtime` alone"
            )
        least = max(self.block_size) * max(self.search.threads if self.search else self.threads)
        sizes = {"bytes": self.bytes, "span": self.span, "bursts.size": self.bursts and self.bursts.size}
        for key, size in sizes.items():
            if size and size < least:
                raise ValueError(f"`{key}` must be at least {least} bytes, one block for each thread")
        return self

    @model_validator(mode="after")
    def _axes_agree(self) -> Self:
        if self.search and (self.threads != [1] or self.queue_depth != [1]):
            raise ValueError("`search` chooses `threads` and `queue_depth`; list the candidates under it")
        for axis, values in self.score.axes().items() if self.score else ():
            if self.search and axis in Search.model_fields:
                raise ValueError(f"`score` cannot average over `{axis}`, which `search` chooses")
            listed = set(getattr(self, axis) or [])
            if missing := [value for value in values if value not in listed]:
                raise ValueError(f"`score` needs {axis} {missing[0]}, which is not in the matrix")
        return self
