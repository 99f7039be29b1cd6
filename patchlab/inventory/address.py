"""Where Ansible reaches a host, as far as the inventory tells. No name is looked up."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, Self

_SSH_OPTIONS = ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args")
_JUMP = re.compile(r"(?i:proxyjump|proxycommand)|(^|\s)-[JF]")


@dataclass(frozen=True)
class Address:
    name: str
    host: str
    port: str
    jump: str  # The options of ssh, if they may lead into another network.
    connects_locally: bool

    @classmethod
    def of(cls, name: str, variables: dict[str, Any]) -> Self:
        def setting(key: str, default: object) -> str:
            return str(variables.get(f"ansible_ssh_{key}") or variables.get(f"ansible_{key}") or default)

        options = " ".join(str(variables.get(key, "")) for key in _SSH_OPTIONS)
        return cls(
            name=name,
            host=setting("host", name),
            port=setting("port", 22),
            jump=options if _JUMP.search(options) else "",
            connects_locally=variables.get("ansible_connection") in ("local", "ansible.builtin.local"),
        )

    def __str__(self) -> str:
        """A template may give each host another address, so only the name tells such hosts apart."""
        text = f"{self.host}:{self.port}"
        return f"{text} of {self.name}" if "{{" in text else text

    @property
    def is_this_machine(self) -> bool:
        return self.connects_locally or (self._is_loopback and self.port == "22")

    @property
    def machine(self) -> tuple[str, ...] | None:
        """Equal for two hosts that are certainly one machine. None where that cannot be told."""
        host = self.host.lower().removesuffix(".")
        parts = ("127.0.0.1" if host == "localhost" else host, self.port, self.jump)
        return None if self.connects_locally or any("{{" in part for part in parts) else parts

    @property
    def _is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower().removesuffix(".") == "localhost"
