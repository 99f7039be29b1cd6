"""In a folder that the user chose, only files that patchlab wrote are replaced or deleted."""

import mmap
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from patchlab_analysis.errors import InputError

_HISTORY_PAGE = (
    rb'<!DOCTYPE html>.*<title>History of [^<]*</title>\s<link rel="stylesheet" href="report.css">'
)
# By name, what such a file holds if it is patchlab's. Each must go on matching what older releases wrote.
_MARKS = {
    "report.html": rb'<!DOCTYPE html>.*<title>patchlab: .*href="report-files/report.css">',
    "summary.html": rb"<!DOCTYPE html>.*<title>Summary: .*<h3>Where the evidence is</h3>",
    "summary.txt": rb".*\nFrom patchlab's summary of ",
    "*.folded": rb"([^\n]+ [\d.]+\n)+\Z",
    "report.md": rb"\*\*.*\n## Method\n.*\n\| Method version \|",
    "report.csv": rb"study,kind,host,labels,cell,metric,",
    "report.json": rb'\{\s+"format": \d+,\s+"method": \d+,\s+"headline": ',
    "report.junit.xml": rb'<\?xml[^>]*>\s<testsuites name="patchlab"',
    "report.bench.txt": rb"(Unit \S+ better=\w+\n)*\nstudy:[^\n]*\nhost:[^\n]*\nlabels:",
    "report.css": rb".*--ink: #\w+;.*--muted: #\w+;.*--rule: #\w+;.*--band: #\w+;",
    "plot-*.svg": rb'<svg [^>]*("monospace" font-size="11"><text |stroke-linecap="butt">.*figure_1)',
    "index.html": _HISTORY_PAGE,
    "host-*.html": _HISTORY_PAGE,
    "index.sqlite": rb"SQLite format 3.*CREATE TABLE archives \(name PRIMARY KEY, stamp, run, study,",
    "acceptance.json": rb'\{\s+"date": "[\d-]+",\s+"hosts": .*"patchlab": "',
    "vagrant-*.json": rb'\{\s+"patchlab_os": ',
}


def require_ours(files: Iterable[Path], like: str = "") -> None:
    """Call it before anything is written. `like` is the usual name of a file that the user has named."""
    for file in files:
        if os.path.lexists(file) and not is_ours(file, like):
            raise InputError(
                f"{file} was not written by patchlab, and would be lost. Move it, or write elsewhere."
            )


def drop_ours(folder: Path) -> None:
    """Deletes patchlab's files in it, and each folder that is then empty."""
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        if is_ours(path):
            path.unlink()
        else:
            with suppress(OSError):
                path.rmdir()


def is_ours(file: Path, like: str = "") -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    if not file.stat().st_size:  # Nothing is lost, and a kill can leave a new index so.
        return True
    marks = [mark for name, mark in _MARKS.items() if Path(like or file).match(name)]
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(re.match(mark, content, re.DOTALL) for mark in marks)
