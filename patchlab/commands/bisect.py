"""`patchlab bisect`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from patchlab.commands._archives import archive_folder, beside, lab_option, usual_inventory
from patchlab.commands._options import FOLDER, PATH, json_option
from patchlab.errors import ExitStatus

_STATUSES = {"confirmed": ExitStatus.DONE, "invalid": ExitStatus.INVALID}


@click.command("bisect")
@click.argument("archive", type=PATH)
@lab_option
@click.option("--out", metavar="DIR", type=FOLDER, help="Default: ARCHIVE-bisect, -versions or -commits.")
@click.option("--versions", is_flag=True, help="Search the releases of the package that the arm updates.")
@click.option("--package", metavar="NAME", help="With --versions: which, if the arm updates several.")
@click.option("--git", "span", metavar="GOOD..BAD", help="Search these commits.")
@click.option(
    "--repository", metavar="DIR", type=FOLDER, default=".", help="With --git. Default: this folder."
)
@click.option(
    "--build",
    metavar="COMMAND",
    help="With --git: builds a checkout, and leaves programs or packages in $PATCHLAB_OUT.",
)
@click.option(
    "--tries",
    type=click.IntRange(1, 8),
    default=2,
    show_default=True,
    help="How often to run a step that cannot tell, each time with twice the rounds.",
)
@json_option
def command(
    archive: Path,
    inventory: str | None,
    out: Path | None,
    versions: bool,
    package: str | None,
    span: str | None,
    repository: Path,
    build: str | None,
    tries: int,
    as_json: bool,
) -> None:
    """Find the change behind an archive's regression.

    It searches patches, mitigations and kernel arguments, or else releases or commits.
    The same command goes on after a stop.
    Exit status: 0 a culprit is confirmed, 4 the archive or a step is invalid, 5 it cannot tell.
    """
    if bool(span) != bool(build) or (package and not versions) or (span and versions):
        raise click.UsageError(
            "give --git with --build, or --versions with or without --package, or none of them"
        )

    from rich.console import Console

    from patchlab.causes.bisection import Quest, bisect
    from patchlab.causes.changes import Changes
    from patchlab.causes.commits import Commits
    from patchlab.causes.releases import Releases

    log = Console(stderr=True)
    folder = out or beside(archive, "-commits" if span else "-versions" if versions else "-bisect")
    quest = Quest("", Changes)
    if span and build:
        quest = Quest(
            build, lambda trial, staged, _: Commits(trial, staged, span, repository, build, log), ["programs"]
        )
    elif versions:
        quest = Quest(
            f"--versions {package or ''}",
            lambda trial, staged, arm: Releases(trial, staged, arm, package),
            [],
        )
    finding = bisect(archive_folder(archive), quest, inventory or usual_inventory(), folder, tries, log)
    if as_json:
        keys = ("status", "culprit", "suspects", "unexplained", "summary")
        steps = {"steps": [asdict(step) for step in finding.steps]}
        click.echo(json.dumps({key: getattr(finding, key) for key in keys} | steps, indent=1))
    else:
        click.echo(finding.summary)
        if finding.unexplained:
            click.echo(
                f"It does not explain: {'; '.join(finding.unexplained)}. Withhold it, and study the rest."
            )
    raise SystemExit(_STATUSES.get(finding.status, ExitStatus.INCONCLUSIVE))
