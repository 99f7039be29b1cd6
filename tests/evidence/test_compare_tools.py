"""Other tools' files and tables, through `compare`, `gate` and `report`."""

import json
import random
import re

import pytest

import patchlab_analysis as api
from tests.audit.test_one_judge import command
from tests.readers.test_tools import PRINTED, RECORDED, recorded


def hyperfine(path, *times, name="build", codes=(0,)):
    entry = {"command": name, "mean": sum(times) / len(times), "times": times, "exit_codes": codes}
    other = {"command": "lint", "mean": 1 + sum(times) / 1e6}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"results": [entry, other]}))
    return path


def verdicts(analysis):
    return {(each.cell, each.arm): each.verdict for each in analysis.comparisons}


def test_repeats_in_a_file_are_one_sample_unless_asked(tmp_path):
    sides = hyperfine(tmp_path / "a", 1.0, 1.01, 0.99, 1.02), hyperfine(tmp_path / "b", 2.0, 2.01, 1.98, 2.03)
    by_boot = command("compare", *sides).stdout
    assert ("inconclusive" in by_boot, "--replicate process" in by_boot) == (True, True)
    by_process = json.loads(command("compare", *sides, "--replicate", "process", "--json").stdout)
    build = by_process["comparisons"][0]
    assert (build["verdict"], build["rounds"], build["labels"]) == ("regressed", 4, ["replicated by process"])


@pytest.mark.parametrize(("slower", "status"), [(1, 0), (1.5, 3)])
def test_gate_and_report_take_two_sides(tmp_path, slower, status):
    for boot in range(4):
        hyperfine(tmp_path / "a" / f"{boot}", 1 + boot / 1000)
        hyperfine(tmp_path / "b" / f"{boot}", slower * (1.0005 + boot / 1000))
    assert command("gate", tmp_path / "a", tmp_path / "b").exit_code == status
    done = command("report", tmp_path / "a", tmp_path / "b", "--format", "csv", "--out", tmp_path / "report")
    assert done.exit_code == 0
    assert ("regressed" in (tmp_path / "report" / "report.csv").read_text()) == bool(status)


@pytest.mark.parametrize(("after", "status"), [({"codes": [0, 2]}, 4), ({"name": "another"}, 5)])
def test_a_test_that_fails_or_vanishes_does_not_pass(tmp_path, after, status):
    for boot in range(4):
        hyperfine(tmp_path / "a" / f"{boot}", 1 + boot / 1000)
        hyperfine(tmp_path / "b" / f"{boot}", 1.0005 + boot / 1000, **after)
    assert command("gate", tmp_path / "a", tmp_path / "b").exit_code == status


def test_one_file_is_not_enough_for_the_gate():
    done = command("gate", RECORDED / "wrk.txt")
    assert (done.exit_code, "Give two sides" in done.stderr) == (2, True)


def test_the_systems_of_a_phoronix_file_are_its_arms():
    file = RECORDED / "composite.xml"
    with pytest.raises(api.InputError, match="--baseline: before, after, broken"):
        api.compare(file)
    analysis = api.compare(file, baseline="Before", replicate="process")
    first = analysis.comparisons[0]
    assert (first.cell, first.arm, first.rounds) == ("Hashing: Algorithm: MD5", "after", 3)
    assert first.change == pytest.approx((383 * 214 * 234 / (431 * 374 * 400)) ** (1 / 3) - 1)
    assert verdicts(analysis)["Sleeping", "broken"] == "invalid"


def test_two_phoronix_files_of_one_system_each(tmp_path):
    for system in ("before", "after"):
        others = rf"<Entry>\s*<Identifier>(?!{system}).*?</Entry>"
        (tmp_path / system).write_text(re.sub(others, "", recorded("composite.xml"), flags=re.DOTALL))
    found = api.compare(tmp_path / "before", tmp_path / "after").comparisons
    assert [each.change for each in found] == pytest.approx([277 / 402 - 1, 242 / 182 - 1, 209 / 208 - 1])


@pytest.mark.parametrize("file", PRINTED)
def test_each_tools_run_is_known_again_on_the_other_side(file):
    with pytest.raises(api.InputError, match="hold the same run"):
        api.compare(RECORDED / file, RECORDED / file)


def test_another_load_of_a_tool_is_invalid(tmp_path):
    (tmp_path / "after").write_text(recorded("wrk.txt").replace("4 conn", "8 conn").replace("11972", "11970"))
    [comparison] = api.compare(RECORDED / "wrk.txt", tmp_path / "after").comparisons
    assert (comparison.verdict, "connections (4 against 8)" in comparison.notes[0]) == ("invalid", True)


def test_a_sweep_in_a_folder_is_no_set_of_repeats(tmp_path):
    for step in (1, 4, 16):
        hyperfine(tmp_path / "a" / f"{step}", step)
        hyperfine(tmp_path / "b" / f"{step}", step * 1.1)
    assert verdicts(api.compare(tmp_path / "a", tmp_path / "b"))["build", "after"] == "invalid"


def test_wrapped_counters_are_all_named(tmp_path):
    noise = random.Random(1).uniform
    rows = [f"{arm},call,{cycles * noise(0.99, 1.01)}" for arm, cycles in (("off", 200), ("on", 1000)) * 200]
    rows += [f"on,call,{2**64 - each}" for each in range(1, 5)]
    (tmp_path / "table").write_text("\n".join(["arm,cell,value", *rows]))
    [comparison] = api.compare(tmp_path / "table", baseline="off").comparisons
    assert comparison.verdict == "invalid"
    assert re.search(
        r"4 outliers.*(1.84467e\+19 in on.*){4}medians change by \+(399|400)", comparison.notes[0]
    )


@pytest.mark.parametrize(
    ("slips", "loss", "outcome"),
    [
        ({"old": (30, 0.001)}, 0.02, "invalid"),  # They lower the baseline by 2%, and so hide the loss.
        ({"old": (30, 1000), "new": (30, 0.001)}, 0, "invalid"),  # 2% a side would make up a loss of 4%.
        ({"old": (30, 1000), "new": (30, 1000)}, 0, "passed"),  # A long tail that both sides have.
        ({"old": (1, 0.001)}, 0, "passed"),
        ({"old": (1, 0.001)}, 0.02, "inconclusive"),
    ],
)
def test_slips_of_the_unit_neither_hide_a_loss_nor_make_one_up(tmp_path, slips, loss, outcome):
    rows = ["round,arm,cell,value"]
    for arm, level in (("old", 5000), ("new", 5000 * (1 - loss))):
        count, factor = slips.get(arm, (0, 1))
        rows += [
            f"{n},{arm},disk,{(level + n % 7) * (factor if n < count else 1):.4f}" for n in range(10_000)
        ]
    (table := tmp_path / "table.csv").write_text("\n".join(rows))
    assert api.gate(api.compare(table, baseline="old"), tolerance=0.01).outcome == outcome


@pytest.mark.parametrize(
    ("columns", "row", "verdict"),
    [
        ("cell,unit", "reads,ms", "regressed"),
        ("cell,metric", "reads,latency", "regressed"),
        ("cell", "p99 latency", "regressed"),
        ("cell,unit", "latency test,MB/s", "improved"),
        ("cell,better", "latency,higher", "improved"),
        ("cell", "Time Spy", "improved"),
    ],
)
def test_which_way_is_better(tmp_path, columns, row, verdict):
    rows = [
        f"{n},{arm},{value + n / 100 * value**2},{row}"
        for n in range(4)
        for arm, value in (("a", 1), ("b", 2))
    ]
    (tmp_path / "table").write_text("\n".join([f"round,arm,value,{columns}", *rows]))
    analysis = api.compare(tmp_path / "table", baseline="a")
    assert analysis.comparisons[0].verdict == verdict
    assert any("`better` is not stated" in note for note in analysis.dataset.notes) == (
        "better" not in columns
    )
    assert command("gate", tmp_path / "table", "--baseline", "a").exit_code == (
        3 if verdict == "regressed" else 0
    )


def gated(tmp_path, header, rows):
    (table := tmp_path / "table.csv").write_text("\n".join([header, *rows]))
    return api.gate(api.compare(table, baseline="old"))


@pytest.mark.parametrize("unit", ["ms", "msec", "min", "Minutes", "hours", "milliseconds", "ns/op"])
def test_a_headings_unit_of_time_counts_as_it_does_in_a_column(tmp_path, unit):
    rows = [f"{n},compile,{10 + n / 100},{12 + n / 90}" for n in range(1, 7)]
    assert gated(tmp_path, f"round,test,old ({unit}),new ({unit})", rows).outcome == "regressed"


@pytest.mark.parametrize("name", ["round", "boot", "Run", "trial", "iteration"])
def test_a_long_table_takes_the_other_names_of_its_columns(tmp_path, name):
    def rows(boots):
        sides = (("old", 100), ("new", 120))
        return [f"{b},{arm},db,{ms + b / 9 + n / 7},ms" for b in boots for n in range(9) for arm, ms in sides]

    assert gated(tmp_path, f"{name},arm,cell,value,units", rows([1])).outcome == "inconclusive"
    assert gated(tmp_path, f"{name},arm,cell,value,units", rows(range(6))).outcome == "regressed"


def test_of_boot_and_iteration_the_boot_is_the_round(tmp_path):
    rows = [f"{n},1,{arm},db,{tps + n}" for n in range(9) for arm, tps in (("old", 900), ("new", 700))]
    assert gated(tmp_path, "iteration,boot,arm,cell,value", rows).outcome == "inconclusive"


@pytest.mark.parametrize(
    ("header", "steady", "slowed", "footer"),
    [
        ("round,test,threads", "{},db,8", "{},db,max", ",Average,"),
        ("round,test", "{},sort", "{},sum", "Total,"),
        ("threads", "8", "max", "mean"),
    ],
)
def test_a_row_that_is_named_like_a_summary_is_kept_and_a_summary_is_not(
    tmp_path, header, steady, slowed, footer
):
    rows = [f"{steady.format(n)},{900 + n},{900 + n * 1.1}" for n in range(6)]
    rows += [f"{slowed.format(n)},{900 + n},{600 + n}" for n in range(6)]
    decision = gated(tmp_path, f"{header},old,new", [*rows, f"{footer},900,750"])
    assert [each.verdict for each in decision.analyses[0].comparisons] == ["equivalent", "regressed"]


def test_a_lost_reading_does_not_let_another_metric_decide(tmp_path):
    rows = ["0,old,db,tps,", "0,old,db,memory,512"]
    for n in range(1, 7):
        rows += [f"{n},{arm},db,tps,{tps + n}" for arm, tps in (("old", 900), ("new", 700))]
        rows += [f"{n},{arm},db,memory,{512 + n / 9}" for arm in ("old", "new")]
    assert gated(tmp_path, "round,arm,cell,metric,value", rows).outcome == "regressed"


def test_an_arm_without_any_value_stops_the_gate_and_a_heading_between_rows_does_not(tmp_path):
    rows = [f"{n},{arm},db,{900 + n + len(arm) * n / 9}" for n in range(6) for arm in ("old", "newer")]
    assert gated(tmp_path, "round,arm,cell,value", [",,Databases,", *rows]).passed
    assert gated(tmp_path, "round,arm,cell,value", [*rows, "1,crashed,db,"]).outcome == "inconclusive"
    wide = [",,Databases,,", *(f"{n},one,db,{900 + n},{900 + n * 1.1}" for n in range(6))]
    assert gated(tmp_path, "round,host,test,old,new", wide).passed


def test_one_wild_row_in_each_boot_is_noticed(tmp_path):
    rows = [
        f"{boot},{arm},latency,{(ms + n % 3) * (1000 if (arm, n) == ('old', 0) else 1)}"
        for boot in range(3)
        for arm, ms in (("old", 100), ("new", 120))
        for n in range(250)
    ]
    assert gated(tmp_path, "round,arm,cell,value", rows).outcome == "invalid"


def test_other_codes_for_the_same_letters_are_one_cell_and_one_unit(tmp_path):
    spellings = ["caf\u00e9", "cafe\u0301", "\uff43af\u00e9"] * 2
    rows = [f"{n},{cell},{10 + n / 100},{12 + n / 90}" for n, cell in enumerate(spellings)]
    decision = gated(tmp_path, "round,test,old \uff08min\uff09,new \uff08min\uff09", rows)
    assert [(each.rounds, each.verdict) for each in decision.analyses[0].comparisons] == [(6, "regressed")]
