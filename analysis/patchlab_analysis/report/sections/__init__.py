"""What the report says, in order, and how each chapter ends. A section with nothing to say is left out."""

from collections.abc import Iterator, Sequence

from patchlab_analysis.report import facts, words
from patchlab_analysis.report.headlines import headline
from patchlab_analysis.report.page import Block, Bullets, Chapter, Page, Section, Table
from patchlab_analysis.report.sections import arms, changes, costs, crosschecks, drives, figures, profiles
from patchlab_analysis.report.study import ReportedRun

MOST_NAMES = 8


def page(studies: Sequence[ReportedRun]) -> Page:
    several = len(studies) > 1
    return Page(
        title="patchlab: " + ", ".join(study.stamp(study.name) for study in studies),
        headline=headline([study.analysis for study in studies]),
        warnings=[f"{s.name}: {warning}" if several else warning for s in studies for warning in s.warnings],
        chapters=[_chapter(study) for study in studies],
    )


def _chapter(study: ReportedRun) -> Chapter:
    sections = [Section(title, list(build(study))) for title, build in SECTIONS.items()]
    return Chapter(
        title=study.name,
        headline=headline([study.analysis]),
        question=study.evidence.run.question if study.evidence else "",
        labels=study.labels,
        alerts=list(arms.alerts(study)),
        opening=[] if study.profiles else list(changes.opening(study)),
        sections=[section for section in sections if section.blocks],
    )


def _left_out(study: ReportedRun) -> Iterator[Block]:
    if study.evidence and (cells := study.evidence.run.left_out):
        yield Table("Cells that were not run", [{"Cell": cell.cell, "Reason": cell.reason} for cell in cells])


def _notes(study: ReportedRun) -> Iterator[Block]:
    assumed = [f"Assumed: {text}" for text in study.evidence.run.assumptions] if study.evidence else []
    notes = facts.notes(study.analysis, MOST_NAMES, secondary=True)
    found = [note for note in notes if note not in study.warnings]
    if found or assumed:
        yield Bullets([*found, *assumed])


def _method(study: ReportedRun) -> Iterator[Block]:
    design = study.dataset.design
    margin = words.share(design.margin)
    yield (
        "A cell has regressed or improved if its interval excludes zero and its change is beyond the "
        f"margin of {margin}. Otherwise it is equivalent if two one-sided tests put its change within "
        f"±{margin}, and inconclusive if not. The chance of any false alarm in the study is at most 5%. "
        "A cell is within tolerance if a one-sided test excludes a loss of "
        f"{words.share(design.tolerance)}. "
        "↓ marks a metric that is better when lower. In the small lines over time, the baseline is dashed."
    )
    details = {
        "Method version": str(study.method),
        "Planned looks, in rounds": f"{design.looks[0]} to {design.looks[-1]}"
        if design.looks[6:]
        else words.listed(map(str, design.looks)),
    }
    if study.evidence:
        run = study.evidence.run
        started = words.moment(run.started)
        details = {"Run": run.id, "Started": started, "Seed": str(run.seed), **details, **run.versions}
    yield Table("Provenance", [{"Item": item, "Value": value} for item, value in details.items() if value])


SECTIONS = {
    "Where the time went": profiles.where_the_time_went,
    "Before and after": changes.before_and_after,
    "What each mitigation costs": costs.ranked,
    "Not applicable": costs.not_applicable,
    "Noise floor": crosschecks.noise_floor,
    "Published claims": crosschecks.claims,
    "Queue depth": figures.queue_depth,
    "Latency": figures.latency,
    "CPU per I/O": figures.cpu_per_io,
    "Performance per watt": figures.per_watt,
    "Other figures": figures.others,
    "Each boot": figures.over_time,
    "Factors": changes.factors,
    "Pooled hosts": changes.pooled,
    "Proofs": arms.proofs,
    "What differed between arms": arms.differences,
    "Arms and installs": arms.installs,
    "Conditioning and drive health": drives.health,
    "Where tools disagree": crosschecks.tools,
    "Left out of the matrix": _left_out,
    "Notes": _notes,
    "Method": _method,
}
