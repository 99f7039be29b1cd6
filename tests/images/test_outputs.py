import hashlib
import json
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.images.labs import publish


@pytest.mark.parametrize(("table", "mib"), [("gpt", 4), ("dos", 16)])
def test_a_raw_disk_ends_with_its_backup_partition_table(table, mib):
    built = publish("debian-12", table=table)
    file, sha256 = built.raw()
    assert file.read_bytes() == (built.folder / "seed.raw").read_bytes()[: mib << 20]
    assert sha256 == hashlib.sha256(file.read_bytes()).hexdigest()
    made = file.stat().st_mtime_ns
    assert built.raw() == (file, sha256)
    assert file.stat().st_mtime_ns == made


@pytest.mark.parametrize(
    ("provider", "disk", "kind", "description"),
    [
        ("libvirt", "box.img", "qcow2", []),
        ("virtualbox", "disk.vmdk", "vmdk", ["box.ovf"]),
        ("hyperv", "Virtual Hard Disks/disk.vhdx", "vhdx", ["Virtual Machines/box.xml"]),
    ],
)
def test_a_box_holds_the_disk_and_no_key(provider, disk, kind, description):
    built = publish("debian-12")
    with tarfile.open(built.box(provider, "bios")) as box:
        files = {member.name: box.extractfile(member).read() for member in box if member.isfile()}
    assert files.keys() == {"metadata.json", disk, *description}
    assert json.loads(files["metadata.json"])["provider"] == provider
    for name in description:
        ElementTree.fromstring(files[name])
    Path("disk").write_bytes(files[disk])
    subprocess.run(["qemu-img", "compare", "-q", "-f", kind, "disk", built.disk], check=True)


@pytest.mark.slow
def test_the_command_prints_what_it_made(patchlab):
    built = publish("windows-11", "uefi")
    made = json.loads(patchlab("image", "windows-11", "--raw", "--box", "hyperv", "--json").stdout)
    assert made["sha256"] == built.manifest.sha256
    assert made["raw_sha256"] == hashlib.sha256(Path(made["raw"]).read_bytes()).hexdigest()
    assert tarfile.is_tarfile(made["box"])
    assert patchlab("image", "windows-11").stdout.startswith(f"image     {built.disk}\nmanifest  ")
