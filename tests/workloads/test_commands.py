"""Any command as a workload, and how the runner treats one that misbehaves."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from patchlab_agent import jobs
from patchlab_agent.devices import drive
from patchlab_agent.jobs import watchers
from patchlab_analysis.errors import InputError

ROOT = Path(__file__).resolve().parents[2]


def command(words, **keys):
    return {"kind": "command", "command": words, **keys}


def figure(bench, printed, **rule):
    return bench.measure(command(["printf", "%s", printed], figure=rule)).figures["score"].value


@pytest.mark.parametrize(
    ("printed", "rule", "value"),
    [
        ("a\nScore: 12.5 MB/s\r\n", {"regex": r"^Score: (\S+) MB/s$"}, 12.5),
        ("1.5e3", {"regex": "(.+)"}, 1500),
        ("1,234,567.5", {"regex": "(.+)", "decimal": "."}, 1234567.5),
        ("1.234,5", {"regex": "(.+)", "decimal": ","}, 1234.5),
        ("1\u202f234,5", {"regex": "(.+)", "decimal": ","}, 1234.5),
        ("7,8,9", {"regex": r"^\d+,(\d+),"}, 8),
        ("x 1 x 2 x 6", {"regex": r"x (\d)", "match": "first"}, 1),
        ("x 1 x 2 x 6", {"regex": r"x (\d)", "match": "last"}, 6),
        ("x 1 x 2 x 6", {"regex": r"x (\d)", "match": "mean"}, 3),
        ("<a><b n='1'>4</b><b n='2'> 5 </b></a>", {"xml": "b[@n='2']"}, 5),
    ],
)
def test_a_rule_finds_the_figure(bench, printed, rule, value):
    assert figure(bench, printed, **rule) == value


@pytest.mark.parametrize(
    ("printed", "rule", "message"),
    [
        ("none", {"regex": r"(\d+)"}, "nothing matches"),
        ("1 2", {"regex": r"(\d+)"}, "2 places match"),
        ("1,234", {"regex": "(.+)"}, "set `decimal`"),
        ("12,5", {"regex": "(.+)", "decimal": "."}, "not a number"),
        ("12.5", {"regex": "(.+)", "decimal": ","}, "not a number"),
        ("x 12,5", {"regex": r"x ([\d.]+)"}, "takes only '12'"),
        ("1,250 ops", {"regex": r"(\d+) ops"}, "takes only '250'"),
        ("x 125 ops", {"regex": r"x.*(\d+) ops"}, "takes only '5'"),
        ("nan", {"regex": "(.+)"}, "not a number"),
        ("0", {"regex": "(.+)"}, "above zero"),
        ("<a>1", {"xml": "."}, "not usable as XML"),
        ('<!DOCTYPE a [<!ENTITY n "1">]><a>&n;</a>', {"xml": "."}, "not usable as XML"),
        ("1", {"regex": "(.+)", "file": "result.txt"}, "did not write result.txt"),
    ],
)
def test_a_doubtful_figure_is_refused(bench, printed, rule, message):
    with pytest.raises(InputError, match=message):
        figure(bench, printed, **rule)


def test_words_and_files_stay_data(bench):
    text = 'it\'s "{{ 7*7 }}" $(echo no) `echo no`;\n{% raw %} é'
    name = "a 'b' {{ c }}.sh"
    (bench.root / name).write_bytes(b'\xef\xbb\xbf#!/bin/sh\r\nprintf %s "$1" # {{ 7*7 }}\r\n')
    job = bench.job(command([f"./{name}", text], files=[name]))
    (bench.root / name).unlink()
    bench.run(job)
    assert (bench.raw / "run-1.out").read_text() == text


def test_a_study_names_variables_and_cannot_ask_for_the_hosts(bench, monkeypatch):
    monkeypatch.setenv("TOKEN", "canary")
    job = bench.job(command('echo "$N $TAKEN $TOKEN"', environment={"N": 4, "TAKEN": "$TOKEN"}))
    bench.run(job)
    assert (bench.raw / "run-1.out").read_text() == "4 $TOKEN \n"
    assert job.rendered.startswith("N=4\nTAKEN='$TOKEN'\n")
    for asking in (["TOKEN"], {"TOKEN": None}, {"A=B": "c"}):
        with pytest.raises(ValueError, match="environment"):
            bench.parse(command("true", environment=asking))


def test_a_command_on_a_device_works_beside_the_target_after_its_set_up(bench):
    workload = command(
        "cat size", setup="wc -c <target >size; pwd >&2", device=True, figure={"regex": "(.+)"}
    )
    assert bench.measure(workload).figures["score"].value == len(bench.content)
    assert (bench.raw / "setup.err").read_text().startswith(str(bench.directory))
    assert list(bench.directory.iterdir()) == [bench.file]


@pytest.mark.parametrize(
    ("workload", "reason"),
    [
        (command("echo 5; echo broken >&2; exit 3", tool="mine"), "mine exited with 3: broken"),
        (command("kill -KILL $$"), "ended by signal 9"),
        (command(["patchlab-has-no-such-tool"]), "is not installed"),
        (command("true", setup="false"), "the set-up exited with 1"),
    ],
)
def test_a_failure_is_recorded_with_its_reason(bench, workload, reason):
    with pytest.raises(InputError, match=reason):
        bench.measure(workload)


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("ending", "timeout", "failure"), [("wait", 0.5, "timeout of 0.5 s"), ("true", 60, "")]
)
def test_no_child_outlives_a_job(bench, ending, timeout, failure):
    children = ["(setsid sleep 90 & echo $!)", "(env -i sleep 90 & echo $!)", "setsid sleep 90 & echo $!"]
    bystander = subprocess.Popen(["sleep", "90"])
    try:
        outcome = bench.run(
            bench.job(command("\n".join(["trap '' TERM", *children, ending]), timeout=timeout))
        )
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()
    assert outcome.get("failure", "").endswith(failure)
    assert ("failure" in outcome) == bool(failure)
    assert [running(pid) for pid in (bench.raw / "run-1.out").read_text().split()] == [False] * 3


def test_a_flood_of_output_is_cut_and_fails_the_job(bench, monkeypatch):
    monkeypatch.setattr(jobs, "LARGEST_OUTPUT", 100)
    assert "too large" in bench.run(bench.job(command("seq 1000")))["failure"]
    assert (bench.raw / "run-1.out").stat().st_size == 100


def test_what_a_job_left_mounted_is_not_removed(bench, monkeypatch):
    def mounts():
        return [drive.Mount("0:1", point, "nfs", "files:/") for point in bench.directory.glob("*/data")]

    monkeypatch.setattr(drive, "mounts", mounts)
    assert "/data mounted" in bench.run(bench.job(command("mkdir data", device=True)))["failure"]
    assert list(bench.directory.glob("*/data"))


def test_the_host_idles_after_the_job(bench, monkeypatch):
    naps = []
    monkeypatch.setattr("time.sleep", naps.append)
    bench.run(bench.job(command("true", idle="1min")))
    assert naps[-1] == 60


@pytest.mark.parametrize("multipath", [False, True])
def test_interrupts_are_counted_on_the_disks_own_lines(tmp_path, monkeypatch, multipath):
    function = tmp_path / "sys/devices/bridge/drive"
    owner = tmp_path / "sys/devices/virtual/nvme-subsys0" if multipath else function / "nvme/nvme0"
    for folder in (owner / "nvme0n1/queue", function / "nvme/nvme0", function / "msi_irqs"):
        folder.mkdir(parents=True, exist_ok=True)
    (owner / "nvme0n1/queue/io_poll").write_text("1\n")
    (owner / "nvme0n1/device").symlink_to(owner)
    for file in ("irq", "msi_irqs/24", "msi_irqs/25", "../irq", "nvme/nvme0/transport"):
        (function / file).write_text("9\n")
    if multipath:
        (owner / "nvme0").symlink_to(function / "nvme/nvme0")
    for folder in ("sys/block", "proc"):
        (tmp_path / folder).mkdir()
    (tmp_path / "sys/block/nvme0n1").symlink_to(owner / "nvme0n1")
    table = tmp_path / "proc/interrupts"
    monkeypatch.setattr(watchers, "ROOT", tmp_path)
    rows = "   CPU0 CPU1\n 9: {0} 0 IO-APIC\n24: {0} 1 PCI-MSI 7 nvme0q0\n25: 5 {0} 77 nvme0q1\nERR: 0\n"
    table.write_text(rows.format(0))
    outcome = {"asked": {}}
    with watchers.watching(watchers.WatchedJob({"polled": True}, ("nvme0n1",), None, outcome, None)):
        table.write_text(rows.format(100))
    assert outcome == {"asked": {}, "io_poll": {"nvme0n1": True}, "interrupts": 200}


def test_the_runner_imports_nothing_heavy():
    code = "import sys, patchlab_agent.jobs; print(sorted({'ssl', 'http', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT / "ansible/agent") == b"[]\n"


def documented():
    blocks = re.findall(r"```yaml\n(workloads:.*?)```", (ROOT / "docs/workloads.md").read_text(), re.DOTALL)
    return {name: entry for block in blocks for name, entry in yaml.safe_load(block)["workloads"].items()}


def test_every_documented_workload_expands(bench):
    entries = documented()
    assert len(entries) > 10
    assert all(bench.parse(entry).loads("w", ["fio"]) for entry in entries.values())


@pytest.mark.parametrize(
    ("name", "report", "value"),
    [
        (
            "aida64-vp8",
            "<Report><Page><Title>CPU Queen</Title><Item><Value>9</Value></Item></Page>"
            "<Page><Title>FPU VP8</Title><Item><Value>6521</Value></Item></Page></Report>",
            6521,
        ),
        (
            "pcmark8-storage",
            "<benchmark><result><StorageBandwidth>1395.7</StorageBandwidth></result></benchmark>",
            1395.7,
        ),
    ],
)
def test_the_examples_for_licensed_tools_read_a_report_of_the_assumed_layout(bench, name, report, value):
    entry = documented()[name]
    job = bench.job(entry, os="windows")
    assert any(word.endswith(job.keep) for word in job.argv)
    (bench.root / "report").write_text(f'<?xml version="1.0" encoding="utf-16"?>{report}', "utf-16")
    job.os, job.argv = "linux", ["cp", str(bench.root / "report"), job.keep]
    bench.run(job)
    result = bench.measure_again(entry)
    assert result.figures[result.primary].value == value


def test_several_figures_come_from_the_output_a_file_and_the_clock(bench):
    figures = [
        {"name": "rate", "json": "$.runs[*].rate", "match": "mean"},
        {"name": "delay", "unit": "ms", "file": "log", "regex": r"took (\d+)"},
        {"name": "absent", "json": "nothing"},
        {},
    ]
    command = """echo '{"runs": [{"rate": 10}, {"rate": "30"}]}'; echo took 7 >log"""
    result = bench.measure({"kind": "command", "command": command, "figures": figures})
    found = {name: (figure.value, figure.better) for name, figure in result.figures.items()}
    assert found.pop("seconds")[1] == "lower"
    assert (result.primary, found) == ("rate", {"rate": (20, "higher"), "delay": (7, "lower")})
    assert result.notes == ("no absent: run-1.out: nothing matches nothing",)


@pytest.mark.parametrize("line", ["./absent\nrm -f out", "false; true", "false | tee log"])
def test_a_step_that_fails_is_no_quick_run(bench, line):
    for workload in (command(line), command("true", setup=line)):
        with pytest.raises(InputError, match="exited with"):
            bench.measure(workload)


def test_a_step_may_fail_where_it_is_excused_or_a_figure_is_printed(bench):
    assert bench.measure(command("{ yes || true; } | head -1")).figures["seconds"].value > 0
    assert bench.measure(command("false; echo 7", figure={"regex": "(.+)"})).figures["score"].value == 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("no-such-program; Get-Date", 1),
        ("sh -c 'exit 3' | Out-Null; Get-Date", 3),
        ("Get-Date; Get-Item absent", 1),
        ("Get-Date; sh -c 'exit 0'  # A remark.", 0),
        ("Get-Date | Out-Null", 0),
    ],
)
def test_a_step_that_fails_ends_powershell_too(bench, tool, line, status):
    _, *arguments = bench.job(command(line), os="windows").argv
    done = subprocess.run([tool("pwsh") / "powershell" / "pwsh", *arguments], capture_output=True)
    assert done.returncode == status


@pytest.mark.parametrize(
    ("printed", "regex", "scales"),
    [
        ("Latency 950.00us 1ms\nLatency 1.20ms 1ms", r"Latency ([\d.]+)", {"us", "ms"}),
        ("IOPS=10.2k, BW\nIOPS=9100, BW", r"IOPS=([\d.]+)", {"k", ""}),
        ("1.1 GB/s\n910 MB/s", r"([\d.]+) .B/s", {"G", "M"}),
        ("lat (usec): avg=950\nlat (msec): avg=1.2", r"lat \(.sec\): avg=(\S+)", {"us", "ms"}),
        ("lat (usec):\n 99th=950\nlat (msec):\n 99th=2", r"lat .*\n 99th=(\d+)", {"us", "ms"}),
        ("bw (KiB/s)\n iops=9\nbw (MiB/s)\n iops=8", r"\s+iops=(\d+)", {""}),
        ("bw (  KiB/s): avg=950000\nbw (  MiB/s): avg=1150", r"avg=(\S+)", {"Ki", "Mi"}),
        ("3 tests\n4 mixed\n5 Passed\n6 secondary", r"^(\d)", {""}),
        ("1 second\n2 seconds\n3 Seconds\n4 secs", r"^(\d)", {"s"}),
        ("55.1 seconds\n1.50 minutes\n1 hour", r"^(\S+)", {"s", "min", "h"}),
        ("950 microseconds\n1.2 milliseconds", r"^(\S+)", {"us", "ms"}),
        ("950 thousand\n1.2 million", r"^(\S+)", {"k", "M"}),
        ("50.1s\n1m10.1s", r"([\d.]+)s$", {"s", "#m#s"}),
        ("real\t0m50.1s\nreal\t0m59.9s", r"m(\S+)s", {"s"}),
        ("real\t1m10.1s\nreal\t1m50.1s", r"\t(\d+)", {"", "#m#s"}),
        ("1 hour, 2 minutes, 3.5 seconds", r"(\S+) seconds", {"s", "# hour, # minutes, # seconds"}),
        ("0:50.10elapsed\n1:10.10elapsed", r":([\d.]+)", {"", "#:#"}),
        ("BUILD SUCCESSFUL in 1m 10s", r"(\d+)s", {"s", "#m #s"}),
        ("fft 3d 1.25 s\nbs=4m 1.25s\nheap 512m, 3.2 seconds", r"(\d\.\d+)", {"s"}),
        ("threads 8:45.3", r"threads 8:(\S+)", {""}),
        ("12:30:01 cpu0:45\n12:30:02 cpu1:46", r"cpu.:(\d+)", {""}),
    ],
)
def test_the_scale_that_a_rule_leaves_out_is_kept(bench, printed, regex, scales):
    rule = {"regex": regex, "match": "mean"}
    assert bench.measure(command(["printf", "%s", printed], figure=rule)).scales == {"score": scales}


def test_the_kind_may_be_typed_in_capitals(bench):
    assert bench.job("{kind: Command, command: sync}").argv == ["sh", "-c", "sync"]
