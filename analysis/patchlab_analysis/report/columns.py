"""Rows of text as aligned columns, on a terminal or in a log."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

RIGHT_ALIGNED = ("Before", "After", "Change", "Interval", "Noise", "Smallest detectable change")
GAP = 2
NARROWEST = 60

Row = dict[str, Text]


def show(rows: list[Row], console: Console) -> None:
    """Line by line, so that none ends in spaces or is cut at the edge."""
    table = _table(rows, console)
    for segments in console.render_lines(table, console.options.update(width=table.width or console.width)):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def _table(rows: list[Row], console: Console) -> Table:
    headings = _headings(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0))
    # In a log, a long name makes its line longer rather than being broken.
    table.width = min(width(rows), max(console.width, NARROWEST)) if console.is_terminal else width(rows)
    for heading in headings:
        right = heading in RIGHT_ALIGNED
        table.add_column(
            heading, justify="right" if right else "left", no_wrap=heading != "Cell", overflow="fold"
        )
    for row in rows:
        table.add_row(*(row.get(heading, "") for heading in headings))
    return table


def _headings(rows: list[Row]) -> list[str]:
    return [heading for heading in rows[0] if any(row.get(heading) for row in rows)]


def width(rows: list[Row]) -> int:
    columns = [
        [len(heading), *(row[heading].cell_len for row in rows if heading in row)]
        for heading in _headings(rows)
    ]
    return sum(max(column) + GAP for column in columns) - GAP
