"""A guest's system disks, by the real qemu-img. Nothing boots."""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

from patchlab.playbooks import PLAYBOOKS

insert = runpy.run_path(str(PLAYBOOKS / "library" / "patchlab_guest.py"))["insert"]

FIRST, SECOND, OWN = 0x11, 0x22, 0xAA  # What the builds of the image hold, and what the guest writes.


def write(disk, byte, when):
    subprocess.run(["qemu-io", "-f", "qcow2", "-c", f"write -q -P {byte} 0 512", disk], check=True)
    os.utime(disk, (when, when))


def build(image, byte, when):
    subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", image, "1M"], check=True)
    write(image, byte, when)


def first_byte(disk):
    subprocess.run(["qemu-img", "convert", "-f", "qcow2", "-O", "raw", disk, "seen.raw"], check=True)
    return Path("seen.raw").read_bytes()[0]


@pytest.fixture
def used(lab):
    """An image, and the folder of a guest that has since written to its slot."""
    image, guest = lab / "disk.qcow2", lab / "guest"
    build(image, FIRST, when=1000)
    insert(guest, "slot-0.qcow2", str(image))
    assert first_byte(guest / "system.qcow2") == FIRST
    write(guest / "system.qcow2", OWN, when=2000)
    return image, guest


def test_a_slot_keeps_its_changes_while_another_boots(used):
    image, guest = used
    for slot, byte in (("slot-1.qcow2", FIRST), ("slot-0.qcow2", OWN)):
        insert(guest, slot, str(image))
        assert first_byte(guest / "system.qcow2") == byte


def test_a_slot_starts_afresh_on_an_image_that_was_built_again(used):
    image, guest = used
    keys = (guest / "known_hosts").read_text()
    build(image, SECOND, when=3000)
    insert(guest, "slot-0.qcow2", str(image))
    assert first_byte(guest / "system.qcow2") == SECOND
    assert (guest / "known_hosts").read_text() == keys
