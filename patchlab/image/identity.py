"""Keys for one virtual machine, and the disc from which its first boot takes them."""

import json
import shlex
import sys
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Address
from pathlib import Path

from patchlab import paths
from patchlab.processes import call


def make_key(file: Path) -> None:
    call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file)


def for_linux(folder: Path) -> dict[str, Path]:
    """Makes client-key and known_hosts. Returns what goes on the disc."""
    for key in ("client-key", "host-key"):
        make_key(folder / key)
    (folder / "known_hosts").write_bytes(b"guest " + (folder / "host-key.pub").read_bytes())
    return {"patchlab.authorized_keys": folder / "client-key.pub", "patchlab.host_key": folder / "host-key"}


def ssh_arguments(folder: Path, alias: str) -> str:
    """For ssh to trust only the host key that the folder's known_hosts has under this name."""
    known_hosts = json.dumps(str(folder / "known_hosts").replace("%", "%%"), ensure_ascii=False)
    options = [f"HostKeyAlias={alias}", "StrictHostKeyChecking=yes", f"UserKnownHostsFile={known_hosts}"]
    return shlex.join(["-F", "none", "-oIdentitiesOnly=yes", *(f"-o{option}" for option in options)])


def for_windows(folder: Path, name: str, addresses: Iterable[IPv4Address] = ()) -> dict[str, Path]:
    """Makes password.txt and certificate.pem. Returns what goes on the disc."""
    program = paths.BUNDLE / "ansible/deploy/patchlab_deploy/identity.py"
    certificate = call(sys.executable, "-I", program, folder, name, *map(str, addresses))
    (folder / "certificate.pem").write_text(certificate, encoding="ascii")
    return {f"identity/{file}": folder / file for file in ("name.txt", "password.txt", "winrm.pfx")}


def write_disc(disc: Path, contents: Mapping[str, Path], label: str = "PATCHLAB_ID") -> None:
    """`contents` has files and folders by their place on the disc."""
    maps = [word for place, source in contents.items() for word in ("-map", str(source), f"/{place}")]
    disc.unlink(missing_ok=True)
    disc.touch(0o600)
    options = ["-volid", label, "-joliet", "on", "-follow", "link", "-abort_on", "SORRY"]
    call("xorriso", "-no_rc", "-outdev", f"stdio:{disc}", *options, *maps)
