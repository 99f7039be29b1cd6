"""Starts a job's programs, times them, and ends all that they started."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ..system import HostError, read

_MARK = "PATCHLAB_JOB"
_KILL_ROUNDS = 50
_INHERITED = ("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE")
UBUNTU_TOOLS = Path("/usr/lib/linux-tools")


def short_environment() -> dict[str, str]:
    """A tool may print its environment into the archive, and on `local` the agent's is the controller's."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # Ubuntu's own `perf` only works for a kernel whose tools are installed. One version must serve all arms.
    if tools := sorted(UBUNTU_TOOLS.glob("*/perf"), key=_release):
        environment["PATH"] = f"{tools[0].parent}:{environment.get('PATH', os.defpath)}"
    return environment


def _release(file: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", file.parent.name)]


class Runner(Protocol):
    def run(self, argv: list[str], name: str, title: str) -> float: ...


class Processes:
    def __init__(self, work: Path, raw: Path, timeout: float, named: Mapping[str, str]) -> None:
        self.work, self.raw = work, raw
        self.allow(timeout)
        self.environment = {**short_environment(), **named, _MARK: str(work)}
        self._started = int(time.clock_gettime(time.CLOCK_BOOTTIME) * os.sysconf("SC_CLK_TCK"))
        self._children: list[subprocess.Popen[bytes]] = []

    def allow(self, seconds: float) -> None:
        """From now on, for all that is still to run."""
        self._timeout, self._deadline = seconds, time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def run(self, argv: list[str], name: str, title: str) -> float:
        """Run to the end, with output to NAME.out and NAME.err, and return the seconds that it took."""
        out, err = self.raw / f"{name}.out", self.raw / f"{name}.err"
        with out.open("wb") as stdout, err.open("wb") as stderr:
            began = time.perf_counter()
            try:
                child = subprocess.Popen(
                    argv,
                    cwd=self.work,
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise HostError(f"{argv[0]} is not installed") from None
        self._children.append(child)
        status = self._wait(child)
        seconds = time.perf_counter() - began
        if status is None:
            raise HostError(f"{title} was killed at the timeout of {self._timeout:g} s")
        if status:
            ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
            raise HostError(": ".join(filter(None, (f"{title} {ending}", _tail(err) or _tail(out)))))
        for file in (out, err):
            if not file.stat().st_size and (file is err or name in ("setup", "warm", "check", "stop")):
                file.unlink()
        return seconds

    def _wait(self, child: subprocess.Popen[bytes]) -> int | None:
        """`Popen.wait` with a timeout polls, which would blur the time and disturb the host.

        The child is not reaped until `end_all`, so that no other process can take its id.
        """
        statuses: list[int] = []

        def wait() -> None:
            with suppress(ChildProcessError):
                if ended := os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT):
                    statuses.append(ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status)

        waiter = threading.Thread(target=wait, daemon=True)
        waiter.start()
        waiter.join(self.seconds_left)
        return statuses[0] if statuses else None

    def end_all(self) -> None:
        for _ in range(_KILL_ROUNDS):
            if not (alive := self.alive()):
                break
            for pid in alive:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.02)
        for child in self._children:
            child.poll()

    def alive(self) -> set[int]:
        """fio's workers and daemons leave their session, so parentage and a mark also count."""
        sessions = {child.pid for child in self._children}
        parents, ours = {}, set()
        for entry in Path("/proc").glob("[0-9]*"):
            fields = (read(entry / "stat") or "").rpartition(")")[2].split()
            if not fields or fields[0] == "Z" or int(fields[19]) < self._started:
                continue
            parents[int(entry.name)] = int(fields[1])
            if int(fields[3]) in sessions or f"{_MARK}={self.work}\0" in (read(entry / "environ") or ""):
                ours.add(int(entry.name))
        while children := {pid for pid, parent in parents.items() if parent in ours} - ours:
            ours |= children
        return ours


def _tail(file: Path) -> str:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - 400))
        return " ".join(stream.read().decode(errors="replace").split())
