"""Prints the tables of docs/method.md. Exits 1 if a target is missed."""

import shutil
from pathlib import Path

import click

from benchmarks.verdicts import labs, modes, scheduled
from benchmarks.verdicts.scenarios import FIRST_LOOK, REFERENCE, SIMULATED, Scenario, Score, Trial, targets

TWO_MODES = "two modes"
SCHEDULED = 50  # So many studies of each kind also go boot by boot through the schedule.
HEADER = (
    "| Judge | Studies | False alarm | All cover | Gate passes "
    "| Detected | False alarm beside | Hours | Hours, changed | Boots |"
    "\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
)


@click.command(help="Measure false alarms, coverage, detection and cost on simulated studies of 24 cells.")
@click.option("--studies", default=2000, show_default=True, type=click.IntRange(1))
@click.option("--seed", default=2018, show_default=True, type=click.IntRange(0))
@click.option(
    "--series",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of real series: CSV files with the columns value, starttime and VM_id.",
)
@click.option("--benchstat", default="benchstat", show_default=True, help="The program, by path or on PATH.")
@click.option(
    "--benchstat-studies",
    default=500,
    show_default=True,
    type=click.IntRange(0),
    help="Give benchstat, which is slow, only the first so many studies; 0 leaves it out.",
)
@click.option("--only", default="", help="Only the scenarios whose names hold this text.")
def main(
    studies: int, seed: int, series: Path | None, benchstat: str, benchstat_studies: int, only: str
) -> None:
    program = shutil.which(benchstat)
    if program is None and benchstat_studies:
        raise click.UsageError(
            f"{benchstat} was not found. Get it with `go install golang.org/x/perf/cmd/benchstat@latest`, "
            "or leave it out with `--benchstat-studies 0`."
        )
    scenarios = [each for each in SIMULATED + (real(series) if series else []) if only in each.name]
    if not scenarios and only not in TWO_MODES:
        raise click.UsageError(f"No scenario's name holds {only!r}.")
    failed = False
    for scenario in scenarios:
        trial = Trial(scenario, scenario.studies * studies, seed)
        scores = trial.ours()
        if scenario.lab is labs.independent or scenario is REFERENCE:
            scores |= trial.other_uses()
        if program and benchstat_studies:
            scores |= trial.benchstat(program, benchstat_studies)
        scores["5% worse"] = trial.score(trial.threshold)
        missed = [
            name
            for name, met in targets(scores).items()
            if not met and (scenario is REFERENCE or name == "false alarms")
        ]
        click.echo(f"### {scenario.name}\n\n{HEADER}")
        click.echo("\n".join(line(name, score) for name, score in scores.items()))
        click.echo(f"\nTargets missed: {', '.join(missed) or 'none'}.\n")
        if scenario is REFERENCE:
            equivalent, passed = trial.at_the_limits()
            click.echo(f"At a loss of just the margin, the worst cell is equivalent in {equivalent:.1%}.")
            click.echo(f"At a loss of just the tolerance, the worst cell passes the gate in {passed:.1%}.\n")
            failed |= bool(missed) or passed > 0.05 or not schedule_agrees(trial)
        failed |= scenario in SIMULATED and "false alarms" in missed
    if only in TWO_MODES:
        failed |= two_modes(5 * studies, seed) > 0.06
    raise SystemExit(failed)


def schedule_agrees(trial: Trial) -> bool:
    plan, count, alike = scheduled.plan_of(FIRST_LOOK, trial.scenario.most), 0, 0
    for figures in (trial.unchanged[:SCHEDULED], trial.changed[:SCHEDULED]):
        for study, rounds in zip(figures, trial.adaptive(figures).rounds.tolist(), strict=True):
            analysis, boots = scheduled.run(plan, study)
            ran = [sum(cell in boot.cells for boot in boots) / 2 for cell in analysis.dataset.cells]
            count, alike = count + 1, alike + (ran == rounds)
    click.echo(
        f"Through the planner, schedule and whole analysis, {alike} of {count} studies ran the same rounds.\n"
    )
    return alike == count


def two_modes(studies: int, seed: int) -> float:
    click.echo(f"### {TWO_MODES}: false alarms in {studies} studies\n")
    click.echo(
        f"| Design | Cells | {' | '.join(map(str, modes.ROUNDS))} |\n|---|{'--:|' * (1 + len(modes.ROUNDS))}"
    )
    worst = 0.0
    for design, cells, rates in modes.grid(studies, seed):
        click.echo(f"| {design} | {cells} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")
        worst = max(worst, *rates)
    return worst


def real(folder: Path) -> list[Scenario]:
    scenarios = []
    for path in sorted(folder.glob("*.csv")):
        try:
            lab = labs.recorded(path)
        except (KeyError, TypeError, ValueError) as error:
            raise click.UsageError(f"{path} is no series of value, starttime and VM_id: {error}") from error
        scenarios += [
            Scenario(path.stem, lab, most=24),
            Scenario(f"{path.stem}, margin 0", lab, most=24, margin=0),
        ]
    if not scenarios:
        raise click.UsageError(f"{folder} holds no CSV file.")
    return scenarios


def line(name: str, score: Score) -> str:
    studies, *rates, boots = score
    shown = " | ".join("" if rate is None else f"{rate:.1%}" for rate in rates)
    return f"| {name} | {studies} | {shown} | {boots:.1f} |"


if __name__ == "__main__":
    main()
