"""From files on the user's disk to a catalogue entry that names them by hash."""

from pathlib import Path
from typing import Any

from patchlab import needs
from patchlab.patches import cache
from patchlab.patches.model import File, Patch, PatchFile, kernel_in, refusing_invalid
from patchlab.platforms.rpm import package_name
from patchlab.processes import output_of
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError


@refusing_invalid()
def pinned(entry: Patch | None, given: list[Path], before: list[Path], **settings: Any) -> Patch:
    """The entry with these files, which are put in the cache. `settings` are more of its keys."""
    described = [_described(path) for path in given]
    files = list(entry.files) if entry else []
    for file in described:
        place = _place(file, files, alone=len(described) == 1)
        if place is None and entry and entry.files and not entry.platform.patches_come_off:
            raise InputError(f"{file.name} is none of the entry's files. Add it under another patch's name.")
        if place is None:
            files.append(PatchFile(**file.model_dump()))
        else:
            files[place] = files[place].model_copy(update={"sha256": file.sha256})
    for older in map(_described, before):
        packages = [file.package for file in files]
        if not older.package or older.package not in packages:
            raise InputError(f"{older.name}: it is no version of any package in the patch")
        place = packages.index(older.package)
        if isinstance(known := files[place].before, File):
            _require_same(known, older)
            older = known.model_copy(update={"sha256": older.sha256})
        files[place] = files[place].model_copy(update={"before": older})
    base = entry.model_dump() if entry else {"os": "linux" if any(f.package for f in files) else "windows"}
    changes = {
        "family": "redhat" if any(file.name.endswith(".rpm") for file in files) else base.get("family"),
        "files": [file.model_dump() for file in files],
        "kernel": base.get("kernel") or kernel_in(files),
    }
    stated = {key: value for key, value in settings.items() if value is not None}
    patch = Patch.model_validate(base | changes | stated)
    if not (entry or patch.platform.patches_come_off) and None in (patch.build, patch.ubr):
        raise InputError(
            "these are neither Debian nor RPM packages. For a Windows update, give --build and --ubr."
        )
    for path in [*given, *before]:
        cache.add(path)
    return patch


def downloaded(entry: Patch) -> Patch:
    """The entry with a hash for each file that had none, as its source has it now."""

    def pin(file: File) -> dict[str, Any]:
        older = file.before if isinstance(file, PatchFile) else None
        pins = {"sha256": file.sha256 or cache.fetch(file)}
        return file.model_dump() | pins | ({"before": pin(older)} if isinstance(older, File) else {})

    return Patch.model_validate(entry.model_dump() | {"files": [pin(file) for file in entry.files]})


def _described(path: Path) -> File:
    with path.open("rb") as stream:
        start = stream.read(8)
    fields = {"name": path.name, "sha256": sha256_of(path)}
    if not start:
        raise InputError(f"{path}: the file is empty")
    if start == b"!<arch>\n" or path.suffix.lower() == ".deb":
        shown = output_of("dpkg-deb", "--show", "--showformat=${Package} ${Version}", path.absolute())
        if not shown:
            raise InputError(f"{path}: dpkg-deb cannot read it as a Debian package")
        package, version = shown.split()
        fields |= {"package": package, "version": version, "name": f"{package}_{version}.deb"}
    elif start.startswith(b"\xed\xab\xee\xdb") or path.suffix.lower() == ".rpm":
        fields |= _of_rpm(path)
    return File.model_validate(fields)


def _of_rpm(path: Path) -> dict[str, str]:
    needs.require({"rpm": "rpm"})
    asked = "--queryformat=%{NAME} %{EVR} %{ARCH} [%{PROVIDENAME} ]"
    if not (shown := output_of("rpm", "--query", "--nosignature", asked, "--package", path.absolute())):
        raise InputError(f"{path}: rpm cannot read it as a package")
    name, version, architecture, *provides = shown.split()
    package, version = package_name(name, version, architecture, provides), version.removeprefix("0:")
    return {"package": package, "version": version, "name": f"{name}-{version}.{architecture}.rpm"}


def _place(file: File, files: list[PatchFile], alone: bool) -> int | None:
    """Which of the entry's files this is."""
    same = [
        place
        for place, known in enumerate(files)
        if known.sha256 == file.sha256
        or (known.package == file.package if file.package else known.name.lower() == file.name.lower())
    ]
    # Microsoft's downloads carry a hash in their names, which an entry need not know.
    unpinned = [place for place, known in enumerate(files) if not known.sha256 and not known.package]
    if not same and unpinned and not file.package:
        if not alone or len(unpinned) > 1:
            names = ", ".join(files[place].name for place in unpinned)
            raise InputError(f"{file.name}: give it the name of the file that it is: {names}")
        same = unpinned
    if not same:
        return None
    _require_same(files[same[0]], file)
    return same[0]


def _require_same(known: File, file: File) -> None:
    """A pin is never replaced, since archives may rely on it."""
    if known.sha256 not in (None, file.sha256) or known.version != file.version:
        raise InputError(f"{file.name} is not the entry's {known.name}. Add it under another patch's name.")
