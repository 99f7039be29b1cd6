"""A boot slot: the image that is written to it and checked, and its partition table.

Two slots may hold one image, and so the same disk and file-system IDs. Changing those would break Windows's
boot records. Instead every slot but one has its table's signatures changed: firmware, boot loaders and
kernels then see an empty disk, and can neither boot nor mount it.
"""

import errno
import fcntl
import json
import os
import shutil
import struct
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from patchlab_agent.devices.drive import Drive
from patchlab_agent.system import HostError, Json, RefusedError, run

from . import blocks

_BLKZEROOUT = 0x127F
_MBR, _GPT = (b"\x55\xaa", b"pl"), (b"EFI PART", b"patchlab")  # Shown, and hidden.
_MBR_OFFSET = 510


def refuse_misfit(drive: Drive, image: Json) -> None:
    if drive.size < image["size"]:
        raise RefusedError(f"{drive} has {drive.size} bytes, and {image['name']} needs {image['size']}")
    if sector_size(drive) != 512:
        raise RefusedError(f"{drive} has sectors of {sector_size(drive)} bytes, and images need 512")


def write(drive: Drive, packed: IO[bytes], image: Json) -> None:
    clear_ends(drive)
    pipe = subprocess.PIPE
    with drive.open_exclusively() as disk, subprocess.Popen(["zstd", "-dq"], stdin=pipe, stdout=pipe) as zstd:
        assert zstd.stdin and zstd.stdout  # noqa: PT018
        threading.Thread(target=_feed, args=(packed, zstd.stdin), daemon=True).start()
        end = 0
        for offset, block in blocks.parse(zstd.stdout, image["size"]):
            _zero(disk.fileno(), end, offset)
            end = offset + os.pwrite(disk.fileno(), block, offset)
        _zero(disk.fileno(), end, image["size"])
        os.fsync(disk)


def verify(drive: Drive, image: Json) -> None:
    digest = blocks.Digest()
    with drive.path.open("rb") as disk:
        os.posix_fadvise(disk.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # Ask the drive, not the cache.
        for piece in blocks.scan(disk, image["size"]):
            digest.update(piece)
    if digest.hexdigest() != image["digest"]:
        raise HostError(f"what {drive} holds after writing does not have the hash of {image['name']}")


def clear_ends(drive: Drive) -> None:
    """Partition tables and RAID signatures live there."""
    with drive.open_exclusively() as disk:
        _zero(disk.fileno(), 0, min(blocks.SIZE, drive.size))
        _zero(disk.fileno(), max(drive.size - blocks.SIZE, 0), drive.size)
        os.fsync(disk)


def _feed(source: IO[bytes], sink: IO[bytes]) -> None:
    # A download that breaks off shows as a short image.
    with suppress(OSError, ValueError), sink:
        shutil.copyfileobj(source, sink, blocks.SIZE)


def _zero(descriptor: int, start: int, end: int) -> None:
    """A gap in an image may be a file's zeros, so the last install must not show through it."""
    try:
        if start < end:
            fcntl.ioctl(descriptor, _BLKZEROOUT, struct.pack("QQ", start, end - start))
    except OSError as error:
        if error.errno != errno.ENOTTY:
            raise
        for offset in range(start, end, blocks.SIZE):
            os.pwrite(descriptor, bytes(min(blocks.SIZE, end - offset)), offset)


def sector_size(drive: Drive) -> int:
    return int(drive.attribute("queue/logical_block_size") or 512)


def has_table(drive: Drive) -> bool:
    return _read(drive, _MBR_OFFSET, 2) in _MBR


def hide(drive: Drive) -> None:
    for offset, (shown, hidden) in _signatures(drive):
        _replace(drive, offset, shown, hidden)


def reveal(drive: Drive) -> None:
    for offset, (shown, hidden) in _signatures(drive):
        _replace(drive, offset, hidden, shown)


def fit_table(drive: Drive) -> None:
    """A GPT's second copy belongs at the end of the drive, which is larger than the image."""
    if table_of(drive)["label"] == "gpt":
        run("sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", "--relocate", "gpt-bak-std", drive.path)


@contextmanager
def system(drive: Drive, family: str) -> Iterator[Path]:
    """Mount the partition that takes the identity: Linux's last, or Windows's largest with NTFS."""
    found = table_of(drive).get("partitions", [])
    if family == "windows":
        found = [each for each in found if _read(drive, each["start"] * 512 + 3, 8) == b"NTFS    "]
    if not found:
        raise RefusedError(f"the image has no partition that can hold {family}")
    partition = max(found, key=lambda each: each["size" if family == "windows" else "start"])
    with mounted(drive, partition, family) as folder:
        yield folder


@contextmanager
def mounted(drive: Drive, partition: Json, family: str) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp())
    run("blockdev", "--rereadpt", drive.path)
    mount = ["ntfs-3g"] if family == "windows" else ["mount", "-t", "ext4"]
    run(*mount, partition["node"], folder)
    try:
        yield folder
    finally:
        run("umount", folder)
        os.sync()


def table_of(drive: Drive) -> Json:
    table: Json = json.loads(run("sfdisk", "--json", drive.path))["partitiontable"]
    return table


def _signatures(drive: Drive) -> list[tuple[int, tuple[bytes, bytes]]]:
    sector = sector_size(drive)
    return [(_MBR_OFFSET, _MBR), (sector, _GPT), (drive.size - sector, _GPT)]


def _read(drive: Drive, offset: int, length: int) -> bytes:
    with drive.path.open("rb") as disk:
        return os.pread(disk.fileno(), length, offset)


def _replace(drive: Drive, offset: int, old: bytes, new: bytes) -> None:
    if _read(drive, offset, len(old)) == old:
        with drive.open_exclusively() as disk:
            os.pwrite(disk.fileno(), new, offset)
            os.fsync(disk)
