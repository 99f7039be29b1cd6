"""Arms whose mitigation switches can do nothing on a host. Proofs decide that, and no figure is read."""

from collections.abc import Iterator

from patchlab_analysis.archive.proofs import INERT, differing
from patchlab_analysis.records.run import ArmRecord, BootRecord, Facts, RunRecord

_SAME = "the kernel reports the same mitigations as in the baseline"


def not_applicable(run: RunRecord, boots: list[BootRecord]) -> dict[str, str]:
    """Of one host's arms, those that cannot differ from the baseline there, with why."""
    first: dict[str, Facts] = {}
    for boot in sorted(boots, key=lambda boot: boot.sequence):
        if boot.status in ("measured", "void"):
            first.setdefault(boot.arm, boot.before)
    if run.baseline not in first:
        return {}
    (baseline,) = (arm for arm in run.arms if arm.name == run.baseline)
    found = {
        arm.name: _why_alike(arm, baseline, first.get(arm.name), first[run.baseline])
        for arm in run.arms
        if arm.only_switches
    }
    return {arm: why for arm, why in found.items() if why}


def _why_alike(arm: ArmRecord, baseline: ArmRecord, own: Facts | None, base: Facts) -> str | None:
    if own is not None and any(map(_is_state, differing(base, own))):
        return None
    reasons = {}
    for name in sorted(name for name, _ in arm.switches.items() ^ baseline.switches.items()):
        fact = f"mitigation.{name}"
        if own is None:  # What is off in the baseline, and cannot be on, needs no boot to be switched off.
            stuck = arm.switches.get(name) is False and not base.get(fact)
        else:
            stuck = own.get(fact) == base.get(fact)
        reasons[name] = stuck and ((own or {}).get(INERT + name) or base.get(INERT + name))
    if all(reasons.values()):
        return "; ".join(dict.fromkeys(map(str, reasons.values())))
    return None if own is None else _SAME


def _is_state(fact: str) -> bool:
    """A mode is recorded only where it was asked for, and Windows' registry switch is only a wish."""
    is_wish = fact.endswith(".mode") or fact == "vulnerability.registry_switch"
    return fact.startswith(("mitigation.", "vulnerability.", "hardware.cpus")) and not is_wish


def idle_switches(arm: ArmRecord, boot: BootRecord) -> Iterator[str]:
    """Notes for an arm that is measured, though some of its switches do nothing."""
    for name, position in arm.switches.items():
        why = boot.before.get(INERT + name)
        if why and (isinstance(position, str) or bool(boot.before.get(f"mitigation.{name}")) != position):
            yield f"the switch {name} had no effect, since {why}"


def idle_settings(arm: ArmRecord, baseline: ArmRecord, base: Facts) -> Iterator[str]:
    """Notes for the sysctls and registry values that the host has by itself. `base` is a baseline's proof."""
    for fact, value in arm.expected.items():
        is_own = fact.startswith(("sysctl.", "registry.")) and fact not in baseline.expected
        if is_own and base.get(fact) == value:
            yield f"{fact} is {value} in the baseline too, so arm {arm.name} shows no effect of it"
