"""The hardware of a host that QEMU makes, as the role `power` reads it from the inventory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from patchlab.playbooks import PLAYBOOKS

_PREFIX = "power_guest_"
ADVICE = f"Use {_PREFIX}cpu for the model, {_PREFIX}cpus for their number, or {_PREFIX}memory."


@dataclass(frozen=True)
class Hardware:
    cpu: str
    cpus: int
    memory: int  # MiB

    @classmethod
    def of(cls, variables: Mapping[str, Any]) -> "Hardware":
        stated = {**_of_the_role("defaults/main.yml"), **variables}
        return cls(*(stated[_PREFIX + name] for name in ("cpu", "cpus", "memory")))

    def __str__(self) -> str:
        return f"{self.cpus} {self.cpu} CPU{'s' * (str(self.cpus) != '1')} and {self.memory} MiB of memory"


def misspelt(variables: Mapping[str, Any]) -> Iterator[str]:
    """Ansible would pass over these, and the run would measure another machine."""
    for key in (key for key in variables if key.lower().startswith(_PREFIX)):
        specs = _of_the_role("meta/argument_specs.yml")["argument_specs"].values()
        is_known = any(key in entry.get("options", {}) for entry in specs)
        if not is_known or (key == _PREFIX + "cpu" and str(variables[key]).isdigit()):
            yield key


@cache
def _of_the_role(file: str) -> Any:
    return yaml.safe_load((PLAYBOOKS / "roles" / "power" / file).read_bytes())
