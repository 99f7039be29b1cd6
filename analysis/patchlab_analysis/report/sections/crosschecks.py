"""Our figures against something else: publications, another tool, and the lab itself."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from patchlab_analysis.claims import ClaimOutcome, ClaimResult
from patchlab_analysis.comparisons import Comparison, Verdict
from patchlab_analysis.report import facts, words
from patchlab_analysis.report.page import Block, Bullets, Mark, Row, Table
from patchlab_analysis.report.study import ReportedRun

LEVEL_GAP = 0.10
UNPROVEN = "the verdicts differ, but the intervals overlap"


def claims(study: ReportedRun) -> Iterator[Block]:
    if not study.claims:
        return
    sources = list(dict.fromkeys(result.claim.source for result in study.claims))
    rows = [_claim(study, result, sources.index(result.claim.source) + 1) for result in study.claims]
    yield Table(study.stamp("Each claim beside our interval"), rows)
    remarks = dict.fromkeys(f"{r.claim.name}: {r.claim.note}" for r in study.claims if r.claim.note)
    yield Bullets([*(f"[{number}] {source}" for number, source in enumerate(sources, 1)), *remarks])


def _claim(study: ReportedRun, result: ClaimResult, source: int) -> Row:
    claim, ours, outcome = result.claim, result.comparison, result.outcome
    arms = f"{claim.arm} against {claim.against or study.arms[0]}"
    return {
        **study.host_column(result.host),
        "Claim": f"{claim.name} [{source}]",
        "Cell": f"{claim.cell}, {arms}" if len(study.arms) > 2 else claim.cell,
        "Published": claim.published,
        "Our change": words.percent(ours.change if ours else None),
        "Our interval": words.interval(ours) if ours else words.MISSING,
        "Outcome": Mark(outcome) if outcome == ClaimOutcome.CONTRADICTED else str(outcome),
        "Why": result.reason,
    }


def noise_floor(study: ReportedRun) -> Iterator[Block]:
    if not study.noise_floor:
        return
    yield "The baseline ran against itself, so every difference here is the lab's own noise."
    yield (
        "Noise is the standard deviation of one boot's figure. The smallest detectable change is "
        "the one that as many rounds would tell from zero in four runs of five."
    )
    rows = [study.host_column(floor.host) | facts.noise_row(floor) for floor in study.noise_floor]
    yield Table(study.stamp("Noise floor"), rows)


def tools(study: ReportedRun) -> Iterator[Block]:
    groups: dict[tuple[str, ...], list[Comparison]] = defaultdict(list)
    for found in study.analysis.comparisons:
        cell = study.dataset.cells[found.cell]
        if cell.workload and cell.tool and found.verdict != Verdict.INVALID:
            groups[found.host, found.arm, cell.device, cell.workload, found.metric].append(found)
    pairs = [pair for group in groups.values() for pair in combinations(group, 2)]
    pairs = [(a, b) for a, b in pairs if _tool(study, a) != _tool(study, b)]
    if not pairs:
        return
    rows = [_pair(study, *pair, why) for pair in pairs if (why := list(_disagreements(study, *pair)))]
    yield (
        f"Where two tools ran the same workload, they disagree in {len(rows):,} of "
        f"{words.counted(len(pairs), 'pair')}. They disagree if their intervals do not overlap, they "
        f"reach different verdicts, or their baselines are more than {words.share(LEVEL_GAP)} apart."
    )
    if rows:
        yield Table(study.stamp("Pairs that disagree"), sorted(rows, key=lambda row: row["How"] == UNPROVEN))


def _tool(study: ReportedRun, comparison: Comparison) -> str:
    return study.dataset.cells[comparison.cell].tool


def _disagreements(study: ReportedRun, one: Comparison, other: Comparison) -> Iterator[str]:
    lows = [low for low in (one.low, other.low) if low is not None]
    highs = [high for high in (one.high, other.high) if high is not None]
    if len(lows) == len(highs) == 2 and max(lows) > min(highs):
        yield "the intervals do not overlap"
    elif one.verdict != other.verdict and Verdict.INCONCLUSIVE not in (one.verdict, other.verdict):
        yield UNPROVEN
    first, second = one.before, other.before
    if first and second and max(first, second) > (1 + LEVEL_GAP) * min(first, second):
        gap = words.percent(second / first - 1)
        yield f"{_tool(study, other)}'s baseline is {gap} from {_tool(study, one)}'s"


def _pair(study: ReportedRun, one: Comparison, other: Comparison, why: list[str]) -> Row:
    return {
        **study.host_column(one.host),
        "Arm": one.arm if len(study.arms) > 2 else "",
        "Cells": words.pattern([one.cell, other.cell]),
        **{
            _tool(study, found): f"{words.percent(found.change)} ({words.interval(found)}), {found.verdict}"
            for found in (one, other)
        },
        "How": "; ".join(why),
    }
