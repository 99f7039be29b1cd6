"""What patchlab sets up in the kernel, marked so that it can be told from anyone else's after a crash."""

from __future__ import annotations

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..system import HostError, RefusedError, read, run
from .drive import Drive, mounts
from .fill import MIB

FOLDER = Path("/run/patchlab-devices")  # Gone at a reboot, like all that it keeps track of.
_OUR_BRD = FOLDER / "brd"
_BRD = Path("/sys/module/brd")
_BLKROSET = 0x125D
_OUR_MAPPINGS = "PATCHLAB-"
_SECTOR = 512


@contextmanager
def workspace() -> Iterator[None]:
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError("another patchlab run is using this host's disks") from None
        _clear()
        try:
            yield
        finally:
            _clear()


def has_leftovers() -> bool:
    mapped = any(uuid.startswith(_OUR_MAPPINGS) for uuid in _mappings())
    return mapped or any(mount.point.parent == FOLDER for mount in mounts())


def protect(drive: Drive) -> None:
    """Have the kernel reject writes, whatever a job tries."""
    if drive.attribute("ro") != "1":
        (FOLDER / f"{drive.name}.protected").touch()
        _set_read_only(drive.path, True)


def is_protected(drive: Drive) -> bool:
    """By a run that was killed, so that the next boot will undo it."""
    return (FOLDER / f"{drive.name}.protected").exists()


def refuse_ram_disks(sizes: list[int]) -> None:
    if _BRD.exists():
        raise RefusedError("RAM disks that patchlab did not make exist already: unload the brd module")
    available = int((read("/proc/meminfo") or "").split("MemAvailable:")[1].split()[0]) * 1024
    if sum(sizes) > 0.9 * available:
        raise RefusedError(
            f"the RAM disks need {sum(sizes) // MIB} MiB, over 90% of the {available // MIB} MiB available"
        )


def make_ram_disks(sizes: list[int]) -> list[tuple[Drive, Path]]:
    """Each RAM disk, and the node that has the size asked for."""
    _OUR_BRD.touch()
    run("modprobe", "--first-time", "brd", f"rd_nr={len(sizes)}", f"rd_size={max(sizes) // 1024}")
    made = []
    for index, size in enumerate(sizes):
        drive = Drive(f"ram{index}")
        if size == drive.size:
            made.append((drive, drive.path))
        else:  # brd has one size for all, and takes memory only for what is written.
            run("addpart", drive.path, "1", "0", str(size // 512))
            made.append((drive, drive.path.with_name(f"{drive.name}p1")))
    return made


def _clear() -> None:
    for mount in reversed(mounts()):
        if mount.point.parent == FOLDER:
            run("umount", mount.point)
    _unmap()
    if _OUR_BRD.exists():
        if _BRD.exists():
            run("rmmod", "brd")
        _OUR_BRD.unlink()
    for flag in FOLDER.glob("*.protected"):
        if Drive(flag.stem).path.exists():
            _set_read_only(Drive(flag.stem).path, False)
        flag.unlink()


def _set_read_only(path: Path, on: bool) -> None:
    with path.open("rb", buffering=0) as device:
        fcntl.ioctl(device, _BLKROSET, struct.pack("i", on))


def cache_layout(size: int) -> tuple[int, int, int]:
    """A cache disk's block size, metadata size and data size, in bytes."""
    block = 64 * 1024
    while size // block > 1_000_000:  # More blocks cost the kernel too much memory and time.
        block *= 2
    metadata = 8 * MIB + (size // block * 64) // MIB * MIB
    return block, metadata, (size - metadata) // block * block


@contextmanager
def cached(slow: Drive, fast: Drive, mode: str, fresh: bool) -> Iterator[Path]:
    """dm-cache. Unlike bcache or LVM it leaves no signature, so nothing assembles it at the next boot."""
    block, metadata, data = (size // _SECTOR for size in cache_layout(fast.size))
    if fresh:
        with fast.open_exclusively() as disk:
            disk.write(bytes(4096))  # An empty superblock makes the kernel start an empty cache.
            os.fsync(disk)
    if not Path("/sys/module/dm_cache_smq").exists():
        run("modprobe", "dm-cache-smq")
    name = f"{slow.name}-"
    try:
        index = _map(f"{name}metadata", f"0 {metadata} linear {fast.path} 0")
        blocks = _map(f"{name}data", f"0 {data} linear {fast.path} {metadata}")
        table = f"0 {slow.size // _SECTOR} cache {index} {blocks} {slow.path} {block} 1 {mode} smq 0"
        yield _map(f"{name}cached", table)
    finally:
        _unmap(name)


def _unmap(prefix: str = "") -> None:
    """Remove our mappings, each cache before the parts that it stands on."""
    ours = sorted(uuid for uuid in _mappings() if uuid.startswith(_OUR_MAPPINGS + prefix))
    if ours:
        ours.sort(key=lambda uuid: not uuid.endswith("-cached"))
        run("dmsetup", "remove", "--retry", *(uuid.lower() for uuid in ours))


def _map(name: str, table: str) -> Path:
    uuid = _OUR_MAPPINGS + name
    run("dmsetup", "create", uuid.lower(), "--uuid", uuid, "--table", table)
    if uuid not in _mappings():
        raise HostError(f"the kernel does not show the mapping {uuid.lower()}")
    return Path("/dev", _mappings()[uuid])


def _mappings() -> dict[str, str]:
    return {read(folder / "dm/uuid") or "": folder.name for folder in Path("/sys/block").glob("dm-*")}
