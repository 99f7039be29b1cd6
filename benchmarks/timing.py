"""A benchmark's rows, and the cost of a whole command in a fresh process."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PATCHLAB = [sys.executable, "-m", "patchlab"]


class Row(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool = True


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def row(self, what: str, seconds: float, megabytes: float | None = None) -> Row:
        if megabytes is None:
            return Row(what, f"{self.seconds:.2f} s", f"{seconds:g} s", self.seconds <= seconds)
        met = self.seconds <= seconds and self.megabytes <= megabytes
        return Row(
            what, f"{self.seconds:.1f} s, {self.megabytes:.0f} MB", f"{seconds:g} s, {megabytes:g} MB", met
        )


def timed(*command: object, output: Path, status: int = 0, env: dict[str, str] | None = None) -> Cost:
    errors, started = output.with_suffix(".errors"), time.perf_counter()
    with output.open("w") as stdout, errors.open("w") as stderr:
        words = [str(word) for word in command]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=env)
        _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        said = output.read_text()[-2000:] + errors.read_text()[-2000:]
        sys.exit(f"{' '.join(words)} exited with {process.returncode}, not {status}:\n{said}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6)


def median_of_five(*command: object, output: Path) -> Cost:
    return sorted(timed(*command, output=output) for _ in range(5))[2]
