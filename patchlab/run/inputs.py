"""What an archive keeps of a run's inputs, and the check that a resumed run still has the same ones."""

import difflib
import json
import re
import secrets
import shutil
from collections.abc import Container, Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, RootModel

from patchlab import paths, private, versions
from patchlab.inventory import Host, Inventory
from patchlab.patches import catalogue
from patchlab.patches.state import is_as_archived
from patchlab.plan.model import Plan
from patchlab.playbooks import SITE_ROLES
from patchlab.study.loader import dump_study, load_study
from patchlab.study.model import Study
from patchlab_analysis.archive.agreement import record_start
from patchlab_analysis.disk import flush, sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive, folder_name, read_record, write_record

STARTING = ".patchlab-starting"
_MAY_BE_A_NAME = re.compile(r"(?<![\w.-])(?<!\w )[\w.-]++(?!:)")  # Neither prose, nor a key such as a module.
_CHANGED = "{} has changed since the run began. Change it back, or start a new run."
_Described = dict[str, dict[str, Any]]  # By host, its variables.


class Origin(BaseModel):
    """Where the inputs were on the controller."""

    study: Path
    inventory: Path


class Unpublished(BaseModel):
    """What only the controller knows of a run. It is kept in the cache, and a run can go on without it."""

    addresses: dict[str, str] = {}
    wiring: dict[str, str] = {}  # By host, a digest of its meter and its MAC address.
    archive: Path | None = None
    salt: str = ""  # For the digests of kernel arguments.


def keep_unpublished(plan: Plan, inventory: Inventory, archive: Archive) -> None:
    _unpublished_file(plan).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    kept = Unpublished(
        addresses=inventory.addresses,
        wiring={host.name: _wiring(host) for host in inventory.hosts},
        archive=archive.root.absolute(),
        salt=secrets.token_hex(16),
    )
    write_record(kept, _unpublished_file(plan))


def _wiring(host: Host) -> str:
    return sha256(host.model_dump_json(include={"meter", "mac"}, exclude_defaults=True).encode()).hexdigest()


def follow(plan: Plan, archive: Archive, inventory: Inventory) -> None:
    """The archive or a host may have been moved before the run was resumed."""
    if _unpublished_file(plan).exists():
        now = {"archive": archive.root.absolute(), "addresses": inventory.addresses}
        write_record(unpublished(plan).model_copy(update=now), _unpublished_file(plan))


def unfinished_runs() -> dict[str, Path]:
    """This user's archives that can be resumed, by the folder name of their run's ID."""
    files = paths.cache_folder().glob("runs/*.json")
    begun = {file.stem: read_record(Unpublished, file).archive for file in files}
    return {
        name: folder
        for name, folder in begun.items()
        if folder and Archive(folder).run_file.is_file() and not Archive(folder).sealed
    }


def unpublished(plan: Plan) -> Unpublished:
    file = _unpublished_file(plan)
    return read_record(Unpublished, file) if file.exists() else Unpublished()


def _unpublished_file(plan: Plan) -> Path:
    return paths.cache_folder() / "runs" / f"{folder_name(plan.record.id)}.json"


def store(archive: Archive, plan: Plan, study: Study, origin: Origin, inventory: Inventory) -> None:
    """All at once, so that a folder holds either a run to resume or nothing that counts."""
    data = archive.root / STARTING
    shutil.rmtree(data, ignore_errors=True)
    folder = data / "inputs"
    hosts = _hosts(_described(inventory.hosts), dict.fromkeys(plan.hosts, _disks_of(study)))
    texts = {"study.yml": dump_study(study), "inventory.json": hosts}
    texts |= {f"templates/{name}": text for name, text in plan.templates.items()}
    if patches := {name: it.model_dump(mode="json", exclude_defaults=True) for name, it, _ in plan.patches()}:
        texts["patches.yml"] = yaml.safe_dump(
            private.patch_record(patches), sort_keys=False, allow_unicode=True
        )
    if roles := _roles(inventory.hosts):
        texts["roles.json"] = json.dumps(roles, indent=1) + "\n"
    files = {Path(name): text.encode() for name, text in texts.items()}
    files |= {stored: file.read_bytes() for stored, file in _job_files(study)}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        flush(folder / name)
    plan.record.versions |= versions.controller()
    write_record(origin, folder / origin_file(archive).name)
    write_record(plan, data / "plan.json")
    write_record(plan.record, data / archive.run_file.name)
    record_start(data, private=origin_file(archive).name)
    data.rename(archive.data)
    flush(archive.root)


def stored_plan(archive: Archive) -> Plan:
    if not archive.data.exists():
        raise InputError(
            f"{archive.root}: not a patchlab archive. "
            "If its run was stopped before it began, start that again without --resume."
        )
    archive.run()  # It checks the format's version.
    return read_record(Plan, archive.data / "plan.json")


def origin_file(archive: Archive) -> Path:
    return archive.inputs / "origin.json"


def origin(archive: Archive) -> Origin:
    return read_record(Origin, origin_file(archive))


def job_file(workload: str, typed: str) -> Path:
    """Where, under inputs/, an archive keeps a file that a workload names."""
    return Path("files", folder_name(workload), Path(typed).name)


def program_file(arm: str, typed: str | Path) -> Path:
    return Path("programs", folder_name(arm), Path(typed).name)


def require_same_study(archive: Archive, study: Path) -> None:
    stored = (archive.inputs / "study.yml").read_text(encoding="utf-8")
    now = dump_study(load_study(study))
    changes = list(difflib.unified_diff(stored.splitlines(), now.splitlines(), n=0))[2:]
    # The study of an earlier release's run does not name the baseline that an inherited claim keeps.
    only_names_it = all(line.startswith(("@@", "+    against: ")) for line in changes)
    if changes and not (only_names_it and archive.run().versions.get("planner") != versions.planner()):
        _require_same(stored, now, study)


def changed_files(archive: Archive, plan: Plan, study: Study, templates: dict[str, str]) -> list[str]:
    """What a new run would take otherwise than this one did, though the study reads the same.

    `templates` are the lab's own that would go into its jobs.
    """
    entries = catalogue.load() if plan.patches() else {}
    kept = {file: archive.inputs / stored for stored, file in _job_files(study)}
    used = {file.name: file.read_bytes().decode() for file in archive.inputs.glob("templates/*")}
    return [
        *(str(own) for own, copy in kept.items() if not copy.is_file() or sha256_of(copy) != sha256_of(own)),
        *(f"the template {name}" for name in used | templates if used.get(name) != templates.get(name)),
        *(f"the patch {n}" for n, patch, _ in plan.patches() if not is_as_archived(entries.get(n), patch)),
    ]


def require_same_hosts(archive: Archive, plan: Plan, inventory: Inventory) -> None:
    """The plan holds the hosts' disks, so one that is no longer erasable must stop the run."""
    stored = read_record(RootModel[_Described], archive.inputs / "inventory.json").root
    disks = {name: own.get("disks", {}) for name, own in stored.items()}
    _require_same(_hosts(stored, disks), _hosts(_described(inventory.hosts), disks), inventory.path)
    wiring = unpublished(plan).wiring
    for host in inventory.hosts:
        if wiring.get(host.name) not in (None, _wiring(host)):
            raise InputError(
                _CHANGED.format(f"{inventory.path}: the meter or the MAC address of {host.name}")
            )


def require_same_roles(archive: Archive, hosts: list[Host]) -> None:
    """The lab's own roles shape a host as the arms do, so all its boots need the same ones."""
    stored = stored_roles(archive)
    for name, digest in _roles(hosts).items():
        if stored.get(name, digest) != digest:  # An earlier release recorded only the listed ones.
            raise InputError(_CHANGED.format(SITE_ROLES / name))


def stored_roles(archive: Archive) -> dict[str, str]:
    file = archive.inputs / "roles.json"
    return read_record(RootModel[dict[str, str]], file).root if file.exists() else {}


def _roles(hosts: list[Host]) -> dict[str, str]:
    """The listed roles, and those that they name, as an import does. Hashes only: they may hold secrets."""
    names = list(dict.fromkeys(name for host in hosts for name in host.role_names))
    for name in names:
        files = filter(Path.is_file, (SITE_ROLES / name).rglob("*.y*ml"))
        words = {
            word for file in files for word in _MAY_BE_A_NAME.findall(file.read_text("utf-8", "replace"))
        }
        names += sorted(each.name for each in SITE_ROLES.glob("*/") if each.name in words - {*names})
    return {name: versions.digest(SITE_ROLES / name) for name in names}


def _job_files(study: Study) -> Iterator[tuple[Path, Path]]:
    for name, entry in study.workloads.items():
        for typed in entry.workload.named_files:
            if (file := study.folder_of(name) / typed).is_file():  # Else it is a bundled trace.
                yield job_file(name, typed), file
    for arm in study.arms:
        yield from ((program_file(arm, file), file) for file in study.programs_of(arm))


def _disks_of(study: Study) -> set[str]:
    devices = [each for arm in study.arms for each in study.devices_of(arm).items() if not each[1].ram]
    caches = {device.cache.disk for _, device in devices if device.cache}
    return caches | {device.disk or name for name, device in devices}


def _described(hosts: list[Host]) -> _Described:
    return {host.name: host.model_dump(mode="json", exclude_defaults=True) for host in hosts}


def _hosts(described: _Described, disks: Mapping[str, Container[str]]) -> str:
    records = {name: private.host_record(own, disks.get(name, ())) for name, own in described.items()}
    return json.dumps(records, indent=1, ensure_ascii=False) + "\n"


def _require_same(stored: str, now: str, source: Path) -> None:
    lines = stored.splitlines(), now.splitlines()
    if changes := list(difflib.unified_diff(*lines, "archived", "now", lineterm="")):
        raise InputError("\n".join([_CHANGED.format(source), *changes]))
