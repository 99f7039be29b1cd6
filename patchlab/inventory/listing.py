"""An inventory's groups and variables, as `ansible-inventory` lists them."""

import json
import shlex
import signal
import subprocess
from pathlib import Path
from typing import Any

from patchlab import playbooks
from patchlab.inventory.bounds import refuse_huge
from patchlab.inventory.places import lines_of
from patchlab_analysis.errors import InputError

# For what cannot be counted beforehand: scripts, plugins, encrypted files, and hosts x shared variables.
MOST_CPU_SECONDS = 60

Listing = dict[str, Any]


def list_all(path: Path) -> Listing:
    lines_of(path)  # Ansible's own message for a duplicate key or bad YAML is harder to read.
    refuse_huge(path)
    listing = _ask_ansible(path)
    if listing is None:
        # Ansible's message quotes the file, which may hold passwords.
        advice = f"To see why, run: {shlex.join(['ansible-inventory', '--graph', '-i', str(path)])}"
        raise InputError(f"{path}: Ansible cannot read this inventory. {advice}")
    return listing


def matching(path: Path, limit: str) -> set[str]:
    return set(members(_ask_ansible(path, f"--limit={limit}") or {}, "all"))


def members(listing: Listing, group: str) -> list[str]:
    seen = set()

    def of(name: str) -> list[str]:
        seen.add(name)
        entry = listing.get(name, {})
        inherited = [host for child in entry.get("children", []) if child not in seen for host in of(child)]
        return [*entry.get("hosts", []), *inherited]

    return list(dict.fromkeys(of(group)))


def _ask_ansible(path: Path, *options: str) -> Listing | None:
    bounded = ["/bin/sh", "-c", f'ulimit -t {MOST_CPU_SECONDS}; exec "$@"', "sh"]
    command = [*bounded, "ansible-inventory", "--list", f"--inventory={path.absolute()}", *options]
    done = subprocess.run(
        command, env=playbooks.environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode == -signal.SIGKILL:
        raise InputError(
            f"{path}: Ansible ran out of memory, or passed the limit of {MOST_CPU_SECONDS} CPU seconds, "
            "as it expanded this inventory. Give the test hosts an inventory of their own."
        )
    if done.returncode:
        return None
    listing: Listing = json.loads(done.stdout, object_hook=lambda o: o.get("__ansible_unsafe", o))
    return listing
