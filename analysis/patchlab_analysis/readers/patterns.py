"""Finding things in the text that a tool prints."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.numbers import number
from patchlab_analysis.results import Scalar

LONGEST_LINE = 2000


@dataclass
class Report:
    """One run's text. In its patterns, `^` and `$` match at each line."""

    text: str

    def match(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.text, re.MULTILINE)

    def every(self, pattern: str) -> list[Any]:
        return re.findall(pattern, self.text, re.MULTILINE)

    def find(self, pattern: str) -> str | None:
        return match[match.lastindex or 0] if (match := self.match(pattern)) else None

    def stated(self, patterns: dict[str, str], kind: Callable[[str], Scalar] = str) -> dict[str, Scalar]:
        """What each pattern finds, by its name. One that finds nothing is left out."""
        return {name: kind(found) for name, pattern in patterns.items() if (found := self.find(pattern))}

    def optional(self, pattern: str, what: str) -> float:
        """0 where it is not stated."""
        return number(self.find(pattern) or 0, what)

    def number(self, pattern: str, what: str) -> float:
        if (found := self.find(pattern)) is None:
            raise ContentError(f"the output is truncated, or the run failed: {what} is missing")
        return number(found, what)

    def refuse(self, pattern: str) -> None:
        if match := self.match(f"(?:{pattern}).*"):
            raise ContentError(f"the run failed: {quoted(match[0])}")


def reports(text: str, *openings: str) -> list[Report]:
    """Runs that were appended to one file. `openings` match the lines that begin a run, in their order.

    People often keep only a run's last part, so any of them may come first.
    """
    patterns = [re.compile(opening) for opening in openings]
    runs: list[list[str]] = [[]]
    reached = -1
    for line in plain_lines(text):
        place = next((index for index, pattern in enumerate(patterns) if pattern.search(line)), None)
        if place is not None:
            runs += [[]] if place <= reached else []
            reached = place
        runs[-1].append(line)
    return list(map(Report, dict.fromkeys(map("\n".join, runs))))


def short_lines(text: str) -> Iterator[str]:
    """The stripped lines of a text report. Cutting them short bounds the work of any pattern."""
    for line in text.split("\n"):
        if line := line.strip():
            yield line[:LONGEST_LINE]


def plain_lines(text: str) -> Iterator[str]:
    """With single spaces between words, and unquoted: results are often passed on as quotes in forums."""
    return (" ".join(line.lstrip(">").split()) for line in short_lines(text))


def split_at(heading: str, lines: Iterable[str]) -> list[list[str]]:
    """The lines before any that matches, and then each that does with those below it."""
    parts: list[list[str]] = [[]]
    for line in lines:
        if re.match(heading, line):
            parts.append([])
        parts[-1].append(line)
    return parts


def first_match(pattern: re.Pattern[str], lines: Iterable[str]) -> re.Match[str] | None:
    return next(filter(None, map(pattern.match, lines)), None)
