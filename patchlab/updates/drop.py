"""Windows update files, which no feed hands out: from the drop folder, or by the lab's own command."""

import hashlib
import re
import subprocess
import tempfile
from pathlib import Path

from patchlab.patches import cache
from patchlab.patches.model import Patch, PatchFile
from patchlab.updates.settings import Windows
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError

_FETCH_SECONDS = 3600


def pinned(name: str, patch: Patch, windows: Windows) -> Patch:
    """The entry with its file's hash, once that file is in the cache."""
    file, *others = patch.files or [PatchFile(name=name)]
    if others or cache.has(file.sha256) or (file.url and file.sha256):
        return patch
    file_name, sha256 = _into_cache(name, windows)
    if not file.sha256:
        return patch.model_copy(update={"files": [PatchFile(name=file_name, sha256=sha256)]})
    if file.sha256 != sha256:
        raise InputError(f"{file_name} is not the file that was pinned, whose SHA-256 is {file.sha256}")
    return patch


def _into_cache(kb: str, windows: Windows) -> tuple[str, str]:
    """The file's name and SHA-256. Raises InputError with the reason why there is none."""
    if files := _files_of(kb, windows.drop_folder):
        return _cached(files)
    if not windows.fetch:
        raise InputError(f"{windows.drop_folder} has no .msu or .cab file for x64 with {kb} in its name")
    with tempfile.TemporaryDirectory(prefix="patchlab-") as folder:
        _fetch([*windows.fetch, kb, folder])
        if files := _files_of(kb, Path(folder)):
            return _cached(files)
    raise InputError(f"{windows.fetch[0]} left no .msu or .cab file for x64 with {kb} in its name")


def _fetch(command: list[str]) -> None:
    try:
        # Descriptor 2, since standard output is for JSON alone.
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2, timeout=_FETCH_SECONDS, check=True)
    except OSError as error:
        raise InputError(f"{command[0]} cannot be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{command[0]} did not end within an hour") from None
    except subprocess.CalledProcessError as error:
        raise InputError(f"{command[0]} ended with exit status {error.returncode}") from None


def _files_of(kb: str, folder: Path) -> list[Path]:
    """One KB has a file for each architecture. macOS leaves ._ files on shares."""
    pattern = rf"(?!\.)(?!.*[-_](x86|arm64)(?![a-z0-9]|_64)).*{re.escape(kb)}(?!\d).*\.(msu|cab)"
    return [
        f for f in sorted(folder.rglob("*")) if re.fullmatch(pattern, f.name, re.IGNORECASE) and f.is_file()
    ]


def _cached(files: list[Path]) -> tuple[str, str]:
    if len(files) > 1 and len(set(map(sha256_of, files))) > 1:
        raise InputError(f"{' and '.join(file.name for file in files)} differ. Keep one")
    # The copy is checked, since the original may still be growing.
    sha256 = cache.add(files[0])
    if fault := _fault(files[0].name, cache.path(sha256)):
        raise InputError(f"{files[0].name} {fault}")
    return re.sub(r"[^\w.-]", "_", files[0].name, flags=re.ASCII), sha256


def _fault(name: str, file: Path) -> str | None:
    """The feed has no hashes, so whatever is pinned now is believed from then on."""
    with file.open("rb") as stream:
        header = stream.read(12)
        stream.seek(0)
        if not header.startswith((b"MSCF", b"MSWIM")):
            return "is not an update package"
        if header.startswith(b"MSCF") and int.from_bytes(header[8:], "little") > file.stat().st_size:
            return "is cut short"
        sha1 = re.search(r"_([0-9a-f]{40})(?![0-9a-f])", name.lower())
        if sha1 and hashlib.file_digest(stream, "sha1").hexdigest() != sha1[1]:
            return "does not match the SHA-1 in its name"
    return None
