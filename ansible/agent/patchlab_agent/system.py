"""Small means that every part of the agent uses."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_SPARE_BYTES = 2**20


class HostError(Exception):
    """The host cannot do what was asked. The message is for the user."""


class RefusedError(HostError):
    """Going on would be unsafe or wrong, and trying again will not help."""

    held_by = ""


def run(*argv: str | Path) -> str:
    """Run a program and return what it printed."""
    words = [str(word) for word in argv]
    try:
        done = subprocess.run(words, input="", capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise RefusedError(f"{words[0]} is not installed") from None
    if done.returncode:
        raise HostError(f"{' '.join(words)} exited with {done.returncode}: {done.stderr.strip()[-500:]}")
    return done.stdout


def read(path: str | Path) -> str | None:
    """A small file's text, or None where the kernel does not offer it."""
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return None


def flush_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def require_room(folder: Path) -> None:
    """A tool whose output is cut short may not notice, and its cell would be blamed for it."""
    status = os.statvfs(folder)
    if (status.f_bavail if os.geteuid() else status.f_bfree) * status.f_frsize < _SPARE_BYTES:
        raise RefusedError(f"a disk of the host is full. Free some space in {folder}")


def write_json(path: Path, value: object) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(json.dumps(value, indent=1) + "\n")
    partial.replace(path)
