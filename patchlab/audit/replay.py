"""Runs the schedule and the stopping rule again, and holds each host's boots against what they ask for."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from patchlab.plan.model import Plan
from patchlab.run.budget import Budget
from patchlab.run.schedule import Schedule, Step, decided_cells, schedule_of
from patchlab_analysis.archive.boots import where
from patchlab_analysis.audit.findings import Finding, failed, note
from patchlab_analysis.records import endings
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import BootRecord


class Replay:
    def __init__(self, archive: Archive, plan: Plan, host: str) -> None:
        self.archive, self.plan, self.host = archive, plan, host
        self.boots, self.ending = archive.boots(host), endings.read(archive, host)
        self.one_way = {arm.name for arm in plan.record.arms if arm.one_way}
        self.seen: list[BootRecord] = []
        self.decided: dict[int, set[str]] = {}  # By look.

    def findings(self) -> Iterator[Finding]:
        if not self.ending:
            yield failed(f"{self.host}: the record of why it stopped is missing")
        elif self.ending.boots != len(self.boots):
            yield failed(f"{self.host} ended after {self.ending.boots} boots, and has {len(self.boots)}")
        if objection := self._follow() or self._stopped_for_no_reason():
            yield failed(f"{self.host}: {objection}")
        elif self._next(_always) or self._cut_a_block():
            yield note(self._why_early())
        yield from self._out_of_turn()

    def _out_of_turn(self) -> Iterator[Finding]:
        # Before an interruption, a round's boots ran in their turn. Afterwards they began again.
        in_turn = sorted(self.seen, key=lambda boot: boot.sequence)
        restart = {boot.round: boot.sequence for boot in in_turn if boot.status == "void"}
        for boot in self.seen:
            is_early = boot.sequence < restart.get(boot.round, 0)
            if boot.status == "measured" and is_early and boot.arm not in self.one_way:
                yield failed(f"{self.host}: {where(boot)} is kept, though a later boot of its round is void")
        for earlier, later in pairwise(b for b in self.seen if b.sequence > restart.get(b.round, 0)):
            if later.sequence < earlier.sequence:
                yield failed(f"{self.host}: {where(later)} began before {where(earlier)}, out of its turn")
            elif later.started.timestamp() < earlier.started.timestamp():
                yield note(f"{self.host}: the controller's clock was set back before {where(later)}.")

    def _follow(self) -> str | None:
        left = {(boot.round, boot.arm, boot.attempt): boot for boot in self.boots}
        while left:
            # A run that is short of time finishes the rounds that it has begun, and begins no other.
            steps = [step for step in (self._next(_always), self._next(_one_boot)) if step]
            step = next((s for s in steps if (s.round, s.arm, s.attempt) in left), None)
            if not steps:
                return f"{where(left[min(left)])} is more than the schedule asks for"
            if not step:
                return f"{_named(steps[0])} is missing, and later boots are there"
            self.seen.append(boot := left.pop((step.round, step.arm, step.attempt)))
            if boot.cells != step.cells:
                return f"{where(boot)} has other cells, or another order, than the seed and the looks give"
        return None

    def _stopped_for_no_reason(self) -> str | None:
        if self.ending and self.ending.reason == "done" and (step := self._next(self._budget.affords)):
            return f"{_named(step)} is missing: the run was not over without it"
        return None

    def _cut_a_block(self) -> bool:
        complete = self._rounds == self.plan.record.looks[-1] or self._schedule.out
        return bool(self.one_way) and not complete

    def _why_early(self) -> str:
        stopped = f"{self.host} stopped early, in round {self._rounds} of {self.plan.record.looks[-1]}."
        if self.plan.hours and not self._next(self._budget.affords):
            return f"{stopped} The study's budget had no room for more."
        given_up = self.ending and self.ending.reason == "given up"
        excuse = "it was given up, and sealed with `--finish`" if given_up else "`--until` ended it"
        return f"{stopped} The archive says that {excuse}. Whoever sealed it could also have dropped rounds."

    @property
    def _rounds(self) -> int:
        return max((boot.round for boot in self.seen), default=0)

    @property
    def _budget(self) -> Budget:
        return Budget(self.plan, self.host, self.seen, None)

    @property
    def _schedule(self) -> Schedule:
        return schedule_of(self.plan.record)(self.plan, self.host, self.seen, self.archive)

    def _next(self, affordable: Callable[[int], bool]) -> Step | None:
        return self._schedule.next_step(affordable, self._decided)

    def _decided(self) -> set[str]:
        if self._rounds not in self.decided:
            self.decided[self._rounds] = decided_cells(self.archive, self.host, self._rounds)
        return self.decided[self._rounds]


def _always(boots: int) -> bool:
    return True


def _one_boot(boots: int) -> bool:
    return boots == 1


def _named(step: Step) -> str:
    return f"round {step.round}, arm {step.arm}" + (f", attempt {step.attempt}" if step.attempt > 1 else "")
