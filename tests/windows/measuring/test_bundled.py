"""What the bundled studies ask of a Windows host."""

import subprocess

import pytest

from patchlab import paths
from patchlab.inventory import load_inventory
from patchlab.plan.planner import make_plan
from patchlab.study.loader import load_study

pytestmark = pytest.mark.slow

# The programs that a study's assumptions leave to the operator.
LICENSED = {"aida64.exe", "pcmark8-storage.cmd"}


@pytest.mark.parametrize(
    "name", ["starwind-2018", "pcper-2018", "toms-2018", "anandtech-2018", "os-vs-mitigation"]
)
def test_each_job_and_device_suits_windows(name, tool, tmp_path):
    plan = make_plan(load_study(paths.studies()[name]), load_inventory(name).hosts)
    assert plan.unrunnable == []
    arms = [arm for arm in plan.arms.values() if arm.os == "windows"]
    jobs = [job for arm in arms for each in (arm.jobs, *arm.searches.values()) for job in each.values()]
    assert {job.argv[0] for job in jobs} <= {*plan.windows_tools, "winsat", *LICENSED}
    assert {job.needs for job in jobs} <= {"target", "nothing", "either"}

    texts = {job.files["job.fio"] for job in jobs if job.tool == "fio"}
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.fio").write_text(text.replace(r"\\.\PhysicalDrive<disk>", "<file>"))
    wine = tool("wine-fio")
    check = [wine / "wine", wine / "fio.exe", "--parse-only", "--warnings-fatal"]
    subprocess.run([*check, *(file.name for file in tmp_path.iterdir())], cwd=tmp_path, check=True)
