import json
from dataclasses import replace

import pytest

from patchlab_analysis import compare, gate, stats
from patchlab_analysis.archive import packing
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from tests.evidence.builder import ARMS, CELL, Builder, build, cell


@pytest.mark.parametrize(
    ("run", "outcome", "status"),
    [
        ({}, "passed", 0),
        ({"effect": 0.2}, "passed", 0),
        ({"effect": -0.2}, "regressed", 3),
        ({"noise": 0.2}, "inconclusive", 5),
        ({"rounds": 1}, "inconclusive", 5),
        ({"seal": False}, "invalid", 4),
    ],
)
def test_the_outcome_is_the_exit_status(patchlab, tmp_path, run, outcome, status):
    archive = build(tmp_path, **run)
    plain, as_json = patchlab("gate", archive), patchlab("gate", archive, "--json")
    assert (plain.exit_code, as_json.exit_code) == (status, status)
    assert plain.stdout.endswith(f"Gate: {outcome}\n")
    document = json.loads(as_json.stdout)
    assert (document["outcome"], bool(document["reasons"])) == (outcome, status != 0)


def test_the_worst_archive_counts_and_is_named(tmp_path):
    good, noisy = build(tmp_path / "good"), build(tmp_path / "noisy", noise=0.2)
    slow = build(tmp_path / "slow", effect=-0.2)
    decision = gate(good, noisy, slow)
    assert (decision.outcome, bool(decision), len(decision.analyses)) == ("regressed", False, 3)
    assert [reason.split(": ")[0] for reason in decision.reasons] == [str(slow), str(noisy)]
    assert gate(slow, build(tmp_path / "open", seal=False)).outcome == "invalid"


@pytest.mark.parametrize(
    ("tolerance", "status"), [("1", 5), ("0", 5), ("4,5%", 0), ("100", 2), ("nan", 2), ("x", 2)]
)
def test_tolerance_is_a_percentage(patchlab, tmp_path, tolerance, status):
    archive = build(tmp_path, effect=-0.02, rounds=4, noise=0.002, tolerance=0.01)
    assert patchlab("gate", archive, "--tolerance", tolerance).exit_code == status


@pytest.mark.parametrize("tolerance", [5, -0.01, float("nan")])
def test_an_analysis_is_not_let_through_by_a_tolerance_that_is_no_fraction(tmp_path, tolerance):
    with pytest.raises(InputError, match="at least 0% and below 100%"):
        gate(compare(build(tmp_path, noise=0.2)), tolerance=tolerance)


@pytest.mark.parametrize(("tolerance", "passes"), [(None, True), (0.04, True), (0.01, False)])
def test_an_analysis_is_within_tolerance_only_if_it_passes(tmp_path, tolerance, passes):
    dataset = compare(build(tmp_path, effect=-0.02, rounds=8, noise=0.002)).dataset
    analysis = stats.analyse(replace(dataset, design=replace(dataset.design, method=2)))
    decision = gate(analysis, tolerance=tolerance)
    assert (decision.passed, decision.analyses[0].comparisons[0].within_tolerance) == (passes, passes)


def test_a_looser_tolerance_shows_in_the_cells_of_an_analysis(tmp_path):
    dataset = compare(build(tmp_path, effect=0, noise=0.1)).dataset
    analysis = stats.analyse(replace(dataset, design=replace(dataset.design, method=2)))
    decisions = gate(analysis, tolerance=0.01), gate(analysis, tolerance=0.5)
    found = [(each.passed, each.analyses[0].comparisons[0].within_tolerance) for each in decisions]
    assert found == [(False, False), (True, True)]


def test_a_confounded_result_passes_only_when_accepted(patchlab, tmp_path):
    archive = build(tmp_path, arms=[ARMS[0], ARMS[1].model_copy(update={"one_way": True})])
    assert patchlab("gate", archive).exit_code == 5
    assert patchlab("gate", archive, "--accept-confounded").exit_code == 0


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("output.json", lambda file: file.write_text(file.read_text().replace("30.0", "31.0"))),
        ("boot.json", lambda file: file.unlink()),
        ("boot.json", lambda file: file.write_text("{")),
        ("run.json", lambda file: file.unlink()),
        ("run.json", lambda file: file.with_name("extra.txt").write_text("added")),
        ("manifest-*.txt", lambda file: file.unlink()),
        ("bagit.txt", lambda file: file.unlink()),
    ],
)
def test_an_archive_that_changed_after_sealing_is_invalid(patchlab, tmp_path, name, change):
    archive = build(tmp_path, rounds=4)
    assert gate(archive)
    change(next(archive.rglob(name)))
    result = patchlab("gate", archive)
    assert result.exit_code == 4
    assert "sealed" in result.stdout


def test_a_run_without_boots_is_invalid(tmp_path):
    assert gate(Builder(tmp_path).seal()).outcome == "invalid"


def test_a_folder_that_is_no_archive_is_bad_input(patchlab, tmp_path):
    result = patchlab("gate", tmp_path, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "not a patchlab archive" in result.stderr


def test_a_cell_that_fails_in_every_arm_is_explained_once(tmp_path, patchlab):
    builder = Builder(tmp_path / "run")
    for number in (1, 2):
        for arm in ARMS:
            builder.boot(number, arm.name, "no space")
    result = patchlab("gate", builder.seal())
    assert result.exit_code == 4
    assert result.output.splitlines()[-3:] == [
        "",
        f"lab-1, {CELL}, after: invalid. round 1 (and in 1 more), every arm: no space",
        "Gate: invalid",
    ]


def test_one_cause_is_one_reason_for_all_its_cells_and_facts(tmp_path):
    builder = Builder(tmp_path / "run", cells=[cell(), cell("sata/randread/fio")])
    builder.boot(1, "before")
    builder.boot(1, "after", facts={"bios.version": "2.0", "tool.fio": "3.34"})
    (reason,) = gate(builder.seal()).reasons
    assert all(text in reason for text in (CELL, "sata/randread/fio", "bios.version", "tool.fio"))


def test_packed_archives_are_named_as_they_were_given(patchlab, tmp_path):
    packed = [tmp_path / f"{name}.tar.gz" for name in "ab"]
    for file in packed:
        packing.pack(Archive(build(tmp_path / file.name[0], effect=-0.2)), file)
    reasons = json.loads(patchlab("gate", *packed, "--json").stdout)["reasons"]
    assert [reason.split(": ")[0] for reason in reasons] == list(map(str, packed))
