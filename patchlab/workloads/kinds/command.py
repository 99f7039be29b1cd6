"""Any command. The user's words go to the host as they are, through no template."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from patchlab.config.typed import Label, refused_with
from patchlab.config.values import Switch
from patchlab.platforms import System
from patchlab.workloads import shell
from patchlab.workloads.figure import StatedFigure
from patchlab.workloads.job import Job, Writing
from patchlab.workloads.kind import BaseWorkload, Duration, Load, Setting, Text, UnsupportedError
from patchlab.workloads.storage import LINK
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.outcome import FigureRequest, JobRequest

_LARGEST_FILE = 2**20

Word = Annotated[str, Field(pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]


CommandLine = Annotated[
    Text | Annotated[list[Word], Field(min_length=1)],
    refused_with("must be a line for the shell, or a list of words; quote ~, null and text that holds ': '"),
]


class Command(BaseWorkload):
    """Any command, with a rule for reading its figure."""

    kind: Literal["command"]
    command: CommandLine
    """A list of words, run as they are, or a line for `sh` (PowerShell on Windows)."""
    setup: CommandLine | None = None
    """Runs first, and is not timed."""
    environment: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Word] = Field(default={})
    """Variables and their values, as they are. A study cannot ask for the value of one of the host's."""
    figure: StatedFigure = StatedFigure()
    figures: Annotated[list[StatedFigure], Field(min_length=1, max_length=32)] | None = None
    """In place of `figure`, several. The first decides."""
    tool: Label = "command"
    """The tool's name in the results."""
    os: System | None = None
    """Only on this system."""
    files: list[Text] = Field(default=[])
    """Text files from the study's folder, copied to the working folder."""
    packages: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_+.-]+$")]] = Field(default=[])
    """The distribution's packages that the command needs."""
    device: Switch = False
    """Run once on each device, which is then `target` in the working folder."""
    writes: Switch = True
    """Whether it writes to that device."""
    runtime: Duration = 60
    """How long it is expected to take, for the plan."""
    timeout: Duration = 3600

    file_key = "files"
    takes_programs = True

    @property
    def needs_device(self) -> bool:
        return self.device

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        metric, (better, assumed) = self._rules[0].metric, self._rules[0].direction(name)
        writes = self.device and self.writes
        return [Load(name, self.tool, self, metric, better, {"matrix": name}, writes, assumed=assumed)]

    def doubts(self, name: str) -> list[str]:
        timed = self.command if self._rules[0].timed else None
        found = [*shell.doubts(self.setup, is_timed=False), *shell.doubts(timed, is_timed=True)]
        return [*dict.fromkeys(found), *self._rules[0].doubts(name)]

    @property
    def _rules(self) -> list[StatedFigure]:
        return self.figures or [self.figure]

    @property
    def _kept(self) -> str | None:
        return next((rule.file for rule in self._rules if rule.file), None)

    def _request(self, setting: Setting) -> JobRequest:
        first, *others = self._rules
        request = first.request
        request.programs, request.printed = dict(setting.programs), first.file != self._kept
        for each in others:
            further = FigureRequest(better=each.direction()[0], rule=each.rule, printed=not each.file)
            request.further[each.metric] = further
        return request

    def render(self, tool: str, setting: Setting) -> Job:
        if self.os not in (None, setting.platform.os):
            raise UnsupportedError(f"the command is for {self.os} only")
        if setting.programs and not setting.platform.takes_programs:
            raise UnsupportedError("an arm's `programs` are for Linux only")

        def words(command: str | list[str] | None, *, is_strict: bool) -> list[str]:
            if not isinstance(command, str):
                return command or []
            if is_strict and shell.has_steps(command):
                return setting.platform.strict_shell(command)
            return [*setting.platform.shell, command]

        return Job(
            # A step that fails prints no figure, but it does have a time, and a short one.
            argv=words(self.command, is_strict=self._rules[0].timed),
            setup=words(self.setup, is_strict=True),
            environment=self.environment,
            files=_embedded([setting.folder / file for file in self.files], setting),
            os=setting.platform.os,
            asked=self._request(setting),
            needs="either" if self.device else "nothing",
            keep=self._kept,
            packages=self.packages,
            seconds=self.runtime,
            timeout=self.timeout,
            writing=Writing(seconds=self.runtime) if self.device and self.writes else None,
        )

    @model_validator(mode="after")
    def _figures_go_together(self) -> Self:
        if self.figures and self.figure != StatedFigure():
            raise ValueError("`figure` and `figures` do not go together: keep one")
        if len({rule.metric for rule in self._rules}) < len(self._rules):
            raise ValueError("two figures have one name: give each its own `name`")
        if len({rule.file for rule in self._rules} - {None}) > 1:
            raise ValueError("only one file is kept: let the figures name the same `file`, or none")
        if any(rule.reader for rule in self._rules[1:]):
            raise ValueError("a `reader` gives all of its tool's figures: put it first")
        return self

    @model_validator(mode="after")
    def _ends_in_time(self) -> Self:
        if "runtime" in self.model_fields_set and self.runtime > self.timeout:
            raise ValueError(f"it would be killed at its `timeout` of {self.timeout:g} s; set a longer one")
        return self


def _embedded(paths: list[Path], setting: Setting) -> dict[str, str]:
    files: dict[str, str] = {}
    for path in paths:
        if path.name in files or path.name == LINK:
            raise InputError(f"{path}: the name {path.name} is already taken in the working folder")
        try:
            if path.stat().st_size > _LARGEST_FILE:
                raise InputError(f"{path}: larger than 1 MiB; install such a file on the host instead")
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text; install such a file on the host instead") from None
        files[path.name] = text.replace("\n", setting.platform.newline)
    return files
