"""All that a stranger's study would do to this lab, and the question whether it may."""

import shlex
import sys
from collections.abc import Iterator

import click

from patchlab.audit.archived import Archived
from patchlab.inventory import Inventory
from patchlab.patches import cache
from patchlab.plan.model import Plan
from patchlab.plan.text import describe
from patchlab.reproduce import inputs
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import folder_name
from patchlab_analysis.report.words import UNPRINTABLE


def briefing(archived: Archived, plan: Plan, inventory: Inventory) -> str:
    """The plan comes last, since it ends with the disks that are erased."""
    sections = {
        "The study's own commands. On a managed host they run with full rights": _commands(archived, plan),
        "The study's own programs, which those commands can run. Their contents are not shown": _programs(
            plan
        ),
        "The study's own job files": _job_files(archived),
        "The study's own job templates. Their jobs can run anything, and write to any disk": _templates(plan),
        "Patch files, installed with full rights": _patches(plan),
        "Packages that the hosts need, installed where a host is managed": _listed(
            sorted({*plan.packages, *plan.generators})
        ),
        "Tools that Windows hosts need": _listed(plan.windows_tools),
        "Images that are built first": _listed(inputs.unbuilt_images(plan, inventory)),
    }
    bodies = {title: "\n".join(f"  {line}" for line in lines) for title, lines in sections.items()}
    parts = [f"{title}\n{body}" for title, body in bodies.items() if body]
    return visible("\n\n".join([*parts, describe(plan, all_jobs=True)]))


def visible(text: str) -> str:
    """Spell out what a terminal would act on: a carriage return or an escape could hide a command."""
    return UNPRINTABLE.sub(lambda found: found[0] if found[0] in "\n\t" else ascii(found[0])[1:-1], text)


def ask(yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(
            "Nothing was run: there is no terminal to ask on. To consent to the above, add --yes."
        )
    if not click.confirm("Run all of this?", default=False, err=True):
        raise InputError("Nothing was run.")


def _listed(names: list[str]) -> list[str]:
    return [", ".join(names)] if names else []


def _commands(archived: Archived, plan: Plan) -> Iterator[str]:
    ours = {name for name, each in archived.study.workloads.items() if not each.workload.runs_own_commands}
    cells = {cell.id for cell in plan.record.cells if cell.parameters.get("matrix") not in ours}
    jobs = (job for arm in plan.arms.values() for cell, job in arm.jobs.items() if cell in cells)
    commands = (
        shlex.join([*(f"{name}={value}" for name, value in job.environment.items()), *argv])
        for job in jobs
        for argv in (job.setup, job.argv, job.check)
        if argv
    )
    for command in dict.fromkeys(commands):
        yield from _quoted(command)


def _programs(plan: Plan) -> list[str]:
    found = (
        each for arm in plan.arms.values() for job in arm.jobs.values() for each in job.asked.programs.items()
    )
    return [f"{name}, SHA-256 {sha256}" for name, sha256 in dict.fromkeys(found)]


def _job_files(archived: Archived) -> Iterator[str]:
    workloads = {folder_name(name): each.workload for name, each in archived.study.workloads.items()}
    for file in archived.job_files:
        yield f"{file.parent.name}/{file.name}:"
        yield from _quoted(workloads[file.parent.name].text_to_show(file))


def _templates(plan: Plan) -> Iterator[str]:
    for name, text in plan.templates.items():
        yield f"{name}:"
        yield from _quoted(text)


def _quoted(text: str) -> Iterator[str]:
    return (f"| {line}" for line in text.rstrip("\n").split("\n"))


def _patches(plan: Plan) -> Iterator[str]:
    for name, file in inputs.patch_files(plan):
        source = "in your cache" if cache.has(file.sha256) else f"to be fetched from {file.url or 'apt'}"
        yield f"{name}: {file.name}, SHA-256 {file.sha256}, {source}"
