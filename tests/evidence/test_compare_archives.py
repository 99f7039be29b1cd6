"""`compare` with an archive on one side or on both."""

import shutil

import pytest

from patchlab_analysis import InputError, compare, gate, write_report
from patchlab_analysis.dataset import UNFINISHED
from patchlab_analysis.records.run import ArmRecord
from tests.evidence import builder
from tests.evidence.builder import ARMS, CELL, IOPS, Builder, cell
from tests.evidence.fio_output import document, job


def build(root, *rounds, **options):
    return builder.build(root, *rounds, id=root.name, **options)


@pytest.mark.parametrize(("effect", "verdict"), [(-0.2, "equivalent"), (-0.4, "regressed"), (0, "improved")])
def test_the_difference_of_effects_is_tested(tmp_path, effect, verdict):
    first, second = build(tmp_path / "a", effect=-0.2), build(tmp_path / "b", effect=effect, seed=2)
    [found] = compare(first, second).comparisons
    assert (found.cell, found.verdict) == (CELL, verdict)
    assert (found.before, found.after) == pytest.approx((0.8, 1 + effect), abs=0.01)
    assert found.low < (1 + effect) / 0.8 - 1 < found.high


def test_a_faster_machine_with_the_same_effect_is_equivalent(tmp_path):
    faster = Builder(tmp_path / "b", hosts=["other"], cells=[cell("optane/qd1/fio")])
    for number, noise in enumerate([1, 1.002, 0.997, 1.004], 1):
        faster.boot(number, "before", 10 * IOPS)
        faster.boot(number, "after", 8 * IOPS * noise)
    analysis = compare(build(tmp_path / "a", effect=-0.2), faster.seal())
    assert [(each.host, each.verdict) for each in analysis.comparisons] == [("lab-1 and other", "equivalent")]
    assert "targets differ: nvme against optane" in "\n".join(analysis.dataset.notes)


def test_hosts_arms_and_cells_are_matched_and_the_rest_named(tmp_path):
    arms = [*ARMS, ArmRecord(name="third", declares=["*"])]
    cells = [cell(), cell("sata/randread/fio")]
    first = build(tmp_path / "a", 2, hosts=["x", "y"], arms=arms, cells=cells, seal=False)
    analysis = compare(first, build(tmp_path / "b", 2, hosts=["y", "z"], arms=arms, seed=2))
    rows = [(each.host, each.cell) for each in analysis.comparisons]
    assert rows == [("y", f"{CELL} (after)"), ("y", f"{CELL} (third)")]
    for expected in ("host x (only in", "host z (only in", "sata/randread/fio (only in", "unfinished"):
        assert expected in "\n".join(analysis.dataset.notes)
    with pytest.raises(InputError, match="no host in common"):
        compare(first, build(tmp_path / "c", 1))


@pytest.mark.parametrize("is_null", [False, True])
def test_a_comparison_is_a_null_run_only_if_both_archives_are(tmp_path, is_null):
    found = compare(build(tmp_path / "a", null=True), build(tmp_path / "b", null=is_null, seed=2))
    assert found.dataset.labels == {"lab-1": ("null run",) * is_null}


def test_what_spoils_one_archive_spoils_the_comparison(tmp_path):
    good = build(tmp_path / "good", 3)
    spoilt = Builder(tmp_path / "spoilt", seed=2).rounds(3)
    spoilt.boot(4, "before", status="contradicted", reason="isolation is on")
    edited = build(tmp_path / "edited", 3, seed=3)
    next(edited.rglob("boot.json")).unlink()
    deeper = build(tmp_path / "deeper", 3, cells=[cell(queue_depth=32)])
    for other, reason in ((spoilt.seal(), "isolation is on"), (edited, "sealed"), (deeper, "queue_depth")):
        [found] = compare(good, other).comparisons
        assert found.verdict == "invalid"
        assert reason in found.notes[0]


@pytest.mark.parametrize("other", [None, "archive", "files"])
def test_an_unfinished_archive_does_not_pass_by_way_of_compare(tmp_path, other):
    archive = build(tmp_path / "a", effect=0)
    build(tmp_path / "archive", effect=0, seed=2)
    (tmp_path / "files").mkdir()
    for number in range(4):
        (tmp_path / f"files/{number}.json").write_text(document(job(IOPS + 10 * number)))
    sides = archive, other and tmp_path / other
    assert gate(compare(*sides)).passed
    (archive / "bagit.txt").unlink()
    decision = gate(compare(*sides))
    assert (decision.outcome, decision.reasons) == ("invalid", [UNFINISHED])
    summary = write_report(compare(*sides), out=tmp_path / "report", formats="summary")["summary"]
    assert "cannot be trusted" in summary.read_text()


@pytest.mark.parametrize(
    ("more", "lacking"),
    [
        ({"cells": [cell(), cell("sata/randread/fio")]}, "sata/randread/fio"),
        ({"hosts": ["lab-1", "lab-2"]}, "the host lab-2"),
        ({"arms": [*ARMS, ArmRecord(name="third", declares=["*"])]}, "the arm third"),
    ],
)
def test_what_the_second_archive_lacks_stops_the_gate(tmp_path, more, lacking):
    whole, part = build(tmp_path / "a", effect=0, **more), build(tmp_path / "b", effect=0, seed=2)
    decision = gate(compare(whole, part))
    assert (decision.outcome, decision.reasons) == ("inconclusive", [f"{lacking}: only the baseline ran it."])
    assert gate(compare(part, whole)).passed


def test_a_wild_file_is_noticed_against_an_archive(tmp_path):
    (files := tmp_path / "files").mkdir()
    for number, iops in enumerate([IOPS, IOPS + 10, IOPS + 20, IOPS / 1000]):
        (files / f"{number}.json").write_text(document(job(iops)))
    [found] = compare(build(tmp_path / "a"), files).comparisons
    assert (found.verdict, "1 outliers" in found.notes[0]) == ("invalid", True)


def test_a_confounded_effect_stays_confounded(tmp_path):
    blocks = build(tmp_path / "b", 2, arms=[ARMS[0], ARMS[1].model_copy(update={"one_way": True})])
    assert compare(build(tmp_path / "a", 2), blocks).comparisons[0].confounded


def test_an_arm_that_ran_in_blocks_confounds_no_other(tmp_path):
    arms = [*ARMS, ARMS[1].model_copy(update={"name": "firmware", "one_way": True})]
    found = compare(build(tmp_path / "a", arms=arms), build(tmp_path / "b", effect=-0.3, arms=arms))
    assert ([each.confounded for each in found.comparisons], gate(found).outcome) == (
        [False, True],
        "regressed",
    )


def test_against_files_an_archive_is_its_baseline(tmp_path):
    (tmp_path / "run.json").write_text(document(job(IOPS / 2)))
    archive = build(tmp_path / "a", effect=-0.3, cells=[cell().model_copy(update={"metric": "bytes_per_s"})])
    [found] = compare(archive, tmp_path / "run.json").comparisons
    assert (found.cell, found.change) == (CELL, pytest.approx(-0.5, abs=0.01))
    with pytest.raises(InputError, match="several hosts"):
        compare(tmp_path / "run.json", build(tmp_path / "b", 1, hosts=["x", "y"]))


def test_one_archive_alone_gives_its_own_verdicts(tmp_path):
    archive = build(tmp_path, effect=-0.1)
    assert [compare(archive, margin=m).comparisons[0].verdict for m in (None, 0.2)] == [
        "regressed",
        "equivalent",
    ]


def test_a_run_is_not_compared_with_itself(tmp_path):
    archive = build(tmp_path / "a", 2)
    raw = next(
        file for file in sorted(archive.rglob("output.json")) if "before" in str(file.relative_to(archive))
    )
    for other in (shutil.copytree(archive, tmp_path / "copy"), raw):
        with pytest.raises(InputError, match="hold the same run"):
            compare(archive, other)


def test_archives_are_held_to_their_jobs_options_and_their_tool_s_version(tmp_path, monkeypatch):
    first = build(tmp_path / "a", 2)
    monkeypatch.setitem(builder.FACTS, "tool.fio", "3.38")
    newer = build(tmp_path / "newer", 2, seed=2)
    assert [compare(first, newer, across_versions=on).comparisons[0].confounded for on in (False, True)] == [
        True,
        False,
    ]
    monkeypatch.setattr(
        builder.fio_output, "job", lambda *given, **options: job(*given, thinktime=500, size="1t", **options)
    )
    [found] = compare(first, build(tmp_path / "slower", 2, seed=3)).comparisons
    assert found.verdict == "invalid"
    assert found.notes[0].endswith("differ in thinktime (not set against 0.0005s).")
