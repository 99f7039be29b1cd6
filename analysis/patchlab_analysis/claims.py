"""What a publication claims, and whether a run bears it out."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from patchlab_analysis.comparisons import Analysis, Comparison, Verdict
from patchlab_analysis.dataset import REHEARSAL, VIRTUAL
from patchlab_analysis.records.run import Claim, HostRecord, RunRecord
from patchlab_analysis.stats import analyse, rule_of


class ClaimOutcome(StrEnum):
    CONSISTENT = "consistent"
    CONTRADICTED = "contradicted"
    UNDECIDED = "undecided"
    NOT_COMPARABLE = "not comparable"


_OF_A_STAND_IN = ClaimOutcome.NOT_COMPARABLE, "A rehearsal says nothing about a real system."
_OF_A_VIRTUAL_HOST = ClaimOutcome.NOT_COMPARABLE, "A virtual host says nothing about real hardware."


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    host: str
    outcome: ClaimOutcome
    reason: str
    comparison: Comparison | None  # Our change and interval, to show beside `claim.published`.


def judge(run: RunRecord, analysis: Analysis) -> list[ClaimResult]:
    """Every claim of the run, on every host of the analysis."""
    comparisons = {
        (against, c.host, c.cell, c.arm): c
        for against in {claim.against for claim in run.claims}
        for c in _measured_from(against, analysis).comparisons
    }
    results, fewest_boots = [], rule_of(analysis.dataset.design).fewest_boots
    for host in (host for host in run.hosts if host.name in analysis.dataset.hosts):
        labels = analysis.dataset.labels.get(host.name, ())
        # A plan's record does not know of a hypervisor that only the proofs show.
        limit = _OF_A_VIRTUAL_HOST if host.virtual or VIRTUAL in labels else None
        limit = _OF_A_STAND_IN if REHEARSAL in labels else limit
        for claim in run.claims:
            ours = comparisons.get((claim.against, host.name, claim.cell, claim.arm))
            found = limit or _judge(claim, host, ours, fewest_boots)
            results.append(ClaimResult(claim, host.name, *found, ours))
    return results


def _measured_from(arm: str | None, analysis: Analysis) -> Analysis:
    if arm is None:
        return analysis
    dataset = analysis.dataset
    return analyse(replace(dataset, design=replace(dataset.design, baseline=arm)))


def _judge(
    claim: Claim, host: HostRecord, ours: Comparison | None, fewest_boots: int
) -> tuple[ClaimOutcome, str]:
    same_rig = host.rig is not None and host.rig == claim.rig
    span = claim.span if same_rig else _direction_of(claim)
    if span is None:
        return ClaimOutcome.NOT_COMPARABLE, "On other hardware only a direction is judged, and this has none."
    if ours is None:
        return ClaimOutcome.UNDECIDED, "The cell was not measured."
    if ours.verdict is Verdict.INVALID:
        return ClaimOutcome.UNDECIDED, "Our comparison is invalid."
    if ours.confounded:
        return ClaimOutcome.UNDECIDED, "Our comparison is confounded: the arms did not alternate."
    if ours.low is None or ours.high is None:
        return ClaimOutcome.UNDECIDED, "Too few rounds for an interval."
    if ours.verdict is Verdict.INCONCLUSIVE and 2 * ours.rounds < fewest_boots:
        return ClaimOutcome.UNDECIDED, "Too few rounds to tell a change from fast and slow boots."
    scope = "" if same_rig else " On other hardware only the direction is judged."
    low, high = span
    if low < ours.low and ours.high < high:
        return ClaimOutcome.CONSISTENT, f"Our interval lies within the claim.{scope}"
    if ours.high < low or high < ours.low:
        return ClaimOutcome.CONTRADICTED, f"Our interval lies outside the claim.{scope}"
    return ClaimOutcome.UNDECIDED, f"Our interval lies partly within the claim.{scope}"


def _direction_of(claim: Claim) -> tuple[float, float] | None:
    low, high = claim.span
    if low >= 0:
        return 0, math.inf
    return (-math.inf, 0) if high <= 0 else None
