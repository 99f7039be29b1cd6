"""Power for a host of the virtual lab."""

import fcntl
import itertools
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.text.formatters import human_to_bytes

DOCUMENTATION = """
module: patchlab_guest
short_description: Start or stop a QEMU guest as a test host
description:
  - Runs on the controller, without root. Uses KVM where it works and software emulation otherwise.
  - The guest gets keys of its own, and no network but one SSH port on the loopback address.
options:
  state:
    description: C(restarted) cuts the power first, and C(off) only cuts it. C(absent) deletes the guest.
    choices: [running, restarted, "off", absent]
    default: running
  folder: {description: "Holds the guest's disks, keys and serial log.", required: true}
  image: {description: The qcow2 image that a new slot starts from. It is never written.}
  slot:
    description: Which of its system disks the guest boots from. It does not see the others.
    type: int
    default: 0
  disks:
    description: By name, each with C(serial), C(size) and C(emulate), which is nvme, sata or hdd.
    type: dict
    default: {}
  cpu: {description: A QEMU CPU model., default: Westmere}
  cpus: {description: How many., type: int, default: 2}
  memory: {description: In MiB., type: int, default: 1024}
  boots:
    description: Return once the guest has finished this many boots since it was powered on.
    type: int
    default: 1
  timeout: {description: Seconds to wait for that., type: int, default: 600}
  owner:
    description: A process ID. The guest ends when that process does, however it ends.
    type: int
    default: 0
"""

Json = dict[str, Any]

ASK_FOR_PORT = """{"execute": "qmp_capabilities"}
{"execute": "human-monitor-command", "arguments": {"command-line": "info usernet"}}"""


def is_running(folder: Path) -> bool:
    """The supervisor and QEMU hold a lock on the file `pid` for as long as either lives."""
    try:
        with (folder / "pid").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def power_off(folder: Path) -> None:
    while is_running(folder):
        with suppress(ProcessLookupError, ValueError):
            os.killpg(int((folder / "pid").read_text()), signal.SIGKILL)
        time.sleep(0.05)


def create(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    for key in ("host-key", "client-key"):
        run(folder, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", key)
    (folder / "known_hosts").write_text(f"guest {(folder / 'host-key.pub').read_text()}")


def insert(folder: Path, slot: str, image: str) -> None:
    """Make a slot the system disk, installing the image there first if the slot is new."""
    if not (folder / "known_hosts").exists():
        create(folder)
    # A slot holds only its changes, which mean nothing on top of an image that was built again since.
    if not (folder / slot).exists() or (folder / slot).stat().st_mtime < Path(image).stat().st_mtime:
        run(folder, "qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", image, slot)
    (folder / "system.qcow2").unlink(missing_ok=True)
    (folder / "system.qcow2").symlink_to(slot)


def disk_options(folder: Path, disks: Json) -> list[str]:
    options = []
    ata_ports = itertools.count()
    emulated = {name: disk for name, disk in disks.items() if disk.get("emulate")}
    for number, (name, disk) in enumerate(emulated.items()):
        file = folder / f"disk-{name.encode().hex()[:200]}.raw"
        if not file.exists():
            file.touch()
            os.truncate(file, human_to_bytes(str(disk["size"]).replace("iB", "B")))
        drive = f"file={file.name},if=none,id=d{number},format=raw,cache=unsafe,discard=unmap"
        identity = f"drive=d{number},serial={disk['serial'].replace(',', ',,')}"
        if disk["emulate"] == "nvme":
            options += ["-drive", drive, "-device", f"nvme,{identity}"]
        else:
            slow = disk["emulate"] == "hdd"
            drive += ",throttling.iops-total=200,throttling.bps-total=104857600" if slow else ""
            port = f"bus=ide.{next(ata_ports)},rotation_rate={7200 if slow else 1}"
            options += ["-drive", drive, "-device", f"ide-hd,{identity},{port}"]
    return options


def qemu_command(folder: Path, wanted: Json, port: int) -> list[str]:
    credential = "name=opt/io.systemd.credentials/patchlab"
    # Some cloud machines offer /dev/kvm without VT-x or AMD-V. An ordinary guest never boots on that.
    can_virtualise = {"vmx", "svm"} & set(Path("/proc/cpuinfo").read_text().split())
    # Paths are relative to the folder, so that a comma in its name cannot split an option.
    return [
        *["qemu-system-x86_64", "-name", folder.name.replace(",", ",,"), "-nodefaults", "-display", "none"],
        *["-machine", "q35", *(["-accel", "kvm"] if can_virtualise else []), "-accel", "tcg"],
        *["-cpu", wanted["cpu"]],
        *["-smp", str(wanted["cpus"]), "-m", str(wanted["memory"]), "-no-reboot", "-qmp", "stdio"],
        *["-chardev", "file,id=console,path=serial.log,append=on", "-serial", "chardev:console"],
        *["-drive", "file=system.qcow2,if=none,id=system,cache=unsafe"],
        *["-device", "virtio-blk-pci,drive=system,serial=SYSTEM,bootindex=0"],
        *["-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"],
        *["-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"],
        *["-fw_cfg", f"{credential}.authorized_keys,file=client-key.pub"],
        *["-fw_cfg", f"{credential}.host_key,file=host-key"],
        *disk_options(folder, wanted["disks"]),
    ]


def power_on(folder: Path, wanted: Json) -> None:
    (folder / "serial.log").write_bytes(b"")
    with (folder / "pid").open("w") as lock, (folder / "qemu.log").open("w") as log:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.fork() == 0:
            try:
                os.setsid()
                print(os.getpid(), file=lock, flush=True)
                for stream in range(3):
                    os.dup2(log.fileno(), stream)
                supervise(folder, wanted, lock.fileno())
            except BaseException as error:
                print(error, file=log, flush=True)
            finally:
                os._exit(0)


def supervise(folder: Path, wanted: Json, lock: int) -> None:
    """Start QEMU afresh at each reboot. Code that it translated in one boot slows the next severalfold."""
    if wanted["owner"]:
        owner = os.open(f"/proc/{wanted['owner']}/cmdline", os.O_RDONLY)
        threading.Thread(target=end_with, args=[owner], daemon=True).start()
    port, ending = 0, "guest-reset"  # The kernel chooses the first port, so two guests never race for one.
    while ending == "guest-reset":
        command, pipe, ending = qemu_command(folder, wanted, port), subprocess.PIPE, ""
        with subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, pass_fds=[lock], text=True
        ) as qemu:
            print(ASK_FOR_PORT, file=qemu.stdin, flush=True)
            for message in map(json.loads, qemu.stdout or ()):
                if table := message.get("return"):
                    port = int(table.partition("HOST_FORWARD]")[2].split()[2])
                    (folder / "port").write_text(str(port))
                if message.get("event") == "SHUTDOWN":
                    ending = message["data"]["reason"]


def end_with(owner: int) -> None:
    """The open command line of a process empties as that dies, and never passes to another with its ID."""
    with suppress(ProcessLookupError):
        while os.pread(owner, 1, 0):
            time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def await_boots(folder: Path, wanted: int, timeout: int) -> int:
    """Watch the console. QEMU spins while a connection to a booting guest is pending, so ssh must wait."""
    deadline = time.monotonic() + timeout
    while (boots := (console := (folder / "serial.log").read_bytes()).count(b" login: ")) < wanted:
        last_words = console[-300:].decode(errors="replace").strip()
        if not is_running(folder):
            if complaint := (folder / "qemu.log").read_text()[-500:].strip():
                raise OSError(f"QEMU ended: {complaint}")
            raise OSError(f"the guest went off before it had booted. Its console ends: {last_words}")
        if time.monotonic() > deadline:
            raise TimeoutError(f"the guest did not boot. Its console ends: {last_words}")
        time.sleep(0.2)
    return boots


def run(folder: Path, *argv: str) -> None:
    subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def converge(folder: Path, wanted: Json) -> Json:
    slot, was_running = f"slot-{wanted['slot']}.qcow2", is_running(folder)
    if wanted["state"] != "running" or (folder / "system.qcow2").resolve().name != slot:
        power_off(folder)
    if wanted["state"] == "off":
        return {"changed": was_running}
    if wanted["state"] == "absent":
        existed = folder.exists()
        shutil.rmtree(folder, ignore_errors=True)
        return {"changed": existed}
    if changed := not is_running(folder):
        insert(folder, slot, wanted["image"])
        power_on(folder, wanted)
    known_hosts = json.dumps(str(folder / "known_hosts").replace("%", "%%"), ensure_ascii=False)
    options = ["HostKeyAlias=guest", "StrictHostKeyChecking=yes", f"UserKnownHostsFile={known_hosts}"]
    return {
        "changed": changed,
        "boots": await_boots(folder, 1 if changed else wanted["boots"], wanted["timeout"]),
        "port": int((folder / "port").read_text()),
        "key": str(folder / "client-key"),
        "ssh_arguments": ["-F", "none", "-oIdentitiesOnly=yes", *(f"-o{option}" for option in options)],
    }


def main() -> None:
    module = AnsibleModule(
        argument_spec=yaml.safe_load(DOCUMENTATION)["options"],
        required_if=[("state", "running", ["image"]), ("state", "restarted", ["image"])],
    )
    folder = Path(module.params["folder"]).expanduser().absolute()
    if folder.exists() and any(folder.iterdir()) and not (folder / "host-key").exists():
        module.fail_json(msg=f"{folder} holds something other than a guest")
    try:
        module.exit_json(**converge(folder, module.params))
    except subprocess.CalledProcessError as error:
        module.fail_json(msg=f"{error.cmd[0]} failed: {error.stderr.strip()}")
    except OSError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
