"""A study: what to compare, on what, and for how long. It names no host."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from patchlab.config.typed import ANY_CASE, MAY_BE_BLANK, Change, Hours, Label, Names, Prose, Text
from patchlab.config.values import Name, Percent, Strict
from patchlab.config.yaml_file import Key, MistakeError, Node
from patchlab.devices.model import Device
from patchlab.study.arm import Arm, Bios
from patchlab.workloads.kind import Many
from patchlab.workloads.model import Tool, Workload
from patchlab_analysis.dataset import DEFAULT_MARGIN, DEFAULT_TOLERANCE, Stop

FORMAT = 1
MOST_ROUNDS = 1000
LARGEST_PROGRAMS = 64 * 2**20

RoundCount = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]


class StatedClaim(Strict):
    """The change of a cell's primary metric: a value with a tolerance, a bound, or a direction."""

    cell: Annotated[str, Field(min_length=1)]
    """The cell's id, as `patchlab plan` lists it."""
    arm: Name
    against: Name | None = None
    """The arm that the change is measured from. By default the baseline."""
    value: Change | None = None
    tolerance: Annotated[Percent, Field(gt=0)] | None = None
    """Percentage points on either side of `value`."""
    above: Change | None = None
    below: Change | None = None
    direction: Annotated[Literal["higher", "lower"], ANY_CASE] | None = None
    """Of the metric itself, whichever way is better."""
    source: Annotated[str, Field(min_length=1)]
    note: Prose = ""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        bounded = self.above is not None or self.below is not None
        if (self.value is not None) + bounded + (self.direction is not None) != 1:
            raise ValueError("a claim has one form: give value and tolerance, above or below, or direction")
        if (self.value is None) != (self.tolerance is None):
            raise ValueError("value and tolerance go together: give both")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("no change is both: make above less than below")
        return self

    @property
    def span(self) -> tuple[float | None, float | None]:
        if self.value is not None and self.tolerance is not None:
            return self.value - self.tolerance / 100, self.value + self.tolerance / 100
        if self.direction:
            return (0, None) if self.direction == "higher" else (None, 0)
        return self.above, self.below

    @property
    def in_words(self) -> str:
        if self.value is not None:
            return f"{self.value * 100:+g}% ± {self.tolerance:g} points"
        bounds = {"above": self.above, "below": self.below}
        return self.direction or " and ".join(
            f"{side} {bound * 100:+g}%" for side, bound in bounds.items() if bound is not None
        )


class Rounds(Strict):
    """The run looks at its results from `min` rounds on, and stops when all is decided, or at `max`."""

    min: RoundCount
    max: RoundCount

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is more than max: swap them")
        if self.min == 1 < self.max:
            raise ValueError("one round decides nothing: make min 2 or more")
        return self


class WorkloadEntry(Strict):
    """A workload, and where it runs. Both are typed in one mapping."""

    workload: Workload
    devices: Annotated[Names, Field(min_length=1)] | None = None
    """Only on these of the study's devices."""

    @model_validator(mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"workload": value}
        workload = dict(value)
        return {"devices": workload.pop("devices", None), "workload": workload}


class Study(Strict):
    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)] = FORMAT
    """The version of this file format."""
    name: Label = "study"
    """By default the file's name."""
    question: Prose = ""
    baseline: Name
    """The arm that the others are compared with."""
    arms: Annotated[dict[Label, Annotated[Arm, MAY_BE_BLANK]], Field(min_length=1, max_length=32)]
    bios: Annotated[Bios, MAY_BE_BLANK] = Bios()
    devices: Annotated[dict[Label, Annotated[Device, MAY_BE_BLANK]], Field(max_length=256), MAY_BE_BLANK] = {}
    workloads: Annotated[dict[Label, WorkloadEntry], Field(min_length=1)]
    tools: Many[Annotated[Tool, ANY_CASE]] = Field(default=["fio"])
    """Each of fio and diskspd runs every synthetic workload. winsat takes over CPU and RAM."""
    rounds: Rounds = Rounds(min=4, max=24)
    """A number for exactly that many, or `min` and `max`."""
    stop: Annotated[Stop, ANY_CASE] = "verdict"
    """With `gate`, a cell also retires once it is shown to be within the tolerance."""
    budget: Hours | None = None
    """The longest that a run may take. A bare number is hours."""
    margin: Percent = DEFAULT_MARGIN * 100
    """A smaller change does not matter."""
    tolerance: Percent = DEFAULT_TOLERANCE * 100
    """The loss that `patchlab gate` must be able to exclude."""
    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    """Fixes the order of arms and cells. By default each run draws its own."""
    rig: Name | None = None
    """The rig that the claims were measured on. A host matches it by `patchlab_rig`."""
    claims: Annotated[dict[Name, StatedClaim], MAY_BE_BLANK] = {}
    assumptions: list[Text] = []
    """What was assumed, and what stands in for what. The plan and the report show these."""

    _source: Node = PrivateAttr(Node(None, Path("study"), 1))

    @field_validator("rounds", mode="before", json_schema_input_type=Rounds | RoundCount)
    @classmethod
    def _exactly(cls, value: Any) -> Any:
        return {"min": value, "max": value} if isinstance(value, str | int) else value

    @classmethod
    def from_source(cls, source: Node) -> Self:
        study = cls.model_validate(source.plain())
        study._source = source
        return study

    @property
    def source(self) -> Node:
        return self._source

    def mistake(self, keys: list[Key], cause: str, suggestion: str) -> MistakeError:
        """An error that points at the line where `keys` lead."""
        return self._source.mistake(keys, cause, suggestion)

    def folder_of(self, workload: str) -> Path:
        """Where the workload's relative paths start: beside the study that states them."""
        entry = self._source.nearest(["workloads", workload])[0]
        return (entry.child("file") or entry.child("files") or entry).file.parent

    def programs_of(self, arm: str) -> list[Path]:
        """A null run's second arm is not in the file, and has the baseline's."""
        stated = self.baseline if self.arms[arm] is self.arms[self.baseline] else arm
        keys: list[Key] = ["arms", stated, "programs"]
        files = [self._source.nearest(keys)[0].file.parent / typed for typed in self.arms[arm].programs]
        if missing := [file for file in files if not file.is_file()]:
            raise self.mistake(keys, f"there is no file {missing[0]}", "Build it, or correct the path.")
        if len({file.name for file in files} - {"target"}) < len(files):
            raise self.mistake(keys, "two files have one name, or one is called `target`", "Rename one.")
        if sum(file.stat().st_size for file in files) > LARGEST_PROGRAMS:
            raise self.mistake(keys, "they are larger than the limit of 64 MiB", "Make them a package.")
        return files

    def devices_of(self, arm: str) -> dict[str, Device]:
        return self.devices | self.arms[arm].devices
