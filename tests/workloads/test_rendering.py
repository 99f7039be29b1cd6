import subprocess

import pytest

from patchlab.workloads.kind import Overrides, UnsupportedError

DISKSPD = {"tools": ["diskspd"], "os": "windows"}
MATRIX = (
    "pattern: [random, sequential], read: [100, 70, 0], queue_depth: [1, 4], threads: [1, 3],"
    "telemetry: [on, off]"
)


def options(job):
    return dict(line.split("=", 1) for line in job.files["job.fio"].splitlines() if "=" in line)


@pytest.mark.parametrize(
    "rest",
    [
        "runtime: 1500ms, warmup: 1s",
        "bytes: 1M, runtime: 1min, span: 4M, write_through: on, direct: off",
        "bursts: {count: 1, size: 1M}, span: 4M, completion: [interrupt, polled]",
    ],
)
def test_real_fio_accepts_every_point_of_a_matrix(bench, rest):
    (bench.root / "target").symlink_to(bench.file)
    files = []
    for load in bench.loads(f"{{{MATRIX}, {rest}}}"):
        for size in (2**23, None):
            files.append(f"{len(files)}.fio")
            (bench.root / files[-1]).write_text(load.job(type(bench.setting)(size=size)).files["job.fio"])
    argv = ["fio", "--parse-only", "--warnings-fatal", *files]
    done = subprocess.run(argv, cwd=bench.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_diskspd_has_none_of_its_differing_defaults(bench):
    job = bench.job("{read: 70%, queue_depth: 16, threads: 8, runtime: 1min}", raw=True, size=None, **DISKSPD)
    assert job.rendered == "diskspd -b4K -t8 -o16 -w30 -r4K -Su -Z16M -d60 -W0 -C0 -n -L -Rxml #<disk>"


def test_sequential_threads_get_the_same_regions_in_both_tools(bench):
    text = "{pattern: sequential, block_size: 1M, threads: 3, write_through: on}"
    assert {"-s1M", "-T2M", "-f6M", "-Sh"} <= set(bench.job(text, **DISKSPD).argv)
    assert options(bench.job(text)).items() >= {"size": "2M", "offset_increment": "2M", "sync": "1"}.items()


def test_a_windows_path_is_escaped_for_fio_and_one_word_for_diskspd(bench):
    path = "D:/my tests/it's {{ 7+7 }}.dat"
    on_windows = options(bench.job("{}", os="windows", path=path))
    assert on_windows["filename"] == r"D\:\my tests\it's {{ 7+7 }}.dat"
    assert (on_windows["ioengine"], on_windows["thread"]) == ("windowsaio", "1")
    assert bench.job("{}", path=path, **DISKSPD).argv[-1] == r"D:\my tests\it's {{ 7+7 }}.dat"
    assert options(bench.job("{}", os="windows", raw=True))["filename"] == r"\\.\PhysicalDrive<disk>"


@pytest.mark.parametrize("path", ["D:", "D:\\", "#0", "-w100", r"\\.\PhysicalDrive0", "D:\\a\nb", r"D:\a:C:"])
@pytest.mark.parametrize("tool", ["fio", "diskspd"])
def test_a_windows_path_cannot_be_a_device_or_an_option(bench, path, tool):
    with pytest.raises(UnsupportedError, match="not the path of a file"):
        bench.job("{}", tools=[tool], os="windows", path=path)


@pytest.mark.parametrize(
    ("text", "setting", "reason"),
    [
        ("{}", {"tools": ["diskspd"]}, "Windows only"),
        ("{completion: polled}", DISKSPD, "cannot poll"),
        ("{bytes: 1M}", DISKSPD, "number of bytes"),
        ("{bursts: {size: 1M}}", DISKSPD, "burst"),
        ("{runtime: 1.5s}", DISKSPD, "whole seconds"),
        ("{engine: async}", DISKSPD, "always synchronous"),
        ("{pattern: sequential, threads: 2}", DISKSPD | {"size": None}, "set `span`"),
        ("{completion: polled}", {"os": "windows"}, "cannot poll"),
        ("{}", {"os": "windows", "path": r"D:\a;b"}, "holds ';'"),
        ("{engine: sync, queue_depth: 32}", {}, "32 operations"),
        ("{completion: polled, direct: off}", {}, "needs `direct`"),
        ("{completion: polled, engine: async}", {}, "io_uring"),
        ("{completion: polled}", {"may_poll": False}, "NVMe"),
        ("{engine: async, direct: off, queue_depth: 2}", {}, "one operation at a time"),
        ("{span: 1G}", {}, "1G is more than the target's 8M"),
        ("{block_size: 16M}", {}, "too small"),
        ("{kind: application, test: sqlite}", {"raw": True}, "file system"),
        ("{kind: cpu, test: hashing}", {"os": "windows"}, "add winsat"),
        ("{kind: cpu, test: vista-compression}", {}, "Windows only"),
        ("{kind: cpu, test: syscall}", {"os": "windows", "tools": ["winsat"]}, "no syscall"),
        ("{kind: trace, file: sqlite}", {"size": 2**20}, "spans"),
        ("{kind: command, command: x, os: windows}", {}, "windows only"),
    ],
)
def test_what_a_tool_cannot_do_is_refused_with_the_reason(bench, text, setting, reason):
    with pytest.raises(UnsupportedError, match=reason):
        bench.job(text, **setting)


def test_polling_differs_from_interrupts_in_one_option(bench):
    interrupt, polled = (
        bench.job("{}", overrides=Overrides(completion=way)) for way in ("interrupt", "polled")
    )
    assert options(polled) == options(interrupt) | {"hipri": "1"}
    assert (interrupt.kernel_arguments, polled.kernel_arguments) == ([], ["nvme.poll_queues=1"])


@pytest.mark.parametrize("kind", ["kind: io", "kind: trace, file: sqlite"])
def test_cached_io_gets_an_engine_that_can_keep_a_queue(bench, kind):
    jobs = [bench.job(f"{{{kind}, direct: off, queue_depth: {depth}}}") for depth in (1, 8)]
    assert [options(job)["ioengine"] for job in jobs] == ["psync", "io_uring"]


def test_an_arm_switches_telemetry_in_both_tools(bench):
    assert "-D10" in bench.job("{}", overrides=Overrides(telemetry=True), **DISKSPD).argv
    assert "log_avg_msec" in options(bench.job("{telemetry: on}"))
    assert "log_avg_msec" not in options(bench.job("{telemetry: on}", overrides=Overrides(telemetry=False)))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("{}", 0),
        ("{read: 0, runtime: 8s, warmup: 2s}", 10 * 200_000 * 4096),
        ("{read: 75, block_size: 1M, runtime: 10s}", 10 * 10**9 // 4),
        ("{read: 0, block_size: 1M, runtime: 10s, bytes: 5M}", 5 * 2**20),
        ("{read: 0, block_size: 1M, runtime: 10s, bytes: 1T}", 10 * 10**9),
        ("{read: 0, bursts: {count: 8, size: 128M}}", 2**30),
    ],
)
def test_bytes_written_follow_the_first_limit(bench, text, written):
    assert bench.job(text).bytes_written(10**9) == written
