"""`patchlab run`."""

from pathlib import Path

import click

from patchlab.commands._options import FOLDER, limit_option
from patchlab.errors import ExitStatus


@click.command("run")
@click.argument("study", required=False)
@click.option(
    "-i", "--inventory", help="A name or a path. Default: virtual; for patch-tuesday, the settings'."
)
@click.option("--out", metavar="DIR", type=FOLDER, help="The archive. Default: a new folder under runs/.")
@limit_option
@click.option(
    "--until", metavar="'[YYYY-MM-DD] HH:MM'", help="Begin no round that would end after this local time."
)
@click.option("--rounds", type=int, help="Exactly this many, in place of the study's rounds.")
@click.option("--seed", type=int, help="For the order of arms and cells, in place of the study's.")
@click.option("--null", is_flag=True, help="Run the baseline against itself, to learn the lab's noise floor.")
@click.option("--resume", metavar="DIR", type=FOLDER, help="Go on with the run in this archive.")
@click.option("--or-resume", is_flag=True, help="If --out holds this same run already, go on with it.")
@click.option("--finish", is_flag=True, help="With --resume: measure no more, and seal the archive.")
@click.option(
    "-v", "--verbose", is_flag=True, help="Show the run's log as it grows: each of Ansible's tasks."
)
def command(
    study: str | None,
    inventory: str | None,
    out: Path | None,
    limit: str | None,
    until: str | None,
    rounds: int | None,
    seed: int | None,
    null: bool,
    resume: Path | None,
    or_resume: bool,
    finish: bool,
    verbose: bool,
) -> None:
    """Run a study, and archive and report it."""
    if resume and (out or limit or null or rounds is not None or seed is not None):
        raise click.UsageError(
            "a resumed run keeps its plan: leave out --out, --limit, --rounds, --seed and --null"
        )
    if or_resume and not out:
        raise click.UsageError("--or-resume needs --out DIR")
    if not resume and (finish or not study):
        raise click.UsageError(
            "give a STUDY, or --resume DIR" if not finish else "--finish needs --resume DIR"
        )

    from datetime import datetime

    from patchlab.run import budget, host_runner, progress, session, start
    from patchlab.updates.study import inventory_for
    from patchlab.updates.trials import recorded
    from patchlab_analysis.comparisons import Verdict
    from patchlab_analysis.records.folder import Archive
    from patchlab_analysis.report import headline, terminal

    ends = budget.deadline(until, datetime.now()) if until else None
    log = progress.LastingConsole(stderr=True)
    if verbose:
        host_runner.LOG.setLevel("INFO")
        host_runner.LOG.addHandler(progress.Echo(log))
    chosen = inventory or inventory_for(study, "virtual")
    if or_resume and out and Archive(out).run_file.exists():
        resume, inventory = out, chosen
        start.require_same_request(out, study or "", chosen, limit, seed=seed, null=null, rounds=rounds)
    if resume:
        opened = start.resumed(resume, study, inventory, finish)
    else:
        opened = start.new(study or "", chosen, out, limit, seed=seed, null=null, rounds=rounds)
    with opened as run, recorded(run.archive):
        if finish:
            session.release(run, log)
        else:
            session.measure(run, ends, log)
        analysis = session.conclude(run.archive)

    console = progress.LastingConsole()
    console.print()
    terminal.show_run(run.plan.record, analysis, console)
    terminal.say(console, headline([analysis]), "bold")
    console.out(
        f"Archive  {run.archive.root}\nSummary  {run.archive.report_folder / 'summary.html'}\n"
        f"Report   {run.archive.report_folder / 'report.html'}",
        highlight=False,
    )
    if any(comparison.verdict == Verdict.INVALID for comparison in analysis.comparisons):
        raise SystemExit(ExitStatus.INVALID)
