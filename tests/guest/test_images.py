"""The Linux image's raw disk, on firmware and disk controllers that the virtual lab does not have."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from patchlab import kvm

pytestmark = pytest.mark.rehearsal

OVMF = Path("/usr/share/OVMF")
SECURE_BOOT = [
    *["-global", "driver=cfi.pflash01,property=secure,value=on"],
    *["-drive", f"if=pflash,format=raw,readonly=on,file={OVMF}/OVMF_CODE_4M.ms.fd"],
    *["-drive", "if=pflash,format=raw,file=variables.fd"],
]
DEVICES = {"nvme": ["nvme,serial=1"], "megaraid_sas": ["megasas-gen2", "scsi-hd"]}


@pytest.fixture
def folder(debian_image, tmp_path):
    raw, _ = debian_image.raw()
    overlay = ["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", raw, "disk.qcow2", "3G"]
    subprocess.run(overlay, cwd=tmp_path, check=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"], cwd=tmp_path, check=True)
    return tmp_path


@contextmanager
def booted(folder, driver, firmware=()):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    *controllers, disk = DEVICES[driver]
    command = [
        *["qemu-system-x86_64", "-nodefaults", "-display", "none", "-machine", "q35", "-cpu", "Westmere"],
        *["-accel", kvm.accelerator(), "-smp", "2", "-m", "1024", "-serial", "file:serial.log"],
        *["-drive", "file=disk.qcow2,if=none,id=system,cache=unsafe", *firmware, "-device", "virtio-rng-pci"],
        *(
            word
            for device in [*controllers, f"{disk},drive=system,bootindex=0"]
            for word in ("-device", device)
        ),
        *["-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"],
        *["-device", "virtio-net-pci,netdev=net,romfile="],
        *["-fw_cfg", "name=opt/io.systemd.credentials/patchlab.authorized_keys,file=key.pub"],
    ]

    def shell(script):
        ssh = ["ssh", "-F", "none", "-i", "key", "-p", str(port), "-oUserKnownHostsFile=known_hosts"]
        ssh += ["-oStrictHostKeyChecking=accept-new", "-oBatchMode=yes", "root@127.0.0.1", "sh -e"]
        done = subprocess.run(ssh, cwd=folder, input=script, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    console = folder / "serial.log"
    console.write_bytes(b"")
    with subprocess.Popen(command, cwd=folder) as qemu:
        try:
            deadline = time.monotonic() + 300
            while b" login: " not in console.read_bytes():
                assert qemu.poll() is None
                assert time.monotonic() < deadline, console.read_bytes()[-2000:]
                time.sleep(0.5)
            shell("systemctl is-system-running --wait || { systemctl --failed; exit 1; }")
            yield shell
        finally:
            qemu.terminate()


def test_it_boots_by_bios_from_a_raid_controller_and_fills_its_disk(folder):
    with booted(folder, "megaraid_sas") as shell:
        loaded = shell("cut -d' ' -f1 /proc/modules").split()
        assert "megaraid_sas" in loaded
        assert "mpt3sas" not in loaded
        assert int(shell("findmnt --bytes --noheadings --output SIZE /")) > 2.7 * 2**30


def test_it_boots_securely_from_nvme_and_takes_an_arm(folder, tool):
    tool("image-tools")
    shutil.copy(OVMF / "OVMF_VARS_4M.ms.fd", folder / "variables.fd")
    with booted(folder, "nvme", SECURE_BOOT) as shell:
        assert shell("od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-*") == "1"
        shell("""
            mkdir -p /lib/firmware/amd-ucode
            echo update >/lib/firmware/amd-ucode/microcode_amd_fam19h.bin
            update-tirfs
            head -c 2048 /boot/initrd.img-* | grep -q kernel/x86/microcode/AuthenticAMD.bin
            sed -n '/^menuentry /,/^}/p' /boot/grub/grub.cfg |
              sed "1c menuentry once {" | sed 's/ quiet / quiet once /' >/boot/grub/custom.cfg
            grub-editenv - set patchlab_arguments=nvme.poll_queues=1
            grub-reboot once
            sync""")
    with booted(folder, "nvme", SECURE_BOOT) as shell:
        assert "once" in shell("cat /proc/cmdline").split()
        assert "next_entry=" in shell("grub-editenv - list").split()
        assert shell("cat /sys/module/nvme/parameters/poll_queues") == "1"
