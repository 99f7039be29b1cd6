"""Patch files, each stored under its SHA-256 and checked against it at each use."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from patchlab import paths
from patchlab.patches import sources
from patchlab.patches.model import File, Patch
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError

_REMEDY = "Get the file, and run `patchlab patch add NAME FILE`."


def folder() -> Path:
    return paths.cache_folder() / "patches"


def path(sha256: str) -> Path:
    return folder() / sha256


def has(sha256: str | None) -> bool:
    return bool(sha256 and path(sha256).is_file() and sha256_of(path(sha256)) == sha256)


def add(file: Path) -> str:
    with _scratch() as copy:
        try:
            shutil.copyfile(file, copy)
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"{file}: {error.strerror}") from None
        copy.replace(path(sha256 := sha256_of(copy)))
    return sha256


def fetch(file: File) -> str:
    """Download a file into the cache. Without a hash, only HTTPS, local files and apt are believed."""
    reasons = []
    with _scratch() as target:
        for source, download in sources.of(file):
            try:
                download(target)
            except OSError as error:
                reasons.append(f"{source}: {error}")
                continue
            sha256 = sha256_of(target)
            if file.sha256 in (None, sha256):
                target.replace(path(sha256))
                return sha256
            reasons.append(f"{source}: its SHA-256 is {sha256}, not {file.sha256}")
    why = "; ".join(reasons) or "its entry has no url"
    raise InputError(f"{file.name} is not in the patch cache, and cannot be fetched ({why}). {_REMEDY}")


def fill(patch: Patch, *, withheld: bool = False) -> None:
    """Have every file that applying the patch needs, or only those that withholding it may need."""
    for file in files_of(patch, withheld=withheld):
        if not file.sha256:
            raise InputError(f"{file.name} has no SHA-256 in the catalogue. {_REMEDY}")
        if not has(file.sha256):
            fetch(file)


def files_of(patch: Patch, *, withheld: bool = False) -> list[File]:
    older = [file.before for file in patch.files if isinstance(file.before, File)]
    return older if withheld else [*patch.files, *older]


@contextmanager
def _scratch() -> Iterator[Path]:
    """A file in a folder of its own, on the cache's file system, so that it appears whole or not at all."""
    folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder(), prefix=".") as own:
        yield Path(own) / "file"
