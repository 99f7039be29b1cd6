"""Runs Ansible playbooks, which are patchlab's only road to a host."""

import json
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patchlab import paths
from patchlab.playbooks import launcher
from patchlab.processes import tool_environment

PLAYBOOKS = paths.BUNDLE / "ansible"
_GRACE_SECONDS = 10
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Failure:
    message: str
    refused: bool = False  # The host said no, and would say so again.
    unreachable: bool = False  # It does not answer at all.
    of_controller: bool = False  # Ansible itself failed, and the host is not to blame.


def environment() -> dict[str, str]:
    defaults = {
        "ANSIBLE_HOST_KEY_CHECKING": "true",
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_PYTHON_INTERPRETER": "auto_silent",
        "ANSIBLE_SSH_ARGS": "-oControlMaster=auto -oControlPersist=30s -oServerAliveInterval=30",
        # The last resort against a step that hangs. A month of Windows updates can take hours.
        "ANSIBLE_TASK_TIMEOUT": str(6 * 3600),
    }
    fixed = {
        "ANSIBLE_DUPLICATE_YAML_DICT_KEY": "error",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        "ANSIBLE_FORCE_COLOR": "false",
        "ANSIBLE_NOCOLOR": "true",
        "ANSIBLE_RUN_TAGS": "all",
        # Nobody is there to answer ssh's questions.
        "SSH_ASKPASS": "false",
        "SSH_ASKPASS_REQUIRE": "force",
    }
    return defaults | tool_environment() | fixed


def play(
    playbook: str,
    inventory: Path,
    host: str,
    variables: dict[str, Any],
    stop: threading.Event | None = None,
    on_task: Callable[[str], None] = lambda name: None,
) -> Failure | None:
    """Run a bundled playbook on one host."""
    arguments = [f"--inventory={inventory.absolute()}", f"--limit={host}", str(PLAYBOOKS / playbook)]
    arguments.append(f"--extra-vars={json.dumps(_as_data(variables))}")
    failures, ending = [], {"status": 1, "printed": "it was stopped"}
    began = False
    with launcher.started(arguments, environment()) as channel:
        for event in _events(channel, stop or threading.Event()):
            if "task" in event:
                began = True
                on_task(event["task"])
            elif "failure" in event:
                failures.append(Failure(**event["failure"]))
            elif "status" in event:
                ending = event
    if not ending["status"]:
        return None if began else Failure(f"it is no longer a test host of {inventory}", of_controller=True)
    return failures[0] if failures else Failure(f"Ansible failed: {ending['printed']}", of_controller=True)


def _events(channel: socket.socket, stop: threading.Event) -> Iterator[dict[str, Any]]:
    """Until the playbook and all its workers have ended. Closing our side asks them to."""
    pid, last_chance, unread = 0, None, b""
    while not last_chance or time.monotonic() < last_chance:
        if stop.is_set() and not last_chance:
            last_chance = time.monotonic() + _GRACE_SECONDS
            channel.shutdown(socket.SHUT_WR)
        if select.select([channel], [], [], _POLL_SECONDS)[0]:
            if not (received := channel.recv(2**16)):
                return
            *lines, unread = (unread + received).split(b"\n")
            for event in map(json.loads, lines):
                pid = event.get("pid", pid)
                yield event
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _as_data(value: Any) -> Any:
    """Mark every string so that Ansible never takes `{{ }}` in it for a template."""
    if isinstance(value, dict):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_data(item) for item in value]
    return {"__ansible_unsafe": str(value)} if isinstance(value, str | Path) else value
