"""Packed archives in a folder or an S3 bucket. One appears whole or not at all, and is never replaced."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fsspec

from patchlab_analysis.archive import bag, packing
from patchlab_analysis.disk import drop_partials, flush, partial_of, require_outside_archives
from patchlab_analysis.errors import InputError
from patchlab_analysis.history.entry import trusted
from patchlab_analysis.records.folder import Archive


class Store:
    def __init__(self, address: str) -> None:
        # A mistyped address must not become a folder on this machine.
        is_folder = address and not re.search("^[^/]*:|://", address)
        if not (is_folder or re.fullmatch(r"s3://[^/:@?]+(/[^?]*)?", address)):
            raise InputError(
                "A store is a folder or s3://BUCKET/PREFIX, with no password or query. "
                "If a folder's name has a colon, start it with ./"
            )
        self.address, self.is_local = address, bool(is_folder)
        if self.is_local:
            folder = Path(os.path.expanduser(address))  # noqa: PTH111 (Path raises for an unknown user)
            remedy = "Name the store first: history STORE ARCHIVE"
            require_outside_archives(folder, remedy)
            if folder.is_file():
                raise InputError(f"{address}: this is a file, and a store is a folder. {remedy}")
            self.files, self.root = fsspec.filesystem("file"), str(folder.absolute())
        else:
            with self._reaching():
                self.files, self.root = fsspec.url_to_fs(address.rstrip("/"), use_listings_cache=False)

    def entries(self) -> dict[str, str]:
        """By name, a stamp that changes with the entry. A folder may hold unpacked archives too."""
        with self._reaching():
            if not self.files.exists(self.root):
                raise InputError(f"{self.address}: no such store. Adding an archive starts one.")
            listed = self.files.ls(self.root, detail=True)
        stamps = {}
        for entry in listed:
            path = Path(entry["name"])
            if path.name.endswith(packing.SUFFIX) and not path.name.startswith("."):
                stamps[path.name] = f"{entry['size']} {entry.get('ETag') or entry.get('created')}"
            elif self.is_local and (path / bag.TAG_MANIFEST).exists() and Archive(path).sealed:
                changed = [file.lstat().st_ctime_ns for file in bag.contents(Archive(path))]
                stamps[path.name] = f"{len(changed)} {max(changed)}"
        return stamps

    @contextmanager
    def fetched(self, name: str) -> Iterator[Path]:
        if self.is_local:
            yield Path(self.root, name)
            return
        with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
            with self._reaching():
                try:
                    self.files.get_file(f"{self.root}/{name}", f"{private}/{name}")
                except (PermissionError, FileNotFoundError) as error:
                    is_cold = "InvalidObjectState" in str(error.__cause__)
                    if isinstance(error, PermissionError) and not is_cold:  # The key may read none at all.
                        raise
                    raise InputError(f"{name}: the store does not give it out: {error}") from error
            yield Path(private, name)

    def add(self, path: Path) -> tuple[str, bool]:
        """Return the archive's name in the store, and whether it is new there."""
        with trusted(path) as evidence, tempfile.TemporaryDirectory(prefix="patchlab-") as private:
            name = packing.name_of(evidence.run) + packing.SUFFIX
            packed = Path(private, name)
            packing.pack(evidence.archive, packed)
            is_new = self._create(packed, name)
            if self.is_local:  # Not before: another process may be adding the same archive.
                drop_partials(Path(self.root), name)
            if is_new:
                return name, True
            with self.fetched(name) as stored:
                if _seal(stored) != _seal(packed):
                    raise InputError(f"{path}: the store has another {name}, and never replaces an archive.")
            return name, False

    def _create(self, packed: Path, name: str) -> bool:
        """False if the name is taken."""
        target = f"{self.root}/{name}"
        with self._reaching():
            # Some servers ignore the condition that makes the write safe against a race.
            if self.files.exists(target):
                return False
            try:
                if self.is_local:
                    _link_whole(packed, Path(target))
                else:
                    self.files.put_file(str(packed), target, mode="create")
            except OSError:
                if not self.files.exists(target):
                    raise
                return False
        return True

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # botocore's errors share no base with fsspec's.
            raise OSError(f"{self.address}: the store cannot be used: {error}") from error


def _seal(packed: Path) -> list[bytes]:
    """The same for the same archive, whichever zlib packed it."""
    with packing.opened(packed) as folder:
        return [file.read_bytes() for name in (bag.TAG_MANIFEST, bag.SIGNATURE) for file in folder.glob(name)]


def _link_whole(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial_of(target) as copy:
        shutil.copyfile(source, copy)
        flush(copy)
        os.link(copy, target)  # Unlike a rename, it fails where the name is taken.
    flush(target.parent)
