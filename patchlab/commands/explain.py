"""`patchlab explain`."""

from pathlib import Path

import click

from patchlab.commands._archives import archive_folder, beside, lab_option, usual_inventory
from patchlab.commands._options import FOLDER, PATH, json_option
from patchlab.errors import ExitStatus


@click.command("explain")
@click.argument("archive", type=PATH)
@lab_option
@click.option("--out", metavar="DIR", type=FOLDER, help="The archive of profiles. Default: ARCHIVE-explain.")
@click.option(
    "--rounds", type=click.IntRange(2, 100), default=5, show_default=True, help="Of profiled boots."
)
@click.option("--cell", "cells", metavar="ID", multiple=True, help="Profile this cell, whatever its verdict.")
@json_option
def command(
    archive: Path, inventory: str | None, out: Path | None, rounds: int, cells: tuple[str, ...], as_json: bool
) -> None:
    """Find the functions in which a changed cell's time went.

    It boots the hosts again, and profiles them with perf. The same command goes on after a stop.
    """
    from rich.console import Console

    from patchlab.causes.explaining import take_profiles
    from patchlab.updates.trials import Trial
    from patchlab_analysis import stats
    from patchlab_analysis.archive.checked import DamagedError, load_checked
    from patchlab_analysis.records.folder import Archive
    from patchlab_analysis.report import documents, terminal
    from patchlab_analysis.report.study import named

    log, profiles = Console(stderr=True), Archive(out or beside(archive, "-explain"))
    try:
        trial = Trial.read(archive_folder(archive))
    except DamagedError as error:
        terminal.say(log, f"Cannot explain: {error}")
        raise SystemExit(ExitStatus.INVALID) from None
    take_profiles(trial, profiles, inventory or usual_inventory(), rounds, cells, log)
    evidence = load_checked(profiles.root, own=True, profiles=True)
    (study,) = named([(evidence, stats.analyse(evidence.dataset))])
    page = profiles.report_folder / "report.html"
    if as_json:
        found = list(map(documents.explanation, study.profiles))
        click.echo(documents.dumps({"archive": str(profiles.root), "page": str(page), "cells": found}))
    else:
        terminal.show_profiles(study, trial.analysis, Console())
        click.echo(f"Archive  {profiles.root}\nReport   {page}")
    for reason in dict.fromkeys(fault.reason for fault in evidence.dataset.faults):
        terminal.say(log, f"Not profiled: {reason}")
    raise SystemExit(ExitStatus.INVALID if evidence.dataset.faults else ExitStatus.DONE)
