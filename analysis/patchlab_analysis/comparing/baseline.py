"""An archive set against loose files stands for the boots of its baseline arm."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from patchlab_analysis.archive.checked import load_checked
from patchlab_analysis.archive.evidence import Evidence
from patchlab_analysis.comparing.sides import Side
from patchlab_analysis.errors import InputError
from patchlab_analysis.measurement import measure
from patchlab_analysis.naming import name_some
from patchlab_analysis.records.folder import raw_folder
from patchlab_analysis.records.run import CellRecord
from patchlab_analysis.results import Result


def baseline_side(path: Path) -> Side:
    evidence = load_checked(path)
    dataset, run = evidence.dataset, evidence.run
    if len(dataset.hosts) > 1:
        raise InputError(
            f"{path}: files cannot be matched with one of several hosts: {name_some(dataset.hosts)}"
        )
    [host] = dataset.hosts
    side = Side(path, host=host, labels=dataset.labels[host], unfinished=dataset.unfinished)
    side.notes = [f"{path} stands for the boots of its baseline arm, {run.baseline}.", *dataset.notes]
    side.faults = [f"{path}: {fault.reason}" for fault in dataset.faults if fault.arm in (None, run.baseline)]
    side.runs = list(baseline_runs(evidence))
    if not side.runs:
        raise InputError(side.faults[0] if side.faults else f"{path}: the archive holds no figures")
    return side


def baseline_runs(evidence: Evidence, only: str | None = None) -> Iterator[Result]:
    """Of every cell, or of one, in each boot that counts."""
    run = evidence.run
    cells = [cell for cell in run.cells if only in (None, cell.id) and not cell.parts]
    used = {
        (each.host, each.round, each.cell) for each in evidence.dataset.samples if each.arm == run.baseline
    }
    for boot in evidence.boots:
        if boot.arm == run.baseline and boot.status == "measured":
            folder = evidence.archive.boot_folder(boot)
            yield from (_as_file(cell, folder) for cell in cells if (boot.host, boot.round, cell.id) in used)


def _as_file(cell: CellRecord, boot_folder: Path) -> Result:
    """A study may let another metric decide, but fio's and DiskSpd's files are judged by IOPS."""
    result = measure(cell, raw_folder(boot_folder, cell.id))
    primary = "iops" if "iops" in result.figures else result.primary
    return replace(result, name=cell.id, source=str(boot_folder), primary=primary)
