"""Runs one rendered job, and leaves its raw output and its outcome in a folder."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..devices.device import Target
from ..devices.drive import refuse_mounts_in
from ..protocol.batch import BatchItem, BatchOrder, JobOrder
from ..system import HostError, Json, flush, write_json
from .processes import Processes, Runner
from .watchers import WatchedJob, watching

LARGEST_OUTPUT = 64 * 2**20  # The most that the analysis reads.
_STOP_SECONDS = 20


def run(batch: BatchOrder, item: BatchItem, target: Target | None, out: Path) -> None:
    """A failing tool is recorded in `outcome.json`, not raised."""
    job, folder = item["job"], out / item["folder"]
    folder.mkdir(parents=True, exist_ok=True)
    outcome: Json = {"asked": job["asked"], "runs": [], "cpus": len(os.sched_getaffinity(0))}
    disks = target.block_devices if target else ()
    try:
        if job["os"] != "linux":
            raise HostError(f"the job was rendered for {job['os']}, and this host runs Linux")
        with _workspace(job, target) as work, ExitStack() as ending:
            _place_files(job, batch.get("programs", {}), work)
            processes = Processes(work, folder, job["timeout"], job["environment"])
            ending.callback(processes.end_all)
            load: Runner = processes
            if "server" in job:
                from .loads import load_for

                load = ending.enter_context(load_for(processes, batch.get("peer"), item["folder"], outcome))
                ending.callback(_stop_server, job, processes)
            watched = WatchedJob(job["asked"]["parameters"], disks, batch["meter"], outcome, processes)
            _steps(job, load, watched)
    except (HostError, OSError) as error:
        outcome["failure"] = str(error)
    for file in folder.iterdir():
        if file.stat().st_size > LARGEST_OUTPUT:
            os.truncate(file, LARGEST_OUTPUT)
            outcome.setdefault("failure", f"{file.name} is too large to keep; make the tool print less")
    write_json(folder / "outcome.json", outcome)
    time.sleep(job["idle"])


def _place_files(job: JobOrder, programs: dict[str, str], work: Path) -> None:
    for name, text in job["files"].items():
        if Path(name).name != name:
            raise HostError(f"the job's file {name!r} is not a plain name")
        _create(work / name, text.encode())
    for name, sha256 in job["asked"].get("programs", {}).items():
        content = base64.b64decode(programs.get(sha256, ""))
        if Path(name).name != name or hashlib.sha256(content).hexdigest() != sha256:
            raise HostError(f"the program {name!r} is not the one that was planned")
        _create(work / name, content)


def _create(path: Path, content: bytes) -> None:
    with path.open("xb") as file:  # Exclusive creation never follows the link to the target.
        file.write(content)
    path.chmod(0o700)


def _stop_server(job: JobOrder, processes: Processes) -> None:
    with suppress(HostError):  # It is killed next anyway, but may then leave shared memory behind.
        processes.allow(_STOP_SECONDS)
        processes.run(job["server"]["stop"], "stop", "stopping the server")


def _steps(job: JobOrder, load: Runner, watched: WatchedJob) -> None:
    processes = watched.processes
    if job["setup"]:
        processes.run(job["setup"], "setup", "the set-up")
    if "server" in job:
        load.run(job["server"]["warm"], "warm", "the warm-up")
    with watching(watched):
        for number, arguments in enumerate(job["runs"], 1):
            name = f"run-{number}"
            seconds = load.run(job["argv"] + arguments, name, job["tool"])
            watched.outcome["runs"].append(_record(job, processes, name, seconds))
    if job["check"]:
        processes.run(job["check"], "check", "the check of the work")


def _record(job: JobOrder, processes: Processes, name: str, seconds: float) -> Json:
    record: Json = {"output": f"{name}.out", "seconds": seconds}
    if job["keep"]:
        written = processes.work / job["keep"]
        if not written.is_file():
            raise HostError(f"{job['tool']} did not write {job['keep']}")
        record["output"] = f"{name}.kept"
        shutil.copyfile(written, processes.raw / record["output"])
    if duty := job["asked"]["duty"]:
        # The drive also rests while the tool starts and stops, so that time counts as idle.
        record["busy"] = busy = _io_seconds(processes.raw / record["output"])
        record["idle"] = max(0.0, busy / duty - seconds)
        time.sleep(record["idle"])
    return record


def _io_seconds(output: Path) -> float:
    text = output.read_text(errors="replace")
    try:
        (group,) = json.JSONDecoder().raw_decode(text, text.index("{"))[0]["jobs"]
        return float(max(group["read"]["runtime"], group["write"]["runtime"])) / 1000
    except (ValueError, KeyError):
        raise HostError("fio did not report how long the burst took") from None


@contextmanager
def _workspace(job: JobOrder, target: Target | None) -> Iterator[Path]:
    """The working folder. It holds the job's files and scratch data, and is removed afterwards."""
    needs = job["needs"]
    if needs != "nothing" and target is None:
        raise HostError("the job needs a device, and was given none")
    parent = target.directory if target and needs in ("directory", "either") else None
    if needs == "directory" and parent is None:
        raise HostError("the job needs a file system, and the device is raw")
    work = Path(tempfile.mkdtemp(prefix="patchlab-job-", dir=parent)).resolve()
    try:
        if target and needs in ("target", "either"):
            _require_size(target.path, job["extent"])
            (work / "target").symlink_to(target.path.resolve())
        yield work
    finally:
        refuse_mounts_in(work)
        shutil.rmtree(work, ignore_errors=True)
        # Commit the removal and any cached writes now, rather than during the next cell.
        if parent:
            flush(parent)
        if target and target.directory and needs in ("target", "either"):
            flush(target.path)


def _require_size(path: Path, least: int) -> None:
    with path.open("rb", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
    if size < least:
        raise HostError(f"the job needs {least} bytes of its target, which has only {size}")
