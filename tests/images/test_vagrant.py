"""The lab folder that `patchlab vagrant` prepares. tests/guest/test_vagrant.py brings one up."""

import json
import os
import socket
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs12

from patchlab import image
from patchlab.image import vagrant
from patchlab.inventory import load_inventory
from patchlab_analysis.errors import InputError
from tests.images.labs import publish, unpack_disc

KEYS = Path(".vagrant/patchlab")


@pytest.fixture(autouse=True)
def _tools(tool):
    tool("image-tools")


def prepare(name="debian-12", provider="libvirt", firmware="bios", hosts=1):
    if not image.cached(name, firmware).folder.exists():
        publish(name, firmware)
    vagrant.prepare(image.find(name), provider, firmware, hosts, print)


@pytest.mark.slow
def test_each_machine_has_its_own_keys_and_keeps_them(tmp_path):
    prepare(hosts=2)
    discs = [unpack_disc(disc, tmp_path / disc.parent.name) for disc in sorted(KEYS.glob("*/*/identity.iso"))]
    assert len({file.read_bytes() for disc in discs for file in disc.iterdir()}) == 4
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    prepare(hosts=2)
    assert before == {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    (vagrant.INVENTORY / "hosts").write_text("[test_hosts]\nvagrant-1\nvagrant-2\n")
    hosts = load_inventory(str(vagrant.INVENTORY)).hosts
    assert [(it.power, it.disks["nvme"].serial) for it in hosts] == [
        ("always-on", f"VAGRANT-{n}") for n in "12"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "family"), [("debian-12", "debian"), ("almalinux-9", "redhat")])
def test_a_machine_is_of_its_images_family(name, family):
    prepare(name)
    (vagrant.INVENTORY / "hosts").write_text("[test_hosts]\nvagrant-1\n")
    (host,) = load_inventory(str(vagrant.INVENTORY)).hosts
    assert host.platform.name == family


@pytest.mark.slow
def test_machines_that_exist_are_not_left_behind():
    prepare(hosts=2)
    made = Path(".vagrant/machines/vagrant-2/libvirt/id")
    made.parent.mkdir(parents=True)
    made.touch()
    prepare(hosts=3)
    for change in ({"hosts": 1}, {"hosts": 2, "firmware": "uefi"}, {"hosts": 2, "provider": "hyperv"}):
        with pytest.raises(InputError, match="vagrant-2: made with other settings"):
            prepare(**change)


@pytest.mark.slow
def test_another_projects_vagrantfile_is_left_alone():
    Path("Vagrantfile").write_text("theirs")
    with pytest.raises(InputError, match="not patchlab's"):
        prepare()
    assert Path("Vagrantfile").read_text() == "theirs"


@pytest.mark.slow
def test_the_inventory_trusts_the_certificate_on_a_windows_machines_disc(tmp_path):
    prepare("windows-server-2016", "virtualbox")
    given = unpack_disc(KEYS / "windows/vagrant-1/identity.iso", tmp_path / "disc") / "identity"
    pfx = pkcs12.load_pkcs12((given / "winrm.pfx").read_bytes(), (given / "password.txt").read_bytes())
    key = pfx.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    Path("server.pem").write_bytes(key + pfx.cert.certificate.public_bytes(Encoding.PEM))
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain("server.pem")
    variables = json.loads((vagrant.INVENTORY / "host_vars/vagrant-1.json").read_text())
    client = ssl.create_default_context(cafile=variables["ansible_psrp_ca_cert"])

    near, far = socket.socketpair()
    with server.wrap_socket(far, server_side=True, do_handshake_on_connect=False) as served:
        answering = threading.Thread(target=served.do_handshake)
        answering.start()
        with client.wrap_socket(near, server_hostname="127.0.0.1") as connection:
            answering.join()
            assert ("IP Address", "192.168.123.17") in connection.getpeercert()["subjectAltName"]


@pytest.mark.parametrize(
    ("name", "provider"), [("debian-12", "virtualbox"), ("debian-12", "hyperv"), ("windows-11", "virtualbox")]
)
@pytest.mark.rehearsal
def test_vagrant_accepts_the_settings(name, provider, tool, tmp_path):
    tool("vagrant")
    prepare(name, provider, "uefi")
    own = {"VAGRANT_HOME": str(tmp_path / "home"), "VAGRANT_CHECKPOINT_DISABLE": "1"}
    own |= {"VAGRANT_EXPERIMENTAL": "disks"}
    script = Path(__file__).with_name("validate.rb")
    done = subprocess.run(["ruby", script, provider], env=os.environ | own, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1:]) == (0, ["identity"]), done.stdout + done.stderr
