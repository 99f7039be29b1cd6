"""What a boot costs beside other ways to run the same fio jobs."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import FILE_SIZE, Bench, bench, tool
from benchmarks.timing import Row
from patchlab.playbooks import environment

SIZES, DEPTHS, SECONDS = ["4k", "16k", "64k", "128k"], [1, 2, 4, 8, 16, 32], 10
MOST = 1.05


def cost(scratch: Path) -> Iterator[Row]:
    with bench(scratch) as lab:
        lab.describe({"read": _reads(DEPTHS, SECONDS)})
        commands = list(lab.lay_out().values())
        bare = lab.bare(commands)

        def beside(seconds: float) -> str:
            return f"{seconds:.1f} s, {seconds / bare:.3f} times"

        yield Row(f"Bare shell loop, {len(commands)} jobs of {SECONDS} s", f"{bare:.1f} s")
        seconds = lab.first_boot()
        if len(list(lab.archive.glob("data/boots/*/*/*/*/raw/*/run-1.out"))) != len(commands):
            sys.exit("patchlab did not run every job.")
        yield Row(
            "patchlab, from its start to an archived boot",
            beside(seconds),
            f"{MOST} times",
            seconds <= MOST * bare,
        )
        yield Row("bench-fio", beside(_bench_fio(lab, len(commands))))
        yield Row("A playbook with one task for each job", beside(_task_per_job(lab, commands)))


def round_trips(scratch: Path) -> Iterator[Row]:
    logins = {}
    with bench(scratch) as lab:
        for depths in (DEPTHS[:1], DEPTHS, list(range(1, 25))):
            per_run = []
            for arms in ("ab", "abc"):
                lab.describe({"read": _reads(depths, 0.05)}, arms)
                before = lab.host.logins
                lab.patchlab()
                per_run.append(lab.host.logins - before)
            logins[len(lab.evidence().run.cells)] = per_run[1] - per_run[0]
    cells, counts = (", ".join(map(str, each)) for each in (logins, logins.values()))
    yield Row(
        f"SSH commands for a boot of {cells} cells",
        counts,
        "constant",
        0 < min(logins.values()) == max(logins.values()),
    )


def _reads(depths: list[int], seconds: float) -> dict[str, object]:
    return {"block_size": SIZES, "queue_depth": depths, "engine": "async", "runtime": f"{seconds}s"}


def _bench_fio(lab: Bench, jobs: int) -> float:
    program, out = tool("bench-fio") / "bin" / "bench-fio", lab.host.scratch / "bench-fio"
    seconds = lab.seconds(
        lab.host.ssh(
            f"{program} --quiet --type file --target {lab.host.scratch}/target --size {FILE_SIZE}"
            f" --block-size {' '.join(SIZES)} --iodepth {' '.join(map(str, DEPTHS))} --numjobs 1"
            f" --mode randread --time-based --runtime {SECONDS} --output {out}"
        )
    )
    if len(list(out.rglob("*.json"))) != jobs:
        sys.exit("bench-fio did not run every job.")
    return seconds


def _task_per_job(lab: Bench, commands: list[str]) -> float:
    """With pipelining and a shared connection, as patchlab has."""
    tasks = [{"ansible.builtin.command": {"cmd": each, "chdir": str(lab.host.scratch)}} for each in commands]
    playbook = lab.folder / "tasks.yml"
    playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    command = lab.network.inside("ansible-playbook", "-i", lab.network.inventory(1), playbook)
    return lab.seconds(command, environment())
