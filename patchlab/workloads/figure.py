"""Where a command's figure is, as a study states it."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self
from xml.etree import ElementTree

import jmespath
from pydantic import AfterValidator, Field, model_validator

from patchlab.config.values import Name, Strict
from patchlab.workloads.kind import Text
from patchlab_analysis import direction, readers
from patchlab_analysis.records.outcome import FigureRule, JobRequest
from patchlab_analysis.results import Better


def _one_group(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if groups != 1:
        raise ValueError(f"needs exactly one (group), around the number, and has {groups}")
    return pattern


def _words_around(pattern: str) -> tuple[str, str]:
    """Those before the group, and the one after it."""
    fields = re.sub(r"\\[Sdw]|\[.*?\]|\.[*+]", "\n", pattern.replace("\\/", "/"))  # Each ends in its value.
    plain = re.sub(r"\\.", " ", fields)
    before, after = plain.partition("(")[0], plain.rpartition(")")[2]
    return before.rpartition("\n")[2], "".join(re.findall(r"^[ *+?]*([\w/]+)\b(?![=:])", after))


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
_ONLY_A_TIME = (
    "without `regex`, `xml`, `json` or `reader` its figure is its time, so a slower run would be a gain. "
    "Add one of those, or `name: seconds` if longer is better."
)
_SEEMS_A_TIME = "its `regex` seems to find a time, which has no `unit` to say so. State `unit` or `better`."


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

    def doubts(self, workload: str) -> Iterator[str]:
        if self.timed and self.better == "higher" and direction.assume("", self.name or "")[0] == "higher":
            yield _ONLY_A_TIME
        is_guessed = self.direction()[1] == direction.NO_SIGN  # A workload named for a rate can print a time.
        if self.regex and not self.unit and is_guessed and self.direction(workload)[0] == "higher":
            before, after = _words_around(self.regex)
            if direction.assume(after, before)[0] == "lower":
                yield _SEEMS_A_TIME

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
