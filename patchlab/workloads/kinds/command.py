"""Any command. The user's words go to the host as they are, through no template."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self
from xml.etree import ElementTree

import jmespath
from pydantic import AfterValidator, Field, model_validator

from patchlab.config.typed import Label, refused_with
from patchlab.config.values import Name, Strict, Switch
from patchlab.platforms import System
from patchlab.workloads.job import Job, Writing
from patchlab.workloads.kind import BaseWorkload, Duration, Load, Setting, Text, UnsupportedError
from patchlab.workloads.shell import forgets_background, overlooks_failure, waits_blindly
from patchlab.workloads.storage import LINK
from patchlab_analysis import direction, readers
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.outcome import FigureRequest, FigureRule, JobRequest
from patchlab_analysis.results import Better

_LARGEST_FILE = 2**20

Word = Annotated[str, Field(pattern=r"^[^\x00]*$", coerce_numbers_to_str=True)]


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if groups != 1:
        raise ValueError(f"needs exactly one (group), around the number, and has {groups}")
    return pattern


def _element_path(path: str) -> str:
    try:
        ElementTree.Element("root").findall(path)
    except (SyntaxError, TypeError, KeyError):
        raise ValueError("not a path such as .//result[name='Storage']/score") from None
    return path


def _json_path(typed: str) -> str:
    try:
        jmespath.compile(path := typed.strip().removeprefix("$").removeprefix("."))
    except ValueError:
        raise ValueError("not a path such as results[0].mean") from None
    return path


def _inside_folder(name: str) -> str:
    if re.search(r"[/\\:]", name) or name in (".", "..", "target"):
        raise ValueError("must be a plain file name other than `target`, in the command's working folder")
    return name


def _has_a_reader(tool: str) -> str:
    if tool not in readers.TOOLS:
        raise ValueError(f"{tool!r} has no reader: choose from {', '.join(readers.TOOLS)}")
    return tool


NumberPattern = Annotated[Text, AfterValidator(_one_group)]
_GOES_ON = (
    "bash can go on after a failure before `&&` if another step follows, so a crash could pass for "
    "speed. End that step with `|| exit`, or with `|| true` if it may fail."
)
_WAITS = (
    "`wait` tells of a failure only if it names one process, so a crash could pass for speed. "
    "Write `./bench & a=$!; ./bench & b=$!; wait $a; wait $b`, or `wait || true` if they may fail."
)
_FORGETS = (
    "nothing waits for a step before `&`, so its time does not count, and a crash could pass for speed. "
    "For each, write `./a & a=$!`, and later `wait $a`, or `kill $a` if it should end with the rest."
)


class StatedFigure(Strict):
    """Where a command's figure is. Without `regex`, `xml`, `json` or `reader`, it is its time."""

    name: Name | None = None
    unit: str | None = None
    better: Better | None = None
    """By default `lower` if the unit or the name is that of a time, and else `higher`."""
    file: Annotated[Text, AfterValidator(_inside_folder)] | None = None
    """A file that the command writes in its working folder. By default, its standard output."""
    xml: Annotated[Text, AfterValidator(_element_path)] | None = None
    """An ElementTree path to the element that holds the figure."""
    json_path: Annotated[Text, AfterValidator(_json_path)] | None = Field(None, alias="json")
    """A JMESPath to the value that is the figure."""
    regex: NumberPattern | None = None
    """A regular expression with one group. With `xml` or `json`, it is applied to what they find."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Once it is stated, digits may be grouped."""
    match: Literal["only", "first", "last", "mean"] = "only"
    """What counts where several places match."""
    reader: Annotated[str, AfterValidator(_has_a_reader)] | None = None
    """A tool that `patchlab read` knows. `name` is then one of the figures that it shows."""
    result: Text | None = None
    """With `reader`, the name of the result to take, where the output holds several."""

    @property
    def timed(self) -> bool:
        return not (self.rule or self.reader)

    @property
    def rule(self) -> FigureRule | None:
        stated = self.regex or self.xml or self.json_path
        return FigureRule.model_validate(self.model_dump(exclude_none=True)) if stated else None

    @property
    def metric(self) -> str:
        return self.name or (
            readers.FIGURES.get(self.reader, "value") if self.reader else "seconds" if self.timed else "score"
        )

    def direction(self, *names: str) -> tuple[Better, str | None]:
        """With why, where it is assumed. A reader's figures have names that say what they are."""
        if self.better or self.timed:
            return self.better or "lower", None
        better, reason = direction.assume(self.unit or "", self.metric, *(() if self.reader else names))
        return better, None if self.reader else reason

    @property
    def request(self) -> JobRequest:
        if self.rule:
            return JobRequest(reader="rule", rule=self.rule)
        return JobRequest(reader=self.reader or "clock", result=self.result)

    @model_validator(mode="after")
    def _file_has_a_rule(self) -> Self:
        if self.timed and (self.file or self.unit):
            raise ValueError("`file` and `unit` need `regex`, `xml` or `json` to find the figure")
        if self.xml and self.json_path:
            raise ValueError("`xml` and `json` do not go together: keep one")
        if self.result and not self.reader:
            raise ValueError("`result` needs a `reader`")
        if self.reader and self.model_fields_set - {"reader", "name", "better", "result", "file"}:
            raise ValueError("`reader` goes with no other keys than `name`, `better`, `result` and `file`")
        if self.reader and self.reader not in readers.FIGURES and not self.better:
            raise ValueError(f"the tests of {self.reader} differ in which way is better, so state `better`")
        return self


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

    def doubts(self) -> list[str]:
        timed = self.command if self._rules[0].timed else None
        checks = (
            (overlooks_failure, _GOES_ON, [self.setup, timed]),
            (waits_blindly, _WAITS, [self.setup, timed]),
            (forgets_background, _FORGETS, [timed]),  # `setup` may leave a server running.
        )
        return [why for hides, why, lines in checks if any(isinstance(x, str) and hides(x) for x in lines)]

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
            has_steps = is_strict and re.search(r"[\n;|]", command.strip())
            return setting.platform.strict_shell(command) if has_steps else [*setting.platform.shell, command]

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
