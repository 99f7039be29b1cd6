"""The deploy environment and the network boot loaders, built from Debian's packages and cached."""

import hashlib
import shutil
from pathlib import Path

from patchlab import image, needs, paths
from patchlab.errors import LabError
from patchlab.processes import exclusive, supervised, tool_environment

SOURCE = paths.BUNDLE / "ansible" / "deploy"
_BOOTSTRAP = paths.BUNDLE / "packer" / "linux" / "scripts" / "bootstrap.sh"
_INPUTS = ("init", "lease", "pack.sh")
_SUITE = "bookworm"
_PACKAGES = (
    *("linux-image-amd64", "tiny-initramfs", "kmod", "busybox", "python3", "python3-cryptography"),
    *("fdisk", "hdparm", "ntfs-3g", "nvme-cli", "zstd", "ipxe", "shim-signed", "grub-efi-amd64-signed"),
    *("firmware-bnx2", "firmware-bnx2x", "firmware-qlogic"),
)


def cached() -> Path:
    inputs = [_SUITE, *_PACKAGES, *((SOURCE / name).read_text(encoding="utf-8") for name in _INPUTS)]
    return paths.cache_folder() / "deploy" / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def ensure() -> Path:
    """The folder that holds `kernel`, `initrd` and `tftp/`, built first if need be."""
    folder = cached()
    with exclusive(folder.with_suffix(".lock"), wait=True):
        if not folder.exists():
            _build(folder, image.default_mirror())
    return folder


def _build(folder: Path, mirror: str) -> None:
    environment = tool_environment()
    needs.require({"mmdebstrap": "mmdebstrap"})
    work, log = folder.with_suffix(".building"), folder.with_suffix(".log")
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    for name in _INPUTS:
        shutil.copyfile(SOURCE / name, work / name)
    hooks = [
        'mkdir "$1/source"',
        f"copy-in {' '.join(_INPUTS)} /source",
        'chroot "$1" bash /source/pack.sh',
        "sync-out /out .",
    ]
    command = [
        *["bash", str(_BOOTSTRAP), str(work), "--variant=essential", "--components=main,non-free-firmware"],
        *["--architectures=amd64", "--format=null", f"--include={','.join(_PACKAGES)}"],
        "--keyring=/usr/share/keyrings/debian-archive-keyring.gpg",
        *(f"--customize-hook={hook}" for hook in hooks),
        *[_SUITE, "-", *filter(None, [mirror])],
    ]
    with log.open("w", encoding="utf-8") as output:
        if supervised(command, environment, output, hide=mirror):
            raise LabError(f"The deploy environment could not be built. The output is in {log}")
    work.rename(folder)
