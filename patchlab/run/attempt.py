"""A boot that is under way. It is kept on disk, so that a resumed run can finish it."""

import json
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from patchlab.playbooks import Failure
from patchlab.run.schedule import Step
from patchlab_analysis.archive.proofs import BOOT_ID, contradictions
from patchlab_analysis.records import endings
from patchlab_analysis.records.folder import Archive, folder_name, read_record, write_record
from patchlab_analysis.records.run import Facts

STAGING = "staging"


def holder_file(archive: Archive) -> Path:
    return archive.root / STAGING / "+holder.json"


def read_proof(folder: Path, moment: Literal["before", "after"]) -> Facts:
    """Empty unless a playbook has left it there."""
    file = folder / f"proof-{moment}.json"
    return json.loads(file.read_bytes()) if file.exists() else {}


class Attempt(BaseModel):
    step: Step
    peaks: dict[str, str]  # By cell, the candidate that the search chose.
    batch_id: str
    started: datetime


@dataclass(frozen=True)
class Stage:
    """One host's folder for its attempt, the two proofs and the output."""

    archive: Archive
    host: str

    @property
    def folder(self) -> Path:
        return self.archive.root / STAGING / folder_name(self.host)

    @property
    def output(self) -> Path:
        """Committing the boot moves this away, so it cannot be committed twice."""
        return self.folder / "output"

    @property
    def held(self) -> Path:
        """Exists from when the host first answers until it is released."""
        return self.folder.with_name(f"{self.folder.name}+held")

    @property
    def activity(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}+activity.json")

    @property
    def _record(self) -> Path:
        return self.folder / "attempt.json"

    def last_ending(self, boots: int) -> endings.Ending | None:
        """Only if the host, which has so many boots, was released and has not booted since."""
        ending = endings.read(self.archive, self.host)
        return ending if ending and ending.boots == boots and not self.held.exists() else None

    def begin(self, attempt: Attempt) -> None:
        self.clear()
        self.output.mkdir(parents=True)
        write_record(attempt, self._record)

    def clear(self) -> None:
        self._record.unlink(missing_ok=True)  # First, so that half a stage is none.
        shutil.rmtree(self.folder, ignore_errors=True)

    def left_over(self) -> Attempt | None:
        """One that had reached its arm, and was not committed."""
        if self._record.exists() and self.output.exists() and self.proof("before"):
            return read_record(Attempt, self._record)
        return None

    @property
    def was_cut_short(self) -> bool:
        """Whether the last boot that was begun ended before its second proof."""
        return self._record.exists() and not self.proof("after")

    def forget(self, moment: Literal["before", "after"]) -> None:
        (self.folder / f"proof-{moment}.json").unlink(missing_ok=True)

    def proof(self, moment: Literal["before", "after"]) -> Facts:
        return read_proof(self.folder, moment)


def outcome(
    failure: Failure | None, expected: Facts, before: Facts, after: Facts
) -> tuple[Literal["measured", "contradicted", "failed"], str]:
    """A boot's status and its reason. No figure is read for it, so none can cause a retry."""
    if before and after and before[BOOT_ID] != after[BOOT_ID]:
        return "failed", "the host rebooted while measuring"
    for facts in filter(None, (before, after)):
        if wrong := contradictions(expected, facts):
            return "contradicted", "; ".join(wrong)
    if before and after:
        return "measured", ""
    return "failed", failure.reason if failure else "the playbook ended without both proofs"
