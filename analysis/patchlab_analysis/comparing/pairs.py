"""The workloads to compare, and all that a reader should know of how they were matched."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from patchlab_analysis.comparing.pairing import Workload, name_of, target_of, workloads
from patchlab_analysis.comparing.parameters import (
    conflicts,
    option_conflicts,
    sign_conflicts,
    unchecked,
    with_common_mixes,
    with_default_engine,
    with_stated_sizes,
)
from patchlab_analysis.comparing.sides import Side
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.results import SYSTEM


@dataclass
class Pairs:
    workloads: list[Workload]
    notes: list[str] = field(default_factory=list)
    invalid: dict[str, str] = field(default_factory=dict)  # By workload: why its change has no verdict.
    confounded: dict[str, str] = field(default_factory=dict)
    unmatched: list[Workload] = field(default_factory=list)

    @property
    def lacking(self) -> list[str]:
        """What only the baseline ran."""
        return [workload.id for workload in self.unmatched if workload.before]


def pair(before: Side, after: Side, across_versions: bool) -> Pairs:
    engines = {run.parameters.get("engine") for run in before.runs + after.runs}
    runs = with_common_mixes(with_stated_sizes(with_default_engine(before.runs + after.runs, engines)))
    found = workloads(runs[: len(before.runs)], runs[len(before.runs) :])
    matched = [workload for workload in found if workload.matched]
    unlike, left = _namesakes([each for each in found if not each.matched], {each.id for each in matched})
    notes = list(_unmatched(left, before.path, after.path))
    if not matched and not unlike and not (before.failures or after.failures):
        raise InputError(f"{before.path} and {after.path} have no workload in common. {' '.join(notes)}")
    pairs = Pairs(matched + unlike, [*notes, *_caveats(matched)], unmatched=left)
    for workload in pairs.workloads:
        models = (Workload(runs).model for runs in (workload.before, workload.after))
        differences = conflicts(*models) + option_conflicts(workload.before, workload.after)
        if differences := differences or sign_conflicts(workload.before, workload.after, across_versions):
            reason = f"The runs are of different workloads. They differ in {', '.join(differences)}."
            pairs.invalid[workload.id] = reason
        if reason := _confounding_versions(workload, across_versions):
            pairs.confounded[workload.id] = reason
    unlike_ones = left + [workload for workload in pairs.workloads if workload.id in pairs.invalid]
    spoilt = {run.group: workload.id for workload in unlike_ones for run in workload.runs if run.group}
    for workload in matched:
        if other := next((spoilt[run.group] for run in workload.runs if run.group in spoilt), None):
            reason = f"It ran at the same time as {other}, which the sides did not run alike."
            pairs.invalid.setdefault(workload.id, reason)
    return pairs


def _namesakes(lone: list[Workload], taken: set[str]) -> tuple[list[Workload], list[Workload]]:
    """Joins unlike workloads that were meant as one: each side's only one, or only one of its name."""
    groups = defaultdict(list)
    for each in lone:
        groups[each.model.primary, each.model.name if taken or len(lone) > 2 else ""].append(each)
    joined, left = [], []
    for group in groups.values():
        first, last = group[0], group[-1]
        if len(group) == 2 and first.before and last.after and conflicts(first.model, last.model):
            name = first.model.name or first.model.tool
            joined.append(Workload(first.before, last.after, f"{name} (unlike)" if name in taken else name))
        else:
            left += group
    return joined, left


def _unmatched(found: list[Workload], before: Path, after: Path) -> Iterator[str]:
    only_before = [workload for workload in found if not workload.after]
    only_after = [workload for workload in found if not workload.before]
    for path, left in ((before, only_before), (after, only_after)):
        if left:
            yield f"Unmatched, and so not compared: {', '.join(each.id for each in left)} (only in {path})."
    for workload in only_before:
        namesakes = [other for other in only_after if other.model.name == workload.model.name]
        if nearest := min(
            (conflicts(workload.model, other.model) for other in namesakes), key=len, default=None
        ):
            yield f"{workload.model.name} differs between the sides in {', '.join(nearest)}."


def _caveats(matched: list[Workload]) -> Iterator[str]:
    concerned = defaultdict(list)
    for workload in matched:
        for note in [*_versions(workload), *_doubts(workload)]:
            concerned[note].append(workload.id)
    for note, ids in concerned.items():
        yield note if len(ids) == len(matched) else f"{name_some(ids)}: {note}"


def _versions(workload: Workload) -> Iterator[str]:
    if len({run.tool_version for run in workload.runs}) > 1:
        sides = workload.labels(lambda run: f"{run.tool} {run.tool_version or 'of unknown version'}")
        yield f"The tool's versions: {_against(sides)}."


def _confounding_versions(workload: Workload, across_versions: bool) -> str:
    before, after = workload.labels(lambda run: run.tool_version)
    if len(before) > 1 or len(after) > 1:
        return "Confounded: one side mixes versions of the tool."
    if len(before | after) > 1 and not across_versions:
        return "Confounded: the tool's version differs. If that is what you compare, add --across-versions."
    return ""


def _doubts(workload: Workload) -> Iterator[str]:
    if workload.step:
        yield "Runs in one file are too unlike to be repeats, so they are paired by their place in it."
    if (systems := {run.parameters.get(SYSTEM) for run in workload.runs}) != {None}:
        yield f"The systems: {name_some(sorted(map(str, systems)))}."
    for what, label in (("names", name_of), ("targets", target_of)):
        sides = [side - {""} for side in workload.labels(label)]
        if len(set.union(*sides)) > 1:
            yield f"Taken as one workload by its parameters, though the {what} differ: {_against(sides)}."
    if names := unchecked(workload.runs):
        yield f"Not every file states these parameters, so they could not be checked: {', '.join(names)}."


def _against(sides: list[set[str]]) -> str:
    return " against ".join(name_some(sorted(side)) or "none stated" for side in sides)
