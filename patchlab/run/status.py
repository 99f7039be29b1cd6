"""What runs are doing, from the controller's own files. No host is contacted."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from patchlab.plan.model import Plan
from patchlab.processes import Holder, is_held
from patchlab.run import inputs
from patchlab.run.attempt import Stage, holder_file
from patchlab.run.schedule import Step
from patchlab_analysis import stats
from patchlab_analysis.archive import evidence
from patchlab_analysis.archive.checked import load_checked
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.disk import partial_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive, read_record

State = Literal["running", "interrupted", "sealed"]
MEASURING = "Measure"  # The name of Ansible's task.


class Activity(BaseModel):
    """What a host's loop last said that it was doing."""

    doing: str
    step: Step | None = None
    task: str | None = None  # Ansible's, while provisioning.
    provisioning_since: datetime | None = None
    measuring_since: datetime | None = None
    ends_by: datetime | None = None  # If no cell stops early.

    def save(self, stage: Stage) -> None:
        with suppress(OSError):  # A full disk is the run's own to report.
            stage.activity.parent.mkdir(exist_ok=True)
            # Not flushed: it is of no use after a crash, and the disk may be one that is being measured.
            with partial_of(stage.activity) as partial:
                partial.write_text(self.model_dump_json(), encoding="utf-8")
                partial.replace(stage.activity)


@dataclass(frozen=True)
class HostStatus:
    host: str
    boots: int
    doing: str
    round: int | None = None
    arm: str | None = None
    cell: str | None = None  # By the planned times, since nothing asks a host that is measuring.
    seconds_left: int | None = None
    is_held: bool = False
    task: str | None = None
    seconds_provisioning: int | None = None


@dataclass(frozen=True)
class RunStatus:
    archive: Archive
    plan: Plan
    state: State
    holder: Holder | None
    hosts: list[HostStatus]
    addresses: dict[str, str] = field(repr=False)

    def results(self) -> Analysis | None:
        """Of a sealed archive only through its checks. None until a round has been measured."""
        root = self.archive.root
        found = load_checked(root, own=True, profiles=True) if self.state == "sealed" else evidence.load(root)
        return stats.analyse(found.dataset) if found.dataset.samples else None


def known_archives() -> list[Path]:
    """This user's unfinished runs, wherever they are, and all that is in ./runs."""
    found = {
        folder.resolve(): folder for folder in [*inputs.unfinished_runs().values(), *Path("runs").glob("*")]
    }
    return sorted((folder for folder in found.values() if Archive(folder).run_file.is_file()), key=_started)


def _started(folder: Path) -> float:
    return Archive(folder).run_file.stat().st_mtime


def status_of(folder: Path) -> RunStatus:
    archive = Archive(folder)
    plan = inputs.stored_plan(archive)
    state: State = "sealed" if archive.sealed else "running" if is_held(folder) else "interrupted"
    hosts = [_of_host(archive, plan, name, state) for name in plan.hosts]
    addresses = inputs.unpublished(plan).addresses
    return RunStatus(archive, plan, state, Holder.read(holder_file(archive)), hosts, addresses)


def _of_host(archive: Archive, plan: Plan, name: str, state: State) -> HostStatus:
    stage, boots = Stage(archive, name), len(archive.boots(name))
    if ending := stage.last_ending(boots):
        return HostStatus(name, boots, ending.reason)
    held = stage.held.exists()
    try:
        now = read_record(Activity, stage.activity)
    except InputError:
        return HostStatus(name, boots, "starting" if state == "running" else "not begun", is_held=held)
    number, arm = (now.step.round, now.step.arm) if now.step else (None, None)
    if state != "running":
        return HostStatus(name, boots, "stopped", number, arm, is_held=held)
    if now.provisioning_since:
        spent = round((datetime.now(UTC) - now.provisioning_since).total_seconds())
        return HostStatus(name, boots, now.doing, is_held=True, task=now.task, seconds_provisioning=spent)
    left = max(0, round((now.ends_by - datetime.now(UTC)).total_seconds())) if now.ends_by else None
    cell = _cell(plan, name, boots, now)
    return HostStatus(name, boots, now.doing, number, arm, cell, left, held or now.doing != "released")


def _cell(plan: Plan, host: str, boots: int, now: Activity) -> str | None:
    if not (now.step and now.measuring_since):
        return None
    passed = (datetime.now(UTC) - now.measuring_since).total_seconds() - plan.hosts[host].conditioning_seconds
    passed -= 0 if boots else plan.hosts[host].once_seconds
    for cell in now.step.cells:
        if (passed := passed - plan.arms[now.step.arm].jobs[cell].seconds) < 0:
            return cell
    return now.step.cells[-1]
