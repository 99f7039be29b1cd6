"""A user's fio job file, doing on the device what it does under fio."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Literal, Self

from patchlab.config.values import Name, Switch
from patchlab.workloads.job import Job, Writing
from patchlab.workloads.job_files import pitfalls
from patchlab.workloads.job_files.harm import SYNCHRONOUS_ENGINES
from patchlab.workloads.job_files.placing import Placement, place
from patchlab.workloads.job_files.sections import JobSection, phases, plain_name, read_job_file
from patchlab.workloads.kind import BaseWorkload, Duration, Load, Many, Setting, Text, UnsupportedError
from patchlab.workloads.storage import (
    POLLING_ARGUMENTS,
    StorageMetric,
    better,
    fio_job,
    fio_target,
    require_polling,
)
from patchlab.workloads.templates import size_text
from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.fio import pace
from patchlab_analysis.readers.text import load_text
from patchlab_analysis.results import Scalar

_UNKNOWN_SECONDS = 60.0
_TYPICAL_BYTES_PER_S = 200e6
_MOST_PHASES = 100
_NO_LATENCY = "gtod_reduce", "disable_lat"

PartMetric = Literal[
    "read_iops", "read_bytes_per_s", "read_lat_mean_ns", "read_lat_p99_ns",
    "write_iops", "write_bytes_per_s", "write_lat_mean_ns", "write_lat_p99_ns",
    "sync_lat_mean_ns", "sync_lat_p50_ns", "sync_lat_p99_ns", "sync_lat_p99.9_ns",
]  # fmt: skip


class FioFile(BaseWorkload):
    """A fio job file, pointed at the device."""

    kind: Literal["fio"]
    file: Text
    """A path from the study's folder."""
    job: Many[Name] | None = None
    """Sections to run alone, each as a cell. By default, the jobs between two `stonewall`s make a cell."""
    writes: Switch = True
    """Switch it off for a file that only reads. It is then unable to write."""
    metric: Literal[StorageMetric, PartMetric] | None = None
    """By default `iops`, or `lat_mean_ns` where every job of the cell has a rate or a `thinktime`."""
    timeout: Duration = 3600

    axes: ClassVar = {"job": str}
    file_key = "file"
    runs_own_commands = False
    _phases: dict[str, int] = {}  # Where the file has several: each one's place, by the name of its cell.
    _sections: list[JobSection] = []

    def text_to_show(self, file: Path) -> str:
        return load_text(file)

    def in_folder(self, folder: Path) -> Self:
        read = self.model_copy()
        read._sections = read_job_file(folder / self.file)
        found = [] if self.job else phases(read._sections)
        if len(found) > _MOST_PHASES:
            raise InputError(
                f"{folder / self.file}: more than {_MOST_PHASES} groups; choose some under `job`"
            )
        names = [plain_name(phase[0].name) for phase in found]
        return read._with(
            {
                name if names.count(name) == 1 else f"{name}-{at + 1}": at
                for at, name in enumerate(names)
                if len(found) > 1 and any(each.is_reported for each in found[at])
            }
        )

    def _with(self, places: dict[str, int]) -> Self:
        copy = self.model_copy()
        copy._phases = places
        return copy

    def _cells(self, name: str) -> list[tuple[str, Scalar, Self]]:
        """Each one's label, its job, and a copy that runs only that."""
        if self._phases:
            return [(f"{name}-{job}", job, self._with({job: at})) for job, at in self._phases.items()]
        return [(label, each.job[0] if each.job else None, each) for label, each in self.points(name)]

    def loads(self, name: str, tools: Collection[str]) -> list[Load]:
        loads = []
        for label, job, each in self._cells(name):
            stated: dict[str, Scalar] = {"file": self.file, "job": job, "matrix": name}
            by_latency = {section.has(*_NO_LATENCY) for section in each._paced()} == {False}
            metric = self.metric or ("lat_mean_ns" if by_latency else "iops")
            loads.append(Load(label, "fio", each, metric, better(metric), stated, self.writes))
        return loads

    def doubts(self, name: str) -> list[str]:
        found = list(pitfalls.of_file(self._sections))
        for _, _, cell in self._cells(""):
            found += pitfalls.of_cell(cell._own())
            found += [] if self.metric else cell._doubts_of_metric()
        return list(dict.fromkeys(found))

    def _doubts_of_metric(self) -> Iterator[str]:
        if any(section.has(*_NO_LATENCY) for section in self._paced()):
            yield (
                "its pace is fixed, so only latency can show a loss, and the job file turns latency off. "
                "Remove `gtod_reduce` and `disable_lat`, or state `metric: iops`."
            )
        reported = [each for each in self._own() if each.is_reported]
        if not self._paced() and {pace.is_paced(each.effective) for each in reported} == {True}:
            yield (
                "its `thinktime` can hide a loss in `iops`, and latency leaves out opening, closing and the "
                "last flush of its files. Remove `thinktime`, or state the `metric`."
            )

    def _own(self) -> list[JobSection]:
        with suppress(InputError):  # `render` says why.
            return self._chosen(self._sections)[1] if self._sections else []
        return []

    def _paced(self) -> list[JobSection]:
        """Its reported jobs, if all are paced. Their rate is then alike in every arm, however slow."""
        reported = [each for each in self._own() if each.is_reported]
        return reported if all(each.shows_loss_as_latency for each in reported) else []

    def render(self, tool: str, setting: Setting) -> Job:
        path = setting.folder / self.file
        sections = read_job_file(path)
        try:
            earlier, own = self._chosen(sections)
            placement = place([*(each for phase in earlier for each in phase), *own])
            self._check(placement, setting)
            job = _job(placement, len(own), setting)
            job.seconds, job.timeout = sum(map(_phase_seconds, [*earlier, own])) + 1, self.timeout
            if job.timeout < job.seconds and all(each.has("runtime") for each in placement.sections):
                raise InputError(f"its runtime is longer than the workload's `timeout` of {job.timeout:g} s")
        except UnsupportedError:
            raise
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        if "--readonly" not in job.argv:
            sizes = list(map(_bytes, placement.sections))
            job.writing = Writing(seconds=job.seconds, bytes=sum(sizes) if all(sizes) else None)
        return job

    def _chosen(self, sections: list[JobSection]) -> tuple[list[list[JobSection]], list[JobSection]]:
        """Its own jobs, after the earlier groups that write, which leave the state that these meet."""
        if not self.job:
            found, at = phases(sections), next(iter(self._phases.values()), 0)
            return [phase for phase in found[:at] if any(each.writes for each in phase)], found[at]
        if not (own := [section for section in sections if section.title == self.job[0]]):
            names = ", ".join(section.title for section in sections)
            raise InputError(f"there is no job [{self.job[0]}]. It has: {names}.")
        if len(phases(own)) > 1:
            raise InputError(f"several jobs are called [{self.job[0]}]. Rename them, or leave out `job`.")
        return [], own

    def _check(self, placement: Placement, setting: Setting) -> None:
        sections, extent, why_files, _ = placement
        for section in sections:
            _check_engine(section, setting)
        if not self.writes and (why_files or any(section.writes for section in sections)):
            raise InputError(
                f"the workload says `writes: off`, but {why_files or 'the job does more than read'}"
            )
        if why_files and setting.raw:
            raise UnsupportedError(f"{why_files}. That needs a file system, and the device is raw")
        if not setting.raw and any(section.has("fill_device") for section in sections):
            raise UnsupportedError("`fill_device` would fill the file system, so it needs a raw device")
        # fio stops at the end of a raw device, but would replace a file that is too short.
        if not setting.raw and setting.size and extent > setting.size:
            cause = (
                f"the job file covers {size_text(extent)}, and the test file has {size_text(setting.size)}"
            )
            raise UnsupportedError(f"{cause}; lower its `size`, or raise the device's `file_size`")


def _job(placement: Placement, measured: int, setting: Setting) -> Job:
    """The last sections are measured. Those before them are the set-up."""
    earlier, own = placement.sections[:-measured], placement.sections[-measured:]
    target = None if placement.why_files else fio_target(setting)
    # fio's own sum over a group takes its jobs to have started together, and each to have one phase.
    # `exitall` needs the groups as they are.
    staggered = len(own) > 1 and (
        any(each.has("wait_for", "verify", "exitall") for each in own)
        or len({each.seconds("startdelay") for each in own}) > 1
    )

    def text(sections: list[JobSection], grouped: bool) -> str:
        values = {"os": setting.platform.os, "target": target, "grouped": grouped}
        return setting.templates.fill("custom.fio", sections=_named(sections, not grouped), **values)

    job = fio_job(
        text(own, not staggered), setting, target is None or any(each.writes for each in placement.sections)
    )
    job.needs, job.asked.staggered = "target" if target else "either", staggered or None
    job.extent = placement.extent if placement.in_regions else 0
    job.trims = any(each.trims for each in placement.sections)
    if earlier:
        job.files["setup.fio"], job.setup = text(earlier, False), [*job.argv[:-1], "setup.fio"]
        job.shown.insert(0, "setup.fio")
    if any(each.has("hipri") for each in own):
        if not all(each.has("hipri") for each in own):
            raise InputError("polling cannot be proven unless every job has `hipri`")
        require_polling(setting, all(each.has("direct") for each in own))
        job.asked.parameters, job.kernel_arguments = {"polled": True}, POLLING_ARGUMENTS
    return job


def _named(sections: list[JobSection], keep_groups: bool) -> list[tuple[str, dict[str, str]]]:
    """`new_group` would split the report. A job cannot wait for one that is not there."""
    names, named = [section.name for section in sections], []
    for index, section in enumerate(sections):
        awaited = section.options.get("wait_for")
        section = section.changed("new_group") if index and not keep_groups else section
        section = (
            section.changed(wait_for=plain_name(awaited)) if awaited in names else section.changed("wait_for")
        )
        named.append((plain_name(section.name), section.options))
    return named


def _check_engine(section: JobSection, setting: Setting) -> None:
    native, options = list(setting.platform.fio_engines.values()), section.effective
    engine = options.get("ioengine", native[0])
    if (engine == "windowsaio") != ("windowsaio" in native):
        raise UnsupportedError(f"the job file's engine {engine} does not suit {setting.platform.os}")
    if (
        engine in SYNCHRONOUS_ENGINES
        and options["iodepth"] != "1"
        and options.get("io_submit_mode") != "offload"
    ):
        cause = f"{engine} ignores iodepth={options['iodepth']}"
        raise InputError(f"[{section.title}]: {cause}; set ioengine=libaio and direct=1")


def _bytes(section: JobSection) -> int:
    """What a job moves at most, or 0 where its options do not say."""
    if section.has("time_based", "io_size"):
        return 0
    return section.number("size") * section.number("numjobs") * (section.number("loops") or 1)


def _phase_seconds(sections: list[JobSection]) -> float:
    ends: dict[str, float] = {}
    for each in sections:
        limits = filter(None, (each.seconds("runtime"), _bytes(each) / _TYPICAL_BYTES_PER_S))
        start = max(each.seconds("startdelay"), ends.get(each.options.get("wait_for", ""), 0))
        end = start + each.seconds("ramp_time") + min(limits, default=_UNKNOWN_SECONDS)
        ends[each.name] = max(ends.get(each.name, 0), end)
    return max(ends.values())
