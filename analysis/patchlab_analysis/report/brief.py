"""One page for whoever decides about a change. It uses no word of the glossary."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from patchlab_analysis import stats
from patchlab_analysis.comparisons import Comparison, Verdict, inverted
from patchlab_analysis.dataset import BY_PROCESS, NULL_RUN, OF_BASELINE, PROFILED, REHEARSAL, VIRTUAL, Cell
from patchlab_analysis.measurement import ON_LOOPBACK
from patchlab_analysis.report import facts, words
from patchlab_analysis.report.plots.forest import ForestScale
from patchlab_analysis.report.study import ReportedRun
from patchlab_analysis.stats import Outcome

MOST_ROWS = 6
_NEXT = {
    Outcome.INVALID: [
        "Do not let the change go ahead on this.",
        "Ask the lab to mend the fault, and to measure again.",
    ],
    Outcome.REGRESSED: [
        "Hold the change back where this work matters, or accept the loss for the sake of what it fixes.",
        "The lab can find the cause, with patchlab bisect and patchlab explain.",
    ],
    Outcome.INCONCLUSIVE: ["Ask the lab {}. Until then, do not take it to be harmless."],
    Outcome.PASSED: ["As far as speed goes, the change can go ahead."],
}
# Each has the answer, what to do next, and how sure we are.
_IF_MOOT = (
    "Nothing was compared, since the change makes no difference to this machine.",
    ["To learn what it costs, measure a machine that it changes."],
    ["No figure was compared."],
)
_IF_EMPTY = ("No speeds were compared.", ["Ask the lab to measure both states."], ["No figure was compared."])
_IF_PROFILED = (
    "These measurements look for where the time goes. They do not judge the change.",
    ["Decide by the summary of the run that these measurements explain."],
    ["The full report gives the likely range of each function's cost."],
)
_IF_TWO_RUNS = (
    "These figures compare what a change cost in two runs. They do not judge the change.",
    ["Decide by the summary of either run."],
    ["The full report says how the cost differs between them, with its likely range."],
)
_HOW_TO_READ = (
    "The upright line is no change, and left of it is worse. "
    "Each dot's line spans the likely range, and the grey band is too small to matter."
)
_LIMITS = {
    VIRTUAL: "Real hardware. The figures are from a virtual machine, and a real one may differ a lot.",
    REHEARSAL: "A real system: this was a rehearsal on a stand-in.",
    BY_PROCESS: "The effect of restarting: the machine was not restarted between measurements.",
    NULL_RUN: "Any change: both sides were set up alike, to check the lab itself.",
    PROFILED: "Normal speed: a tool that watches each function slowed these measurements.",
}


@dataclass(frozen=True)
class Brief:
    title: str
    question: str
    answer: str
    rows: list[tuple[str, Comparison, str]]  # Each is turned so that higher is better.
    scale: ForestScale
    caption: str
    next_steps: list[str]
    sureness: list[str]
    untested: list[str]
    evidence: str

    @property
    def first_lines(self) -> str:
        limits = [f"Not tested: {text}" for text in self.untested if text in _LIMITS.values()]
        first = [f"Most notable: {name}: {outcome}." for name, _, outcome in self.rows[:1]]
        source = f"From patchlab's summary of {self.title}" + (f": {self.question}" if self.question else ".")
        lines = self.answer, *first, self.next_steps[0], *limits, source
        return "".join(f"{words.plain(line)}\n" for line in lines)


def brief(studies: Sequence[ReportedRun]) -> Brief:
    found = [each for study in studies for each in study.analysis.comparisons]
    is_spoiled = any(study.warnings for study in studies)
    outcome = Outcome.INVALID if is_spoiled else stats.gate(s.analysis for s in studies).outcome
    rows = []
    if not is_spoiled and any(study.evidence and study.evidence.run.explains for study in studies):
        answer, next_steps, sureness = _IF_PROFILED
    elif outcome is not Outcome.INVALID and any(map(_compares_two_runs, studies)):
        answer, next_steps, sureness = _IF_TWO_RUNS
    elif not found and outcome is not Outcome.INVALID:
        is_moot = any(study.dataset.not_applicable for study in studies)
        answer, next_steps, sureness = _IF_MOOT if is_moot else _IF_EMPTY
    else:
        answer, (doubt, remedy) = _answer(studies, found, outcome), _doubt(studies, found, outcome)
        next_steps = [step.format(remedy) for step in _NEXT[outcome]]
        sureness = [doubt] if outcome is Outcome.INVALID else [_how_often(found), doubt]
        rows = [] if outcome is Outcome.INVALID else _rows(studies)
    some = f"The {len(rows)} most notable of {len(found):,} tests. " * (len(rows) < len(found))
    halved = " A time that doubles is drawn at -50%." * any(each.better == "lower" for _, each, _ in rows)
    questions = {study.evidence.run.question if study.evidence else "" for study in studies}
    return Brief(
        title=", ".join(study.name for study in studies),
        question=_short(questions.pop(), 200) if len(questions) == 1 else "",
        answer=answer,
        rows=rows,
        scale=ForestScale.of(
            [each for _, each, _ in rows], max(study.dataset.design.margin for study in studies)
        ),
        caption=some + _HOW_TO_READ + halved,
        next_steps=next_steps,
        sureness=sureness,
        untested=list(_untested(studies)),
        evidence=_evidence(studies),
    )


def _compares_two_runs(study: ReportedRun) -> bool:
    return any(cell.metrics[cell.primary].unit == OF_BASELINE for cell in study.dataset.cells.values())


def _rows(studies: Sequence[ReportedRun]) -> list[tuple[str, Comparison, str]]:
    found = [(study, each) for study in studies for each in study.analysis.comparisons]
    found.sort(key=lambda pair: (facts.is_cleared(pair[0].dataset, pair[1]), facts.rank(pair[1])))
    return [(_name(studies, s, each), _turned(each), _outcome(s, each)) for s, each in found[:MOST_ROWS]]


def _evidence(studies: Sequence[ReportedRun]) -> str:
    runs = [
        f"{s.name} of {s.evidence.run.started:%Y-%m-%d} ({s.evidence.run.id})" for s in studies if s.evidence
    ]
    if not runs:
        return "The figures are from files that were given to patchlab. It cannot check how they were made."
    return f"The lab keeps every measurement, as {words.listed(runs, 2)}. patchlab verify checks them."


def _short(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


def _side(arms: Iterable[tuple[ReportedRun, str]], otherwise: str) -> str:
    """In the study's own words, unless they differ between the arms or the studies."""
    names = set()
    for study, name in arms:
        described = {arm.name: arm.description for arm in study.evidence.run.arms} if study.evidence else {}
        names.add(described.get(name) or _short(name))
    return f"“{shorten(names.pop(), 70, placeholder='…')}”" if len(names) == 1 else otherwise


def _answer(studies: Sequence[ReportedRun], found: list[Comparison], outcome: Outcome) -> str:
    before = _side(((study, study.arms[0]) for study in studies), "the state before")
    after = _side(((s, each.arm) for s in studies for each in s.analysis.comparisons), "the changes")
    tolerance = words.share(max(study.dataset.design.tolerance for study in studies))
    has_regressed = any(each.verdict is Verdict.REGRESSED and not each.confounded for each in found)
    if outcome is Outcome.INVALID and (not has_regressed or _unfinished(studies)):
        return "These measurements cannot be trusted, so they say nothing about the change."

    def portion(verdict: Verdict) -> tuple[str, str]:
        own = [each for each in found if each.verdict is verdict and not each.confounded]
        tests = "the one test" if len(found) == 1 else f"{len(own):,} of {len(found):,} tests"
        size = max((abs(each.change or 0) for each in own), default=0)
        return tests, f"{size:,.{0 if size >= 0.02 else 1}%}" * bool(own)

    by = "up to " * (len(found) > 1)
    if has_regressed:
        tests, size = portion(Verdict.REGRESSED)
        rest = ", and some others cannot be trusted" * (outcome is Outcome.INVALID)
        return f"With {after}, {tests} did worse than with {before}, by {by}{size}{rest}."
    tests, size = portion(Verdict.IMPROVED)
    gain = f", and {tests} did better, by {by}{size}" if size else ""
    if outcome is Outcome.PASSED:
        return f"With {after}, no test did more than {tolerance} worse than with {before}{gain}."
    loss = f"some work does more than {tolerance} worse with {after} than with {before}"
    return f"We cannot yet rule out that {loss}{gain}."


def _unfinished(studies: Sequence[ReportedRun]) -> bool:
    return any(study.dataset.unfinished for study in studies)


def _name(studies: Sequence[ReportedRun], study: ReportedRun, found: Comparison) -> str:
    cell = study.dataset.cells[found.cell]
    cells = study.dataset.cells.values()
    has_twin = sum((each.device, each.workload) == (cell.device, cell.workload) for each in cells) > 1
    name = cell.id if has_twin or not cell.workload else cell.workload
    if name != cell.id and cell.device and len({each.device for each in cells}) > 1:
        name += f" on {cell.device}"
    hosts = [host for each in studies for host in each.dataset.hosts]
    name += f", with {found.arm}" * (len(study.arms) > 2) + f", {found.host}" * (len({*hosts}) > 1)
    name += f", in {study.name}" * (hosts.count(found.host) > 1)
    about = filter(None, [_short(_work(cell), 50), _short(words.metric(found.metric), 30)])
    return f"{_short(name, 70)} ({'; '.join(about)})"


def _work(cell: Cell) -> str:
    """What a name that the lab chose may not say."""
    match cell.parameters:
        case {"test": server, "access": access, "clients": int(clients)}:
            return f"{server}, {access}, {words.counted(clients, 'client')}"
        case {"pattern": str(pattern), "block_size": int(size), "read_percent": int(reads)}:
            kind = {100: "reads", 0: "writes"}.get(reads, "reads and writes")
            return f"{pattern} {kind} of {size / 1024:g} KiB"
    return ""


def _turned(found: Comparison) -> Comparison:
    if found.better == "higher":
        return found
    change, high, low = (
        None if each is None else inverted(each) for each in (found.change, found.low, found.high)
    )
    return replace(found, change=change, low=low, high=high)


def _outcome(study: ReportedRun, found: Comparison) -> str:
    if found.change is None:
        return "no figure"

    def put(change: float) -> str:
        return f"{abs(change):,.1%} {'better' if (change > 0) == (found.better == 'higher') else 'worse'}"

    size = put(found.change)
    if words.is_too_wide(found):
        size += ", but it could be almost anything"
    elif found.low is not None and found.high is not None:
        size += f" (from {put(found.low)} to {put(min(found.high, 99))})"
    if found.verdict in (Verdict.REGRESSED, Verdict.IMPROVED) and not found.confounded:
        return size
    return f"{'No loss that matters' if facts.is_cleared(study.dataset, found) else 'Not certain'}: {size}"


def _how_often(found: list[Comparison]) -> str:
    least, most = min(each.rounds for each in found), max(each.rounds for each in found)
    times = words.counted(most, "time") if least == most else f"{least} to {most} times"
    return f"Each test was measured {times} with the change and without it."


def _doubt(studies: Sequence[ReportedRun], found: list[Comparison], outcome: Outcome) -> tuple[str, str]:
    """How sure we are, and what would give an answer where there is none yet."""
    if outcome is Outcome.INVALID:
        return "Not sure: some of the measuring went wrong." + " It is unfinished." * _unfinished(studies), ""
    if any(each.confounded for each in found):
        why = "The two states did not take turns, or their tools differed, so the cause may lie elsewhere."
        return why, "to measure the two states in turns, with the same tools"
    if outcome is not Outcome.INCONCLUSIVE:
        return "Chance alone misleads us at most about 1 time in 20. Each size is only an estimate.", ""
    if any(study.dataset.lacking or not study.analysis.comparisons for study in studies):
        return "Some tests were not run in both states.", "to run every test in both states"
    if not any(each.verdict is Verdict.INCONCLUSIVE for each in found):
        why = "The chosen limits let a loss count as no change, and yet be too large to accept."
        return why, "to measure again, counting every loss that is too large as a change"
    return "The measurements vary too much, or are too few, for a firm answer.", "to measure for longer"


def _untested(studies: Sequence[ReportedRun]) -> Iterator[str]:
    labels = facts.shared_labels(study.dataset for study in studies)
    yield from (text for label, text in _LIMITS.items() if label in labels or f"in part: {label}" in labels)
    if inert := list(dict.fromkeys(_short(arm, 30) for s in studies for _, arm in s.dataset.not_applicable)):
        yield f"Settings that can make no difference on this machine: {words.listed(inert, 3)}."
    if lacking := [_short(name, 30) for study in studies for name in study.dataset.lacking]:
        yield f"Tests that were run only before the change: {words.listed(lacking, 3)}."
    if left_out := sum(len(study.evidence.run.left_out) for study in studies if study.evidence):
        yield f"{words.counted(left_out, 'planned test')} that could not be run."
    if any(ON_LOOPBACK in note for study in studies for note in study.dataset.notes):
        yield "Requests over a network. They came from the same machine, which adds to its work."
    yield "Other machines, other kinds or amounts of work, and whether the change is correct or secure."
