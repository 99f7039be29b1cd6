"""What patchlab assumes of a host of Red Hat's family. Nothing here changes it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import facts
from .boot import grubby
from .packages import manager, rpm
from .system import HostError, Json, run


def check(state: Path, switches: Json, **_: object) -> Json:
    own = os.uname().release

    def downloads() -> bool:
        with tempfile.TemporaryDirectory() as folder:
            rpm.repack("rpm", Path(folder, "package"))
        return True

    def boots_once() -> bool:
        grubby.require_fallback(own)
        return True

    assumptions: dict[str, Callable[[], object]] = {
        "rpm keeps the host's packages": lambda: manager() is rpm and "rpm" in rpm.packages(),
        "rpm compares whole versions": lambda: (
            rpm.is_at_least("1:1-1", "2-1") and not rpm.is_at_least("1~a-1", "1-1")
        ),
        "no package is listed twice": lambda: not any(each.unfinished for each in rpm.packages().values()),
        "the running kernel is an install-only package": lambda: any(own in name for name in rpm.packages()),
        "dnf has the plugin versionlock": lambda: rpm.hold({}, ["patchlab-probe"], check=True),
        "dnf can download an installed version, as the way back": downloads,
        "grubby lists the running kernel": lambda: own in grubby.kernels(),
        "GRUB can boot an entry only once": boots_once,
        "GRUB's environment can be read": lambda: "saved_entry=" in run("grub2-editenv", "-", "list"),
    }
    checks = [{"assumption": text, **_tried(attempt)} for text, attempt in assumptions.items()]
    return {
        "changed": False,
        "facts": {"proof": facts.prove(state, [], [], switches)["facts"], "checks": checks},
    }


def _tried(attempt: Callable[[], object]) -> Json:
    try:
        return {"holds": bool(attempt())}
    except (HostError, OSError, LookupError, ValueError) as error:
        return {"holds": False, "seen": str(error)}
