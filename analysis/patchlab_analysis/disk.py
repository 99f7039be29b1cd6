"""Files that appear whole or not at all, whether the process is killed or the disk is full."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from patchlab_analysis.errors import InputError
from patchlab_analysis.ownership import is_ours, require_ours

PARTIAL = ".partial"


@contextmanager
def atomic_write(file: Path) -> Iterator[Path]:
    """A hidden path to write to, which takes the place of `file` if the block ends well."""
    drop_partials(file.parent, glob.escape(file.name))
    with partial_of(file) as partial:
        yield partial
        flush(partial)
        partial.replace(file)


def write_together(texts: Mapping[Path, str], outdated: Iterable[Path]) -> None:
    """Files that refer to each other. They appear in the order given, and old ones never mix with new."""
    require_ours(texts)
    replaced = [*reversed(list(texts)), *filter(is_ours, outdated)]
    with ExitStack() as stack:
        for file in reversed(list(texts)):
            file.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(atomic_write(file)).write_text(texts[file], encoding="utf-8", newline="")
        for file in replaced:
            file.unlink(missing_ok=True)


@contextmanager
def partial_of(file: Path) -> Iterator[Path]:
    """A path beside `file` that no other writer has. Only a killed process leaves it behind."""
    partial = file.with_name(f".{file.name}.{os.urandom(4).hex()}{PARTIAL}")
    try:
        yield partial
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):  # A full disk's error names no file.
            error.filename = str(file)
        raise
    finally:
        if partial.exists():
            partial.unlink(missing_ok=True)


def drop_partials(folder: Path, pattern: str = "*") -> None:
    """What killed writers left of the files whose names match."""
    for partial in folder.glob(f".{pattern}.{'[0-9a-f]' * 8}{PARTIAL}"):
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, safely on the disk."""
    if os.name == "nt":  # It opens no folder, and flushes nothing that is open for reading.
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def sha256_of(file: Path) -> str:
    with file.open("rb", buffering=0) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def require_outside_archives(folder: Path, fix: str = "Choose another --out.") -> None:
    """Before writing into it: one more file would break an archive's seal."""
    for each in (real := folder.resolve(), *real.parents):
        if (each / "bagit.txt").exists():
            what = "a sealed archive" if each == real else f"inside the sealed archive {each}"
            raise InputError(f"{folder} is {what}, and must not change. {fix}")
