"""The matrix: which cells a study has, and each cell's job in each arm."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from patchlab.config.mistakes import cause_and_remedy
from patchlab.study.model import Study
from patchlab.workloads.job import Job
from patchlab.workloads.kind import Load, Setting, UnsupportedError
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import CellRecord, LeftOut

Settings = Callable[[str, str | None], Setting]  # By arm and device.
Render = Callable[[Load, Setting], Job]


@dataclass(frozen=True)
class PlannedCell:
    record: CellRecord
    entry: str  # Its workload's name in the study.
    writes: bool
    jobs: dict[str, Job] = field(default_factory=dict)  # By arm. A derived score has none.
    searches: dict[str, dict[str, Job]] = field(default_factory=dict)  # By arm, then candidate.


def plan_cells(study: Study, settings: Settings) -> tuple[list[PlannedCell], list[LeftOut]]:
    """A cell that any arm cannot run is left out of all."""
    cells: dict[str, PlannedCell] = {}
    left_out: list[LeftOut] = []
    for name in study.workloads:
        kept, dropped = _cells_of(study, name, settings)
        if not kept:
            cause = f"none of it can run. {dropped[0].cell}: {dropped[0].reason}"
            raise study.mistake(["workloads", name], cause, "Change the workload or `tools`, or remove it.")
        for cell in kept:
            if cells.setdefault(cell.record.id, cell) is not cell:
                cause = f"another workload also has a cell {cell.record.id}"
                raise study.mistake(["workloads", name], cause, "Rename one of them.")
        left_out += dropped
    return list(cells.values()), left_out


def _cells_of(study: Study, name: str, settings: Settings) -> tuple[list[PlannedCell], list[LeftOut]]:
    kept: list[PlannedCell] = []
    reasons: dict[str, str] = {}
    render = cache(Load.job)  # Most arms and many devices share a job.
    loads = _loads(study, name)
    for device in _devices_of(study, name):
        by_arm = {arm: replace(settings(arm, device), folder=study.folder_of(name)) for arm in study.arms}
        for load in loads:
            record = load.record(device)
            if missing := [part for part in record.parts if part in reasons]:
                reasons[record.id] = f"it averages a cell that is left out: {reasons[missing[0]]}"
                continue
            try:
                kept.append(_cell(record, name, load, by_arm, render))
            except UnsupportedError as error:
                reasons[record.id] = str(error)
            except (InputError, OSError, OverflowError) as error:
                raise study.mistake(["workloads", name], *cause_and_remedy(str(error))) from error
    return kept, [LeftOut(cell=cell, reason=reason) for cell, reason in reasons.items()]


def _loads(study: Study, name: str) -> list[Load]:
    try:
        loads = study.workloads[name].workload.in_folder(study.folder_of(name)).loads(name, study.tools)
    except InputError as error:
        raise study.mistake(["workloads", name], *cause_and_remedy(str(error))) from error
    if not loads:
        cause = "none of these is among the study's `tools`"
        raise study.mistake(["workloads", name, "tools"], cause, "Add one there, or remove the workload.")
    return loads


def _devices_of(study: Study, name: str) -> list[str | None]:
    listed = study.workloads[name].devices
    if not study.workloads[name].workload.needs_device:
        if listed:
            raise study.mistake(["workloads", name, "devices"], "it uses no device", "Remove this key.")
        return [None]
    if not study.devices:
        suggestion = "Add one under `devices`, such as `scratch: {}`."
        raise study.mistake(["workloads", name], "it needs a device, and the study has none", suggestion)
    return [*(listed or study.devices)]


def _cell(
    record: CellRecord, entry: str, load: Load, by_arm: dict[str, Setting], render: Render
) -> PlannedCell:
    if load.parts:
        return PlannedCell(record, entry, load.writes)
    candidates = {name: _jobs(each, by_arm, render) for name, each in load.candidates.items()}
    searches = {arm: {name: jobs[arm] for name, jobs in candidates.items()} for arm in by_arm if candidates}
    return PlannedCell(record, entry, load.writes, _jobs(load, by_arm, render), searches)


def _jobs(load: Load, by_arm: dict[str, Setting], render: Render) -> dict[str, Job]:
    jobs = {}
    for arm, setting in by_arm.items():
        try:
            jobs[arm] = render(load, setting)
        except UnsupportedError as error:
            if len(set(by_arm.values())) == 1:
                raise
            raise UnsupportedError(f"{error} (in the arm {arm})") from error
    return jobs
