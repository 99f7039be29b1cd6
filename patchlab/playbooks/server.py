"""Loads Ansible once, and forks for each playbook.

Loading is much of a short playbook's time, and most of its memory, which the forks thus share.
Standard input is a socket, over which the controller sends a channel for each playbook.
"""

import atexit
import gc
import importlib
import json
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ansible.cli import playbook  # Ansible needs this to come first.

# isort: split
import ansible.constants as constants
from ansible.plugins import loader

CALLBACKS = Path(__file__).with_name("callbacks")
# Ansible quotes the numbered lines around a mistake in a file, and those may hold a password.
QUOTED = re.compile(r"^ *(\d+( .*)?|\^.*)$\n?", re.MULTILINE)


def load() -> None:
    """What each playbook, or each task's worker, would otherwise load again."""
    loader.init_plugin_loader()
    warnings.filterwarnings("ignore", "AnsibleCollectionFinder has already been configured")
    importlib.import_module("ansible_collections.ansible.builtin")
    loader.callback_loader.add_directory(str(CALLBACKS))
    for kind in (loader.become_loader, loader.callback_loader, loader.connection_loader, loader.shell_loader):
        list(kind.all(class_only=True))
    for kind in (loader.filter_loader, loader.test_loader):
        list(kind.all())
    for name in ("fail", "normal", "set_fact", "validate_argument_spec"):
        loader.action_loader.get(name, class_only=True)
    for name in ("auto", "host_list", "script", "yaml"):
        loader.inventory_loader.get(name, class_only=True)
    loader.strategy_loader.get("linear", class_only=True)
    gc.freeze()  # Collecting would touch, and so copy, every shared page.


def serve() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=0) as door:
        door.send(b".")
        while channels := socket.recv_fds(door, 1, 1)[1]:
            with socket.socket(fileno=channels[0]) as channel:
                if os.fork() == 0:
                    _play(channel)


def _play(channel: socket.socket) -> NoReturn:
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        channel.set_inheritable(False)
        atexit._clear()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        arguments = json.loads(channel.makefile().readline())
        events = loader.callback_loader.get("patchlab_events", class_only=True)
        events.channel = channel
        events.tell(pid=os.getpid())
        # In memory, so that it can tell of a full disk.
        with tempfile.TemporaryFile(dir="/dev/shm") as printed:
            os.dup2(printed.fileno(), 1)
            os.dup2(printed.fileno(), 2)
            status = _status(arguments, channel)
            sys.stdout.flush()
            text = os.pread(1, os.fstat(1).st_size, 0).decode(errors="replace")
        events.tell(status=status, printed=QUOTED.sub("", text).strip()[-2000:])
        atexit._run_exitfuncs()  # Such as the one that ends Ansible's ssh-agent.
    finally:
        os._exit(0)


def _status(arguments: list[str], channel: socket.socket) -> int:
    try:
        # Ansible keeps built modules here, under a lock that only one playbook's workers share.
        with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
            constants.DEFAULT_LOCAL_TMP = private
            threading.Thread(target=_end_with, args=[channel, private], daemon=True).start()
            playbook.main(["ansible-playbook", *arguments])
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:
        traceback.print_exc(0)
    return 1


def _end_with(channel: socket.socket, private: str) -> None:
    """The channel closes when the controller cancels or dies. Ansible passes SIGTERM on to its workers."""
    with suppress(OSError):
        channel.recv(1)
    shutil.rmtree(private, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    load()
    serve()
