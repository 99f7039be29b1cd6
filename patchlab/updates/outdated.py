"""Updates that have lost their point: the hosts got them by other means, or nothing needs them any more."""

from collections.abc import Collection, Mapping

from patchlab.patches.model import Patch, kernel_of
from patchlab.patches.state import with_prerequisites
from patchlab.updates.installed import Installed


def is_overtaken(patch: Patch, hosts: Installed, *, is_accepted: bool) -> bool:
    """A pending update that every host has cannot be withheld, and an older accepted one sets them back."""
    pairs = [(hosts.on_all[str(f.package)], str(f.version)) for f in patch.files if f.package in hosts.on_all]
    order = patch.platform.version_key
    if patch.kernel and (kernels := [*filter(None, map(kernel_of, hosts.on_all))]):
        pairs.append((max(kernels, key=order), patch.kernel))
    is_ahead = any(order(theirs) > order(own) for theirs, own in pairs)
    is_behind = not pairs or any(order(theirs) < order(own) for theirs, own in pairs)
    return not is_behind and (is_ahead or not is_accepted)


def unevenness(patch: Patch, hosts: Installed, pinned: Collection[str | None]) -> str | None:
    """Why the hosts cannot all try this update. Accepted ones set the version of the packages in `pinned`."""
    order = patch.platform.version_key
    for file in patch.files:
        name, version = str(file.package), order(str(file.version))
        if name in hosts.on_some and version > order(hosts.on_some[name]):
            return f"only some hosts have {name}. Give unlike hosts a folder each, with --limit"
        has_way_back = file.before or name in pinned or patch.is_of_kernel(file)
        if name in hosts.newest and version <= order(hosts.newest[name]) and not has_way_back:
            cause = f"a host has {name} {hosts.newest[name]} already, and others do not"
            return f"{cause}. Upgrade them alike, or give unlike hosts a folder each, with --limit"
    return None


def needless(pending: list[str], entries: Mapping[str, Patch], packages: Collection[str | None]) -> list[str]:
    """Those that only bring in a package for an update that is now withheld. The hosts have `packages`."""
    rest = [name for name in pending if entries[name].files and not entries[name].kernel]
    needed, held = [name for name in pending if name not in rest], set(packages)
    while True:
        kept = with_prerequisites(entries, needed)
        held |= {file.package for patch in kept.values() for file in patch.files}
        rest = [name for name in rest if name not in kept]
        if not (needed := [name for name in rest if any(f.package in held for f in entries[name].files)]):
            return rest
