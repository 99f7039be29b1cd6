import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from patchlab_bios import waiting
from patchlab_bios.bios import answer
from patchlab_bios.https import Client
from requests import Response

from patchlab.playbooks import PLAYBOOKS
from tests.bios.bmc import LOGIN, PASSWORD, USER, Bmc
from tests.bios.certificates import self_signed
from tests.bios.linux import Linux


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def serve(certificate, monkeypatch):
    """Gives a machine a BMC."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as started:
        yield lambda machine: started.enter_context(Bmc(machine, certificate))


@pytest.fixture
def ask(tmp_path, certificate, monkeypatch):
    """Calls the module's code in this process, where waiting takes no time. Without a profile it restores."""
    monkeypatch.setattr(waiting, "time", Clock())

    def call(bmc, profile=None, check_mode=False, **changed):
        given = {"method": "redfish", "state": "set" if profile else "restored", "profile": profile or {}}
        given |= {"address": bmc.address, "user": USER, "password": PASSWORD, "system": "", "timeout": 10}
        given |= {"validate_certs": True, "ca_path": str(certificate), "journal_folder": tmp_path / "journal"}
        given |= {"vendor": "", "vendor_folders": [tmp_path / "bios", PLAYBOOKS / "roles/bios/vendors"]}
        return answer(given | {"network": ""} | changed, check_mode, call.warnings.append)

    call.warnings = []
    return call


@pytest.fixture
def direct(monkeypatch):
    """Hands requests straight to the mock, since TLS is most of a long test's time."""

    def send(client, method, url, body, etag):
        headers = {"Authorization": f"Basic {LOGIN}", "If-Match": etag}
        status, answer, found = Bmc.at[client.access.address].answer(
            method, urlsplit(url).path, body, headers
        )
        reply = Response()
        reply.status_code, reply._content = status, json.dumps(answer).encode()
        reply.headers.update(found)
        return reply

    monkeypatch.setattr(Client, "_send", send)


@pytest.fixture
def racadm(tmp_path, monkeypatch):
    """Puts the fake on the PATH, and gives the file that receives its command lines."""
    program, log = tmp_path / "bin" / "racadm", tmp_path / "racadm.log"
    program.parent.mkdir()
    fake = Path(__file__).with_name("racadm.py")
    program.write_text(f'#!/bin/sh\necho "$*" >> "{log}"\nexec "{sys.executable}" -I -S "{fake}" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return log


@pytest.fixture
def linux(tmp_path, monkeypatch):
    return Linux(tmp_path / "host").create().adopt(monkeypatch.setattr)
