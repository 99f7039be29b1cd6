"""Put a study's device on a host's disks: what the host must do, what that costs, and what is refused."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product

from patchlab.devices import windows
from patchlab.devices.disk import Disk
from patchlab.devices.model import PURGES, Binding, Device, DeviceSpec, Scope, Step
from patchlab.devices.steps import cost, packages_for, steps_for
from patchlab.platforms import System
from patchlab_analysis.errors import InputError

_DEFAULT_FILE_SIZE = 2**30
_BLOCK = 4096
_RAM_WRITE_RATE = 2**30


def bind(
    name: str,
    device: Device,
    inventory: Mapping[str, Disk],
    written: bool,
    os: System = "linux",
    slots: Sequence[Disk] = (),
) -> Binding:
    """`written` says whether any of the study's workloads writes the device."""
    disks = _disks(name, device, inventory)
    for (key, each), slot in product(disks.items(), slots):
        if each.is_same_drive(slot):
            raise InputError(f"disk {key!r} ({each.label}) is a boot slot: measure another drive")
    disk = next(iter(disks.values()), None)
    directory = disk.directory if disk else None
    if directory:
        _refuse_what_a_directory_cannot_do(device)
    raw = not directory and device.filesystem in (None, "raw")
    capacity = disk.size if disk else device.ram
    file_size = None if raw else _file_size(device, capacity, disk.label if disk else "RAM")
    steps = steps_for(device, raw=raw)
    if raw and device.file_size:
        raise InputError("a raw device has no test file: remove file_size or name a file system")

    drives = {key: each for key, each in disks.items() if not each.directory}
    writes = _what_writes(device, steps, written)
    if writes:
        _refuse_unless_erasable(drives, inventory, writes)
    seconds, absorbed = cost(
        steps,
        target=file_size or capacity or 0,
        capacity=capacity or 0,
        rate=disk.write_rate if disk else _RAM_WRITE_RATE,
        round_time=device.conditioning.round_time,
    )
    spec: DeviceSpec = {
        "drives": [each.entry(key) for key, each in drives.items()],
        "directory": directory,
        "ram": device.ram,
        "cache_mode": device.cache.mode if device.cache else None,
        "filesystem": "raw" if raw else device.filesystem,
        "file_size": file_size,
        "driver": device.driver,
        "steps": list(steps),
        "scope": _scope(device, written, lasting=bool(drives)),
        "round_time": device.conditioning.round_time,
        "written": written,
    }
    if disk and disk.otherwise:
        spec["otherwise"] = disk.otherwise
    if slots and drives:  # Only the host can tell that one entry's serial and another's WWN are one drive's.
        spec["slots"] = [{"serial": slot.serial, "wwn": slot.wwn} for slot in slots]
    binding = Binding(
        name=name,
        spec=spec,
        disks=disks,
        erases=list(drives) if writes else [],
        packages=packages_for([*steps, *([] if directory else _features(device))]),
        raw=raw,
        size=file_size or capacity,
        conditioning_seconds=seconds,
        conditioning_bytes=absorbed,
    )
    return windows.adapted(binding, device, deployable=bool(slots)) if os == "windows" else binding


def _disks(name: str, device: Device, inventory: Mapping[str, Disk]) -> dict[str, Disk]:
    if device.ram:
        return {}
    keys = [device.disk or name, *([device.cache.disk] if device.cache else [])]
    for key in keys:
        if key not in inventory:
            known = ", ".join(inventory) or "none"
            raise InputError(f"the host has no disk {key!r} in patchlab_disks (it has: {known})")
    if device.cache:
        slow, fast = (inventory[key] for key in keys)
        if slow.directory or fast.directory:
            raise InputError("a cache needs two drives, and a directory is not one")
        if slow.is_same_drive(fast):
            raise InputError(f"disk {keys[0]!r} cannot be its own cache")
    return {key: inventory[key] for key in keys}


def _refuse_what_a_directory_cannot_do(device: Device) -> None:
    if device.filesystem == "raw":
        raise InputError("it is raw, but its disk is a directory")
    for step in device.conditioning.steps:
        if step in (*PURGES, "fill-rest"):
            raise InputError(f"{step} needs a whole drive, but its disk is a directory")


def _file_size(device: Device, capacity: int | None, label: str) -> int:
    size = device.file_size or min(_DEFAULT_FILE_SIZE, capacity // 2 if capacity else _DEFAULT_FILE_SIZE)
    if capacity and not _BLOCK <= size < capacity:
        raise InputError(f"a test file of {size} bytes does not fit a disk of {capacity} bytes ({label})")
    return size - size % _BLOCK


def _scope(device: Device, written: bool, lasting: bool) -> Scope:
    # Reads alone change what a cache holds.
    scope = device.conditioning.scope or ("boot" if written or device.cache else "study")
    # A RAM disk and a scratch file are gone when the boot ends.
    return scope if lasting or scope == "cell" else "boot"


def _features(device: Device) -> list[str]:
    return [
        "ram" if device.ram else "drive",
        device.filesystem or "raw",
        *(["cache"] if device.cache else []),
    ]


def _what_writes(device: Device, steps: list[Step], written: bool) -> str | None:
    if written:
        return "a workload writes it"
    if device.cache:
        return "setting up the cache writes it"
    if device.filesystem not in (None, "raw"):
        return "making a file system writes it"
    return "conditioning writes it (`conditioning: none` reads it as it is)" if steps else None


def _refuse_unless_erasable(drives: dict[str, Disk], inventory: Mapping[str, Disk], writes: str) -> None:
    for drive in drives.values():
        for key, entry in inventory.items():
            if entry.is_same_drive(drive) and not entry.erasable:
                raise InputError(f"disk {key!r} ({entry.label}) is not marked `erasable: true`, but {writes}")


def refuse_shared_disks(bindings: Iterable[Binding]) -> None:
    """Take the devices of one arm on one host. Preparing one must not destroy another."""
    uses = [(binding.name, disk) for binding in bindings for disk in binding.disks.values()]
    for (first, disk), (second, other) in combinations(uses, 2):
        if disk.is_same_drive(other):
            raise InputError(
                f"devices {first!r} and {second!r} both use the disk with {disk.label}: "
                "give each its own disk, or put them in different arms"
            )
