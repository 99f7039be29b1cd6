"""`patchlab gate`."""

from pathlib import Path
from typing import Any

import click

from patchlab.commands._archives import GATE_STATUSES, judged
from patchlab.commands._options import archives_argument, comparing_options, json_option, percent

BRIEF_REASONS = 10


@click.command("gate")
@archives_argument
@click.option(
    "--tolerance", type=percent, help="The loss that every cell must exclude.  [default: the study's, or 5]"
)
@click.option("--accept-confounded", is_flag=True, help="Also judge arms that could not alternate.")
@comparing_options
@json_option
@click.option("--brief", is_flag=True, help="Print the verdict and its first reasons, for a notification.")
def command(
    archives: tuple[Path, ...],
    tolerance: float | None,
    accept_confounded: bool,
    as_json: bool,
    brief: bool,
    **comparing: Any,
) -> None:
    """Give the verdict as an exit status, for CI.

    0 passed, 3 regressed, 4 invalid, 5 inconclusive. The worst of all hosts and cells counts.
    In place of archives it takes the files of other tools, as `compare` does.
    """
    from rich.console import Console

    from patchlab_analysis.archive.gating import gate
    from patchlab_analysis.report import documents, headline, terminal, words

    found = judged(archives, comparing)
    decision = gate(
        *(found if isinstance(found, list) else [found]),
        tolerance=tolerance,
        accept_confounded=accept_confounded,
    )
    for folder, typed in zip(found, archives, strict=True) if isinstance(found, list) else ():
        decision.reasons[:] = (reason.replace(str(folder), str(typed)) for reason in decision.reasons)
    if as_json:
        studies = [documents.analysis(analysis) for analysis in decision.analyses]
        document = {"format": documents.FORMAT, "outcome": decision.outcome, "reasons": decision.reasons}
        click.echo(documents.dumps(document | {"studies": studies}))
    elif brief:
        reasons = [words.plain(reason) for reason in decision.reasons]
        more = [f"And {len(reasons) - BRIEF_REASONS} more."] if reasons[BRIEF_REASONS:] else []
        lines = [f"Gate: {decision.outcome}", headline(decision.analyses), *reasons[:BRIEF_REASONS], *more]
        lines += [f"{words.counted(decision.failed_boots, 'boot')} failed."] if decision.failed_boots else []
        click.echo("\n".join(lines))
    else:
        console = Console()
        for analysis in decision.analyses:
            terminal.show(analysis, console, said=decision.reasons)
        for reason in decision.reasons:
            terminal.say(console, reason)
        terminal.say(console, f"Gate: {decision.outcome}", "bold")
    raise SystemExit(GATE_STATUSES[decision.outcome])
