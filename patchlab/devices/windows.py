"""What a device needs on Windows, and what Windows cannot make of it."""

from dataclasses import replace

from patchlab.devices.model import PURGES, Binding, Device
from patchlab_analysis.records.folder import folder_name


def file_name(device: str) -> str:
    """Of a device's test file in a directory on Windows."""
    return f"patchlab-{folder_name(device)}.dat"


def adapted(binding: Binding, device: Device, *, deployable: bool) -> Binding:
    spec = binding.spec.copy()
    # Windows passes no format or erase command to a drive, so the deploy environment sends these first.
    deployed = [step for step in dict.fromkeys(spec["steps"]) if step in PURGES and step != "discard"]
    if deployed:
        spec["scope"] = "boot"
    spec["purges"] = {key: step for key in binding.disks for step in deployed}
    spec["file_name"] = file_name(binding.name)
    spec.setdefault("slots", [])
    reasons = _obstacles(device, deployed, deployable=deployable)
    tools = {"fio": set(spec["steps"]) - set(PURGES), "imdisk": device.ram}
    return replace(
        binding,
        spec=spec,
        packages=[],
        obstacles=[f"Device {binding.name!r}: {reason}." for reason in reasons],
        windows_tools=[tool for tool, needed in tools.items() if needed],
    )


def _obstacles(device: Device, purges: list[str], *, deployable: bool) -> list[str]:
    needs_deploying = f"Windows cannot do `{purges[0]}` itself" if purges else ""
    found = {
        "Windows has no cache that patchlab can set up. Use a Linux image, or pair the drives "
        "`by_hand` and name the disk that results, as anandtech-2018 does": device.cache,
        "Windows has no ext4. Write `filesystem: ntfs` or `raw`": device.filesystem == "ext4",
        f"{needs_deploying}, and a host without patchlab_slots has no deploy environment to do it. "
        "Write `discard` in its place": purges and not deployable,
        f"{needs_deploying}, so the deploy environment does it before each boot. "
        "Write `scope: boot`, or `discard` in its place": purges
        and device.conditioning.scope not in (None, "boot"),
        f"the deploy environment purges a drive once. Keep one of {' and '.join(purges)}": len(purges) > 1,
    }
    return [obstacle for obstacle, present in found.items() if present]
