import hashlib
import json
import subprocess
from pathlib import Path

import pytest

from patchlab.patches import catalogue
from patchlab.run import start
from patchlab.study.loader import load_study
from patchlab.updates import settings
from patchlab.workloads.templates import BUNDLED
from patchlab_analysis.archive import bag
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from tests.updates.lab import STUDY
from tests.updates.repository import package

pytestmark = pytest.mark.slow


def test_accepting_moves_the_baseline_and_records_the_evidence(pending, repository):
    run = pending.run()
    repository.publish(package("aa", "2"), package("bb", "2"), package("cc", "2"))
    pending.command("discover")
    assert pending.ask("accept", run, "--by", "night shift")["added"] == ["aa_2", "bb_2"]
    assert pending.ask("accept", run)["status"] == "already-accepted"
    assert (pending.state.accepted, pending.state.pending) == (["aa_2", "bb_2"], ["cc_2"])
    (record,) = pending.state.history
    (evidence,) = record.evidence
    assert (record.who, record.overruled, evidence.outcome) == ("night shift", [], "passed")
    assert evidence.manifest_sha256 == hashlib.sha256((run / "manifest-sha256.txt").read_bytes()).hexdigest()

    pending.boots.clear()
    pending.command("discover")
    pending.command("accept", pending.run("next"))
    assert {tuple(applied) for _, applied, _ in pending.boots} == {("aa_2", "bb_2"), ("aa_2", "bb_2", "cc_2")}
    assert pending.ask("discover")["status"] == "nothing-new"


def test_a_replaced_update_leaves_the_baseline_unless_another_requires_it(pending, repository):
    repository.publish(package("cc", "2", Depends="bb (>= 2)"))
    pending.command("discover")
    repository.publish(package("aa", "3"), package("bb", "3"))
    pending.command("discover")
    pending.command("accept", pending.run())
    assert pending.state.accepted == ["bb_2", "cc_2", "aa_3", "bb_3"]
    assert pending.ask("accept", "run")["status"] == "already-accepted"


@pytest.mark.parametrize(("applied", "status"), [(["bb_2", "aa_3"], 0), (["aa_3"], 4)])
def test_a_trial_may_leave_out_only_an_accepted_update_that_it_replaces(pending, repository, applied, status):
    pending.command("accept", pending.run())
    repository.publish(package("aa", "3"))
    pending.command("discover")
    arms = {"accepted": ["aa_2", "bb_2"], "candidate": applied}
    pending.study(arms={name: {"patches": {"applied": own}} for name, own in arms.items()})
    pending.command("run", "own", "--out", "next")
    ruling = pending.ask("accept", "next", status=status)
    assert ["lacking bb_2." in text for text in ruling["objections"]] == [True] * bool(status)


def test_a_token_in_an_updates_address_does_not_make_the_evidence_stale(pending):
    patch = catalogue.load()["aa_2"]
    file = patch.files[0].model_copy(update={"url": "https://mirror.example/aa.deb?token=1"})
    catalogue.save("aa_2", patch.model_copy(update={"files": [file]}))
    assert pending.ask("accept", pending.run())["objections"] == []


def regressed(lab):
    lab.slowed_by(aa=0.8)
    lab.run()


def inconclusive(lab):
    lab.run("run", "--rounds", "1")


def damaged(lab):
    next(lab.run().rglob("devices.json")).write_text("{}")


def unfinished(lab):
    (lab.run() / "bagit.txt").unlink()


def repinned(lab):
    lab.run()
    patch = catalogue.load()["aa_2"]
    catalogue.save(
        "aa_2", patch.model_copy(update={"files": [patch.files[0].model_copy(update={"sha256": "0" * 64})]})
    )


def measured_less(lab):
    lab.study(workloads={"deep": STUDY["workloads"]["deep"]}, tolerance="50%")
    lab.run()
    lab.study()


def withheld_since(lab):
    lab.run()
    lab.configure(withhold="aa_*")


def overtaken(lab):
    lab.run()
    lab.configure(withhold="aa_*")
    lab.command("discover")
    lab.command("accept", lab.run("other"))
    lab.configure(withhold=[])
    lab.command("discover")


@pytest.mark.parametrize(
    ("make", "status", "said"),
    [
        (regressed, 3, "regressed, iops -"),
        (inconclusive, 5, "no interval"),
        (repinned, 4, "entry has changed for: aa_2"),
        (measured_less, 4, "differs from own in: workloads, tolerance"),
        (withheld_since, 4, "now withheld: aa_2"),
        (overtaken, 4, "baseline lacks the accepted: bb_2"),
    ],
)
def test_bad_evidence_is_refused_unless_a_reason_is_given(pending, make, status, said):
    make(pending)
    before = Path("baseline.json").read_bytes()
    ruling = pending.ask("accept", "run", "--reason", " ", status=status)
    assert ruling["status"] == "refused"
    assert said in " ".join(ruling["objections"])
    assert Path("baseline.json").read_bytes() == before
    pending.command("accept", "run", "--reason", "The fix is urgent")
    record = pending.state.history[-1]
    assert (record.reason, record.overruled, pending.state.pending) == (
        "The fix is urgent",
        ruling["objections"],
        [],
    )


def test_a_job_file_that_was_edited_since_makes_the_evidence_stale(pending):
    Path("studies/own.fio").write_text("[a]\nbs=4k\n")
    pending.study(workloads={"small": {"kind": "fio", "file": "own.fio"}})
    run = pending.run()
    Path("studies/own.fio").write_text("[a]\nbs=1m\n")
    assert "differs from own in: own.fio" in " ".join(pending.ask("accept", run, status=4)["objections"])


def template(name, ending):
    file = Path("templates", name)
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)
    if ending:
        file.write_text(f"{(BUNDLED / name).read_text()}{ending}\n")


@pytest.mark.parametrize(("then", "now"), [(None, "thread"), ("thread", "norandommap"), ("thread", None)])
def test_a_template_that_its_jobs_use_must_be_as_it_was(pending, then, now):
    template("redis.sh.j2", "# No job of this study uses it.")
    template("synthetic.fio.j2", then)
    run = pending.run()
    template("synthetic.fio.j2", now)
    (said,) = pending.ask("accept", run, status=4)["objections"]
    assert said.endswith("differs from own in: templates/synthetic.fio.j2.")
    template("synthetic.fio.j2", then)
    pending.command("accept", run)


@pytest.mark.parametrize(
    ("then", "now"),
    [({}, {"applied": "mine"}), ({"applied": "mine"}, {}), ({"withheld": "<pending>"}, {"withheld": "mine"})],
)
def test_the_baselines_own_patches_must_be_as_they_were(pending, repository, then, now):
    Path("patches/mine.yml").write_text("mine: {os: linux, kernel_arguments: [nosmt]}")
    pending.study(arms={"accepted": {"patches": then}})
    pending.command("discover")
    run = pending.run()
    repository.publish(package("cc", "2"))
    pending.command("discover")
    pending.study(arms={"accepted": {"patches": now}})
    (said,) = pending.ask("accept", run, status=4)["objections"]
    assert said.endswith("differs from own in: patches.")
    pending.study(arms={"accepted": {"patches": then}})
    pending.command("accept", run)


def test_the_candidate_has_the_programs_that_its_baseline_inherits(pending):
    pending.study(
        arms={"accepted": {"programs": ["bench"]}}, workloads={"own": {"kind": "command", "command": "x"}}
    )
    Path("team").mkdir()
    Path("studies/own.yml").rename("team/base.yml")
    Path("studies/own.yml").write_text("extends: ../team/base.yml")
    for folder in ("team", "studies"):
        Path(folder, "bench").write_text(folder)
    pending.command("discover")
    derived = load_study(Path("studies/patch-tuesday.yml"))
    assert [file.read_text() for arm in derived.arms for file in derived.programs_of(arm)] == ["team"] * 2


def test_a_program_must_be_as_it_was(pending):
    program = Path("studies/bench")
    program.write_bytes(b"\xff1")
    load = {"kind": "command", "command": "./bench", "device": True}
    load["figure"] = {"regex": r"(\d+)", "better": "higher"}
    pending.study(arms={"accepted": {"programs": ["bench"]}}, workloads=STUDY["workloads"] | {"own": load})
    pending.command("discover")
    run = pending.run(status=4)  # The invented boots have no figure for a command.
    assert "stale" not in pending.command("accept", run, status=4).output
    program.write_bytes(b"\xff2")
    assert "differs from own in: bench." in pending.ask("accept", run, status=4)["objections"][-1]
    program.unlink()
    assert (
        "differs from own in: programs." in pending.ask("accept", run, "--reason", "Gone")["objections"][-1]
    )


def resealed(lab):
    """A signed regression, whose margins are then widened."""
    regressed(lab)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"], check=True)
    lab.command("sign", "run", "--key", "key")
    file = Path("run/data/run.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"margin": 0.9, "tolerance": 0.9}))
    bag.seal(Archive(Path("run")), {})


def unsealed_to_hide_damage(lab):
    damaged(lab)
    Path("run/bagit.txt").unlink()


@pytest.mark.parametrize("make", [damaged, unfinished, unsealed_to_hide_damage, resealed])
def test_no_reason_accepts_an_archive_that_may_have_been_altered_and_none_is_bisected(pending, make):
    make(pending)
    before = Path("baseline.json").read_bytes()
    ruling = pending.ask("accept", "run", "--reason", "Trust me", status=4)
    assert ruling["objections"][-1] == "No reason overrules that."
    assert pending.ask("bisect", "run", status=4)["steps"] == []
    assert Path("baseline.json").read_bytes() == before


@pytest.mark.parametrize("file", ["run.json", "plan.json"])
def test_no_reason_accepts_an_archive_that_cannot_be_read(pending, file):
    (pending.run() / "data" / file).write_text("")
    pending.command("accept", "run", "--reason", "Trust me", status=4)
    assert pending.state.accepted == []


def test_one_regressed_archive_of_a_fleet_stops_all(pending):
    pending.hosts["two"] = pending.hosts["one"]
    pending.command("discover")
    pending.speed = lambda applied, host, cell, step: 0.5 if applied and host == "two" else 1
    runs = [pending.run(host, "--limit", host) for host in pending.hosts]
    assert all(text.startswith("two: ") for text in pending.ask("accept", *runs, status=3)["objections"])


def test_an_archive_without_updates_is_bad_input(pending):
    assert "nothing to accept" in pending.command("accept", pending.run("null", "--null"), status=2).stderr
    assert "not a patchlab archive" in pending.command("accept", "studies", status=2).stderr


def test_or_resume_does_not_answer_for_a_patch_that_was_pinned_anew(pending):
    repinned(pending)
    with pytest.raises(InputError, match="a change to the patch aa_2"):
        start.require_same_request(
            Path("run"), "own", settings.load().inventory, None, seed=None, null=False, rounds=None
        )
