"""Takes one order from the boot server, carries it out and reports.

An order purges drives, writes an image to a slot, and leaves that slot as the only one that boots.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPResponse
from pathlib import Path
from typing import IO
from urllib.request import Request, urlopen

from patchlab_agent.devices import purge
from patchlab_agent.devices.drive import Drive, find
from patchlab_agent.devices.safety import refuse_if_kept, refuse_if_signed, signatures_on
from patchlab_agent.main import failure
from patchlab_agent.protocol.batch import DriveEntry
from patchlab_agent.system import Json, RefusedError, read

from . import identity, slot

QUIET_SECONDS, SEARCH_SECONDS = 3, 60
# As in windows/Disks/Safety.ps1.
_OUR_LABEL, _OUR_GUID = "patchlab", "70617463-686C-6162-"
_RESERVED, _BASIC = "E3C9E316-0B5C-4DB8-817D-F92DF00215AE", "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7"


def main() -> None:
    server = sys.argv[1]
    order = json.load(_ask(f"{server}/order", body={}))
    if not order:
        say("no order waits for this host")
        return
    try:
        report = carry_out(order, lambda: _ask(f"{server}/image", order["token"]))
    except Exception as error:  # Nobody watches this console, so the controller must hear of any.
        report = failure(error)
    try:
        _ask(f"{server}/report", order["token"], report)
    finally:
        say(report.get("msg", "done"))


def _ask(url: str, token: str = "", body: Json | None = None) -> HTTPResponse:
    data = None if body is None else json.dumps(body).encode()
    response: HTTPResponse = urlopen(Request(url, data, {"Authorization": token}), timeout=120)
    return response


def say(message: str) -> None:
    with suppress(OSError):  # A console that is missing or broken must not stop the work.
        os.write(1, f"patchlab: {message[:900]}\n".encode())


def carry_out(order: Json, download: Callable[[], IO[bytes]], root: Path = Path("/")) -> Json:
    """Nothing is written until every drive has passed its checks."""
    slots = _find_all(order["slots"], root)
    purged = _find_all(order["purge"], root)
    _refuse_overlap(slots, [*order["disks"], *order["purge"]])
    refuse_if_signed(purged)
    for drive in purged:
        refuse_if_kept(drive, order["disks"])
        for node in _foreign(drive):
            raise RefusedError(
                f"{drive} holds data that patchlab did not write ({node.name}). "
                "If that may go, remove it with Clear-Disk or wipefs"
            )
    methods = [
        purge.choose(drive, entry["step"], entry.get("hard_drive", False))
        for drive, entry in zip(purged, order["purge"], strict=True)
    ]
    chosen = slots[order["slot"]]
    if order["image"]:
        slot.refuse_misfit(chosen, order["image"])
    elif not slot.has_table(chosen):
        raise RefusedError(f"{chosen} no longer holds the system that was installed on it")

    report: Json = {"purged": {}}
    for drive, entry, method in zip(purged, order["purge"], methods, strict=True):
        say(f"purging {drive} by {method}")
        started = time.monotonic()
        done = purge.apply(drive, method, Path(tempfile.gettempdir()))
        report["purged"][entry["name"]] = done | {"seconds": round(time.monotonic() - started, 3)}
    for drive in slots:
        if drive is not chosen:
            slot.hide(drive)
    if order["image"]:
        report["identity"] = _install(chosen, order, download)
    else:
        slot.reveal(chosen)
    return report


def _foreign(drive: Drive) -> Iterator[Path]:
    """The volumes for which Windows would refuse the drive, had it seen them before the purge."""
    whole = {found["type"]: found["label"] for found in signatures_on(drive.path)}
    # Not ext4, which a Linux arm leaves on the whole drive without a label.
    if any(whole[kind] != _OUR_LABEL for kind in whole.keys() & {"ntfs", "ReFS", "exfat", "vfat"}):
        yield drive.path
    table = slot.table_of(drive) if whole.keys() & {"dos", "PMBR"} else {}
    for partition in table.get("partitions", []):
        node, kind = Path(partition["node"]), partition["type"]
        labels = {found["label"] for found in signatures_on(node) if found["usage"] == "filesystem"}
        ours = labels == {_OUR_LABEL} if labels else kind == _BASIC and table["id"].startswith(_OUR_GUID)
        if not ours and kind != _RESERVED:
            yield node


def _install(drive: Drive, order: Json, download: Callable[[], IO[bytes]]) -> Json:
    with download() as packed:
        try:
            say(f"writing {order['image']['name']} to {drive}")
            slot.write(drive, packed, order["image"])
            say("reading it back")
            slot.verify(drive, order["image"])
            say("giving it an identity")
            slot.fit_table(drive)
            with slot.system(drive, order["image"]["os"]) as folder:
                return identity.GIVE[order["image"]["os"]](folder, order["identity"] | _resolver())
        except BaseException:
            slot.clear_ends(drive)  # What is not known to be right must not boot.
            raise


def _resolver() -> Json:
    """As DHCP gave it. An image runs nothing that would ask again."""
    return {"resolver": read("/etc/resolv.conf") or ""}


def _find_all(entries: list[DriveEntry], root: Path) -> list[Drive]:
    if not all(entry["erasable"] is True for entry in entries):
        raise RefusedError("the order names a drive that is not erasable")
    deadline = time.monotonic() + SEARCH_SECONDS
    while entries:
        _await_quiet(root)
        try:
            return [find(entry, root) for entry in entries]
        except RefusedError:
            if time.monotonic() >= deadline:
                raise
    return []


def _await_quiet(root: Path) -> None:
    """Drives turn up one by one, and the last may have the same serial as the first."""
    seen = None
    while seen != (seen := sorted((root / "sys/block").iterdir())):
        time.sleep(QUIET_SECONDS)


def _refuse_overlap(slots: list[Drive], disks: list[DriveEntry]) -> None:
    for number, drive in enumerate(slots):
        if drive.name in (other.name for other in slots[:number]):
            raise RefusedError(f"two slots are the same drive, {drive}")
        for disk in filter(drive.matches, disks):
            raise RefusedError(f"{drive} is both a slot and the test disk {disk['name']!r}")
