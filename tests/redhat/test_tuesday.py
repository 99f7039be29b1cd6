"""The story of Patch Tuesday through real Ansible and sshd, on real dnf."""

import json
import shlex

import pytest
import yaml

from tests.faults.network import Network
from tests.redhat.rpms import publish

pytestmark = pytest.mark.rehearsal


def test_a_slow_update_is_found_blamed_withheld_and_the_rest_accepted(host, rpms, signer, tool, tmp_path):
    advisories = {"SA-1": [rpms["Base_Lib-2"]], "SA-2": [rpms["probe-3"]], "SA-3": [rpms["rpm-2"]]}
    publish(tmp_path / "mirror", rpms.values(), advisories, signer)
    host.follow(tmp_path / "mirror")
    found, folder = host.packages, tmp_path / "lab"
    probe = {"kind": "command", "command": ["sh", str(host.root / "usr/bin/probe")], "runtime": "1s"}
    study = {"baseline": "accepted", "arms": {"accepted": {}}, "workloads": {"probe": probe}}
    study |= {"rounds": {"min": 4, "max": 8}, "margin": "40%", "tolerance": "40%", "stop": "gate"}
    settings = {"study": "own.yml", "inventory": "lab.yml"}
    settings["redhat"] = {"url": (tmp_path / "mirror").as_uri(), "keyring": str(signer.keyring)}
    with Network(folder, tool("sshd")) as network:
        python = shlex.join(host.python)
        network.add(patchlab_managed=True, patchlab_family="redhat", ansible_python_interpreter=python)
        network.inventory()
        (folder / "own.yml").write_text(yaml.safe_dump(study))
        (folder / "patch-tuesday.yml").write_text(yaml.safe_dump(settings))

        def command(*arguments, status=0):
            started = network.patchlab(*arguments)
            print(said := started.communicate()[0], flush=True)
            assert started.returncode == status
            return said

        assert "Failed checks: 0" in command("acceptance", "-i", "lab.yml", "--change")
        assert "Pending: SA-1, SA-2, SA-3" in command("discover")
        command("run", "patch-tuesday", "--out", "all")
        command("gate", "all", status=3)
        command("accept", "all", status=3)
        assert "SA-2 causes the regression" in command("bisect", "all")
        (folder / "patch-tuesday.yml").write_text(yaml.safe_dump(settings | {"withhold": ["SA-2"]}))
        command("discover")
        command("run", "patch-tuesday", "--out", "rest")
        command("verify", "rest")
        command("accept", "rest")
    assert json.loads((folder / "baseline.json").read_text())["accepted"] == ["SA-1", "SA-3"]
    assert host.packages == found
