"""Brings a BIOS to a profile, or back to how it was first found."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import quote

from . import profile, vendors
from .bmc import Access, Attributes, BiosError, BiosRefusedError, BusyError, Json, listed
from .firmware import Firmware
from .racadm import Racadm
from .redfish import Redfish
from .vendors import Recipe, Wishes, are_met, changes


class Journal:
    """How to undo every change. It lives on the controller, so it outlasts a run and the host's disk."""

    def __init__(self, folder: Path, access: Access) -> None:
        address = access.address.lower().removeprefix("https://").rstrip("/").removesuffix(":443")
        self.file = folder / f"{quote(f'{address}/{access.system}'.rstrip('/'), safe='')}.json"
        self.serial = ""
        self.steps: list[Attributes] = []  # Oldest first: what each change found.
        self.staged: list[str] = []  # The attributes of the change that is under way.
        if self.file.exists():
            try:
                saved = json.loads(self.file.read_bytes())
                self.serial, self.steps = saved["serial"], [dict(step) for step in saved["steps"]]
                self.staged = list(saved.get("staged", self.found))  # An earlier release did not say.
            except (ValueError, LookupError, TypeError):
                raise BiosRefusedError(
                    f"{self.file} is damaged. It holds the BIOS settings as found."
                ) from None

    @property
    def found(self) -> Attributes:
        return {name: value for step in self.steps for name, value in step.items()}

    def claim(self, serial: str) -> None:
        if self.steps and serial != self.serial:
            raise BiosRefusedError(f"{self.file} is about the machine {self.serial}, but this is {serial}")
        self.serial = serial

    def note(self, before: Attributes) -> None:
        if first := {name: value for name, value in before.items() if name not in self.found}:
            self.steps.append(first)
            self._save()

    def stage(self, names: list[str]) -> None:
        if names != self.staged:
            self.staged = names
            self._save()

    def forget_last(self) -> None:
        self.steps.pop()
        if self.steps:
            self._save()
        else:
            self.file.unlink()

    def _save(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.file.with_suffix(".partial")
        with draft.open("w", encoding="utf-8") as file:
            json.dump({"serial": self.serial, "steps": self.steps, "staged": self.staged}, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.file)


@dataclass
class BiosController:
    firmware: Firmware
    journal: Journal
    check_mode: bool = False
    before: Attributes = field(default_factory=dict)
    after: Attributes = field(default_factory=dict)

    def set(self, recipes: list[Recipe]) -> None:
        current = self._settled()
        unmet = [recipe for recipe in recipes if not recipe.is_met(current)]
        for recipe in unmet:
            # Mistakes show before any change, unless an attribute may be hidden until it is unlocked.
            if self._choices or are_met(recipe.needs, current):
                changes(recipe.values, dict.fromkeys(self._choices) | current, self._choices)
        for name, spellings in (need for recipe in unmet for need in recipe.needs.items()):
            current = self._fulfil({name: spellings}, current)
        current = self._fulfil({name: each for r in recipes for name, each in r.values.items()}, current)
        if not self.check_mode and not all(recipe.is_met(current) for recipe in recipes):
            raise BiosRefusedError("on this BIOS, the profile's settings contradict each other")

    def restore(self) -> None:
        """Newest first, so that each attribute is put back while it is still unlocked."""
        current = self._settled()
        for found in reversed(self.journal.steps.copy()):
            if gone := [name for name in found if name not in current]:
                raise BiosRefusedError(
                    f"this BIOS no longer has {', '.join(gone)}, noted in {self.journal.file}"
                )
            current = self._change(
                {name: was for name, was in found.items() if current[name] != was}, current
            )
            if not self.check_mode:
                self.journal.forget_last()

    def _settled(self) -> Attributes:
        """The current values, once nothing is pending."""
        now = self.firmware.read()
        if foreign := {name: value for name, value in now.pending.items() if name not in self.journal.staged}:
            raise BiosRefusedError(
                f"somebody has left {listed(foreign)} pending, which the next boot would apply. "
                "Apply or clear it at the BMC."
            )
        # An interrupted run's change may be under way, so it is seen through rather than taken back.
        self._report(now.pending, now.current)
        if self.check_mode:
            return now.current | now.pending
        if now.pending:
            with suppress(BiosRefusedError):
                self.firmware.apply(now.pending)
            if (now := self.firmware.read()).pending:
                raise BiosRefusedError(f"{listed(now.pending)} stays pending. Clear it at the BMC.")
        self.journal.stage([])
        return now.current

    def _fulfil(self, wishes: Wishes, current: Attributes) -> Attributes:
        if are_met(wishes, current):
            return current
        # Check mode has unlocked nothing, so some attributes may still be hidden.
        known = (
            dict.fromkeys(self._choices or wishes) | current if self.check_mode and self.after else current
        )
        wanted = changes(wishes, known, self._choices)
        if not self.check_mode:
            self.journal.note({name: current[name] for name in wanted})
        return self._change(wanted, current)

    def _change(self, wanted: Attributes, current: Attributes) -> Attributes:
        self._report(wanted, current)
        if self.check_mode or not wanted:
            return current | wanted
        self.journal.stage([*wanted])
        try:
            self.firmware.change(wanted)
        except BiosError:
            with suppress(BiosError):  # What could not be taken back is still ours.
                self.journal.stage([name for name in self.firmware.bmc.read().pending if name in wanted])
            raise
        self.journal.stage([])
        return self.firmware.read().current

    def _report(self, wanted: Attributes, current: Attributes) -> None:
        self.before = {name: current.get(name) for name in wanted} | self.before
        self.after |= wanted

    @cached_property
    def _choices(self) -> dict[str, list[str]]:
        return self.firmware.bmc.choices()


def answer(given: Json, check_mode: bool, warn: Callable[[str], None]) -> Json:
    """From the module's arguments to its result."""
    wanted = profile.parse(given["profile"], "bios_profile")
    if given["method"] == "attested":
        profile.check_attestation(wanted, given["attestation"], given["bios_version"])
        return {"changed": False}
    access = Access.of(given)
    journal = Journal(Path(given["journal_folder"]), access)
    restoring = given["state"] == "restored"
    if restoring and not journal.steps:
        return {"changed": False, "msg": f"nothing to restore: there is no {journal.file}"}

    _check(access)
    bmc = Racadm(access) if given["method"] == "racadm" else Redfish(access)
    firmware = Firmware(bmc, given["timeout"], warn)
    if check_mode and not firmware.ask(bmc.is_on):
        try:
            bmc.read()
        except BusyError:
            why = "the host is off, and its BMC shows no BIOS attributes until it has run"
            return {"changed": False, "msg": why}
    manufacturer, serial = firmware.ask(bmc.identity)
    journal.claim(serial)
    folders = [*map(Path, given["vendor_folders"])]
    vendor = vendors.choose(folders, manufacturer, given["vendor"], lambda: firmware.read().current)
    firmware.job_queue = next(iter(vendor.job_queues), "")
    if isinstance(bmc, Redfish):
        firmware.job_queue = firmware.ask(partial(bmc.first_of, vendor.job_queues))
    if network := given["network"]:
        override = partial(Redfish(access).boot_from_network, network == "always")
        firmware.before_start = lambda: firmware.ask(override)
    bios = BiosController(firmware, journal, check_mode)
    if restoring:
        bios.restore()
    else:
        bios.set(vendor.recipes_for(wanted))
    diff = {"before": bios.before, "after": bios.after}
    return {"changed": bool(bios.after), "diff": diff}


def _check(access: Access) -> None:
    if missing := [f"bmc_{name}" for name in ("address", "user", "password") if not getattr(access, name)]:
        raise BiosRefusedError(f"set {', '.join(missing)}. The password may come from PATCHLAB_BMC_PASSWORD.")
    if access.ca_path and not Path(access.ca_path).exists():
        raise BiosRefusedError(f"bmc_ca_path: there is no {access.ca_path}")
