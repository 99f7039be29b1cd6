"""What the OS can see of its processors, and so of the BIOS's settings. None is for what it cannot see."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from .system import HostError, Json, field, read, run

ROOT = Path("/")
CPU = "sys/devices/system/cpu"
# POLL, C1, C1E, C1_ACPI, C1E-SKX, haltpoll's "haltpoll idle", but not C10.
_SHALLOW = re.compile(r"POLL|C1(?!\d)|haltpoll")
_CLOCK = 0x10
_C3, _C6, _C7 = 0x3FC, 0x3FD, 0x3FE  # On Intel, the clock ticks that a core has spent in each.

Counters = tuple[float, float]  # Time in deep states, and all time, over all CPUs.


def idle(state: Path, seconds: float) -> Json:
    version = read(ROOT / "sys/class/dmi/id/bios_version")
    answer = {"changed": False, "bios_version": version, "deep_share": None, "smt": None, "turbo": None}
    flags = field(read(ROOT / "proc/cpuinfo"), r"flags\s*: (.*)") or ""
    if not seconds or "hypervisor" in flags.split():  # A guest's CPUs say nothing of the real ones.
        return answer | {"source": "nothing"}
    source, count = ("residency counters", _residencies) if _has_residencies() else ("cpuidle", _requests)
    deep_before, all_before = count()
    time.sleep(seconds)
    deep, total = count()
    share = min((deep - deep_before) / (total - all_before), 1)
    return answer | {"deep_share": share, "source": source, "smt": _smt(), "turbo": _turbo()}


def _requests() -> Counters:
    """What the kernel has asked for. Without an idle driver it only ever halts, which is C1."""
    cpus = len(list((ROOT / CPU).glob("cpu[0-9]*/topology"))) or 1
    microseconds = sum(int(read(state / "time") or 0) for state in deep_states(ROOT))
    return microseconds / 1e6, time.monotonic() * cpus


def _residencies() -> Counters:
    """What the hardware did, which may be more or less than it was asked for."""
    cpus = list(ROOT.glob("dev/cpu/*/msr"))
    deep = sum(_register(cpu, number) or 0 for cpu in cpus for number in (_C3, _C6, _C7))
    return deep, sum(_register(cpu, _CLOCK) or 0 for cpu in cpus)


def _has_residencies() -> bool:
    if "GenuineIntel" not in (read(ROOT / "proc/cpuinfo") or ""):
        return False
    with suppress(HostError):
        run("modprobe", "msr")
    return _register(ROOT / "dev/cpu/0/msr", _C6) is not None


def _register(cpu: Path, number: int) -> int | None:
    """None for a register that this model lacks."""
    try:
        with cpu.open("rb", buffering=0) as file:
            return int.from_bytes(os.pread(file.fileno(), 8, number), "little")
    except OSError:
        return None


def _smt() -> bool | None:
    # After `nosmt` the kernel says "off" or "forceoff", whatever the BIOS does.
    if read(ROOT / CPU / "smt/control") not in ("on", "notsupported"):
        return None
    return read(ROOT / CPU / "smt/active") == "1"


def _turbo() -> bool | None:
    if (barred := read(ROOT / CPU / "intel_pstate/no_turbo")) is not None:
        return barred == "0"
    boost = read(ROOT / CPU / "cpufreq/boost")
    return None if boost is None else boost == "1"


def deep_states(root: Path) -> list[Path]:
    """Every CPU's idle states beyond C1."""
    states = (root / CPU).glob("cpu[0-9]*/cpuidle/state*")
    return [state for state in states if not _SHALLOW.match(read(state / "name") or "")]
