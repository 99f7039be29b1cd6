"""From an order to the drives, through the real boot server. The drives are files."""

import json
import os
import socket
import ssl
import stat
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs12

from patchlab.devices.disk import Disk
from patchlab_agent.system import RefusedError
from patchlab_analysis.errors import InputError
from patchlab_deploy import order
from patchlab_deploy import slot as writing
from tests.metal.disks import MIB, NTFS, SLOTS, make_image, request, run


def has_partitions(drive):
    return subprocess.run(["sfdisk", "--json", drive.path], capture_output=True).returncode == 0


def test_the_image_goes_to_the_declared_drive_and_no_other(bench, server, image):
    drives = [bench.drive(*each) for each in [("sda", "KEPT"), ("sdb", "SLOT-A"), ("sdc", "SLOT-A2")]]
    before, wanted = bench.contents(), request(image, SLOTS[:1])

    assert "failed" not in bench.boot(wanted)

    after = bench.contents()
    assert [name for name in before if before[name] != after[name]] == ["sdb"]
    assert after["sdb"][MIB : 7 * MIB] == Path(image["file"]).read_bytes()[MIB : 7 * MIB], (
        "gaps must be zeros"
    )
    assert "No errors detected" in run("sfdisk", "--verify", drives[1].path)
    assert after["sdb"][-512:].startswith(b"EFI PART")
    assert not server.installer.needs_order(wanted)
    assert server.installer.needs_order(request(image, SLOTS[:1], id="second"))


@pytest.mark.parametrize("label", ["gpt", "dos"])
def test_of_two_slots_with_one_image_only_the_chosen_can_be_seen(bench, server, tmp_path, label):
    image = make_image(tmp_path / "twice.raw", label=label)
    first, second = bench.drive("sdb", "SLOT-A"), bench.drive("sda", "SLOT-B")
    bench.boot(request(image))
    written, reached = first.path.read_bytes(), server.installer.current()

    bench.boot(request(image, slot=1))
    assert (has_partitions(first), has_partitions(second)) == (False, True)
    assert b"EFI PART" not in first.path.read_bytes()[:1024] + first.path.read_bytes()[-512:]

    assert "identity" not in bench.boot(request(image, SLOTS[::-1], slot=1)), "it must not deploy again"
    assert (has_partitions(first), has_partitions(second)) == (True, False)
    assert first.path.read_bytes() == written
    assert server.installer.current() == reached
    for name in ("etc/machine-id", "etc/ssh/ssh_host_ed25519_key", "root/.ssh/authorized_keys"):
        assert len({(root / name).read_text() for root in bench.root.glob("mounted/SLOT-?-2")}) == 2


@pytest.mark.parametrize(
    ("drives", "more", "reason"),
    [
        ([("SLOT-B", {})], {}, "no drive has serial SLOT-A. Present: sda (serial SLOT-B)"),
        ([("SLOT-A", {})], {}, "no drive has serial SLOT-B"),
        ([("SLOT-A", {}), ("SLOT-B", {}), ("SLOT-A", {})], {}, "2 drives have serial SLOT-A"),
        ([("SLOT-A", {"size": 4 * MIB}), ("SLOT-B", {})], {}, "small needs 8388608"),
        ([("SLOT-A", {"queue__logical_block_size": 4096}), ("SLOT-B", {})], {}, "images need 512"),
        ([("SLOT-A", {}), ("SLOT-B", {}), ("TEST-1", {})], {"purge": {"nvme": "discard"}}, "not support"),
        (
            [("KEPT", {"wwid": "naa.5000000000000001"})],
            {"slots": [{"wwn": "0x5000000000000001", "erasable": True}]},
            "both a slot and the test disk 'kept'",
        ),
        (
            [("SLOT-A", {"wwid": "naa.5000000000000001"})],
            {"slots": [SLOTS[0], {"wwn": "0x5000000000000001", "erasable": True}]},
            "two slots are the same drive",
        ),
    ],
)
def test_a_refusal_writes_nothing(bench, server, image, drives, more, reason):
    for letter, (serial, attributes) in zip("abc", drives, strict=False):
        bench.drive(f"sd{letter}", serial, **attributes)
    before = bench.contents()
    report = bench.boot(request(image, **more))
    assert report["refused"]
    assert reason in report["msg"]
    assert bench.contents() == before
    assert server.installer.current() == {}


OURS = "label: gpt\nlabel-id: 70617463-686c-6162-8000-000000000000\n"
RESERVED = "size=1MiB, type=E3C9E316-0B5C-4DB8-817D-F92DF00215AE\n"
BASIC = "size=2MiB, type=EBD0A0A2-B9E5-4433-87C0-68B6B72699C7\n"
OUR_NTFS, EXT4 = [*NTFS, "--label=patchlab"], ["mkfs.ext4", "-qF"]


@pytest.mark.parametrize(
    ("table", "formats", "foreign"),
    [
        (f"label: gpt\n{RESERVED}{BASIC}", {"sdb2": NTFS}, "sdb2"),
        (f"label: gpt\n{BASIC}", {}, "sdb1"),
        ("label: dos\n,\n", {"sdb1": EXT4}, "sdb1"),
        (OURS + RESERVED + BASIC, {"sdb2": [*NTFS, "--label=Data"]}, "sdb2"),
        (OURS + BASIC, {"sdb1": EXT4}, "sdb1"),
        (f"{OURS}{BASIC},\n", {"sdb1": OUR_NTFS}, "sdb2"),
        ("", {"sdb": NTFS}, "sdb"),
        # What an arm, or a new disk's initialisation, can leave.
        ("", {}, None),
        ("", {"sdb": EXT4}, None),
        ("", {"sdb": OUR_NTFS}, None),
        (OURS + BASIC, {"sdb": EXT4}, None),
        (OURS + BASIC, {"sdb": OUR_NTFS}, None),
        ("label: gpt\n", {}, None),
        (f"label: gpt\n{RESERVED}", {}, None),
        (OURS + RESERVED + BASIC, {}, None),
        (OURS + RESERVED + BASIC, {"sdb2": OUR_NTFS}, None),
    ],
)
def test_a_purge_spares_what_windows_would_refuse(bench, image, monkeypatch, table, formats, foreign):
    purged = []
    monkeypatch.setattr(order.purge, "apply", lambda drive, *_: purged.append(drive.name) or {})
    bench.drive("sda", "SLOT-A")
    drive = bench.drive("sdb", "TEST-1", queue__discard_max_bytes=512)
    if table:
        run("sfdisk", "--no-reread", "--no-tell-kernel", drive.path, input=table)
        for number in range(1, table.count(",") + 1):
            bench.partition(drive, f"sdb{number}")
    for name, command in formats.items():
        run(*command, drive.path.with_name(name))
    before = bench.contents()
    report = bench.boot(request(image, SLOTS[:1], purge={"nvme": "discard"}))
    assert purged == ([] if foreign else ["sdb"]), report
    if foreign:
        assert report["refused"]
        assert f"holds data that patchlab did not write ({foreign})" in report["msg"]
        assert bench.contents() == before


def test_the_deploy_environment_checks_for_itself_that_a_drive_is_erasable(bench, image):
    bench.drive("sda", "SLOT-A")
    drives = request(image, SLOTS[:1]).drives()
    drives["slots"][0]["erasable"] = False
    with pytest.raises(RefusedError, match="not erasable"):
        order.carry_out(drives, None, root=bench.root)


def test_a_drive_that_another_entry_keeps_is_not_purged(bench, image):
    bench.drive("sda", "SLOT-A")
    bench.drive("sdb", "TEST-1", wwid="naa.5000000000000001", queue__discard_max_bytes=512)
    wanted = request(image, SLOTS[:1], purge={"nvme": "discard"})
    wanted.host.disks["kept"] = Disk(wwn="0x5000000000000001")
    before = bench.contents()
    assert "is also the disk 'kept', which is not marked erasable" in bench.boot(wanted)["msg"]
    assert bench.contents() == before


def test_a_slot_that_was_wiped_meanwhile_is_not_booted(bench, image):
    first, _ = bench.drive("sda", "SLOT-A"), bench.drive("sdb", "SLOT-B")
    bench.boot(request(image))
    bench.boot(request(image, slot=1))
    writing.clear_ends(first)
    assert "no longer holds the system" in bench.boot(request(image))["msg"]


def test_an_image_with_another_hash_is_never_ordered(server, image):
    with pytest.raises(InputError, match=f"has the SHA-256 {image['sha256']}, not 0000"):
        server.installer.order(request(image | {"sha256": "0" * 64}))
    assert not server.installer.ledger.has_order(timeout=0)


@pytest.mark.parametrize("fault", ["short download", "other image", "lost write"])
def test_a_bad_copy_is_reported_and_cannot_boot(bench, server, image, tmp_path, monkeypatch, fault):
    drive = bench.drive("sda", "SLOT-A")
    bench.boot(request(image, SLOTS[:1]))
    packed = server.folder / "images" / f"{image['sha256']}.zst"
    if fault == "short download":
        packed.write_bytes(packed.read_bytes()[:5000])
    elif fault == "other image":
        other = make_image(tmp_path / "other.raw")
        server.installer.order(request(other))
        packed.write_bytes(packed.with_stem(other["sha256"]).read_bytes())
    else:
        drive.path.write_bytes(b"old data" * (12 * MIB // 8))
        monkeypatch.setattr(writing, "_BLKZEROOUT", 0x5451)  # FIOCLEX: it succeeds, and zeroes nothing.
        monkeypatch.setattr(writing, "clear_ends", lambda drive: drive.path.open("r+b", 0).write(bytes(MIB)))

    report = bench.boot(request(image, SLOTS[:1], id="second"))

    assert ("ends early" if fault == "short download" else "does not have the hash") in report["msg"]
    assert not report["refused"]
    assert not any(drive.path.read_bytes()[:MIB])
    assert server.installer.current() == {}
    assert server.installer.needs_order(request(image, SLOTS[:1]))


def test_linux_gets_keys_that_openssh_reads_and_the_private_one_stays_there(bench, server, image, capfd):
    bench.drive("sda", "SLOT-A")
    report = bench.boot(request(image, SLOTS[:1], name="Rack 1/bench_2"))
    root, client_key = bench.root / "mounted/SLOT-A-2", Path(server.installer.current()["key"])
    host_key = root / "etc/ssh/ssh_host_ed25519_key"
    assert (root / "etc/hostname").read_text() == "rack-1-bench-2\n"
    assert (client_key.parent / "known_hosts").read_text() == "install " + run("ssh-keygen", "-yf", host_key)
    assert (root / "root/.ssh/authorized_keys").read_text() == run("ssh-keygen", "-yf", client_key)
    assert {stat.S_IMODE(key.stat().st_mode) for key in (host_key, client_key)} == {0o600}
    kept = b"".join(file.read_bytes() for file in server.folder.rglob("*") if file.is_file())
    canary = host_key.read_text().splitlines()[3]
    assert canary not in f"{kept}{report}{capfd.readouterr()}"


def test_windows_gets_a_password_and_a_certificate_that_passes_the_check(bench, server, tmp_path, capfd):
    layout = [(1, 2, NTFS), (3, 3, NTFS), (6, 4, None)]
    image = make_image(tmp_path / "windows.raw", "windows", partitions=layout)
    bench.drive("sda", "SLOT-A")
    report = bench.boot(request(image, SLOTS[:1], name="a-name-too-long-for-windows"))
    given, current = bench.root / "mounted/SLOT-A-3/ProgramData/patchlab/identity", server.installer.current()
    password = (given / "password.txt").read_text()
    assert (given / "name.txt").read_text() == "a-name-t-123456"
    assert Path(current["password_file"]).read_text() == password
    assert password not in f"{json.dumps([report, current])}{capfd.readouterr()}"

    key, certificate, _ = pkcs12.load_key_and_certificates(
        (given / "winrm.pfx").read_bytes(), password.encode()
    )
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (tmp_path / "winrm.pem").write_bytes(pem + certificate.public_bytes(Encoding.PEM))
    winrm, client = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.create_default_context(cafile=current["certificate"]),
    )
    winrm.load_cert_chain(tmp_path / "winrm.pem")
    client.verify_flags |= ssl.VERIFY_X509_STRICT  # The default from Python 3.13.
    near, far = socket.socketpair()
    with winrm.wrap_socket(far, server_side=True, do_handshake_on_connect=False) as listening:
        answering = threading.Thread(target=listening.do_handshake)
        answering.start()
        with client.wrap_socket(near, server_hostname="127.0.0.1") as checked:
            answering.join()
            assert checked.getpeercert()["subject"] == ((("commonName", "a-name-t-123456"),),)


def test_a_console_that_takes_no_output_stops_nothing(bench, image, monkeypatch):
    bench.drive("sda", "SLOT-A")
    with Path("/dev/full").open("wb") as full:
        monkeypatch.setattr(order, "os", SimpleNamespace(write=lambda _, text: os.write(full.fileno(), text)))
        assert "failed" not in bench.boot(request(image, SLOTS[:1]))
