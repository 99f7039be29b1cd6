"""Whole runs on this machine: real Ansible and real fio, on a scratch file."""

import json
import os
import signal

import bagit
import pytest

from patchlab.workloads.templates import BUNDLED
from patchlab_analysis.archive import evidence
from patchlab_analysis.records.folder import Archive
from tests.lab.plans import READ, write_study
from tests.lab.runs import files, inventory_of, start, wait_for

pytestmark = pytest.mark.slow

ODD = """it's "{{ 6 * 7 }}" $(id): a,b"""


def this_machine(scratch, **more):
    scratch.mkdir(exist_ok=True)
    disks = {"scratch": {"directory": str(scratch)}}
    return {"ansible_connection": "local", "patchlab_managed": False, "patchlab_disks": disks, **more}


def test_odd_names_stay_data_and_secrets_stay_out(patchlab, tmp_path, monkeypatch):
    folder = tmp_path / ODD.replace(",", "")
    folder.mkdir()
    monkeypatch.setenv("BMC_PASSWORD", "canary")
    meter = {"kind": "command", "command": ["sh", "-c", "echo 40", "canary"], "interval": "0.1s"}
    inventory = inventory_of(
        tmp_path, {"me": this_machine(folder / "s", ansible_password="canary", patchlab_meter=meter)}
    )
    study = write_study(folder, arms={"a": {}, ODD: {}}, workloads={ODD: READ}, rounds=1)
    done = patchlab("run", study, "-i", inventory, "--out", folder / "run")

    assert bagit.Bag(str(folder / "run")).validate()
    found = evidence.load(folder / "run")
    assert found.dataset.faults == []
    assert {(s.arm, s.cell) for s in found.dataset.samples} == {
        (arm, f"scratch/{ODD}/fio") for arm in ("a", ODD)
    }
    assert any("watt" in sample.metric for sample in found.dataset.samples)
    assert [file for file, content in files(folder / "run").items() if b"canary" in content] == []
    assert "canary" not in done.stdout + done.stderr
    assert list((folder / "s").iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_its_boots_and_resumes(patchlab, tmp_path, number):
    archive, scratch = Archive(tmp_path / "run"), tmp_path / "scratch"
    inventory = inventory_of(tmp_path, {"me": this_machine(scratch)})
    study = write_study(tmp_path, workloads={"read": READ | {"runtime": "1s"}}, rounds=1)
    run = start(study, "-i", inventory, "--out", archive.root)
    wait_for(lambda: archive.boots() and any(scratch.iterdir()), run)
    os.killpg(run.pid, number)
    said = run.communicate()[0]
    kept = files(archive.data / "boots")
    assert not archive.sealed
    if number == signal.SIGINT:
        assert run.returncode == 1
        assert f"patchlab run --resume {archive.root}" in said
        assert list(scratch.iterdir()) == []

    patchlab("run", "--resume", archive.root)
    assert kept.items() <= files(archive.data / "boots").items()
    assert [boot.arm for boot in archive.boots() if boot.status == "measured"] == ["a", "b"]
    assert bagit.Bag(str(archive.root)).validate()


def test_two_runs_at_once_do_not_collide(patchlab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = write_study(tmp_path, rounds=1)
    runs = [start(study, "-i", "local") for _ in range(2)]
    said = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], said
    assert [len(Archive(folder).boots()) for folder in (tmp_path / "runs").iterdir()] == [2, 2]


def test_a_null_run_reports_the_noise_floor(patchlab, tmp_path):
    done = patchlab("run", write_study(tmp_path), "-i", "local", "--null", "--out", tmp_path / "run")
    assert "Smallest detectable change" in done.stdout
    assert {boot.arm for boot in Archive(tmp_path / "run").boots()} == {"a", "a-again"}


def test_resuming_a_sealed_archive_checks_its_seal(patchlab, tmp_path):
    out = tmp_path / "run"
    patchlab("run", write_study(tmp_path, rounds=1), "-i", "local", "--out", out)
    (out / "data" / "more").touch()
    assert "data/more was added" in patchlab("run", "--resume", out, status=4).stdout


def test_a_run_that_cannot_finish_says_how_to_go_on_and_guards_its_inputs(patchlab, tmp_path):
    out, scratch = tmp_path / "run", tmp_path / "scratch"
    inventory = inventory_of(tmp_path, {"me": this_machine(scratch)})
    scratch.rmdir()
    study = write_study(tmp_path)
    said = patchlab("run", study, "-i", inventory, "--out", out, status=1).stderr
    assert str(scratch) in said
    assert "--resume" in said
    assert "is not empty" in patchlab("run", study, "-i", inventory, "--out", out, status=2).stderr

    write_study(tmp_path, rounds=3)
    assert "+rounds: 3" in patchlab("run", "--resume", out, status=2).stderr
    write_study(tmp_path)
    inventory_of(tmp_path, {"me": this_machine(tmp_path / "elsewhere")})
    assert "elsewhere" in patchlab("run", "--resume", out, status=2).stderr

    assert "invalid" in patchlab("run", "--resume", out, "--finish", status=4).stdout
    assert json.loads(patchlab("gate", out, "--json", status=4).stdout)["outcome"] == "invalid"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["meltdown-linux", "-i", "local"], "is not managed"),
        (["meltdwon-linux"], "Did you mean meltdown-linux?"),
        (["--resume", "."], "not a patchlab archive"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(patchlab, tmp_path, arguments, message):
    assert message in patchlab("run", *arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_plan_that_cannot_be_run_is_refused(patchlab, tmp_path):
    study = write_study(tmp_path, bios={"smt": "off"})
    assert "can be planned, but not run" in patchlab("run", study, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [study]


def test_hosts_on_one_machine_take_turns(patchlab, tmp_path):
    inventory = inventory_of(tmp_path, {name: this_machine(tmp_path / name) for name in ("one", "two")})
    alone = ["sh", "-c", 'mkdir "$0" && sleep 2 && rmdir "$0"', str(tmp_path / "measuring")]
    study = write_study(
        tmp_path, workloads={"w": {"kind": "command", "device": True, "command": alone}}, rounds=1
    )
    patchlab("run", study, "-i", inventory, "--out", tmp_path / "run")
    found = evidence.load(tmp_path / "run")
    assert ([boot.status for boot in found.boots], found.dataset.faults) == (["measured"] * 4, [])


def test_or_resume_takes_up_only_the_run_that_is_asked_for(patchlab, tmp_path):
    me, study = this_machine(tmp_path / "scratch"), write_study(tmp_path, rounds=3)

    def again(hosts, *options, status=2):
        given = "-i", inventory_of(tmp_path, hosts), "--out", tmp_path / "run", "--or-resume"
        return patchlab("run", study, *given, *options, status=status).stderr

    again({"me": me}, "--rounds=1", "--seed=1", status=0)
    kept = files(tmp_path / "run")
    again({"me": me, "you": me}, "--rounds=1", "--limit=me", status=0)
    assert "other --rounds, --seed, --null. Choose" in again({"me": me}, "--seed=2", "--null")
    for hosts in ({"you": me}, {"me": me, "you": me}, {"me": me | {"ansible_host": "127.0.0.2"}}):
        assert "other hosts" in again(hosts, "--rounds=1")
    assert "has changed" in again({"me": this_machine(tmp_path / "another")}, "--rounds=1")
    rewired = me | {"patchlab_mac": "52:54:00:00:00:01"}
    assert "the meter or the MAC address of me has changed" in again({"me": rewired}, "--rounds=1")
    assert "no such file" in again({"me": me}, "--rounds=1", "-i", "absent.yml")
    assert files(tmp_path / "run") == kept


def test_or_resume_does_not_answer_for_a_file_that_has_changed(patchlab, tmp_path):
    (script := tmp_path / "work.sh").write_text("true\n")
    work = {"kind": "command", "command": "sh work.sh", "files": ["work.sh"]}
    study = write_study(tmp_path, devices={}, workloads={"w": work}, rounds=1)
    lab = inventory_of(tmp_path, {"me": this_machine(tmp_path / "scratch")})
    arguments = "run", study, "-i", lab, "--out", tmp_path / "run", "--or-resume"
    patchlab(*arguments)
    patchlab(*arguments)
    script.write_text("sleep 1\n")
    assert f"before a change to {script}" in patchlab(*arguments, status=2).stderr
    patchlab("run", "--resume", tmp_path / "run")


def test_or_resume_does_not_answer_for_other_templates(patchlab, tmp_path):
    (tmp_path / "templates").mkdir()
    shipped, own = (folder / "synthetic.fio.j2" for folder in (BUNDLED, tmp_path / "templates"))
    lab = inventory_of(tmp_path, {"me": this_machine(tmp_path / "scratch")})

    def run(out, status=0):
        arguments = write_study(tmp_path, rounds=1), "-i", lab, "--out", out, "--or-resume"
        return patchlab("run", *arguments, cwd=tmp_path, status=status).stderr

    run("plain")
    own.write_text(shipped.read_text())
    assert "the template synthetic.fio.j2" in run("plain", status=2)
    run("own")
    run("own")
    own.write_text(shipped.read_text() + "norandommap\n")
    assert "the template synthetic.fio.j2" in run("own", status=2)


def test_a_run_outlives_the_reader_of_its_output_on_a_host_with_a_space_in_its_name(patchlab, tmp_path):
    hosts = {"bench 1": this_machine(tmp_path / "s"), "bench": this_machine(tmp_path / "t")}
    arguments = ["-i", inventory_of(tmp_path, hosts), "--limit", "bench 1", "--out", tmp_path / "run"]
    with start(write_study(tmp_path, rounds=1), *arguments) as run:
        run.stdout.readline()
        run.stdout.close()
    assert run.returncode == 0
    boots = Archive(tmp_path / "run").boots()
    assert [(boot.host, boot.status) for boot in boots] == [("bench 1", "measured")] * 2


def test_half_a_pair_is_void_after_an_interruption(patchlab, tmp_path):
    inventory, out = inventory_of(tmp_path, {"me": this_machine(tmp_path / "s")}), tmp_path / "run"
    study = write_study(tmp_path, workloads={"read": READ | {"runtime": "1s"}}, rounds=1)
    with start(study, "-i", inventory, "--out", out) as run:
        wait_for(Archive(out).boots, run)
        run.send_signal(signal.SIGINT)
        run.communicate()
    (first,) = Archive(out).boots()
    assert "so it is measured again" in patchlab("run", "--resume", out).stderr

    found = evidence.load(out)
    boots = sorted(found.boots, key=lambda boot: boot.sequence)
    assert [(boot.arm == first.arm, boot.status) for boot in boots] == [
        (True, "void"),
        (True, "measured"),
        (False, "measured"),
    ]
    assert found.dataset.faults == []
    assert "interrupted in that round" in " ".join(found.dataset.notes)
    assert "Verified" in patchlab("verify", out).stdout


@pytest.mark.parametrize("key", ["-----BEGIN OPENSSH PRIVATE KEY-----\nk9z\n", "k9z" * 200])
def test_a_key_given_in_place_of_its_path_is_not_printed(patchlab, tmp_path, monkeypatch, key):
    monkeypatch.setenv("PATCHLAB_SIGNING_KEY", key)
    said = patchlab("sign", tmp_path, status=2).stderr
    assert ("not the key itself" in said, "k9z" in said) == (True, False)
