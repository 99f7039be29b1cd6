"""Tells the controller's full disk from a host's failure, which would cost attempts and a power cycle."""

import os
import tempfile
from pathlib import Path

from patchlab.errors import LabError

_SPARE_BYTES = 16 * 2**20


def require_room(*folders: Path) -> None:
    for folder in folders:
        try:
            # Unlike asking for the free space, this also meets a quota.
            with tempfile.TemporaryFile(dir=folder) as probe:
                os.posix_fallocate(probe.fileno(), 0, _SPARE_BYTES)
        except OSError as error:
            raise LabError(
                f"the controller cannot write to {folder}: {error.strerror}. Free some space there"
            ) from error
