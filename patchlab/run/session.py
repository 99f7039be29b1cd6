"""One sitting of a run, new or resumed: measure what is left, then report and seal."""

import os
import shlex
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from rich.console import Console

from patchlab import __version__
from patchlab.errors import LabError
from patchlab.processes import Holder, on_ending_signals
from patchlab.run import images, inputs
from patchlab.run.attempt import STAGING, holder_file
from patchlab.run.host_runner import HostRunner
from patchlab.run.loop import drive_all
from patchlab.run.progress import Progress
from patchlab.run.schedule import schedule_of
from patchlab.run.start import OpenRun
from patchlab_analysis import report, stats
from patchlab_analysis.archive import bag, evidence
from patchlab_analysis.archive.checked import load_checked
from patchlab_analysis.audit import derived
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.errors import InputError
from patchlab_analysis.records import endings
from patchlab_analysis.records.folder import Archive

# Hosts that start together stay in step, and then all queue for the controller's CPUs at every boot.
_CPU_SECONDS_TO_START = 2.4


def measure(run: OpenRun, until: datetime | None, log: Console) -> None:
    """Run every boot that is still to do. Raises LabError if any is left."""
    if not run.hosts:
        return
    archive, plan = run.archive, run.plan
    schedule_of(plan.record)  # A newer patchlab's run is refused before any host is touched.
    ends_at = time.monotonic() + until.timestamp() - time.time() if until else None
    progress, stop = Progress(plan.record, log, archive), threading.Event()
    Holder.of_this_process().write(holder_file(archive))
    for text in plan.warnings:
        progress.say(f"warning: {text}")
    with _resumable(archive):
        sources = images.prepare(archive, plan, run.hosts, progress.say)
    runners = [
        HostRunner(
            archive, plan, host, run.inventory, sources[host.name], stop, partial(progress.doing, host.name)
        )
        for host in run.hosts
    ]
    with on_ending_signals(partial(_stop, stop, progress)), progress.bars:
        set_aside = drive_all(
            runners, progress, ends_at, _CPU_SECONDS_TO_START / len(os.sched_getaffinity(0))
        )
    if stop.is_set() or set_aside:
        why = "interrupted" if stop.is_set() else f"{', '.join(set_aside)} could not finish"
        raise _unfinished(archive, why)


def release(run: OpenRun, log: Console) -> None:
    """For a run that is given up: a killed controller may have left its hosts in an arm."""
    progress = Progress(run.plan.record, log)
    for host in run.hosts:
        runner = HostRunner(run.archive, run.plan, host, run.inventory)
        with _resumable(run.archive):
            runner.recover(progress.say, from_host=False)
        runner.release(progress.say)
        if runner.is_held:
            progress.say(f"{host.name}: once it is back, play ansible/release.yml on it")


def conclude(archive: Archive) -> Analysis:
    """Write the report and seal the archive."""
    found = (
        load_checked(archive.root, own=True, profiles=True)
        if archive.sealed
        else evidence.load(archive.root, sealing=True)
    )
    analysis = stats.analyse(found.dataset)
    if not archive.sealed:
        with _resumable(archive):
            _seal(archive, found, analysis)
    return analysis


def _seal(archive: Archive, found: evidence.Evidence, analysis: Analysis) -> None:
    shutil.rmtree(archive.root / STAGING, ignore_errors=True)
    endings.close(archive)
    report.write([(found, analysis)], archive.report_folder)
    info = {"Bag-Software-Agent": f"patchlab {__version__}"} | derived.write_results(found, analysis)
    # Where the controller keeps its files is private, but a run that cannot be sealed needs it to go on.
    bag.seal(archive, info, private=inputs.origin_file(archive))


@contextmanager
def _resumable(archive: Archive) -> Iterator[None]:
    try:
        yield
    except (InputError, LabError, OSError) as error:
        raise _unfinished(archive, str(error)) from error


def _unfinished(archive: Archive, why: str) -> LabError:
    resume = f"patchlab run --resume {shlex.quote(str(archive.root))}"
    return LabError(
        f"{why.rstrip('.')}. Every finished boot is kept.\n"
        f"To go on:                 {resume}\nTo seal it as it stands:  {resume} --finish"
    )


def _stop(stop: threading.Event, progress: Progress, number: int) -> None:
    # A closing terminal and `timeout` both signal twice, so only Ctrl-C can insist.
    if number == signal.SIGINT:
        signal.signal(number, signal.SIG_DFL)
        progress.say("Stopping and releasing the hosts. Ctrl-C again quits at once.")
    stop.set()
