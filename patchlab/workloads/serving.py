"""A job that is a server on the host, under a load from the host's peer or from the host itself."""

import math

from patchlab.workloads.job import Job, Server
from patchlab.workloads.kind import Setting, UnsupportedError
from patchlab_analysis.records.outcome import JobRequest

_STARTING_SECONDS = 10


def served_job(
    setting: Setting,
    server: str,
    generator: str,
    threads: int,
    seconds: tuple[float, float],
    **values: object,
) -> Job:
    """From the template SERVER.sh.j2. `seconds` are of the warm-up and the run, and tools take whole ones."""
    if not setting.platform.runs_scripts:
        raise UnsupportedError(f"{server} runs on Linux only")
    warmup, runtime = map(math.ceil, seconds)
    values["waits_silently"] = generator in ("wrk", "sockperf")
    job = setting.script(server, warmup=warmup, seconds=runtime, **values)
    job.setup, warm, job.check, stop, job.argv = (
        [*job.argv, step] for step in ("start", "warm", "check", "stop", "run")
    )
    job.server = Server(
        warm=warm, stop=stop, generator=generator, threads=threads, is_timed=server != "redis"
    )
    job.asked = JobRequest(reader=generator, runtime=runtime, served=True)
    job.seconds, job.timeout = _STARTING_SECONDS + warmup + runtime, 1800 + 10 * (warmup + runtime)
    return job
