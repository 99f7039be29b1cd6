"""What every road to a BIOS offers."""

from dataclasses import dataclass, field
from typing import Any, Protocol

Attributes = dict[str, Any]
Json = dict[str, Any]

ACCESS: Json = {
    "address": {"default": ""},
    "user": {"default": ""},
    "password": {"default": "", "no_log": True},
    "validate_certs": {"type": "bool", "default": True},
    "ca_path": {"type": "path", "default": ""},
    "system": {"default": ""},
}
_REQUEST_SECONDS = 90


class BiosError(Exception):
    """The message is for the user."""


class BiosRefusedError(BiosError):
    """Trying again will not help."""


class BusyError(BiosError):
    """Not yet: a change is under way, or the BMC has dropped out, as many do while their host restarts."""


@dataclass(frozen=True)
class Access:
    address: str
    user: str
    password: str = field(repr=False)
    validate_certs: bool
    ca_path: str
    system: str
    timeout: float

    @classmethod
    def of(cls, given: Json) -> "Access":
        """From a module's arguments."""
        return cls(**{name: given[name] for name in ACCESS}, timeout=min(given["timeout"], _REQUEST_SECONDS))


@dataclass(frozen=True)
class BiosState:
    current: Attributes
    pending: Attributes  # Only those that differ from the current ones.
    complaint: str = ""  # What the BIOS said against the last change that it was given, and when.


@dataclass(frozen=True)
class BmcJob:
    id: str
    state: str
    message: str

    @property
    def finished(self) -> bool:
        return self.state.startswith(("Completed", "Failed"))


class Bmc(Protocol):
    def identity(self) -> tuple[str, str]:
        """The manufacturer and the serial number."""

    def read(self) -> BiosState: ...

    def choices(self) -> dict[str, list[str]]:
        """By attribute, the values that its registry allows. Empty where there is none to be had."""

    def stage(self, changes: Attributes) -> None: ...

    def create_job(self, queue: str) -> str: ...

    def job(self, queue: str, name: str) -> BmcJob: ...

    def unfinished_job(self, queue: str) -> BmcJob | None: ...

    def is_on(self) -> bool: ...

    def power(self, action: str) -> None:
        """On, GracefulShutdown or ForceOff."""


def listed(attributes: Attributes) -> str:
    return ", ".join(f"{name}={value}" for name, value in attributes.items())
