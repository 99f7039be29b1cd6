"""Why a file gives no result."""

from collections.abc import Iterator
from contextlib import contextmanager

from patchlab_analysis.errors import InputError


class ForeignFileError(InputError):
    """The file is of no known kind."""


class ContentError(Exception):
    """A reader's complaint. The caller knows the file, and puts its name in front."""


@contextmanager
def naming(place: object, kind: type[Exception] = InputError) -> Iterator[None]:
    """Puts a file's name in front of a complaint. For a part of a file, it stays a ContentError."""
    try:
        yield
    except ContentError as error:
        raise kind(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """A piece of the file, fit for a message: short, and free of control characters."""
    text = str(value).strip()
    return repr(text if len(text) <= 120 else text[:117] + "...")
