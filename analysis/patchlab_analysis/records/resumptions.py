"""When a run was resumed. Else only its log would show an interruption that voided no boot."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, RootModel

from patchlab_analysis.records.folder import Archive, read_record, write_record


class Resumption(BaseModel):
    when: datetime
    boots: int  # Every attempt on every host until then.


_Resumptions = RootModel[list[Resumption]]


def read(archive: Archive) -> list[Resumption]:
    return read_record(_Resumptions, file).root if (file := file_of(archive)).exists() else []


def record(archive: Archive) -> None:
    this = Resumption(when=datetime.now(UTC), boots=len(archive.boots()))
    write_record(_Resumptions([*read(archive), this]), file_of(archive))


def file_of(archive: Archive) -> Path:
    return archive.data / "resumptions.json"
