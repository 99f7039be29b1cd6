"""`patchlab init`."""

import os
import shlex
import shutil
from pathlib import Path

import click

from patchlab.commands._options import PATH
from patchlab_analysis.errors import InputError


@click.command("init")
@click.argument("folder", metavar="DIR", type=PATH)
def command(folder: Path) -> None:
    """Start a lab folder with a commented study and inventory. Overwrites nothing."""
    from patchlab import paths

    starter = paths.BUNDLE / "jobs" / "starter"
    sources = {file.relative_to(starter): file for file in sorted(starter.rglob("*.yml"))}
    sources[Path("study.schema.json")] = paths.BUNDLE / "jobs" / "study.schema.json"
    for name, source in sources.items():
        click.echo(f"{'Wrote' if _copy_if_absent(source, folder / name) else 'Kept '} {folder / name}")
    steps = [f"cd {shlex.quote(str(folder))}", "patchlab plan first -i first", "patchlab run first -i first"]
    click.echo("\n  ".join(["\nNext:", *steps]))


def _copy_if_absent(source: Path, target: Path) -> bool:
    if os.path.lexists(target):
        return False
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    except OSError as error:
        raise InputError(f"{target.parent}: {error.strerror}. Choose a folder that you may write.") from None
    return True
