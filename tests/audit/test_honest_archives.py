"""What happens to honest archives on the way to an auditor, and what a planned run must go on to do."""

import errno
import json
import os
import re
import subprocess
import sys
import tarfile

import bagit
import jinja2
import pytest

from patchlab import versions
from patchlab.errors import LabError
from patchlab.inventory import Host
from patchlab.plan.planner import make_plan
from patchlab.run import inputs, session
from patchlab.study.arm import Arm
from patchlab.study.loader import load_study
from patchlab.updates.trials import Trial
from patchlab.workloads.templates import BUNDLED
from patchlab_analysis import gate, stats
from patchlab_analysis.archive import bag
from patchlab_analysis.records.folder import Archive
from tests.audit import lab

pytestmark = pytest.mark.slow


def test_pages_are_the_same_in_another_process_place_and_time_zone(archive, tmp_path):
    for seed, zone in (("1", "Asia/Tokyo"), ("2", "America/Lima")):
        environment = os.environ | {"PYTHONHASHSEED": seed, "TZ": zone}
        command = [sys.executable, "-m", "patchlab", "verify", archive.root]
        assert b"byte for byte" in subprocess.check_output(command, cwd=tmp_path, env=environment)


def test_a_file_browsers_litter_is_left_out_of_the_seal(archive):
    for name in (".DS_Store", "inputs/Thumbs.db", "boots/one/._round-001"):
        (archive.data / name).write_text("litter")
    lab.rederive(archive)
    assert lab.verify(archive)[0] == "verified"
    assert bagit.Bag(str(archive.root)).validate()
    assert "DS_Store" not in (archive.root / bag.MANIFEST).read_text()


def test_the_entries_that_macos_adds_to_a_tar_file_are_passed_over(archive, tmp_path):
    with tarfile.open(packed := tmp_path / "run.tar.gz", "w:gz") as tar:
        tar.add(archive.root, "run")
        for name in ("._run", "run/._bagit.txt", "run/data/._run.json"):
            tar.addfile(tarfile.TarInfo(name))
    assert lab.verify(packed)[0] == "verified"


@pytest.mark.parametrize("part", [".", "data"])
def test_changed_line_ends_get_one_line_that_names_them(archive, part):
    for file in filter(os.path.isfile, (archive.root / part).rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    [line] = lab.failure(archive).splitlines()
    assert "CRLF" in line


@pytest.mark.parametrize("name", ["report.md", "results.json", "manifest-sha256.txt", "bagit.txt"])
def test_a_run_that_found_no_room_for_its_seal_can_go_on(tmp_path, monkeypatch, name):
    def fsync(descriptor):
        if os.readlink(f"/proc/self/fd/{descriptor}").rpartition("/")[2].startswith(f".{name}."):  # noqa: PTH115
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(LabError, match="To go on"):
            lab.run(tmp_path / "run")
    archive = Archive(tmp_path / "run")
    assert inputs.origin(archive).study.name == "study.yml"  # Without it, `--resume` only seals.
    session.conclude(archive)
    assert lab.verify(archive)[0] == "verified"
    assert not inputs.origin_file(archive).exists()


def test_an_archive_keeps_its_method_when_a_later_one_comes(archive, monkeypatch):
    class Later(stats.method(None)):
        def judge(self, *arguments):
            raise AssertionError("the later method was used")

    monkeypatch.setitem(stats.methods.METHODS, 3, Later)
    monkeypatch.setattr(stats.methods, "METHOD", 3)
    monkeypatch.setattr("patchlab.versions.planner", lambda: "a later one")
    assert lab.verify(archive)[0] == "verified"
    assert gate(archive.root).outcome == "regressed"


@pytest.mark.parametrize(
    ("workload", "today", "earlier", "outcome"),
    [
        ({"kind": "service", "test": "nginx"}, r"  while .* % threads.*\n.*\n", "", "verified"),
        ({"kind": "service", "test": "nginx"}, r"(unread|answered)\(\).*\n|; answered", "", "verified"),
        ({"kind": "service", "test": "nginx"}, "sendfile on", "sendfile off", "unconfirmed"),
        ({"kind": "network", "test": "latency"}, " --uc-reuseaddr", "", "verified"),
        ({"threads": 2, "bursts": {"count": 2, "size": "32k"}}, "randseed=3", "randseed=2", "verified"),
    ],
)
def test_a_job_from_before_its_template_was_mended_verifies(
    tmp_path, monkeypatch, workload, today, earlier, outcome
):
    render, peer = jinja2.Template.render, {"host": "loader"} if workload.get("kind") == "network" else None
    host = Host(name="one", disks={"d": {"directory": "/var/tmp"}}, peer=peer)
    with monkeypatch.context() as then:
        then.setattr(jinja2.Template, "render", lambda *a, **k: re.sub(today, earlier, render(*a, **k)))
        archive = lab.run(tmp_path / "run", hosts=[host], devices={"d": {}}, workloads={"w": workload})
    assert lab.verify(archive)[0] == "failed"
    monkeypatch.setattr("patchlab.versions.planner", lambda: "a later one")
    assert lab.verify(archive)[0] == outcome


def test_every_kind_of_line_break_in_a_study_comes_back_from_its_archive(tmp_path):
    values = {f"V{ord(each)}": f"a{each}b" for each in "\n\r\x0b\x0c\x1c\x85\u2028\u2029\ufeff"}
    archive = lab.run(tmp_path, workloads={"clear": lab.SCORE | {"environment": values}}, rounds=2)
    assert lab.verify(archive)[0] == "verified"


def test_a_labs_template_may_print_the_name_of_a_trace(tmp_path):
    (own := tmp_path / "trace.fio.j2").write_text(
        "; {{ workload.file }}\n" + (BUNDLED / "trace.fio.j2").read_text()
    )
    (trace := own.with_name("my.log")).write_text("fio version 2 iolog\nf read 0 4096\n")
    host, load = (
        Host(name="one", disks={"d": {"directory": "/var/tmp"}}),
        {"kind": "trace", "file": str(trace)},
    )
    study = {"devices": {"d": {}}, "workloads": {"w": load}, "rounds": 2}
    archive = lab.run(tmp_path / "run", hosts=[host], options={"templates": tmp_path}, **study)
    assert lab.verify(archive)[0] == "verified"


def with_programs(folder, other, **more):
    for name, text in {"a": "same", "copy": "same", "b": "other"}.items():
        (folder / name).mkdir()
        (folder / name / "bench").write_text(text)
    off, on = ({"programs": [str(folder / name / "bench")]} for name in ("a", other))
    return lab.run(folder / "run", rounds=2, arms={"off": off, "on": on | more})


@pytest.mark.parametrize("other", ["a", "copy", "b"])
@pytest.mark.parametrize("more", [{}, {"mitigations": {"meltdown": "on"}}])
def test_programs_count_by_what_they_hold_and_not_by_where_they_were(tmp_path, other, more):
    archive = with_programs(tmp_path, other, **more)
    assert lab.verify(archive)[0] == "verified"
    run, same = archive.run(), other != "b"
    assert (run.arms_alike, run.arms[1].only_switches) == (same and not more, same and bool(more))
    assert ("programs" in Trial.read(archive.root).other_differences("on")) != same


@pytest.mark.parametrize("other", ["a", "copy"])
@pytest.mark.parametrize("more", [{}, {"mitigations": {"meltdown": "on"}}])
def test_an_archive_whose_release_told_programs_apart_by_their_paths(tmp_path, monkeypatch, other, more):
    with monkeypatch.context() as earlier:
        earlier.setattr(Arm, "with_programs", lambda arm, digests: arm)
        earlier.setattr(versions, "planner", lambda: "sha256:0")
        archive = with_programs(tmp_path, other, **more)
    assert lab.verify(archive)[0] == "verified"


def test_a_null_runs_copy_has_the_baselines_programs_whatever_the_arms_are_called(tmp_path):
    base = lab.STUDY | {"workloads": {"a": {"kind": "command", "command": "./bench"}}}
    studies = {
        "team": base | {"arms": {"off": {"programs": ["bench"]}}},
        "own": {"extends": "../team/study.yml", "arms": {"off-again": {"programs": ["bench"]}}},
    }
    for name, study in studies.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "bench").write_text(name)
        (tmp_path / name / "study.yml").write_text(json.dumps(study))
    plan = make_plan(load_study(tmp_path / "own/study.yml"), [Host(name="one")], null=True)
    assert plan.arms["off"].jobs == plan.arms["off-again"].jobs


def test_an_arm_may_expect_another_build_than_its_images(tmp_path):
    slots = [{"serial": name, "erasable": True} for name in "ab"]
    host = Host(name="one", power="command", mac="52:54:00:00:00:01", slots=slots)
    arm = {"image": "windows-11"}
    arms = {"off": arm, "on": arm | {"expect": {"os.build": "26200"}, "declares": ["os.build"]}}
    assert lab.verify(lab.run(tmp_path, hosts=[host], arms=arms, rounds=2))[0] == "verified"


def test_a_patch_may_bring_another_build_than_its_images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "patches").mkdir()
    entry = {"os": "windows", "files": [{"name": "a.msu", "sha256": "a" * 64}], "expect": {"os.build": 26200}}
    (tmp_path / "patches/own.yml").write_text(json.dumps({"KB5054156": entry}))
    slots = [{"serial": name, "erasable": True} for name in "ab"]
    host = Host(name="one", power="command", mac="52:54:00:00:00:01", slots=slots)
    arm = {"image": "windows-11"}
    arms = {"off": arm, "on": arm | {"patches": {"applied": ["KB5054156"]}}}
    assert lab.verify(lab.run(tmp_path / "run", hosts=[host], arms=arms, rounds=2))[0] == "verified"
