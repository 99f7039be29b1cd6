"""The Linux story of Patch Tuesday, on the virtual lab: three runs of four boots, or six."""

import json
from functools import partial

import pytest
import yaml

from tests.updates.repository import Repository, Signer, package, served

pytestmark = pytest.mark.rehearsal

# The pause after each read steadies an emulated guest's figures, so that few rounds decide.
JOB = """
[paced]
rw=randread
bs=4k
direct=1
thinktime=8ms
time_based
runtime=4
"""
STUDY = {
    "baseline": "accepted",
    "arms": {"accepted": {}},
    "devices": {"nvme": {}, "ram": {"ram": "16MiB"}},
    "workloads": {"reads": {"kind": "fio", "file": "paced.fio", "writes": False}},
    "rounds": {"min": 4, "max": 6},
    "margin": "40%",
    "tolerance": "40%",
}
# Jobs are started over SSH, so they inherit this limit of the kernel's I/O controller.
THROTTLE = "".join(
    f"[Unit]\nWants=dev-{drive}.device\nAfter=dev-{drive}.device\n[Service]\nIOReadIOPSMax=/dev/{drive} 20\n"
    for drive in ("nvme0n1", "nvme1n1", "nvme2n1")
)
SLOW_CELL = "nvme/reads/fio"


def test_a_slow_update_is_found_and_blamed_and_is_accepted_only_with_a_reason(
    patchlab, debian_image, tmp_path
):
    lab, installed = tmp_path / "lab", debian_image.manifest.packages
    for folder in (lab / "studies", tmp_path / "gpg"):
        folder.mkdir(parents=True)
    (lab / "studies" / "paced.fio").write_text(JOB)
    (lab / "studies" / "reads.yml").write_text(yaml.safe_dump(STUDY))
    command = partial(patchlab, cwd=lab)

    def ask(*arguments, status=0):
        answer = json.loads(command(*arguments, "--json", status=status).stdout)
        print(arguments, answer.get("summary") or answer["reasons"], flush=True)
        return answer

    def update(name, files=None):
        return package(name, f"{installed[name]}+lab1", files or {f"usr/share/doc/{name}/NEWS": "Harmless."})

    with served(tmp_path / "mirror") as url, Signer(tmp_path / "gpg") as signer:
        repository = Repository(tmp_path / "mirror", url, signer)
        settings = {"study": "reads", "debian": [repository.source]}
        (lab / "patch-tuesday.yml").write_text(yaml.safe_dump(settings))
        assert ask("discover")["status"] == "nothing-new"

        slow = update("sysbench", {"etc/systemd/system/ssh.service.d/io.conf": THROTTLE})
        repository.publish(update("7zip"), update("liberror-perl"), slow, package("not-installed", "1"))
        *harmless, culprit = ask("discover")["new"]
        assert [name.split("_")[0] for name in (*harmless, culprit)] == ["7zip", "liberror-perl", "sysbench"]

        command("run", "patch-tuesday", "--out", "all")
        (reason,) = [each for each in ask("gate", "all", status=3)["reasons"] if "regressed" in each]
        assert SLOW_CELL in reason
        assert ask("accept", "all", status=3)["status"] == "refused"

        finding = ask("bisect", "all")
        assert finding["culprit"] == culprit
        for step in finding["steps"]:
            cells = json.loads((lab / step["archive"] / "data" / "run.json").read_text())["cells"]
            assert [cell["id"] for cell in cells] == [SLOW_CELL]

        assert ask("discover")["pending"] == [*harmless, culprit]
        ask("accept", "all", "--reason", "The limit is intended")
        found = ask("discover")
        assert (found["status"], found["accepted"]) == ("nothing-new", [*harmless, culprit])
        (record,) = json.loads((lab / "baseline.json").read_text())["history"]
        assert (record["reason"], record["evidence"][0]["outcome"]) == ("The limit is intended", "regressed")
