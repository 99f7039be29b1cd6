"""An optimisation: loads Ansible once, and forks an `ansible-playbook` for each request.

Loading is much of a short playbook's time, and most of its memory, which the forks thus share.
Standard input is a socket. Each request is a channel for the fork's input and output, with its arguments.
"""

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import tempfile
import warnings

from ansible.cli import playbook  # Ansible needs this to come first.

# isort: split
import ansible.constants as constants
from ansible.plugins import loader

from patchlab.paths import BUNDLE


def load() -> None:
    """What each playbook, or each task's worker, would otherwise load again."""
    loader.init_plugin_loader()
    warnings.filterwarnings("ignore", "AnsibleCollectionFinder has already been configured")
    importlib.import_module("ansible_collections.ansible.builtin")
    for kind in (loader.become_loader, loader.callback_loader, loader.connection_loader, loader.shell_loader):
        list(kind.all(class_only=True))
    for kind in (loader.filter_loader, loader.test_loader):
        list(kind.all())
    loader.action_loader.add_directory(str(BUNDLE / "ansible" / "action_plugins"))
    for name in ("fail", "normal", "set_fact", "validate_argument_spec", "patchlab_action"):
        loader.action_loader.get(name, class_only=True)
    for name in ("auto", "host_list", "ini", "script", "toml", "yaml"):
        loader.inventory_loader.get(name, class_only=True)
    loader.strategy_loader.get("linear", class_only=True)
    # Collecting would touch, and so copy, every shared page: in a playbook, and again in each of its workers.
    os.register_at_fork(before=gc.freeze)


def serve() -> int | None:
    """Returns in each fork, with its channel."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as door:
        door.send(b".")
        while channels := socket.recv_fds(door, 1, 1)[1]:
            if os.fork() == 0:
                return channels[0]
            os.close(channels[0])
    return None


def play(channel: int) -> None:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.set_inheritable(channel, False)
    for stream in range(3):
        os.dup2(channel, stream)
    # Handlers run last first, so this follows the playbook's own, and spares Python's slow teardown.
    atexit.register(os._exit, 0)
    # Ansible keeps built modules here, under a lock that only one playbook's workers share.
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        constants.DEFAULT_LOCAL_TMP = private
        playbook.main(json.loads(input()))


if __name__ == "__main__":
    load()
    if forked := serve():
        play(forked)
