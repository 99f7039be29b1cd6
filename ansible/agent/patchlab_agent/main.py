"""The agent's actions. Each takes the state folder and a request, and returns JSON."""

from __future__ import annotations

import errno
from importlib import import_module
from pathlib import Path

from .boot import boot_id
from .system import HostError, Json, RefusedError

# The function behind each action of the protocol. Each is loaded on demand: imports are slow under emulation.
HANDLERS = {
    "survey": "facts.survey",
    "inspect": "preflight.inspect",
    "acceptance": "acceptance.check",
    "packages.list": "packages.listed",
    "packages.add": "packages.add",
    "patches.apply": "patches.switching.apply",
    "patches.restore": "patches.switching.restore",
    "switch": "boot.switch",
    "restore": "boot.restore",
    "ready": "boot.ready",
    "booted": "boot.require_kernel",
    "sysctl": "sysctl.apply",
    "quieten": "tuning.quieten",
    "unquieten": "tuning.unquieten",
    "idle": "idle.idle",
    "prove": "facts.prove",
    "noise": "noise.noise",
    "hold": "lease.hold",
    "unhold": "lease.unhold",
    "measure": "batch.measure",
    "collect": "batch.collect",
    "serve": "peer.serve",
    "stop": "batch.stop",
}


def answer(action: str, state: Path, request: Json, controller: str | None) -> Json:
    """`controller` is the controller's boot ID, given where the host is to be changed and rebooted."""
    try:
        if action not in HANDLERS:
            raise RefusedError(f"the Linux agent has no action {action}")
        if controller and controller == boot_id():
            raise RefusedError("this host is the controller itself. Set `patchlab_managed: false`.")
        module, _, function = HANDLERS[action].rpartition(".")
        result: Json = getattr(import_module(f"{__package__}.{module}"), function)(state, **request)
    except (HostError, OSError) as error:
        return failure(error)
    return result


def failure(error: Exception) -> Json:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = RefusedError(f"a disk of the host is full. Free some space there: {error}")
    held = {"held_by": error.held_by} if isinstance(error, RefusedError) and error.held_by else {}
    return {"failed": True, "refused": isinstance(error, RefusedError), "msg": str(error), **held}
