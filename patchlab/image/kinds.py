"""The images that can be built: one vars file each."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from patchlab import needs, paths
from patchlab.image.settings import Settings, declared, read_settings
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError

PACKER = paths.BUNDLE / "packer"
VARS_SUFFIX = ".pkrvars.hcl"
_PLACES = {"drivers", "iso", "mirror"}


@dataclass(frozen=True)
class ImageKind:
    name: str
    settings: Settings

    @property
    def os(self) -> Literal["linux", "windows"]:
        return "windows" if "build" in self.settings else "linux"

    @property
    def templates(self) -> Path:
        return PACKER / self.os

    @property
    def distribution(self) -> str:
        return str(self.settings.get("distribution", "Debian"))

    @property
    def firmwares(self) -> list[str]:
        return list(self.settings.get("firmwares") or ["bios", "uefi"])

    @property
    def tpm(self) -> bool:
        return bool(self.settings.get("tpm"))

    @property
    def expected(self) -> dict[str, str | int]:
        """The facts that any install shows, however it is patched."""
        build = {"os.build": self.settings["build"]} if self.os == "windows" else {}
        return {"os.family": self.os, **build}

    @property
    def programs(self) -> dict[str, str]:
        """What a build runs, each with its Debian package."""
        if self.os == "linux":
            return needs.TO_BUILD
        tpm = {"swtpm": "swtpm"} if self.tpm else {}
        return {**needs.TO_EMULATE, "packer": "packer", "xorriso": "xorriso", **tpm}

    def drivers(self) -> list[Path]:
        folders = [Path(folder).expanduser().absolute() for folder in self.settings.get("drivers", [])]
        for folder in folders:
            if not any(folder.rglob("*.[iI][nN][fF]")):
                raise InputError(f"image {self.name}: {folder} is not a folder with a driver's .inf file.")
        return folders

    def inputs_hash(self, firmware: str) -> str:
        """Covers all that describes the image, and not where its sources are kept."""
        if firmware not in self.firmwares:
            raise InputError(
                f"image {self.name} boots by {' or '.join(self.firmwares)}, and not by {firmware}."
            )
        settings = {name: value for name, value in self.settings.items() if name not in _PLACES}
        files = [_hashes(folder) for folder in [self.templates, *self.drivers()]]
        inputs = [files, settings, firmware if self.os == "windows" else "either"]
        return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()

    def require_complete(self) -> None:
        variables, own = declared(self.templates), f"images/{self.name}{VARS_SUFFIX}"
        if foreign := [name for name in self.settings if name not in variables]:
            rule = "An image is a Windows one if it sets build."
            raise InputError(f"{own}: a {self.os.title()} image takes no {' or '.join(foreign)}. {rule}")
        if missing := [name for name, it in variables.items() if it.required and not self.settings.get(name)]:
            raise InputError(f"image {self.name} needs {' and '.join(missing)}. Write that in {own}.")


def catalogue() -> dict[str, ImageKind]:
    """A file in ./images adds an image, or adds to the settings of the bundled one of its name."""
    known = declared(PACKER / "linux") | declared(PACKER / "windows")
    settings: dict[str, Settings] = {}
    for folder in (PACKER / "linux", PACKER / "windows", Path("images")):
        for name, file in paths.named_files([folder], [VARS_SUFFIX]).items():
            if not name.startswith("."):
                settings[name] = settings.get(name, {}) | read_settings(file, known)
    return {name: ImageKind(name, settings[name]) for name in sorted(settings)}


def find(name: str) -> ImageKind:
    known = catalogue()
    if name not in known:
        raise InputError(f"{name}: no image of that name. Known names: {', '.join(known)}.")
    return known[name]


def _hashes(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file() and not file.name.endswith(VARS_SUFFIX))
    return {str(file.relative_to(folder)): sha256_of(file) for file in files}
