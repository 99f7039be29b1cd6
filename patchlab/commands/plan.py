"""`patchlab plan`."""

import json
from pathlib import Path

import click

from patchlab.commands._archives import archive_folder
from patchlab.commands._options import PATH, json_option, limit_option


@click.command("plan")
@click.argument("name", metavar="STUDY")
@click.option(
    "-i", "--inventory", help="A name or a path. Default: the one named like the study, else virtual."
)
@limit_option
@click.option("--null", is_flag=True, help="Plan the baseline against itself.")
@click.option("--jobs", is_flag=True, help="Show every cell's job, however many there are.")
@click.option("--noise", metavar="ARCHIVE", type=PATH, help="A null run or an earlier run, to forecast by.")
@json_option
def command(
    name: str,
    inventory: str | None,
    limit: str | None,
    null: bool,
    jobs: bool,
    noise: Path | None,
    as_json: bool,
) -> None:
    """Show what a run would do, cost and erase. Needs no host."""
    from patchlab import paths
    from patchlab.inventory import load_inventory
    from patchlab.plan.forecast import forecast, noise_in
    from patchlab.plan.planner import make_plan
    from patchlab.plan.summary import summarise
    from patchlab.plan.text import describe
    from patchlab.study.loader import load_study
    from patchlab.updates.study import inventory_for
    from patchlab_analysis import stats
    from patchlab_analysis.archive.checked import load_checked
    from patchlab_analysis.errors import InputError

    path = paths.find("study", name, paths.studies())
    study = load_study(path)
    usual = path.stem if path.stem in paths.inventories() else "virtual"
    lab = load_inventory(inventory or inventory_for(name, usual), limit)
    plan = make_plan(study, lab.hosts, null=null)
    earlier = stats.analyse(load_checked(archive_folder(noise)).dataset) if noise else None
    likely = {host: forecast(plan, host, noise_in(earlier, host) if earlier else {}) for host in plan.hosts}
    if noise and not any(cell.measured for each in likely.values() for cell in each.cells):
        raise InputError(f"{noise} gives the noise of none of this study's cells. Try `patchlab run --null`.")
    if as_json:
        click.echo(json.dumps({"inventory": str(lab.path)} | summarise(plan, likely)))
    else:
        click.echo(f"Inventory {lab.path}\n{describe(plan, jobs, likely, lab.hardware)}")
