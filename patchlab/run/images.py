"""The images that a run installs, and the archive's record of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from patchlab import image, needs
from patchlab.errors import LabError
from patchlab.inventory import Host
from patchlab.plan.model import Plan
from patchlab_analysis.records.folder import Archive, folder_name, read_record, write_record


@dataclass(frozen=True)
class Source:
    """An image in the form that one host takes."""

    name: str
    os: str
    file: Path
    sha256: str


def needed(plan: Plan, host: Host) -> dict[str, str]:
    """By name, each image's OS."""
    installs = {arm: plan.install(host, arm) for arm in plan.arms}
    return {install.image: plan.arms[arm].os for arm, install in installs.items() if install}


def require_buildable(plan: Plan, host: Host) -> None:
    for name in needed(plan, host):
        needs.require(needs.TO_DEPLOY if host.slots else needs.TO_EMULATE)
        if not image.cached(name, host.firmware).folder.exists():
            image.find(name).require_complete()
            needs.require(image.find(name).programs)


def prepare(
    archive: Archive, plan: Plan, hosts: list[Host], say: Callable[[str], None]
) -> dict[str, dict[str, Source]]:
    """By host, then name. Builds what is not cached."""
    ready: dict[tuple[str, str, bool], Source] = {}

    def source(name: str, os: str, host: Host) -> Source:
        key = name, host.firmware, bool(host.slots)
        if key not in ready:
            built = image.ensure(name, say, firmware=host.firmware)
            label = f"{name}-{host.firmware}" if image.find(name).platform.built_from_media else name
            _record(built.manifest, archive.inputs / "images" / f"{folder_name(label)}.json")
            if name == plan.image and not any(each.name == name for each in ready.values()):
                _record(built.manifest, archive.inputs / "image.json")
            ready[key] = Source(
                name, os, *(built.raw() if host.slots else (built.disk, built.manifest.sha256))
            )
        return ready[key]

    return {
        host.name: {name: source(name, os, host) for name, os in needed(plan, host).items()} for host in hosts
    }


def manifests(archive: Archive) -> dict[str, image.Manifest]:
    folder = archive.inputs
    files = [*folder.glob("image.json"), *sorted(folder.glob("images/*.json"))]
    return {each.name: each for each in (read_record(image.Manifest, file) for file in files)}


def _record(manifest: image.Manifest, stored: Path) -> None:
    if not stored.exists():
        stored.parent.mkdir(exist_ok=True)
        write_record(manifest, stored)
    elif read_record(image.Manifest, stored).packages != manifest.packages:
        raise LabError(f"the image {manifest.name} has other packages than when the run began")
