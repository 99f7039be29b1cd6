"""The one sentence that answers a study's question."""

from collections.abc import Sequence

from patchlab_analysis.comparisons import Analysis, Comparison, Verdict
from patchlab_analysis.dataset import Dataset
from patchlab_analysis.report import facts, words

OUTCOMES = {
    Verdict.REGRESSED: "regressed",
    Verdict.IMPROVED: "improved",
    Verdict.EQUIVALENT: "stayed within {margin}",
    Verdict.INCONCLUSIVE: "came out inconclusive",
    Verdict.INVALID: "came out invalid",
}
EXTREMES = {Verdict.REGRESSED: "worst", Verdict.IMPROVED: "best", Verdict.INCONCLUSIVE: "largest change"}
CAVEATS = {
    "rehearsal": "this is a rehearsal on a stand-in host",
    "in part: rehearsal": "this is in part a rehearsal on a stand-in host",
    "virtual host": "measured on a virtual host",
    "in part: virtual host": "measured in part on a virtual host",
    "null run": "this is a null run",
    "profiled": "the profiler slowed these boots, so their figures are no measurement",
}


def headline(analyses: Sequence[Analysis]) -> str:
    """One sentence of plain text, with every verdict counted."""
    results = [(analysis.dataset, comparison) for analysis in analyses for comparison in analysis.comparisons]
    if not results:
        return f"Nothing was compared{_caveats(analyses)}."
    baselines = {dataset.design.baseline for dataset, _ in results}
    arms = {comparison.arm for _, comparison in results}
    against = f'"{baselines.pop()}"' if len(baselines) == 1 else "each study's baseline"
    subject = f'"{arms.pop()}"' if len(arms) == 1 else f"{len(arms)} arms"
    return words.plain(
        f"Compared with {against}, {subject} {words.listed(_clauses(results))}{_caveats(analyses)}."
    )


def _clauses(results: list[tuple[Dataset, Comparison]]) -> list[str]:
    margins = {dataset.design.margin for dataset, _ in results}
    margin = f"±{words.share(margins.pop())}" if len(margins) == 1 else "the margin"
    noun = "cell" if len({comparison.cell for _, comparison in results}) == len(results) else "comparison"
    changed = any(comparison.verdict in (Verdict.REGRESSED, Verdict.IMPROVED) for _, comparison in results)
    clauses: list[str] = []
    for verdict, outcome in OUTCOMES.items():
        found = [result for result in results if result[1].verdict == verdict]
        if not found:
            continue
        where = f"{len(found):,}" if clauses else _portion(len(found), len(results), noun)
        example = "" if changed and verdict == Verdict.INCONCLUSIVE else _extreme(verdict, found)
        clauses.append(f"{outcome.format(margin=margin)} in {where}{example}")
    return clauses


def _portion(count: int, total: int, noun: str) -> str:
    if count < total:
        return f"{count:,} of {words.counted(total, noun)}"
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {words.counted(total, noun)}")


def _extreme(verdict: Verdict, results: list[tuple[Dataset, Comparison]]) -> str:
    dataset, comparison = max(results, key=lambda result: facts.size(result[1]))
    if verdict not in EXTREMES or comparison.change is None:
        return ""
    rank = f"{EXTREMES[verdict]}: " if len(results) > 1 else ""
    metric = "" if comparison.metric == "value" else f" {comparison.metric}"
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
