"""Verdicts for people and for other programs: the report's files, and where they may go."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.disk import drop_partials, require_outside_archives, write_together
from patchlab_analysis.errors import InputError
from patchlab_analysis.report import documents, terminal
from patchlab_analysis.report.headlines import headline

if TYPE_CHECKING:
    from patchlab_analysis.archive.evidence import Evidence
    from patchlab_analysis.report.study import ReportedRun

__all__ = ["FORMATS", "checked", "documents", "headline", "render", "terminal", "write", "write_studies"]

FORMATS = {
    "html": "report.html",
    "summary": "summary.html",
    "markdown": "report.md",
    "csv": "report.csv",
    "json": "report.json",
    "junit": "report.junit.xml",
    "gobench": "report.bench.txt",
}
FIRST_LINES = "summary.txt"  # For a message.
ASSETS = "report-files"
_LINKED = {"summary": "One-page summary", "csv": "CSV", "json": "JSON", "gobench": "Every boot, as text"}


def write(
    evidence_and_analyses: Sequence[tuple["Evidence | None", Analysis]],
    folder: Path,
    formats: Iterable[str] = FORMATS,
) -> dict[str, Path]:
    """Write one report on all the analyses into `folder`, and return each format's file."""
    from patchlab_analysis.report.study import named

    return write_studies(named(evidence_and_analyses), Path(folder), formats)


def write_studies(studies: Sequence["ReportedRun"], folder: Path, formats: Iterable[str]) -> dict[str, Path]:
    wanted = checked(formats, folder)
    texts = {folder / name: text for name, text in render(studies, wanted).items()}
    try:
        drop_partials(folder / ASSETS)
        write_together(texts, list((folder / ASSETS).glob("plot-*.svg")) if "html" in wanted else [])
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot write the report: {error.strerror}") from error
    return {name: folder / FORMATS[name] for name in wanted}


def checked(formats: Iterable[str], folder: Path) -> list[str]:
    """The formats, once each. The folder is checked too."""
    wanted = list(dict.fromkeys(formats))
    if unknown := [name for name in wanted if name not in FORMATS]:
        raise InputError(f"there is no report format {unknown[0]!r}: choose from {', '.join(FORMATS)}")
    for each in (folder, folder / ASSETS):  # The second may be a link.
        require_outside_archives(each)
    return wanted


def render(studies: Sequence["ReportedRun"], wanted: Collection[str] = FORMATS) -> dict[str, str]:
    """Each file's text, by its path in the report's folder. The page comes last, after all that it shows."""
    from patchlab_analysis.report import brief, html, markdown, sections
    from patchlab_analysis.report.exports import as_csv, as_gobench, as_json, as_junit

    plain = {"csv": as_csv, "json": as_json, "junit": as_junit, "gobench": as_gobench}
    texts = {FORMATS[name]: export(studies) for name, export in plain.items() if name in wanted}
    if "html" in wanted or "markdown" in wanted:
        page = sections.page(studies)
    if "markdown" in wanted:
        texts[FORMATS["markdown"]] = markdown.render(page)
    if "summary" in wanted:
        short = brief.brief(studies)
        texts |= {
            FIRST_LINES: short.first_lines,
            FORMATS["summary"]: html.render_summary(short, "html" in wanted),
        }
    if "html" in wanted:
        beside = {FORMATS[name]: title for name, title in _LINKED.items() if name in wanted}
        markup, assets = html.render(page, ASSETS, beside)
        texts.update({f"{ASSETS}/{name}": text for name, text in assets.items()})
        texts.update(
            {name: text for each in studies for name, text in sections.profiles.folded(each).items()}
        )
        texts[FORMATS["html"]] = markup
    return texts
