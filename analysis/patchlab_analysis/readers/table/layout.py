"""Where a table's header is, and what its rows say. A long table has a row for each value, and a wide one a
column for each arm."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import islice, starmap, takewhile
from operator import itemgetter
from typing import NamedTuple

from patchlab_analysis.direction import is_time_or_rate
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.patterns import LONGEST_LINE

REQUIRED = ("arm", "cell", "value")
COLUMNS = ("round", *REQUIRED, "host", "metric", "better", "unit")
USUAL = ",".join(COLUMNS[:4])
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 100
ONLY_CELL = "result"
ROUND = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")
WITH_UNIT = re.compile(r"(.*\S) ?[(\[]([^\d()\[\]]{1,12})[)\]]")
NUMERIC = re.compile(r"['+\u2212-]?[\d.,][\d.,\s'\u2019]*(?:[eE][-+]?\d+)?")
# Rows that differ in such a column are steps of a sweep, and never repeats.
SWEPT = re.compile(
    r"threads?|clients?|connections?|users|jobs|numjobs|workers|cpus|cores|(?:block|file|batch)?[ _]?size|bs"
    r"|(?:queue|io)?[ _]?depth|qd|drive|disk|device|test|benchmark|workload|pattern|rw|concurrency"
)
# What people call the other columns. Of several in a long table, the first here is taken.
ALIASES = dict.fromkeys(("boot", "run", "trial", "iteration"), "round") | {"units": "unit"}
WIDE_ALIASES = ALIASES | dict.fromkeys(("repeat", "#"), "round")  # In a long table, these count rows.
DERIVED = re.compile(
    r"(?:% ?)?(?:change|diff|difference|delta|ratio|speedup|%|Δ|notes?|comments?|remarks?|date)\b"
    r"(?!-\d| #?\d{3}).*|%"  # But an arm may be named after a change's number.
    r"|(?:timestamp|improvement|std?[ _]?dev)\W*"
)
FAILURE = re.compile(r"fail\w*|#?err\w*|crash\w*|time[d ]*out|h[au]ng|panic|oom|dnf|#?n/?a|nan|null", re.I)
REMARKS = re.compile(r"status|state|result|outcome|errors?|failures?|label|tag|config|commit|duration|gain")
SUMMARIES = re.compile(r"(?:geo)?mean|average|avg|median|total|sum|st[d.]* ?dev|min|max", re.IGNORECASE)


class Subject(NamedTuple):
    """What a value is of, as it was typed. The rows of a large table have few, so each is worked out once."""

    arm: str
    cell: str
    host: str
    metric: str
    better: str
    unit: str


@dataclass
class Header:
    line: int
    delimiter: str
    typed: list[str]
    names: list[str]  # In lower case, and without a unit.
    arms: list[int] = field(default_factory=list)  # The columns of a wide table that are arms.
    labels: list[int] = field(default_factory=list)  # Columns that are part of a cell's name.

    def place(self, name: str) -> int:
        """Of a column in a row. For one that the table lacks, that of the empty cell at a row's end."""
        return self.names.index(name) if name in self.names else -1

    def describer(self) -> Callable[[list[str]], tuple[str, ...]]:
        """It picks a row's subject and labels."""
        return itemgetter(*map(self.place, Subject._fields), *self.labels)

    @property
    def measured(self) -> str:
        """What ends each arm's heading, as in `old latency`, unless it may be a rate, as in `old mb sec`."""
        backwards = zip(*(re.split(r"[ _]", self.names[at])[::-1] for at in self.arms), strict=False)
        shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, backwards)]
        return " ".join(shared[::-1]) if len(shared) == 1 or {"latency", "time"} & set(shared) else ""

    @property
    def unused(self) -> list[str]:
        used = {*self.arms, *self.labels}
        return [name for at, name in enumerate(self.names) if name and name not in COLUMNS and at not in used]


def find_header(text: str, baseline: str | None = None) -> Header | None:
    """A line with three known columns counts, so that a misspelt one gets a message of its own."""
    lines = [line[:LONGEST_LINE] for line in islice(_lines(text), 2 * MOST_TITLE_ROWS)]
    candidates = []
    for number, line in enumerate(lines[: MOST_TITLE_ROWS + 1], 1):
        for delimiter in (each for each in DELIMITERS if each in line):
            typed = _cells(line, delimiter)
            header = Header(number, delimiter, typed, [_split(cell)[0].lower() for cell in typed])
            known = set(header.names) & set(COLUMNS)
            if len(known) >= 3 and len(known & set(COLUMNS[:4])) >= 2 and known & {"arm", "value"}:
                for alias, name in ALIASES.items():
                    if name not in header.names:
                        header.names = [name if each == alias else each for each in header.names]
                header.labels = [at for at, name in enumerate(header.names) if SWEPT.fullmatch(name)]
                return header
            candidates += [] if known & {"arm", "value"} else [header]
    return next((each for each in candidates if _is_wide(each, lines[each.line :], baseline)), None)


def _is_wide(header: Header, below: list[str], baseline: str | None) -> bool:
    """Sets its arms and labels. Without a baseline, some column's name must show it to be a table."""
    names = header.names = [WIDE_ALIASES.get(name, name) for name in header.names]
    wanted = baseline and _split(baseline)[0].casefold()
    if not ({"round", "cell"} & set(names) or {"before", "after"} <= set(names) or wanted in names):
        return False
    sample = [row for line in below if len(row := _cells(line, header.delimiter)) > 1]
    doubtful = []
    for at, name in enumerate(names):
        if name not in COLUMNS and (name == wanted or not DERIVED.fullmatch(name)):
            filled = [row[at] for row in sample if row[at:] and row[at].strip("-:")]
            is_numeric = 2 * sum(
                bool(NUMERIC.match(cell)) and not cell[-1].isalpha() for cell in filled
            ) > len(filled)
            if name and (name == wanted or (is_numeric and not SWEPT.fullmatch(name))):
                header.arms.append(at)
            elif _may_be_an_arm(name, filled, follows_an_arm=bool(header.arms)):
                doubtful.append(at)
            elif filled and not (header.arms and not SWEPT.fullmatch(name)) and not (is_numeric and not name):
                header.labels.append(at)
    is_wide = len(header.arms) > 1
    header.arms = sorted(header.arms + doubtful)
    return is_wide


def _may_be_an_arm(name: str, filled: list[str], *, follows_an_arm: bool) -> bool:
    """Passing over an arm that often failed, or whose values have units, would let the gate pass it."""
    if not name or SWEPT.fullmatch(name) or REMARKS.fullmatch(name):
        return False
    units = (
        NUMERIC.sub("", cell, 1) if NUMERIC.match(cell) else None
        for cell in filled
        if not FAILURE.fullmatch(cell)
    )
    # Before the arms, "10ms" is the label of a row.
    return all(unit == "" or (unit and follows_an_arm and is_time_or_rate(unit)) for unit in units)


def _lines(text: str) -> Iterator[str]:
    """One at a time, since a list of them takes several times the file's size."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(
        csv.reader([line.rstrip("\n").replace("\0", "")], delimiter=delimiter, skipinitialspace=True), []
    )
    return [cell.strip(" \t\ufeff") for cell in cells]


def _split(heading: str) -> tuple[str, str]:
    """`before (ms)` is a name and a unit, and `kernel (old)` only a name."""
    match = WITH_UNIT.fullmatch(heading.replace("\uff08", "(").replace("\uff09", ")"))
    is_unit = match and (is_time_or_rate(match[2]) or re.fullmatch(r".+/.+|.*ps", match[2], re.IGNORECASE))
    return (match[1], match[2]) if match and is_unit else (heading.strip(), "")


def records(text: str, header: Header) -> Iterator[tuple[int, int | None, Subject, str]]:
    """The line, round, subject and text of each value, or of each empty place where one belongs."""
    _check(header)
    at_round = header.place("round")
    describe = header.describer()
    subjects = cache(partial(_subjects, header))
    for line, cells in rows(text, header):
        if header.arms and SUMMARIES.fullmatch(cells[at_round]):
            continue
        number = _round(cells[at_round])
        for at, subject in subjects(describe(cells), number is not None):
            value = cells[at]
            if value and not (subject.arm and subject.cell):
                lacking = "cell" if subject.arm else "arm"
                raise ContentError(f"line {line} has no {lacking}: fill it in, or remove the row")
            if value and at_round >= 0 and number is None:
                cause = f"the round {quoted(cells[at_round])} is not a whole number"
                raise ContentError(f"line {line}: {cause}: count rounds 1, 2, 3")
            yield line, number, subject, value


def _subjects(header: Header, described: tuple[str, ...], has_round: bool) -> list[tuple[int, Subject]]:
    """The place and subject of each value in a row. A wide table's row of summaries has none."""
    arm, cell, host, metric, better, unit, *labels = described
    named = [(header.names[at], label) for at, label in zip(header.labels, labels, strict=True)]
    if header.arms and not has_round and any(starmap(_is_summary, [("cell", cell), *named])):
        return []
    labels = list(starmap(_label, named))
    cell = " ".join(filter(None, [cell, *labels])) if labels or "cell" in header.names else ONLY_CELL
    found = []
    # A long table is a wide one with a single column, whose arm stands in each row.
    for at in header.arms or [header.place("value")]:
        heading, own_unit = _split(header.typed[at])
        found.append(
            (at, Subject(heading if header.arms else arm, cell, host, metric, better, unit or own_unit))
        )
    return found


def _is_summary(column: str, label: str) -> bool:
    """Under `threads` or `size`, `max` is a step of the sweep."""
    is_step = SWEPT.fullmatch(column) and column not in ("test", "benchmark", "workload")
    return bool(SUMMARIES.fullmatch(label)) and not (is_step and label.lower() in ("min", "max"))


def _label(name: str, value: str) -> str:
    return (
        f"{name}={value}"
        if value[:1].isdigit() and name and not re.search("test|bench|work|name", name)
        else value
    )


def _check(header: Header) -> None:
    if not header.arms and (missing := [name for name in REQUIRED if name not in header.names]):
        raise ContentError(f"line {header.line}: the header has no {missing[0]!r} column: use {USUAL}")
    used = [*COLUMNS, *(header.names[at] for at in header.arms)]
    if repeated := [name for name in used if header.names.count(name) > 1]:
        raise ContentError(f"line {header.line}: the header has two {repeated[0]!r} columns")


def rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each is filled up with empty cells, the last of which stands for a column that the table lacks."""
    reader = csv.reader(
        islice(_lines(text), header.line, None), delimiter=header.delimiter, skipinitialspace=True
    )
    last_named = max(index for index, name in enumerate(header.names) if name)
    last_value = max(header.arms or [header.place("value")])
    headings = [cell.lower() for cell in header.typed]
    try:
        for raw in reader:
            cells, line = [cell.strip().strip("\0") for cell in raw], header.line + reader.line_num
            if _is_no_data(cells, headings):
                continue
            if any(cells[last_named + 1 :]):
                fix = f"put quotes around any that holds a {header.delimiter!r}"
                raise ContentError(f"line {line} has more fields than the header: {fix}")
            if len(cells) <= last_value:
                raise ContentError(
                    f"line {line} has too few fields: complete it or remove it. Is the file truncated?"
                )
            yield line, [*cells, *[""] * (len(header.names) - len(cells)), ""]
    except csv.Error as error:
        raise ContentError(f"line {header.line + reader.line_num}: {error}") from None


def _is_no_data(cells: list[str], headings: list[str]) -> bool:
    """A blank line, a rule, a comment, or the header again."""
    if not "".join(cells).strip("-:"):
        return True
    if cells[0].startswith(("#", "```")) and not any(cells[len(REQUIRED) - 1 :]):
        return True
    # "# requests" with values beside it names a cell, and "# 2" is a round that was struck out.
    if cells[0][:2] == "# " and (cells[0][2:].isdigit() or not any(map(NUMERIC.fullmatch, cells))):
        return True
    begins_alike = cells[0].lower().endswith(headings[0])  # Spares most rows the full comparison.
    return begins_alike and [cell.lstrip("\ufeff").lower() for cell in cells] == headings


@lru_cache(maxsize=4096)
def _round(text: str) -> int | None:
    return int(match[1]) if (match := ROUND.fullmatch(text)) else None
