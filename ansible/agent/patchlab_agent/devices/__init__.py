"""Find, check, condition and watch the devices of one boot."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..protocol.batch import DeviceOrder
from ..system import RefusedError, write_json
from .device import HostDevice
from .scratch import ScratchDevice, refuse_without_space, remove_abandoned


@contextmanager
def prepared(
    specs: Mapping[str, DeviceOrder], run_id: str, round_number: int, state_folder: Path, out_folder: Path
) -> Iterator[Mapping[str, HostDevice]]:
    """Nothing is written to any device until all have passed their checks."""
    devices: dict[str, HostDevice] = {}
    with ExitStack() as cleanup:
        out_folder.mkdir(parents=True, exist_ok=True)
        records = out_folder / "devices.json"
        cleanup.callback(lambda: write_json(records, {name: each.record for name, each in devices.items()}))

        folders = {name: ScratchDevice(name, spec) for name, spec in specs.items() if spec["directory"]}
        for folder in folders.values():
            remove_abandoned(folder.directory)
        refuse_without_space(folders.values())
        devices.update(folders)
        blocks = {name: spec for name, spec in specs.items() if name not in folders}
        if blocks:
            devices.update(cleanup.enter_context(_claimed(blocks, run_id, round_number, state_folder)))

        for device in devices.values():
            cleanup.callback(device.close)
            device.open()
        for device in devices.values():
            cleanup.enter_context(device.watched())
        yield devices


@contextmanager
def _claimed(
    specs: Mapping[str, DeviceOrder], run_id: str, round_number: int, state_folder: Path
) -> Iterator[dict[str, HostDevice]]:
    """Resolve and check every block device of a boot. Only this half needs root, and most of the imports."""
    from . import ata, safety, workspace
    from .block import DriveDevice, RamDevice
    from .markers import Markers

    if os.geteuid():
        raise RefusedError(f"only root can use a drive or a RAM disk (devices: {', '.join(specs)})")
    ram = {name: spec["ram"] for name, spec in specs.items() if spec["ram"]}
    with workspace.workspace():
        drives = safety.resolve({name: spec for name, spec in specs.items() if name not in ram})
        every = [drive for some in drives.values() for drive in some]
        for drive in every:
            ata.remove_our_password(drive, state_folder)
        with safety.unused(every):
            safety.refuse_if_signed(every)
        markers = Markers(state_folder, run_id, round_number)
        devices: dict[str, HostDevice] = {
            name: DriveDevice(name, specs[name], some, markers, state_folder) for name, some in drives.items()
        }
        if ram:
            workspace.refuse_ram_disks(list(ram.values()))
            for name, (drive, node) in zip(ram, workspace.make_ram_disks(list(ram.values()))):
                devices[name] = RamDevice(name, specs[name], drive, node)
        for name, some in drives.items():
            if not safety.is_written(specs[name]):
                workspace.protect(some[0])
        yield devices
