"""The packages that a lab's Linux hosts have by themselves."""

import json
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from patchlab import image
from patchlab.errors import LabError
from patchlab.inventory import Host, Inventory
from patchlab.plan.model import DEFAULT_IMAGE
from patchlab.platforms import Family
from patchlab.playbooks import play
from patchlab.run.start import hosts_locked
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some


@dataclass
class Installed:
    """Versions by package."""

    on_all: dict[str, str] = field(default_factory=dict)  # The oldest, of those that every host has.
    on_some: dict[str, str] = field(default_factory=dict)  # The oldest, of the others.
    newest: dict[str, str] = field(default_factory=dict)

    @property
    def oldest(self) -> dict[str, str]:
        return self.on_all | self.on_some


def packages(
    inventory: Inventory, family: Family, image_name: str | None, say: Callable[[str], None], notes: list[str]
) -> Installed:
    image_name = image_name or DEFAULT_IMAGE
    imaged = [host for host in inventory.hosts if host.is_imaged]
    lasting = [host for host in inventory.hosts if host not in imaged]
    if others := [host.name for host in lasting if host.os != family.os]:
        raise InputError(f"{name_some(others)}: not Linux. Choose this folder's hosts with --limit.")
    if others := [host.name for host in lasting if host.platform is not family]:
        raise InputError(
            f"{name_some(others)}: not of the family {family.name}. Set patchlab_family, or use --limit."
        )
    if imaged and image.find(image_name).platform is not family:
        raise InputError(
            f"{name_some([host.name for host in imaged])}: would boot the image {image_name}, "
            f"which is not of the family {family.name}. Give the study's arms another `image`."
        )
    if unmanaged := [host.name for host in lasting if not host.managed]:
        notes.append(f"Not managed, so no update can be tried there: {name_some(unmanaged)}.")
    # In the middle of a run, a host has an arm's packages.
    with hosts_locked(replace(inventory, hosts=lasting)):
        lists = [_of_host(inventory, host) for host in lasting]
    if imaged:
        listed = image.ensure(image_name, say).manifest.packages
        lists.append({name.partition(":")[0]: version for name, version in listed.items()})
    found = Installed()
    for name in sorted(set().union(*lists)):
        versions = sorted((own[name] for own in lists if name in own), key=family.version_key)
        (found.on_all if len(versions) == len(lists) else found.on_some)[name] = versions[0]
        found.newest[name] = versions[-1]
    return found


def unfollowed(hosts: Installed, offered: Mapping[str, str], family: Family) -> list[str]:
    """A note of the packages that no repository lists. It refuses those of a release before the hosts'."""
    oldest, order = hosts.oldest, family.version_key
    ahead = [name for name in oldest if name in offered and order(oldest[name]) > order(offered[name])]
    if 2 * len(ahead) > len(oldest):
        cause = "The repositories have only older versions of most of the hosts' packages"
        raise LabError(f"{cause}, such as {ahead[0]}. Are they of the hosts' release?")
    # A kernel's packages are named after its release, and leave the index in time.
    absent = [name for name in oldest if name not in offered and not re.search(r"-\d+\.\d+\.\d+-", name)]
    return (
        [f"No repository lists these, so their updates are not seen: {name_some(absent)}."] if absent else []
    )


def _of_host(inventory: Inventory, host: Host) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="patchlab-") as private:
        file = Path(private) / "packages.json"
        if failure := play("packages.yml", inventory.path, host.name, {"packages_file": file}):
            raise LabError(f"{host.name}: its packages cannot be listed: {failure.message}")
        return dict(json.loads(file.read_bytes()))
