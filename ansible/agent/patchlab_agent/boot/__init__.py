"""Kernels, their arguments, and reboots."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from typing import Protocol

from ..system import HostError, Json, read
from . import grub, grubby

_START_UP_SECONDS = 120  # Then the controller asks again, for as long as its timeout lasts.


class Bootloader(Protocol):
    """A family of Linux that boots in another way adds a module like `grub`."""

    def has_hook(self) -> bool: ...
    def arguments(self) -> str | None: ...
    def choose(self, arguments: list[str], kernel: str | None) -> None: ...
    def forget(self) -> None: ...
    def kernels(self) -> dict[str, str]: ...
    def require_fallback(self, own: str) -> None: ...
    def default_to(self, own: str) -> None: ...
    def refresh(self, own: str, kernel: str | None) -> bool: ...
    def release(self, own: str) -> None: ...
    def rebuild_initramfs(self) -> None: ...


LOADER: Bootloader = grubby if shutil.which("grubby") else grub


def boot_id() -> str | None:
    return read("/proc/sys/kernel/random/boot_id")


def switch(state: Path, kernel_arguments: list[str], kernel: str | None = None, check: bool = False) -> Json:
    """Reboot with these arguments added to the host's own. A `kernel` is for this boot only."""
    arguments = ["panic=5", *kernel_arguments] if kernel else kernel_arguments
    answer = _change(" ".join(arguments), kernel)
    if check:
        return answer
    LOADER.choose(arguments, kernel)
    return answer | _reboot()


def require_kernel(state: Path, kernel: str) -> Json:
    if os.uname().release != kernel:
        raise HostError(f"the kernel {kernel} did not boot, and the host fell back to {os.uname().release}")
    return {"changed": False}


def restore(state: Path, check: bool = False) -> Json:
    """Leave no arm behind: a host must not stay in service with a mitigation switched off."""
    if LOADER.arguments() is None:
        return {"changed": False}
    answer = _change(None, None)
    if check:
        return answer
    LOADER.forget()
    return answer | _reboot()


def ready(state: Path, after_boot: str | None = None) -> Json:
    """Return once start-up has finished, so that none of it runs beside a measurement."""
    if boot_id() == after_boot:
        raise HostError("the host has not rebooted")
    if Path("/run/systemd/system").is_dir():
        command = ["systemctl", "is-system-running", "--wait"]
        try:
            status = subprocess.run(command, capture_output=True, text=True, timeout=_START_UP_SECONDS)
        except subprocess.TimeoutExpired:
            raise HostError("the host's start-up has not finished: see `systemctl list-jobs` there") from None
        if status.stdout.strip() not in ("running", "degraded"):
            raise HostError(f"the host is {status.stdout.strip() or 'not ready'}")
    return {"boot_id": boot_id()}


def _change(arguments: str | None, kernel: str | None) -> Json:
    before = {"kernel_arguments": LOADER.arguments()} | ({"kernel": os.uname().release} if kernel else {})
    after = {"kernel_arguments": arguments} | ({"kernel": kernel} if kernel else {})
    return {"changed": True, "diff": {"before": before, "after": after}}


def _reboot() -> Json:
    os.sync()
    # The pause lets this answer leave the host first.
    nowhere = subprocess.DEVNULL
    command = ["sh", "-c", "sleep 0.5; exec systemctl reboot"]
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    return {"boot_id": boot_id()}
