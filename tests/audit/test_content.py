"""A workload is also what its command and its files hold, and which way its figure is better."""

import pytest

import patchlab_analysis as api
from patchlab import versions
from patchlab.audit.archived import hosts_of, stage
from patchlab.platforms import DEBIAN
from patchlab_analysis import direction
from patchlab_analysis.archive import corrections
from patchlab_analysis.archive.evidence import load
from patchlab_analysis.archive.results import later_corrections
from patchlab_analysis.history import entry
from patchlab_analysis.readers.fio import totals
from patchlab_analysis.records.folder import raw_folder
from tests.audit import lab
from tests.audit.test_one_judge import released

pytestmark = pytest.mark.slow


def run(root, script="echo it is 1\n", **changes):
    return lab.run(root, script=script, workloads={"clear": lab.SCORE | changes}, rounds=3)


@pytest.mark.parametrize(
    ("changes", "is_same"),
    [
        ({"description": "Reworded.", "timeout": "2h"}, True),
        ({"script": "echo it is 2\n"}, False),
        ({"command": "sh score.sh --large"}, False),
        ({"environment": {"THREADS": 8}}, False),
    ],
)
def test_history_and_compare_notice_another_content(tmp_path, changes, is_same):
    first, second = run(tmp_path / "first").root, run(tmp_path / "second", **changes).root
    assert (
        len({entry.read(root, tmp_path / "pages").points[0].definition for root in (first, second)}) == 1
    ) == is_same
    [comparison] = api.compare(first, second).comparisons
    assert (comparison.verdict == "invalid" and "content" in comparison.notes[0]) != is_same


def test_archives_that_disagree_on_which_way_is_better_are_not_compared(tmp_path):
    runs = (run(tmp_path / way, figure=lab.SCORE["figure"] | {"better": way}) for way in ("higher", "lower"))
    [found] = api.compare(*(each.root for each in runs)).comparisons
    assert (found.verdict, "`better` (higher against lower)" in found.notes[0]) == ("invalid", True)


def test_a_doubled_latency_fails_the_gate(tmp_path):
    figure = lab.SCORE["figure"] | {"name": "latency", "unit": "ms"}
    archive = lab.run(
        tmp_path / "run",
        figure=lambda host, step, cell: (20 if step.arm == "on" else 10) + step.round / 100,
        workloads={"reads": lab.SCORE | {"figure": figure}},
    )
    decision = api.gate(archive.root)
    assert (decision.outcome, lab.verify(archive)[0]) == ("regressed", "verified")
    assert "lower is taken as better: ms is a time" in decision.analyses[0].dataset.notes[0]


def test_an_archive_of_the_release_that_took_a_time_as_a_gain(tmp_path):
    archive = released("invented", tmp_path)
    for file in archive.data.glob("boots/*/*/*/*/raw/*/outcome.json"):
        lab.edit_json(file, lambda outcome: outcome["asked"]["rule"].update(unit="ms"))
    lab.reseal(archive)
    decision = api.gate(archive.root)
    assert (decision.outcome, "ms is a time" in decision.reasons[0]) == ("invalid", True)
    assert {each.name for each in later_corrections(load(archive.root))} == {corrections.TIMES_ARE_COSTS}


def assert_invalid_once_corrected(archive, correction, reason):
    """The archive is made one of a release that lacked the correction."""
    lab.edit_json(archive.results_file, lambda it: it["corrections"].remove(correction))
    lab.reseal(archive, Renderer="sha256:0")
    decision = api.gate(archive.root)
    assert (decision.outcome, reason in decision.reasons[0]) == ("invalid", True)
    outcome, text = lab.verify(archive)
    assert (outcome, correction in text) == ("unconfirmed", True), text


def test_a_figure_that_changes_its_unit_has_no_verdict(tmp_path):
    archive = run(tmp_path, figure=lab.SCORE["figure"] | {"better": "lower"})
    for file in archive.data.glob("boots/*/*/*/*/raw/*/run-1.out"):
        lab.replace(file, " of 9999", " ms" if file.parts[-5] == "on" else " us")
    assert_invalid_once_corrected(archive, corrections.SCALES, "scales its figure (ms and us)")


@pytest.mark.parametrize("workload", ["clear", "clear-speed"])
def test_a_figure_that_only_the_output_shows_to_be_a_time_is_not_taken_as_a_score(tmp_path, workload):
    guessed, stated = (
        lab.run(tmp_path / name, workloads={workload: lab.SCORE | {"figure": figure}}, rounds=3)
        for name, figure in (
            ("guessed", {"regex": r"is (\S+)"}),
            ("stated", {"regex": r"is (\S+)", "better": "higher"}),
        )
    )
    for file in tmp_path.glob("*/data/boots/*/*/*/*/raw/*/run-1.out"):
        lab.replace(file, " of 9999", " milliseconds")
    assert_invalid_once_corrected(guessed, corrections.PRINTED_TIMES, "the tool prints it in ms")
    assert not load(stated.root).dataset.faults


def test_a_further_figure_that_changes_its_unit_is_left_out(tmp_path):
    further = [{"name": "wait", "regex": r"of (\d+)"}, {"name": "same", "regex": r"is (\S+)"}]
    archive = run(tmp_path, figure={}, figures=[lab.SCORE["figure"], *further])
    for file in archive.data.glob("boots/*/*/*/*/raw/*/run-1.out"):
        lab.replace(file, " of 9999", " of 2 ms" if file.parts[-5] == "on" else " of 950 us")
    lab.edit_json(archive.results_file, lambda it: it["corrections"].remove(corrections.SCALES))
    lab.reseal(archive, Renderer="sha256:0")
    dataset = load(archive.root).dataset
    assert {each.metric for each in dataset.samples} == {"score", "same"}
    assert "no wait: the tool scales its figure (ms and us)" in " ".join(dataset.notes)
    assert api.gate(archive.root).outcome == "regressed"
    outcome, text = lab.verify(archive)
    assert (outcome, corrections.SCALES in text) == ("unconfirmed", True), text


def test_an_archive_whose_shell_went_on_after_a_failed_step_verifies(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setitem(vars(DEBIAN), "strict_shell", lambda line: ["sh", "-c", line])
        earlier.setattr(versions, "planner", lambda: "sha256:0")
        archive = run(tmp_path, setup="sync; sync")
    assert lab.verify(archive)[0] == "verified"


@pytest.mark.parametrize(
    ("name", "correction", "reason"),
    [
        ("time_s", corrections.NAMES_OF_TIMES, "time_s names a time"),
        ("wall_s", corrections.TIMED_TASKS, "wall_s names a task and a unit of time"),
        ("less_is_better", corrections.PLAIN_WORDS, "a higher figure as better, but less_is_better plainly"),
        ("requests_sec", corrections.PLAIN_WORDS, "a lower figure as better, but requests_sec plainly"),
    ],
)
def test_an_archive_whose_release_misread_a_name(tmp_path, monkeypatch, name, correction, reason):
    with monkeypatch.context() as earlier:
        taken = "lower" if "a lower" in reason else "higher"
        earlier.setattr(direction, "assume", lambda *_: (taken, "of a rule that has been mended"))
        earlier.setattr(versions, "planner", lambda: "sha256:0")
        archive = run(tmp_path, figure=lab.SCORE["figure"] | {"name": name})
    assert_invalid_once_corrected(archive, correction, reason)


def test_an_archive_of_the_release_whose_reader_has_been_mended(tmp_path):
    archive = released("guest", tmp_path)
    flushes = {"total_ios": 9, "lat_ns": {"mean": 5e6}}  # 97f959b passed over these.
    for boot in archive.boots():
        file = raw_folder(archive.boot_folder(boot), boot.cells[0]) / "run-1.out"
        lab.edit_json(file, lambda output: output["jobs"][0].update(sync=flushes))
    lab.reseal(archive)
    outcome, text = lab.verify(archive)
    assert (outcome, totals.FLUSHES in text) == ("unconfirmed", True), text
    assert "contradicts" not in " ".join(api.gate(archive.root).reasons)


def test_an_archived_study_is_in_no_doubt(tmp_path):
    workloads = {"clear": lab.SCORE | {"setup": "sync && sync; sync"}}
    archive = lab.run(tmp_path / "run", margin=0.2, rounds=3, workloads=workloads)
    plan = stage(archive, tmp_path).plan(hosts_of(archive))
    assert (plan.unrunnable, plan.record.margin) == ([], 0.002)


@pytest.mark.parametrize(
    ("options", "stated", "is_invalid"),
    [
        ("rate_iops=500", "", True),
        ("thinktime=1ms\nend_fsync", "", True),
        ("rate=1m\n\n[unreported]\nstats=0", "", True),
        ("rate_iops=500", "\n    metric: iops", False),
        ("rate_iops=,500", "", False),
        ("rate_iops=500\n\n[free]", "", False),
    ],
)
def test_an_archive_of_the_release_whose_job_file_fixed_its_iops(tmp_path, options, stated, is_invalid):
    def pace(plan):
        for arm in plan["arms"].values():
            arm["jobs"]["scratch/own/fio"]["files"]["job.fio"] += options

    archive = released("fixed", tmp_path)
    lab.edit_json(archive.data / "plan.json", pace)
    lab.replace(archive.inputs / "study.yml", "file: own.fio", f"file: own.fio{stated}")
    lab.reseal(archive)
    invalid = [
        each.cell for each in api.gate(archive.root).analyses[0].comparisons if each.verdict == "invalid"
    ]
    corrected = [
        each.cell for each in later_corrections(load(archive.root)) if each.name == corrections.OWN_PACE
    ]
    assert invalid == corrected == ["scratch/own/fio"] * is_invalid


@pytest.mark.parametrize("own", ["10", "60"])
def test_a_setting_that_the_host_has_by_itself_is_named(tmp_path, own):
    arms = {"off": {}, "on": {"sysctl": {"vm.swappiness": 10}}}
    archive = lab.run(tmp_path, arms=arms, facts={"sysctl.vm.swappiness": own}, rounds=2)
    notes = [each for each in load(archive.root).dataset.notes if "is 10 in the baseline too" in each]
    assert len(notes) == (own == "10")
