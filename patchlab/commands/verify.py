"""`patchlab verify`."""

from pathlib import Path

import click

from patchlab.commands._options import archive_argument, json_option, signers_option
from patchlab.errors import ExitStatus


@click.command("verify")
@archive_argument
@signers_option
@json_option
def command(path: Path, signers: Path | None, as_json: bool) -> None:
    """Check an archive, and derive its figures again.

    It needs no lab or network, and runs nothing from the archive. Exit status: 0 verified, 4 not.
    """
    from rich.console import Console

    from patchlab.audit.verification import verified
    from patchlab_analysis.report.documents import dumps

    with verified(path, signers) as found:
        if as_json:
            click.echo(dumps(found.document()))
        else:
            found.show(Console())
    if found.outcome != "verified":
        raise SystemExit(ExitStatus.INVALID)
