"""`patchlab sign`."""

import json
import os
from pathlib import Path

import click

from patchlab.commands._archives import intact
from patchlab.commands._options import archive_argument, json_option


def _key_file(context: click.Context, option: click.Parameter, typed: str) -> Path:
    """click's own message would quote a key that was given in place of its path."""
    if not os.path.isfile(typed):  # noqa: PTH113 (Path raises for a name that is too long)
        raise click.BadParameter("that file does not exist. Give the path of the key, not the key itself.")
    return Path(typed)


@click.command("sign")
@archive_argument
@click.option(
    "--key",
    metavar="FILE",
    required=True,
    callback=_key_file,
    envvar="PATCHLAB_SIGNING_KEY",
    show_envvar=True,
    help="A private SSH key, or the public half of one that ssh-agent holds.",
)
@json_option
def command(path: Path, key: Path, as_json: bool) -> None:
    """Sign a sealed archive with an SSH key."""
    from patchlab_analysis.archive.signing import sign

    fingerprint = sign(intact(path), key).fingerprint
    click.echo(json.dumps({"fingerprint": fingerprint}) if as_json else f"Signed with {fingerprint}")
