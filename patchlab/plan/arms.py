"""What each arm asks of a host, what its proofs must show, and how it may differ from the baseline."""

import glob
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from patchlab import image
from patchlab.patches import catalogue as catalogues
from patchlab.patches.model import Patch
from patchlab.patches.state import PatchState, resolve
from patchlab.plan.cells import PlannedCell
from patchlab.plan.model import ArmPlan
from patchlab.platforms import Family
from patchlab.platforms.facts import MOVED_BY, moved_by_argument, moved_by_setting, typed
from patchlab.platforms.kernel_arguments import subject
from patchlab.platforms.mitigations import SWITCHES, switches_in
from patchlab.study.arm import Arm, Bios
from patchlab.study.model import Study
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import ArmRecord, Facts


@dataclass(frozen=True)
class ArmState:
    """An arm with all that the study and the hosts leave to defaults filled in."""

    name: str
    arm: Arm
    platform: Family
    bios: Bios
    needed_arguments: list[str]  # By jobs and devices.
    patches: PatchState
    switches: set[str]  # The mitigations that every proof of the run shows.
    others_arguments: list[str]  # The `kernel_arguments` of the arms on its image.

    @property
    def own_arguments(self) -> list[str]:
        words: list[str] = []
        # One list may repeat a word on purpose, as `hugepages=4` after each of two sizes.
        for more in (
            self.patches.kernel_arguments,
            self.arm.mitigations.arguments,
            self.arm.kernel_arguments,
        ):
            words += [word for word in more if word not in words]
        return words

    @property
    def absent_arguments(self) -> list[str]:
        """If the host had one of these by itself, two arms would be one."""
        # The role `bios` adds this one.
        by_bios = ["intel_idle.max_cstate"] if False in (self.bios.c_states, self.bios.c1e) else []
        own = set(map(subject, self.kernel_arguments + by_bios))
        return [word for word in self.others_arguments if subject(word) not in own and not switches_in(word)]

    @property
    def kernel_arguments(self) -> list[str]:
        if not self.platform.takes_kernel_arguments:
            return []
        own = self.own_arguments
        # The kernel takes the last value, and the arm's own must not be overruled.
        return own + [each for each in self.needed_arguments if subject(each) not in map(subject, own)]


def plan_patches(
    study: Study, platforms: dict[str, Family], catalogue: dict[str, Patch] | None
) -> tuple[dict[str, PatchState], list[str]]:
    """By arm, and the reasons not to run: a study can be planned before its patches are catalogued."""
    states = dict.fromkeys(study.arms, PatchState())
    if not any(arm.patches.applied or arm.patches.withheld for arm in study.arms.values()):
        return states, []
    known = catalogues.load() if catalogue is None else catalogue
    try:
        applied = {
            name: resolve(known, arm.patches.applied, [], platforms[name].os).applied
            for name, arm in study.arms.items()
        }
        for name, arm in study.arms.items():
            # What another arm leaves on the same image must be proven absent here.
            peers = [other for other in study.arms if study.arms[other].image == arm.image]
            elsewhere = [patch for other in peers for patch in applied[other] if patch not in applied[name]]
            withheld, family = list(dict.fromkeys([*arm.patches.withheld, *elsewhere])), platforms[name]
            states[name] = resolve(known, arm.patches.applied, withheld, family.os)
            for patch, entry in (states[name].applied | states[name].withheld).items():
                if entry.files and entry.platform is not family:
                    families = f"of the family {entry.platform.name}, and the arm {name} runs {family.name}"
                    raise InputError(f"{patch} has packages {families}. Check `family` and patchlab_family.")
    except InputError as error:
        return states, [str(error)]
    return states, []


def arm_states(
    study: Study, platforms: dict[str, Family], patches: dict[str, PatchState], cells: list[PlannedCell]
) -> list[ArmState]:
    # What any arm's job needs, every arm gets, so that it is no difference between them.
    needed = {argument for cell in cells for job in cell.jobs.values() for argument in job.kernel_arguments}
    # Only what the study names, so that a new row of the table changes neither its plan nor its proofs.
    switches = {
        switch
        for name, arm in study.arms.items()
        for switch in SWITCHES
        if switch in arm.switches or f"mitigation.{switch}" in arm.expect | patches[name].expected
    } | {"all", *(switch for switch, row in SWITCHES.items() if row.always)}
    on_image: dict[str | None, set[str]] = defaultdict(set)
    for arm in study.arms.values():
        on_image[arm.image].update(arm.kernel_arguments)
    return [
        ArmState(
            name,
            arm,
            platforms[name],
            _bios(study, arm),
            sorted(needed),
            patches[name],
            switches,
            sorted(on_image[arm.image]),
        )
        for name, arm in study.arms.items()
    ]


def _bios(study: Study, arm: Arm) -> Bios:
    return study.bios.model_copy(update=arm.bios.model_dump(exclude_none=True))


def arm_plan(state: ArmState, cells: list[PlannedCell]) -> ArmPlan:
    return ArmPlan(
        image=state.arm.image,
        kernel_arguments=state.kernel_arguments,
        absent_arguments=state.absent_arguments,
        tuning=state.arm.tuning,
        os=state.platform.os,
        family=state.platform.name,
        patches=state.patches,
        mitigations=state.arm.mitigations.model_dump(include=state.switches),
        sysctl=state.arm.sysctl,
        registry=dict(state.arm.registry),
        driver=state.arm.driver,
        bios=state.bios.model_dump(exclude_none=True),
        by_hand=state.arm.by_hand,
        jobs={cell.record.id: cell.jobs[state.name] for cell in cells if cell.jobs},
        searches={cell.record.id: cell.searches[state.name] for cell in cells if cell.searches},
    )


def arm_record(study: Study, state: ArmState, baseline: ArmState, comparable: dict[str, Arm]) -> ArmRecord:
    arm = state.arm
    own, base = (dict(comparable[each.name].besides_switches) for each in (state, baseline))
    return ArmRecord(
        name=state.name,
        description=arm.description,
        factors=arm.factors,
        expected=_expected(state),
        declares=sorted({*_differences(study, state, baseline), *arm.declares}),
        settings=arm.model_dump(mode="json", exclude_unset=True, exclude={"programs"})
        | ({"programs": [Path(typed).name for typed in arm.programs]} if arm.programs else {}),
        one_way=arm.one_way,
        switches=arm.switches,
        only_switches=arm.switches != baseline.arm.switches and own == base,
    )


def _expected(state: ArmState) -> Facts:
    arm = state.arm
    expected: Facts = {"tuning.profile": arm.tuning}
    if arm.image:
        expected |= image.catalogue()[arm.image].expected
    expected |= state.patches.expected
    expected |= {f"bios.{name}": value for name, value in state.bios.model_dump(exclude_none=True).items()}
    if arm.driver:
        expected["driver.storage"] = arm.driver
    if state.kernel_arguments or state.absent_arguments:
        expected["kernel.arguments"] = " ".join(state.kernel_arguments)
    expected |= _of_switches(state) | arm.settings
    return expected | {fact: typed(fact, text) for fact, text in arm.expect.items()}


def _of_switches(state: ArmState) -> Facts:
    switches = state.arm.switches
    # On Linux, `all: on` leaves the choice to the kernel.
    of_all = None if switches.get("all") and state.platform.takes_kernel_arguments else switches.get("all")
    expected: Facts = {}
    for name, row in SWITCHES.items():
        wanted = switches.get(name, of_all if row.always else None)
        if wanted is not None and row.proof:
            expected[f"mitigation.{name}"] = bool(wanted)
        if isinstance(wanted, str):
            expected[f"mitigation.{name}.mode"] = wanted
    return expected


def _differences(study: Study, state: ArmState, baseline: ArmState) -> list[str]:
    arm, base = state.arm, baseline.arm
    devices, base_devices = study.devices_of(state.name), study.devices_of(baseline.name)
    patched = (
        state.patches.applied != baseline.patches.applied
        or state.patches.withheld != baseline.patches.withheld
    )
    changes = {
        "kernel arguments": state.kernel_arguments != baseline.kernel_arguments,
        "os": state.platform.os != baseline.platform.os,
        "image": arm.image != base.image,
        "patches": patched,
        "driver": arm.driver != base.driver,
        "bios": state.bios != baseline.bios,
        "smt": state.bios.smt != baseline.bios.smt,
        # What the OS can measure of a setting depends on the OS and its kernel.
        "bios evidence": state.bios != Bios() and state is not baseline,
        "tuning": arm.tuning != base.tuning,
    }
    arguments = set(state.own_arguments) ^ set(baseline.own_arguments)
    return [
        *(pattern for change, made in changes.items() if made for pattern in MOVED_BY[change]),
        *([*state.patches.declares, *baseline.patches.declares] if patched else []),
        *(pattern for argument in arguments for pattern in moved_by_argument(argument)),
        *(
            each
            for fact, _ in arm.settings.items() ^ base.settings.items()
            for each in moved_by_setting(fact)
        ),
        # A registry value may be a mitigation's switch, and so may a few sysctls.
        *(["mitigation.*", "vulnerability.*"] if arm.settings != base.settings else []),
        *(f"device.{glob.escape(name)}.*" for name in devices if devices[name] != base_devices[name]),
        *(
            glob.escape(fact)
            for fact in arm.expect.keys() & base.expect.keys()
            if typed(fact, arm.expect[fact]) != typed(fact, base.expect[fact])
        ),
    ]
