import json
import os
import signal

import bagit
import pytest

from patchlab import paths
from patchlab_analysis.records.folder import Archive
from tests.lab.runs import files, processes_naming, start, wait_for

pytestmark = pytest.mark.guest


def test_the_meltdown_study_survives_ctrl_c_and_sigkill(patchlab, debian_image, tmp_path):
    archive = Archive(tmp_path / "run")
    run = start("meltdown-linux", "--rounds", "1", "--out", archive.root)
    wait_for(archive.boots, run)
    identity = archive.run().id
    assert processes_naming(identity)
    assert "in use by another run" in patchlab("run", "--resume", archive.root, status=1).stderr
    os.killpg(run.pid, signal.SIGINT)
    assert "Every finished boot is kept" in run.communicate()[0]
    assert processes_naming(identity) == []
    kept = files(archive.data / "boots")

    run = start("--resume", archive.root)
    wait_for(lambda: processes_naming(f"-name {identity}"), run)
    run.kill()
    run.communicate()
    wait_for(lambda: not processes_naming(identity))

    said = patchlab("run", "--resume", archive.root).stdout
    assert "virtual" in said
    assert kept.items() <= files(archive.data / "boots").items()
    assert not list(paths.cache_folder().glob(f"guests/{identity}*"))
    assert bagit.Bag(str(archive.root)).validate()
    assert (
        json.loads((archive.data / "inputs/image.json").read_text())["sha256"] == debian_image.manifest.sha256
    )
    off, on = (boot for boot in archive.boots() if boot.status == "measured")
    assert [boot.status for boot in archive.boots()].count("void") == 1
    assert len({boot.before["install.id"] for boot in archive.boots()}) == 1
    assert (off.before["mitigation.meltdown"], on.before["mitigation.meltdown"]) == (False, True)
    comparisons = json.loads((archive.report_folder / "report.json").read_text())["comparisons"]
    assert next(each["change"] for each in comparisons if each["cell"].startswith("ram/")) < 0
