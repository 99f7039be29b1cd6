"""The host's packages, whichever manager keeps them. A family of Linux adds a module like `dpkg`."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ..system import Json, RefusedError
from . import dpkg, rpm
from .package import Package

ROOT = Path("/")


class PackageManager(Protocol):
    FAMILY: str

    def database(self) -> Path: ...
    def installed(self) -> dict[str, str | None]: ...
    def packages(self) -> dict[str, Package]: ...
    def is_at_least(self, version: str | None, other: str) -> bool: ...
    def settle(self) -> None: ...
    def repack(self, name: str, file: Path) -> None: ...
    def name_and_version(self, file: Path) -> str: ...
    def displaced_by(self, files: list[Path]) -> list[str]: ...
    def unmet_dependencies(self) -> set[str]: ...
    def dependents(self, names: Iterable[str], going: Iterable[str]) -> set[str]: ...
    def altered_conffiles(self, name: str) -> list[str]: ...
    def change(
        self, install: dict[str, Path], remove: list[str], purge: list[str], altered: list[str]
    ) -> None: ...
    def hold(self, holds: dict[str, bool], barred: Iterable[str], check: bool) -> bool: ...


MANAGERS: list[PackageManager] = [dpkg, rpm]


def manager() -> PackageManager:
    for each in MANAGERS:
        if each.database().is_dir():
            return each
    raise RefusedError("patches need dpkg or rpm, and this host has neither")


def family() -> str:
    return next((each.FAMILY for each in MANAGERS if each.database().is_dir()), "")


def listed(state: Path, as_found: bool = False) -> Json:
    versions = {name: each.version for name, each in manager().packages().items()}
    if as_found:
        from ..patches.ledger import PatchLedger

        found = PatchLedger(state / "patches").found
        versions |= {name: (file or {}).get("version") for name, file in found.items()}
    return {"facts": {name: version for name, version in versions.items() if version}}


def add(state: Path, files: dict[str, str], exchanged: bool = False) -> Json:
    """Install a workload's packages from files that the controller sends."""
    folder = state / "arriving"
    if not exchanged:
        folder.mkdir(exist_ok=True)
        return {"changed": False, "folder": str(folder), "missing": list(files.values()), "kept": []}
    own = manager()
    own.settle()
    altered = [file for name in files for file in own.altered_conffiles(name)]
    own.change({name: folder / sha256 for name, sha256 in files.items()}, [], [], altered)
    shutil.rmtree(folder)
    return {"changed": True}


def installed() -> dict[str, str | None]:
    """Versions by name. Where no known manager lists any, the system's programs and libraries stand in."""
    return next(filter(None, (each.installed() for each in MANAGERS)), None) or _system_files()


def _system_files() -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for pattern in ("*bin/*", "usr/*bin/*", "lib*/*.so*", "usr/lib*/*.so*", "usr/lib/*-linux-*/*.so*"):
        for file in ROOT.glob(pattern):
            with suppress(OSError):  # A broken link.
                status = file.stat()
                found[str(file)] = f"{status.st_size} {status.st_mtime_ns}"
    return found
