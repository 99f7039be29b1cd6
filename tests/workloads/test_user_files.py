"""Users' traces and job files, run by real fio beside a decoy that they name."""

import re

import pytest

from patchlab.workloads.kind import UnsupportedError
from patchlab_analysis.archive import corrections, figures
from patchlab_analysis.errors import InputError
from patchlab_analysis.measurement import measure

TRACE, JOB_FILE = "{kind: trace, file: my file}", "{kind: fio, file: my file}"


@pytest.fixture
def decoy(bench):
    file = bench.root / "decoy"
    file.write_bytes(bytes(2**16))
    yield file
    assert file.read_bytes() == bytes(2**16)


def save(bench, text, encoding="utf-8"):
    (bench.root / "my file").write_bytes(text.encode(encoding))


def test_a_trace_lands_on_the_target_with_a_region_for_each_file(bench, decoy):
    lines = [
        f"{decoy} add",
        f"{decoy} open",
        f"{decoy} write 4096 4096",
        "a b write 0 4096",
        f"{decoy} sync 0 0",
    ]
    save(bench, "\n".join(["fio version 2 iolog", *lines]))
    bench.measure(TRACE)
    now = bench.file.read_bytes()
    changed = [at for at in range(0, len(now), 4096) if now[at : at + 4096] != bench.content[at : at + 4096]]
    assert changed == [4096, 2**20]


@pytest.mark.parametrize(
    "text",
    [
        "fio version 2 iolog\nf read 0 4096\nf wait 100000 0\nf read 8192 4096\n",
        "fio version 3 iolog\n5000000 f read 0 4096\n5100000 f read 8192 4096\n",
    ],
)
def test_recorded_timing_keeps_the_pauses(bench, text):
    save(bench, text)
    result = bench.measure("{kind: trace, file: my file, timing: recorded, writes: off}")
    assert result.primary == "lat_mean_ns"
    assert bench.report()["read"]["total_ios"] == 2
    assert bench.report()["read"]["runtime"] >= 99
    assert "--readonly" in bench.job(TRACE).argv


@pytest.mark.parametrize(
    ("version", "options", "is_refused"),
    [
        ("3.33", "timing: recorded, queue_depth: 8", True),
        ("3.4-12-g1a", "timing: recorded, queue_depth: 2", True),
        ("3.36", "timing: recorded, queue_depth: 8", False),
        ("3.33", "timing: recorded", False),
        ("3.33", "queue_depth: 8", False),
        ("3.36", "timing: recorded, metric: cpu_per_io_ns", True),
        ("3.33", "timing: recorded, metric: cpu_per_io_ns", False),
    ],
)
def test_a_figure_that_holds_a_traces_pauses_does_not_count(bench, monkeypatch, version, options, is_refused):
    save(bench, "fio version 3 iolog\n" + "".join(f"{1000 * n} f read {4096 * n} 4096\n" for n in range(20)))
    (load,) = bench.loads(f"{{kind: trace, file: my file, {options}}}")
    bench.run(load.job(bench.setting))
    output, cell = bench.raw / "run-1.out", load.record("disk")
    output.write_text(re.sub('"fio-[^"]*"', f'"fio-{version}"', output.read_text()))
    monkeypatch.setattr(figures, "raw_folder", lambda *_: bench.raw)
    found = figures.BootFigures(bench.root, [cell], [])
    assert (cell.id in found.figures, (cell.id, corrections.PAUSES) in found.mended) == (
        not is_refused,
        is_refused,
    )


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("timing: recorded, metric: bytes_per_s", 1),
        ("timing: recorded, metric: lat_p99_ns", 0),
        ("metric: iops", 0),
    ],
)
def test_a_rate_that_the_trace_sets_is_doubted(bench, options, count):
    assert len(bench.parse(f"{{kind: trace, file: sqlite, {options}}}").doubts("w")) == count


@pytest.mark.slow
def test_the_bundled_trace_is_replayed_whole(bench):
    text = "{kind: trace, file: sqlite, repeat: 2}"
    bench.measure(text)
    assert [bench.report(run)["read"]["total_ios"] for run in (1, 2)] == [1294, 1294]
    assert 2 * bench.report()["write"]["io_bytes"] == bench.job(text).bytes_written(10**9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,4096,read", "not a fio I/O log"),
        ("fio version 2 iolog\nf add\nf open", "neither reads nor writes"),
        ("fio version 2 iolog\n\nf read -1 4096", "my file:3: not a line"),
        ("fio version 3 iolog\nf read 0 4096", "my file:2: not a line"),
        ("fio version 2 iolog\nf read 4096", "needs a length"),
        ("fio version 2 iolog\nf read 100 4096", "direct: off"),
        ("fio version 2 iolog\nf write 0 4096", "writes: off"),
    ],
)
def test_a_faulty_trace_is_an_error_not_a_cell_left_out(bench, text, message):
    save(bench, text)
    with pytest.raises(InputError, match=message) as caught:
        bench.job("{kind: trace, file: my file, writes: off}")
    assert not isinstance(caught.value, UnsupportedError)


def test_a_job_file_writes_to_the_target_and_nowhere_that_it_names(bench, decoy):
    save(
        bench,
        f"[global]\ndirectory={bench.root}\nrw=write\n[{{{{ 7*7 }}}} job] ; note\nfilename={decoy}\n"
        f"size=64k\nwrite_iolog={decoy}\nunlink=1\n[other]\nname={decoy}\nsize=32k\n",
    )
    assert bench.measure(JOB_FILE).figures["iops"].value > 0
    assert bench.report()["write"]["io_bytes"] == bench.job(JOB_FILE).bytes_written(10**9) == 96 * 1024
    assert not bench.untouched


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("opendir=decoy", "opens other files"),
        ("replay_redirect=decoy", "opens other files"),
        ("mem=mmap:decoy", "opens other files"),
        ("read_iolog=decoy", "kind: trace"),
        ("exec_prerun=decoy", "starts a program"),
        ("exec_of_a_later_fio=decoy", "starts a program"),
        ("profile=tiobench", "starts a program"),
        ("ioscheduler=none", "the host's settings"),
        ("ignore_error=EIO", "failed I/O as done"),
        ("of_a_later_fio=../decoy", "could name another file"),
        ("include other.fio", "Put its lines here"),
        ("${KEY}=decoy", "not the name of an option"),
        ("size=1.5g", "stops reading 1.5g at the point"),
        ("filename=/dev/sda:/dev/sdb", "a cell has one device"),
        ("filename=one\n[b]\nfilename=two", "needs a plain `size`"),
        ("size=1m\nnrfiles=4", "writes: off"),
        ("Filename=decoy", "Did you mean filename"),
        ("size=${SIZE}", "plain value"),
        ("buffer_pattern='decoy'", "plain value"),
        ("ioengine=external:decoy", "is not one that"),
        ("ioengine=filedelete", "is not one that"),
        ("iodepth=32", "psync ignores iodepth=32"),
        ("rw=randomread", "my file:2: 'randomread' is no kind of I/O"),
        ("ioengine=io_uring\nhipri", "needs `direct`"),
        ("rw=randtrim", "writes: off"),
        ("[b]\nioengine=io_uring\nhipri", "every job"),
        ("runtime=2h", "longer than the workload's `timeout`"),
    ],
)
def test_a_job_file_that_could_reach_further_or_mislead_is_refused(bench, line, message):
    save(bench, f"[a]\n{line}\n")
    with pytest.raises(InputError, match=message):
        bench.job("{kind: fio, file: my file, writes: off}")


@pytest.mark.parametrize(
    "lines",
    [
        "size=9M",
        "size=0x900000",
        "size=(3*3m)",
        "size=3M\nnumjobs=3",
        "offset=1M\nsize=8M",
        "size=3M\nnumjobs=3\noffset_increment=3M",
    ],
)
def test_a_job_file_must_fit_a_test_file(bench, lines):
    save(bench, f"[a]\n{lines}\n")
    with pytest.raises(UnsupportedError, match="covers 9M, and the test file has 8M"):
        bench.job(JOB_FILE)
    assert bench.job(JOB_FILE, size=9 * 2**20) == bench.job(JOB_FILE, raw=True)


def test_what_would_be_killed_at_its_timeout_is_refused(bench):
    save(bench, "fio version 3 iolog\n1 f read 0 4096\n2000000001 f read 0 4096\n")
    with pytest.raises(InputError, match="lasts 4000 s, and the `timeout` is 3600 s"):
        bench.job("{kind: trace, file: my file, timing: recorded, repeat: 2}")
    with pytest.raises(ValueError, match="killed at its `timeout` of 3600 s"):
        bench.parse("{kind: command, command: x, runtime: 2h}")


def test_a_named_job_runs_alone_and_read_only(bench):
    save(bench, "[global]\nbs=8k\n[a]\nrw=write\n[global]\nsize=64k\n[b]\nstonewall\nrw=randread\n")
    assert bench.measure("{kind: fio, file: my file, job: b}").parameters["block_size"] == 8192
    assert "--readonly" in bench.job("{kind: fio, file: my file, job: b}").argv
    assert bench.untouched
    with pytest.raises(InputError, match=r"no job \[c\]. It has: a, b"):
        bench.job("{kind: fio, file: my file, job: c}")


@pytest.mark.parametrize(
    ("workload", "text"), [(TRACE, "fio version 2 iolog\nf read 0 4096\n"), (JOB_FILE, "[a]\nrw = read\n")]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_job(bench, workload, text, encoding):
    save(bench, text)
    plain = bench.job(workload)
    save(bench, text.replace("\n", " \r\n\r\n"), encoding)
    assert bench.job(workload) == plain


@pytest.mark.parametrize("workload", [TRACE, JOB_FILE, "{kind: command, command: x, files: [my file]}"])
def test_a_missing_file_is_named(bench, workload):
    with pytest.raises(InputError, match=r"my file: [Nn]o such file"):
        bench.job(workload)


def test_a_trace_that_is_out_of_order_keeps_its_length(bench):
    save(
        bench,
        "fio version 3 iolog\n100 f read 0 512\n200000 f read 0 512\n1 f read 0 512\n400000 f read 0 512",
    )
    lines = bench.job("{kind: trace, file: my file, timing: recorded}").files["trace.iolog"].splitlines()
    assert [int(line.split()[0]) for line in lines[3:-1]] == [1, 199901, 199901, 399901]


def written(bench):
    """The mebibytes of the target that have changed."""
    now = bench.file.read_bytes()
    return [n for n in range(8) if now[n << 20 : n + 1 << 20] != bench.content[n << 20 : n + 1 << 20]]


@pytest.mark.parametrize(
    ("text", "mebibytes"),
    [
        ("[a]\nnumjobs=3\ndirectory=data", [0, 1, 2]),
        ("[a]\nnumjobs=3\nfilename=shared", [0]),
        ("[a]\nnumjobs=3\nfilename_format=shared.$filenum", [0]),
        ("[a]\n[b]\noffset=1m\n[c]\nrw=read\n[d]", [0, 2, 4]),
        ("[a]\nfilename=x\n[b]\nfilename=y\n[c]\nfilename=x", [0, 1]),
    ],
)
def test_own_files_stay_apart_and_shared_ones_shared(bench, text, mebibytes):
    save(bench, f"[global]\nrw=write\nbs=256k\nsize=1m\n{text}\n")
    bench.measure(JOB_FILE)
    assert written(bench) == mebibytes


def test_new_group_does_not_part_jobs_that_run_together(bench):
    save(bench, "[global]\nsize=64k\n[reader]\nnew_group\nrw=randread\n[writer]\nnew_group\nrw=randwrite\n")
    bench.measure(JOB_FILE)
    assert [bench.report()[direction]["total_ios"] for direction in ("read", "write")] == [16, 16]


def test_stonewall_separates_and_a_later_group_meets_what_earlier_ones_wrote(bench):
    text = "[global]\nfilename=f\nsize=64k\nverify=crc32c\n[fill]\nrw=write\ndo_verify=0\n"
    save(bench, text + "[check]\nstonewall\nrw=read\n[again]\nrw=read\n")
    fill, check = bench.loads(JOB_FILE)
    assert (fill.name, check.name) == ("w-fill", "w-check")
    assert "failure" not in bench.run(check.job(bench.setting))  # It would not verify without the fill.
    result = measure(check.record("disk"), bench.raw)
    assert (result.parameters["threads"], result.figures["write_iops"].value) == (2, 0)


@pytest.mark.parametrize("late", ["wait_for=a", "startdelay=1"])
def test_jobs_that_start_late_are_rated_over_the_whole_time(bench, late):
    save(bench, f"[global]\nsize=200k\nrate_iops=100\n[a]\n[b]\n{late}\n")
    assert bench.measure(JOB_FILE).figures["iops"].value <= 101 * 50 / 49


def test_a_job_that_verifies_is_rated_over_both_phases(bench):
    save(bench, "[check]\nrw=randwrite\nsize=1m\nverify=crc32c\nrate_iops=2000\n")
    iops = bench.measure(JOB_FILE).figures["iops"].value
    assert iops == pytest.approx(512_000 / sum(bench.report()[way]["runtime"] for way in ("read", "write")))


def test_a_log_is_written_to_a_new_file_and_its_latency_includes_the_flush(bench):
    save(bench, "[wal]\nrw=write\nioengine=sync\nfdatasync=1\ndirectory=wal-dir\nsize=64k\nbs=2300\n")
    figures = bench.measure("{kind: fio, file: my file, metric: sync_lat_p99_ns}").figures
    assert figures["lat_p99_ns"].value > figures["sync_lat_p50_ns"].value
    assert (bench.untouched, list(bench.directory.iterdir())) == (True, [bench.file])
    with pytest.raises(UnsupportedError, match="needs a file system"):
        bench.job(JOB_FILE, raw=True)


def test_several_files_are_real_and_none_is_where_the_job_file_says(bench, decoy):
    save(bench, f"[a]\nrw=write\nsize=64k\nnrfiles=4\nnumjobs=2\n[b]\nrw=write\nsize=32k\nfilename={decoy}:x")
    bench.measure(JOB_FILE)
    assert (bench.report()["write"]["io_bytes"], bench.untouched) == (160 * 1024, True)


def test_harmless_options_are_accepted(bench):
    options = "ratemin=1k threads=1 openfiles=1 log_prio=1 verify_dump=0 dedupe_mode=repeat exit_what=group"
    sections = [f"[j{n}]\n{option}" for n, option in enumerate(f"{options} wait_for=j0".split())]
    save(bench, "\n".join(["[global]\nrw=randread\nsize=64k\nfilename=f", *sections]))
    assert bench.measure(JOB_FILE).figures["iops"].value > 0
    save(bench, "[a]\natomic=1\nsteadystate_check_interval=1\nsize=$mb_memory*4\nof_a_later_fio=2\n")
    assert "of_a_later_fio=2" in bench.job(JOB_FILE).rendered


@pytest.mark.parametrize(
    ("stated", "metrics"),
    [
        ("", ["lat_mean_ns", "iops"]),
        (", job: [free, paced]", ["iops", "lat_mean_ns"]),
        (", metric: iops", ["iops"] * 2),
    ],
)
def test_latency_decides_where_the_file_fixes_the_rate(bench, stated, metrics):
    save(bench, "[paced]\nrate_iops=500\n[free]\nstonewall\n[beside]\nrate=1m\n")
    assert [load.metric for load in bench.loads(f"{{kind: fio, file: my file{stated}}}")] == metrics


@pytest.mark.parametrize(
    ("options", "metric"),
    [
        ("rw=randread rate_iops=,100", "iops"),
        ("rw=write rate_iops=,100", "lat_mean_ns"),
        ("rw=randrw rate=1m, rate_iops=,100", "lat_mean_ns"),
        ("rw=randrw rwmixread=100 rate_iops=500,", "lat_mean_ns"),
        ("rw=randrw rwmixwrite=100 rate_iops=500,", "iops"),
        ("rate_iops=500 gtod_reduce=1", "iops"),
        ("thinktime=10ms", "lat_mean_ns"),
        ("thinktime=500", "lat_mean_ns"),
        ("thinktime=0ms", "iops"),
        ("thinktime=10us fsync_on_close=1", "iops"),
        ("rate_iops=100 [background] stats=0", "lat_mean_ns"),
        ("rate_iops=100 stats=0 [free]", "iops"),
    ],
)
def test_latency_decides_only_where_it_is_measured_and_no_direction_is_free(bench, options, metric):
    save(bench, "\n".join(["[one]", *options.split()]))
    assert [load.metric for load in bench.loads(JOB_FILE)] == [metric]


@pytest.mark.parametrize(
    ("options", "stated", "is_refused"),
    [
        ("rate_iops=500 gtod_reduce=1", "", True),
        ("rw=read [two] stonewall rate=1m disable_lat=1", "", True),
        ("rate_iops=500 gtod_reduce=1", ", metric: iops", False),
        ("rate_iops=500 gtod_reduce=0", "", False),
        ("gtod_reduce=1", "", False),
        ("thinktime=10us nrfiles=200 filesize=16k", "", True),
        ("thinktime=10us fsync_on_close=1", ", metric: iops", False),
        ("thinktime=10us fsync_on_close=1 [free]", "", False),
        ("thinktime=10us", "", False),
    ],
)
def test_a_fixed_rate_without_latency_could_show_no_loss(bench, options, stated, is_refused):
    save(bench, "\n".join(["[one]", *options.split()]))
    loads = bench.loads(f"{{kind: fio, file: my file{stated}}}")
    assert any(load.workload.doubts("w") for load in loads) == is_refused


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("numjobs=$ncpus size=2m", "`numjobs` decides"),
        ("numjobs=$ncpus size=2m rw=write fsync=1", "`numjobs` decides"),
        ("size=($pagesize*512) [two] size=($pagesize*512)", "`size` decides"),
        ("nr_files=$ncpus size=2m", "`nrfiles` decides"),
        ("numjobs=$ncpus size=2m filename=shared", ""),
        ("numjobs=$ncpus size=50%", ""),
        ("size=$mb_memory*4", ""),
        ("ioengine=libaio iodepth=32", "one operation at a time"),
        ("ioengine=libaio iodepth=32 buffered=0", ""),
        ("ioengine=libaio iodepth=32 io_submit_mode=offload", ""),
        ("ioengine=io_uring iodepth=32", ""),
        ("[two] wait_for=on", "no such job"),
        ("[two] stonewall wait_for=one", ""),
    ],
)
def test_a_job_file_that_would_not_do_what_it_says_is_doubted(bench, options, words):
    save(bench, "\n".join(["[one]", *options.split()]))
    doubts = bench.parse(JOB_FILE).in_folder(bench.root).doubts("w")
    assert [words in doubt for doubt in doubts] == [True] * bool(words)
