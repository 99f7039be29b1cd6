"""The conditioning steps that a device really gets, and what they take."""

from patchlab.devices.model import PURGES, Device, Step
from patchlab_analysis.errors import InputError

_FILLS = ("sequential-fill", "random-fill")
_PACKAGES = {
    "purge": ["hdparm", "nvme-cli"],
    "nvme-format": ["nvme-cli"],
    "secure-erase": ["hdparm"],
    "random-fill": ["fio"],
    "steady-state": ["fio"],
    "ext4": ["e2fsprogs"],
    "ntfs": ["ntfs-3g"],
    "cache": ["dmsetup", "kmod"],
    "ram": ["kmod"],
    "drive": ["smartmontools"],
}
# Rough figures for a plan. Steady state is counted at its longest.
_PURGE_SECONDS = 10
_RANDOM_SHARE_OF_RATE = 0.25
_MOST_STEADY_ROUNDS = 25


def steps_for(device: Device, *, raw: bool) -> list[Step]:
    steps = _with_a_fill(device.conditioning.steps, raw=raw)
    # Memory has no unwritten state to restore.
    return [step for step in steps if step not in PURGES] if device.ram else steps


def _with_a_fill(asked: list[Step], *, raw: bool) -> list[Step]:
    """Add a fill where one is missing: a block that was never written is read without touching the medium."""
    if raw and "fill-rest" in asked:
        raise InputError("fill-rest fills around a test file: name a file system")
    purges = [step for step in asked if step in PURGES]
    rest = asked[len(purges) :]
    fills_or_declines = not asked or bool(set(rest) & set(_FILLS))
    creates_test_file = rest[:1] == ["sequential-fill"]
    complete = fills_or_declines if raw else creates_test_file
    return asked if complete else [*purges, "sequential-fill", *rest]


def packages_for(features: list[str]) -> list[str]:
    return sorted({package for feature in features for package in _PACKAGES.get(feature, [])})


def cost(steps: list[Step], *, target: int, capacity: int, rate: int, round_time: float) -> tuple[float, int]:
    """Seconds taken and bytes written."""
    random_rate = rate * _RANDOM_SHARE_OF_RATE
    writes = {
        "sequential-fill": (target, rate),
        "random-fill": (target, random_rate),
        "fill-rest": (max(capacity - target, 0), rate),
        "steady-state": (_MOST_STEADY_ROUNDS * round_time * random_rate, random_rate),
    }
    done = [writes[step] for step in steps if step in writes]
    seconds = sum(size / speed for size, speed in done) + _PURGE_SECONDS * (len(steps) - len(done))
    return seconds, round(sum(size for size, _ in done))
