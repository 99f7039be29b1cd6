"""The catalogue: the bundled entries, overridden by name by the user's own."""

import re
from collections.abc import Mapping
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from patchlab import paths
from patchlab.config.mistakes import explain, suggest
from patchlab.config.yaml_file import read_yaml
from patchlab.patches.model import Patch, PatchName, refusing_invalid
from patchlab_analysis.disk import atomic_write
from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.text import load_text

OWN = Path("patches")
BUNDLED = paths.BUNDLE / "ansible" / "patches"

_ENTRIES = TypeAdapter(dict[PatchName, Patch])


def load() -> dict[str, Patch]:
    return {name: patch for folder in (BUNDLED, OWN) for name, (_, patch) in _in_folder(folder).items()}


def find(catalogue: Mapping[str, Patch], name: str) -> Patch:
    if name not in catalogue:
        raise InputError(f"{name}: no patch of that name. {suggest(name, catalogue)}")
    return catalogue[name]


def read(file: Path) -> dict[str, Patch]:
    if not file.stat().st_size:
        return {}
    root = read_yaml(file)
    try:
        return _ENTRIES.validate_python(root.plain() or {})
    except ValidationError as error:
        raise explain(error, root, _ENTRIES.json_schema()) from None


def dump(patches: Mapping[str, Patch]) -> str:
    plain = {name: patch.model_dump(mode="json", exclude_defaults=True) for name, patch in patches.items()}
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=200)


def save(name: str, patch: Patch) -> Path:
    """Write an entry into the file that has it, or else into one of its own."""
    with refusing_invalid():
        _ENTRIES.validate_python({name: patch})
    known = _in_folder(OWN)
    file = known[name][0] if name in known else OWN / f"{name}.yml"
    entries = {other: entry for other, (holder, entry) in known.items() if holder == file}
    if entries.get(name) == patch:
        return file
    if file.exists() and file.stat().st_size and re.search(r"(^|\s)#", load_text(file)):
        raise InputError(f"{file} would lose its comments. Put this in it yourself:\n\n{dump({name: patch})}")
    OWN.mkdir(parents=True, exist_ok=True)
    with atomic_write(file.resolve()) as partial:
        partial.write_text(dump(entries | {name: patch}), encoding="utf-8")
    return file


def _in_folder(folder: Path) -> dict[str, tuple[Path, Patch]]:
    found: dict[str, tuple[Path, Patch]] = {}
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix.lower() in (".yml", ".yaml") and file.is_file():
            for name, patch in read(file).items():
                if name in found:
                    raise InputError(f"{file}: {name} is also in {found[name][0]}. Keep one of them.")
                found[name] = file, patch
    return found
