"""What Packer needs for a Windows image: the operator's media, a disc of answers, firmware and a TPM."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from patchlab import needs
from patchlab.errors import LabError
from patchlab.image import identity
from patchlab.image.kinds import ImageKind, Settings
from patchlab.processes import tool_environment


@contextmanager
def prepared(kind: ImageKind, firmware: str, folder: Path) -> Iterator[Settings]:
    folder.chmod(0o700)
    (folder / "install.iso").symlink_to(kind.media())
    if firmware == "uefi":
        copy_uefi(folder, secure=kind.tpm)
    scripts = shutil.copytree(kind.templates / "scripts", folder / "scripts")
    (scripts / "first-boot.xml").write_text(answers(kind, firmware, installing=False), encoding="utf-8")
    (folder / "Autounattend.xml").write_text(answers(kind, firmware, installing=True), encoding="utf-8")
    contents = {
        "Autounattend.xml": folder / "Autounattend.xml",
        "patchlab": scripts,
        # Setup looks for this folder on every drive, and adds its drivers to the install.
        **{f"$WinPEDriver$/{number}": drivers for number, drivers in enumerate(kind.drivers())},
        **identity.for_windows(folder, "patchlab-build"),
    }
    identity.write_disc(folder / "answers.iso", contents)
    password = (folder / "password.txt").read_text(encoding="ascii")
    with _tpm() if kind.tpm else nullcontext("") as socket:
        yield {"firmware": firmware, "password": password, "tpm_socket": socket}


def answers(kind: ImageKind, firmware: str, *, installing: bool) -> str:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = jinja.from_string((kind.templates / "unattend.xml.j2").read_text(encoding="utf-8"))
    return template.render({"product_key": ""} | kind.settings, firmware=firmware, installing=installing)


def copy_uefi(folder: Path, *, secure: bool) -> None:
    """Give a guest code.fd and variables.fd, unless it has them."""
    # The files marked `ms` have Secure Boot on, with Microsoft's keys.
    for part, name in (("CODE", "code.fd"), ("VARS", "variables.fd")):
        source = Path(f"/usr/share/OVMF/OVMF_{part}_4M{'.ms' if secure else ''}.fd")
        if not source.is_file():
            raise LabError(f"this machine lacks {source}. Run: {needs.how_to_install(['ovmf'])}")
        if not (folder / name).exists():
            shutil.copyfile(source, folder / name)


@contextmanager
def _tpm() -> Iterator[str]:
    """Debian's Packer cannot start one. It has its own folder: a socket's path must be short."""
    with tempfile.TemporaryDirectory(prefix="patchlab-tpm-") as folder:
        socket = Path(folder) / "socket"
        command = ["swtpm", "socket", "--tpm2", "--terminate", f"--tpmstate=dir={folder}"]
        with subprocess.Popen([*command, f"--ctrl=type=unixio,path={socket}"], env=tool_environment()) as tpm:
            try:
                while not socket.exists():
                    if tpm.poll() is not None:
                        raise LabError("swtpm did not start.")
                    time.sleep(0.05)
                yield str(socket)
            finally:
                tpm.kill()
