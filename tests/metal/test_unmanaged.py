"""A playbook that is played by hand must leave a host alone that patchlab may not manage."""

import pytest

from tests.metal.disks import MAC, SLOTS
from tests.metal.roles import play_role

pytestmark = pytest.mark.slow

UNMANAGED = {"patchlab_managed": False}


@pytest.fixture
def host(server, tmp_path):
    return {
        "ansible_connection": "local",
        "ansible_host": "127.0.0.1",
        "patchlab_mac": MAC,
        "patchlab_slots": SLOTS,
        "patchlab_power": "command",
        "power_on_command": ["touch", str(tmp_path / "switched")],
        "power_off_command": ["touch", str(tmp_path / "switched")],
        "power_off_seconds": 0,
        "arm_boot_timeout": 1,
        "boot_server_folder": str(server.folder),
    }


@pytest.mark.parametrize(("inventory", "play"), [(UNMANAGED, {}), ({}, UNMANAGED)])
def test_it_is_not_imaged(host, server, image, tmp_path, inventory, play):
    said = play_role("install", tmp_path, host | inventory, play | {"install_image": image}, status=2)
    assert not (tmp_path / "switched").exists()
    assert not server.installer.ledger.folder.exists()
    assert "it must be managed" in said


def test_its_power_is_not_cut(host, tmp_path):
    said = play_role("power", tmp_path, host | UNMANAGED, {"power_state": "restarted"}, status=2)
    assert not (tmp_path / "switched").exists()
    assert "it must be managed" in said


def test_the_boot_server_does_not_take_it(host, tmp_path):
    step = {"tasks_from": "files", "boot_server_interface": "none", "boot_server_address": "127.0.0.2/8"}
    step |= {"boot_server_systemd": False, "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    said = play_role("boot_server", tmp_path, host | UNMANAGED, step, options=["--check"], status=2)
    assert "it must be managed" in said


@pytest.mark.parametrize("managed", [{}, {"patchlab_managed": "yes"}])
def test_a_managed_host_is_switched(host, tmp_path, managed):
    play_role("power", tmp_path, host | managed, {"power_state": "restarted"})
    assert (tmp_path / "switched").exists()
