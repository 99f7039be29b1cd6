"""Whether archives let a pipeline go on."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from patchlab_analysis import stats
from patchlab_analysis.archive.checked import DamagedError, load_checked
from patchlab_analysis.archive.evidence import UNFINISHED
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.errors import InputError
from patchlab_analysis.stats import Outcome


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    reasons: list[str]  # Why it is not `passed`, the worst archive's first.
    analyses: list[Analysis] = field(default_factory=list)
    failed_boots: int = 0

    @property
    def passed(self) -> bool:
        return self.outcome is Outcome.PASSED

    def __bool__(self) -> bool:
        """So that `if gate(...)` cannot let a regression through."""
        return self.passed


def gate(
    *archives: Analysis | str | PathLike[str], tolerance: float | None = None, accept_confounded: bool = False
) -> Decision:
    """The worst outcome of all the archives, or of what `compare` returned.

    `tolerance` is a fraction, and replaces each study's own.
    """
    if not archives:
        raise InputError("There is no archive to judge.")
    if tolerance is not None and not 0 <= tolerance < 1:
        raise InputError(f"The tolerance must be at least 0% and below 100%, not {100 * tolerance:g}%.")
    decisions = []
    for archive in archives:
        if isinstance(archive, Analysis):
            decisions.append(_judge(_with_tolerance(archive, tolerance), accept_confounded))
            continue
        decision = _decide(Path(archive), tolerance, accept_confounded)
        prefix = f"{archive}: " if len(archives) > 1 and decision.analyses else ""
        decisions.append(replace(decision, reasons=[prefix + reason for reason in decision.reasons]))
    worst_first = sorted(decisions, key=lambda decision: list(Outcome).index(decision.outcome))
    return Decision(
        worst_first[0].outcome,
        [reason for decision in worst_first for reason in decision.reasons],
        [analysis for decision in decisions for analysis in decision.analyses],
        sum(decision.failed_boots for decision in decisions),
    )


def _with_tolerance(analysis: Analysis, tolerance: float | None) -> Analysis:
    """A cell that was within the analysis's own tolerance may not be within this one."""
    if tolerance is None:
        return analysis
    dataset = replace(analysis.dataset, design=replace(analysis.dataset.design, tolerance=tolerance))
    comparisons = [
        c if stats.tolerated(c.worst_case, c.better, tolerance) else replace(c, within_tolerance=False)
        for c in analysis.comparisons
    ]
    return replace(analysis, dataset=dataset, comparisons=comparisons)


def _judge(analysis: Analysis, accept_confounded: bool) -> Decision:
    result = stats.gate([analysis], accept_confounded)
    return Decision(result.outcome, result.reasons, [analysis])


def _decide(path: Path, tolerance: float | None, accept_confounded: bool) -> Decision:
    try:
        evidence = load_checked(path)
    except DamagedError as error:
        return Decision(Outcome.INVALID, [str(error)])
    if tolerance is not None:
        evidence.dataset.design = replace(evidence.dataset.design, tolerance=tolerance)
    analysis = stats.analyse(evidence.dataset)
    failed = sum(boot.status == "failed" for boot in evidence.boots)
    decision = replace(_judge(analysis, accept_confounded), failed_boots=failed)
    if evidence.finished:
        return decision
    # Without a seal nothing shows that the files are the run's, and deleting one must not soften the outcome.
    return replace(decision, outcome=Outcome.INVALID, reasons=[UNFINISHED, *decision.reasons])
