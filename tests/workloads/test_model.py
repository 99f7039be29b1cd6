import jsonschema
import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

from patchlab.workloads.model import Workload
from patchlab_analysis.errors import InputError

EVERY_KIND = [
    "{pattern: random, block_size: 4k, read: 100%, queue_depth: 1, threads: 1, runtime: 5s}",
    "{queue_depth: [1, 2], read: [0, 70%], score: {queue_depth: [1, 2]}, exclude: [{read: 0}]}",
    "{bursts: {size: 128M}, search: {threads: 1}, telemetry: [on, off], completion: polled}",
    "{kind: cpu, test: [hashing, syscall], threads: [1, all]}",
    "{kind: application, test: sqlite}",
    "{kind: trace, file: sqlite}",
    "{kind: fio, file: my.fio, job: a}",
    "{kind: command, command: [sleep, '1'], figure: {regex: '(.*)'}}",
]


@pytest.mark.parametrize("text", EVERY_KIND)
def test_a_workload_fits_the_schema_and_survives_being_dumped(bench, text):
    adapter, workload = TypeAdapter(Workload), bench.parse(text)
    dumped = adapter.dump_python(workload, mode="json", by_alias=True)
    assert bench.parse(dumped) == workload
    for form in (yaml.safe_load(text), dumped):
        assert jsonschema.Draft202012Validator(adapter.json_schema()).is_valid(form)


@pytest.mark.parametrize(
    ("text", "location", "message"),
    [
        ("{queue_depth: [1, 0]}", ("queue_depth", 1), "greater than 0"),
        ("{queue_depth: yes}", ("queue_depth", 0), "not a switch"),
        ("{queue_depth: []}", ("queue_depth",), "empty"),
        ("{block_size: [4k, 4096]}", ("block_size",), "twice"),
        ("{block_size: 4}", ("block_size", 0), "write 4k"),
        ("{read: 0.7}", ("read", 0), "write 70%"),
        ("{blocksize: 4k}", ("blocksize",), "Extra"),
        ("{runtime: 0s}", ("runtime",), "greater than 0"),
        ("{bursts: {size: 1M, duty: 0}}", ("bursts", "duty"), "greater than 0"),
        ("{exclude: [{}]}", ("exclude", 0), "at least one"),
        ("{bursts: {size: 1M}, runtime: 1s}", (), "neither"),
        ("{bytes: 1M, warmup: 1s}", (), "warmup"),
        ("{bytes: 4k, threads: 2}", (), "one block for each thread"),
        ("{search: {}, threads: 4}", (), "chooses"),
        ("{score: {queue_depth: [1, 2]}}", (), "queue_depth 2"),
        ("{kind: comand}", ("kind",), "Did you mean command?"),
        ("{test: hashing}", ("test",), "application or cpu"),
        ("{kind: cpu, test: hashing, threads: many}", ("threads", 0), "`all`"),
        ("{kind: command, command: [echo, yes]}", ("command",), "quote"),
        ("{kind: command, command: x, figure: {regex: '('}}", ("figure", "regex"), "regular expression"),
        ("{kind: command, command: x, figure: {regex: a}}", ("figure", "regex"), "exactly one"),
        ("{kind: command, command: x, figure: {xml: /a}}", ("figure", "xml"), "not a path"),
        ("{kind: command, command: x, figure: {xml: a, file: ../x}}", ("figure", "file"), "plain file"),
        ("4k", (), "mapping"),
    ],
)
def test_a_mistake_is_reported_once_at_its_key(bench, text, location, message):
    with pytest.raises(ValidationError) as caught:
        bench.parse(text)
    (error,) = caught.value.errors()
    assert error["loc"] == location
    assert message in error["msg"]


def test_lists_make_a_matrix_for_each_tool_less_its_exclusions(bench):
    loads = bench.loads(
        "{pattern: [random, sequential], block_size: [4k, 64k], read: [100, 70, 0], exclude: ["
        "{pattern: random, block_size: 64k}, {pattern: sequential, block_size: 4k},"
        "{pattern: sequential, read: [70, 0]}]}",
        ["fio", "diskspd"],
    )
    points = [
        ("w-random-4k-read", "iops", False),
        ("w-random-4k-read70", "iops", True),
        ("w-random-4k-write", "iops", True),
        ("w-sequential-64k-read", "bytes_per_s", False),
    ]
    assert [(load.name, load.metric, load.writes) for load in loads] == points * 2
    assert [load.tool for load in loads] == ["fio"] * 4 + ["diskspd"] * 4


def test_a_score_names_its_parts(bench):
    loads = bench.loads("{read: [100, 0], queue_depth: [1, 2, 4, 8], score: {queue_depth: [1, 2, 4]}}")
    assert [load.name for load in loads if load.parts] == ["w-read-score", "w-write-score"]
    record = loads[-1].record("ssd")
    assert record.parts == ["ssd/w-write-qd1/fio", "ssd/w-write-qd2/fio", "ssd/w-write-qd4/fio"]
    assert "queue_depth" not in record.parameters


def test_a_search_is_one_cell_with_candidates(bench):
    (load,) = bench.loads(
        "{search: {threads: [1, 8], queue_depth: [1, 16]}, exclude: [{threads: 8, queue_depth: 1}]}"
    )
    record = load.record("ssd")
    assert record.candidates == ["t1-qd1", "t1-qd16", "t8-qd16"]
    assert not {"threads", "queue_depth"} & record.parameters.keys()
    assert load.candidates["t1-qd16"].workload.queue_depth == [16]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{exclude: [{read: 100}]}", "leaves nothing"),
        ("{threads: [1, 2], score: {threads: [1, 2]}, exclude: [{threads: 2}]}", "needs w-t2"),
        ("{pattern: [random, sequential], score: {pattern: [random, sequential]}}", "unlike figures"),
    ],
)
def test_a_matrix_that_contradicts_itself_is_refused(bench, text, message):
    with pytest.raises(InputError, match=message):
        bench.loads(text)


def test_cpu_cells_have_no_device(bench):
    loads = bench.loads("{kind: cpu, test: [hashing, syscall], threads: [1, all]}")
    assert [load.record("ssd").id for load in loads] == [
        "w-hashing-t1/openssl",
        "w-hashing-all/openssl",
        "w-syscall-t1/perf",
        "w-syscall-all/perf",
    ]
