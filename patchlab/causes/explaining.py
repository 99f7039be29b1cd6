"""Profiles of the cells that changed, taken in boots of their own."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from rich.console import Console

from patchlab.audit.archived import stage
from patchlab.causes.followup import FollowUp, plain_arm
from patchlab.config.mistakes import suggest
from patchlab.updates.trials import Trial
from patchlab_analysis.archive import bag
from patchlab_analysis.comparisons import Comparison, Verdict
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import Explained


def take_profiles(
    trial: Trial, out: Archive, inventory: str, rounds: int, cells: Collection[str], log: Console
) -> None:
    original, chosen = trial.evidence.archive, _chosen(trial, cells)
    arms = list(dict.fromkeys([trial.baseline, *(each.arm for each in chosen)]))
    if any(trial.plan.arms[arm].os != "linux" for arm in arms):
        raise InputError("explain uses Linux's perf, so it cannot profile a Windows host.")
    if one_way := [arm for arm in arms if trial.study.arms[arm].one_way]:
        raise InputError(f"The arm {one_way[0]} is one-way, and profiles need arms that alternate.")
    link = Explained(run=trial.plan.record.id, manifest_sha256=sha256_of(original.root / bag.MANIFEST))
    if out.run_file.exists():
        found = out.run()
        has_the_cells = {each.cell for each in chosen} <= {cell.id for cell in found.cells}
        if (found.explains, found.looks) != (link, [rounds]) or not has_the_cells:
            raise InputError(f"{out.root} holds another run than these profiles. Choose another --out.")
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        archived = stage(original, Path(private))
        study = {
            "name": f"{trial.study.name}-explain",
            "question": "Where does the time go?",
            "arms": {arm: plain_arm(archived, arm) for arm in arms},
            "rounds": rounds,
        }
        FollowUp(archived, [(each.host, each.cell) for each in chosen], inventory, log).measure(
            out, study, {}, link
        )


def _chosen(trial: Trial, cells: Collection[str]) -> list[Comparison]:
    known = trial.evidence.dataset.cells
    if trial.plan.record.null:
        raise InputError("This is a null run, whose arms are alike, so there is nothing to explain.")
    for cell in set(cells) - known.keys():
        raise InputError(f"The archive has no cell {cell!r}. {suggest(cell, known)}")
    valid = [each for each in trial.analysis.comparisons if each.verdict is not Verdict.INVALID]
    changed = [each for each in valid if each.verdict in (Verdict.REGRESSED, Verdict.IMPROVED)]
    if chosen := [each for each in valid if each.cell in cells] if cells else changed:
        return chosen
    raise InputError(
        "No cell regressed or improved. To profile a valid one all the same, name it with --cell."
    )
