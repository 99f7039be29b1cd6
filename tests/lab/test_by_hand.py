import subprocess

import pytest

from patchlab_agent.devices.drive import address
from patchlab_analysis.records.folder import Archive
from tests.lab import plans
from tests.lab.runs import inventory_of, start, wait_for


@pytest.mark.slow
def test_the_run_waits_for_the_operator_and_proves_the_move(patchlab, tmp_path):
    places = {name: tmp_path / name for name in ("upper", "lower")}
    for place in places.values():
        place.mkdir()
    drive = tmp_path / "drive"
    drive.symlink_to(tmp_path)
    arms = {
        name: {"by_hand": f"Use the {name} slot.", "expect": {"disk.scratch.address": str(place)}}
        for name, place in places.items()
    }
    host = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    host |= {"patchlab_managed": False, "patchlab_disks": {"scratch": {"directory": str(drive)}}}
    study = plans.write_study(tmp_path, arms=arms, baseline="upper", rounds=2)
    run = start(study, "-i", inventory_of(tmp_path, {"one": host}), "--out", tmp_path / "run")
    asked = []
    for line in run.stdout:
        if "Use the" in line:
            asked.append(line.split()[-2])
        if "touch" in line:
            wait_for(
                lambda: "one: waiting for an operator" in patchlab("status", tmp_path / "run").stdout, run
            )
            if len(asked) > 1:  # The first time, the operator only says that it is done.
                drive.unlink()
                drive.symlink_to(places[asked[-1]])
            subprocess.run(line.partition("run: ")[2], shell=True, check=True)
    assert run.wait() == 0
    boots = sorted(Archive(tmp_path / "run").boots(), key=lambda boot: boot.started)
    assert [boot.status for boot in boots] == ["failed"] + ["measured"] * 4
    assert "disk.scratch.address is" in boots[0].reason
    # The arms go A B B A, and nobody is called where the step stays the same.
    assert asked == [boots[number].arm for number in (0, 1, 2, 4)]


def test_a_drives_address_is_its_controller_and_port(tmp_path):
    controller = tmp_path / "sys/devices/pci0000:00/0000:00:1c.0/0000:03:00.0"
    files = {"ata7/ata_port/ata7/port_no": "2", "ata7/host6/target6:0:0/6:0:0:0/serial": "S1"}
    for name, text in files.items():
        (controller / name).parent.mkdir(parents=True)
        (controller / name).write_text(f"{text}\n")
    (tmp_path / "sys/block/sda").mkdir(parents=True)
    (tmp_path / "sys/block/sda/device").symlink_to(controller / "ata7/host6/target6:0:0/6:0:0:0")
    assert address("ssd", {"serial": "S1"}, tmp_path) == "0000:03:00.0 port 2"
    assert address("ssd", {"serial": "S2"}, tmp_path) is None
