"""What the Ansible modules for imaging share: hosts from their variables, and errors as results."""

import os
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from patchlab.errors import LabError
from patchlab.inventory.host import PREFIX, Host, own_variables
from patchlab.processes import tool_environment
from patchlab_analysis.errors import InputError

Json = dict[str, Any]


def host(variables: Json) -> Host:
    """A playbook can be played without `patchlab run`, so the inventory is checked here as well."""
    try:
        return Host.model_validate(own_variables(variables) | {"name": variables["inventory_hostname"]})
    except ValidationError as error:
        raise InputError(f"{variables['inventory_hostname']}: {_explain(error, PREFIX)}") from None


def result_of(work: Callable[[], Json]) -> Json:
    os.environ.update(tool_environment())
    try:
        return work()
    except ValidationError as error:
        return {"failed": True, "refused": True, "msg": _explain(error, "install_")}
    except (InputError, LabError, OSError) as error:
        return {"failed": True, "refused": isinstance(error, InputError), "msg": str(error)}


def _explain(error: ValidationError, prefix: str) -> str:
    first = error.errors()[0]
    place = f"{prefix}{'.'.join(map(str, first['loc']))}: " if first["loc"] else ""
    return place + first["msg"].removeprefix("Value error, ")
