"""Errors whose message is written for the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(Exception):
    """A file or an option cannot be used. The message names it and the cause."""


class NewerFormatError(InputError):
    """Only another release, as a rule a later one, can read the archive."""


def first_mistake(error: "ValidationError", prefix: str = "") -> str:
    """Where it is, and what is wrong there."""
    first = error.errors()[0]
    place = f"{prefix}{'.'.join(map(str, first['loc']))}: " if first["loc"] else ""
    return place + first["msg"].removeprefix("Value error, ")
