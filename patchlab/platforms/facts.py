"""The facts of a proof: their types, and which of them each kind of change may move."""

import glob
import re

from patchlab.platforms import mitigations
from patchlab.platforms.kernel_arguments import subject
from patchlab_analysis.results import Scalar

_COUNTS = ("os.build", "os.ubr", "hardware.cpus", "hardware.memory_bytes")
_TRUTHS = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}

_IDLE = ["tuning.idle*"]
_CLOCKS = ["tuning.turbo", "tuning.governor"]
_DRIVER = ["device.*.driver", "device.*.model", "device.*.firmware", "driver.*", "packages.digest"]
_UPDATE = ["os.name", "cpu.microcode", "mitigation.*", "vulnerability.*"]
_KERNEL = ["kernel.release", "kernel.build", "packages.digest", *_IDLE, "tuning.turbo"]

# Shell-style patterns, by what differs between an arm and the baseline.
MOVED_BY = {
    "kernel arguments": ["kernel.arguments"],
    "any patch": ["patch.*", *_UPDATE],
    "patches": [*_UPDATE, *_KERNEL],
    "driver": _DRIVER,
    "image": [
        *("install.image", "kernel.arguments", "os.*", *_DRIVER, *_UPDATE, *_KERNEL),
        # A release has its own tools and defaults.
        *("tool.*", "device.*.scheduler", "device.*.write_cache"),
    ],
    "os": [
        *("os.*", "tool.*", "tuning.*", "firmware.kind"),
        "hardware.memory_bytes",  # Linux counts what it can address, and Windows the modules.
        *("device.*.scheduler", "device.*.write_cache", "device.*.filesystem"),
    ],
    "bios": ["bios.*", *_IDLE, *_CLOCKS],
    "smt": ["hardware.cpus", "vulnerability.*"],
    "bios evidence": ["bios.*.evidence"],
    "tuning": ["tuning.*"],
}
_MOVED_BY_MODULE = {
    **dict.fromkeys(["idle", "cpuidle", "intel_idle", "processor"], _IDLE),
    **dict.fromkeys(["intel_pstate", "amd_pstate", "cpufreq"], _CLOCKS),
}


def moved_by_argument(argument: str) -> list[str]:
    return [*_MOVED_BY_MODULE.get(subject(argument).partition(".")[0], []), *mitigations.moved_by(argument)]


def moved_by_setting(fact: str) -> list[str]:
    """Where a limit is either a size or a ratio, Linux zeroes the one as the other is set."""
    limit = re.fullmatch(r"(sysctl\.vm\.(?:dirty|dirty_background|overcommit))_(?:k?bytes|ratio)", fact)
    return [f"{limit[1]}_{unit}" for unit in ("ratio", "bytes", "kbytes")] if limit else [glob.escape(fact)]


def typed(fact: str, value: bool | int | str) -> Scalar:
    """A file's values are all text, but proofs are compared exactly."""
    if not isinstance(value, str):
        return value
    if fact.startswith("sysctl.") or fact == "os.defender":
        return value
    if fact.startswith("registry."):
        return int(value, 0) if re.fullmatch(r"0|[1-9]\d{0,9}|0x[\da-fA-F]{1,8}", value) else value
    return int(value) if fact in _COUNTS and value.isdecimal() else _TRUTHS.get(value.lower(), value)
