"""Synthetic I/O for fio and DiskSpd, with every default in which they differ spelt out."""

from typing import TYPE_CHECKING

from patchlab.workloads.job import TYPICAL_BYTES_PER_S, Job, Writing
from patchlab.workloads.kind import Setting, UnsupportedError
from patchlab.workloads.kinds.synthetic.matrix import parameters
from patchlab.workloads.storage import POLLING_ARGUMENTS, diskspd_target, fio_engine, fio_job, fio_target
from patchlab.workloads.templates import size_text
from patchlab_analysis.records.outcome import JobRequest

if TYPE_CHECKING:
    from patchlab.workloads.kinds.synthetic import Synthetic

DEFAULT_RUNTIME = 10.0
_TYPICAL_LATENCY = 50e-6
_SLOWEST_IOPS = 20


class Shape:
    """One point of the matrix on one target, worked out as far as both tools agree."""

    def __init__(self, workload: "Synthetic", setting: Setting) -> None:
        changed = {key: value for key, value in setting.overrides if value is not None}
        self.workload = workload = workload.at(changed) if changed else workload
        self.block_size, self.threads = workload.block_size[0], workload.threads[0]
        self.queue_depth, self.read = workload.queue_depth[0], int(workload.read[0])
        self.random, self.telemetry = workload.pattern == ["random"], workload.telemetry[0]
        self.polled = workload.completion == ["polled"]
        self.count = workload.starts
        limit = workload.bursts.size if workload.bursts else workload.bytes
        self.runtime = workload.runtime or (None if limit else DEFAULT_RUNTIME)
        self.thread_bytes = limit and self._whole_blocks(limit // self.threads)
        self.bytes = self.thread_bytes and self.thread_bytes * self.threads
        self.span = workload.span or setting.size
        if workload.span and setting.size and workload.span > setting.size:
            sizes = f"{size_text(workload.span)} is more than the target's {size_text(setting.size)}"
            raise UnsupportedError(f"a span of {sizes}")
        # Sequential threads each get a region, or they would all read the same blocks.
        self.streams = 1 if self.random else self.threads
        self.region = self.span and self._whole_blocks(self.span // self.streams)
        if self.region == 0:
            raise UnsupportedError("the target is too small to hold a block for each thread")
        self.extent = (self.region or 0) * self.streams

    def _whole_blocks(self, size: int) -> int:
        return size - size % self.block_size

    def burst_offsets(self) -> list[int]:
        """A sequential burst goes on where the last one ended, so that no cache holds its data."""
        if self.random or not self.thread_bytes:
            return [0] * self.count
        places = max(1, self.region // self.thread_bytes) if self.region else self.count
        return [burst % places * self.thread_bytes for burst in range(self.count)]

    def finish(self, job: Job, **reported: str) -> Job:
        """Add what does not depend on the tool."""
        workload = self.workload
        duty = workload.bursts.duty / 100 if workload.bursts else None
        busy = longest = self.runtime or float("inf")
        if self.bytes:
            typical = self.block_size * self.queue_depth * self.threads / _TYPICAL_LATENCY
            busy = min(busy, self.bytes / min(typical, TYPICAL_BYTES_PER_S))
            longest = min(longest, self.bytes / self.block_size / _SLOWEST_IOPS + self.bytes / 2**20)
        stretch = self.count / (duty or 1)
        job.seconds = busy * stretch + workload.warmup + self.count
        job.timeout = 1.5 * (longest * stretch + workload.warmup) + 10 * self.count + 60
        job.asked = JobRequest(
            parameters=parameters(workload) | reported,
            runtime=self.runtime,
            bytes=self.bytes,
            warmup=workload.warmup,
            duty=duty,
        )
        if self.read < 100:
            job.writing = Writing(
                share=1 - self.read / 100,
                block_size=self.block_size,
                seconds=self.runtime and self.runtime + workload.warmup,
                bytes=self.bytes and self.bytes * self.count,
            )
        if self.polled:
            job.kernel_arguments = POLLING_ARGUMENTS
        return job


def for_fio(workload: "Synthetic", setting: Setting) -> Job:
    shape = Shape(workload, setting)
    if shape.region is None and shape.streams > 1 and (workload.bursts or shape.streams > 100):
        raise UnsupportedError("the target's size must be known to divide it among these threads; set `span`")
    engine = fio_engine(
        setting, shape.queue_depth, workload.direct, workload.engine, shape.workload.completion
    )
    offsets = shape.burst_offsets()
    text = setting.templates.fill(
        "synthetic.fio", shape=shape, engine=engine, target=fio_target(setting), offsets=offsets
    )
    job = fio_job(text, setting, writes=shape.read < 100)
    job.extent = shape.extent
    if workload.bursts:
        job.runs = [[f"--section=burst-{burst + 1}"] for burst in range(shape.count)]
        job.extent = job.extent or max(offsets) + (0 if shape.random else shape.bytes or 0)
    return shape.finish(job, engine=engine)


def for_diskspd(workload: "Synthetic", setting: Setting) -> Job:
    shape = Shape(workload, setting)
    synchronous = shape.queue_depth == 1
    obstacles = {
        "runs on Windows only": "diskspd" not in setting.platform.pinned_tools,
        "cannot poll for completions": shape.polled,
        "cannot end a burst at a number of bytes": workload.bursts,
        "cannot stop at a number of bytes": workload.bytes,
        "counts in whole seconds": (shape.runtime or 0) % 1 or workload.warmup % 1,
        "has no io_uring": workload.engine == "io_uring",
        "is always synchronous at queue depth 1": workload.engine == "async" and synchronous,
        "is never synchronous above queue depth 1": workload.engine == "sync" and not synchronous,
        "needs the target's size to keep sequential threads apart; set `span`": shape.streams > 1
        and not shape.region,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise UnsupportedError(f"DiskSpd {obstacle}")
    # The target comes last: some versions silently ignore the options after it.
    options = setting.templates.fill("diskspd.options", shape=shape).split()
    argv = ["diskspd", *options, diskspd_target(setting)]
    job = Job(argv=argv, os=setting.platform.os, needs="target", extent=shape.extent, seconds=0, timeout=0)
    return shape.finish(job)
