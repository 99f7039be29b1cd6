"""An archive as a Dataset, with the facts behind it. Every figure is derived from raw output again."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from patchlab_analysis import direction
from patchlab_analysis.archive.boots import where
from patchlab_analysis.archive.corrections import Correction, coarse_steps, of_no_cell, own_pace, wrong_way
from patchlab_analysis.archive.host_reader import HostReader
from patchlab_analysis.archive.matching import FactDifference
from patchlab_analysis.dataset import (
    BY_PROCESS,
    NULL_RUN,
    PROFILED,
    REHEARSAL,
    UNFINISHED,
    VIRTUAL,
    Cell,
    Dataset,
    Design,
    Metric,
)
from patchlab_analysis.errors import InputError
from patchlab_analysis.records import resumptions
from patchlab_analysis.records.devices import Devices
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import BootRecord, HostRecord, RunRecord


@dataclass
class Evidence:
    archive: Archive
    run: RunRecord
    boots: list[BootRecord]  # Every attempt, used or not.
    dataset: Dataset
    devices: dict[tuple[str, int, str], Devices] = field(default_factory=dict)  # By host, round and arm.
    differences: list[FactDifference] = field(default_factory=list)
    installs: dict[str, dict[str, int]] = field(default_factory=dict)  # By host, then arm.
    peaks: dict[str, dict[str, str]] = field(default_factory=dict)  # The chosen candidate, by host and cell.
    mended: list[Correction] = field(default_factory=list)  # Those that move a figure, and spoil nothing.

    @property
    def finished(self) -> bool:
        return not self.dataset.unfinished


def load(
    path: Path, host: str | None = None, *, sealing: bool = False, last_round: int | None = None
) -> Evidence:
    """Read an archive, or one host of it, or the rounds up to `last_round`.

    `sealing` says that the run is over and lacks only its seal.
    """
    archive = Archive(Path(path))
    run = archive.run()
    hosts = [record for record in run.hosts if host in (None, record.name)]
    if not hosts:
        raise InputError(f"{path}: the run has no host {host or 'at all'}")
    boots = [boot for boot in archive.boots(host) if last_round is None or boot.round <= last_round]
    _check_names(archive, run, boots)
    # The plan knows only its own guests to be virtual. A proof shows anyone's.
    under_hypervisor = {boot.host for boot in boots if boot.before.get("hardware.virtual")}
    for record in hosts:
        record.virtual |= record.name in under_hypervisor
    evidence = Evidence(archive, run, boots, empty_dataset(run, hosts))
    if not (sealing or archive.sealed):
        evidence.dataset.unfinished = True
        evidence.dataset.notes.append(UNFINISHED)
    evidence.dataset.notes += [
        f"The run stopped after {each.boots} boot{'s' * (each.boots != 1)}, and was resumed on "
        f"{each.when:%Y-%m-%d at %H:%M} UTC. A boot that was lost then shows only in run.log."
        for each in resumptions.read(archive)
    ]
    for name in {boot.host for boot in boots if boot.before.get("lab.rehearsal")}:
        evidence.dataset.labels[name] = (REHEARSAL, *evidence.dataset.labels[name])
    scales: dict[str, set[str]] = defaultdict(set)
    for record in hosts:
        reader = HostReader(archive, run, record, boots, evidence.dataset)
        reader.read(evidence.finished)
        evidence.devices |= reader.devices
        evidence.mended += [*dict.fromkeys(reader.mended), *of_no_cell(run, record.name)]
        evidence.differences += reader.differences
        evidence.installs[record.name], evidence.peaks[record.name] = reader.installs(), reader.peaks
        for (cell, _), printed in reader.scales.items():
            scales[cell] |= printed
    evidence.mended += coarse_steps(evidence.dataset)
    evidence.dataset.faults += wrong_way(archive, run, evidence.dataset, scales)
    evidence.dataset.faults += own_pace(archive, run, evidence.dataset)
    evidence.dataset.notes += [
        f"{cell.id}: {direction.assumption(cell.better, cell.assumed)}" for cell in run.cells if cell.assumed
    ]
    evidence.dataset.faults = list(dict.fromkeys(evidence.dataset.faults))
    return evidence


def _check_names(archive: Archive, run: RunRecord, boots: list[BootRecord]) -> None:
    hosts, arms = {host.name for host in run.hosts}, {arm.name for arm in run.arms}
    cells = {cell.id for cell in run.cells}
    if unknown := ({run.baseline} - arms) | ({part for cell in run.cells for part in cell.parts} - cells):
        raise InputError(f"{archive.run_file}: damaged: it refers to {min(unknown)}, but does not list it")
    for boot in boots:
        if unknown := ({boot.host} - hosts) | ({boot.arm} - arms) | (set(boot.cells) - cells):
            raise InputError(
                f"{archive.root}: damaged: {boot.host}, {where(boot)}: run.json does not list {min(unknown)}"
            )


def design_of(run: RunRecord, hosts: list[HostRecord] | None = None) -> Design:
    """What the run fixed before measuring."""
    groups = defaultdict(list)
    for host in hosts or run.hosts:
        if host.identical:
            groups[host.identical].append(host.name)
    one_way = {arm.name for arm in run.arms if arm.one_way}
    others = {arm.name for arm in run.arms} - {run.baseline}
    return Design(
        baseline=run.baseline,
        arms={arm.name: arm.factors for arm in run.arms},
        margin=run.margin,
        tolerance=run.tolerance,
        looks=tuple(run.looks),
        family=len(run.hosts) * len(run.cells) * len(others),
        identical={group: tuple(names) for group, names in groups.items() if len(names) > 1},
        confounded=frozenset(others if run.baseline in one_way else one_way),
        method=run.method,
        stop=run.stop,
    )


def empty_dataset(run: RunRecord, hosts: list[HostRecord]) -> Dataset:
    cells = {
        c.id: Cell(
            c.id, c.metric, {c.metric: Metric("", c.better)}, c.device, c.workload, c.tool, c.parameters
        )
        for c in run.cells
    }
    labels = {host.name: _labels(run, host) for host in hosts}
    return Dataset(design_of(run, hosts), [host.name for host in hosts], cells, [], labels=labels)


def _labels(run: RunRecord, host: HostRecord) -> tuple[str, ...]:
    is_null = run.null or run.arms_alike
    labels = {VIRTUAL: host.virtual, BY_PROCESS: not host.reboots, NULL_RUN: is_null}
    labels[PROFILED] = bool(run.explains)
    return tuple(label for label, applies in labels.items() if applies)
