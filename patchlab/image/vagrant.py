"""What the Vagrantfile reads: a box, keys for each machine, and the inventory's host variables."""

import json
import shutil
from collections.abc import Callable
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path
from typing import Any

from patchlab import image, kvm, needs, paths
from patchlab.image import identity, windows
from patchlab.platforms import family_of
from patchlab.playbooks import PLAYBOOKS
from patchlab_analysis.disk import atomic_write
from patchlab_analysis.errors import InputError
from patchlab_analysis.ownership import require_ours

INVENTORY = Path(".vagrant/provisioners/ansible/inventory")  # Vagrant's choice.
_OWN = Path(".vagrant/patchlab")
_NETWORK = IPv4Network("192.168.123.0/27")
_DISK_GIB = 1

Json = dict[str, Any]


def prepare(
    kind: image.ImageKind, provider: str, firmware: str, hosts: int, say: Callable[[str], None]
) -> None:
    """Prepare the current folder for `vagrant up`. Machines keep the keys that they have."""
    needs.require({"xorriso": "xorriso", **needs.TO_EMULATE})
    names = [f"vagrant-{number}" for number in range(1, hosts + 1)]
    require_ours(INVENTORY / "host_vars" / f"{name}.json" for name in names)
    _place_vagrantfile()
    built = image.ensure(kind.name, say, firmware=firmware)
    machines = {
        name: {"folder": str(_OWN.absolute() / kind.os / name), "serial": name.upper()} for name in names
    }
    lab = {
        "os": kind.os,
        "provider": provider,
        "firmware": firmware,
        "tpm": kind.tpm,
        "emulated": provider == "libvirt" and not kvm.has_hardware(),
        # Vagrant keeps a box by its name, so a new build needs a new one.
        "box": f"patchlab-{kind.name}-{firmware}-{built.manifest.sha256[:12]}",
        "box_url": str(built.box(provider, firmware)),
        "network": str(_NETWORK),
        "disk_gib": _DISK_GIB,
        "playbook": str(PLAYBOOKS / "provision.yml"),
        "ansible_playbook": needs.locate("ansible-playbook"),
        "machines": machines,
    }
    _refuse_to_strand_machines(lab)
    for name, machine in machines.items():
        folder = Path(machine["folder"])
        if not (folder / "identity.iso").exists():
            _give_identity(kind.os, name, folder)
        if provider == "libvirt" and firmware == "uefi":
            windows.copy_uefi(folder, secure=False)
        _write(
            INVENTORY / "host_vars" / f"{name}.json", _host_variables(kind, lab, folder, machine["serial"])
        )
    _write(_OWN / "lab.json", lab)


def _place_vagrantfile() -> None:
    file = Path("Vagrantfile")
    if not file.exists():
        shutil.copyfile(paths.BUNDLE / file, file)
    elif bytes(_OWN) not in file.read_bytes():
        raise InputError("this folder has a Vagrantfile that is not patchlab's. Use another folder.")


def _refuse_to_strand_machines(lab: Json) -> None:
    running = {file.parents[1].name for file in Path(".vagrant/machines").glob("*/*/id")}
    if running and (_OWN / "lab.json").exists():
        earlier = json.loads((_OWN / "lab.json").read_bytes())
        if running - lab["machines"].keys() or any(earlier[key] != lab[key] for key in ("box", "provider")):
            raise InputError(
                f"{', '.join(sorted(running))}: made with other settings. Run `vagrant destroy` first."
            )


def _give_identity(os: str, name: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # DHCP chooses the address later, and VirtualBox forwards a port of this machine.
    addresses = [IPv4Address("127.0.0.1"), *_NETWORK.hosts()]
    contents = (
        identity.for_windows(folder, name, addresses) if os == "windows" else identity.for_linux(folder)
    )
    with atomic_write(folder / "identity.iso") as partial:
        identity.write_disc(partial, contents)


def _host_variables(kind: image.ImageKind, lab: Json, folder: Path, serial: str) -> Json:
    disks: Json = {"scratch": {"directory": "C:\\Windows\\Temp" if kind.os == "windows" else "/var/tmp"}}
    if lab["provider"] != "hyperv":
        # Under the name that the bundled studies ask for.
        disks["nvme"] = {"serial": serial, "erasable": True, "size": f"{_DISK_GIB}GiB"}
    common = {"patchlab_os": kind.os, "patchlab_firmware": lab["firmware"], "patchlab_disks": disks}
    if kind.platform is not family_of(kind.os):
        common["patchlab_family"] = kind.platform.name
    if kind.os == "windows":
        return common | {
            "ansible_connection": "psrp",
            "ansible_psrp_protocol": "https",
            "ansible_psrp_auth": "ntlm",
            "ansible_psrp_ignore_proxy": True,
            "ansible_psrp_ca_cert": str(folder / "certificate.pem"),
            # Hyper-V's addresses cannot be foreseen, so the certificate does not name them.
            "ansible_psrp_cert_validation": "ignore" if lab["provider"] == "hyperv" else "validate",
        }
    return common | {
        "ansible_ssh_common_args": identity.ssh_arguments(folder, "guest"),
        "ansible_pipelining": True,
        "ansible_python_interpreter": "/usr/bin/python3",
        # As in the virtual lab: an emulated guest may fall back to a slow clock.
        "arm_host_kernel_arguments": ["tsc=reliable"] if lab["emulated"] else [],
    }


def _write(file: Path, content: Json) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content, indent=2), encoding="utf-8")
