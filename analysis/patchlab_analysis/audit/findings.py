"""What a check finds."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    """Worst first."""

    FAILED = "failed"
    UNCONFIRMED = "unconfirmed"  # Another version of patchlab may explain it. So may an edit.
    NOTE = "note"  # A limit of what was proven.


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str


def failed(text: str) -> Finding:
    return Finding(Level.FAILED, text)


def unconfirmed(text: str) -> Finding:
    return Finding(Level.UNCONFIRMED, text)


def note(text: str) -> Finding:
    return Finding(Level.NOTE, text)
