"""`baseline.json`: which updates the lab has accepted, which are pending, and how that came about."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from patchlab.processes import exclusive
from patchlab_analysis.disk import flush
from patchlab_analysis.records.folder import read_record, write_record

FILE = Path("baseline.json")


class CitedRun(BaseModel):
    archive: str
    run: str
    manifest_sha256: str | None  # The hash of the list of all its files' hashes. None without a seal.
    hosts: list[str]
    outcome: str


class Acceptance(BaseModel):
    when: datetime
    who: str
    added: list[str]
    evidence: list[CitedRun]
    overruled: list[str] = []
    reason: str = ""


class TrialRecord(BaseModel):
    """One run that tried pending updates. It is kept here, since its archive may be deleted."""

    run: str
    archive: str
    when: datetime
    updates: list[str]
    replaced: list[str] = []  # Those of them that later ones replaced.
    hosts: list[str]
    narrowed: bool = False  # A step of a bisection, on which nothing is accepted.
    outcome: str | None = None  # The gate's. None until the run is finished.
    harm: dict[Literal["regressed", "invalid"], str] = {}  # What it found against the updates.


class UpdateState(BaseModel):
    model_config = ConfigDict(extra="forbid")  # Another program's baseline.json must not be overwritten.

    format: Literal[1] = 1
    # Both lists are oldest first, and an update comes after those that it requires.
    accepted: list[str] = []
    pending: list[str] = []
    checked: datetime | None = None  # When `discover` last saw all that there was.
    history: list[Acceptance] = []
    hosts: list[str] = []  # Those that `discover` follows. All must try the pending updates.
    indexes: dict[str, datetime] = {}  # By repository, the date of the last that `discover` saw.
    trials: list[TrialRecord] = []  # In the order in which they began.

    @property
    def ever_followed(self) -> set[str]:
        """The hosts that are known to share this folder."""
        cited = (run for each in self.history for run in each.evidence)
        return set(self.hosts).union(*(run.hosts for run in cited), *(each.hosts for each in self.trials))

    @property
    def ever_accepted(self) -> set[str]:
        """Also those that a later update has replaced."""
        return {*self.accepted, *(name for each in self.history for name in each.added)}


def load() -> UpdateState:
    return read_record(UpdateState, FILE) if FILE.exists() else UpdateState()


def save(state: UpdateState) -> None:
    write_record(state, FILE)
    flush(FILE.parent)


@contextmanager
def locked() -> Iterator[UpdateState]:
    """Whoever changes the lab folder holds this, so that no change is lost."""
    with exclusive(FILE.parent, wait=True):
        yield load()
