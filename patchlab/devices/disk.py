"""A disk, as an inventory describes it."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from patchlab.config.values import Size, Strict, Switch

if TYPE_CHECKING:
    from patchlab_agent.protocol.batch import DriveEntry

_WWN = re.compile(r"(?:wwn-)?(?:0x|naa\.|eui\.|uuid\.)?([0-9a-f]{16}|[0-9a-f]{32})")


def _as_typed(value: object) -> str:
    # YAML reads 0012 as 10 and 0x5000 as 20480, and what was typed cannot be told from the result.
    if not isinstance(value, str):
        raise ValueError(f"put it in quotes: YAML read it as {value}, which may not be what you typed")
    return value.strip()


def _hex_digits(wwn: str) -> str:
    match = _WWN.fullmatch(re.sub(r"(?<=[0-9a-f])[-: ](?=[0-9a-f])", "", wwn.lower()))
    if not match or not match[1].strip("0"):
        raise ValueError(f"{wwn!r} is not a WWN such as 0x5002538e40a1b2c3 or eui.0025385b71b07e2f")
    return match[1]


def _absolute(directory: str) -> str:
    if "\0" in directory or not any(
        kind(directory).is_absolute() for kind in (PurePosixPath, PureWindowsPath)
    ):
        raise ValueError(f"{directory!r} is not an absolute path")
    return directory


def _without_per_second(rate: object) -> object:
    return rate.strip().removesuffix("/s") if isinstance(rate, str) else rate


class Disk(Strict):
    """A drive, known by its serial number or WWN, or else a folder on a file system that is in use."""

    serial: Annotated[str, Field(min_length=1), BeforeValidator(_as_typed)] | None = None
    """As `lsblk -d -o NAME,SERIAL,WWN` prints it."""
    wwn: Annotated[str, BeforeValidator(_as_typed), AfterValidator(_hex_digits)] | None = None
    """With `serial`, both must match."""
    erasable: Switch = False
    """Whether everything on the drive may be destroyed. Without it the drive is never written."""
    hard_drive: Switch = False
    """Whether it really spins, and so needs no purge. Many RAID volumes of SSDs claim to."""
    directory: Annotated[str, AfterValidator(_absolute)] | None = None
    """A folder for a test file, which is removed afterwards."""
    otherwise: list[Annotated[str, Field(pattern=r"^(/[^\x00]*|~(/[^\x00]*)?)$")]] = []
    """On Linux, folders to try in turn where `directory` is in memory. `~` is the user's home."""
    size: Size | None = None
    """For planning."""
    write_rate: Annotated[Size, BeforeValidator(_without_per_second)] = 400 * 2**20
    """Sequential bytes a second, for planning."""
    emulate: Literal["nvme", "sata", "hdd"] | None = None
    """The kind of drive that the virtual lab creates."""

    @model_validator(mode="after")
    def _is_a_drive_or_a_directory(self) -> Self:
        if self.directory is None and not (self.serial or self.wwn):
            raise ValueError("a disk needs a serial, a wwn or a directory")
        if self.directory and (self.serial or self.wwn or self.erasable or self.emulate):
            raise ValueError("a directory takes no serial, wwn, erasable or emulate")
        if self.otherwise and not (self.directory or "").startswith("/"):
            raise ValueError("`otherwise` goes with a directory on Linux")
        if self.emulate and not (self.serial and self.size):
            raise ValueError("an emulated disk needs a serial and a size")
        return self

    @property
    def label(self) -> str:
        if self.directory:
            return f"directory {self.directory}"
        return f"serial {self.serial}" if self.serial else f"WWN {self.wwn}"

    def is_same_drive(self, other: "Disk") -> bool:
        if self.wwn and other.wwn:  # The namespaces of one NVMe drive share its serial.
            return self.wwn == other.wwn
        return self.serial is not None and self.serial == other.serial

    def entry(self, name: str) -> "DriveEntry":
        """As the agents take it."""
        entry: DriveEntry = {"name": name, "serial": self.serial, "wwn": self.wwn, "erasable": self.erasable}
        if self.hard_drive:
            entry["hard_drive"] = True
        return entry
