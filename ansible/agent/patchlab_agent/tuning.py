"""The quiet profile. Every change here ends with the boot, and so does the note of what was found."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .idle import CPU, deep_states
from .system import HostError, Json, read, run, swaps, write_json

ROOT = Path("/")
_FOUND = "run/patchlab-quiet.json"
# By knob, systemd's units. Each belongs to the first knob that matches it.
_UNITS = {
    "irqbalance": ["irqbalance*.service"],
    "updates": ["apt-daily*.timer", "dnf-*.timer", "unattended-upgrades.service", "snapd.socket"],
    "timers": ["*.timer", "cron*.service"],
}


def quieten(state: Path, keep: Sequence[str] = (), check: bool = False) -> Json:
    found = _found()
    wanted = [knob for knob in _knobs() if knob.name not in keep]
    loud = [knob for knob in wanted if not knob.is_quiet()]
    answer = {"changed": bool(loud), "diff": _diff({knob.name: knob.show() for knob in loud}, "quiet")}
    if check:
        return answer
    # Noted before any change, and only once, so that an interruption loses nothing.
    write_json(ROOT / _FOUND, {knob.name: knob.snapshot() for knob in wanted} | (found or {}))
    for knob in loud:
        knob.set()
    if stuck := [knob.name for knob in _knobs() if knob.name not in keep and not knob.is_quiet()]:
        raise HostError(f"cannot quieten {', '.join(stuck)}. To do without, list it in quiet_keep.")
    return answer


def unquieten(state: Path, check: bool = False) -> Json:
    found = _found()
    if found is None:
        return {"changed": False}
    knobs = [knob for knob in reversed(_knobs()) if knob.name in found]
    moved = {knob.name: knob.show() for knob in knobs if knob.snapshot() != found[knob.name]}
    if not check:
        for knob in knobs:
            knob.reset(found[knob.name])
        (ROOT / _FOUND).unlink()
    return {"changed": True, "diff": _diff(moved, "as found")}


def facts() -> Json:
    found, shown = _found(), _knobs()
    quiet = found is not None and all(knob.is_quiet() for knob in shown if knob.name in found)
    return {
        **{f"tuning.{knob.name}": knob.show() for knob in shown},
        "tuning.idle_driver": read(ROOT / CPU / "cpuidle/current_driver"),
        "tuning.profile": "quiet" if quiet else "stock",
    }


def _diff(shown: Json, wanted: str) -> Json:
    return {"before": shown, "after": dict.fromkeys(shown, wanted)}


def _found() -> Json | None:
    text = read(ROOT / _FOUND)
    return json.loads(text) if text else None


class Knob(ABC):
    """A source of noise."""

    name: str

    def show(self) -> str | bool | None:
        """The knob's fact. None where the host has no such knob."""
        return bool(self.snapshot())

    @abstractmethod
    def snapshot(self) -> Any:
        """What `reset` needs, as JSON."""

    @abstractmethod
    def set(self) -> None: ...

    @abstractmethod
    def reset(self, found: Any) -> None: ...

    def is_quiet(self) -> bool:
        return not self.show()


class KernelFiles(Knob):
    def __init__(self, name: str, quiet_values: dict[Path, str]) -> None:
        self.name, self.quiet_values = name, quiet_values

    def snapshot(self) -> dict[str, str]:
        # The policy of a CPU that is offline cannot be read.
        return {str(file): text for file in self.quiet_values if (text := read(file)) is not None}

    def is_quiet(self) -> bool:
        return all(read(file) in (value, None) for file, value in self.quiet_values.items())

    def show(self) -> str | bool | None:
        return not self.is_quiet() if self.snapshot() else None

    def set(self) -> None:
        self.reset(self.quiet_values)

    def reset(self, found: dict[Any, str]) -> None:
        for file, value in found.items():
            # Where the BIOS has turned turbo off, even writing the same value is an error.
            if read(file) not in (value, None):
                Path(file).write_text(value)


class Governor(KernelFiles):
    def show(self) -> str | None:
        return ",".join(sorted({*self.snapshot().values()})) or None


class Swap(Knob):
    name = "swap"

    def snapshot(self) -> dict[str, int]:
        """Priorities, by file."""
        return {row[0]: int(row[-1]) for row in swaps(ROOT)}

    def set(self) -> None:
        run("swapoff", "--all")

    def reset(self, found: dict[str, int]) -> None:
        active = self.snapshot()
        for file, priority in found.items():
            if file not in active:
                # Negative priorities are the kernel's own, given in this order.
                run("swapon", *([f"--priority={priority}"] if priority >= 0 else []), file)


class Units(Knob):
    def __init__(self, name: str, active: list[str]) -> None:
        self.name, self.active = name, active

    def snapshot(self) -> list[str]:
        return [unit for unit in self.active if _knob_of(unit) == self.name]

    def set(self) -> None:
        run("systemctl", "stop", "--", *self.snapshot())

    def reset(self, found: list[str]) -> None:
        try:
            if stopped := [unit for unit in found if unit not in self.active]:
                run("systemctl", "start", "--", *stopped)
        except HostError as error:
            if "not found" not in str(error):  # A transient unit is gone once it has stopped.
                raise


def _knobs() -> list[Knob]:
    """Units show their state as of this call."""
    active = _active_units()
    governors = (ROOT / CPU).glob("cpufreq/policy*/scaling_governor")
    return [
        Governor("governor", dict.fromkeys(governors, "performance")),
        KernelFiles("turbo", _turbo_switches()),
        KernelFiles("idle", {state / "disable": "1" for state in deep_states(ROOT)}),  # Leaves C1.
        Swap(),
        *(Units(name, active) for name in _UNITS),
    ]


def _turbo_switches() -> dict[Path, str]:
    switches = {ROOT / CPU / "intel_pstate/no_turbo": "1", ROOT / CPU / "cpufreq/boost": "0"}
    # Before Linux 6.11, amd-pstate's active mode has no switch, so it is held to the nominal speed.
    for cpu in [] if any(map(Path.exists, switches)) else (ROOT / CPU).glob("cpu[0-9]*"):
        megahertz = read(cpu / "acpi_cppc/nominal_freq")
        if read(cpu / "cpufreq/scaling_driver") == "amd-pstate-epp" and megahertz not in (None, "0"):
            switches[cpu / "cpufreq/scaling_max_freq"] = f"{megahertz}000"
    return switches


def _knob_of(unit: str) -> str | None:
    return next((name for name in _UNITS if any(fnmatchcase(unit, each) for each in _UNITS[name])), None)


def _active_units() -> list[str]:
    if not (ROOT / "run/systemd/system").is_dir():
        return []
    patterns = [pattern for some in _UNITS.values() for pattern in some]
    try:
        listed = run(
            "systemctl", "list-units", "--state=active", "--plain", "--no-legend", "--full", *patterns
        )
    except HostError:
        if os.geteuid() == 0:
            raise
        return []  # Without D-Bus only root may ask, and only root can tune.
    return [line.split()[0] for line in listed.splitlines() if line.strip()]
