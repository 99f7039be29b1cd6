import json
import random
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from patchlab import image
from patchlab.audit.archived import stage
from patchlab.cli import main
from patchlab.devices.disk import Disk
from patchlab.inventory import Host, Inventory
from patchlab.patches import cache
from patchlab.patches.model import Patch
from patchlab.reproduce import consent, inputs, rerun, result
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import write_record
from tests.audit import lab

GUEST = Host(
    name="guest",
    power="qemu",
    disks={"nvme": Disk(serial="MINE-1", erasable=True, emulate="nvme", size="1GiB")},
)
LOCAL = Host(name="here", managed=False)
PLAIN_ARMS = {"off": {}, "on": {}}


@pytest.fixture(autouse=True)
def _own_cache_and_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATCHLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    """Runs the command on one host, as far as the start of a run, which no test here may reach."""

    def run(archive, host, *options):
        inventory = Inventory(tmp_path, [host], {}, frozenset([host.name] if host is LOCAL else []))
        monkeypatch.setattr(rerun, "load_inventory", lambda name, limit: inventory)
        monkeypatch.setattr(rerun.start, "new", lambda *_, **__: pytest.fail("a run began"))
        return CliRunner().invoke(main, ["reproduce", str(archive.root), *options])

    return run


def costing(seed, **changes):
    def figure(host, step, cell):
        change, noise = changes[cell.partition("/")[0]]
        level = 1000 * seed * (1 + change if step.arm == "on" else 1)
        return level * random.Random(f"{seed} {host} {step} {cell}").lognormvariate(0, noise)

    return figure


@pytest.mark.slow
def test_each_published_figure_is_judged_by_its_effect_on_a_faster_machine(tmp_path):
    study = {"workloads": dict.fromkeys(["same", "less", "noisy", "broken"], lab.SCORE), "rounds": 5}
    published = dict.fromkeys(study["workloads"], (-0.5, 0.002))
    ours = published | {"less": (-0.4, 0.002), "noisy": (-0.5, 0.2), "broken": (-2, 0)}
    lab.run(tmp_path / "a", ["one", "two"], costing(1, **published), {"hardware.cpu": "old"}, **study)
    lab.run(tmp_path / "b", ["mine"], costing(3, **ours), {"hardware.cpu": "new"}, **study)

    done = CliRunner().invoke(main, ["reproduce", "a", "--against", "b", "--json"])
    found = json.loads(done.stdout)
    outcomes = {"same": "reproduced", "less": "contradicted", "noisy": "undecided", "broken": "undecided"}
    figures = {(each["host"], each["cell"].partition("/")[0]): each for each in found["figures"]}
    assert {key: each["outcome"] for key, each in figures.items()} == {
        (host, cell): outcome for host in ("one", "two") for cell, outcome in outcomes.items()
    }
    less = figures["one", "less"]
    assert [less["published"], less["rerun"], less["change"]] == pytest.approx([-0.5, -0.4, 0.2], abs=0.01)
    assert "rerun: round 1" in figures["one", "broken"]["reason"]
    assert (found["outcome"], done.exit_code) == ("contradicted", 4)
    cpu = {"fact": "hardware.cpu", "published": "old", "rerun": "new"}
    assert found["differences"] == [{"where": f"host {host} and mine"} | cpu for host in ("one", "two")]


@pytest.mark.slow
def test_other_files_under_the_same_names_are_listed(tmp_path):
    arms = {"off": {}, "on": {"patches": {"applied": ["fix"]}}}
    for side in "ab":
        fix = Patch(os="linux", files=[{"package": "aa", "version": "2", "sha256": side * 64}])
        lab.run(
            tmp_path / side,
            figure=costing(1, own=(-0.5, 0.002 + ord(side) / 1e5)),
            workloads={"own": lab.SCORE},
            arms=arms,
            options={"catalogue": {"fix": fix}},
            script=side,
        )
    found = json.loads(CliRunner().invoke(main, ["reproduce", "a", "--against", "b", "--json"]).stdout)
    assert {each["fact"] for each in found["differences"]} == {"fix: aa_2.deb", "files/own/score.sh"}


def test_only_a_rerun_can_reproduce_a_run(original, tmp_path):
    with pytest.raises(InputError, match="cannot reproduce itself"):
        result.compare(original, original)
    with pytest.raises(InputError, match="different arms"):
        result.compare(original, lab.run(tmp_path / "other", arms=PLAIN_ARMS, rounds=1))


def test_an_archive_that_fails_verification_is_not_run(archive, reproduce):
    lab.replace(archive.data / "inputs" / "study.yml", "sh score.sh", "touch ran")
    done = reproduce(archive, GUEST, "--yes")
    assert (done.exit_code, "study.yml has changed" in done.stderr) == (4, True)


@pytest.mark.slow
def test_what_is_shown_is_planned_afresh_hides_nothing_and_needs_consent(tmp_path, reproduce):
    workloads = {"own": lab.SCORE | {"device": "yes", "setup": "touch one\rtouch two"}}
    workloads["own"]["environment"] = {"BASH_ENV": "x"}
    script = "touch three \x1b[2K\n"
    theirs = GUEST.model_copy(
        update={"disks": {"nvme": GUEST.disks["nvme"].model_copy(update={"serial": "X"})}}
    )
    archive = lab.run(
        tmp_path / "run", [theirs], script=script, workloads=workloads, devices={"nvme": {}}, rounds=1
    )
    lab.replace(archive.data / "plan.json", "sh score.sh", "not in the study")
    lab.as_of_an_earlier_planner(archive)  # Or it would fail.
    lab.rederive(archive)

    done = reproduce(archive, GUEST)
    assert (done.exit_code, done.stdout) == (2, "")
    for text in (
        "| BASH_ENV=x sh -c 'sh score.sh'",
        r"touch one\rtouch two",
        r"| touch three \x1b[2K",
        "add --yes",
    ):
        assert text in done.stderr
    assert any("MINE-1" in line and "WILL BE ERASED" in line for line in done.stderr.splitlines())
    assert "not in the study" not in done.stderr.partition("Not confirmed")[2]
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(("answer", "consents"), [("y", True), ("", False), ("no", False)])
def test_on_a_terminal_only_yes_is_consent(monkeypatch, answer, consents):
    with CliRunner().isolation(f"{answer}\n"):
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        try:
            consent.ask(yes=False)
        except InputError:
            assert not consents
        else:
            assert consents


def test_a_job_file_comes_from_the_archive_and_never_from_its_typed_path(archive, tmp_path):
    (secret := tmp_path / "secret").write_text("private")
    lab.replace(archive.data / "inputs" / "study.yml", "- score.sh", f"- {secret}")
    (staged := tmp_path / "staged").mkdir()
    with pytest.raises(InputError, match="the archive lacks secret of the workload clear"):
        stage(archive, staged)
    (archive.data / "inputs" / "files" / "clear" / "secret").write_text("archived")
    jobs = stage(archive, staged).plan([GUEST]).arms["on"].jobs
    assert jobs["clear/command"].files == {"secret": "archived"}


@pytest.mark.slow
def test_a_missing_program_is_named(tmp_path, reproduce):
    workloads = {"own": lab.SCORE | {"command": ["no-such-tool"]}}
    done = reproduce(
        lab.run(tmp_path / "run", arms=PLAIN_ARMS, workloads=workloads, rounds=1), LOCAL, "--yes"
    )
    assert (done.exit_code, "program no-such-tool" in done.stderr) == (2, True)


def test_patches_are_the_archives_and_a_missing_file_is_named(tmp_path):
    (update := tmp_path / "update.msu").write_text("an update")
    files = [{"name": update.name, "sha256": sha256_of(update)}]
    host, arms = (
        Host(name="w", os="windows"),
        {"off": {}, "on": {"patches": {"applied": "KB1"}, "one_way": "yes"}},
    )
    options = {"catalogue": {"KB1": Patch(os="windows", files=files)}}
    archive = lab.run(tmp_path / "run", [host], options=options, arms=arms, rounds=1)
    plan, inventory = stage(archive, tmp_path).plan([host]), Inventory(tmp_path, [host], {}, frozenset())
    (missing,) = inputs.missing_for_running(plan, inventory)
    assert missing.startswith(f"patch file update.msu (SHA-256 {files[0]['sha256']})")
    cache.add(update)
    assert not list(inputs.missing_for_running(plan, inventory))


def test_the_programs_that_build_a_windows_image_are_named(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs.needs, "locate", lambda program: program != "swtpm")
    monkeypatch.setattr(inputs, "_images", lambda plan, inventory: {("windows-11", "uefi"): "windows"})
    plan = stage(archive, tmp_path).plan([GUEST])
    media, program = inputs.missing_for_running(plan, Inventory(tmp_path, [GUEST], {}, frozenset()))
    assert "installation media" in media
    assert program == "program swtpm: sudo apt-get install swtpm"


def test_a_rebuilt_image_will_do_if_it_has_the_same_packages(archive, tmp_path):
    def manifest(disk, fio):
        built = {"name": "debian-12", "inputs": "i", "built": datetime.now(UTC), "packer": "1"}
        return image.Manifest(**built, sha256=disk, packages={"bash": "5", "fio": fio})

    write_record(manifest("theirs", "3.33"), archive.data / "inputs" / "image.json")
    lab_of = stage(archive, tmp_path).plan([GUEST]), Inventory(tmp_path, [GUEST], {}, frozenset())
    assert inputs.unbuilt_images(*lab_of) == ["debian-12"]
    ours = image.cached("debian-12")
    ours.folder.mkdir(parents=True)
    write_record(manifest("rebuilt", "3.33"), ours.manifest_file)
    assert not list(inputs.unlike_images(archive, *lab_of))
    write_record(manifest("rebuilt", "3.34"), ours.manifest_file)
    with pytest.raises(InputError, match=r"other packages: fio\. "):
        inputs.build_images(archive, *lab_of, print)
