"""A plain table of results, as people type it and spreadsheets save it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from unicodedata import normalize

from patchlab_analysis import direction
from patchlab_analysis.dataset import Cell, Dataset, Design, Metric, Sample
from patchlab_analysis.naming import name_some
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.table import layout
from patchlab_analysis.readers.table.layout import Subject
from patchlab_analysis.readers.table.repeats import refuse_mixed_tests
from patchlab_analysis.readers.table.values import read_values
from patchlab_analysis.results import Figure, Result, Scalar

DEFAULT_METRIC = "value"


@dataclass(eq=False)
class _Series:
    """The values of one cell and metric. A unit and a direction hold for them all."""

    cell: str
    metric: str
    stated: dict[str, tuple[str, int]] = field(default_factory=dict)  # By column: its first text, and where.

    def agree(self, subject: Subject, line: int) -> None:
        for column, here in (("better", subject.better), ("unit", subject.unit)):
            known, first = self.stated.setdefault(column, (here, line)) if here else (here, line)
            if here != known and (column == "unit" or here.lower() != known.lower()):
                conflict = f"{column} is {quoted(here)}, but {quoted(known)} on line {first}"
                raise ContentError(f"line {line}: {conflict}: use one for each cell and metric")


def recognises(text: str, baseline: str | None = None) -> bool:
    return layout.find_header(text, baseline) is not None


def parse(text: str, source: str) -> list[Result]:
    """One result for each value."""
    table = _load(text, None)
    results: list[Result] = []
    for each in table.samples:
        metric = table.cells[each.cell].metrics[each.metric]
        figures = {each.metric: Figure(each.value, metric.unit, metric.better)}
        place: dict[str, Scalar] = {"arm": each.arm, "round": each.round, "host": each.host}
        parameters: dict[str, Scalar] = {key: own for key, own in place.items() if own not in (None, "")}
        notes = () if results else tuple(table.notes)
        results.append(Result(each.cell, "table", None, source, figures, each.metric, parameters, notes))
    return results


def to_dataset(text: str, baseline: str) -> Dataset:
    table = _load(text, baseline)
    arms = table.design.arms
    return replace(table, design=Design(choose_baseline(list(arms), baseline, "table"), arms))


def choose_baseline(arms: list[str], baseline: str, holder: str) -> str:
    chosen = next((arm for arm in arms if _key(arm) == _key(baseline)), None)
    listed = ", ".join(map(quoted, arms[:20]))
    if chosen is None:
        raise ContentError(
            f"the baseline {quoted(baseline)} is not an arm of the {holder}, which has {listed}"
        )
    if len(arms) < 2:
        raise ContentError(f"the {holder} has only the arm {listed}, and a comparison needs two")
    return baseline if baseline in arms else chosen


def _key(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().split())


class _Spellings(dict[str, str]):
    """Gives each name its first spelling. `Before` beside `before` would be compared as two arms."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}

    def __missing__(self, typed: str) -> str:
        self[typed] = self.first.setdefault(_key(typed), typed)
        return self[typed]


def _load(text: str, baseline: str | None) -> Dataset:
    """Its baseline is not yet chosen."""
    header = layout.find_header(text, baseline)
    if not header:
        wide = f", nor a column for {quoted(baseline)} and for each other arm" if baseline else ""
        raise ContentError(f"not a results table: no line names the columns {layout.USUAL}{wide}")
    refuse_mixed_tests(text, header)
    arms, cells, hosts, metrics = names = [_Spellings() for _ in range(4)]
    series: dict[tuple[str, str], _Series] = {}
    places: dict[Subject, tuple[str, str, _Series]] = {}  # Host and arm.
    lines, rounds, placed, texts, empty = [], [], [], [], []  # Columns take far less memory than rows.
    for line, number, subject, value in layout.records(text, header):
        # Also without a value: a lost reading must not let another metric decide, or its arm go unjudged.
        if subject not in places and subject.arm and subject.cell:
            key = cells[subject.cell], metrics[subject.metric or DEFAULT_METRIC]
            series.setdefault(key, _Series(*key)).agree(subject, line)
            places[subject] = hosts[subject.host], arms[subject.arm], series[key]
        if not value:
            empty.append(str(line))
            continue
        lines.append(line)
        rounds.append(number)
        placed.append(places[subject])
        texts.append(value)
    if not texts:
        raise ContentError("the table has a header but no values")
    values, notes = read_values(lines, texts, [own for _, _, own in placed], header.delimiter)
    samples = [
        Sample(host, number, arm, own.cell, own.metric, value)
        for number, (host, arm, own), value in zip(rounds, placed, values, strict=True)
    ]
    if empty:
        notes.append(f"left out for want of a value: line {name_some(list(dict.fromkeys(empty)))}")
    if header.unused:
        notes.append(f"columns not used: {', '.join(header.unused)}")
    for kind, spellings in zip(("arm", "cell", "host", "metric"), names, strict=True):
        notes += [f"the {kind} {quoted(a)} was read as {quoted(b)}" for a, b in spellings.items() if a != b]
    if marked := [quoted(name) for spellings in names for name in spellings if name.startswith("#")]:
        notes.append(
            f"not a comment, since values stand beside it: {name_some(marked)}. Delete a row to leave it out"
        )
    design = Design("", {arm: {} for arm in arms.first.values()})
    table = Dataset(design, list(dict.fromkeys(host for host, _, _ in placed)), {}, samples, notes=notes)
    measured = {own for _, _, own in placed}  # A heading between the rows names a cell too.
    _add_cells(table, (each for each in series.values() if each in measured), header.measured)
    return table


def _add_cells(table: Dataset, series: Iterable[_Series], heading: str) -> None:
    """The first metric listed for a cell is the one that decides."""
    assumed = defaultdict(list)
    for each in series:
        cell, name = each.cell, each.metric
        unit, _ = each.stated.get("unit", ("", 0))
        said, line = each.stated.get("better", ("", 0))
        names = [cell, heading] if name == DEFAULT_METRIC else [name, cell, heading]
        better, reason = direction.assume(unit, *names)
        if not said:
            where = cell if name == DEFAULT_METRIC else f"{cell}, {name}"
            assumed[direction.assumption(better, reason)].append(where)
        elif said.lower() not in ("higher", "lower"):
            raise ContentError(f"line {line}: better is {quoted(said)}: use higher or lower")
        else:
            better = "lower" if said.lower() == "lower" else "higher"
        table.cells.setdefault(cell, Cell(cell, name, {})).metrics[name] = Metric(unit, better)
    table.notes += [f"{name_some(where, '; ')}: {note}" for note, where in assumed.items()]
