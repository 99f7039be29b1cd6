"""Where bundled data, the user's own files and caches live."""

import difflib
import os
from collections.abc import Sequence
from pathlib import Path

from patchlab_analysis.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the data folders inside the package; a checkout has them beside it.
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent


def cache_folder() -> Path:
    if chosen := os.environ.get("PATCHLAB_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "patchlab"


def named_files(folders: Sequence[Path], suffixes: Sequence[str] = (".yml", ".yaml")) -> dict[str, Path]:
    """Files by bare name. An earlier folder overrides a later one."""
    return {
        file.name.removesuffix(suffix): file
        for folder in reversed(folders)
        for suffix in suffixes
        for file in sorted(folder.glob(f"*{suffix}"))
    }


def studies() -> dict[str, Path]:
    return named_files([Path("studies"), BUNDLE / "jobs" / "studies"])


def inventories() -> dict[str, Path]:
    return named_files([Path("inventories"), BUNDLE / "inventories"], (".ini", ".yaml", ".yml"))


def traces() -> dict[str, Path]:
    return named_files([BUNDLE / "jobs" / "traces"], [".iolog"])


def find(kind: str, name: str, known: dict[str, Path]) -> Path:
    """Take `name` as a file's path, else as a known name, else as a folder's path."""
    path = Path(name)
    if name in known and not path.is_file():
        return known[name]
    if path.exists():
        return path
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Known names: {', '.join(sorted(known))}."
    raise InputError(f"{name}: no such file, and no {kind} of that name. {hint}")
