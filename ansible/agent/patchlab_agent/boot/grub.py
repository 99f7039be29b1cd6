"""GRUB's menu. The host's own kernel stays its default, and any other is booted only once."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..system import HostError, RefusedError, field, read, run

GRUB_FOLDER = Path("/boot/grub")
_SETTINGS = Path("/etc/default/grub.d/zz-patchlab-kernel.cfg")
_VARIABLE = "patchlab_arguments"
_TRIAL = ["next_entry", "fallback"]


def has_hook() -> bool:
    return _VARIABLE in _menu()


def arguments() -> str | None:
    """What the last arm added to the kernel's command line. None where no arm was chosen."""
    return field(read(GRUB_FOLDER / "grubenv"), f"{_VARIABLE}=(.*)")


def choose(arguments: list[str], kernel: str | None) -> None:
    trial = once(kernel) if kernel else []
    if not kernel and "\nfallback=" in (read(GRUB_FOLDER / "grubenv") or ""):
        run("grub-editenv", "-", "unset", *_TRIAL)
    run("grub-editenv", "-", "set", f"{_VARIABLE}={' '.join(arguments)}", *trial)


def forget() -> None:
    run("grub-editenv", "-", "unset", _VARIABLE, *_TRIAL)


def kernels() -> dict[str, str]:
    """Each kernel's entry by its release, in the menu's order."""
    entries = re.findall(r"^\s*menuentry .* '(gnulinux-(\S+)-advanced-\S+)' \{$", _menu(), re.MULTILINE)
    return {release: entry for entry, release in entries}


def require_fallback(own: str) -> None:
    if own not in kernels():
        raise RefusedError(f"GRUB's menu lacks the running kernel {own}, so a new one would have no fallback")
    refuse_unwritable("grub-probe", GRUB_FOLDER)


def refuse_unwritable(probe: str, folder: str | Path) -> None:
    """There GRUB cannot clear a one-time choice, and would try a bad kernel for ever."""
    layers = [run(probe, f"--target={target}", folder) for target in ("abstraction", "fs")]
    if unwritable := re.findall(r"diskfilter|lvm|cryptodisk|btrfs|zfs", " ".join(layers)):
        raise RefusedError(f"{folder} is on {unwritable[0]}, where GRUB cannot boot a kernel only once")


def default_to(own: str) -> None:
    """It takes effect when the menu is next written, which installing a kernel may do."""
    if not _SETTINGS.exists():
        _SETTINGS.parent.mkdir(exist_ok=True)
        # Neither the fallback nor an arm's kernel arguments reach into a submenu.
        _SETTINGS.write_text(
            f"GRUB_DEFAULT='{kernels()[own]}'\nGRUB_DISABLE_SUBMENU=y\nGRUB_SAVEDEFAULT=false\n"
        )


def refresh(own: str, kernel: str | None) -> bool:
    """Write the menu again unless it serves."""
    if _default() == own and kernel in (None, *kernels()):
        return False
    run("update-grub")
    if _default() != own:
        raise RefusedError(f"update-grub does not take the default kernel from {_SETTINGS}")
    return True


def release(own: str) -> None:
    _SETTINGS.unlink(missing_ok=True)
    run("update-grub")


def once(kernel: str) -> list[str]:
    """The GRUB variables that try a kernel. If GRUB cannot even load it, the default starts at once."""
    own, known = _default(), kernels()
    if kernel not in known:
        raise RefusedError(f"the kernel {kernel} is not installed, or not in GRUB's menu")
    if not own:
        raise HostError(f"the kernel {kernel} has no fallback: the role `patch` must run first")
    entries = re.findall(r"^\s*menuentry .*", _menu(), re.MULTILINE)
    number = next(number for number, line in enumerate(entries) if f"'{known[own]}'" in line)
    return [f"next_entry={known[kernel]}", f"fallback={number}"]


def rebuild_initramfs() -> None:
    """Microcode is loaded from there, and its package's trigger serves only the newest kernel."""
    run(*(["update-tirfs"] if shutil.which("update-tirfs") else ["update-initramfs", "-u", "-k", "all"]))


def _default() -> str | None:
    text = _menu()
    flat = not re.search(r"^submenu .*gnulinux-advanced", text, re.MULTILINE)
    return next(
        (name for name, entry in kernels().items() if flat and f'set default="{entry}"' in text), None
    )


def _menu() -> str:
    return read(GRUB_FOLDER / "grub.cfg") or ""
