"""What all actions share. Python 3.9 has no NotRequired, so optional keys are in classes of their own."""

from typing import Any, NamedTuple, TypedDict


class Action(NamedTuple):
    request: Any  # A TypedDict, as is the answer.
    answer: Any
    systems: tuple[str, ...] = ("linux", "windows")
    read_only: bool = False  # Any other runs in check mode only if its request is Checkable.


class Checkable(TypedDict, total=False):
    check: bool  # Change nothing, and answer with what would change.


class StateDiff(TypedDict):
    before: dict[str, Any]
    after: dict[str, Any]


class _WithDiff(TypedDict, total=False):
    diff: StateDiff


class Changed(_WithDiff):
    changed: bool


class WantedFile(TypedDict):
    name: str
    sha256: str
    path: str


class _Wanting(TypedDict, total=False):
    wants: WantedFile  # On Windows: the controller sends this file, and asks again.
    held_by: str  # Apart from the message, which may be published.


class Failed(_Wanting):
    """Any action may answer with this instead."""

    failed: bool
    refused: bool  # Trying again will not help.
    msg: str
