"""An archive's study, set up to be planned again without reaching for any other file of this machine."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import RootModel, ValidationError

from patchlab import versions
from patchlab.config.yaml_file import read_yaml
from patchlab.inventory import Host
from patchlab.patches import catalogue
from patchlab.patches.model import Patch
from patchlab.plan.model import Plan
from patchlab.plan.planner import make_plan
from patchlab.run.inputs import job_file, program_file
from patchlab.study.loader import load_study
from patchlab.study.model import Study
from patchlab_analysis.errors import InputError, NewerFormatError, first_mistake
from patchlab_analysis.records.folder import Archive, read_record
from patchlab_analysis.records.run import RunRecord


@dataclass(frozen=True)
class Archived:
    run: RunRecord
    study: Study  # As archived: its job files' paths are another machine's.
    file: Path  # The same study, pointed at copies of those files.
    copies: dict[str, str]  # By its path from `file`, what the study called each of them.
    catalogue: dict[str, Patch]
    templates: Path  # Those of the lab that made the run, never this one's.

    def options(self, rounds: int | None = None) -> dict[str, Any]:
        """What was chosen on the command line. Only `--rounds` makes one look of a study that has several."""
        fixed = self.run.looks[0] if len(self.run.looks) == 1 else None
        chosen = {"seed": self.run.seed, "null": self.run.null, "rounds": fixed if rounds is None else rounds}
        return chosen | {"catalogue": self.catalogue, "templates": self.templates, "archived": True}

    @property
    def job_files(self) -> list[Path]:
        return [self.file.parent / name for name in self.copies]

    @property
    def only(self) -> list[str] | None:
        return [cell.id for cell in self.run.cells] if self.run.narrowed else None

    def plan(self, hosts: list[Host], rounds: int | None = None) -> Plan:
        study = load_study(self.file)
        return make_plan(study, hosts, only=self.only, explains=self.run.explains, **self.options(rounds))


def stage(archive: Archive, folder: Path) -> Archived:
    """Write the study and its job files into `folder`."""
    inputs = archive.inputs
    source = read_yaml(inputs / "study.yml")
    try:
        study = Study.from_source(source)  # It refuses `extends`, which an archived study never has.
    except ValidationError as error:
        if archive.run().versions.get("planner") != versions.planner():
            raise NewerFormatError(
                f"{source.file}: this patchlab cannot read it: {first_mistake(error)}"
            ) from None
        raise InputError(f"{source.file}: damaged: {first_mistake(error)}") from None
    copies: dict[str, str] = {}

    def copied(place: Path, owner: str) -> str:
        if not (inputs / place).is_file():
            raise InputError(f"the archive lacks {place.name} of {owner}")
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(inputs / place, folder / place)
        return place.as_posix()

    def moved(workload: str, typed: str, bundled: bool) -> str:
        place = job_file(workload, typed)
        if bundled and not (inputs / place).is_file():
            return typed
        copies[place.as_posix()] = typed
        return copied(place, f"the workload {workload}")

    tree = source.plain()
    for name, entry in study.workloads.items():
        each = entry.workload
        places = [moved(name, typed, typed in each.bundled_files()) for typed in each.named_files]
        tree["workloads"][name] |= each.naming(places)
    for name, arm in study.arms.items():
        if places := [copied(program_file(name, typed), f"the arm {name}") for typed in arm.programs]:
            tree["arms"][name]["programs"] = places
    file = folder / "study.yml"
    file.write_text(yaml.safe_dump(tree, sort_keys=False), encoding="utf-8")
    patches = catalogue.read(inputs / "patches.yml") if (inputs / "patches.yml").exists() else {}
    return Archived(archive.run(), study, file, copies, patches, inputs / "templates")


def hosts_of(archive: Archive) -> list[Host]:
    """Enough to plan with. The archive has no meter's settings, and no MAC address, which slots ask for."""
    file = archive.inputs / "inventory.json"
    described = read_record(RootModel[dict[str, dict[str, Any]]], file).root
    unknown = {"meter": None, "mac": "00:00:00:00:00:00"}
    try:
        return [Host.model_validate(own | unknown | {"name": name}) for name, own in described.items()]
    except ValidationError as error:
        raise InputError(f"{file}: damaged: {first_mistake(error)}") from None
