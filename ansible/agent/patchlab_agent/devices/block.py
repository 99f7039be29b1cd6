"""Devices on a block device: a drive, a drive behind a cache, or a RAM disk."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..protocol.batch import DeviceOrder
from ..system import HostError, Json, RefusedError, read, run
from . import ata, nvme, purge
from .device import HostDevice, Target
from .drive import Drive, find, refuse_other_driver
from .markers import Markers
from .safety import unused
from .workspace import FOLDER, cache_layout, cached

_PREFIXES = ("", "cache.")
_THROTTLE_COUNTERS = ("hot_minutes", "throttle_events", "throttle_seconds", "throttle_status")
_MAKE_FILESYSTEM = {
    # Lazy initialisation would write in the background of a measurement, and a discard is a purge.
    "ext4": ("mkfs.ext4", "-qF", "-b4096", "-m0", "-Elazy_itable_init=0,lazy_journal_init=0,nodiscard"),
    # By this label, a Windows arm knows that the volume holds nobody's data.
    "ntfs": ("mkntfs", "--quiet", "--force", "--fast", "--label", "patchlab"),
}


class BlockDevice(HostDevice):
    def __init__(self, name: str, spec: DeviceOrder, drives: list[Drive]) -> None:
        super().__init__(name, spec)
        self.drives = drives
        self._filesystem_driver = _ntfs_driver() if spec["filesystem"] == "ntfs" else spec["filesystem"]
        self.record["facts"] = {
            **_merged([drive.facts() for drive in drives]),
            "filesystem": self._filesystem_driver,
            **{key: spec.get(key) for key in ("file_size", "cache_mode") if spec.get(key)},
        }
        if self._filesystem_driver == "ntfs-3g":
            self._refuse_direct("ntfs-3g")

    def _target_on(self, node: Path, size: int, fresh: bool) -> Target:
        names = tuple(drive.name for drive in self.drives)
        target = Target(node, None, names)
        if self.spec["filesystem"] != "raw":
            if fresh:
                with self._step("make-filesystem"):
                    run(*_MAKE_FILESYSTEM[str(self.spec["filesystem"])], node)
            folder = FOLDER / names[0]
            folder.mkdir(exist_ok=True)
            run("mount", "-t", str(self._filesystem_driver), "-o", "noatime", node, folder)
            self._teardown.callback(run, "umount", folder)
            shutil.rmtree(folder / "work", ignore_errors=True)
            target, size = self._file_target(folder, names), self.file_size
            if fresh and size > shutil.disk_usage(folder).free:
                raise RefusedError(f"device {self.name!r} has no room for a test file of {size} bytes")
        if fresh:
            self._write_steps(target.path, size)
        return target


class RamDevice(BlockDevice):
    def __init__(self, name: str, spec: DeviceOrder, drive: Drive, node: Path) -> None:
        super().__init__(name, spec, [drive])
        self._node = node
        self.record["facts"].update(model="RAM disk", driver="brd", size=spec["ram"])

    def _build(self) -> Target:
        return self._target_on(self._node, self.spec["ram"] or 0, fresh=True)


class DriveDevice(BlockDevice):
    """Making one checks what the drives can do, and writes nothing."""

    def __init__(
        self, name: str, spec: DeviceOrder, drives: list[Drive], markers: Markers, state: Path
    ) -> None:
        super().__init__(name, spec, drives)
        self._markers = markers
        self._state_folder = state
        refuse_other_driver(name, spec["driver"], drives[0].driver)
        refuse_too_small(spec, drives)
        self._earlier = markers.peek(drives, spec)
        self._purges = purge.planned(spec, drives) if self._earlier is None else []

    def target(self) -> Target:
        for entry, drive in zip(self.spec["drives"], self.drives):
            if find(entry, drive.root).name != drive.name:
                raise RefusedError(f"disk {entry['name']!r} is no longer {drive.name}")
        return super().target()

    def close(self) -> None:
        was_ready = self._target is not None
        super().close()
        if was_ready:
            self._mark()  # Jobs and unmounting have changed the drive's ends.

    @contextmanager
    def watched(self) -> Iterator[None]:
        before = self._readings("before")
        try:
            yield
        finally:
            self.record["throttled"] = any(map(throttled, before, self._readings("after")))

    def _build(self) -> Target:
        with unused(self.drives):  # Hours may have passed since the first check.
            self._markers.forget(self.drives)
            target = self._condition()
            self._mark()
        return target

    def _condition(self) -> Target:
        for step, drive, method in self._purges:
            with self._step(step) as outcome:
                outcome.update(purge.apply(drive, method, self._state_folder))
        fresh = self._earlier is None
        slow, node = self.drives[0], self.drives[0].path
        if self.spec["cache_mode"]:
            node = self._teardown.enter_context(cached(slow, self.drives[1], self.spec["cache_mode"], fresh))
        target = self._target_on(node, slow.size, fresh)
        if self._earlier is not None:
            self.record["conditioning"] = [{**step, "reused": True} for step in self._earlier]
            self._note_if_unsteady()
        return target

    def _mark(self) -> None:
        self._markers.put(self.drives, self.spec, self.record["conditioning"])

    def _readings(self, moment: str) -> list[Json]:
        readings = [health(drive) for drive in self.drives]
        named = [{"kernel_name": drive.name, **found} for drive, found in zip(self.drives, readings)]
        self.record[moment] = _merged(named)
        for drive, found in zip(self.drives, readings):
            if not found:
                self._note(f"The drive with serial {drive.serial} reports neither temperature nor wear.")
        return readings


def refuse_too_small(spec: DeviceOrder, drives: list[Drive]) -> None:
    if (spec["file_size"] or 0) >= drives[0].size:
        raise RefusedError(f"{drives[0]} has no room for a test file of {spec['file_size']} bytes")
    if spec["cache_mode"] and cache_layout(drives[1].size)[2] <= 0:
        raise RefusedError(f"{drives[1]} is too small to be a cache")


def _merged(by_drive: list[Json]) -> Json:
    return {prefix + key: value for prefix, each in zip(_PREFIXES, by_drive) for key, value in each.items()}


def _ntfs_driver() -> str:
    with suppress(HostError):
        run("modprobe", "ntfs3")
    return "ntfs3" if "ntfs3" in (read("/proc/filesystems") or "").split() else "ntfs-3g"


def health(drive: Drive) -> Json:
    """Temperature, wear and throttling. Failing to read them stops nothing."""
    try:
        if drive.is_nvme:
            found = nvme.health(drive)
        else:
            found = ata.health(drive) if drive.name.startswith("sd") else {}
    except (OSError, ValueError, KeyError):
        return {}
    return {key: value for key, value in found.items() if value is not None}


def throttled(before: Json, after: Json) -> bool:
    moved = any(before[key] != after[key] for key in _THROTTLE_COUNTERS if key in before and key in after)
    return moved or bool(before.get("too_hot") or after.get("too_hot"))
