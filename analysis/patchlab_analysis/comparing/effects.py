"""Two archives: did the arm's effect change?

Each round gives one ratio of an arm to its baseline, and the two archives' ratios are the samples. What the
machines differ in cancels, unless it changes what the arm costs.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from patchlab_analysis.archive import content
from patchlab_analysis.archive.checked import load_checked
from patchlab_analysis.archive.evidence import Evidence
from patchlab_analysis.comparing.baseline import baseline_runs
from patchlab_analysis.comparing.pairs import pair
from patchlab_analysis.comparing.parameters import TARGET
from patchlab_analysis.comparing.runs import AFTER, BEFORE
from patchlab_analysis.comparing.sides import Side
from patchlab_analysis.dataset import NULL_RUN, OF_BASELINE, Dataset, Design, Fault, Metric, Sample
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.results import Result, Scalar
from patchlab_analysis.stats.estimate import IN_BLOCKS, by_boot, group, slack_of

EXPLANATION = (
    "Before and After are each archive's effect: the arm's figure as a share of its baseline's. "
    "The change is the second effect relative to the first."
)

OF_THE_MACHINE = (TARGET, "size", "offset", "offset_increment", "MaxFileSize", "ThreadStride")

Names = tuple[str, str]  # What the first archive calls something, and what the second does.
Studies = tuple["ArchiveEffects", "ArchiveEffects"]


class ArchiveEffects:
    """One archive's effects."""

    def __init__(self, path: Path, own: bool = False) -> None:
        evidence = load_checked(path, own=own)
        self.path, self.dataset, self.id = path, evidence.dataset, (evidence.run.id, evidence.run.started)
        self.design = self.dataset.design
        self.arms = [arm for arm in self.design.arms if arm != self.design.baseline]
        self.samples = group(self.dataset.samples)
        versions = {name: value for boot in evidence.boots for name, value in boot.before.items() if value}
        self.side, contents = Side(path), content.digests(evidence.archive)
        for cell in self.dataset.cells.values():
            version = str(versions.get(f"tool.{cell.tool}", "")) or None
            parameters = cell.parameters | {TARGET: cell.device}
            result = Result(cell.id, cell.tool, version, str(path), {}, cell.primary, parameters)
            signs: dict[str, Scalar] = {"`better`": cell.metrics[cell.primary].better}
            signs |= {"content": contents[cell.id]} if cell.id in contents else {}
            self.side.runs.append(replace(result, options=_options(evidence, cell.id), signs=signs))

    def ratios(self, host: str, arm: str, cell: str, metric: str) -> list[tuple[float, float]]:
        """Each with a step that stands for the rounding of both its figures."""
        arms = [
            self.samples.get((host, cell, metric), {}).get(name, []) for name in (self.design.baseline, arm)
        ]
        baseline = {each.round: each.value for each in arms[0]}
        ratios = [each.value / baseline[each.round] for each in arms[1] if baseline.get(each.round)]
        slack = sum(slack_of(series.logs, series.steps) for series in map(by_boot, arms))
        return [(ratio, 2 * slack * ratio) for ratio in ratios]

    def faults(self, host: str, arm: str, cell: str) -> Iterator[str]:
        arms = None, arm, self.design.baseline
        for fault in self.dataset.faults:
            if fault.host == host and fault.arm in arms and fault.cell in (None, cell):
                yield f"{self.path}: {fault.reason}"


def _options(evidence: Evidence, cell_id: str) -> dict[str, Scalar] | None:
    """All that the tool stated in the baseline's first boot, but for what follows from the machine."""
    run = next(baseline_runs(evidence, cell_id), None)
    if run is None or run.options is None:
        return None
    searched = any(cell.candidates for cell in evidence.run.cells if cell.id == cell_id)
    own = {*OF_THE_MACHINE, *evidence.dataset.cells[cell_id].parameters}
    own |= {"threads", "queue_depth"} if searched else set()
    return {name: value for name, value in (run.parameters | run.options).items() if name not in own}


def dataset(before: Path, after: Path, across_versions: bool) -> Dataset:
    studies = first, second = ArchiveEffects(before), ArchiveEffects(after)
    if first.id == second.id:
        raise InputError(
            f"{before} and {after} hold the same run, which would hide any change. Give it alone."
        )
    notes = [EXPLANATION]
    hosts = _counterparts("host", studies, first.dataset.hosts, second.dataset.hosts, notes)
    arms = _counterparts("arm", studies, first.arms, second.arms, notes)
    pairs = pair(first.side, second.side, across_versions)
    notes += pairs.notes + [f"{study.path}: {note}" for study in studies for note in study.dataset.notes]
    if first.design.baseline != second.design.baseline:
        notes.append(
            f"The baselines differ in name: {first.design.baseline} against {second.design.baseline}."
        )
    method = max(study.design.method or 1 for study in studies)
    margin, tolerance = first.design.margin, first.design.tolerance
    design = Design(BEFORE, {BEFORE: {}, AFTER: {}}, margin, tolerance, method=method)
    found = Dataset(design, list(map(_title, hosts)), {}, [], notes=notes)
    found.unfinished = first.dataset.unfinished or second.dataset.unfinished
    found.lacking = [
        *pairs.lacking,
        *(f"the host {name}" for name in first.dataset.hosts if name not in dict(hosts)),
        *(f"the arm {name}" for name in first.arms if name not in dict(arms)),
    ]
    for host in hosts:
        labels = first.dataset.labels[host[0]] + second.dataset.labels[host[1]]
        held = (each for each in labels if each != NULL_RUN or labels.count(each) == 2)
        found.labels[_title(host)] = tuple(dict.fromkeys(held))
    for workload in pairs.workloads:
        cell = workload.before[0].name, workload.after[0].name
        for arm in arms:
            row = cell[0] if len(arms) == 1 else f"{cell[0]} ({arm[0]})"
            _add_row(found, row, studies, hosts, arm, cell)
            if reason := pairs.invalid.get(workload.id):
                found.faults += [Fault(host, None, row, reason) for host in found.hosts]
            in_blocks = arm[0] in first.design.confounded or arm[1] in second.design.confounded
            if reason := pairs.confounded.get(workload.id, IN_BLOCKS if in_blocks else None):
                found.confounded[row] = reason
    return found


def _add_row(found: Dataset, row: str, studies: Studies, hosts: list[Names], arm: Names, cell: Names) -> None:
    model = studies[0].dataset.cells[cell[0]]
    metrics = {name: Metric(OF_BASELINE, metric.better) for name, metric in model.metrics.items()}
    found.cells[row] = replace(model, id=row, metrics=metrics)
    for host in hosts:
        title = _title(host)
        for index, (side, study) in enumerate(zip((BEFORE, AFTER), studies, strict=True)):
            place = host[index], arm[index], cell[index]
            found.faults += [Fault(title, side, row, reason) for reason in study.faults(*place)]
            found.samples += [
                Sample(title, None, side, row, metric, *ratio)
                for metric in metrics
                for ratio in study.ratios(*place, metric)
            ]


def _title(names: Names) -> str:
    return " and ".join(dict.fromkeys(names))


def _counterparts(
    kind: str, studies: Studies, ours: list[str], theirs: list[str], notes: list[str]
) -> list[Names]:
    """Hosts or arms go by name, unless each archive has only one."""
    if len(ours) == len(theirs) == 1:
        if ours != theirs:
            notes.append(f"The {kind} {ours[0]} is set against the {kind} {theirs[0]}.")
        return [(ours[0], theirs[0])]
    shared = [name for name in ours if name in theirs]
    if not shared:
        first, second = (study.path for study in studies)
        raise InputError(
            f"{first} and {second} have no {kind} in common: {name_some(ours)} against {name_some(theirs)}"
        )
    for study, names in zip(studies, (ours, theirs), strict=True):
        if lone := [name for name in names if name not in shared]:
            notes.append(f"Unmatched, and so not compared: {kind} {name_some(lone)} (only in {study.path}).")
    return [(name, name) for name in shared]
