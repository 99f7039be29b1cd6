"""An update is accepted only on evidence about it: from its hosts, and counting every trial that it had."""

import json
import random
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from rich.console import Console

from patchlab.errors import LabError
from patchlab.patches.update_state import TrialRecord
from patchlab.reproduce import rerun
from patchlab.updates import trials
from patchlab_analysis import stats
from patchlab_analysis.dataset import Cell, Dataset, Design, Metric, Sample
from patchlab_analysis.records.folder import Archive
from tests.updates.lab import SMALL
from tests.updates.repository import package

slow = pytest.mark.slow


def objections(lab, *archives, status):
    return " ".join(lab.ask("accept", *archives, status=status)["objections"])


@slow
def test_the_derived_study_is_planned_and_run_on_the_inventory_of_the_settings(pending):
    pending.inventories["virtual"] = ["guest"]
    pending.run()
    assert {host for host, _, _ in pending.boots} == {"one"}
    pending.configure(inventory="elsewhere")
    assert "elsewhere" in pending.command("plan", "patch-tuesday", status=2).stderr


@slow
def test_figures_from_another_host_or_from_a_guest_of_the_same_name_are_stale(pending):
    pending.inventories["virtual"] = ["guest"]
    said = objections(pending, pending.run("guest", "-i", "virtual"), status=4)
    assert "did not follow: guest" in said
    assert "no archive is from: one" in said
    pending.host_variables = {"power": "qemu", "disks": {"scratch": {"directory": "/scratch"}}}
    assert "did not follow: one (a guest)" in objections(pending, pending.run("namesake"), status=4)


@slow
@pytest.mark.parametrize("groups", [[None], ["one", "two"]])
def test_every_host_that_discover_followed_must_have_been_measured(pending, groups):
    pending.hosts["two"] = pending.hosts["one"]
    for group in groups:
        pending.command("discover", *(["--limit", group] if group else []))
    one, two = (pending.run(host, "--limit", host) for host in pending.hosts)
    assert "no archive is from: two" in objections(pending, one, status=4)
    assert pending.ask("accept", one, two)["added"] == ["aa_2", "bb_2"]


@slow
def test_a_group_that_looked_before_the_update_came_must_try_it_too(debian, repository):
    debian.hosts["two"] = debian.hosts["one"].copy()
    repository.publish(package("aa", "1"))
    debian.command("discover", "--limit", "two")
    repository.publish(package("aa", "2"))
    debian.command("discover", "--limit", "one")
    assert "no archive is from: two" in objections(debian, debian.run("one", "--limit", "one"), status=4)


@slow
def test_a_host_that_has_left_the_inventory_is_no_longer_waited_for(pending):
    pending.hosts = {"two": pending.hosts["one"]}
    pending.command("discover")
    pending.command("accept", pending.run())


def regresses(lab):
    lab.slowed_by(aa=0.5)
    lab.run("first")


def fails_to_boot(lab):
    lab.speed = lambda applied, host, cell, step: None if applied else 1
    lab.run("first", status=4)


def regresses_and_is_interrupted(lab):
    def speed(applied, host, cell, step):
        if step.round == 5:
            raise LabError("the power failed")
        return 0.5 if applied else 1

    lab.speed = speed
    lab.run("first", "--rounds", "6", status=1)


@slow
@pytest.mark.parametrize("night", [regresses, fails_to_boot, regresses_and_is_interrupted])
@pytest.mark.parametrize("grown", [False, True])
def test_after_a_bad_night_a_pass_needs_a_reason(pending, repository, night, grown):
    night(pending)
    shutil.rmtree("first")  # Nobody gave it to `accept`, and it is gone.
    if grown:
        repository.publish(package("aa", "3"), package("cc", "2"))
    found = pending.ask("discover")
    assert (found["status"], len(found["objections"])) == ("pending", 1)
    pending.slowed_by()
    pending.command("gate", pending.run())
    assert "first tried aa_2, bb_2" in objections(pending, "run", status=4 if night is fails_to_boot else 3)
    pending.command("accept", "run", "--reason", "The rack was being moved")
    state = json.loads(Path("baseline.json").read_text())
    assert [trial["archive"] for trial in state["trials"]] == ["first", "run"]
    assert "first tried" in state["history"][0]["overruled"][0]
    assert pending.ask("discover")["objections"] == []


@slow
def test_a_night_on_which_the_whole_lab_failed_is_not_held_against_the_updates(pending):
    pending.speed = lambda *boot: None
    pending.run("first", status=1)
    assert pending.state.trials == []
    pending.slowed_by()
    pending.command("accept", pending.run())


@slow
@pytest.mark.parametrize(("lost_at", "harm"), [((3, 1), 0), ((2, 2), 1)])
def test_an_interruption_does_not_revive_a_failure_that_a_retry_made_good(pending, lost_at, harm):
    def speed(applied, host, cell, step):
        if (step.round, step.attempt) == lost_at:
            raise LabError("the agent was lost")
        return None if applied and (step.round, step.attempt) == (2, 1) else 1

    pending.speed = speed
    pending.run(status=1)
    assert len(pending.ask("discover")["objections"]) == harm


@slow
def test_a_harmful_set_does_not_get_through_in_parts(pending):
    regresses(pending)
    pending.slowed_by()
    for withheld, status in (("aa_2", 0), ([], 3)):
        pending.configure(withhold=withheld)
        pending.command("discover")
        pending.command("accept", pending.run(f"exit-{status}"), status=status)


@slow
def test_a_culprit_does_not_get_through_once_another_update_is_withheld(pending):
    regresses(pending)
    pending.command("bisect", "first")
    pending.configure(withhold="bb_2")
    pending.command("discover")
    pending.slowed_by()
    assert "tried aa_2, and" in objections(pending, pending.run(), status=3)


@slow
@pytest.mark.parametrize("lacking", ["the entry", "the record's list"])
def test_withholding_an_update_that_the_trial_replaced_clears_nothing(pending, repository, lacking):
    repository.publish(package("aa", "3"))
    pending.command("discover")
    regresses(pending)
    pending.configure(withhold="aa_2")
    pending.command("discover")
    if lacking == "the entry":
        Path("patches/aa_2.yml").unlink()
    else:
        state = json.loads(Path("baseline.json").read_text())
        state["trials"][0].pop("replaced", None)
        Path("baseline.json").write_text(json.dumps(state))
    pending.slowed_by()
    assert "first tried" in objections(pending, pending.run(), status=3)
    pending.configure(withhold="aa_*")
    assert pending.ask("discover")["objections"] == []


@slow
def test_a_regression_that_was_measured_elsewhere_counts_once_accept_has_seen_it(pending):
    before = Path("baseline.json").read_bytes()
    regresses(pending)
    Path("baseline.json").write_bytes(before)
    pending.command("accept", "first", status=3)
    pending.slowed_by()
    pending.command("accept", pending.run(), status=3)


@slow
def test_a_rerun_counts_in_the_lab_folder_and_leaves_no_record_elsewhere(pending, monkeypatch, tmp_path):
    monkeypatch.setattr(rerun, "load_inventory", pending._inventory)
    published = Archive(pending.run().absolute())
    choices = rerun.Choices("lab", None, Path("again"), None, any_image=True, yes=True)
    pending.slowed_by(aa=0.5)
    rerun.rerun(published, choices, Console())
    assert "again tried aa_2, bb_2" in objections(pending, "run", status=3)
    monkeypatch.chdir(tmp_path)
    assert rerun.rerun(published, choices, Console()).sealed
    assert not Path("baseline.json").exists()


@slow
def test_a_narrow_pass_is_enough_on_the_first_night_and_not_after_an_inconclusive_one(pending):
    pending.speed = lambda applied, host, cell, step: (
        0.985 + 0.015 * step.round if applied and cell == SMALL else 1
    )
    narrow = pending.run("narrow")
    pending.command("gate", pending.run("wide", "--rounds", "1"), status=5)
    pending.command("gate", pending.run("again"))
    assert "trial 3 of these updates" in objections(pending, "again", status=5)
    pending.command("accept", narrow)


def test_nights_share_one_error_budget():
    """An update costs just over the tolerance, and is tried every night for a fortnight."""
    noise, labs = random.Random(1), 400
    cells = {"c": Cell("c", "iops", {"iops": Metric("", "higher")})}
    design = Design("old", {"old": {}, "new": {}}, tolerance=0.05)
    gate_passed = accepted = 0
    for _ in range(labs):
        earlier, by_gate, by_budget = [], False, False
        for night in range(14):
            samples = [
                Sample("one", number, arm, "c", "iops", mean * noise.lognormvariate(0, 0.05))
                for number in range(4)
                for arm, mean in (("old", 100), ("new", 94.99))
            ]
            dataset = Dataset(design, ["one"], cells, samples)
            trial = TrialRecord(
                run=str(night),
                archive="",
                when=datetime.now(UTC),
                updates=["aa", f"new-{night}"],
                hosts=["one"],
            )
            earlier.append(trial)
            if stats.gate([stats.analyse(dataset)]).outcome == "passed":
                by_gate = True
                by_budget |= not trials.beyond_budget(dataset, trials.number_of(trial, earlier))
        gate_passed, accepted = gate_passed + by_gate, accepted + by_budget
    assert gate_passed / labs > 0.4
    assert 0.02 < accepted / labs < 0.05 + 2 * (0.05 * 0.95 / labs) ** 0.5
    assert sum(map(trials.share_of, range(1, 10_000))) == pytest.approx(1, abs=1e-4)
