"""How a host gets from one arm's system disk to another's: by boot slot, by reimaging, or not at all."""

from patchlab.inventory import Host
from patchlab.plan.arms import ArmState
from patchlab.plan.model import Install
from patchlab_analysis.records.run import REGISTRY_SWITCH, HostRecord


def contents(state: ArmState) -> tuple[str | None, frozenset[str]]:
    """Arms that agree in this can share an install."""
    return state.arm.image, frozenset(() if state.platform.patches_come_off else state.patches.applied)


def plan_installs(host: Host, states: list[ArmState]) -> dict[str, Install]:
    if not host.is_imaged:
        return {}
    distinct = list(dict.fromkeys(map(contents, states)))
    # Were only some arms reimaged, the age of the install would be one more difference between them.
    fit = host.is_guest or len(distinct) <= len(host.slots)
    return {
        state.name: Install(
            image=state.arm.image or state.platform.default_image,
            slot=distinct.index(contents(state)) if fit else 0,
            each_boot=not fit,
        )
        for state in states
    }


def host_record(
    host: Host, states: list[ArmState], baseline: ArmState, installs: dict[str, Install]
) -> HostRecord:
    return HostRecord(
        name=host.name,
        virtual=host.is_guest,
        reboots=host.managed,
        identical=host.identical,
        peer=host.peer.host if host.peer else None,
        rig=host.rig,
        expected={} if host.secure_boot is None else {"firmware.secure_boot": host.secure_boot},
        reached_by={
            state.name: means
            for state in states
            if (means := _reached_by(state, baseline, states, installs.get(state.name)))
        },
    )


def _reached_by(
    state: ArmState, baseline: ArmState, states: list[ArmState], install: Install | None
) -> list[str]:
    arm, base = state.arm, baseline.arm
    reimaged = bool(install and install.each_boot)
    moved = contents(state) != contents(baseline)
    same_os = state.platform.os == baseline.platform.os
    switches = {each.arm.mitigations for each in states if contents(each) == contents(state)}
    means = {
        "reimage": reimaged,
        "boot slot": moved and install and not reimaged,
        "update in place": moved and not install,
        "packages": not moved and state.patches.applied.keys() != baseline.patches.applied.keys(),
        "kernel arguments": same_os and state.kernel_arguments != baseline.kernel_arguments,
        REGISTRY_SWITCH: not state.platform.takes_kernel_arguments and len(switches) > 1,
        "sysctl": arm.sysctl != base.sysctl,
        "registry values": arm.registry != base.registry,
        "driver": arm.driver != base.driver,
        "BIOS settings": state.bios != baseline.bios,
        "tuning": arm.tuning != base.tuning,
        "a step by hand": arm.by_hand != base.by_hand,
    }
    return [name for name, used in means.items() if used]
