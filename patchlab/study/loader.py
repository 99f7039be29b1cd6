"""Study files in, checked, and out."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from patchlab import image
from patchlab.config.mistakes import explain, suggest
from patchlab.config.yaml_file import MOST_CHARACTERS, Key, Node, write_yaml
from patchlab.patches.update_state import UpdateState
from patchlab.platforms.kernel_arguments import subject
from patchlab.study.extends import resolve
from patchlab.study.model import FORMAT, Study
from patchlab.study.placeholders import with_updates
from patchlab.study.schema import whole_schema
from patchlab.workloads.kind import Overrides


def load_study(path: Path, updates: UpdateState | None = None) -> Study:
    """`updates` stands in for the lab folder's baseline.json, which the first `discover` has yet to write."""
    source = with_updates(resolve(path), updates)
    if source.characters() > MOST_CHARACTERS:  # The archive's copy must be readable too.
        cause = "with its aliases and all that it extends, the study is larger than the limit of 1 MiB"
        raise source.mistake([], cause, "Use a matrix in place of many workloads, or split the study.")
    version = source.entries.get("format", Node(str(FORMAT), path, 1))
    if version.value != str(FORMAT):
        cause = f"this version of patchlab reads format {FORMAT} only"
        raise source.mistake(["format"], cause, f"Write `format: {FORMAT}`, or upgrade patchlab.")
    source = replace(source, value={"format": version} | source.entries)
    try:
        study = Study.from_source(source)
    except ValidationError as error:
        raise explain(error, source, whole_schema()) from None
    _check_references(study)
    return study


def dump_study(study: Study) -> str:
    """The study as it was typed, with all that it extends worked in."""
    return write_yaml(study.source)


def _check_references(study: Study) -> None:
    """One part of the study against another."""
    _known(study, ["baseline"], study.baseline, "arm", study.arms)
    if study.arms[study.baseline].one_way:
        cause = "the baseline is the state that a one-way change leaves"
        raise study.mistake(["arms", study.baseline, "one_way"], cause, "Mark the changed arm instead.")
    for name in study.arms:
        _check_arm(study, name)
        _check_factors(study, name)
        _check_step_by_hand(study, name)
    for name, entry in study.workloads.items():
        for index, device in enumerate(entry.devices or []):
            _known(study, ["workloads", name, "devices", index], device, "device", study.devices)
    for name, claim in study.claims.items():
        against = claim.against or study.baseline
        _known(study, ["claims", name, "arm"], claim.arm, "arm", study.arms)
        _known(study, ["claims", name, "against"], against, "arm", study.arms)
        if claim.arm == against:
            cause = f"{against} is the arm that the change is measured from"
            raise study.mistake(["claims", name, "arm"], cause, "Name the arm that changed.")


def _known(study: Study, keys: list[Key], name: str, kind: str, known: Collection[str]) -> None:
    if name not in known:
        suggestion = suggest(name, known) if known else f"Add it under `{kind}s`."
        raise study.mistake(keys, f"there is no {kind} {name!r}", suggestion)


def _check_arm(study: Study, name: str) -> None:
    arm = study.arms[name]
    for device in arm.devices:
        _known(study, ["arms", name, "devices", device], device, "device", study.devices)
    synthetic = any(entry.workload.takes_overrides for entry in study.workloads.values())
    if arm.workloads != Overrides() and not synthetic:
        cause = "this changes synthetic I/O only, and the study has none"
        raise study.mistake(["arms", name, "workloads"], cause, "Add such a workload, or remove this key.")
    if arm.programs and not any(entry.workload.takes_programs for entry in study.workloads.values()):
        cause = "only a `command` runs them, and the study has none"
        raise study.mistake(["arms", name, "programs"], cause, "Add such a workload, or remove this key.")
    if arm.image:
        _known(study, ["arms", name, "image"], arm.image, "image", image.catalogue())
    elif any(other.image for other in study.arms.values()):
        raise study.mistake(["arms", name], "other arms name an image, and this one does not", "Add `image`.")
    switched = {subject(switch) for switch in arm.mitigations.arguments}
    for argument in arm.kernel_arguments:
        if subject(argument) in switched:
            cause = f"{argument} sets what `mitigations` already sets"
            raise study.mistake(["arms", name, "kernel_arguments"], cause, "Keep one of the two.")


def _check_step_by_hand(study: Study, name: str) -> None:
    arm = study.arms[name]
    for other_name, other in study.arms.items():
        if other.by_hand == arm.by_hand:
            continue
        if not arm.by_hand and (arm.one_way or not other.one_way):
            cause = f"{other_name} needs a step by hand, and this arm does not say how to undo it"
            raise study.mistake(["arms", name], cause, "Add `by_hand`.")
        proven = any(other.expect.get(fact, value) != value for fact, value in arm.expect.items())
        if arm.by_hand and not proven:
            cause = f"no fact would tell this arm from {other_name}, so the step could not be proven"
            suggestion = "Give both an `expect` of one fact, such as disk.NAME.address."
            raise study.mistake(["arms", name, "by_hand"], cause, suggestion)


def _check_factors(study: Study, name: str) -> None:
    levels = study.arms[name].factors
    for other_name, other in study.arms.items():
        if missing := sorted(other.factors.keys() - levels.keys()):
            cause = f"{other_name} has the factor {missing[0]}, and this arm does not"
            raise study.mistake(["arms", name, "factors"], cause, "Give every arm a level of every factor.")
        if levels and other_name != name and other.factors == levels:
            cause = f"{other_name} has the same levels"
            raise study.mistake(["arms", name, "factors"], cause, "Give each arm its own combination.")
