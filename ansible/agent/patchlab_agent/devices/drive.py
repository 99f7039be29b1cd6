"""Drives and mounts as the kernel shows them, and finding a drive by serial number or WWN."""

from __future__ import annotations

import io
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..protocol.batch import DriveEntry, DriveIdentity
from ..system import Json, RefusedError, read, table

ROOT = Path("/")
_PCI_FUNCTION = r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"


class Drive:
    """A whole disk. Every property is read anew, since a kernel name can pass to another disk."""

    def __init__(self, name: str, root: Path = ROOT) -> None:
        self.name = name
        self.root = root
        self.sysfs = root / "sys/block" / name
        self.path = root / "dev" / name

    def __str__(self) -> str:
        return f"{self.name} (serial {self.serial})" if self.serial else self.name

    def attribute(self, *names: str) -> str:
        return next(filter(None, (read(self.sysfs / name) for name in names)), "")

    @property
    def serial(self) -> str:
        try:
            page = (self.sysfs / "device/vpd_pg80").read_bytes()
        except OSError:
            return self.attribute("device/serial", "serial")
        return page[4 : 4 + int.from_bytes(page[2:4], "big")].decode(errors="replace").strip("\0 ")

    @property
    def wwns(self) -> list[str]:
        found = (self.attribute(name).lower() for name in ("wwid", "device/wwid", "eui", "nguid"))
        digits = {re.sub(r"^(naa|eui|uuid)\.|[- ]", "", text) for text in found}
        return sorted(wwn for wwn in digits if re.fullmatch("[0-9a-f]{16,32}", wwn) and wwn.strip("0"))

    @property
    def identity(self) -> str:
        return " ".join([self.serial, *self.wwns, self.attribute("nsid")]).strip()

    @property
    def size(self) -> int:
        return int(self.attribute("size") or 0) * 512

    @property
    def is_nvme(self) -> bool:
        return self.name.startswith("nvme")

    @property
    def is_ata(self) -> bool:
        return self.attribute("device/vendor") == "ATA"

    @property
    def parts(self) -> list[Path]:
        """The sysfs folders of the disk and of its partitions."""
        return [self.sysfs, *sorted(marker.parent for marker in self.sysfs.glob("*/partition"))]

    @property
    def controller(self) -> Path:
        """A sysfs folder on the way from the disk to its bus."""
        device = self.sysfs / "device"
        # With NVMe multipath, the disk belongs to a subsystem, which links to its controllers.
        return next(iter(sorted(device.glob("nvme*/transport"))), device / "transport").parent.resolve()

    @property
    def driver(self) -> str:
        """The driver of the controller, such as nvme or ahci, rather than the SCSI layer's."""
        links = (folder / "driver" for folder in (self.controller, *self.controller.parents))
        names = (link.resolve().name for link in links if link.is_symlink())
        return next((name for name in names if name != "sd"), "")

    def facts(self) -> Json:
        facts = {
            "model": self.attribute("device/model"),
            "serial": self.serial,
            "firmware": self.attribute("device/firmware_rev", "device/rev"),
            "driver": self.driver,
            "scheduler": self.attribute("queue/scheduler").rpartition("[")[2].partition("]")[0],
            "write_cache": self.attribute("queue/write_cache"),
            "block_size": int(self.attribute("queue/logical_block_size") or 0),
            "size": self.size,
        }
        return {key: value for key, value in facts.items() if value}

    def open_exclusively(self) -> io.FileIO:
        return io.FileIO(os.open(self.path, os.O_WRONLY | os.O_EXCL), "w")

    def matches(self, entry: DriveIdentity) -> bool:
        serial, wwn = entry["serial"], entry["wwn"]
        return (
            bool(serial or wwn)
            # udev, and so lsblk, prints a space in a serial as an underscore.
            and (not serial or "_".join(serial.split()) == "_".join(self.serial.split()))
            and (not wwn or wwn in self.wwns)
        )


def find(entry: DriveEntry, root: Path = ROOT) -> Drive:
    """The one drive that an inventory entry names."""
    drives = [Drive(folder.name, root) for folder in sorted((root / "sys/block").iterdir())]
    drives = [drive for drive in drives if drive.attribute("hidden") != "1"]
    matching = [drive for drive in drives if drive.matches(entry)]
    if len(matching) == 1:
        return matching[0]
    wanted = " and ".join(f"{key} {entry.get(key)}" for key in ("serial", "wwn") if entry.get(key))
    if matching:
        names = ", ".join(drive.name for drive in matching)
        raise RefusedError(f"disk {entry['name']!r}: {len(matching)} drives have {wanted} ({names})")
    present = ", ".join(str(drive) for drive in drives if drive.serial) or "none with a serial"
    raise RefusedError(f"disk {entry['name']!r}: no drive has {wanted}. Present: {present}")


def drives_under(folder: Path) -> list[str]:
    """The whole disks that hold the block device with this sysfs folder."""
    real = folder.resolve()
    if (real / "partition").exists():
        real = real.parent
    lower = sorted(real.glob("slaves/*"))
    if lower:
        return sorted({name for each in lower for name in drives_under(each)})
    return [real.name] if real.exists() else []


def refuse_other_driver(device: str, wanted: str | None, bound: str) -> None:
    if wanted and wanted.lower().replace("-", "_") != bound.lower().replace("-", "_"):
        raise RefusedError(f"device {device!r} asks for driver {wanted}, but has {bound or 'an unknown one'}")


def address(name: str, disk: Json, root: Path = ROOT) -> str | None:
    """Where a disk is plugged in, which proves that an operator has moved it. None for one that is absent.

    That is the controller's PCI address, with the port where it has several.
    """
    if disk.get("directory"):
        return str(Path(disk["directory"]).resolve())
    try:
        drive = find(
            {"name": name, "serial": disk.get("serial"), "wwn": disk.get("wwn"), "erasable": False}, root
        )
    except RefusedError:
        return None
    path = drive.controller
    functions = [part for part in path.parts if re.fullmatch(_PCI_FUNCTION, part)]
    # The number in ataN follows the order of probing. The port's own number does not.
    ports = [file for folder in path.parents for file in folder.glob("ata_port/*/port_no")]
    return " port ".join([*functions[-1:], *(file.read_text().strip() for file in ports)]) or None


class Mount(NamedTuple):
    number: str  # major:minor
    point: Path
    kind: str
    source: str


def mounts(root: Path = ROOT) -> list[Mount]:
    found = []
    for words in table(root / "proc/self/mountinfo"):
        kind, source = words[words.index("-", 6) + 1 :][:2]
        found.append(Mount(words[2], Path(words[4]), kind, source))
    return found


def mount_of(folder: Path) -> Mount | None:
    real = folder.resolve()
    above = [mount for mount in mounts() if real.is_relative_to(mount.point)]
    return max(reversed(above), key=lambda mount: len(mount.point.parts), default=None)


def refuse_mounts_in(folder: Path) -> None:
    """Before removing a folder that a job has worked in: `rmtree` would empty whatever is mounted there."""
    real = folder.resolve()
    for mount in mounts():
        if mount.point.is_relative_to(real):
            raise RefusedError(f"a job left {mount.point} mounted, so {folder} was not removed. Unmount it")
