"""`compare` holds each option that a file states against the other side's."""

import itertools
import json
import re
import subprocess
from pathlib import Path

import pytest

from patchlab_analysis import InputError, compare, gate
from patchlab_analysis.readers.fio import options as fio_options
from tests.evidence.fio_output import document, job
from tests.readers import outputs
from tests.readers.test_tools import recorded

NAMES = itertools.count()


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fio(options, form="json"):
    out = f"run-{next(NAMES)}"
    base = "name=x filename=data size=256k rw=randread"
    words = [f"--{word}" for word in f"{base} {options}".split()]
    subprocess.run(["fio", f"--output-format={form}", f"--output={out}", *words], check=True)
    return out


def saved(text):
    file = Path(f"file-{next(NAMES)}")
    file.write_text(text)
    return file


def differences(before, after):
    """What makes the first workload invalid."""
    found = compare(before, after).comparisons[0]
    return found.notes[0].partition("They differ in ")[2] if found.verdict == "invalid" else None


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ("", "thinktime=500", "thinktime (not set against 0.0005s)."),
        (
            "",
            "random_distribution=zipf:1.2 zero_buffers=1",
            "random_distribution (not set against zipf:1.2), zero_buffers (not set against 1).",
        ),
        (
            "random_distribution=zipf:1.2",
            "random_distribution=zipf:1.4",
            "random_distribution (zipf:1.2 against zipf:1.4).",
        ),
        ("runtime=1", "runtime=1m", "runtime (1s against 60s)."),
        ("", "invalidate=0", "invalidate (not set against 0)."),
        ("", "buffer_compress_percentage=0", "buffer_compress_percentage (not set against 0)."),
        ("", "rw=randread:8", "rw offset (not set against 8)."),
        ("", "filename=one:two", "files (not set against 3)."),
        ("runtime=50ms", "runtime=50ms time_based=1 loops=2", "loops (not set against 2)."),
    ],
)
def test_an_option_that_real_fio_states_makes_it_invalid(before, after, named):
    assert differences(fio(before), fio(after)) == named


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("offset=4k ba=8k,8k io_size=16k", "fileoffset=4096 blockalign=0x2000 io_limit=16K"),
        ("thinktime=1000 runtime=60", "thinktime=1ms timeout=1m"),
        ("bssplit=4k/50:8k/50", "bssplit=4096/50:8192/50"),
        ("rate=64m,64m write_bw_log=before", "rate=65536k write_bw_log=after"),
        ("bsrange=4k-8k", "bsrange=4096:8192"),
        ("", "ioengine=psync thinktime=0 ramp_time=0s loops=1 verify=0 random_distribution=random"),
        ("runtime=50ms time_based", "runtime=50ms time_based=1"),
        ("", "description=again randseed=7 percentile_list=50:99 group_reporting=1 unlink=1 disk_util=0"),
    ],
)
def test_another_spelling_or_a_harmless_option_is_no_difference(before, after):
    assert differences(fio(before), fio(after)) is None


@pytest.mark.slow
def test_the_aliases_and_defaults_are_fio_s_own():
    def stated(option, field):
        text = subprocess.run(["fio", f"--cmdhelp={option}"], capture_output=True, text=True).stdout
        return next(iter(re.findall(rf"^ *{field}: (?!no default)(.*)", text, re.MULTILINE)), None)

    assert {stated(name, "alias"): name for name in fio_options.ALIASES.values()} == fio_options.ALIASES
    defaults = {name: value for name in fio_options.OTHER_DEFAULTS if (value := stated(name, "default"))}
    assert len(defaults) > 80
    assert fio_options.others(fio_options.effective(defaults)) == {}


def folder(name, *runs, version="3.33"):
    Path(name).mkdir(exist_ok=True)
    for run in runs:
        Path(name, str(next(NAMES))).write_text(document(run, version=version))
    return name


def test_one_unlike_run_among_repeats_is_not_averaged_in():
    before = folder("a", job(1000), job(1001))
    after = folder("b", job(1002), job(1003), job(100, thinktime=500))
    assert differences(before, after) == "thinktime (not set against 0.0005s or not set)."


def test_two_loads_that_both_sides_ran_are_two_workloads():
    sides = (
        folder(name, job(iops), job(iops / 4, thinktime=500)) for name, iops in (("a", 1000), ("b", 800))
    )
    changes = {each.cell: round(each.change, 3) for each in compare(*sides).comparisons}
    assert changes == {"job": -0.2, "job (thinktime=0.0005s)": -0.2}


@pytest.mark.parametrize(("apart", "verdict"), [("", "invalid"), ("stonewall", "inconclusive")])
def test_a_job_beside_an_unlike_one_is_invalid_too(apart, verdict):
    other = f"name=y filename=data size=256k {apart}"
    found = compare(fio(other), fio(f"{other} thinktime=100")).comparisons
    assert [(each.cell, each.verdict) for each in found] == [("x", verdict), ("y", "invalid")]


def test_one_real_run_in_two_formats_is_on_both_sides():
    text = Path(fio("runtime=100ms time_based thinktime=200", "json,normal")).read_text()
    start, end = text.index("\n{"), text.index("\n}") + 2
    with pytest.raises(InputError, match="hold the same run"):
        compare(saved(text[start:end]), saved(text[:start] + text[end:]))


def test_versions_confound_unless_they_are_what_is_compared(patchlab):
    before = folder("a", *(job(iops) for iops in (1000, 1001, 1002)), version="2.2.10")
    after = folder("b", *(job(iops) for iops in (800, 801, 802)), version="3.38")

    def found(*flags):
        [row] = json.loads(patchlab("compare", before, after, "--json", *flags).stdout)["comparisons"]
        return row["verdict"], row["confounded"]

    assert (found(), found("--across-versions")) == (("regressed", True), ("regressed", False))
    assert "--across-versions" in patchlab("compare", before, after).stdout
    folder("b", job(803), version="3.37")
    assert found("--across-versions") == ("regressed", True)


def test_figures_of_two_versions_are_never_within_tolerance_and_the_gate_says_why():
    before = folder("a", *(job(iops) for iops in (1000, 1001, 1002)), version="2.2.10")
    after = folder("b", *(job(iops) for iops in (1003, 1004, 1005)), version="3.38")
    assert compare(before, after, across_versions=True).comparisons[0].within_tolerance
    found = compare(before, after)
    assert not found.comparisons[0].within_tolerance
    assert "--across-versions" in gate(found).reasons[0]


def changed(text, figure, *edits):
    """Another run, since one of its figures differs, with these edits."""
    for old, new in (figure, *zip(edits[::2], edits[1::2], strict=True)):
        assert old in text
        text = text.replace(old, new)
    return saved(text)


def switches(words):
    return (
        "Feature Enumeration ''",
        f"Feature Enumeration ''\n> Running: CPU Assessment '-compression {words}'",
    )


RUNS = {
    "DiskSpd text": (outputs.DISKSPD_TEXT, ("0.300", "0.310")),
    "DiskSpd XML": (outputs.DISKSPD_XML, ("<TestTimeSeconds>10.00", "<TestTimeSeconds>10.01")),
    "CrystalDiskMark": (outputs.CRYSTAL_NEW, ("0.00 us", "1.00 us")),
    "WinSAT text": (outputs.WINSAT_TEXT, ("800.50", "810.50")),
    "sysbench": (recorded("sysbench-memory.txt"), ("4910", "4911")),
    "iperf3": (recorded("iperf3.json"), ("23716758946", "23716758947")),
    "pgbench": (recorded("pgbench.txt"), ("1063.88", "1063.89")),
    "wrk": (recorded("wrk.txt"), ("11972", "11973")),
    "stress-ng": (recorded("stress-ng-full.txt"), ("218829", "218830")),
    "sockperf": (recorded("sockperf.txt"), ("5.527", "5.528")),
    "openssl": ("+H:16384\n+F:25:sha256:1388.34\n", ("1388", "1389")),
}


@pytest.mark.parametrize(
    ("form", "edits", "named"),
    [
        (
            "DiskSpd text",
            ("duration: 10s", "duration: 10s\n\twarm up time: 5s"),
            "Warmup (not set against 5).",
        ),
        (
            "DiskSpd text",
            ("\t\tblock", "\t\tzeroing write buffers\n\t\tblock"),
            "Pattern (not set against zero).",
        ),
        (
            "DiskSpd text",
            ("\t\tblock", "\t\tsome later mode\n\t\tblock"),
            "some later mode (not set against True).",
        ),
        ("DiskSpd text", ("alignment: 4096", "alignment: 64KiB"), "alignment (4096 against 65536)."),
        (
            "DiskSpd text",
            (": 4096", ": 4KiB", "\tpath", "\trandom seed: 7\n\tcool down time: 2s\n\tpath"),
            None,
        ),
        (
            "DiskSpd XML",
            ("<BlockSize>", "<ThinkTime>5</ThinkTime><BlockSize>"),
            "ThinkTime (not set against 5).",
        ),
        (
            "DiskSpd XML",
            ("<BlockSize>", "<IOPriority>3</IOPriority><SequentialScan>false</SequentialScan><BlockSize>"),
            None,
        ),
        ("CrystalDiskMark", ("(x5)", "(x5) <0Fill>"), "data (random against 0Fill)."),
        ("CrystalDiskMark", ("(x5)", "(x1)"), "count (5 against 1)."),
        ("CrystalDiskMark", ("4% (79", "5% (99", "2022", "2023"), None),
        ("WinSAT text", switches("-buffersize 4k"), "-buffersize (not set against 4096)."),
        ("WinSAT text", switches("-v -xml out.xml"), None),
        ("sysbench", ("write", "read"), "operation (write against read)."),
        ("iperf3", ('bufsize":\t0', 'bufsize":\t8192'), "sock_bufsize (0 against 8192)."),
        ("iperf3", ('"tcp_mss_default"', '"tcp_mss"'), "tcp_mss (default against 32768)."),
        ("iperf3", ('"omit":\t0', '"omit":\t5'), "omit (0 against 5)."),
        ("iperf3", ('"rcvbuf_actual":\t131072', '"rcvbuf_actual":\t65536'), None),
        ("pgbench", ("duration: 1 s", "duration: 9 s", "1056", "9560"), "length (1 s against 9 s)."),
        ("wrk", ("1s test", "9s test", "12046", "107757", "1.01s", "9.00s"), "duration (1.0 against 9.0)."),
        (
            "stress-ng",
            ("1 second", "2 second", "218946      1.00", "437892      2.00"),
            "timeout (1.0 against 2.0).",
        ),
        ("sockperf", ("# TCP", "# UDP"), "protocol (TCP against UDP)."),
        ("sockperf", ("ReceivedMessages=49502", "ReceivedMessages=496"), "under load (False against True)."),
        ("openssl", ("16384", "16"), "bytes (16384 against 16)."),
    ],
)
def test_every_format_that_states_options_is_held_to_them(form, edits, named):
    text, figure = RUNS[form]
    assert differences(saved(text), changed(text, figure, *edits)) == named


@pytest.mark.parametrize(("size", "named"), [("1k", None), ("1M", "FileSize (1024 against 1048576).")])
def test_diskspds_text_states_the_size_of_its_file(size, named):
    text, figure = RUNS["DiskSpd text"]
    before = saved(text.replace("-b4K", "-c1024 -b4K"))
    assert differences(before, changed(text, figure, "-b4K", f"-c{size} -b4K")) == named


def test_sysbenchs_unnamed_tests_are_told_apart():
    threads, mutex = (saved(recorded(f"sysbench-{test}.txt")) for test in ("threads", "mutex"))
    assert differences(threads, mutex) == "test (not set against mutex)."
    read_only = recorded("sysbench-oltp.txt")
    point_select = changed(read_only, ("15462.48", "966.40"), "27146", "1939", "3878", "0", "31024", "1939")
    assert differences(saved(read_only), point_select) == "single queries (False against True)."


def mixed(reads):
    """fio's text of a job that did so many reads among 1,000 I/Os."""
    rates = (
        f"IOPS={n}, BW={4 * n}KiB/s ({round(4.096 * n)}kB/s)({40 * n}KiB/10000msec)"
        for n in (reads, 1000 - reads)
    )
    return saved(outputs.fio_text("\n  write: ".join(rates), issued=0).replace("randread", "randrw"))


@pytest.mark.parametrize(
    ("reads", "named"),
    [((324, 333), None), ((678, 722), None), ((700, 750), "read_percent (70 against 75).")],
)
def test_a_measured_mix_that_rounds_either_way_is_one_mix(reads, named):
    assert differences(*map(mixed, reads)) == named


@pytest.mark.parametrize(
    ("options", "pauses"),
    [
        ("rw=randrw rwmixread=67 io_size=64m", "thinktime=50"),
        ("rw=read kb_base=1000 bs=64k", "thinktime=50000"),
        ("bssplit=4k/50:8k/50 io_size=8m", "thinktime=200"),
        ("rw=write bs=4k,64k", "thinktime=50000"),
        ("rw=randrw bs=4k,8k io_size=32m", "thinktime=50"),
    ],
)
def test_fios_text_and_json_describe_one_job_alike(options, pauses):
    # Text does not state the pauses. Without them, two runs this short can agree as one run would.
    assert differences(fio(f"{options} {pauses}", "normal"), fio(options)) is None


@pytest.mark.parametrize(
    ("text", "other", "form"),
    [
        ("bssplit=4k/90:8k/10", "bssplit=4k/10:8k/90", "json"),
        ("rw=randrw bs=4k,8k", "rw=randrw bs=8k,4k", "json"),
        ("rw=randrw bs=4k,8k", "rw=randrw bs=8k,4k", "normal"),
    ],
)
def test_other_blocks_within_one_range_differ_in_fios_text_too(text, other, form):
    runs = fio(f"{text} io_size=8m thinktime=100", "normal"), fio(f"{other} io_size=8m", form)
    assert "block_size" in differences(*runs)


def test_other_jobs_do_not_bridge_two_mixes():
    def side(*reads):
        jobs = (mixed(n).read_text().replace("iodepth=8", f"iodepth={at}") for at, n in enumerate(reads, 1))
        return saved("".join(text.replace("load:", f"job-{at}:") for at, text in enumerate(jobs)))

    found = compare(side(700, 717, 734), side(750, 718, 735))
    assert "read_percent (70 against 75)" in str([each.notes for each in found.comparisons])
