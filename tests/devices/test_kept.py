"""One drive under two entries, of which only one is erasable: from the inventory to the host's refusal."""

from types import SimpleNamespace

import pytest

from patchlab.plan.planner import make_plan
from patchlab.run import preflight
from patchlab.run.batch import batch
from patchlab.study.loader import load_study
from patchlab_agent.devices.safety import resolve
from patchlab_agent.system import RefusedError
from tests.studies.helpers import host, text

SERIAL, WWN = {"serial": "N1"}, {"wwn": "0025385b71b07e2f"}


@pytest.mark.parametrize(("offered", "kept"), [(SERIAL, WWN), (WWN, SERIAL)])
def test_every_order_names_what_is_kept(machine, tmp_path, offered, kept):
    machine.nvme("nvme0n1", "N1", wwid="eui.0025385b71b07e2f")
    bench = host(disks={"nvme": offered | {"erasable": True}, "data": kept})
    (tmp_path / "study.yml").write_text(text())
    plan = make_plan(load_study(tmp_path / "study.yml"), [bench])
    step = SimpleNamespace(arm="old", round=1, cells=[cell.id for cell in plan.record.cells])
    orders = [
        batch(plan, bench, SimpleNamespace(step=step, peaks={}, batch_id="1"))["devices"]["nvme"],
        preflight.of_plan(plan, bench, 1, ["old"])["preflight_devices"]["linux"][0]["spec"],
        preflight.of_inventory(bench)["preflight_devices"]["linux"][0]["spec"],
    ]
    for order in orders:
        with pytest.raises(RefusedError, match="is also the disk 'data', which is not marked erasable"):
            resolve({"nvme": order}, machine.root)
        assert resolve({"nvme": order | {"steps": [], "written": False}}, machine.root)


def test_another_namespace_of_the_drive_may_be_kept(machine):
    machine.nvme("nvme0n1", "N1", wwid="eui.0025385b71b07e2f")
    bench = host(disks={"nvme": WWN | {"erasable": True}, "data": SERIAL | {"wwn": "0025385b71b07e30"}})
    order = preflight.of_inventory(bench)["preflight_devices"]["linux"][0]["spec"]
    assert resolve({"nvme": order}, machine.root)
