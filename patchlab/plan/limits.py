"""How large a plan may be. Each size is found by arithmetic, so that a huge matrix is never built."""

from patchlab.study.model import Study

MOST_CELLS = 20_000
MOST_STARTS_IN_A_ROUND = 100_000
MOST_STARTS_IN_A_RUN = 10_000_000
MOST_COPIED_MIB = 256


def refuse_huge(study: Study, hosts: int, rounds: int) -> None:
    arms = len(study.arms)
    cells = starts = copied_bytes = 0  # Of one arm.
    for name, entry in study.workloads.items():
        workload = entry.workload
        devices = len(entry.devices or study.devices) if workload.needs_device else 0
        own = workload.count_loads(study.tools) * max(devices, 1)
        cells += own
        starts += own * workload.starts
        copied_bytes += own * sum(_file_size(study, name, file) for file in workload.named_files)
        if cause := _excess(arms, cells, starts, copied_bytes):
            raise study.mistake(["workloads", name], cause, "Shorten its lists, or split the study.")
    if (total := hosts * rounds * arms * starts) > MOST_STARTS_IN_A_RUN:
        cause = (
            f"the run would start a tool {total:,} times (hosts x rounds x arms x cells with repeats: "
            f"{hosts:,} x {rounds:,} x {arms} x {starts:,}), and the limit is {MOST_STARTS_IN_A_RUN:,}"
        )
        raise study.mistake(["rounds"], cause, "Take fewer rounds or hosts (--limit), or split the study.")


def _excess(arms: int, cells: int, starts: int, copied_bytes: int) -> str | None:
    if cells > MOST_CELLS:
        return f"this brings the matrix to {cells:,} cells, and the limit is {MOST_CELLS:,}"
    if arms * starts > MOST_STARTS_IN_A_ROUND:
        return (
            f"this brings a round to {arms * starts:,} starts of a tool (arms x cells with repeats: "
            f"{arms} x {starts:,}), and the limit is {MOST_STARTS_IN_A_ROUND:,}"
        )
    if arms * copied_bytes > MOST_COPIED_MIB * 2**20:
        return (
            f"a copy of its files for each cell and arm brings the plan to "
            f"{arms * copied_bytes / 2**20:,.1f} MiB, and the limit is {MOST_COPIED_MIB} MiB"
        )
    return None


def _file_size(study: Study, workload: str, typed: str) -> int:
    """A file that cannot be read is reported when its job is rendered."""
    try:
        return study.workloads[workload].workload.path_of(typed, study.folder_of(workload)).stat().st_size
    except OSError:
        return 0
