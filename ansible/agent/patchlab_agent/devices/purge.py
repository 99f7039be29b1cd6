"""Return a drive to its unwritten state."""

from __future__ import annotations

import fcntl
import struct
from pathlib import Path

from ..protocol.batch import DeviceSpec
from ..system import Json, RefusedError
from . import ata, nvme
from .device import PURGES
from .drive import Drive

_BLKDISCARD = 0x1277


def planned(spec: DeviceSpec, drives: list[Drive]) -> list[tuple[str, Drive, str]]:
    """Each purge of a device's drives, in order: its step, its drive and its method."""
    return [
        (step, drive, choose(drive, step, entry.get("hard_drive", False)))
        for step in spec["steps"]
        if step in PURGES
        for entry, drive in zip(spec["drives"], drives)
    ]


def choose(drive: Drive, step: str, hard_drive: bool = False) -> str:
    """The method for a step. One that is supported but blocked is refused, never swapped for a weaker."""
    spins = drive.attribute("queue/rotational") == "1"
    try:
        if step in ("purge", "nvme-format") and drive.is_nvme and nvme.can_format(drive):
            nvme.refuse_wider_format(drive)
            return "nvme-format"
    except (OSError, ValueError) as error:
        raise RefusedError(f"{drive} does not say what a format would erase: {error}") from error
    if drive.is_ata and (step == "secure-erase" or (step == "purge" and not spins)):
        state = ata.security(drive)
        if "supported" in state:
            ata.refuse_erase(drive, state)
            return "secure-erase"
    if step in ("purge", "discard") and int(drive.attribute("queue/discard_max_bytes") or 0):
        return "discard"
    if step == "purge" and hard_drive:
        return "none"  # It is as fast full as empty.
    doubt = (
        ". It claims to spin, as RAID volumes of SSDs do too. If it does, give the disk `hard_drive: true`"
    )
    raise RefusedError(f"{drive} does not support {step}{doubt * (spins and step == 'purge')}")


def apply(drive: Drive, method: str, state_folder: Path) -> Json:
    if method == "nvme-format":
        nvme.format_namespace(drive)
    elif method == "secure-erase":
        ata.erase(drive, state_folder)
    elif method == "discard":
        with drive.open_exclusively() as disk:
            fcntl.ioctl(disk, _BLKDISCARD, struct.pack("QQ", 0, drive.size))
    return {"method": method, "serial": drive.serial}
