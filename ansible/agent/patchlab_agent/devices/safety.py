"""Every reason not to use a drive. What cannot be checked counts as a reason."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import re
import stat
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..protocol.batch import DriveEntry, GuardedSpec
from ..system import HostError, Json, RefusedError, read, run, swaps, table
from .drive import ROOT, Drive, drives_under, find, mounts
from .workspace import is_protected

_SYSTEM_FOLDERS = {Path(name) for name in ("/", "/boot", "/boot/efi", "/efi", "/usr", "/var")}
_MEMBERS = {
    "swap": "swap",
    "swsuspend": "swap",
    "LVM1_member": "an LVM volume",
    "LVM2_member": "an LVM volume",
    "zfs_member": "a member of a ZFS pool",
    "bcache": "a bcache device",
    "ceph_bluestore": "a Ceph store",
}
# What is inside an encrypted volume cannot be told.
_USAGES = {"raid": "a RAID member", "crypto": "an encrypted volume"}
_LOCK_SECONDS = 20


def is_written(spec: GuardedSpec) -> bool:
    return bool(spec["written"] or spec["steps"] or spec["cache_mode"] or spec["filesystem"] != "raw")


def resolve(specs: Mapping[str, GuardedSpec], root: Path = ROOT) -> dict[str, list[Drive]]:
    """Each device's drives. The planner's refusals are repeated, since a plan can be edited."""
    drives: dict[str, list[Drive]] = {name: [] for name in specs}
    users: dict[str, str] = {}
    for name, spec in specs.items():
        writes = is_written(spec)
        for entry in spec["drives"]:
            drive = find(entry, root)
            if any(map(drive.matches, spec.get("slots", []))):
                raise RefusedError(f"{drive} is a boot slot")
            if writes and entry["erasable"] is not True:
                raise RefusedError(f"{drive} is not marked erasable, and device {name!r} would write it")
            if writes:
                refuse_if_kept(drive, spec.get("kept", []))
            if writes and drive.attribute("ro") == "1" and not is_protected(drive):
                raise RefusedError(f"{drive} is read-only, and device {name!r} would write it")
            if drive.name in users:
                raise RefusedError(f"devices {users[drive.name]!r} and {name!r} both use {drive}")
            users[drive.name] = name
            drives[name].append(drive)
    return drives


def refuse_if_kept(drive: Drive, disks: Sequence[DriveEntry]) -> None:
    """Only the host can tell that one entry's serial and another's WWN are one drive's."""
    for disk in disks:
        if disk["erasable"] is not True and drive.matches(disk):
            raise RefusedError(f"{drive} is also the disk {disk['name']!r}, which is not marked erasable")


@contextmanager
def unused(drives: Sequence[Drive]) -> Iterator[None]:
    """Refuse drives that are in use, and keep udev off them: it claims a disk briefly after each write."""
    with ExitStack() as locks:
        for drive in drives:
            try:
                locked = _lock(locks.enter_context(drive.path.open("rb")).fileno())
                reason = next(uses(drive), None) or (_kernel_objection(drive) if locked else "is locked")
            except (OSError, ValueError) as error:
                reason = f"cannot be checked: {error}"
            if reason:
                raise RefusedError(f"{drive} {reason}")
        yield


def uses(drive: Drive) -> Iterator[str]:
    """What the running system does with the drive, the gravest first."""
    mounted = [mount for mount in mounts(drive.root) if _holds(drive, mount.number, mount.source)]
    yield from (f"is the system disk: it holds {m.point}" for m in mounted if m.point in _SYSTEM_FOLDERS)
    yield from (f"is mounted at {mount.point}" for mount in mounted)
    if any(_holds(drive, None, row[0]) for row in swaps(drive.root)):
        yield "is in use as swap"
    for part in drive.parts:
        yield from (f"is held by {_describe(holder)}" for holder in (part / "holders").iterdir())
    for backing in drive.root.glob("sys/block/loop*/loop/backing_file"):
        if _holds(drive, None, read(backing) or ""):
            yield f"is held by {backing.parents[1].name}"
    yield from (f"is open for writing in process {process}" for process in _writers(drive))


def refuse_if_signed(drives: Sequence[Drive]) -> None:
    """Refuse what is idle now, but belongs to something: an array, a pool, or a line of fstab."""
    owners = {part.name: drive for drive in drives for part in drive.parts}
    if not owners:
        return  # wipefs needs a device.
    signatures = signatures_on(*(drive.path.with_name(name) for name, drive in owners.items()))
    for found in signatures:
        role = _MEMBERS.get(found["type"]) or _USAGES.get(found["usage"])
        if role:
            raise RefusedError(
                f"{owners[found['device']]} is signed as {role} ({found['type']} on {found['device']}). "
                "If that is stale, remove it with wipefs"
            )
    for drive in drives:
        _refuse_if_in_fstab(drive, [found for found in signatures if owners[found["device"]] is drive])


def signatures_on(*nodes: Path) -> list[Json]:
    try:
        output = run("wipefs", "--no-act", "--json", "--output=DEVICE,TYPE,USAGE,UUID,LABEL", *nodes)
        return list(json.loads(output)["signatures"]) if output.strip() else []
    except (HostError, ValueError, KeyError) as error:
        raise RefusedError(f"{', '.join(node.name for node in nodes)} cannot be checked: {error}") from error


def _refuse_if_in_fstab(drive: Drive, signatures: list[Json]) -> None:
    fstab = drive.root / "etc/fstab"
    tags = {f"{tag.upper()}={found[tag]}" for found in signatures for tag in ("uuid", "label") if found[tag]}
    for row in table(fstab) if fstab.exists() else []:
        source = row[0].replace('"', "")
        tag, _, value = source.partition("=")
        value = value.strip("'")
        link = f"/dev/disk/by-{tag.lower()}/{_as_udev_spells(value)}"
        if f"{tag}={value}" in tags or _holds(drive, None, source if source[:1] == "/" else link):
            raise RefusedError(f"{drive} belongs to the system: /etc/fstab names it as {source}")


def _as_udev_spells(name: str) -> str:
    return re.sub(r"[^\w#+.:=@\x80-\U0010ffff-]", lambda match: f"\\x{ord(match[0]):02x}", name)


def _lock(descriptor: int) -> bool:
    for _ in range(_LOCK_SECONDS * 10):
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.1)
    return False


def _holds(drive: Drive, number: str | None, node: str) -> bool:
    """Whether a block device, known by number or by path, lies on the drive."""
    folders = [drive.root / "sys/dev/block" / number] if number else []
    if node.startswith("/dev/"):  # The number in a btrfs or FUSE mount is not the disk's.
        folders.append(drive.root / "sys/class/block" / (drive.root / node[1:]).resolve().name)
    return any(drive.name in drives_under(folder) for folder in folders)


def _describe(holder: Path) -> str:
    if (holder / "md").exists():
        return f"RAID ({holder.name})"
    kind = "LVM" if (read(holder / "dm/uuid") or "").startswith("LVM-") else "another block device"
    return f"{kind} ({read(holder / 'dm/name') or holder.name})"


def _writers(drive: Drive) -> list[str]:
    """A virtual machine or a benchmark can write a disk without claiming it."""
    nodes = {f"/dev/{part.name}" for part in drive.parts}
    found = []
    for folder in (drive.root / "proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(folder / "fd") as links:  # Processes come and go.
            for link in links:
                with suppress(OSError):
                    path = Path(link.path)
                    if str(path.readlink()) in nodes and path.lstat().st_mode & stat.S_IWUSR:
                        found.append(f"{folder.name} ({read(folder / 'comm')})")
    return found


def _kernel_objection(drive: Drive) -> str | None:
    """The kernel grants exclusive access only if nothing has claimed the disk or a partition of it."""
    try:
        descriptor = os.open(drive.path, os.O_RDONLY | os.O_EXCL)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return "is in use: mounted in another mount namespace, or held by ZFS, btrfs or a program"
    try:
        number = os.fstat(descriptor).st_rdev
        if f"{os.major(number)}:{os.minor(number)}" != drive.attribute("dev"):
            return f"is not the device at {drive.path}"
        # wipefs finds no signature on a disk that it cannot read, and calls that success.
        if not all(os.pread(descriptor, 512, offset) for offset in (0, max(drive.size - 512, 0))):
            return "cannot be read"
    finally:
        os.close(descriptor)
    return None
