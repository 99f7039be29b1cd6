"""`patchlab history`."""

from pathlib import Path

import click

from patchlab.commands._options import FOLDER, PATH, json_option
from patchlab_analysis.errors import InputError


@click.command("history")
@click.argument("address", metavar="STORE")
@click.argument("archives", metavar="[ARCHIVE]...", nargs=-1, type=PATH)
@click.option(
    "--out",
    metavar="DIR",
    type=FOLDER,
    default="patchlab-history",
    show_default=True,
    help="Receives the site and the index.",
)
@json_option
def command(address: str, archives: tuple[Path, ...], out: Path, as_json: bool) -> None:
    """Show trends and change points across runs.

    STORE is a folder or s3://BUCKET/PREFIX. Each ARCHIVE is added to it first.
    """
    from dataclasses import asdict

    from patchlab.processes import exclusive
    from patchlab_analysis.history import index, site, trends
    from patchlab_analysis.history.store import Store
    from patchlab_analysis.ownership import require_ours
    from patchlab_analysis.report import FORMATS, checked, documents, words

    checked(FORMATS, out)
    require_ours(out / name for name in ("index.html", "report.css", "index.sqlite"))
    store = Store(address)
    refused = []
    for archive in archives:
        try:
            name, new = store.add(archive)
        except InputError as error:  # A night's other archives must still reach the store.
            refused.append(str(error))
        else:
            click.echo(f"Stored {name}" if new else f"{name} was stored already", err=True)
    if refused:
        raise InputError("\n".join(refused))
    out.mkdir(parents=True, exist_ok=True)
    with exclusive(out, wait=True), index.opened(out / "index.sqlite") as indexed:
        unreadable = indexed.update(store, out)
        runs, series = indexed.runs(), indexed.series()
        judged = [(points, trends.findings(points, len(series))) for points in series]
        misdated = {name: why for points in series for name, why in trends.misdated(points).items()}
        warnings = [f"{name} is left out: {why}" for name, why in unreadable.items()]
        warnings += [f"{name} {why}. Their series get no step or creep." for name, why in misdated.items()]
        site.write(out, runs, judged, warnings)
    for warning in warnings:
        click.echo(words.plain(f"warning: {warning}"), err=True)
    findings = [finding for _, found in judged for finding in found]
    if as_json:
        listed = [asdict(finding) for finding in findings]
        doubts = {"unreadable": unreadable, "misdated": misdated}
        click.echo(documents.dumps({"runs": len(runs), "findings": listed, **doubts}))
        return
    for each in findings:
        what = f"{each.kind} of {words.percent(each.change)}, {'worse' if each.worse else 'better'}"
        what += ", confounded" if each.confounded else ""
        when = f"{each.since[:10]} to {each.until[:10]}"
        blamed = f": {words.listed(each.patches, 3)}" if each.patches else ""
        click.echo(words.plain(f"{each.host}, {each.study}, {each.arm}, {each.cell}: {what}, {when}{blamed}"))
    click.echo(f"{words.counted(len(runs), 'run')}. Wrote {click.format_filename(out / 'index.html')}")
