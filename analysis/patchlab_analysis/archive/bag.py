"""The seal: BagIt 1.0 (RFC 8493) tag files around an archive's `data` folder."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from posixpath import basename

from patchlab_analysis.disk import PARTIAL, atomic_write, flush, sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive

MANIFEST, TAG_MANIFEST = "manifest-sha256.txt", "tagmanifest-sha256.txt"
_INFO = "bag-info.txt"
_TAGS = {MANIFEST, _INFO, "bagit.txt"}  # What the tag manifest lists.
SIGNATURE = "signature.sig"  # Of the tag manifest, which therefore cannot list it.
_DECLARATION = "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"
# Where a kill can leave a half-written record. Elsewhere, such a name may be that of a user's file.
_OF_RECORDS = (".", "data", "data/endings", "data/inputs", "data/inputs/images")

_Files = dict[str, os.DirEntry[str]]  # By the name that a manifest gives each. Far quicker than paths.


def is_litter(name: str) -> bool:
    """What a file browser, or macOS's tar, adds by itself. It is never sealed, read or packed."""
    return name in (".DS_Store", "Thumbs.db", "desktop.ini") or name.startswith("._")


def seal(archive: Archive, info: Mapping[str, str], private: Path | None = None) -> None:
    """Safe to interrupt and repeat, unlike `bagit.make_bag`: nothing moves, and `bagit.txt` comes last.

    `private` is left out, and deleted once nothing is left to write.
    """
    for litter in [Path(file) for _, file in _walk(archive.root) if is_litter(file.name)]:
        litter.unlink()
    for folder in _OF_RECORDS:
        for partial in (archive.root / folder).glob(f"*{PARTIAL}"):
            partial.unlink()
    files = {name: file for name, file in payload(archive).items() if file != private}
    fields = {
        **info,
        "Bagging-Date": datetime.now(UTC).date().isoformat(),
        "Payload-Oxum": f"{sum(file.stat().st_size for file in files.values())}.{len(files)}",
    }
    tags = {
        MANIFEST: "".join(f"{sha256_of(file)}  {name}\n" for name, file in files.items()),
        _INFO: "".join(f"{label}: {' '.join(text.split())}\n" for label, text in fields.items()),
        "bagit.txt": _DECLARATION,
    }
    listed = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in tags.items())
    # Each boot was flushed when it was committed.
    late = [file for name, file in files.items() if not name.startswith("data/boots/")]
    for path in {*late, *(file.parent for file in late)}:
        flush(path)
    for name, text in {TAG_MANIFEST: listed, **tags}.items():
        with atomic_write(archive.root / name) as partial:
            partial.write_bytes(text.encode())
            if private and name == "bagit.txt":
                flush(partial)
                private.unlink(missing_ok=True)
        flush(archive.root)


def audit(archive: Archive) -> list[str]:
    """How an archive differs from its seal, which must vouch for all that is in it. `bagit` is far slower."""
    files = _files(archive)
    if odd := [name for name, file in files.items() if not file.is_file(follow_symlinks=False)]:
        return [f"{name} is a link or a special file" for name in odd]
    if not archive.sealed:
        return ["bagit.txt is missing: the run is unfinished, or its seal was removed"]
    if absent := [name for name in (MANIFEST, TAG_MANIFEST) if name not in files]:
        return [f"{name} is missing" for name in absent]
    listed_tags = listed_in(archive.root / TAG_MANIFEST)
    if damage := _damage(files, archive.left_packed, listed_in(archive.root / MANIFEST) | listed_tags):
        return damage
    tags = {name for name in files if not name.startswith("data/")} - {TAG_MANIFEST, SIGNATURE}
    return [
        *(f"{name} was added" for name in sorted(tags - _TAGS)),
        *(f"{name} is not in {TAG_MANIFEST}" for name in sorted(_TAGS - listed_tags.keys())),
    ]


def _damage(files: _Files, left_packed: dict[str, str], listed: dict[str, str]) -> list[str]:
    # Only files found in the archive are opened, whatever paths a manifest names.
    found = {name: sha256_of(Path(files[name])) for name in listed if name in files} | left_packed
    changed = [name for name in listed if name in found and found[name] != listed[name]]
    if any(_gained_crlf(Path(files[name]), listed[name]) for name in changed if name in files):
        return ["its line ends were changed to CRLF, as by Git or FTP. Copy it as binary, or send it packed"]
    added = [name for name in (*files, *left_packed) if name.startswith("data/") and name not in listed]
    return [
        *(f"{name} is missing" for name in listed if name not in found),
        *(f"{name} has changed" for name in changed),
        *(f"{name} was added" for name in added),
    ]


def contents(archive: Archive) -> list[Path]:
    return list(map(Path, _files(archive).values()))


def payload(archive: Archive) -> dict[str, Path]:
    """By the name that the manifest gives each file."""
    files = {name: Path(file) for name, file in _walk(archive.data, "data/") if not is_litter(file.name)}
    return dict(sorted(files.items()))


def _files(archive: Archive) -> _Files:
    """Every file, but for what a killed `sign` left. Once there is a signature, nothing is excused."""
    files = {name: file for name, file in _walk(archive.root) if not is_litter(file.name)}
    if SIGNATURE not in files:
        for partial in archive.root.glob(f".{SIGNATURE}.*{PARTIAL}"):
            files.pop(partial.name, None)
    return files


def _walk(folder: os.PathLike[str], prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All but folders, in order. No link is entered, nor a folder that cannot be read."""
    with suppress(OSError):
        for each in sorted(os.scandir(folder), key=lambda each: each.name):
            if each.is_dir(follow_symlinks=False):
                yield from _walk(each, f"{prefix}{each.name}/")
            else:
                yield prefix + each.name, each


def info(archive: Archive) -> dict[str, str]:
    rows = [line.partition(":") for line in _lines(archive.root / _INFO)]
    if len({label.strip().lower() for label, _, _ in rows}) < len(rows):
        raise InputError(f"{_INFO} states a label twice")
    return {label: text.strip() for label, _, text in rows}


def listed_in(manifest: Path) -> dict[str, str]:
    rows = (line.partition(" ") for line in _lines(manifest))
    return {
        name.lstrip().rstrip("\r"): digest.lower()
        for digest, _, name in rows
        if not is_litter(basename(name))
    }


def _lines(file: Path) -> list[str]:
    return [line for line in file.read_text("utf-8", "replace").split("\n") if line]


def _gained_crlf(file: Path, sha256: str) -> bool:
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == sha256
