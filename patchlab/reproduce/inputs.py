"""What a rerun needs and this machine lacks."""

from collections.abc import Callable, Iterator

from patchlab import image, needs
from patchlab.audit.archived import Archived
from patchlab.inventory import Inventory
from patchlab.patches import cache
from patchlab.patches.model import File
from patchlab.plan.model import Plan
from patchlab.run import images
from patchlab_analysis.archive.proofs import differing
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.records.folder import Archive

ANY_IMAGE = "To run on it all the same, add --any-image."


def missing_for_planning(archived: Archived) -> Iterator[str]:
    for name in sorted(
        {arm.image for arm in archived.study.arms.values() if arm.image} - {*image.catalogue()}
    ):
        yield f"image {name}: it is the other lab's own. Put its vars file in ./images."


def missing_for_running(plan: Plan, inventory: Inventory) -> Iterator[str]:
    programs: dict[str, str] = {}
    for name, firmware in _images(plan, inventory):
        built = image.cached(name, firmware).folder.exists()
        programs |= needs.TO_EMULATE if built else image.find(name).programs
        if image.find(name).platform.built_from_media and not built:
            yield f"image {name}: it needs your own installation media. See `patchlab image --help`."
    for program, package in programs.items():
        if not needs.locate(program):
            yield f"program {program}: {needs.how_to_install([package])}"
    if inventory.local:  # Other hosts are not contacted before consent.
        started = {job.argv[0] for arm in plan.arms.values() for job in arm.jobs.values()}
        for program in sorted(each for each in started if "/" not in each and not needs.locate(each)):
            yield f"program {program}: a job starts it on this machine. Install it."
    for name, file in patch_files(plan):
        if not cache.has(file.sha256) and not (file.sha256 and (file.url or file.package)):
            yield f"patch file {file.name} (SHA-256 {file.sha256}): run `patchlab patch add {name} FILE`."
    yield from plan.unrunnable


def patch_files(plan: Plan) -> Iterator[tuple[str, File]]:
    """Each with its patch's name."""
    for name, patch, is_withheld in plan.patches():
        yield from ((name, file) for file in cache.files_of(patch, withheld=is_withheld))


def unbuilt_images(plan: Plan, inventory: Inventory) -> list[str]:
    return sorted({key[0] for key in _images(plan, inventory) if not image.cached(*key).folder.exists()})


def unlike_images(archive: Archive, plan: Plan, inventory: Inventory) -> Iterator[str]:
    """Of those that are built. A rebuilt disk never has the same hash, so its packages are what counts."""
    published = images.manifests(archive)
    for name, firmware in _images(plan, inventory):
        ours = image.cached(name, firmware)
        comparable = name in published and ours.folder.exists()
        if comparable and (changed := differing(published[name].packages, ours.manifest.packages)):
            yield f"image {name}: yours has other packages: {name_some(changed)}. {ANY_IMAGE}"


def build_images(archive: Archive, plan: Plan, inventory: Inventory, say: Callable[[str], None]) -> None:
    """Raises InputError if one turns out unlike the archive's."""
    for name, firmware in _images(plan, inventory):
        if not image.cached(name, firmware).folder.exists():
            image.ensure(name, say, firmware=firmware)
    if unlike := list(unlike_images(archive, plan, inventory)):
        raise InputError("\n".join(unlike))


def _images(plan: Plan, inventory: Inventory) -> list[tuple[str, str]]:
    """Each image's name and firmware."""
    return sorted({(name, host.firmware) for host in inventory.hosts for name in images.needed(plan, host)})
