import struct
import subprocess

import pytest

from patchlab.devices.bind import bind
from patchlab.devices.disk import Disk
from patchlab.devices.model import Device
from patchlab_agent.devices import safety
from patchlab_agent.devices.drive import find
from patchlab_agent.devices.safety import resolve
from patchlab_agent.system import RefusedError


def entry(serial=None, wwn=None):
    return {"name": "ssd", "serial": serial, "wwn": wwn}


@pytest.fixture
def drive(machine):
    system = machine.sata("sdaa", "SYSTEM")
    machine.partition(system, "sdaa1")
    machine.mount("sdaa1", "/")
    drive = machine.sata("sda", "AB 12", device__wwid="naa.5002538E40A1B2C3")
    machine.partition(drive, "sda1")
    return drive


def test_finds_by_serial_or_wwn(machine, drive):
    machine.nvme("nvme0n1", "N1", wwid="eui.0025385b71b07e2f")
    machine.nvme("nvme0c0n1", "N1", hidden=1)
    machine.block("vda", serial="V1")
    wanted = [
        entry("AB 12"),
        entry("AB_12", "5002538e40a1b2c3"),
        entry("N1"),
        entry(wwn="0025385b71b07e2f"),
        entry("V1"),
    ]
    assert [find(each, machine.root).name for each in wanted] == ["sda", "sda", "nvme0n1", "nvme0n1", "vda"]


@pytest.mark.parametrize("wanted", [entry("AB"), entry("AB*"), entry(""), entry(), entry("AB 12", "1" * 16)])
def test_only_a_whole_identity_matches(machine, drive, wanted):
    machine.block("loop0")
    with pytest.raises(RefusedError, match=r"no drive has .*Present: sda \(serial AB 12\)"):
        find(wanted, machine.root)


def test_a_serial_that_two_drives_have_is_refused(machine, drive):
    machine.sata("sdb", "AB 12")
    with pytest.raises(RefusedError, match=r"2 drives have serial AB 12 \(sda, sdb\)"):
        find(entry("AB 12"), machine.root)


def test_facts(machine, drive):
    nvme = machine.nvme("nvme0n1", "N1", queue__scheduler="[none] mq-deadline")
    expected = {"model": "Fast 1", "firmware": "2B7Q", "driver": "nvme", "scheduler": "none"}
    assert nvme.facts() == {**expected, "serial": "N1", "size": 4 * 2**20}
    assert drive.driver == "ahci"


def test_the_driver_is_found_behind_nvme_multipath(machine):
    subsystem, controller = "sys/devices/virtual/nvme-subsystem/nvme-subsys0", "sys/devices/pci/1/nvme/nvme3"
    machine.write(f"{controller}/transport", "pcie")
    machine.link("sys/devices/pci/1/driver", "sys/bus/pci/drivers/nvme")
    machine.link(f"{subsystem}/nvme3", controller)
    machine.link(f"{subsystem}/block/nvme0n1/device", subsystem)
    assert machine.block("nvme0n1", subsystem).driver == "nvme"


def test_an_idle_drive_has_no_use(drive):
    assert list(safety.uses(drive)) == []


def test_the_system_disk_is_seen_through_raid_and_lvm(machine, drive):
    machine.stack("md0", "sda1", md__level="raid1")
    machine.stack("dm-0", "md0", dm__uuid="LVM-x")
    machine.mount("dm-0", "/usr", source="/dev/mapper/usr")
    assert list(safety.uses(drive)) == [
        "is the system disk: it holds /usr",
        "is mounted at /usr",
        "is held by RAID (md0)",
    ]


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda m: m.mount("sda1", r"/mnt/my\040data", source="/dev/root"), "is mounted at /mnt/my data"),
        (lambda m: m.mount("sda", "/btrfs", number="0:44"), "is mounted at /btrfs"),
        (lambda m: m.append("proc/swaps", "/dev/sda1 partition 1 0 -2"), "is in use as swap"),
        (lambda m: m.stack("dm-0", "sda1", dm__uuid="LVM-x", dm__name="vg-lv"), "is held by LVM (vg-lv)"),
        (lambda m: m.stack("bcache0", "sda"), "is held by another block device (bcache0)"),
        (lambda m: m.block("loop0", loop__backing_file="/dev/sda"), "is held by loop0"),
    ],
)
def test_uses(machine, drive, use, reason):
    use(machine)
    assert list(safety.uses(drive)) == [reason]


@pytest.mark.parametrize("missing", ["proc/self/mountinfo", "dev/sda"])
def test_what_cannot_be_checked_is_refused(machine, drive, missing):
    (machine.root / missing).unlink()
    with pytest.raises(RefusedError, match="cannot be checked"), safety.unused([drive]):
        pass


def test_a_node_that_is_not_the_drive_is_refused(drive):
    with pytest.raises(RefusedError, match="is not the device at"), safety.unused([drive]):
        pass


def test_a_failed_search_for_signatures_is_a_refusal(machine, drive):
    (machine.root / "dev/sda1").unlink()
    with pytest.raises(RefusedError, match="cannot be checked"):
        safety.refuse_if_signed([drive])


def test_idle_swap_on_a_partition_is_refused(machine, drive):
    subprocess.run(["/sbin/mkswap", "-q", machine.root / "dev/sda1"], check=True, capture_output=True)
    with pytest.raises(RefusedError, match=r"sda \(serial AB 12\) is signed as swap \(swap on sda1\)"):
        safety.refuse_if_signed([machine.nvme("nvme0n1", "N1"), drive])


def test_an_idle_raid_member_is_refused(drive):
    with drive.path.open("r+b") as disk:
        disk.seek(4096)
        disk.write(struct.pack("<II136xQ", 0xA92B4EFC, 1, 8))
    with pytest.raises(RefusedError, match="signed as a RAID member"):
        safety.refuse_if_signed([drive])


@pytest.mark.parametrize(
    "source",
    [
        "LABEL=my\\040boot",
        'UUID="{uuid}"',
        "UUID='{uuid}'",
        "/dev/sda1",
        "PARTUUID=01",
        "PARTLABEL=é\\040a/b",
    ],
)
def test_an_idle_file_system_is_refused_only_if_fstab_names_it(machine, drive, source):
    uuid = "5b1c7a1e-0000-4000-8000-000000000001"
    subprocess.run(["/sbin/mkfs.ext4", "-q", "-Lmy boot", "-U", uuid, machine.root / "dev/sda1"], check=True)
    for link in ("by-partuuid/01", r"by-partlabel/é\x20a\x2fb"):
        (machine.root / "dev/disk" / link).parent.mkdir(parents=True)
        (machine.root / "dev/disk" / link).symlink_to("../../sda1")
    machine.write("etc/fstab", "# /dev/sda1 / ext4\n\n/dev/sdaa1 / ext4 defaults\n")
    safety.refuse_if_signed([drive])
    machine.append("etc/fstab", f"{source.format(uuid=uuid)} /boot ext4 noauto")
    with pytest.raises(RefusedError, match="fstab names it"):
        safety.refuse_if_signed([drive])


@pytest.mark.parametrize(
    "change", [{"written": True}, {"steps": ["discard"]}, {"filesystem": "ext4"}, {"cache_mode": "writeback"}]
)
def test_the_host_itself_refuses_to_write_what_is_not_erasable(machine, drive, change):
    spec = bind("ssd", Device(conditioning="none"), {"ssd": Disk(serial="AB 12")}, written=False).spec
    assert resolve({"ssd": spec}, machine.root)["ssd"][0].name == "sda"
    with pytest.raises(RefusedError, match="not marked erasable"):
        resolve({"ssd": spec | change}, machine.root)


def test_a_boot_slot_is_refused_under_its_other_identity(machine, drive):
    disks, slots = {"ssd": Disk(serial="AB 12", erasable=True)}, [Disk(wwn="0x5002538e40a1b2c3")]
    with pytest.raises(RefusedError, match="is a boot slot"):
        resolve({"ssd": bind("ssd", Device(), disks, True, slots=slots).spec}, machine.root)


def test_one_drive_under_two_identities_is_refused(machine, drive):
    disks = {"a": Disk(serial="AB 12", erasable=True), "b": Disk(wwn="0x5002538e40a1b2c3", erasable=True)}
    with pytest.raises(RefusedError, match="devices 'a' and 'b' both use sda"):
        resolve({name: bind(name, Device(), disks, written=True).spec for name in disks}, machine.root)
