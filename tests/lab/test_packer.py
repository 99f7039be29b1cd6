"""Every template, on Debian's Packer and on the current one."""

import re
import socket
import subprocess

import pytest

from patchlab import image
from patchlab.image import build, kinds
from patchlab.processes import tool_environment
from tests.bios.certificates import self_signed
from tests.images.labs import BUNDLED, WINDOWS, supply_media
from tests.images.winrm import Listener
from tests.lab.runs import wait_for

LINUX = [(name, "bios") for name, kind in BUNDLED.items() if kind.os == "linux"]


@pytest.fixture(
    params=[
        pytest.param("debian", marks=pytest.mark.slow),
        pytest.param("current", marks=pytest.mark.rehearsal),
    ]
)
def packer(request, tool, monkeypatch):
    tool("image-tools")
    if request.param == "debian":
        return "packer"
    monkeypatch.setenv("PACKER_PLUGIN_PATH", str(tool("packer") / "plugins"))
    return tool("packer") / "bin" / "packer"


@pytest.mark.parametrize(("name", "firmware"), LINUX + WINDOWS)
def test_packer_validates(packer, name, firmware, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kind = supply_media(name) if BUNDLED[name].platform.built_from_media else image.find(name)
    kind.require_complete()
    with build.packer_options(kind, firmware, tmp_path) as options:
        command = [packer, "validate", *options]
        done = subprocess.run(command, env=tool_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warning: Undefined" not in done.stdout


def test_packer_logs_in_to_winrm_by_ntlm(packer, tmp_path, monkeypatch):
    """The builder `null` takes the template's own settings for WinRM."""
    template = (kinds.PACKER / "windows/windows.pkr.hcl").read_text().replace("var.password", '"Aa1-secret"')
    settings = re.findall(r"^ *(?:communicator|winrm_\w+) .*", template, re.MULTILINE)
    (tmp_path / "users").write_text(
        "".join(f"{domain}:Administrator:Aa1-secret\n" for domain in ("", socket.gethostname()))
    )
    monkeypatch.setenv("NTLM_USER_FILE", str(tmp_path / "users"))
    with Listener(self_signed(tmp_path)) as winrm:
        place = ['winrm_host = "127.0.0.1"', f"winrm_port = {winrm.server_port}"]
        lines = [
            'source "null" "guest" {',
            *settings,
            *place,
            "}",
            'build { sources = ["source.null.guest"] }',
        ]
        (tmp_path / "login.pkr.hcl").write_text("\n".join(lines))
        command = [packer, "build", tmp_path / "login.pkr.hcl"]
        with subprocess.Popen(command, env=tool_environment(), stdout=subprocess.PIPE) as building:
            try:
                wait_for(lambda: winrm.users or "Basic" in winrm.schemes, building, seconds=60)
            finally:
                building.terminate()
    assert (winrm.users[:1], "Basic" in winrm.schemes) == (["Administrator"], False)
