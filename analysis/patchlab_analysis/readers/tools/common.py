"""What these readers share."""

import csv
import json
import re
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from patchlab_analysis.readers.errors import ContentError
from patchlab_analysis.readers.patterns import short_lines
from patchlab_analysis.results import Better, Figure

NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "m": 60e9, "h": 3600e9}


def documents(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Each distinct JSON object that starts with a key which matches, wherever it stands in the text."""
    opening, position, seen = re.compile(rf'\{{\s*+"(?:{key})"\s*+:'), 0, set()
    while start := opening.search(text, position):
        try:
            document, position = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise ContentError(f"the JSON is truncated or damaged: {error}") from None
        if (own := text[start.start() : position]) not in seen:
            seen.add(own)
            yield document


def csv_rows(text: str, mark: re.Pattern[str], last: str) -> list[dict[str, str]]:
    """Below the header that `mark` finds, also as a spreadsheet saves it. A whole row reaches `last`."""
    start = text.rfind("\n", 0, next(mark.finditer(text)).start()) + 1
    header, *lines = short_lines(text[start:])
    delimiter = max(",;\t", key=header.count)
    names, *rows = (
        [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        for line in [header.lower(), *(line for line in lines if delimiter in line and line != header)]
    )
    # A tab at the end of a line is lost with its white space.
    is_cut = rows and delimiter != "\t" and last in names and len(rows[-1]) <= names.index(last)
    if not rows or is_cut or lines[-1].count('"') % 2:
        raise ContentError("the CSV is truncated: its last row is not whole")
    return [{name: cell for name, cell in zip(names, row, strict=False) if cell} for row in rows if any(row)]


def objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = parent.get(key)
    if not found or not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise ContentError(f"the JSON lists no {key}: the run failed before it began")
    return found


def rate(value: float, unit: str) -> Figure:
    return Figure(value, unit, "higher")


def times(step: float, **nanoseconds: float | None) -> dict[str, Figure]:
    """Tools print 0 for a time that is too short for them to show."""
    return {name: Figure(value, "ns", "lower", step=step) for name, value in nanoseconds.items() if value}


def repeated(values: list[float], unit: str, better: Better) -> Figure:
    return Figure(fmean(values), unit, better, tuple(values))
