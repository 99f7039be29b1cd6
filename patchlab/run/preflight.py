"""What the role `preflight` is told, by `run` and by `doctor --connect` alike."""

from collections.abc import Collection

from patchlab.devices.bind import bind
from patchlab.devices.model import Device, DeviceSpec
from patchlab.devices.steps import ordered
from patchlab.inventory import Host
from patchlab.plan.model import Plan
from patchlab.platforms import FAMILIES, System
from patchlab.run.budget import planned_seconds
from patchlab.run.variables import Variables


def of_plan(plan: Plan, host: Host, boots: int, arms: Collection[str]) -> Variables:
    """For so many more boots, of these arms."""
    if host.is_guest:
        return {}
    devices: dict[str, list[Variables]] = {}
    for name in (name for name in arms if not plan.arms[name].by_hand):  # Else a disk may be out for now.
        system = plan.arms[name].os
        for device, spec in plan.hosts[host.name].devices[name].items():
            entry = _to_inspect(host, device, spec, system)
            if entry not in devices.setdefault(system, []):
                devices[system].append(entry)
    variables = _boot_mode(host, {plan.arms[name].os for name in arms}) | {
        "preflight_devices": devices,
        "preflight_seconds": boots * planned_seconds(plan, host.name) + plan.hosts[host.name].once_seconds,
    }
    profiles = {str(profile): profile for name in arms if (profile := plan.arms[name].bios)}
    if profiles and not host.has_bios_by_hand:
        variables["preflight_bios"] = list(profiles.values())
    return variables


def of_inventory(host: Host) -> Variables:
    """Without a study, each declared disk is checked for all that the inventory allows of it."""
    plain = Device.model_validate({"conditioning": "none"})
    usable = {name: disk for name, disk in host.disks.items() if host.managed or disk.directory}
    devices = {
        family.os: [
            _to_inspect(
                host,
                name,
                bind(name, plain, {name: disk}, disk.erasable, family.os, host.slots).spec,
                family.os,
            )
            for name, disk in usable.items()
        ]
        for family in FAMILIES.values()
    }
    return _boot_mode(host, {host.os}) | {"preflight_devices": devices, "provision_packages": ["fio"]}


def _to_inspect(host: Host, name: str, spec: DeviceSpec, system: System) -> Variables:
    """As a batch has it, but nothing will be filled."""
    return {"name": name, "spec": ordered(spec, system, host.disks) | {"fills": {}}}


def _boot_mode(host: Host, systems: set[str]) -> Variables:
    # One slot with Linux boots either way, so the default need not be right.
    matters = host.firmware == "uefi" or len(host.slots) > 1 or "windows" in systems
    return {"preflight_boot_mode": host.firmware} if host.slots and matters else {}
