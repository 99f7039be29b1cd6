"""What to do about the verdicts: pass or fail a pipeline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from patchlab_analysis.comparisons import Analysis, Comparison, Verdict
from patchlab_analysis.dataset import UNFINISHED
from patchlab_analysis.naming import name_some
from patchlab_analysis.results import Better


class Outcome(StrEnum):
    """Worst first."""

    INVALID = "invalid"
    REGRESSED = "regressed"
    INCONCLUSIVE = "inconclusive"
    PASSED = "passed"


@dataclass(frozen=True)
class GateResult:
    outcome: Outcome
    reasons: list[str]  # Each cause once, with the comparisons that it stops. Worst first.


def gate(analyses: Iterable[Analysis], accept_confounded: bool = False) -> GateResult:
    """The worst outcome over all hosts, cells and arms."""
    objections: dict[Outcome, list[str]] = {outcome: [] for outcome in Outcome}
    analyses = list(analyses)
    if not analyses or not all(analysis.comparisons for analysis in analyses):
        objections[Outcome.INCONCLUSIVE].append("Nothing was compared.")
    # Without a seal nothing shows that the files are the run's, and deleting one must not soften the outcome.
    if any(analysis.dataset.unfinished for analysis in analyses):
        objections[Outcome.INVALID].append(UNFINISHED)
    places: dict[tuple[Outcome, str], list[str]] = defaultdict(list)
    for analysis in analyses:
        if not analysis.comparisons:
            objections[Outcome.INVALID] += [f"{each.host}: {each.reason}" for each in analysis.dataset.faults]
        if lacking := analysis.dataset.lacking:
            objections[Outcome.INCONCLUSIVE].append(f"{name_some(lacking)}: only the baseline ran it.")
        for each in analysis.comparisons:
            for objection in _objections(each, analysis.dataset.design.tolerance, accept_confounded):
                places[objection].append(", ".join(filter(None, (each.host, each.cell, each.arm))))
    for (outcome, why), names in places.items():
        objections[outcome].append(f"{name_some(names, '; ')}: {why}")
    worst = next((outcome for outcome in Outcome if objections[outcome]), Outcome.PASSED)
    return GateResult(worst, [reason for reasons in objections.values() for reason in reasons])


def _objections(each: Comparison, tolerance: float, accept_confounded: bool) -> Iterator[tuple[Outcome, str]]:
    if each.verdict is Verdict.INVALID:
        yield from ((Outcome.INVALID, f"invalid. {cause}".strip()) for cause in each.notes or [""])
    elif each.confounded and not accept_confounded:
        causes = (note.removeprefix("Confounded: ") for note in each.notes if note.startswith("Confounded: "))
        yield Outcome.INCONCLUSIVE, f"confounded, since {next(causes, 'the arms did not alternate.')}"
    elif each.verdict is Verdict.REGRESSED:
        yield Outcome.REGRESSED, f"regressed, {each.metric} {each.change:+.1%}."
    elif each.worst_case is None:
        yield Outcome.INCONCLUSIVE, " ".join(("no interval.", *each.notes))
    elif not tolerated(each.worst_case, each.better, tolerance):
        bound = f"{each.metric} could have changed by {each.worst_case:+.1%}"
        yield Outcome.INCONCLUSIVE, f"{bound}, beyond the tolerance of {100 * tolerance:g}%."


def tolerated(worst_case: float | None, better: Better, tolerance: float) -> bool:
    """Whether the one-sided bound excludes a loss beyond the tolerance."""
    if worst_case is None:
        return False
    return (-worst_case if better == "higher" else worst_case) < tolerance
