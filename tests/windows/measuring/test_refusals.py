import fcntl
import os
import subprocess
from itertools import product

import pytest

from tests.windows.measuring.benches import DATA, MIB, NVME

pytestmark = pytest.mark.slow

EUI = "0025385371b07e2f"
OURS = "{70617463-686c-6162-8000-000000000000}"
# Each of these gives what refuses the batch's devices, or nothing.
CHECK = """
    foreach ($case in $Given) {
        Set-FakeState disks $case.disks
        $batch = ConvertFrom-JsonText (ConvertTo-JsonText $case.batch)
        $devices = { $batch.devices.GetEnumerator() | ForEach-Object {
            New-Device $State $batch $_.Key $_.Value
        } }
        try { Assert-Device @(& $devices); '' }
        catch { $failure = ConvertTo-Failure $_; "$($failure.refused): $($failure.msg)" }
    }
"""


def test_a_drive_is_found_however_windows_spells_it(bare):
    label = {"serial": "S3EUNX0J123456A"}
    cases = [
        (NVME, label, True),
        (NVME, {"wwn": EUI}, True),
        (NVME, label | {"wwn": EUI}, True),
        (NVME, {"serial": "0025_3853_71B0_7E2F"}, True),
        (NVME | {"adapter_serial": None, "unique_id": "{1}"}, {"wwn": EUI}, True),
        (NVME | {"adapter_serial": None, "serial": "S3EUNX0J123456A     _00000001."}, label, True),
        (NVME | {"bus": "RAID"}, label, True),
        (
            {"serial": "  WD WCC4 ", "unique_id": "50014EE2B5C6D7E8"},
            {"serial": "WD_WCC4", "wwn": "50014ee2b5c6d7e8"},
            True,
        ),
        (NVME, label | {"wwn": "0025385371b07e20"}, False),
        (NVME, {"serial": "S3EUNX0J123456"}, False),
        (NVME, {"serial": "s3eunx0j123456a"}, False),
        (NVME, {"serial": "S3*"}, False),
        ({"serial": "DISK_0001"}, {"serial": "DISK"}, False),
        ({"adapter_serial": "HBA-7"}, {"serial": "HBA-7"}, False),
        ({"serial": None, "unique_id": None}, {"serial": ""}, False),
    ]
    script = """
        foreach ($case in $Given) {
            Set-FakeState disks @($case[0])
            Test-DriveMatch (Get-Disk) $case[1]
        }
    """
    found = bare.host.run(script, [(bare.disk("sata") | disk, entry) for disk, entry, _ in cases])
    assert found == [expected for *_, expected in cases]


def test_each_reason_refuses_a_drive(bare):
    written, read = bare.batch({"sata": {}}), bare.batch({"sata": {"conditioning": "none"}})
    edited = bare.batch({"sata": {}})
    edited["devices"]["sata"]["drives"][0]["erasable"] = False
    bare.inventory["alias"] = {"wwn": "5002538000000002", "erasable": True}
    bare.inventory["on-it"] = {"directory": str(bare.host.folder / "volumes" / "sata")}
    (bare.host.folder / "volumes" / "sata").mkdir()
    guid, ours = {"guid": "{11111111-686c-6162-8000-000000000000}"}, DATA | {"label": "patchlab"}
    cases = [
        ({"boot": True}, written, "disk 2 (serial SATA-1) is the system disk"),
        ({"system": True}, read, "is the system disk"),
        ({}, bare.batch({"sata": {}}, slots=[{"wwn": "5002538000000002"}]), "is a boot slot"),
        ({"clustered": True}, written, "belongs to a cluster"),
        ({}, edited, "is not marked erasable, and device 'sata' would write it"),
        ({"read_only": True}, written, "is read-only"),
        (
            guid | {"partitions": [DATA]},
            written,
            "holds data that patchlab did not write (partition 1, mounted at",
        ),
        (guid | {"partitions": [DATA], "offline": True}, written, "holds data that patchlab did not write"),
        (guid | {"partitions": [ours, {"type": "Unknown"}]}, written, "did not write (partition 2)"),
        ({"guid": OURS, "partitions": [DATA]}, written, "holds data that patchlab did not write"),
        (
            {"guid": OURS, "partitions": [{"type": "Unknown"}]},
            written,
            "holds data that patchlab did not write",
        ),
        ({"guid": OURS, "partitions": [ours], "pagefile": True}, written, "holds the page file"),
        (guid | {"partitions": [DATA]}, read, "To have it read, take it offline"),
        ({"size": 100 * MIB}, written, "cannot be checked: it ends before byte"),
        (
            {"serial": "OTHER"},
            written,
            "no drive has serial SATA-1. Present: disk 0 (serial SYSTEM-1, wwn 5002",
        ),
        (
            {"serial": "KEPT-1"},
            bare.batch({"kept": {"conditioning": "none"}}),
            "2 drives have serial KEPT-1 (disk 2, disk 3)",
        ),
        ({}, bare.batch({"sata": {}, "alias": {}}), "devices 'sata' and 'alias' both use disk 2"),
        (
            {"partitions": [ours], "size": 99 * MIB},
            bare.batch({"on-it": {"file_size": "1m"}, "sata": {}}),
            "both use disk 2",
        ),
        ({}, bare.batch({"sata": {"driver": "iaStorAC"}}), "asks for driver iaStorAC, but has storahci"),
        ({}, bare.batch({"sata": {"filesystem": "ntfs"}}), "has no room for a test file"),
        ({}, bare.batch({"sata": {"cache": "nvme"}}), "neither a cache nor ext4"),
        ({}, bare.batch({"ram": {"ram": "1m"}}), "needs ImDisk"),
        ({}, bare.batch({"sata": {"driver": "StorAHCI"}}), None),
        (guid | {"partitions": [{"type": "Reserved"}]}, written, None),
        ({"guid": OURS, "partitions": [ours]}, written, None),
        ({"guid": OURS, "partitions": [ours], "offline": True, "read_only": True}, written, None),
        ({"guid": OURS, "partitions": [{"type": "Basic"}]}, written, None),
        (guid | {"partitions": [DATA], "offline": True}, read, None),
    ]
    os.truncate(bare.file("sata"), 99 * MIB)
    disks = bare.host.read("disks")
    given = [
        {"disks": [disk | (change if disk["key"] == "sata" else {}) for disk in disks], "batch": batch}
        for change, batch, _ in cases
    ]
    for (*_, reason), said in zip(cases, bare.host.run(CHECK, given), strict=True):
        assert (said.startswith("True: ") and reason in said) if reason else not said, (reason, said)
    assert not bare.changes()


def test_what_linux_has_signed_is_refused_though_it_looks_empty(bare):
    raid = bytes.fromhex("fc4e2ba9")
    cases = [
        ("a RAID member", 4096, raid),
        ("a RAID member", 9 * MIB - 8192, raid),
        ("a RAID member", 9 * MIB - 65536, raid),
        ("an LVM volume", 512, b"LABELONE"),
        ("an encrypted volume", 0, b"LUKS\xba\xbe"),
        ("an encrypted volume", 0, b"\xeb\n\x90-FVE-FS-"),
        ("a bcache device", 4120, bytes.fromhex("c68573f64e1a45ca8265f57f48ba6d81")),
        ("a Ceph store", 0, b"bluestore block device\n"),
        ("a member of a ZFS pool", 133 * 1024, (0xBAB10C).to_bytes(8, "little")),
        ("swap", 0, b""),
    ]
    given = []
    for number, (_, offset, magic) in enumerate(cases):
        bare.add_disk(f"d{number}", serial="SATA-1")
        with bare.file(f"d{number}").open("r+b") as file:
            file.seek(offset)
            file.write(magic)
        given.append({"disks": [bare.disk(f"d{number}")], "batch": bare.batch({"sata": {}})})
    subprocess.run(["/sbin/mkswap", "--quiet", bare.file(f"d{number}")], check=True)
    for (role, *_), said in zip(cases, bare.host.run(CHECK, given), strict=True):
        assert f"is signed as {role}." in said


def test_firmware_raid_is_refused_where_wipefs_finds_it(bare):
    magics = [b"Intel Raid ISM Cfg Sig. 1.0.00", bytes.fromhex("de11de11"), bytes.fromhex("11de11de")]
    given, found = [], []
    for number, (magic, sectors) in enumerate(product(magics, [1, 2, 3, 257])):
        bare.add_disk(f"d{number}", serial="SATA-1")
        with bare.file(f"d{number}").open("r+b") as file:
            file.seek(-512 * sectors, os.SEEK_END)
            file.write(magic)
        given.append({"disks": [bare.disk(f"d{number}")], "batch": bare.batch({"sata": {}})})
        wipefs = ["/sbin/wipefs", "--no-act", "--noheadings", "--output=TYPE", bare.file(f"d{number}")]
        found.append(subprocess.check_output(wipefs, text=True).strip())
    assert list(filter(None, found)) == ["isw_raid_member", *["ddf_raid_member"] * 4]
    refused = ["is signed as a RAID member" in said for said in bare.host.run(CHECK, given)]
    assert refused == list(map(bool, found))


def inspected(bench, batch):
    devices = [{"name": name, "spec": spec} for name, spec in batch["devices"].items()]
    request = {"packages": [], "privileged": False, "run": "", "seconds": 60}
    return "".join(bench.host.call("inspect", devices=devices, **request)["problems"])


def test_the_preflight_looks_at_a_drive_that_will_be_purged(bare):
    batch = bare.batch({"sata": {"conditioning": ["purge"]}}, slots=[{"serial": "SYSTEM-1"}])
    assert not inspected(bare, batch)
    bare.change_disk("sata", guid="{1}", partitions=[DATA])
    assert "holds data that patchlab did not write" in inspected(bare, batch)
    bare.change_disk("sata", offline=True)
    assert not inspected(bare, batch), "only the deploy environment can read its label"


def test_a_drive_that_another_entry_keeps_is_only_read(bare):
    bare.inventory["alias"] = {"wwn": "5002538000000003", "erasable": True}
    reason = "is also the disk 'kept', which is not marked erasable"
    for steps in (["sequential-fill"], ["purge"]):
        assert reason in inspected(bare, bare.batch({"alias": {"conditioning": steps}}))
    assert not inspected(
        bare, bare.batch({"alias": {"conditioning": "none"}, "sata": {"conditioning": "none"}})
    )
    assert not bare.changes()


def test_nothing_is_written_until_every_device_has_passed(bench):
    bench.change_disk("sata", guid="{1}", partitions=[DATA])
    assert "holds data" in bench.refusal(
        bench.batch({"nvme": {}, "scratch": {"file_size": "1m"}, "sata": {}})
    )
    assert not bench.changes()
    assert not list(bench.scratch.iterdir())


@pytest.mark.parametrize(("key", "device"), [("sata", {}), ("kept", {"conditioning": "none"})])
def test_a_drive_that_another_program_has_open_is_refused(bench, key, device):
    with bench.file(key).open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_SH)  # How .NET shares a file on Linux.
        assert "cannot be opened exclusively" in bench.refusal(bench.batch({"nvme": {}, key: device}))
    assert not bench.changes()


def test_a_directory_that_is_on_no_disk_is_refused(bench):
    bench.inventory["scratch"]["directory"] = str(bench.host.folder / "C" / "Temp")
    assert "is on no disk that Windows lists" in bench.refusal(bench.batch({"scratch": {"file_size": "1m"}}))


def test_a_volume_that_shows_only_online_is_refused_then(bench):
    bench.change_disk("sata", guid=OURS, partitions=[DATA], offline=True)
    assert "holds data" in bench.refusal(bench.batch({"sata": {}}))
    assert bench.changes() == ["Set-Disk -IsOffline False", "Set-Disk -IsOffline True"]


def test_a_drive_that_is_only_read_rejects_writes_meanwhile(bench):
    liar = {"kind": "command", "device": True, "writes": False}
    liar["command"] = ["diskspd", "-b4K", "-d1", "-w100", "-t1", "-o1", "#3"]
    assert bench.run(bench.batch({"kept": {"conditioning": "none"}}, [liar, {"runtime": "100ms"}])) == {}
    assert "Access is denied" in (bench.raw(0) / "run-1.err").read_text()
    assert bench.result(1).figures["read_iops"].value > 0
    assert bench.changes() == ["Set-Disk -IsReadOnly True", "Set-Disk -IsReadOnly False"]


def test_disk_numbers_swapped(bench):
    """Between boots, the drive is followed. Within one, the batch ends before the next write."""
    (bench.host.folder / "renumbers").touch()
    write = {"read": "0%", "runtime": "100ms", "span": "1m"}
    bench.change_disk("nvme", size=4 * MIB)
    names = []
    for device in ({}, {"filesystem": "ntfs", "file_size": "1m"}, {}):
        bench.host.reboot()
        assert bench.run(bench.batch({"nvme": device}, [write])) == {}
        assert bench.result(0).figures["write_iops"].value > 0
        names.append(bench.devices["nvme"]["before"]["kernel_name"])
    assert names == ["PhysicalDrive2", "PhysicalDrive3", "PhysicalDrive0"]

    disks = bench.host.folder / "state" / "disks.json"
    swapped = [disk | {"number": 3 - disk["number"]} for disk in bench.host.read("disks")]
    bench.host.write("swapped", swapped)
    swap = {"kind": "command", "command": ["cp", str(disks.with_stem("swapped")), str(disks)]}
    assert bench.refusal(bench.batch({"nvme": {}}, [swap, write])) == "disk 'nvme' is no longer disk 0"
    assert not bench.raw(1).exists()
    assert bench.changes() == bench.changes("nvme")
    assert not any(any(bench.file(key).read_bytes()) for key in ("sata", "kept"))


def test_the_proof_says_where_each_disk_is_plugged_in(bare):
    disks = bare.inventory | {"absent": {"serial": "NONE"}}
    assert bare.host.run("Read-DiskFacts $State $Given", {"disks": disks}) == [
        {
            "disk.nvme.address": "0000:04:00.0",
            "disk.sata.address": "0000:00:17.0 port 3",
            "disk.kept.address": "0000:00:17.0 port 4",
            "disk.scratch.address": str(bare.scratch),
            "disk.absent.address": None,
        }
    ]
