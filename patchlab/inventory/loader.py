"""From an inventory's name to its test hosts, checked one by one and against each other."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from patchlab import paths, private
from patchlab.config.mistakes import cause_and_remedy, explain
from patchlab.config.yaml_file import Node
from patchlab.inventory import guests
from patchlab.inventory.host import PREFIX, Host, own_variables
from patchlab.inventory.listing import Address, Listing, groups_of, list_all, matching, members
from patchlab.inventory.places import lines_of, located
from patchlab.playbooks import PLAYBOOKS, SITE_ROLES
from patchlab_analysis.errors import InputError

GROUP = "test_hosts"
_FOLDER = "boot_server_folder"

Place = Callable[..., Node]  # From a host and some of its variables, to where those are set.


@dataclass(frozen=True)
class Inventory:
    path: Path
    hosts: list[Host]
    addresses: dict[str, str]  # By host. Two inventories may give one machine two names.
    local: frozenset[str]  # The hosts that are the controller itself.
    # By host, where the inventory names one.
    boot_server_folders: dict[str, str] = field(default_factory=dict)
    hardware: dict[str, guests.Hardware] = field(default_factory=dict)  # By guest.


def load_inventory(
    name_or_path: str, limit: str | None = None, only: Collection[str] | None = None
) -> Inventory:
    """The group `test_hosts`. No other host is ever touched.

    `limit` is a pattern of Ansible's, and `only` has names. The other hosts are not checked.
    """
    path = paths.find("inventory", name_or_path, paths.inventories())
    if path.suffix in (".yml", ".yaml") and path.is_file():
        lines_of(path)  # Ansible's own message for a duplicate key or bad YAML is harder to read.
    listing = list_all(path)

    def place(name: str, *keys: str) -> Node:
        own = listing["_meta"]["hostvars"].get(name, {})
        return located(path, name, groups_of(listing, name), {key: own.get(key) for key in keys})

    names = [name for name in _test_hosts(path, listing, limit) if only is None or name in only]
    variables = {name: listing["_meta"]["hostvars"].get(name, {}) for name in names}
    hosts = [_with_peer(place, _host(place, name, own), listing, names) for name, own in variables.items()]
    addresses = {name: Address.of(name, own) for name, own in variables.items()}
    # A guest gets its address when it starts.
    real = {host.name: addresses[host.name] for host in hosts if not host.is_guest}
    local = frozenset(name for name, address in real.items() if address.is_this_machine)
    for host in hosts:
        if host.name in local and host.managed:
            cause = f"{host.name} is this machine, which a study must not reboot"
            raise place(host.name).mistake([], cause, f"Set `{PREFIX}managed: false`.")
        _require_roles(place, host)
        for key in guests.misspelt(variables[host.name]):
            raise place(host.name, key).mistake([key], "a guest has no such hardware", guests.ADVICE)
    _refuse_one_machine_twice(place, hosts, real)
    folders = {name: str(own[_FOLDER]) for name, own in variables.items() if _FOLDER in own}
    hardware = {host.name: guests.Hardware.of(variables[host.name]) for host in hosts if host.is_guest}
    return Inventory(path, hosts, {name: str(at) for name, at in addresses.items()}, local, folders, hardware)


def _test_hosts(path: Path, listing: Listing, limit: str | None) -> list[str]:
    names = members(listing, GROUP)
    if not names:
        raise InputError(
            f"{path}: the inventory has no test host. patchlab reboots and measures only the group {GROUP}: "
            f"add the line `{GROUP}: {{hosts: {{NAME: }}}}`, or in an INI file `[{GROUP}]` above those hosts."
        )
    matched = {limit} if limit in names else matching(path, limit) if limit else set(names)
    if matched.isdisjoint(names):
        raise InputError(f"--limit {limit} matches no test host of {path}: {', '.join(names)}")
    return [name for name in names if name in matched]


def _host(place: Place, name: str, variables: dict[str, Any]) -> Host:
    if re.search(r"^[!&@~\s]|,|\s$", name):
        cause = f"Ansible would take the name {name!r} for a pattern of hosts"
        raise place(name).mistake([], cause, "Rename it: no comma, and none of ! & @ ~ at the start.")
    own = own_variables(variables)
    try:
        return Host.model_validate(own | {"name": name})
    except ValidationError as error:
        typed = {key: key if key in variables else PREFIX + key for key in own} | {
            key: PREFIX + key for key in Host.model_fields if key != "name"
        }
        root = place(name, *(typed[key] for key in own if key in typed))
        mistakes = explain(error, root, Host.model_json_schema(), typed)
        # It quotes what does not fit, and a meter's command may hold a password.
        raise InputError(private.for_operator(str(mistakes), {PREFIX + "meter": own.get("meter")})) from None


def _with_peer(place: Place, host: Host, listing: Listing, measured: list[str]) -> Host:
    if not (peer := host.peer):
        return host
    own = listing["_meta"]["hostvars"].get(peer.host, {})
    address = Address.of(peer.host, own)
    mistakes = {
        f"the inventory has no host {peer.host}. Add it, outside {GROUP}.": peer.host
        not in members(listing, "all"),
        f"{peer.host} is measured too. Move it out of {GROUP}, or use --limit.": peer.host in measured,
        f"{peer.host} is not Linux. Choose another.": own.get(PREFIX + "os", "linux") != "linux",
        "a guest of the virtual lab has no network. Remove the peer.": host.is_guest,
        f"{peer.host} is this machine, at an address that is not known. Give the peer an `address`.": (
            address.is_this_machine and not peer.address
        ),
    }
    for text in (text for text, is_made in mistakes.items() if is_made):
        raise place(host.name, PREFIX + "peer").mistake([PREFIX + "peer"], *cause_and_remedy(text))
    reached = peer.address or str(address).rpartition(":")[0]
    return host.model_copy(update={"peer": peer.model_copy(update={"address": reached})})


def _require_roles(place: Place, host: Host) -> None:
    for name in host.role_names:
        if (PLAYBOOKS / "roles" / name).exists():
            cause, advice = f"patchlab has a role {name} of its own", "Give yours another name."
        elif not any((SITE_ROLES / name).glob("tasks/main*")):
            cause = f"there is no {SITE_ROLES.absolute() / name}/tasks/main.yml"
            advice = "Correct the role's name, or run patchlab in the lab folder."
        else:
            continue
        raise place(host.name, PREFIX + "roles").mistake([PREFIX + "roles"], cause, advice)


def _refuse_one_machine_twice(place: Place, hosts: list[Host], addresses: dict[str, Address]) -> None:
    macs = {host.name: host.mac for host in hosts}
    for first, second in _sharing(macs):
        cause = f"{first} has this MAC address too"
        raise place(second, PREFIX + "mac").mistake([PREFIX + "mac"], cause, "Give each its own.")
    for first, second in _sharing({name: address.machine for name, address in addresses.items()}):
        cause = (
            f"{first} and {second} are both at {addresses[second]}, and would disturb each other's figures"
        )
        raise place(second).mistake([], cause, "Correct the address, or choose one with --limit.")


def _sharing(values: Mapping[str, Hashable]) -> Iterator[tuple[str, str]]:
    """Pairs of names with the same value."""
    owners: dict[Hashable, str] = {}
    for name, value in values.items():
        if value and owners.setdefault(value, name) != name:
            yield owners[value], name
