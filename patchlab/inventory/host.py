"""What patchlab reads of one host."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from patchlab.config.typed import ANY_CASE
from patchlab.config.values import Name, Seconds, Strict, Switch
from patchlab.devices.disk import Disk
from patchlab.platforms import Family, System, family_of
from patchlab.workloads.figure import NumberPattern
from patchlab.workloads.kind import Duration, Text
from patchlab.workloads.kinds.command import CommandLine

PREFIX = "patchlab_"

Moment = Literal["before_provision", "after_provision", "before_boot", "before_measuring", "after_measuring"]
RoleName = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=200)]

_METER_KEYS = {
    "rapl": (),
    "redfish": ("url", "user", "password_env", "password_file", "ca_file"),
    "command": ("command", "regex"),
}
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/[\w./%+:~-]+", re.ASCII | re.IGNORECASE)


class Meter(Strict):
    """A host's power meter. It holds no password, only where to find one."""

    model_config = ConfigDict(hide_input_in_errors=True)

    kind: Literal["rapl", "redfish", "command"]
    interval: Duration = 1
    url: str | None = None
    """A chassis's Power or EnvironmentMetrics resource, or a sensor."""
    user: Name | None = None
    password_env: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")] | None = None
    """The name of the environment variable that holds the password."""
    password_file: Text | None = None
    """A file on the test host that holds the password."""
    ca_file: Text | None = None
    verify: Switch = True
    command: CommandLine | None = None
    """Runs on the test host and prints watts."""
    regex: NumberPattern | None = None
    """Finds the number where the command prints more."""

    @model_validator(mode="before")
    @classmethod
    def _no_password(cls, value: object) -> object:
        if isinstance(value, dict) and "password" in value:
            raise ValueError("a password here would be archived: use `password_env` or `password_file`")
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for kind, keys in _METER_KEYS.items():
            for key in keys:
                if kind != self.kind and getattr(self, key):
                    raise ValueError(f"`{key}` belongs to a meter of the kind {kind}")
            if kind == self.kind and keys and not getattr(self, keys[0]):
                raise ValueError(f"a {kind} meter needs `{keys[0]}`")
        if self.url and not _URL.fullmatch(self.url):
            raise ValueError("`url` must look like https://bmc/redfish/v1/Chassis/1/Power, with no password")
        if bool(self.password_env) + bool(self.password_file) != bool(self.user):
            raise ValueError("`user` goes with one of `password_env` and `password_file`")
        return self


class Peer(Strict):
    """Another Linux host of the inventory, which generates a test host's load."""

    host: Name
    address: Name | None = None
    """Its IPv4 address or name on the network to be measured. By default, where Ansible reaches it."""
    port: Annotated[int, Field(ge=1024, le=65534)] = 15200
    """The peer listens on this, and the test host's servers on the next."""

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, value: object) -> object:
        return {"host": value} if isinstance(value, str) else value


def _mac(typed: object) -> str:
    # Ansible reads 52:54:00:12:34:56 as a number in base 60.
    digits = re.sub(r"[-:. ]", "", typed).lower() if isinstance(typed, str) else ""
    if not re.fullmatch("[0-9a-f]{12}", digits):
        raise ValueError('this is not a MAC address: write it in quotes, such as "52:54:00:12:34:56"')
    return bytes.fromhex(digits).hex(":")


class Host(Strict):
    """Each field but `name` is a host variable with the prefix `patchlab_`."""

    name: str
    os: System = "linux"
    family: Annotated[Name | None, ANY_CASE] = None
    """By default, the first family of its `os`."""
    power: Literal["always-on", "qemu", "redfish", "ipmi", "command"] = "always-on"
    managed: Switch = True
    """Whether patchlab may be root, change settings and reboot."""
    identical: Name | None = None
    rig: Name | None = None
    """The published rig that this host matches. Elsewhere only a claim's direction is judged."""
    boot_time: Seconds = 120
    """From reboot to login, POST included."""
    reimage_time: Seconds = 900
    disks: dict[Name, Disk] = {}
    meter: Meter | None = None
    peer: Peer | None = None
    slots: list[Disk] = []
    """The system disks that images are written to. Without any, the host keeps the OS that it has."""
    mac: Annotated[str, BeforeValidator(_mac)] | None = None
    """Of the port that boots from the network."""
    firmware: Literal["bios", "uefi"] = "bios"
    secure_boot: Switch | None = None
    """If stated, every proof must show it."""
    bios: Literal["redfish", "racadm", "attested"] | None = None
    """How BIOS settings are made. By default as the power is, or else by hand."""
    roles: dict[Moment, list[RoleName]] = {}
    """The lab's own Ansible roles, by when they run."""

    @property
    def role_names(self) -> list[str]:
        return [name for names in self.roles.values() for name in names]

    @property
    def platform(self) -> Family:
        return family_of(self.os, self.family)

    @property
    def is_guest(self) -> bool:
        """Of the virtual lab: made for a run, with no address before it and nothing left after it."""
        return self.power == "qemu"

    @property
    def is_imaged(self) -> bool:
        """Otherwise it keeps the OS that it has."""
        return self.is_guest or bool(self.slots)

    @property
    def has_bios_by_hand(self) -> bool:
        return not self.is_guest and (self.bios or self.power) not in ("redfish", "racadm")

    @field_validator("family")
    @classmethod
    def _is_of_its_os(cls, family: str | None, known: ValidationInfo) -> str | None:
        return family_of(known.data["os"], family).name if "os" in known.data else None

    @field_validator("slots")
    @classmethod
    def _may_be_overwritten(cls, slots: list[Disk]) -> list[Disk]:
        if any(not slot.erasable or slot.emulate for slot in slots):
            raise ValueError("imaging erases a slot: give each a serial or wwn, and `erasable: true`")
        # Ansible would fill it in, and erase a disk that the plan never named.
        if any(re.search(r"\{[{%#]", f"{slot.serial} {slot.wwn}") for slot in slots):
            raise ValueError("a slot cannot be a template: write out its serial or wwn")
        if any(one.is_same_drive(other) for one, other in combinations(slots, 2)):
            raise ValueError("two slots are one disk: list each disk once")
        return slots

    @model_validator(mode="after")
    def _can_be_imaged(self) -> Self:
        for name, disk in self.disks.items():
            if any(disk.is_same_drive(slot) for slot in self.slots):
                raise ValueError(f"the disk {name} is also a slot: keep it in one of the two lists")
        if self.slots and (self.power == "always-on" or self.is_guest or not self.mac or not self.managed):
            raise ValueError(
                f"a host with slots is imaged: it must be managed, and needs {PREFIX}mac, "
                f"and {PREFIX}power of redfish, ipmi or command"
            )
        if self.secure_boot and self.firmware != "uefi":
            raise ValueError(f"Secure Boot needs UEFI: set `{PREFIX}firmware: uefi`")
        return self


def own_variables(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a host's variables that are patchlab's, by the names of Host's fields.

    `Patchlab_managed` keeps its spelling, and so is refused. Were it passed over, the host would be rebooted.
    """
    known = {PREFIX + field for field in Host.model_fields}
    return {
        key.removeprefix(PREFIX): value
        for key, value in variables.items()
        if key.startswith(PREFIX) or key.lower().replace("-", "_") in known
    }
