"""`patchlab status`."""

import time
from pathlib import Path

import click

from patchlab.commands._archives import archive_folder
from patchlab.commands._options import PATH, json_option

_WATCH_SECONDS = 5


@click.command("status")
@click.argument("archives", metavar="[ARCHIVE]...", nargs=-1, type=PATH)
@click.option("-i", "--inventory", help="Say who holds each of its hosts.")
@click.option("--watch", is_flag=True, help="Show it again every few seconds, until nothing is running.")
@json_option
def command(archives: tuple[Path, ...], inventory: str | None, watch: bool, as_json: bool) -> None:
    """Show what runs are doing, and who holds each host.

    Without ARCHIVE, it shows your unfinished runs and those in ./runs. It contacts no host.
    """
    from rich.console import Console

    from patchlab.inventory import load_inventory
    from patchlab.run.status_text import Board

    board = Board(list(map(archive_folder, archives)), load_inventory(inventory) if inventory else None)
    console = Console()
    while True:
        runs = board.runs()
        if as_json:
            click.echo(board.as_json(runs, on_one_line=watch))
        else:
            if watch:
                console.clear()
            board.show(runs, console)
        if not (watch and any(run.state == "running" for run in runs)):
            return
        time.sleep(_WATCH_SECONDS)
