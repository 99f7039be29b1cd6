"""Patience with a BMC."""

import time
from collections.abc import Callable
from typing import TypeVar

from .bmc import BiosError, BusyError

T = TypeVar("T")


def insist(question: Callable[[], T], seconds: float) -> T:
    """Ask again for as long as it raises BusyError, but at most for that many seconds."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while True:
        try:
            return question()
        except BusyError as error:
            if time.monotonic() >= deadline:
                raise BiosError(f"after {seconds:g} s, {error}") from None
        time.sleep(min(pause, max(deadline - time.monotonic(), 0)))
        pause = min(pause * 2, 10)
