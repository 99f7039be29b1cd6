import io
import zipfile

import openpyxl
import pytest

import patchlab_analysis as api
from patchlab_analysis import direction, readers
from patchlab_analysis.dataset import Metric, Sample
from patchlab_analysis.errors import InputError
from tests.readers.outputs import TABLE, fio_json, values


def table(delimiter, *cells):
    rows = [("round", "arm", "cell", "value"), *((str(n), "a", "disk", cell) for n, cell in enumerate(cells))]
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "sep=;\r\nAIDA64;;;\r\n;;;\r\nRound;ARM;Cell;Value\n1;before;disk;1234,5\n1;after;disk;987,25",
        "value\tcell\t arm \tround\t\n1.234,50\tdisk\tbefore\t1.0\t\n\n987,25\tdisk\tafter \t1.0\t\n",
        '"round","arm","cell","value"\n"1","before","disk","1,234.5"\n# hot\n1, after, disk, 9.8725E+02\n',
        "|round|arm|cell|value|\n|---|---|---|--:|\n|1|before|disk|1\u202f234,5|\n|1|after|disk|987,25|\n",
        TABLE.replace("1,after", "round,arm,cell,value\n1,after"),
    ],
    ids=["plain", "semicolons", "tabs", "quotes", "markdown", "joined"],
)
def test_ways_to_save_one_table(saved, text):
    assert readers.is_table(saved(text))
    dataset = readers.read_table(saved(text), "Before")
    assert dataset.design.baseline == "before"
    assert dataset.samples == [
        Sample("", 1, "before", "disk", "value", 1234.5),
        Sample("", 1, "after", "disk", "value", 987.25),
    ]


def test_optional_columns(saved):
    text = "host,arm,cell,metric,better,unit,value,remark\n"
    text += "h1,a,ram,latency,Lower,ns,60,\nh2,b,ram,latency,,,62,hot\n"
    dataset = readers.read_table(saved(text + "h1,a,ram,copy,,,40,\nh1,b,ram,copy,,,,\n"), "a")
    assert (dataset.hosts, dataset.cells["ram"].primary) == (["h1", "h2"], "latency")
    assert dataset.cells["ram"].metrics == {"latency": Metric("ns", "lower"), "copy": Metric("", "higher")}
    assert {sample.round for sample in dataset.samples} == {None}
    assert dataset.notes[:2] == ["left out for want of a value: line 5", "columns not used: remark"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (table(",", "1.234", "987"), [1.234, 987]),
        (table(";", "1,234", "2"), [1.234, 2]),
        (table(";", "1.234", "987,5"), [1234, 987.5]),
        (table("\t", "1,234", "987.5"), [1234, 987.5]),
        (table("\t", "1,234", "0,987"), [1.234, 0.987]),
        (table("\t", "1.234", "1.234.567"), [1234, 1_234_567]),
        (table(";", "1.234", "1096.633"), [1.234, 1096.633]),
        (table(";", "1.234", "0.987"), [1.234, 0.987]),
        (table(",", "1'234.5", '"12,34,567"'), [1234.5, 1_234_567]),
    ],
)
def test_the_column_settles_its_decimal_mark(read, text, expected):
    assert [values(result)["value"] for result in read(text)] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("\t", "5", "1,234"), "line 3: the value 1,234 may mean 1.234 or 1234: write 1234 without"),
        (table(",", '"1,234"'), "line 2: the value 1,234 may mean"),
        (table(";", "1.234"), "line 2: the value 1.234 may mean"),
        (table(";", "990", "1,020"), "line 3: the value 1,020 may mean"),
        (table(";", "1.5", "2,5", "1,020"), "line 4: the value 1,020 may mean"),
        (table(",", "12,5"), "line 2 has more fields than the header"),
        (table(",", "NaN"), "line 2: the value 'NaN' is not a number"),
        (table(",", "5 MB/s"), "is not a number"),
        (table(",", "0"), "line 2: the value 0 is zero"),
        (table(",", "-3"), "line 2: the value -3 is negative"),
        (table(","), "no values"),
        (TABLE + "2,after", "line 4 has too few fields"),
        (TABLE + "2,,disk,5", "line 4 has no arm"),
        (TABLE + "2.5,after,disk,5", "line 4: the round '2.5' is not a whole number"),
        (TABLE.replace("value", "score"), "line 1: the header has no 'value' column"),
        (TABLE.replace("value", "value,value"), "two 'value' columns"),
        ("arm,cell,value,better\na,x,1,less\n", "line 2: better is 'less'"),
        (
            "arm,cell,value,better\na,x,1,lower\nb,x,1,higher\n",
            "line 3: better is 'higher', but 'lower' on line 2",
        ),
    ],
)
def test_refusals(refusal, text, cause):
    assert cause in refusal(text)


def test_an_arm_typed_in_two_cases_is_one_arm(saved):
    dataset = readers.read_table(saved(TABLE + "2,After,disk,5"), "before")
    assert list(dataset.design.arms) == ["before", "after"]
    assert dataset.notes[0] == "the arm 'After' was read as 'after'"


def test_an_unknown_baseline(saved):
    with pytest.raises(InputError, match="'stock' is not an arm of the table, which has 'before', 'after'"):
        readers.read_table(saved(TABLE), "stock")


def test_a_table_is_not_a_run(saved):
    with pytest.raises(readers.ForeignFileError, match="a results table"):
        readers.read(saved(TABLE))
    assert not readers.is_table(saved(fio_json()))


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected", "role"),
    [
        (",", ('"41,250"', '"40,980"'), [41250, 40980], "group digits"),
        ("\t", ("1.234", "1.334"), [1.234, 1.334], "be the decimal mark"),
        (";", ("41.250", "40.980"), [41250, 40980], "group digits"),
    ],
)
def test_a_doubt_that_changes_no_ratio_is_only_noted(read, delimiter, cells, expected, role):
    rows = [("arm", "cell", "value"), ("a", "x", cells[0]), ("b", "x", cells[1])]
    results = read("\n".join(map(delimiter.join, rows)))
    assert [values(result)["value"] for result in results] == expected
    assert f"was taken to {role}" in results[0].notes[0]


def test_a_doubt_that_changes_a_ratio_is_refused(refusal):
    assert "1.020 may mean" in refusal("arm\tcell\tvalue\na\tx\t990\nb\tx\t1.020\nc\tx\t1.030\n")


def test_a_remark_under_the_table_is_left_out_and_named(read):
    results = read(TABLE + ",,,\nMeasured on the spare rig,,,\n")
    assert (len(results), results[0].notes[0]) == (2, "left out for want of a value: line 5")


def test_a_count_is_no_comment(saved):
    table = readers.read_table(saved("test,a,b\n# requests,1,2\n"), "a")
    assert list(table.cells) == ["# requests"]
    assert "not a comment, since values stand beside it: '# requests'" in table.notes[0]


def test_a_cell_typed_in_two_cases_is_one_cell(saved):
    assert list(readers.read_table(saved(TABLE + "2,after,DISK,5"), "before").cells) == ["disk"]


def test_steps_of_a_sweep_are_cells(saved):
    text = "arm,cell,threads,value\na,disk,1,10\nb,disk,1,11\na,disk,8,80\nb,disk,8,70\n"
    assert list(readers.read_table(saved(text), "a").cells) == ["disk threads=1", "disk threads=8"]


@pytest.mark.parametrize(
    "text",
    [
        "round,cell,before,after\n1,disk,1234.5,987.25\n",
        "Title;;\n\nRun;Test;Before;after;Change %\n1;disk;1234,5;987,25;-20\nMean;;1234;987;\n",
        "| benchmark | # | before | after | notes |\n|-|-|-|-|-|\n| disk | 1 | 1234.5 | 987.25 | hot |\n",
        "round,cell,before,after,by\n1,disk,1234.5,987.25,rig 2\n# 2,disk,1,2\n# on Monday, again, cold\n",
    ],
)
def test_wide_tables(saved, text):
    assert readers.is_table(saved(text))
    found = [
        (s.round, s.arm.lower(), s.cell, s.value) for s in readers.read_table(saved(text), "before").samples
    ]
    assert found == [(1, "before", "disk", 1234.5), (1, "after", "disk", 987.25)]


def test_a_wide_table_is_known_by_its_baseline_and_has_units_in_its_header(saved):
    dataset = readers.read_table(saved("stock (ms),patched (ms),tuned (ms)\n1,2,3\n2,,4\n"), "stock")
    assert list(dataset.design.arms) == ["stock", "patched", "tuned"]
    assert (dataset.cells["result"].metrics, len(dataset.samples)) == ({"value": Metric("ms", "lower")}, 5)


@pytest.mark.parametrize("header", ["stock,p1,{}", "{},stock,p1"])
@pytest.mark.parametrize("cells", [("50", "fail", "fail"), ("n/a", "Timeout", "crashed")])
def test_an_arm_that_often_fails_is_not_passed_over(saved, header, cells):
    row = header.replace("stock", "100").replace("p1", "101")
    with pytest.raises(InputError, match="is not a number"):
        readers.read_table(saved("\n".join([header.format("p2"), *map(row.format, cells)])), "stock")


def test_an_arm_with_units_in_its_values_is_not_passed_over(saved):
    with pytest.raises(InputError, match="give a number without a unit"):
        readers.read_table(saved("stock,p1,p2\n100,101,50ms\n"), "stock")


@pytest.mark.parametrize(("arm", "value"), [("p2", ""), ("change-4711", "50")])
def test_the_gate_judges_every_arm_of_a_wide_table(saved, arm, value):
    rows = [f"{n},{100 + n / 10},{100 + n / 9},{value}" for n in range(1, 7)]
    found = api.compare(saved("\n".join([f"round,stock,p1,{arm}", *rows])), baseline="stock")
    assert api.gate(found).outcome == ("regressed" if value else "inconclusive")


@pytest.mark.parametrize(
    ("better", "endings"),
    [("lower", [" ms", "_latency", " boot time"]), ("higher", ["_ops_per_sec", " ops per ms", "_mb_sec"])],
)
def test_the_arms_headings_may_name_a_time(saved, better, endings):
    for ending in endings:
        dataset = readers.read_table(saved(f"old{ending},new{ending}\n1,2\n"), f"old{ending}")
        assert dataset.cells["result"].metrics["value"].better == better, ending


@pytest.mark.parametrize(
    "column",
    ["status,,failed", "Status,-,-", "error,,", "RAM,16GB,16GB", "rig,9fa31bc,12345ab", "seen,,2 retries"],
)
def test_a_remark_beside_the_arms_is_no_arm(saved, column):
    text = "round,a,b,{}\n1,1,2,{}\n2,1,2,{}\n".format(*column.split(","))
    assert list(readers.read_table(saved(text), "a").design.arms) == ["a", "b"]


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


ROWS = [
    ["My results"],
    [],
    ["Round", "Arm", "Cell", "Value"],
    [1, "a", "disk", 1.234],
    [1.0, "b", "disk", "12,5"],
]


def test_a_workbook(saved):
    dataset = readers.read_table(saved(workbook(notes=[["Hello"]], data=ROWS)), "a")
    assert [(sample.round, sample.value) for sample in dataset.samples] == [(1, 1.234), (1, 12.5)]


def test_workbooks_that_are_refused(refusal):
    assert "the sheets one, two each hold a table" in refusal(workbook(one=ROWS, two=ROWS))
    assert "no sheet has the columns" in refusal(workbook(notes=[["Hello"]]))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("xl/workbook.xml", "<")
    assert "the workbook is damaged" in refusal(file.getvalue())


@pytest.mark.parametrize(
    ("better", "units", "names"),
    [
        (
            "lower",
            [
                "ms",
                "µs",
                "Seconds",
                "ns/op",
                "ms per frame",
                "cycles",
                "min",
                "sec.",
                "ms (lower is better)",
                "Seconds, Fewer Is Better",
            ],
            [
                "lat_p99_ns",
                "boot time",
                "compileTime",
                "Time to first byte",
                "latency at 100 rps",
                "real_time_ns",
                *["Boot time (s)", "Boot time (cold)", "compile (s)", "time_s", "ns/op"],
                *["Handbrake (lower is better)", "request_sec", "copy 1 GB sec", "latency (1000 req/s)"],
                *["lat-10k-qps", "low-latency delay", "speed test time at 4k (ms)", "latency (ms/op)"],
                *["elapsed_queries_sec", "time_per_gb_sec", "10k_requests_sec", "tpch-queries-sec"],
                *["10k_rps_under_load_latency_ms", "p99 latency (at max req/s)", "latency (ms/s)"],
                *["low-latency-10k-rps", "Score (lower = better)", "lower_better", "LowerIsBetter"],
                *["wall_s", "Build (min)", "kernel compile [h]"],
            ],
        ),
        (
            "higher",
            ["MB/s", "IOPS", "req/sec", "Requests Per Second", "tps", "fps", "%", "MB"],
            [
                "events_per_s",
                "requests per second",
                "Time Spy",
                "uptime score",
                "items",
                "plateau",
                "platform",
                *["disk(s)", "IOPS (min)", "Score (min)", "Time Spy (extreme)", "req_s", "s"],
                *[
                    "low-latency throughput",
                    "Low latency IOPS",
                    "TPS at 10ms latency",
                    "requests_sec",
                    "MB_sec",
                ],
                *["latency-profile throughput (MB/s)", "Battery runtime (higher is better)"],
                *["Throughput (sec)", "rows_sec"],
                *["builds_h", "build/s"],
                *["Geekbench score (min)", "Battery life (hours)", "requests in 10 seconds (total)"],
            ],
        ),
    ],
)
def test_directions(better, units, names):
    assert [unit for unit in units if direction.assume(unit)[0] != better] == []
    assert [name for name in names if direction.assume("", name)[0] != better] == []


def test_what_a_cell_says_of_its_direction_does_not_overrule_a_metrics_own_unit():
    assert direction.assume("ms", "p99", "nginx (more is better)")[0] == "lower"
    assert direction.assume("", "p99", "nginx (less is better)")[0] == "lower"
    assert direction.assume("h", "battery (more is better)")[0] == "higher"


@pytest.mark.parametrize(
    "layout",
    [
        "round,cell,before,after,{}\n{},{},1,2,{}",
        "round,cell,arm,value,{}\n{0},{1},before,1,{2}\n{0},{1},after,1,{2}",
    ],
)
@pytest.mark.parametrize(
    ("column", "words", "cells"),
    [
        ("mode", ["read", "write"], None),
        ("state", ["warm", "warm", "cold", "cold"], None),
        ("tag", ["4k", "512"], None),
        ("tag", ["fsync", ""], None),
        ("test", ["read", "write"], 3),
        ("notes", ["read", "write"], 2),
        ("order", ["AB", "BA"], 2),
        ("mode", ["read", "Read"], 2),
        ("log", ["a{}.log", "b{}.log"], 2),
    ],
)
def test_rows_that_may_be_of_different_tests_are_not_averaged(saved, layout, column, words, cells):
    header, _, row = layout.partition("\n")
    rows = [row.format(number, "disk", word.format(number)) for word in words for number in range(1, 300)]
    rows += [row.format(number, "cpu", "") for number in range(1, 900)]
    file = saved("\n".join([header.format(column), *rows]))
    if cells:
        assert len(readers.read_table(file, "before").cells) == cells
    else:
        with pytest.raises(InputError, match=f"differ in the column '{column}'"):
            readers.read_table(file, "before")


@pytest.mark.parametrize(
    ("column", "cells"),
    [("stddev", 1), ("std dev", 1), ("improvement", 1), ("timestamp", 1), ("concurrency", 2)],
)
def test_usual_columns_of_numbers_are_no_arms(saved, column, cells):
    dataset = readers.read_table(saved(f"round,before,after,{column}\n1,10,11,1\n1,10,11,8\n"), "before")
    assert (list(dataset.design.arms), len(dataset.cells)) == (["before", "after"], cells)


def test_numbers_that_count_a_rounds_repeats_are_passed_over(saved):
    rows = [f"{number},{arm},x,1,{rep}" for number in (1, 2, 3) for arm in "ab" for rep in (1, 2)]
    assert len(readers.read_table(saved("\n".join(["round,arm,cell,value,rep", *rows])), "a").cells) == 1


def test_an_arms_name_may_begin_like_such_a_column(saved):
    dataset = readers.read_table(saved("round,before,after,timestamp off\n1,10,11,7\n"), "before")
    assert "timestamp off" in dataset.design.arms
