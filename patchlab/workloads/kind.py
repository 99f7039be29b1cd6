"""What a kind of workload must say about itself, and what it is given."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, GetJsonSchemaHandler

from patchlab.config.typed import each_once
from patchlab.config.values import Seconds, Strict, Switch
from patchlab.platforms import DEBIAN, Family
from patchlab.workloads.job import Job
from patchlab.workloads.templates import Templates
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import CellRecord
from patchlab_analysis.results import Better, Scalar

T = TypeVar("T")
Point = dict[str, Any]  # One value of each axis.

Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Completion = Literal["interrupt", "polled"]
Duration = Annotated[Seconds, Field(gt=0)]


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a whole number, not a switch")
    return value


Count = Annotated[int, Field(gt=0), BeforeValidator(_not_a_switch)]


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[T]) -> list[T]:
    if not values:
        raise ValueError("the list is empty")
    return each_once(values)


class _ItemOrList:
    @staticmethod
    def __get_pydantic_json_schema__(schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        array = handler(schema)
        return {"anyOf": [array["items"], array]}


Many = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_distinct), _ItemOrList]
"""One value, or a list that makes an axis of the matrix."""


class Overrides(Strict):
    """What an arm may change in every synthetic workload."""

    completion: Completion | None = None
    telemetry: Switch | None = None


class UnsupportedError(InputError):
    """The tool cannot do this here. The message is the reason."""


@dataclass(frozen=True)
class Setting:
    platform: Family = DEBIAN
    overrides: Overrides = field(default_factory=Overrides)
    raw: bool = True  # A raw device, or else a test file on a file system.
    size: int | None = None  # Of the raw device or the test file, where it is known.
    folder: Path = Path()  # The study's, where its files are.
    path: str | None = None  # The test file on Windows, where the inventory gives it.
    may_poll: bool = True  # False where the target is known not to be a plain NVMe drive.
    programs: tuple[tuple[str, str], ...] = ()  # The name and SHA-256 of each of the arm's.
    templates: Templates = Templates()  # noqa: RUF009 (shared, so that each is compiled once)

    def script(self, tool: str, **values: object) -> Job:
        """Runs the template TOOL.sh.j2. The caller sets how long it takes."""
        files = {"job.sh": self.templates.fill(f"{tool}.sh", **values)}
        return Job(argv=["sh", "job.sh"], files=files, shown=[*files], packages=[tool], seconds=0, timeout=0)


class BaseWorkload(Strict):
    description: str = ""
    idle: Seconds = 0
    """How long the host rests after each cell."""

    axes: ClassVar[Mapping[str, Callable[[Any], str]]] = {}  # Keys that hold lists, and how to name a value.
    file_key: ClassVar[str] = ""  # The key that names its files, as one path or a list.
    runs_own_commands: ClassVar[bool] = True  # The study's words, which `reproduce` must show first.
    takes_overrides: ClassVar[bool] = False
    needs_peer: ClassVar[bool] = False
    takes_programs: ClassVar[bool] = False

    @abstractmethod
    def loads(self, name: str, tools: Collection[str]) -> list["Load"]:
        """Its rows in the results."""

    def in_folder(self, folder: Path) -> Self:
        """For a kind whose rows follow from one of the study's files."""
        return self

    def doubts(self, name: str) -> list[str]:
        """Why its figure could mislead, each with what to write instead. Call it after `in_folder`."""
        return []

    def count_loads(self, tools: Collection[str]) -> int:
        """The most that `loads` can give. By arithmetic, so that a huge matrix is never built."""
        return prod(map(len, self.stated_axes.values()))

    @property
    def stated_axes(self) -> dict[str, list[Any]]:
        return {axis: values for axis in self.axes if (values := getattr(self, axis))}

    def name_at(self, name: str, point: Point) -> str:
        """It tells the axes that have several values."""
        varying = [axis for axis in self.axes if axis in point and len(getattr(self, axis) or ()) > 1]
        return "-".join([name, *(self.axes[axis](point[axis]) for axis in varying)])

    def at(self, point: Point) -> Self:
        return self.model_copy(update={axis: [value] for axis, value in point.items()})

    def points(self, name: str) -> list[tuple[str, Self]]:
        """A name for each point of its matrix, and a copy with one value left on each axis."""
        return [(self.name_at(name, point), self.at(point)) for point in points_of(self.stated_axes)]

    @abstractmethod
    def render(self, tool: str, setting: Setting) -> Job:
        """Of one load. Raises UnsupportedError, or InputError for a fault in a user's file."""

    @property
    def needs_device(self) -> bool:
        return True

    @property
    def starts(self) -> int:
        """How often one of its jobs starts the tool."""
        return 1

    def with_stated_completion(self) -> Self:
        return self

    @property
    def named_files(self) -> list[str]:
        """As they were typed. Each of its jobs carries a copy."""
        typed = getattr(self, self.file_key, [])
        return [typed] if isinstance(typed, str) else typed

    def naming(self, files: list[str]) -> dict[str, object]:
        """What a study states to put these in place of `named_files`."""
        single = isinstance(getattr(self, self.file_key, []), str)
        return {self.file_key: files[0] if single else files} if files else {}

    def bundled_files(self) -> dict[str, Path]:
        """Those that it may name without a path."""
        return {}

    def path_of(self, typed: str, folder: Path) -> Path:
        own = folder / typed
        return own if own.is_file() else self.bundled_files().get(typed, own)

    def text_to_show(self, file: Path) -> str:
        """What `reproduce` shows of a file: all of it, since a reader of text would drop its escapes."""
        return file.read_text("utf-8-sig", "backslashreplace")


@dataclass(frozen=True, eq=False)
class Load:
    """One point of a workload's matrix for one tool: a cell, but for its device."""

    name: str
    tool: str
    workload: BaseWorkload  # With one value left on each axis.
    metric: str
    better: Better
    parameters: dict[str, Scalar]
    writes: bool = False
    parts: tuple[str, ...] = ()  # A derived score: the names of the loads that it averages. It has no job.
    candidates: dict[str, "Load"] = field(default_factory=dict)  # A search for peak IOPS.
    assumed: str | None = None  # Why `better` is what it is, where the study does not state it.

    def job(self, setting: Setting) -> Job:
        if self.parts:
            raise ValueError(f"{self.name} is a derived score, and has no job")
        job = self.workload.render(self.tool, setting)
        job.tool, job.idle = self.tool, self.workload.idle
        job.seconds += job.idle
        return job

    def record(self, device: str | None = None) -> CellRecord:
        device = device if device and self.workload.needs_device else ""

        def cell_id(name: str) -> str:
            return "/".join(filter(None, (device, name, self.tool)))

        return CellRecord(
            id=cell_id(self.name),
            device=device,
            workload=self.name,
            tool=self.tool,
            metric=self.metric,
            better=self.better,
            assumed=self.assumed,
            parameters=self.parameters,
            parts=[cell_id(part) for part in self.parts],
            candidates=list(self.candidates),
        )


def points_of(axes: dict[str, list[Any]]) -> list[Point]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
