"""Drives every host through its boots. Each has a thread, and none waits for another."""

import select
import shlex
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from patchlab.errors import LabError
from patchlab.run.attempt import STAGING
from patchlab.run.budget import Budget
from patchlab.run.host_runner import HostRunner
from patchlab.run.progress import Progress
from patchlab.run.schedule import decided_cells, schedule_of
from patchlab_analysis.archive.figures import search
from patchlab_analysis.errors import InputError
from patchlab_analysis.records import endings
from patchlab_analysis.records.folder import folder_name
from patchlab_analysis.records.run import BootRecord

MOST_FAILURES_IN_A_ROW = 4
_POLL_SECONDS = 0.2
# Enter must not be taken for another host's answer.
_keyboard = threading.Lock()


def drive_all(
    runners: Sequence[HostRunner], progress: Progress, ends_at: float | None, seconds_apart: float = 0
) -> list[str]:
    """Return the hosts that were set aside. `ends_at` is on the monotonic clock."""
    peers = {
        each.host.name: each.host.peer.host for each in runners if each.host.peer and each.plan.generators
    }
    with ThreadPoolExecutor(len(runners)) as threads:
        finished = {}
        for place, runner in enumerate(runners):
            runner.stop.wait(seconds_apart if place else 0)
            finished[runner.host.name] = threads.submit(_drive, runner, progress, ends_at, peers)
    return [name for name, done in finished.items() if not done.result()]


def _drive(runner: HostRunner, progress: Progress, ends_at: float | None, peers: dict[str, str]) -> bool:
    """`peers` has the peer of each host that is still at work."""
    name, is_done = runner.host.name, False
    try:
        runner.recover(progress.say)
        _boots(runner, progress, ends_at, peers)
        is_done = True
    except (InputError, LabError, OSError) as error:
        if not runner.stop.is_set():
            progress.say(f"{name}: set aside: {error}")
    finally:
        peers.pop(name, None)
        runner.release(progress.say, may_restart=is_done)
        progress.end(name)
    return is_done and not runner.is_held


def _boots(runner: HostRunner, progress: Progress, ends_at: float | None, peers: dict[str, str]) -> None:
    plan, name = runner.plan, runner.host.name
    _void_half_pairs(runner, progress)
    boots = runner.archive.boots(name)
    given_up: set[str] = set()
    provisioned, done_by_hand = False, ""
    failures: list[str] = []  # The arms of the boots that have failed since the last that did not.
    while not runner.stop.is_set():
        schedule = schedule_of(plan.record)(plan, name, boots, runner.archive)
        news = {
            arm: f"{why}. {arm} is invalid, and is not booted again."
            for arm, why in schedule.unmatched.items()
        }
        news |= {
            arm: f"{arm} is not applicable on this host: {why}."
            for arm, why in schedule.not_applicable.items()
        }
        for arm in sorted(news.keys() - given_up):
            progress.say(f"{name}: {news[arm]}")
            given_up.add(arm)
        turns = list(peers.values()).count(peers[name]) if name in peers else 1
        budget = Budget(plan, name, boots, ends_at and (ends_at - time.monotonic()) / turns)
        decided = cache(partial(_decided, runner, progress))
        step = schedule.next_step(budget.affords, decided)
        remaining = len(pending := schedule.pending(plan.record.looks[-1]))
        if step is None:
            has_blocks = any(arm.one_way for arm in plan.record.arms)  # A short one cannot be made up for.
            is_open = bool(remaining and (has_blocks or schedule.next_step(lambda _: True, decided)))
            if hurried := is_open and not budget.affords(remaining):
                progress.say(f"{name}: no time for another round after {len(schedule.begun)}")
            endings.record(runner.archive, name, "out of time" if hurried else "done")
            return
        if not provisioned:
            progress.provisioning(name)
            runner.provision([arm for _, arm in pending])
            provisioned = True
            continue  # That took time, so ask the budget again.
        if (request := plan.arms[step.arm].by_hand) and (request != done_by_hand or failures):
            _await_operator(runner, progress, f"{name}: to reach {step.arm}: {request}", ends_at)
            if runner.stop.is_set():
                return
            done_by_hand = request
        progress.begin(name, step, remaining, min(budget.seconds_for(remaining), budget.seconds_left))
        if boot := runner.boot(step, _peaks(runner, boots), power_cycle=bool(failures)):
            progress.report(boot, boots)
            boots.append(boot)
            failures = [*failures, boot.arm] if boot.status == "failed" else []
        # An arm that never boots can end one round and begin the next, which says nothing against the host.
        if len(failures) >= MOST_FAILURES_IN_A_ROW + (len(set(failures)) == 1):
            raise LabError(f"{len(failures)} boots failed in a row")


def _void_half_pairs(runner: HostRunner, progress: Progress) -> None:
    """Their partners would come much later, perhaps on another install. No figure is read for this."""
    plan, name, archive = runner.plan, runner.host.name, runner.archive
    for boot in schedule_of(plan.record)(plan, name, archive.boots(name), archive).half_pairs():
        archive.make_void(boot, "the run was interrupted before its round was whole")
        progress.say(
            f"{name} round {boot.round}, {boot.arm}: its round was interrupted, so it is measured again"
        )


def _decided(runner: HostRunner, progress: Progress) -> set[str]:
    name = runner.host.name
    cells = decided_cells(runner.archive, name)
    progress.say(f"{name}: {len(cells)} of {len(runner.plan.record.cells)} cells are decided")
    return cells


def _peaks(runner: HostRunner, boots: list[BootRecord]) -> dict[str, str]:
    searched = (cell for cell in runner.plan.record.cells if cell.candidates)
    return {cell.id: best for cell in searched if (best := search(runner.archive, boots, cell).best)}


def _await_operator(runner: HostRunner, progress: Progress, request: str, ends_at: float | None) -> None:
    """Return once the answer's file appears, Enter is pressed or the run is stopped."""
    if runner.host.power != "always-on":
        runner.power_off()
        request += "\nThe host is switched off, and patchlab will switch it on."
    answer = runner.archive.root / STAGING / f"{folder_name(runner.host.name)}+done"
    answer.parent.mkdir(parents=True, exist_ok=True)
    answer.unlink(missing_ok=True)
    typed = bool(sys.stdin and sys.stdin.isatty()) and _keyboard.acquire(blocking=False)
    try:
        while typed and _entered():
            pass  # What was typed before the request is no answer to it.
        command = f"touch {shlex.quote(str(answer.absolute()))}"
        progress.awaiting(
            runner.host.name, f"{request}\nWhen that is done, {'press Enter, or ' * typed}run: {command}"
        )
        while not (answer.exists() or runner.stop.wait(_POLL_SECONDS) or (typed and _entered())):
            if ends_at and time.monotonic() > ends_at:
                raise LabError("time ran out while waiting for an operator")
    finally:
        if typed:
            _keyboard.release()


def _entered() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline())
