"""The controller's side of `server.py`, which starts each playbook."""

import atexit
import json
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from patchlab.errors import LabError

_HERE = Path(__file__).parent


class _Server:
    def __init__(self, settings: dict[str, str], folder: Path) -> None:
        self.setting = settings, folder
        self.door, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # In a session of its own, so that Ctrl-C reaches a playbook only by way of the controller.
            self.process = subprocess.Popen(
                [sys.executable, "-P", _HERE / "server.py"],
                env=settings | {"ANSIBLE_STDOUT_CALLBACK": "patchlab_events"},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        if not self.door.recv(1):
            raise LabError(f"Ansible did not start: {self.process.communicate()[1].strip()[-1000:]}")

    def close(self) -> None:
        """Playbooks that are under way go on."""
        self.door.close()
        self.process.communicate()


_lock = threading.Lock()
_server: _Server | None = None


@atexit.register
def _close() -> None:
    global _server
    if _server:
        _server.close()
    _server = None


@contextmanager
def started(arguments: list[str], settings: dict[str, str]) -> Iterator[socket.socket]:
    """Run `ansible-playbook`. It reports over the channel, and ends when that is closed."""
    global _server
    ours, theirs = socket.socketpair()
    with ours:
        with _lock, theirs:
            # Ansible reads its settings once, from the environment and the working folder.
            if not _server or _server.setting != (settings, Path.cwd()) or _server.process.poll() is not None:
                _close()
                _server = _Server(settings, Path.cwd())
            socket.send_fds(_server.door, [b"."], [theirs.fileno()])
        ours.sendall(json.dumps(arguments).encode() + b"\n")
        yield ours
