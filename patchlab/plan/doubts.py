"""What a study may not mean as it is written. A doubt stops a new run, and never an archive's study."""

from collections.abc import Iterator
from pathlib import Path

from patchlab.platforms.mitigations import near_misses, switches_in
from patchlab.study.arm import Arm
from patchlab.study.model import Study
from patchlab_analysis.archive.bag import is_litter

_LIKELY_A_FRACTION = 0.25


def doubts_about(study: Study) -> Iterator[str]:
    for key in ("margin", "tolerance"):
        yield from _fraction(study, [key], getattr(study, key), _LIKELY_A_FRACTION)
    programs = {Path(file).name for arm in study.arms.values() for file in arm.programs}
    for name, entry in study.workloads.items():
        workload = entry.workload.in_folder(study.folder_of(name))
        yield from _fraction(study, ["workloads", name, "read"], max(getattr(workload, "read", [0])), 1)
        yield from (f"{name}: {doubt}" for doubt in workload.doubts(name))
        copied = {Path(file).name for file in workload.named_files if workload.takes_programs}
        for taken in sorted(copied & programs):
            yield f"{name}: its file {taken} has the name of an arm's program. Leave it out of `files`."
    named = {Path(file).name for entry in study.workloads.values() for file in entry.workload.named_files}
    for name in sorted(filter(is_litter, named | programs)):
        yield f"{name} has the name of a file browser's litter, which no archive keeps. Rename it."


def _fraction(study: Study, keys: list[str], percent: float, most: float) -> Iterator[str]:
    typed, found = study.source.nearest(keys)
    if found == keys and "%" not in str(typed.plain()) and 0 < percent <= most:
        meanings = f"{percent:g} may mean {percent:g}% or {100 * percent:g}%"
        yield f"{'.'.join(keys)}: {meanings}. Write the percent sign."


def warnings_about(study: Study) -> Iterator[str]:
    """These stop no run, since the proofs show what each arm came to be."""
    for name, arm in study.arms.items():
        found = [*near_misses(arm.kernel_arguments), *_unclear_switches(arm)]
        typed = study.source.nearest(["arms", name])[0].entries
        for key, kept in (("sysctl", arm.sysctl), ("registry", set(map(str.lower, arm.registry)))):
            if key in typed and len(kept) < len(typed[key].entries):
                found.append(f"`{key}` has one name in two spellings. Keep one.")
        yield from (f"{name}: {text}" for text in found)


def _unclear_switches(arm: Arm) -> Iterator[str]:
    for name in sorted(arm.mitigations.model_fields_set - arm.mitigations.stated.keys()):
        yield f"the mitigation {name} is blank, so it stays as the OS has it. Write `on` or `off`."
    for word in arm.kernel_arguments:
        if switches_in(word).items() - arm.switches.items():
            yield f"a later argument contradicts {word}. Keep one of the two."
    if arm.switches.get("all") is False and (on := [name for name, to in arm.switches.items() if to]):
        yield f"on most kernels, mitigations=off overrules the switch for {on[0]}. Keep one of the two."
