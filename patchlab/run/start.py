"""Opens a new or an unfinished archive. Every check of the input is here, before any host is touched."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from patchlab import paths
from patchlab.inventory import Host, Inventory, load_inventory
from patchlab.metal.install import require_boot_server
from patchlab.patches import cache
from patchlab.patches.model import Patch
from patchlab.plan.model import Plan
from patchlab.plan.planner import looks_of, make_plan
from patchlab.processes import Holder, exclusive
from patchlab.run import guests, images, inputs
from patchlab.run.attempt import Stage, holder_file
from patchlab.study.loader import load_study
from patchlab.workloads.templates import IN_A_LAB
from patchlab_analysis.disk import require_outside_archives
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.records import resumptions
from patchlab_analysis.records.folder import Archive, folder_name
from patchlab_analysis.records.run import Explained


@dataclass(frozen=True)
class OpenRun:
    archive: Archive
    plan: Plan
    inventory: Path
    hosts: list[Host]


@contextmanager
def new(
    study_name: str,
    inventory_name: str,
    out: Path | None,
    limit: str | None,
    *,
    seed: int | None,
    null: bool,
    rounds: int | None,
    catalogue: dict[str, Patch] | None = None,
    cells: Collection[str] | None = None,
    templates: Path = IN_A_LAB,
    explains: Explained | None = None,
    archived: bool = False,
) -> Iterator[OpenRun]:
    study_path = paths.find("study", study_name, paths.studies())
    study = load_study(study_path)
    inventory = load_inventory(inventory_name, limit)
    plan = make_plan(
        study,
        inventory.hosts,
        seed=seed,
        null=null,
        rounds=rounds,
        catalogue=catalogue,
        only=cells,
        templates=templates,
        explains=explains,
        archived=archived,
    )
    if plan.unrunnable:
        raise InputError("\n".join([f"{study_path} can be planned, but not run:", *plan.unrunnable]))
    _require_inputs(plan, inventory)
    archive = Archive(out or Path("runs") / f"{folder_name(plan.record.study)}-{plan.record.id}")
    require_outside_archives(archive.root)
    with hosts_locked(inventory), _archive_locked(archive):
        if any(entry.name != inputs.STARTING for entry in archive.root.iterdir()):
            raise InputError(f"{archive.root} is not empty. Choose another --out, or go on with --resume.")
        origin = inputs.Origin(study=study_path.absolute(), inventory=inventory.path.absolute())
        guests.discard_orphans()  # First, since this run may take the folder of one that was deleted.
        inputs.keep_unpublished(plan, inventory, archive)
        inputs.store(archive, plan, study, origin, inventory)
        yield OpenRun(archive, plan, inventory.path, inventory.hosts)


@contextmanager
def resumed(
    folder: Path, study_name: str | None, inventory_name: str | None, finish: bool
) -> Iterator[OpenRun]:
    archive = Archive(folder)
    plan = inputs.stored_plan(archive)
    with _archive_locked(archive):
        if archive.sealed or not inputs.origin_file(archive).exists():  # That goes when sealing begins.
            if study_name:
                inputs.require_same_study(archive, paths.find("study", study_name, paths.studies()))
            yield OpenRun(archive, plan, Path(), [])
            return
        origin = inputs.origin(archive)
        study_path = paths.find("study", study_name, paths.studies()) if study_name else origin.study
        if study_path.exists() and not finish:
            inputs.require_same_study(archive, study_path)
        inventory = load_inventory(inventory_name or str(origin.inventory), only=plan.hosts)
        hosts = _in_order_of(plan, inventory)
        inventory = replace(inventory, hosts=hosts)
        if not finish:
            inputs.require_same_hosts(archive, plan, inventory)
            inputs.require_same_roles(archive, hosts)
        # The others may be another run's by now.
        left = replace(inventory, hosts=[host for host in hosts if not _is_over(archive, host.name, finish)])
        if left.hosts and not finish:
            _require_inputs(plan, left)
        with hosts_locked(left):
            with suppress(OSError):  # On a full disk, the hosts must still be released.
                inputs.follow(plan, archive, inventory)
                if not finish:
                    resumptions.record(archive)
            yield OpenRun(archive, plan, inventory.path, left.hosts)


def _is_over(archive: Archive, host: str, finish: bool) -> bool:
    ending = Stage(archive, host).last_ending(len(archive.boots(host)))
    return ending is not None and (finish or ending.reason == "done")


def require_same_request(
    out: Path,
    study_name: str,
    inventory_name: str,
    limit: str | None,
    *,
    seed: int | None,
    null: bool,
    rounds: int | None,
) -> None:
    """Else a command that asks for one run would succeed with the verdicts of another."""
    plan, inventory = inputs.stored_plan(Archive(out)), load_inventory(inventory_name, limit)
    run, study = plan.record, load_study(paths.find("study", study_name, paths.studies()))
    addresses = inputs.unpublished(plan).addresses or inventory.addresses
    same = {
        "hosts (-i, --limit)": set(plan.hosts) == set(inventory.addresses)
        and addresses == inventory.addresses,
        "--rounds": run.looks == looks_of(study, rounds, run.method),
        "--seed": run.seed == next(each for each in (seed, study.seed, run.seed) if each is not None),
        "--null": run.null == null,
    }
    if other := [name for name, is_same in same.items() if not is_same]:
        raise InputError(
            f"{out} holds a run with other {', '.join(other)}. Choose another --out, or go on with --resume."
        )
    templates = make_plan(study, inventory.hosts, null=null).templates if IN_A_LAB.is_dir() else {}
    if changed := inputs.changed_files(Archive(out), plan, study, templates):
        raise InputError(
            f"{out} holds a run from before a change to {name_some(changed)}. "
            "Choose another --out, or go on with the earlier ones by --resume."
        )
    inputs.require_same_hosts(Archive(out), plan, replace(inventory, hosts=_in_order_of(plan, inventory)))


def _in_order_of(plan: Plan, inventory: Inventory) -> list[Host]:
    return [host for name in plan.hosts for host in inventory.hosts if host.name == name]


def _require_inputs(plan: Plan, inventory: Inventory) -> None:
    for host in inventory.hosts:
        images.require_buildable(plan, host)
        require_boot_server(inventory, host)
    for _, patch, is_withheld in plan.patches():
        cache.fill(patch, withheld=is_withheld)


@contextmanager
def _archive_locked(archive: Archive) -> Iterator[None]:
    try:
        archive.root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{archive.root}: {error.strerror}. Choose another --out.") from error
    with exclusive(
        archive.root, busy=f"{archive.root} is in use by another run", holder=holder_file(archive)
    ):
        yield


@contextmanager
def hosts_locked(inventory: Inventory) -> Iterator[None]:
    """A guest belongs to its run, and on an unmanaged host runs take turns. The others need a lock."""
    with ExitStack() as locks:
        for host in inventory.hosts:
            if host.managed and not host.is_guest:
                lock = paths.cache_folder() / "locks" / folder_name(inventory.addresses[host.name])
                locks.enter_context(
                    exclusive(lock, busy=f"{host.name} is in use by another run", holder=lock)
                )
                Holder.of_this_process().write(lock)
        yield
