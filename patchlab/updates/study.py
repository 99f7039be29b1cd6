"""The study of the accepted state against the new one, derived from the lab's own."""

import os
from pathlib import Path
from typing import Any

import yaml

from patchlab import paths
from patchlab.patches.update_state import UpdateState
from patchlab.study.arm import NO_STATE, Arm
from patchlab.study.extends import resolve
from patchlab.study.loader import load_study
from patchlab.study.model import Study
from patchlab.study.placeholders import WORDS
from patchlab.updates.settings import FILE as SETTINGS
from patchlab.updates.settings import load as load_settings
from patchlab_analysis.disk import atomic_write
from patchlab_analysis.errors import InputError

FILE = Path("studies") / "patch-tuesday.yml"
CANDIDATE = "candidate"
_HEADER = "# Written by patchlab. To change it, change the study that it extends.\n"


def other_differences(one: Arm, other: Arm) -> list[str]:
    """The keys besides `patches` in which two arms ask for different machines."""
    return [key for key, value in one if key not in ("patches", *NO_STATE) and value != getattr(other, key)]


def find(name: str) -> Path:
    path = paths.find("study", name, paths.studies())
    if path.resolve() == FILE.resolve():
        raise InputError(f"{SETTINGS}: patchlab writes {FILE} itself. Give your study another name.")
    return path


def derive(name: str, state: UpdateState) -> Study:
    """Write the derived study, and return the lab's."""
    path = find(name)
    study = load_study(path, state)
    base = study.arms[study.baseline]
    if study.baseline == CANDIDATE:
        raise study.mistake(["baseline"], "this is the name of the arm with the new updates", "Rename it.")
    if keys := other_differences(base, study.arms.get(CANDIDATE, base)):
        cause = f"the updates must be all that differs from {study.baseline}"
        raise study.mistake(["arms", CANDIDATE, keys[0]], cause, "Set it in both arms, or in neither.")
    stated = resolve(path).plain()["arms"][study.baseline] or {}
    own, withheld = (_own_names((stated.get("patches") or {}).get(key)) for key in ("applied", "withheld"))
    accepted = list(dict.fromkeys(own + state.accepted))
    arms: dict[str, Any] = {other: "drop" for other in study.arms if other != CANDIDATE}
    arms[study.baseline] = {"patches": {"applied": accepted}}
    arms[CANDIDATE] = {key: value for key, value in stated.items() if key not in NO_STATE} | {
        "description": "The accepted state, with the pending updates",
        "patches": {"applied": accepted + state.pending, "withheld": withheld},
    }
    if base.programs:  # Their paths start beside the study that states them.
        folder = _from_here(study.source.nearest(["arms", study.baseline, "programs"])[0].file.parent)
        arms[CANDIDATE]["programs"] = [str(Path(folder, typed)) for typed in base.programs]
    for arm in study.arms.keys() & {study.baseline, CANDIDATE}:
        arms[arm] |= {"factors": "drop"} if study.arms[arm].factors else {}
    parent = _from_here(path) if Path(name).is_file() else name
    write(
        FILE, {"extends": parent, "question": "Do the pending updates slow the accepted state?", "arms": arms}
    )
    return study


def _from_here(path: Path) -> str:
    return os.path.relpath(path.resolve(), FILE.parent.resolve())


def _own_names(stated: str | list[str] | None) -> list[str]:
    return [name for name in ([stated] if isinstance(stated, str) else stated or []) if name not in WORDS]


def write(file: Path, study: dict[str, Any]) -> None:
    if file.exists() and _HEADER.strip().encode() not in file.read_bytes():
        raise InputError(f"{file} was not written by patchlab, and would be lost. Rename it.")
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(file) as partial:
        partial.write_text(_HEADER + yaml.safe_dump(study, sort_keys=False, allow_unicode=True), "utf-8")


def inventory_for(name: str | None, otherwise: str) -> str:
    """Where a study runs without -i. The derived one is about the hosts of the settings."""
    if name and SETTINGS.exists() and paths.find("study", name, paths.studies()).resolve() == FILE.resolve():
        return load_settings().inventory
    return otherwise
