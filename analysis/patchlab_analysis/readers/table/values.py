"""A table's values. In a spreadsheet, `1,234` can be one of two numbers."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.numbers import LARGEST, decimal

PLAIN = re.compile(r"\d{1,20}(?:\.\d{1,20})?", re.ASCII)  # Most values are, and are quick to read.
THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")  # A plain value whose point may group digits.


def read_values(
    lines: Sequence[int], texts: Sequence[str], series: Sequence[Hashable], delimiter: str
) -> tuple[list[float], list[str]]:
    """Each value, and a note on any guess. Those that can be read one way only settle the others."""
    marks: set[str] = set()
    certain: list[float | None] = []
    # By series: the decimal mark that would make each value larger, or None if it is in no doubt.
    doubts: dict[Hashable, list[str | None]] = defaultdict(list)
    for line, text, own in zip(lines, texts, series, strict=True):
        reading = _readings(line, text)
        if len(reading) == 1:
            marks.update(reading)
        in_doubt = len(reading) > 1 and reading["."] != reading[","]
        doubts[own].append(max(reading, key=reading.__getitem__) if in_doubt else None)
        certain.append(None if in_doubt else reading.popitem()[1])
    # Where all the values of a series are in doubt in the same way, their ratios are not.
    alike = {own for own, each in doubts.items() if len(each) > 1 and set(each) in ({"."}, {","})}
    customary = _customary_mark(delimiter, any(len(text) == 3 and text.isdigit() for text in texts))
    values: list[float] = []
    notes: list[str] = []
    for line, text, own, value in zip(lines, texts, series, certain, strict=True):
        if value is None:
            reading = _readings(line, text)
            if len(marks) == 1:
                value = reading[next(iter(marks))]
            elif not marks and customary and customary in text:
                value = reading[customary]
            elif own in alike:
                value = reading["," if delimiter == ";" else "."]
                notes = notes or [_guess(text, groups=value == max(reading.values(), key=abs))]
            else:
                small, large = sorted(reading.values())
                fix = f"write {large:.0f} without a separator, or {text}0 for the fraction"
                raise ContentError(f"line {line}: the value {text} may mean {small:g} or {large:.0f}: {fix}")
        values.append(_in_range(line, text, value))
    return values, notes


def _guess(text: str, *, groups: bool) -> str:
    role = "group digits" if groups else "be the decimal mark"
    return f"the separator in values such as {text} was taken to {role}; no change depends on it"


def _in_range(line: int, text: str, value: float) -> float:
    if 1 / LARGEST < value < LARGEST:
        return value
    cause = "zero" if value == 0 else "negative" if value < 0 else "out of range"
    raise ContentError(f"line {line}: the value {text} is {cause}, and a ratio needs positive values")


def _customary_mark(delimiter: str, hundreds: bool) -> str | None:
    """Spreadsheets use semicolons where the comma is the decimal mark. But 1,020 beside 990 casts doubt."""
    return "." if delimiter == "," else "," if delimiter == ";" and not hundreds else None


def _readings(line: int, text: str) -> dict[str, float]:
    """By decimal mark."""
    if PLAIN.fullmatch(text):
        if "." in text and not THOUSANDS.fullmatch(text):
            return {".": float(text)}
        return {".": float(text), ",": float(text.replace(".", ""))}
    both = {mark: decimal(text.removeprefix("'"), mark, grouped=True) for mark in ".,"}
    readings = {mark: value for mark, value in both.items() if value is not None}
    if not readings:
        fix = "give a number without a unit, or leave it empty"
        raise ContentError(f"line {line}: the value {quoted(text)} is not a number: {fix}")
    return readings
