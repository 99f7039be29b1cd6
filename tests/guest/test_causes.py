"""`explain` and `bisect` on real guests."""

import json
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
import yaml

from patchlab.paths import BUNDLE
from patchlab_analysis.records.folder import Archive
from tests.causes.program import built
from tests.guest.studies import guest_inventory
from tests.updates.repository import Repository, Signer, package, served

pytestmark = pytest.mark.rehearsal

BOUNDARY = ("syscall_enter_from_user_mode", "do_syscall_64", "entry_SYSCALL_64", "syscall_exit_to_user_mode")
HARMLESS = ["loglevel=3", "nowatchdog", "audit=0", "consoleblank=0", "printk.time=0", "noresume", "selinux=0"]


@pytest.fixture
def command(patchlab, tmp_path):
    return partial(patchlab, cwd=tmp_path)


def regressed(command, folder, arms, workload):
    """Runs a study of one cell into `run`, and gives the options that name its guest."""
    study = {"baseline": "old", "arms": arms, "workloads": {"work": workload}, "rounds": 3}
    (folder / "study.yml").write_text(yaml.safe_dump(study))
    guest = ["-i", guest_inventory(folder)]
    print(said := command("run", "study.yml", *guest, "--out", "run").stdout, flush=True)
    assert "regressed in the one cell" in said
    return guest


def asked(command, *arguments):
    answer = json.loads(command(*arguments, "--json").stdout)
    steps = [(step["before"], step["after"], step["answer"]) for step in answer.get("steps", [])]
    print(answer.get("summary") or answer["cells"][0]["functions"][:5], steps, flush=True)
    return answer


def test_the_cost_of_meltdowns_fix_is_at_the_system_call_boundary(command):
    example = BUNDLE / "examples" / "meltdown-linux.tar.gz"
    options = ["--cell", "ram/4k-random-read/fio", "--rounds", 3, "--out", "profiles"]
    (cell,) = asked(command, "explain", example, *options)["cells"]
    assert cell["operation"] == "I/O"
    assert any(each["name"].startswith(BOUNDARY) for each in cell["functions"][:5])
    command("verify", "profiles")


def test_one_of_eight_kernel_arguments_is_named(command, tmp_path):
    arms = {
        "old": {"mitigations": {"meltdown": "off"}},
        "new": {"kernel_arguments": [*HARMLESS[:4], "pti=on", *HARMLESS[4:]]},
    }
    guest = regressed(command, tmp_path, arms, {"kind": "cpu", "test": "syscall", "runtime": "1s"})
    assert asked(command, "bisect", "run", *guest)["culprit"] == "pti=on"


def test_a_slow_release_among_eight_is_named_and_then_its_function(command, tmp_path):
    programs = {n: built(tmp_path / f"build-{n}", n, slowness=6 * (n >= 5)) for n in range(1, 9)}
    releases = [
        package("probe", str(n), {"usr/bin/probe": file.read_bytes()}) for n, file in programs.items()
    ]
    (tmp_path / "gpg").mkdir()
    with served(tmp_path / "mirror") as url, Signer(tmp_path / "gpg") as signer:
        (repository := Repository(tmp_path / "mirror", url, signer)).publish(*releases)
        (tmp_path / "patch-tuesday.yml").write_text(yaml.safe_dump({"debian": [repository.source]}))
        for number in (1, 8):
            command("patch", "add", f"probe-{number}", f"mirror/pool/probe_{number}.deb")
        arms = {"old": {"patches": {"applied": ["probe-1"]}}, "new": {"patches": {"applied": ["probe-8"]}}}
        guest = regressed(command, tmp_path, arms, {"kind": "command", "command": ["probe"], "runtime": "2s"})
        first = asked(command, "explain", "run", *guest, "--rounds", 3)["cells"][0]["functions"][0]
        assert asked(command, "bisect", "run", "--versions", *guest)["culprit"] == "probe 5"
    assert (first["name"], first["low"] > 0) == ("planted", True)


def test_a_step_is_taken_over_debians_own_kernels(command, tmp_path):
    """The loss is planted, since no real one is known: the figure falls from the kernel 6.1.0-54 on."""
    script = 'n=$(uname -r | cut -d- -f2); echo "rate $((n < 54 ? 2000 : 1000)).$(date +%N)"'
    workload = {"kind": "command", "command": script, "figure": {"regex": r"rate (\S+)", "better": "higher"}}
    arms = {"old": {}, "new": {"patches": {"applied": ["linux-6.1.195-cloud"]}}}
    guest = regressed(command, tmp_path, arms, workload)
    arguments = [sys.executable, "-m", "patchlab", "bisect", "run", "--versions", *guest]
    with subprocess.Popen(["env", "--default-signal=INT", *arguments], cwd=tmp_path) as searching:
        while searching.poll() is None and not list(tmp_path.glob("run-versions/first-*/bagit.txt")):
            time.sleep(0.5)
        searching.send_signal(signal.SIGINT)
    (step,) = (file.parent for file in tmp_path.glob("run-versions/first-*/bagit.txt"))
    (kernel,) = {boot.after["kernel.release"] for boot in Archive(step).boots() if boot.arm == "with"}
    print(kernel, json.loads((tmp_path / "run-versions/bisect.json").read_text())["suspects"])
    assert kernel.endswith("-cloud-amd64")
    assert kernel != "6.1.0-59-cloud-amd64"
    command("verify", step)
