"""`patchlab accept`."""

import json
import socket
from pathlib import Path

import click

from patchlab.commands._archives import GATE_STATUSES, archive_folder
from patchlab.commands._options import archives_argument, json_option


@click.command("accept")
@archives_argument
@click.option("--by", metavar="NAME", default="", help="Who accepts.  [default: this user and machine]")
@click.option("--reason", metavar="TEXT", default="", help="Accept despite objections, for this reason.")
@json_option
def command(archives: tuple[Path, ...], by: str, reason: str, as_json: bool) -> None:
    """Accept the pending updates that an archive tried.

    It refuses with 3 (regressed, now or earlier), 4 (invalid or stale) or 5 (inconclusive), unless given a
    reason. No reason accepts an archive that is altered or unfinished.
    """
    from datetime import UTC, datetime

    from patchlab.processes import user_name
    from patchlab.updates import settings
    from patchlab.updates.accept import accept

    folders = {str(archive): archive_folder(archive) for archive in archives}
    now = datetime.now(UTC).replace(microsecond=0)
    ruling = accept(
        settings.load(), folders, by.strip() or f"{user_name()}@{socket.gethostname()}", reason.strip(), now
    )
    if as_json:
        keys = ("status", "outcome", "added", "objections", "summary")
        click.echo(json.dumps({key: getattr(ruling, key) for key in keys}, indent=1))
    else:
        click.echo("\n".join([*ruling.objections, ruling.summary]))
    raise SystemExit(GATE_STATUSES[ruling.outcome])
