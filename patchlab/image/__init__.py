"""Packer images, cached by the hash of their inputs, and the other forms that are made of them on demand."""

import json
import math
import os
import struct
import tarfile
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from string import Template

from pydantic import BaseModel

from patchlab import paths
from patchlab.errors import LabError
from patchlab.image.kinds import ImageKind, catalogue, find
from patchlab.processes import call, exclusive, output_of
from patchlab_analysis.disk import atomic_write, sha256_of
from patchlab_analysis.records.folder import read_record

__all__ = ["Image", "ImageKind", "Manifest", "cached", "catalogue", "default_mirror", "ensure", "find"]

_SECTOR = 512
_BOXES = paths.BUNDLE / "packer" / "boxes"
# By provider: the disk's place in the box, and how qemu-img writes it.
_PROVIDERS = {
    "libvirt": ("box.img", ["qcow2"]),
    "virtualbox": ("disk.vmdk", ["vmdk", "-o", "subformat=streamOptimized"]),
    "hyperv": ("Virtual Hard Disks/disk.vhdx", ["vhdx", "-o", "block_size=1M"]),
}
_DESCRIPTIONS = {"virtualbox": ("box.ovf", "box.ovf"), "hyperv": ("hyperv.xml", "Virtual Machines/box.xml")}


class Manifest(BaseModel):
    name: str
    inputs: str
    sha256: str
    built: datetime
    packer: str
    packages: dict[str, str]
    source_sha256: str = ""
    """Of the package index, or of the ISO."""


@dataclass(frozen=True)
class Image:
    folder: Path

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def manifest(self) -> Manifest:
        return read_record(Manifest, self.manifest_file)

    def raw(self) -> tuple[Path, str]:
        """The disk as a sparse raw file, and the SHA-256 that it had when it was made."""
        file, digest = self.folder / "disk.raw", self.folder / "disk.raw.sha256"
        with exclusive(self.folder, wait=True):
            if not (file.exists() and digest.exists()):
                with atomic_write(file) as partial:
                    call("qemu-img", "convert", "-f", "qcow2", "-O", "raw", self.disk, partial)
                    _cut_to_partition_table(partial)
                    digest.write_text(sha256_of(partial), encoding="ascii")
                    partial.chmod(0o444)
        return file, digest.read_text(encoding="ascii")

    def box(self, provider: str, firmware: str) -> Path:
        file = self.folder / f"{provider}-{firmware}.box"
        with exclusive(self.folder, wait=True):
            if not file.exists():
                _write_box(self.disk, provider, firmware, file)
        return file


def default_mirror(distribution: str = "Debian") -> str:
    """The mirror in this machine's apt settings. Nothing leaves the choice to mmdebstrap."""
    if distribution == "Debian" and (chosen := os.environ.get("PATCHLAB_MIRROR")):
        return chosen
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    found = output_of(*query, f"Origin: {distribution}", f"Label: {distribution}") or ""
    return next((uri for uri in found.split() if uri.startswith("http")), "")


def cached(name: str, firmware: str = "bios") -> Image:
    return Image(paths.cache_folder() / "images" / f"{name}-{find(name).inputs_hash(firmware)[:16]}")


def ensure(name: str, say: Callable[[str], None], mirror: str | None = None, firmware: str = "bios") -> Image:
    """Return the cached image, building it first if need be."""
    kind, image = find(name), cached(name, firmware)
    with exclusive(image.folder.with_name(f"{image.folder.name}.lock"), wait=True):
        if not image.folder.exists():
            from patchlab.image.build import build  # It loads Jinja, which most commands do not need.

            mirror = mirror or kind.settings.get("mirror") or default_mirror(kind.distribution)
            build(kind, firmware, image, say, mirror)
    if not image.disk.is_file() or sha256_of(image.disk) != image.manifest.sha256:
        raise LabError(f"{image.disk} does not match its manifest. Delete its folder to build it again.")
    return image


def _cut_to_partition_table(file: Path) -> None:
    """A guest's disk has room to grow into, beyond the backup GPT. A deploy need not write that."""
    with file.open("rb") as stream:
        signature, last_sector = struct.unpack_from("<8s24xQ", stream.read(2 * _SECTOR), _SECTOR)
    if signature == b"EFI PART":
        os.truncate(file, (last_sector + 1) * _SECTOR)


def _write_box(disk: Path, provider: str, firmware: str, box: Path) -> None:
    """A Vagrant box holds the disk and no key."""
    size = json.loads(call("qemu-img", "info", "--output=json", disk))["virtual-size"]
    metadata = {"provider": provider}
    if provider == "libvirt":
        metadata |= {"format": "qcow2", "virtual_size": math.ceil(size / 2**30)}
    files = {"metadata.json": json.dumps(metadata)}
    if provider in _DESCRIPTIONS:
        template, place = _DESCRIPTIONS[provider]
        uefi = firmware == "uefi"
        values = {"bytes": size, "uefi": int(uefi), "channel": uuid.uuid4() if uefi else ""}
        files[place] = Template((_BOXES / template).read_text(encoding="utf-8")).substitute(values)

    with tempfile.TemporaryDirectory(dir=box.parent) as scratch:
        content, (disk_place, disk_format) = Path(scratch), _PROVIDERS[provider]
        for place in (*files, disk_place):
            (content / place).parent.mkdir(exist_ok=True)
        for place, text in files.items():
            (content / place).write_text(text, encoding="utf-8")
        call("qemu-img", "convert", "-f", "qcow2", "-O", *disk_format, disk, content / disk_place)
        with atomic_write(box) as partial, tarfile.open(partial, "w") as archive:
            for entry in sorted(content.iterdir()):
                archive.add(entry, entry.name)
