"""BMCs that are real servers: sushy-tools for Redfish, and pyghmi's for IPMI (run this file for that)."""

import socket
import subprocess
import sys
from pathlib import Path

import bcrypt
from pyghmi.ipmi.bmc import Bmc
from pyghmi.ipmi.private.serversession import ServerSession

USER, CANARY = "operator", "canary-7Qx2"


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def sushy(folder, port):
    """The emulator's command, and the host variables that reach it."""
    key, certificate, users = folder / "bmc.key", folder / "bmc.pem", folder / "bmc.users"
    subject = ["-subj", "/CN=bmc", "-addext", "subjectAltName=IP:127.0.0.1"]
    made = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key]
    subprocess.run(["openssl", "req", "-x509", *subject, *made, "-out", certificate], check=True)
    users.write_text(f"{USER}:{bcrypt.hashpw(CANARY.encode(), bcrypt.gensalt(4)).decode()}\n")
    settings = {"AUTH_FILE": str(users), "STATE_DIR": str(folder / "sushy")}
    (folder / "sushy.conf").write_text("".join(f"SUSHY_EMULATOR_{k} = {v!r}\n" for k, v in settings.items()))
    command = [Path(sys.executable).with_name("sushy-emulator"), "--config", folder / "sushy.conf", "--fake"]
    command += ["-i", "127.0.0.1", "-p", port, "--ssl-certificate", certificate, "--ssl-key", key]
    variables = {"bmc_address": f"127.0.0.1:{port}", "bmc_user": USER, "bmc_ca_path": str(certificate)}
    return list(map(str, command)), variables | {"patchlab_power": "redfish"}


class Ipmi(Bmc):
    """Prints what it is told to do."""

    state, device = "off", "default"

    def get_power_state(self):
        return self.state

    def get_boot_device(self):
        return self.device

    def set_boot_device(self, bootdevice):
        self.device = bootdevice
        print(bootdevice, flush=True)

    def power_on(self):
        self.state = "on"
        print("on", flush=True)

    def power_off(self):
        self.state = "off"
        print("cut", flush=True)

    def power_shutdown(self):
        self.state = "off"
        print("shutdown", flush=True)


def open_with_sha1_alone(session, request, accept=ServerSession.create_open_session_response):
    """pyghmi's server says yes to SHA-256 and then uses SHA-1. A real BMC that lacks it says no."""
    return (
        accept(session, request) if request[12] == 1 else bytearray([request[0], 0x11, 0, 0, *request[4:8]])
    )


IPMI = [sys.executable, __file__]

if __name__ == "__main__":
    ServerSession.create_open_session_response = open_with_sha1_alone
    bmc = Ipmi({USER: CANARY}, port=int(sys.argv[1]), address="::ffff:127.0.0.1")
    print("ready", flush=True)
    bmc.listen()
