"""`compare` on tools' files, folders of them, and tables."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from patchlab_analysis import InputError, compare
from tests.evidence.builder import build
from tests.evidence.fio_output import document, job
from tests.readers import outputs

NOISE = (1, 1.004, 0.997, 1.002, 0.995)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def save(tmp_path):
    def save(name, *content, **options):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content[0] if isinstance(content[0], str) else document(*content, **options))
        return name

    return save


@pytest.fixture
def repeats(save):
    def repeats(folder, iops, name="job", **options):
        for number, noise in enumerate(NOISE):
            save(f"{folder}/{name}-{iops}-{number}.json", job(iops * noise, name, **options))
        return folder

    return repeats


def changes(analysis):
    return {each.cell: round(each.change, 3) for each in analysis.comparisons}


def notes(analysis):
    return "\n".join([*analysis.dataset.notes, *analysis.notes])


def version_2(iops, name="job"):
    """fio 2.1 states no options, and gives latency in microseconds."""
    read = {
        "io_bytes": iops * 40,
        "bw": iops * 4,
        "iops": iops,
        "runtime": 10_000,
        "lat": {"mean": 1e6 / iops},
    }
    return {"jobname": name, "error": 0, "read": read, "write": {"bw": 0, "iops": 0}}


def test_two_files_give_the_change_and_advice(patchlab, save):
    files = save("a.json", job(1000)), save("b.json", job(800))
    [found] = json.loads(patchlab("compare", *files, "--json").stdout)["comparisons"]
    expected = {"cell": "job", "metric": "iops", "arm": "after", "low": None, "high": None}
    assert found == found | expected | {"change": pytest.approx(-0.2), "verdict": "inconclusive"}
    result = patchlab("compare", *files)
    assert result.exit_code == 0
    assert "-20.0%" in result.stdout
    assert "about 3 runs of each side" in result.stdout


def test_real_fio_output_in_two_formats_is_one_workload(tmp_path):
    command = [
        "fio",
        "--name=x",
        "--ioengine=null",
        "--size=64m",
        "--rw=randread",
        "--bs=8k",
        "--output-format",
    ]
    # The second is slowed, since two runs this short can agree so well that they count as one run.
    for form, pause in (("json", 0), ("normal", 50)):
        subprocess.run([*command, form, "--output", form, f"--thinktime={pause}us"], check=True)
    [found] = compare("json", "normal").comparisons
    assert (found.cell, found.verdict) == ("x", "inconclusive")


@pytest.mark.parametrize(
    ("iops", "margin", "verdict"),
    [(900, "3", "regressed"), (1100, "3", "improved"), (1001, "3", "equivalent"), (900, "20%", "equivalent")],
)
def test_folders_give_verdicts(patchlab, repeats, iops, margin, verdict):
    result = patchlab("compare", repeats("a", 1000), repeats("b", iops), "--json", "--margin", margin)
    [found] = json.loads(result.stdout)["comparisons"]
    assert (result.exit_code, found["verdict"], found["paired"]) == (0, verdict, False)
    assert found["low"] < iops / 1000 - 1 < found["high"]


def test_the_advice_says_how_many_runs_to_add(save):
    for name, iops in {"a/1": 1000, "a/2": 1030, "b/1": 900, "b/2": 940}.items():
        save(name, job(iops))
    analysis = compare("a", "b")
    assert f"add about {analysis.comparisons[0].more_rounds} more" in notes(analysis)


def test_order_names_and_targets_do_not_matter(save):
    before = save("a.json", job(1000, "one", filename="/dev/a"), job(50, "two", bs=65536, filename="/dev/a"))
    save("b/x.json", job(900, "two", filename="/dev/b"))
    save("b/deeper/a.json", job(100, "one", bs=65536, filename="/dev/b"))
    analysis = compare(before, "b")
    assert changes(analysis) == {"one": -0.1, "two": 1}
    assert "targets differ: /dev/a against /dev/b" in notes(analysis)


def test_names_break_ties_inside_a_file(save):
    before = save("a", job(1000, "fast"), job(100, "slow"), job(5, "old"))
    analysis = compare(before, save("b", job(7, "new"), job(50, "slow"), job(900, "fast")))
    assert changes(analysis) == {"fast": -0.1, "slow": -0.5}
    assert "old (only in a)" in notes(analysis)
    assert "new (only in b)" in notes(analysis)


def test_targets_break_ties_where_names_do_not(save):
    before = save("a", job(1000, "one", filename="x"), job(100, "two", filename="y"))
    after = save("b", job(50, "three", filename="y"), job(900, "four", filename="x"))
    assert changes(compare(before, after)) == {"one": -0.1, "two": -0.5}


def test_two_drives_in_one_folder_are_not_repeats(repeats):
    for folder, fast, slow in (("a", 1000, 100), ("b", 800, 100.01)):
        repeats(folder, fast, filename="nvme")
        repeats(folder, slow, filename="sata")
    assert changes(compare("a", "b")) == {"job (target=nvme)": -0.2, "job (target=sata)": 0}


def test_runs_that_differ_only_in_name_are_repeats(save):
    for number, noise in enumerate(NOISE):
        save(f"a/{number}", job(1000 * noise, f"run{number}"))
        save(f"b/{number}", job(800 * noise, f"run{number}"))
    assert [(each.rounds, each.verdict) for each in compare("a", "b").comparisons] == [(5, "regressed")]


def test_a_copy_is_not_a_repeat(save, tmp_path):
    for folder, iops in (("a", 1000), ("b", 800)):
        text = document(job(iops))
        for number, copy in enumerate([text, text, json.dumps(json.loads(text)), f"$ fio\r\n{text}{text}"]):
            save(f"{folder}/{number}.json", copy)
    analysis = compare("a", "b")
    assert [(each.rounds, each.verdict) for each in analysis.comparisons] == [(1, "inconclusive")]
    assert "b/3.json holds a copy of a run in b/0.json" in notes(analysis)


def test_runs_in_one_file_count_once(save):
    before = save("a", *(job(iops) | {"groupid": iops} for iops in (990, 1000, 1010)))
    analysis = compare(before, save("b", *(job(iops) | {"groupid": iops} for iops in (795, 800, 805))))
    assert (changes(analysis), analysis.comparisons[0].verdict) == ({"job": -0.2}, "inconclusive")
    assert "the 3 runs in a are averaged" in notes(analysis)


def test_a_run_on_both_sides_is_refused(patchlab, repeats):
    shutil.copy(f"{repeats('a', 1000)}/job-1000-2.json", f"{repeats('b', 900)}/copy.json")
    result = patchlab("compare", "a", "b")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Remove it from one side: b/copy.json." in result.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"bs": 8192}, "block_size (4096 against 8192)"),
        ({"rw": "randwrite"}, "read_percent (100 against 0)"),
        ({"direct": None}, "direct (True against False)"),
        ({"rate_iops": 500}, "rate_iops (not set against 500)"),
    ],
)
def test_different_workloads_say_how_and_get_no_verdict(patchlab, repeats, options, expected):
    result = patchlab("compare", repeats("a", 1000), repeats("b", 500, **options), "--json")
    [found] = json.loads(result.stdout)["comparisons"]
    assert (found["verdict"], found["low"]) == ("invalid", None)
    assert expected in found["notes"][0]


def test_a_job_that_changed_among_others_is_invalid_and_explained(save):
    before = save("a", job(1000, "same"), job(100, "deep", iodepth=32) | {"groupid": 1})
    analysis = compare(before, save("b", job(900, "same"), job(50, "deep", iodepth=16) | {"groupid": 1}))
    assert changes(analysis) == {"same": -0.1, "deep": -0.5}
    assert [each.verdict for each in analysis.comparisons] == ["inconclusive", "invalid"]
    assert "queue_depth (32 against 16)" in analysis.comparisons[1].notes[0]


def test_fio_2_against_fio_3_is_no_change(save):
    analysis = compare(save("a", version_2(2000), version="2.1.3"), save("b", job(2000)))
    assert changes(analysis) == {"job": 0}
    assert {each.metric: each.change for each in analysis.secondary}["lat_mean_ns"] == pytest.approx(0)
    assert "fio 2.1.3 against fio 3.33" in notes(analysis)
    assert re.search("could not be checked: .*queue_depth", notes(analysis))


def test_files_without_options_find_their_match_by_name(save):
    before = save("a", version_2(2000, "seq"), version_2(100, "rand"), version="2.1.3")
    after = save("b", job(50, "rand"), job(1800, "seq", rw="read"))
    assert changes(compare(before, after)) == {"seq": -0.1, "rand": -0.5}


def test_foreign_files_in_a_folder_are_skipped_and_named(save, repeats):
    save("a/notes.txt", "Patched on Tuesday.")
    save("a/.gitkeep", "")
    os.truncate(save("a/job.0.0", ""), 2**30)
    save("a/summary.csv", "round,arm,cell,value\n1,old,job,1\n")
    analysis = compare(repeats("a", 1000), repeats("b", 900))
    assert changes(analysis) == {"job": -0.1}
    assert "no known tool: notes.txt, summary.csv." in notes(analysis)
    assert "Skipped a/job.0.0: it is larger" in notes(analysis)


def test_an_empty_file_is_a_lost_run_unless_it_is_a_log_of_errors(save, repeats):
    save("a/0-stderr.log", "")
    save("a/1.err", "")
    assert changes(compare(repeats("a", 1000), repeats("b", 900))) == {"job": -0.1}
    save("a/wrk.out.7", "")
    with pytest.raises(InputError, match=r"wrk\.out\.7: the file is empty"):
        compare("a", "b")


@pytest.mark.parametrize(
    "line",  # As the tools printed them.
    [
        "unable to connect to 127.0.0.1:59709 Connection refused",
        'pgbench: error: connection to server at "127.0.0.1", port 59709 failed: Connection refused',
        "Could not connect to Redis at 127.0.0.1:59709: Connection refused",
    ],
)
def test_a_run_that_found_no_server_is_not_passed_over(save, repeats, line):
    save("b/6.txt", f"{line}\n")
    with pytest.raises(InputError, match=r"6\.txt: the run failed"):
        compare(repeats("a", 1000), repeats("b", 1000))


def test_speculation_control_files_show_what_differed(save, repeats):
    text = "BTIHardwarePresent : False\nBTIWindowsSupportEnabled : False\n"
    text += "KVAShadowRequired : True\nKVAShadowWindowsSupportEnabled : {}\n"
    files = save("a/state.txt", text.format(False)), save("b/state.txt", text.format(True))
    for sides in (files, (repeats("a", 1000), repeats("b", 900))):
        found = notes(compare(*sides))
        assert "KVAShadowWindowsSupportEnabled was False, and is now True" in found
        assert "KVAShadowRequired" not in found


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (document(job(0)), "zero"),
        (document(job(-5)), "negative"),
        (document(job(9))[:700], "truncated"),
        (document(job(9) | {"error": 5}), "error 5"),
        ("", "empty"),
    ],
    ids=["zero", "negative", "truncated", "failed", "empty"],
)
def test_a_bad_file_stops_the_comparison_and_is_named(patchlab, save, repeats, content, cause):
    save("b/bad.json", content)
    result = patchlab("compare", repeats("a", 1000), repeats("b", 900), "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "b/bad.json" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("one.json", "Give the other too"),
        ("junk", "Give the other too"),
        ("one.json missing", "missing: No such file"),
        ("one.json junk", "no output of a known tool, only notes.txt"),
        ("one.json others.json", "no workload in common"),
        ("one.json runs", "would be mixed up"),
        ("table.csv", "--baseline ARM"),
        ("table.csv table.csv", "a table holds both sides"),
        ("one.json one.json --baseline old", "the first is the baseline"),
        ("one.json one.json --margin -1", "at least 0"),
    ],
)
def test_a_misuse_says_what_to_do(patchlab, save, arguments, expected):
    save("one.json", job(1000))
    save("others.json", job(10, bs=512), job(10, bs=1024))
    save("junk/notes.txt", "Patched on Tuesday.")
    save("table.csv", "round,arm,cell,value\n1,old,x,1\n1,new,x,2\n")
    build("runs/first", rounds=1, seal=False)
    result = patchlab("compare", *arguments.split())
    assert result.exit_code == 2
    assert expected in result.stderr


def test_a_table_is_paired_by_round(patchlab, save):
    rows = [f"{n},old,x,{100 * n}\n{n},new,x,{90 * n * noise}\n" for n, noise in enumerate(NOISE, 1)]
    table = save("table.csv", "round,arm,cell,value\n" + "".join(rows))
    [found] = json.loads(patchlab("compare", table, "--baseline", "old", "--json").stdout)["comparisons"]
    assert (found["arm"], found["verdict"], found["paired"]) == ("new", "regressed", True)
    with pytest.raises(InputError, match="margin"):
        compare(table, baseline="old", margin=3)


@pytest.mark.slow
def test_a_report_leaves_json_alone_on_standard_output(patchlab, repeats, tmp_path):
    result = patchlab("compare", repeats("a", 1000), repeats("b", 900), "--json", "--report", "out")
    assert json.loads(result.stdout)["headline"] in html.unescape((tmp_path / "out/report.html").read_text())


def test_one_run_in_two_formats_counts_once(save):
    for side, iops in (("old", 1000), ("new", 800)):
        save(f"{side}/a.terse", outputs.fio_terse(kib=40 * iops))
        save(f"{side}/b.json", outputs.fio_json(outputs.job(read=outputs.flow(iops))))
    found = compare("old", "new")
    (each,) = found.comparisons
    assert (each.rounds, round(each.change, 3), each.low) == (1, -0.2, None)
    assert "old/a.terse holds a run of old/b.json in another format" in notes(found)


def test_different_runs_in_two_formats_are_repeats(save):
    for side, iops in (("old", 1000), ("new", 800)):
        save(f"{side}/a.terse", outputs.fio_terse(kib=40 * iops + 40))
        save(f"{side}/b.json", outputs.fio_json(outputs.job(read=outputs.flow(iops))))
    assert compare("old", "new").comparisons[0].rounds == 2
