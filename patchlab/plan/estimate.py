"""What a run will cost one host: boots, hours and the bytes that its drives absorb."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from patchlab.inventory import Host
from patchlab.plan.bindings import Bindings
from patchlab.plan.cells import PlannedCell
from patchlab.plan.model import DiskUse, HostPlan, Install, TimeEstimate
from patchlab.study.model import Study
from patchlab.workloads.job import Job

# Reaching a host, proving its state twice and fetching the results.
_VISIT_SECONDS = 5


@dataclass
class Batch:
    """The jobs of one kind of boot. They are the same on every host, so they are added up once."""

    arm: str
    is_search: bool = False
    jobs: dict[str, list[Job]] = field(default_factory=lambda: defaultdict(list))  # By device, or "".
    _written: dict[tuple[str, int], int] = field(default_factory=dict)

    @cached_property
    def seconds(self) -> float:
        return sum(job.seconds for jobs in self.jobs.values() for job in jobs)

    def bytes_written(self, device: str, rate: int) -> int:
        if (device, rate) not in self._written:
            self._written[device, rate] = sum(job.bytes_written(rate) for job in self.jobs.get(device, []))
        return self._written[device, rate]


def plan_batches(study: Study, cells: list[PlannedCell]) -> list[Batch]:
    by_arm = {arm: Batch(arm) for arm in study.arms}
    search = Batch(study.baseline, is_search=True)
    for cell in cells:
        for arm, job in cell.jobs.items():
            by_arm[arm].jobs[cell.record.device].append(job)
        for job in cell.searches.get(study.baseline, {}).values():
            search.jobs[cell.record.device].append(job)
    return [*by_arm.values(), search] if search.jobs else [*by_arm.values()]


def plan_host(
    host: Host, bindings: Bindings, installs: dict[str, Install], batches: list[Batch], looks: list[int]
) -> HostPlan:
    most = _estimate(host, bindings, installs, batches, looks[-1])
    overhead = most.seconds["booting"] + most.seconds["reimaging"]
    once = {str(each.spec): each for on in bindings.values() for each in on.values()}.values()
    once_seconds = sum(each.conditioning_seconds for each in once if each.spec["scope"] == "study")
    return HostPlan(
        installs=installs,
        devices={arm: {name: each.spec for name, each in on.items()} for arm, on in bindings.items()},
        boot_seconds=overhead / most.boots,
        conditioning_seconds=(most.seconds["conditioning"] - once_seconds) / most.boots,
        once_seconds=once_seconds,
        least=_estimate(host, bindings, installs, batches, looks[0]),
        most=most,
    )


def shared_peers(hosts: list[Host]) -> list[str]:
    return [
        f"{count} hosts take turns with the peer {peer}, so their times add up."
        for peer, count in Counter(host.peer.host for host in hosts if host.peer).items()
        if count > 1
    ]


def _estimate(
    host: Host, bindings: Bindings, installs: dict[str, Install], batches: list[Batch], rounds: int
) -> TimeEstimate:
    boots = detours = 0
    conditioning = measuring = 0.0
    absorbed: Counter[str] = Counter()
    shared: list[object] = []
    slots = _slots(host, installs)
    for batch in batches:
        times, devices = 1 if batch.is_search else rounds, bindings[batch.arm]
        boots += times
        # Changing slot, or purging for Windows, boots the deploy environment and then the slot.
        if len(slots) > 1 or any(binding.spec.get("purges") for binding in devices.values()):
            detours += 2 * times
        measuring += times * batch.seconds
        for name, binding in devices.items():
            scope, jobs = binding.spec["scope"], batch.jobs.get(name, [])
            repeats = {"study": 1, "round": times, "boot": times, "cell": times * len(jobs)}[scope]
            if scope in ("study", "round"):
                repeats = 0 if binding.spec in shared else repeats
                shared.append(binding.spec)
            conditioning += repeats * binding.conditioning_seconds
            for key, disk in binding.disks.items():
                written = batch.bytes_written(name, disk.write_rate)
                absorbed[key] += repeats * binding.conditioning_bytes + times * written
    deployments = boots if any(install.each_boot for install in installs.values()) else len(slots)
    return TimeEstimate(
        rounds=rounds,
        boots=boots,
        seconds={
            "booting": (boots + detours) * (_VISIT_SECONDS + (host.boot_time if host.managed else 0)),
            "reimaging": deployments * host.reimage_time,
            "conditioning": conditioning,
            "measuring": measuring,
        },
        disks=_disks(bindings, absorbed) + slots,
    )


def _slots(host: Host, installs: dict[str, Install]) -> list[DiskUse]:
    used = {install.slot for install in installs.values()}
    return [
        DiskUse(
            name=f"slot {n}", label=slot.label, erased=True, bytes_written=0, size_known=True, imaged=True
        )
        for n, slot in enumerate(host.slots)
        if n in used
    ]


def _disks(by_arm: Bindings, absorbed: Counter[str]) -> list[DiskUse]:
    bindings = [binding for devices in by_arm.values() for binding in devices.values()]
    disks = {key: disk for binding in bindings for key, disk in binding.disks.items()}
    erased = {key for binding in bindings for key in binding.erases}
    return [
        DiskUse(
            name=key,
            label=disk.label,
            erased=key in erased,
            bytes_written=absorbed[key],
            size_known=bool(disk.size or disk.directory),
        )
        for key, disk in disks.items()
    ]
