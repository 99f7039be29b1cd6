"""One change to a BIOS: stage it, restart, wait for the job, and read the current values back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from .bmc import Attributes, BiosError, BiosRefusedError, BiosState, Bmc, BmcJob, BusyError, listed
from .power import Power
from .waiting import insist

T = TypeVar("T")
_SHUTDOWN_SECONDS = 300
_RETRY_SECONDS = 120


@dataclass
class Firmware:
    bmc: Bmc
    timeout: float
    warn: Callable[[str], None]
    job_queue: str = ""
    before_start: Callable[[], None] = lambda: None

    def ask(self, question: Callable[[], T]) -> T:
        return insist(question, min(self.timeout, _RETRY_SECONDS))

    def read(self) -> BiosState:
        return self.ask(self.bmc.read)

    def change(self, wanted: Attributes) -> None:
        try:
            insist(lambda: self.bmc.stage(wanted), self.timeout)
            self.apply(wanted)
        except BiosError:
            self._take_back(wanted)
            raise

    def apply(self, staged: Attributes) -> None:
        complaint = self.read().complaint
        if self.job_queue:
            self._run_job()
        else:
            self._restart()
        insist(lambda: self._read_back(staged, complaint), self.timeout)

    def _run_job(self) -> None:
        """Dell applies nothing without a job."""
        try:
            name = self.ask(lambda: self.bmc.create_job(self.job_queue))
        except BiosRefusedError:
            # There can be only one, and an interrupted run may have made it.
            if not (made := self.ask(lambda: self.bmc.unfinished_job(self.job_queue))):
                raise
            name = made.id
        job = self._await_job(name, lambda job: job.state not in ("New", "Scheduling"))
        if not job.finished and job.state != "Running":  # Never cut the power under a running job.
            self._restart()
        job = self._await_job(name, lambda job: job.finished)
        if job.state != "Completed":
            raise BiosRefusedError(f"the BIOS job {name} ended as {job.state}: {job.message}")

    def _await_job(self, name: str, is_ready: Callable[[BmcJob], bool]) -> BmcJob:
        def look() -> BmcJob:
            if not is_ready(job := self.bmc.job(self.job_queue, name)):
                raise BusyError(f"the BIOS job {name} is still {job.state}")
            return job

        return insist(look, self.timeout)

    def _restart(self) -> None:
        """Off and on, since iDRAC7 has no graceful restart, and a restart cannot be watched."""
        power = Power(self.bmc, self.timeout, self.warn)
        power.shut_down(min(self.timeout, _SHUTDOWN_SECONDS))
        self.before_start()
        power.switch("On")

    def _read_back(self, wanted: Attributes, old_complaint: str) -> None:
        now = self.bmc.read()
        wrong = {name: now.current.get(name) for name in wanted if now.current.get(name) != wanted[name]}
        if wrong and now.complaint not in ("", old_complaint):
            rejected = {name: wanted[name] for name in wrong}
            raise BiosRefusedError(f"the BIOS rejected {listed(rejected)}: {now.complaint}")
        if now.pending:
            raise BusyError(f"{listed(now.pending)} is still pending")
        if wrong:
            raise BusyError(f"the BIOS still has {listed(wrong)}, and nothing is pending")

    def _take_back(self, wanted: Attributes) -> None:
        """What stays pending would strike at some later boot."""
        with suppress(BiosError):
            now = self.bmc.read()
            if left := {name: now.current[name] for name in wanted if name in now.pending}:
                self.bmc.stage(left)
