"""What a host must never be asked for, and what can be planned but not run."""

from collections.abc import Iterator
from itertools import pairwise, permutations, product

from patchlab import image
from patchlab.inventory import Host
from patchlab.plan.arms import ArmState
from patchlab.plan.cells import PlannedCell
from patchlab.plan.installs import contents
from patchlab.platforms import Family
from patchlab.platforms.mitigations import SWITCHES
from patchlab.study.arm import Arm, Bios
from patchlab.study.model import Study

_NEED_CONTROL = (
    "image",
    "patches",
    "mitigations",
    "kernel_arguments",
    "sysctl",
    "registry",
    "driver",
    "bios",
    "tuning",
)
_OTHER_HOST = "Remove it, or choose another inventory (-i)."


def platform_of(study: Study, name: str, hosts: list[Host]) -> Family:
    arm = study.arms[name]
    family, *others = {image.find(arm.image).platform} if arm.image else {host.platform for host in hosts}
    if others:
        titles = " and ".join(sorted(each.title for each in (family, *others)))
        cause = f"it names no image, and the hosts run both {titles}"
        raise study.mistake(["arms", name], cause, "Choose hosts of one kind with --limit.")
    for key in ("registry",) if family.takes_kernel_arguments else ("kernel_arguments", "sysctl"):
        if getattr(arm, key):
            raise study.mistake(["arms", name, key], f"{family.title} takes none", "Remove them.")
    for switch, position in {} if family.takes_kernel_arguments else arm.mitigations.stated.items():
        if switch != "all" and (isinstance(position, str) or not SWITCHES[switch].windows):
            cause = f"{family.title} has no such {'mode' if SWITCHES[switch].windows else 'switch'}"
            raise study.mistake(["arms", name, "mitigations", switch], cause, "Remove it.")
    return family


def refuse_control(study: Study, hosts: list[Host]) -> None:
    """On a host that is not managed, nothing may need root or a reboot."""
    if not (unmanaged := [host.name for host in hosts if not host.managed]):
        return
    cause = f"it needs root or a reboot, and the host {unmanaged[0]} is not managed"
    if study.bios != Bios():
        raise study.mistake(["bios"], cause, _OTHER_HOST)
    for name, arm in study.arms.items():
        for key in _NEED_CONTROL:
            if getattr(arm, key) != Arm.model_fields[key].default:
                raise study.mistake(["arms", name, key], cause, _OTHER_HOST)


def refuse_kernel_arguments(study: Study, hosts: list[Host], cells: list[PlannedCell]) -> None:
    unmanaged = [host.name for host in hosts if not host.managed]
    for host, cell in product(unmanaged[:1], cells):
        for argument in (argument for job in cell.jobs.values() for argument in job.kernel_arguments):
            cause = f"{cell.record.id} needs a reboot with {argument}, and the host {host} is not managed"
            raise study.mistake(["workloads", cell.entry], cause, _OTHER_HOST)


def refuse_without_peer(study: Study, hosts: list[Host]) -> None:
    for name, entry in study.workloads.items():
        for host in (host for host in hosts if entry.workload.needs_peer and not host.peer):
            cause = f"it runs between two machines, and {host.name} has no peer"
            raise study.mistake(["workloads", name], cause, "Give the host a patchlab_peer in the inventory.")


def refuse_unmeasurable(study: Study, platforms: dict[str, Family], cells: list[PlannedCell]) -> None:
    unable = [family for family in platforms.values() if not family.fio_measures_cpu]
    for family, cell in product(unable, cells):
        if cell.jobs and (cell.record.tool, cell.record.metric) == ("fio", "cpu_per_io_ns"):
            cause = f"fio cannot measure its CPU time on {family.title}"
            raise study.mistake(["workloads", cell.entry, "metric"], cause, "Choose another, or use DiskSpd.")


def unrunnable(study: Study, states: list[ArmState], hosts: list[Host]) -> list[str]:
    found: dict[str, list[str]] = {}
    for host in hosts:
        for gap in (*_meter_gaps(states, host), *_gaps(states, host)):
            found.setdefault(gap, []).append(host.name)
    profiles = [state.bios.model_dump(exclude_none=True).keys() for state in states]
    unsettled = sorted({name for one, other in permutations(profiles, 2) for name in one - other})
    return [
        *(
            f"bios: only some arms set {name}, so the others would inherit it. Set it for all."
            for name in unsettled
        ),
        *(f"{', '.join(names)}: {gap}" for gap, names in found.items()),
        *(f"{state.name}: {gap}" for state in states for gap in _driver_gaps(study, state)),
        *(
            f"{state.name}: {fact} is read while measuring, so no proof has it. Remove it from `expect`."
            for state in states
            for fact in state.arm.expect
            if fact.startswith("device.")
        ),
    ]


def _driver_gaps(study: Study, state: ArmState) -> Iterator[str]:
    if not state.arm.driver:
        return
    if not state.platform.takes_drivers:
        yield "`driver` is for Windows. On Linux, a driver's package is a patch."
    elif not any(device.driver for device in study.devices_of(state.name).values()):
        yield "another controller might take its `driver`. Give the measured device its own `driver` too."


def _meter_gaps(states: list[ArmState], host: Host) -> Iterator[str]:
    for family in dict.fromkeys(state.platform for state in states):
        if host.meter and (kind := host.meter.kind) not in family.meters:
            yield f"{family.title} cannot read a {kind} meter. Give the host a meter of the kind `command`."


def _gaps(states: list[ArmState], host: Host) -> Iterator[str]:
    families = dict.fromkeys(state.platform for state in states)
    if host.has_bios_by_hand and len({state.bios for state in states if not state.arm.one_way}) > 1:
        yield "only a person can change its BIOS settings. Mark the changed arms `one_way`."
    if host.is_guest:
        for family in families:
            if not family.runs_in_virtual_lab:
                yield f"a guest of the virtual lab cannot run {family.title}."
        if any(state.bios != Bios() for state in states):
            yield "a guest of the virtual lab has no BIOS settings."
    elif host.slots:
        if not (host.platform.default_image or all(state.arm.image for state in states)):
            yield f"there is no default {host.platform.title} image to deploy. Give each arm an `image`."
    elif len({state.arm.image for state in states}) > 1 or set(families) != {host.platform}:
        yield "the arms need other images than the host has, so it must be imaged. Give it patchlab_slots."
    elif not _only_gains_updates(states):
        yield (
            "a Windows update cannot be taken off again between boots. Give the host patchlab_slots, "
            "or mark the updated arms `one_way`, or let the arms differ in `mitigations` alone."
        )


def _only_gains_updates(states: list[ArmState]) -> bool:
    alternating = {contents(state)[1] for state in states if not state.arm.one_way}
    in_turn = [*alternating, *(contents(state)[1] for state in states if state.arm.one_way)]
    return len(alternating) <= 1 and all(earlier <= later for earlier, later in pairwise(in_turn))
