"""One host's side of a run: the playbooks that provision it, boot it and release it."""

import json
import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from patchlab import expiry, paths
from patchlab.errors import LabError
from patchlab.inventory import Host
from patchlab.plan.model import Plan
from patchlab.playbooks import Failure, play
from patchlab.run import inputs, preflight, variables
from patchlab.run.attempt import Attempt, Stage, outcome
from patchlab.run.batch import batch, longest_seconds, programs_for
from patchlab.run.budget import planned_seconds
from patchlab.run.images import Source
from patchlab.run.peer import PeerRunner
from patchlab.run.schedule import Step
from patchlab.run.variables import Variables
from patchlab_analysis.archive.matching import matched
from patchlab_analysis.archive.proofs import BOOT_ID
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import BootRecord
from patchlab_analysis.report.words import plain

LOG = logging.getLogger(__name__)

# What roles add to a proof. A later playbook cannot find these again.
_KNOWN = ("bios.", "boot.", "install.")
_BMC_ALONE = {"preflight_is_up": False}
_SPARE_BYTES = 16 * 2**20


@dataclass
class HostRunner:
    archive: Archive
    plan: Plan
    host: Host
    inventory: Path
    sources: dict[str, Source] = field(default_factory=dict)
    stop: threading.Event = field(default_factory=threading.Event)
    on_task: Callable[[str], None] = lambda name: None
    _holds_output: bool = False  # The controller had no room for it.
    _is_untouched: bool = False
    _has_failed: bool = False  # The playbook of its last boot.

    @property
    def _stage(self) -> Stage:
        return Stage(self.archive, self.host.name)

    @cached_property
    def _peer(self) -> PeerRunner | None:
        if not (self.host.peer and self.plan.generators):
            return None
        given = variables.of_host(self.plan, self.host)
        given["provision_packages"] = self.plan.generators
        # It listens for as long as its lease, and the first boot may fill a drive before it calls.
        given["lease_seconds"] += round(2 * self.plan.hosts[self.host.name].once_seconds)
        given["proof_salt"] = inputs.unpublished(self.plan).salt
        return PeerRunner(self.host.peer.host, self.inventory, self._stage.folder / "peer", given, self._log)

    def provision(self, pending: list[str]) -> None:
        """Each slot's install and tools, and the preflight. `pending` has the arm of each boot that is left.

        Patches and BIOS settings wait for their boot: some are one-way.
        """
        self._require_room()
        inputs.require_same_roles(self.archive, [self.host])
        checks = preflight.of_plan(self.plan, self.host, len(pending), dict.fromkeys(pending))
        an_arm_of = {}
        for arm in self.plan.arms:
            install = self.plan.install(self.host, arm)
            if not (install and install.each_boot):
                an_arm_of[install.slot if install else 0] = arm
        # Its OS is inspected once it is provisioned, since it may be off or about to be replaced.
        has_bmc = self.host.power in ("redfish", "ipmi", "command") or "preflight_bios" in checks
        if has_bmc and (failure := self._play("preflight.yml", checks | _BMC_ALONE, self.stop)):
            self._is_untouched = not self._stage.held.exists()
            raise LabError(f"the preflight failed: {failure.message}")
        for arm in an_arm_of.values():
            given = checks | variables.of_install(self.plan, self.host, arm, self.sources)
            given["arm_os"] = self.plan.arms[arm].os
            failure = self._play("provision.yml", given, self.stop)
            if failure and failure.unreachable and self._may_cut_power():
                failure = self._play("provision.yml", given | {"power_state": "restarted"}, self.stop)
            if failure:
                raise LabError(f"provisioning failed: {failure.message}")
        self._stage.held.parent.mkdir(exist_ok=True)
        self._stage.held.touch()

    def power_off(self) -> None:
        if failure := self._play("power.yml", {"power_state": "off"}, self.stop):
            raise LabError(f"it could not be switched off: {failure.message}")

    @property
    def is_held(self) -> bool:
        """Whether it may still be in an arm. A guest's arm ends with the run."""
        return self.host.managed and not self.host.is_guest and self._stage.held.exists()

    def release(self, warn: Callable[[str], None], *, may_restart: bool = False) -> None:
        if self._is_untouched:
            return
        if self._peer and (lost := self._peer.release()):
            warn(f"{self.host.name}: its peer {self._peer.name} was not released: {lost.message}")
        if self._holds_output:
            warn(f"{self.host.name}: stays in its arm, and keeps its last boot until the run is resumed")
            return
        try:
            if self.host.is_guest and self.stop.is_set() and self._stage.held.exists():
                self._play("power.yml", {"power_state": "off"}, stop=None)  # Else it ends with this process.
                return  # The run goes on holding its disks.
            skipped_roles = self._skipped_roles
            given = {"measure_run": self.plan.record.id}
            failure = self._play("release.yml", given, stop=None)
            may_have_hung = self._has_failed and failure and failure.unreachable
            if may_have_hung and may_restart and self.is_held and self._may_cut_power():
                self._play("power.yml", {"power_state": "restarted"}, self.stop)
                failure = self._play("release.yml", given, stop=None)
            if not failure or failure.refused:  # Refused, it may be another run's by now.
                self._stage.held.unlink(missing_ok=True)
            is_ours = not (failure and (failure.refused or failure.unreachable))
            if skipped_roles and (
                unfinished := self._play("cut_short.yml", {}, stop=None) if is_ours else failure
            ):
                warn(f"{self.host.name}: its roles of after_measuring did not finish: {unfinished.message}")
        except (LabError, OSError) as error:
            failure = Failure(str(error))
        if failure:
            warn(f"{self.host.name}: not released, so it may still be in its last arm: {failure.message}")

    @property
    def _skipped_roles(self) -> bool:
        """Whether the last boot may have ended before the lab's own roles had followed it."""
        has_roles = "after_measuring" in self.host.roles and not self.host.is_guest
        was_cut_short = self.stop.is_set() or self._has_failed or self._stage.was_cut_short
        return has_roles and was_cut_short and self._stage.held.exists()

    def boot(self, step: Step, peaks: dict[str, str], *, power_cycle: bool) -> BootRecord | None:
        """Run one boot and commit it to the archive, unless it was interrupted."""
        with self._peer.turn if self._peer else nullcontext():
            return None if self.stop.is_set() else self._boot(step, peaks, power_cycle)

    def _boot(self, step: Step, peaks: dict[str, str], power_cycle: bool) -> BootRecord | None:
        self._require_room()
        inputs.require_same_roles(self.archive, [self.host])
        self._log(f"round {step.round}, {step.arm}, attempt {step.attempt}")
        clock = time.monotonic()
        attempt = Attempt(step=step, peaks=peaks, batch_id=uuid4().hex, started=datetime.now(UTC))
        self._stage.begin(attempt)
        given = variables.of_install(self.plan, self.host, step.arm, self.sources)
        given["power_state"] = "restarted" if power_cycle else "running"
        failure = self._measure("boot.yml", attempt, given)
        if failure and not self._stage.proof("after"):
            if self.stop.is_set():
                return None
            if failure.of_controller:
                raise LabError(failure.message)
            if failure.refused:
                raise LabError(f"refused: {failure.message}")
        elif failure and not self.stop.is_set():
            LOG.warning(f"{self.host.name}: after the second proof: {failure.message}")
        return self._commit(attempt, failure, time.monotonic() - clock)

    def recover(self, say: Callable[[str], None], *, from_host: bool = True) -> None:
        """Commit the boot that an earlier controller left, if it was finished or the host can finish it."""
        if not (attempt := self._stage.left_over()) or (self._peer and not self._peer.proof("after")):
            return
        title = f"{self.host.name} round {attempt.step.round}, {attempt.step.arm}"
        if not self._stage.proof("after"):
            if not (from_host and self._stage.held.exists()) or self.host.is_guest:
                return  # Releasing ends a batch, and a guest ends with its controller.
            if obstacle := self._collect(attempt):
                say(f"{title}: the interrupted boot was not fetched: {obstacle}")
                return
        self._commit(attempt, None, planned_seconds(self.plan, self.host.name))
        say(f"{title}: kept from before the interruption")

    def _collect(self, attempt: Attempt) -> str | None:
        """Fetch the output and the second proof, or say why not."""
        before = self._stage.proof("before")
        known = {name: value for name, value in before.items() if name.startswith(_KNOWN)}
        failure = self._measure("collect.yml", attempt, {"proof_known": known})
        if not (after := self._stage.proof("after")):
            return failure.message if failure else "there is no second proof"
        if before[BOOT_ID] != after[BOOT_ID] or matched(before) != matched(after):
            self._stage.clear()
            return "the host has rebooted or changed since"
        return None

    def _measure(self, playbook: str, attempt: Attempt, given: Variables) -> Failure | None:
        work = batch(self.plan, self.host, attempt)
        work["programs"] = programs_for(work, self.archive)
        if (peer := self._peer) and (stated := self.host.peer):
            work["peer"] = {"address": str(stated.address), "port": stated.port, "token": uuid4().hex}
        # In memory, since it may hold a meter's password.
        with tempfile.TemporaryFile("w", encoding="utf-8", dir="/dev/shm") as batch_file:
            json.dump(work, batch_file)
            batch_file.flush()
            given |= variables.of_arm(self.plan, self.host, attempt.step.arm) | {
                "install_purge": {
                    disk: how
                    for spec in work["devices"].values()
                    for disk, how in spec.get("purges", {}).items()
                },
                "proof_folder": self._stage.folder.absolute(),
                "measure_batch_file": f"/proc/{os.getpid()}/fd/{batch_file.fileno()}",
                "measure_folder": self._stage.output.absolute(),
                "measure_planned_timeout": longest_seconds(self.plan, self.host, work),
            }
            if peer:
                peer.serve(given["measure_batch_file"], self.stop)
            failure = self._play(playbook, given, self.stop)
        self._has_failed = bool(failure)
        if peer and (lost := peer.rest()):
            self._stage.forget("after")
            failure = failure or replace(
                lost, refused=False, of_controller=False, reason=f"the peer: {lost.reason}"
            )
        if failure and not self._stage.proof("after"):
            try:
                self._require_room()
            except LabError:
                self._holds_output = not self.host.is_guest and bool(self._stage.proof("before"))
                raise
        return failure

    def _commit(self, attempt: Attempt, failure: Failure | None, seconds: float) -> BootRecord:
        step, before, after = attempt.step, self._stage.proof("before"), self._stage.proof("after")
        if self._peer:
            before, after = (
                before and before | self._peer.proof("before"),
                after and after | self._peer.proof("after"),
            )
        expiry.remember(self.host.name, before)
        status, reason = outcome(failure, self.plan.expected(self.host.name, step.arm), before, after)
        if status == "contradicted" and self.plan.arms[step.arm].by_hand and not after:
            status = "failed"  # Nothing was measured, and the operator gets a second try.
        boot = BootRecord(
            host=self.host.name,
            round=step.round,
            arm=step.arm,
            attempt=step.attempt,
            sequence=len(self.archive.boots(self.host.name)) + 1,
            status=status,
            reason=reason,
            started=attempt.started,
            seconds=round(seconds, 3),
            cells=step.cells,
            before=before,
            after=after,
        )
        self.archive.commit(boot, self._stage.output)
        self._log(f"round {step.round}, {step.arm}: {status}\n{reason}")
        return boot

    def _may_cut_power(self) -> bool:
        """Only of a host that this run still holds. Another may be at other work."""
        return self.host.power != "always-on" and self._stage.held.exists() and not self.stop.is_set()

    def _require_room(self) -> None:
        """Tell the controller's full disk from a host's failure, which costs attempts and a power cycle."""
        guests = [paths.cache_folder()] if self.host.is_guest else []
        for folder in (self.archive.root, Path(tempfile.gettempdir()), *guests):
            try:
                # Unlike asking for the free space, this also meets a quota.
                with tempfile.TemporaryFile(dir=folder) as probe:
                    os.posix_fallocate(probe.fileno(), 0, _SPARE_BYTES)
            except OSError as error:
                cause = f"the controller cannot write to {folder}: {error.strerror}"
                raise LabError(f"{cause}. Free some space there") from error

    def _play(self, playbook: str, given: Variables, stop: threading.Event | None) -> Failure | None:
        given = given | variables.of_host(self.plan, self.host)
        given["provision_record_folder"] = (self.archive.inputs / "packages").absolute()
        self._log(f"playbook {playbook}")
        return play(playbook, self.inventory, self.host.name, given, stop, self.on_task, self._log)

    def _log(self, text: str) -> None:
        first, *more = map(plain, text.splitlines())
        entry = "\n    ".join([f"{datetime.now(UTC):%FT%TZ} {self.host.name}: {first}", *more])
        LOG.info(entry)
        # One write, since hosts share the file. On a full disk, the host must still be released.
        with suppress(OSError), (self.archive.data / "run.log").open("ab", buffering=0) as file:
            file.write(f"{entry}\n".encode())
