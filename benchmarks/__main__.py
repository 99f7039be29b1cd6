"""Prints the table of docs/speed.md, and exits 1 if a target is missed."""

import tempfile
from pathlib import Path

import click

from benchmarks import boot, commands, effect, files, fleet, history, reports, slices

BENCHMARKS = {
    "boot": boot.cost,
    "trips": boot.round_trips,
    "effect": effect.rows,
    "fleet": fleet.rows,
    "commands": commands.rows,
    "files": files.rows,
    "reports": reports.rows,
    "history": history.rows,
    "slices": slices.rows,
}


@click.command(help="Measure patchlab's speed. By default every benchmark runs. Keep the machine quiet.")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
def main(names: tuple[str, ...]) -> None:
    click.echo("| Benchmark | What | Figure | Target |\n|---|---|---|---|")
    missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="patchlab-", dir="/var/tmp") as scratch:
            for row in BENCHMARKS[name](Path(scratch)):
                click.echo(
                    f"| `{name}` | {row.what} | {row.figure} | {row.target}{', MISSED' * (not row.met)} |"
                )
                missed |= not row.met
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
