"""A catalogue entry, for Linux or Windows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from patchlab.config.typed import ANY_CASE, MAY_BE_BLANK, Names, Prose
from patchlab.config.values import Name, Strict
from patchlab.platforms import DEBIAN, FAMILIES, Family, System, family_of
from patchlab.platforms.kernel_arguments import KernelArguments
from patchlab.platforms.settings import Fact
from patchlab_analysis.errors import InputError


@contextmanager
def refusing_invalid() -> Iterator[None]:
    """Around making an entry from a command's arguments, where a mistake has no file and no line."""
    try:
        yield
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _shaped(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text.strip(), re.ASCII):
            raise ValueError(f"{text!r} is not {what}")
        return text.strip()

    return AfterValidator(check)


PatchName = Annotated[Name, _shaped(r"\w[\w.+~:=@-]*", "a patch's name such as KB4056892 or openssl-3.0.15")]
Sha256 = Annotated[str, ANY_CASE, _shaped(r"[0-9a-f]{64}", "a SHA-256: write its 64 hexadecimal digits")]
FileName = Annotated[Name, _shaped(r"\w[\w .+~^%:=@,()-]*", "a file's name such as update.msu")]
Package = Annotated[Name, _shaped(r"[A-Za-z0-9][\w+.~^-]+", "a package's name such as openssl")]
Version = Annotated[Name, _shaped(r"(\d+:)?\w([\w.+~^-]*[\w.+~])?", "a version such as 3.0.15-1~deb12u1")]
Release = Annotated[Name, _shaped(r"\d[\w.+~-]*", "a kernel's release such as 6.1.0-50-amd64")]
Revision = Annotated[
    Name,
    ANY_CASE,
    _shaped(r"0x[0-9a-f]+", "a microcode revision such as 0xf0"),
    AfterValidator(lambda text: hex(int(text, 16))),
]


class File(Strict):
    name: FileName
    sha256: Sha256 | None = None
    """It must be known by the time that the file is installed."""
    url: str | None = None
    """Absolute, or a path inside this machine's Debian mirrors."""
    package: Package | None = None
    version: Version | None = None

    @model_validator(mode="before")
    @classmethod
    def _name_a_package(cls, given: Any) -> Any:
        if isinstance(given, dict) and "name" not in given and given.get("package"):
            return given | {"name": f"{given['package']}_{given.get('version')}.deb"}
        return given

    @model_validator(mode="after")
    def _version_goes_with_package(self) -> Self:
        if bool(self.package) != bool(self.version):
            raise ValueError("`package` and `version` go together: give both")
        return self


class PatchFile(File):
    before: Annotated[File | Literal["absent"] | None, ANY_CASE] = None
    """What takes this package's place where the patch is withheld from a host that already has it."""


def kernel_of(package: str) -> str | None:
    """Its release, if it is a kernel."""
    debian = r"linux-image-(?:unsigned-)?(\d+\.\d+\.\d.*?)(?:-unsigned|-dbg)?"
    found = re.fullmatch(rf"{debian}|kernel(?:-core)?-(\d[^-]*-[^-]+)", package)
    return (found[1] or found[2]) if found else None


def kernel_in(files: list[PatchFile]) -> str | None:
    """The release of the first kernel among these packages."""
    return next(filter(None, (kernel_of(file.package or "") for file in files)), None)


class Patch(Strict):
    os: Annotated[System, ANY_CASE]
    family: Annotated[Name | None, ANY_CASE] = None
    """`redhat` for RPM packages. By default, the first family of its `os`."""
    description: Prose = ""
    released: date | None = None
    requires: Names = []
    """Patches that are installed first."""
    files: Annotated[list[PatchFile], BeforeValidator(lambda files: files or [])] = []
    kernel: Release | None = None
    """The kernel that runs, as `uname -r` prints it."""
    microcode: Revision | None = None
    kernel_arguments: KernelArguments = []
    expect: Annotated[dict[Fact, bool | int | str], MAY_BE_BLANK] = {}
    """More facts that the host must show where the patch is applied."""
    build: Annotated[int, Field(gt=0)] | None = None
    ubr: Annotated[int, Field(ge=0)] | None = None

    @property
    def platform(self) -> Family:
        return family_of(self.os, self.family)

    @model_validator(mode="after")
    def _fits_its_os(self) -> Self:
        for family in FAMILIES.values():
            for key in family.patch_keys:
                if getattr(self, key) and key not in self.platform.patch_keys:
                    raise ValueError(f"`{key}` is for {family.os} only: remove it")
        for file in self.files:
            self._check_package(file)
        if not self.platform.patches_come_off:  # It is one cumulative update, rather than packages.
            return self
        packages = [file.package for file in self.files]
        if None in packages or len(set(packages)) < len(packages):
            raise ValueError("each file is one package: give each its own `package`, and a `version`")
        if not (self.files or self.kernel or self.microcode or self.kernel_arguments):
            raise ValueError("the patch changes nothing: give files, kernel, microcode or kernel_arguments")
        if not self.kernel and (release := kernel_in(self.files)):
            raise ValueError(f"a kernel must be booted to count: add `kernel: {release}`")
        return self

    def _check_package(self, file: PatchFile) -> None:
        if self.platform is DEBIAN and not re.fullmatch(
            r"([a-z0-9+.-]+ \d[^^]*)?", f"{file.package or ''} {file.version or ''}".strip()
        ):
            raise ValueError(f"{file.package} {file.version} is no Debian package's name and version")
        order, older = self.platform.version_key, file.before
        if isinstance(older, File) and not (
            older.package == file.package and order(older.version or "0") < order(file.version or "0")
        ):
            raise ValueError(f"`before` is not an older version of {file.package or file.name}: give one")

    def is_of_kernel(self, file: File) -> bool:
        """Such a package is installed beside other kernels, and counts only while its kernel runs."""
        return bool(self.kernel and self.kernel in (file.package or ""))

    def is_replaced_by(self, later: list["Patch"]) -> bool:
        """Whether a host with those is in the same state with this patch as without it."""
        if not self.platform.patches_come_off:
            return self.ubr is not None and any((patch.ubr or 0) > self.ubr for patch in later)
        packages = {file.package for patch in later for file in patch.files}
        return (
            bool(self.files or self.kernel)
            and not (self.microcode or self.kernel_arguments or self.expect)
            and (not self.kernel or any(patch.kernel for patch in later))
            and all(file.package in packages or self.is_of_kernel(file) for file in self.files)
        )
