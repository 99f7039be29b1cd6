"""Runs the archived study. The plan is made afresh here: nothing that the archive rendered is ever run."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
from rich.console import Console

from patchlab.audit.archived import stage
from patchlab.errors import LabError
from patchlab.inventory import load_inventory
from patchlab.reproduce import consent, inputs
from patchlab.run import session, start
from patchlab.updates.trials import recorded
from patchlab_analysis.disk import require_outside_archives
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.report.terminal import say


@dataclass(frozen=True)
class Choices:
    inventory: str
    limit: str | None
    out: Path | None
    rounds: int | None
    any_image: bool
    yes: bool


def rerun(published: Archive, choices: Choices, log: Console) -> Archive:
    require_outside_archives(choices.out or Path())  # Before anything is built.
    if explained := published.run().explains:
        raise InputError(f"This archive holds profiles. Reproduce the run that it explains, {explained.run}.")
    inventory = load_inventory(choices.inventory, choices.limit)
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        archived = stage(published, Path(private))
        _require(inputs.missing_for_planning(archived))
        try:
            plan = archived.plan(inventory.hosts, choices.rounds)
        except InputError as error:
            why = consent.visible(str(error).replace(f"{private}/", ""))
            raise InputError(f"The archive's study cannot be planned for {inventory.path}: {why}") from error
        click.echo(consent.briefing(archived, plan, inventory) + "\n", err=True)
        unlike = () if choices.any_image else inputs.unlike_images(published, plan, inventory)
        _require([*inputs.missing_for_running(plan, inventory), *unlike])
        consent.ask(choices.yes)
        if load_inventory(choices.inventory, choices.limit) != inventory:
            raise InputError(f"{inventory.path} changed after the plan was shown. Nothing was run.")
        if not choices.any_image:
            inputs.build_images(published, plan, inventory, partial(say, log))
        lab = choices.inventory, choices.out, choices.limit
        opened = start.new(str(archived.file), *lab, cells=archived.only, **archived.options(choices.rounds))
        with opened as run, recorded(run.archive):
            try:
                session.measure(run, None, log)
            except LabError as error:
                raise LabError(
                    f"{error}\nThen repeat this command, with --against {run.archive.root}"
                ) from error
            session.conclude(run.archive)
    return run.archive


def _require(missing: Iterable[str]) -> None:
    if lines := [f"  {consent.visible(line)}" for line in missing]:
        raise InputError("\n".join(["Nothing was run. These inputs are missing:", *lines]))
