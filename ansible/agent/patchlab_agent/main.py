"""The agent's actions. Each takes the state folder and a request, and returns JSON."""

from __future__ import annotations

import errno
import importlib
from pathlib import Path

from .boot import boot_id
from .system import HostError, Json, RefusedError

# Loaded on demand, since imports are slow on an emulated host. Linux-only actions are MODULE.FUNCTION.
_MODULE_OF = {
    "survey": "facts",
    "prove": "facts",
    "switch": "boot",
    "restore": "boot",
    "ready": "boot",
    "quieten": "tuning",
    "unquieten": "tuning",
    "noise": "noise",
    "idle": "idle",
    "hold": "lease",
    "unhold": "lease",
    "measure": "batch",
    "collect": "batch",
    "stop": "batch",
}


def answer(action: str, state: Path, request: Json, controller: str | None) -> Json:
    """`controller` is the controller's boot ID, given where the host is to be changed and rebooted."""
    name, _, action = action.rpartition(".")
    module = importlib.import_module(f"{__package__}.{name or _MODULE_OF[action]}")
    try:
        if controller and controller == boot_id():
            raise RefusedError("this host is the controller itself. Set `patchlab_managed: false`.")
        result: Json = getattr(module, action)(state, **request)
    except (HostError, OSError) as error:
        return failure(error)
    return result


def failure(error: Exception) -> Json:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        error = RefusedError(f"a disk of the host is full. Free some space there: {error}")
    return {"failed": True, "refused": isinstance(error, RefusedError), "msg": str(error)}
