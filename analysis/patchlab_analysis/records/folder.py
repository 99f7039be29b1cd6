"""Where things are in an archive, and how they get there whole."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from patchlab_analysis.disk import atomic_write, flush
from patchlab_analysis.errors import InputError, NewerFormatError, first_mistake
from patchlab_analysis.records.run import FORMAT, BootRecord, RunRecord

R = TypeVar("R", bound=BaseModel)
VOID_FILE = "void.json"


def folder_name(name: str) -> str:
    """Turn any name into one that is unique and safe on every file system, case-blind ones too."""
    if re.fullmatch(r"[a-z0-9]([a-z0-9_.-]{0,78}[a-z0-9])?", name):
        return name
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{slug or 'x'}+{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def raw_folder(boot_folder: Path, cell: str) -> Path:
    return boot_folder / "raw" / folder_name(cell)


@dataclass(frozen=True)
class Archive:
    root: Path
    # By name, the SHA-256 of raw output that was not unpacked, since only the seal is asked of it.
    left_packed: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def inputs(self) -> Path:
        return self.data / "inputs"

    @property
    def run_file(self) -> Path:
        return self.data / "run.json"

    @property
    def results_file(self) -> Path:
        return self.data / "results.json"

    @property
    def report_folder(self) -> Path:
        return self.data / "report"

    @property
    def sealed(self) -> bool:
        return (self.root / "bagit.txt").exists()

    def run(self) -> RunRecord:
        if not self.run_file.is_file():
            raise InputError(f"{self.root}: not a patchlab archive: it has no data/run.json")
        version = read_record(_Versioned, self.run_file).format
        if version > FORMAT:
            raise NewerFormatError(f"{self.root}: archive format {version} needs a newer patchlab")
        return read_record(RunRecord, self.run_file)

    def boot_folder(self, boot: BootRecord) -> Path:
        host, arm = folder_name(boot.host), folder_name(boot.arm)
        return self.data / "boots" / host / f"round-{boot.round:03}" / arm / f"attempt-{boot.attempt}"

    def boots(self, host: str | None = None) -> list[BootRecord]:
        """Every committed attempt, by host, round, arm and attempt."""
        files = (self.data / "boots").glob(f"{folder_name(host) if host else '*'}/*/*/*/boot.json")
        boots = [_standing(read_record(BootRecord, file), file.with_name(VOID_FILE)) for file in files]
        return sorted(boots, key=lambda boot: (boot.host, boot.round, boot.arm, boot.attempt))

    def commit(self, boot: BootRecord, staged: Path) -> None:
        """Move a boot's staged files in with one rename, so that a boot is either whole or absent."""
        write_record(boot, staged / "boot.json")
        for path in [*staged.rglob("*"), staged]:
            flush(path)
        folder = self.boot_folder(boot)
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(folder)
        for parent in folder.relative_to(self.root).parents:
            flush(self.root / parent)

    def make_void(self, boot: BootRecord, reason: str) -> None:
        """Its files stay as they are, and its output is never read."""
        write_record(_Void(reason=reason), self.boot_folder(boot) / VOID_FILE)


class _Void(BaseModel):
    reason: str


def _standing(boot: BootRecord, void: Path) -> BootRecord:
    if boot.status == "measured" and void.exists():
        boot.status, boot.reason = "void", read_record(_Void, void).reason
    return boot


class _Versioned(BaseModel):
    format: int


def read_record(kind: type[R], file: Path) -> R:
    try:
        return kind.model_validate_json(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(f"{file}: damaged: {first_mistake(error)}") from error


def write_record(record: BaseModel, file: Path) -> None:
    with atomic_write(file) as partial:
        partial.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")
