"""The one sentence that answers a study's question."""

from collections.abc import Sequence

from patchlab_analysis.comparisons import Analysis, Comparison, Verdict
from patchlab_analysis.dataset import NULL_RUN, PROFILED, REHEARSAL, VIRTUAL, Dataset
from patchlab_analysis.report import facts, words
from patchlab_analysis.report.words import WITHIN

# What was decided comes first. Each has its words after one arm's name, and after a number of comparisons.
OUTCOMES = {
    Verdict.REGRESSED: ("regressed", "regressed"),
    Verdict.IMPROVED: ("improved", "improved"),
    Verdict.EQUIVALENT: ("stayed within {margin}", "stayed within {margin}"),
    WITHIN: ("stayed within tolerance", "stayed within tolerance"),
    Verdict.INVALID: ("came out invalid", "{be} invalid"),
    Verdict.INCONCLUSIVE: ("came out inconclusive", "{be} inconclusive"),
}
EXTREMES = {Verdict.REGRESSED: "worst", Verdict.IMPROVED: "best"}
CAVEATS = {
    REHEARSAL: "this is a rehearsal on a stand-in host",
    f"in part: {REHEARSAL}": "this is in part a rehearsal on a stand-in host",
    VIRTUAL: "measured on a virtual host",
    f"in part: {VIRTUAL}": "measured in part on a virtual host",
    NULL_RUN: "this is a null run",
    PROFILED: "the profiler slowed these boots, so their figures are no measurement",
}


def headline(analyses: Sequence[Analysis]) -> str:
    """One sentence of plain text, with every verdict counted."""
    results = [(analysis.dataset, comparison) for analysis in analyses for comparison in analysis.comparisons]
    if not results:
        return f"Nothing was compared{_caveats(analyses)}."
    baselines = {dataset.design.baseline for dataset, _ in results}
    arms = {comparison.arm for _, comparison in results}
    against = f'"{baselines.pop()}"' if len(baselines) == 1 else "each study's baseline"
    if len(arms) == 1:
        sentence = (
            f'Compared with {against}, "{arms.pop()}" {words.listed(_clauses(results, of_one_arm=True))}'
        )
    else:
        counted = f"{words.counted(len(results), 'comparison')} of {len(arms)} arms with {against}"
        sentence = f"In {counted}, {words.listed(_clauses(results, of_one_arm=False))}"
    return words.plain(f"{sentence}{_caveats(analyses)}.")


def _clauses(results: list[tuple[Dataset, Comparison]], of_one_arm: bool) -> list[str]:
    margins = {dataset.design.margin for dataset, _ in results}
    margin = f"±{words.share(margins.pop())}" if len(margins) == 1 else "the margin"
    noun = "cell" if len({comparison.cell for _, comparison in results}) == len(results) else "comparison"
    clauses: list[str] = []
    for kind, (of_an_arm, of_a_number) in OUTCOMES.items():
        if not (found := [result for result in results if _kind(result[1]) == kind]):
            continue
        where = f"{len(found):,}" if clauses else _portion(len(found), len(results), noun)
        clause = f"{of_an_arm} in {where}" if of_one_arm else f"{len(found):,} {of_a_number}"
        clauses.append(clause.format(margin=margin, be="is" if len(found) == 1 else "are") + _extreme(found))
    return clauses


def _kind(comparison: Comparison) -> str | None:
    return WITHIN if WITHIN in words.remarks(comparison) else comparison.verdict


def _portion(count: int, total: int, noun: str) -> str:
    if count < total:
        return f"{count:,} of {words.counted(total, noun)}"
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {words.counted(total, noun)}")


def _extreme(results: list[tuple[Dataset, Comparison]]) -> str:
    dataset, comparison = max(results, key=lambda result: facts.size(result[1]))
    if (verdict := comparison.verdict) is None or verdict not in EXTREMES or comparison.change is None:
        return ""
    rank = f"{EXTREMES[verdict]}: " if len(results) > 1 else ""
    metric = "" if comparison.metric == "value" else f" {words.metric(comparison.metric)}"
    return f" ({rank}{words.percent(comparison.change)}{metric} in {facts.name(dataset, comparison)})"


def _caveats(analyses: Sequence[Analysis]) -> str:
    labels = facts.shared_labels(analysis.dataset for analysis in analyses)
    caveats = [CAVEATS.get(label, label) for label in labels]
    if any(comparison.confounded for analysis in analyses for comparison in analysis.comparisons):
        caveats.append("confounded, since more than the arm may have changed")
    if inert := {arm for analysis in analyses for _, arm in analysis.dataset.not_applicable}:
        caveats.insert(
            0, f"{words.counted(len(inert), 'arm')} {'is' if len(inert) == 1 else 'are'} not applicable"
        )
    return "".join(f"; {caveat}" for caveat in caveats)
