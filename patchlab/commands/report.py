"""`patchlab report`."""

from pathlib import Path
from typing import Any

import click

from patchlab.commands._archives import judged
from patchlab.commands._options import PATH, archives_argument, comparing_options, json_option


@click.command("report")
@archives_argument
@click.option(
    "--out",
    metavar="DIR",
    type=PATH,
    default="patchlab-report",
    show_default=True,
    help="The folder to write to. It cannot be inside a sealed archive.",
)
@click.option(
    "--format",
    "formats",
    metavar="NAME",
    multiple=True,
    help="html, summary, markdown, csv, json, junit or gobench. Repeat it, or use commas. Default: all.",
)
@comparing_options
@json_option
def command(
    archives: tuple[Path, ...], out: Path, formats: tuple[str, ...], as_json: bool, **comparing: Any
) -> None:
    """Write one report on the archives, from their raw output.

    In place of archives it takes the files of other tools, as `compare` does.
    """
    from rich.console import Console

    from patchlab_analysis import stats
    from patchlab_analysis.archive.checked import load_checked
    from patchlab_analysis.report import FORMATS, checked, exports, headline, terminal, write_studies
    from patchlab_analysis.report.study import named

    wanted = checked([name.strip().lower() for names in formats for name in names.split(",")] or FORMATS, out)
    distinct = list({path.resolve(): path for path in archives}.values())
    if isinstance(found := judged(distinct, comparing), list):
        loaded = [load_checked(folder, profiles=True) for folder in found]
        studies = named([(evidence, stats.analyse(evidence.dataset)) for evidence in loaded])
    else:
        studies = named([(None, found)])
    written = write_studies(studies, out, wanted)

    console, errors = Console(), Console(stderr=True)
    if as_json:
        click.echo(exports.as_json(studies), nl=False)
    else:
        for study in studies:
            terminal.say(console, study.name, "bold underline")
            if study.evidence:
                terminal.show_run(study.evidence.run, study.analysis, console)
            else:
                terminal.show(study.analysis, console)
            console.print()
        terminal.say(console, headline([study.analysis for study in studies]), "bold")
    for path, study in zip(distinct, studies, strict=False):
        for warning in study.warnings:
            terminal.say(errors, f"warning: {path}: {warning}", "bold")
    for path in written.values():
        click.echo(f"Wrote {click.format_filename(path)}", err=as_json)
