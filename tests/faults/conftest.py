import pytest

from tests.faults.lab import Lab
from tests.faults.network import Network


@pytest.fixture
def network(tool, tmp_path):
    with Network(tmp_path, tool("sshd")) as network:
        # So that a dead connection is noticed in seconds.
        keep_alive = "-oServerAliveInterval=1 -oServerAliveCountMax=4"
        network.environment["ANSIBLE_SSH_ARGS"] = f"-oControlMaster=auto -oControlPersist=30s {keep_alive}"
        yield network


@pytest.fixture
def lab(network):
    lab = Lab(network)
    yield lab
    for run in lab.runs:
        with run:
            run.kill()
