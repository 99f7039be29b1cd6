"""A workload's packages for a host that cannot fetch them. The module patchlab_pin runs this file."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

from patchlab import image, paths
from patchlab.errors import LabError
from patchlab.patches import cache
from patchlab.processes import exclusive
from patchlab.updates.apt import Apt
from patchlab.updates.settings import Repository
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import read_record, write_record


class Pin(BaseModel):
    version: str
    sha256: str


class Pins(BaseModel):
    wanted: list[str]
    release: str
    packages: dict[str, Pin]  # With all that they depend on.


def supply(
    packages: list[str], release: str, database: str, image: str | None, record_folder: str | None
) -> Pins:
    """Installs that are alike get the same files, in this run and in later ones."""
    name = hashlib.sha256(json.dumps([sorted(packages), database]).encode()).hexdigest()[:16] + ".json"
    own = paths.cache_folder() / "packages" / name
    with exclusive(own.with_suffix(".lock"), wait=True):
        pins = read_record(Pins, own) if own.exists() else None
        if not pins or not all(cache.has(pin.sha256) for pin in pins.packages.values()):
            found = _download(packages, database, repository_of(release, image))
            write_record(pins := Pins(wanted=sorted(packages), release=release, packages=found), own)
        if record_folder:
            _record(pins, Path(record_folder) / name)
    return pins


def _record(pins: Pins, file: Path) -> None:
    if file.exists() and read_record(Pins, file) != pins:
        raise LabError("the cache has lost the versions that this run began with")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_record(pins, file)


def repository_of(release: str | None, name: str | None) -> Repository:
    kinds = [image.find(name)] if name else image.catalogue().values()
    kind = next((kind for kind in kinds if release in (None, kind.settings.get("suite"))), None)
    if not kind:
        raise InputError(f"no image is of the release {release!r}, so the controller knows no mirror for it")
    if not (mirror := kind.settings.get("mirror") or image.default_mirror(kind.distribution)):
        raise InputError(f"the controller's apt has no mirror of {kind.distribution}")
    stated = {key: kind.settings[key] for key in ("suite", "keyring", "components") if key in kind.settings}
    return Repository.model_validate(stated | {"url": mirror})


def _download(packages: list[str], database: str, repository: Repository) -> dict[str, Pin]:
    with tempfile.TemporaryDirectory(prefix="patchlab-") as root:
        files = Apt(Path(root), [repository], None).download(packages, database)
        return {
            name: Pin(version=unquote(version), sha256=cache.add(file))
            for file in files
            for name, version, _ in [file.name.split("_")]
        }


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    try:
        hashes = {name: pin.sha256 for name, pin in supply(**asked).packages.items()}
        print(json.dumps({"sha256": hashes, "cache": str(cache.folder())}))
    except (InputError, LabError, OSError) as error:
        cause = f"{' '.join(asked['packages'])} cannot be supplied: {str(error).rstrip('.')}"
        message = f"{cause}. Correct `packages`, or install them on the host."
        print(json.dumps({"failed": True, "refused": True, "msg": message}))
