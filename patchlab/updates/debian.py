"""Upgrades as catalogue entries: one for each source package, unless several cannot be installed apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import count

from debian.deb822 import Packages
from debian.debian_support import Version
from pydantic import ValidationError

from patchlab.errors import LabError
from patchlab.patches.model import Patch, kernel_of
from patchlab.updates.apt import Apt, AptError, Versions
from patchlab.updates.installed import Installed
from patchlab.updates.rings import rings
from patchlab_analysis.errors import first_mistake


def updates(
    apt: Apt,
    hosts: Installed,
    known: Mapping[str, Patch],
    taken: Collection[str],
    withholds: Callable[[str], bool],
) -> dict[str, Patch]:
    """What is newer than `known` and than the packages of all hosts or of some, prerequisites first."""
    installed = _parsed(hosts.on_all)
    patched = _newer(known.values(), installed)
    apt.assume(installed, patched)
    offers, needs = _upgrades(apt, installed | patched, _parsed(hosts.on_some))
    entry_of = {file.package: name for name, patch in known.items() for file in patch.files if file.package}
    entries, urls = dict(known), apt.urls({name: Version(each["Version"]) for name, each in offers.items()})
    for group in _groups(offers, needs):
        names = [_name(offers[each], {*taken, *entries}) for each in group]
        name = next(filter(withholds, names), names[0])  # Or a withheld source would come back in company.
        entry_of |= dict.fromkeys(group, name)
        needed = {entry_of[other] for each in group for other in needs[each] if other in entry_of} - {name}
        implied = {other for each in needed for other in entries[each].requires}
        entries[name] = _entry({each: offers[each] for each in group}, urls, needed - implied)
    return {name: patch for name, patch in entries.items() if name not in known}


def obstacles(
    apt: Apt, on_all: Mapping[str, str], known: Mapping[str, Patch], new: Mapping[str, Patch]
) -> dict[str, str]:
    """Why any of the new updates cannot be installed on top of those before it."""
    found, before, installed = {}, list(known.values()), _parsed(on_all)

    def attempt(names: list[str]) -> None:
        """Many at a time, since each call of apt reads the whole index."""
        try:
            apt.installing(_newer([*before, *(new[name] for name in names)], installed))
            before.extend(new[name] for name in names)
        except AptError as error:
            if len(names) == 1:
                found[names[0]] = str(error)
            else:
                attempt(names[: len(names) // 2])
                attempt(names[len(names) // 2 :])

    if new:
        attempt(list(new))
    for name, patch in new.items():
        if kernel := _newest_kernel(installed.keys() & {file.package for file in patch.files}):
            found[name] = f"{kernel} would replace the hosts' own kernel, which is their way back"
    return found


def _parsed(versions: Mapping[str, str]) -> dict[str, Version]:
    return {name: Version(version) for name, version in versions.items()}


def _newer(patches: Iterable[Patch], installed: Versions) -> dict[str, Version]:
    versions = {
        file.package: Version(file.version) for patch in patches for file in patch.files if file.package
    }
    return {name: own for name, own in versions.items() if name not in installed or own > installed[name]}


def _upgrades(
    apt: Apt, current: Versions, on_some: Versions
) -> tuple[dict[str, Packages], dict[str, set[str]]]:
    """Each package to upgrade or bring in, and all that apt installs with it on a host without updates."""
    offers: dict[str, Packages] = {}
    needs: dict[str, set[str]] = {}

    def take(names: Collection[str], have: Versions) -> None:
        sources: dict[str | None, dict[str, Version]] = defaultdict(dict)
        for name, offer in apt.candidates(names).items():
            if name not in have or Version(offer["Version"]) > have[name]:
                offers[name], needs[name] = offer, set()
                sources[offer.source][name] = Version(offer["Version"])
        for wanted in sources.values():
            with suppress(AptError):  # `obstacles` says why.
                needs.update(dict.fromkeys(wanted, apt.installing(wanted)))
        if sources:
            take(set().union(*needs.values()) - offers.keys(), current)

    anywhere = {**on_some, **current}
    take([name for name in anywhere if not kernel_of(name)], anywhere)
    # An update of an older kernel would make that the one that boots.
    if kernel := _newest_kernel([*anywhere, *offers]):
        take({kernel} - offers.keys(), anywhere)
    return offers, needs


def _groups(offers: dict[str, Packages], needs: dict[str, set[str]]) -> list[list[str]]:
    """Packages that reach each other are one group. It follows the groups that it needs."""
    edges = {name: needs[name] & offers.keys() for name in offers}
    for name, offer in offers.items():
        edges[name] |= {other for other in offers if offers[other].source == offer.source}
        for choices in (offer.relations["pre-depends"] or []) + (offer.relations["depends"] or []):
            # What is needed at one exact version cannot go first: that would break the older dependant.
            for exact in needs[name] & {
                c["name"] for c in choices if c["version"] and c["version"][0] == "="
            }:
                edges.get(exact, set()).add(name)
    groups = rings(sorted(offers, key=lambda name: (name != offers[name].source, name)), edges)
    return [groups[key] for key in sorted(groups, key=lambda reached: (len(reached), min(groups[reached])))]


def _name(offer: Packages, taken: Collection[str]) -> str:
    plain = f"{offer.source}_{offer['Version'].split(':', 1)[-1]}"
    return next(name for number in count(1) if (name := plain + f"_{number}" * (number > 1)) not in taken)


def _entry(offers: dict[str, Packages], urls: dict[str, str], requires: set[str]) -> Patch:
    kernel = _newest_kernel(offers)
    entry = {
        "os": "linux",
        "description": ", ".join(f"{name} {offer['Version']}" for name, offer in offers.items()),
        "requires": sorted(requires),
        "kernel": kernel and kernel_of(kernel),
        "files": [
            {"package": name, "version": own["Version"], "sha256": own.get("SHA256"), "url": urls[name]}
            for name, own in offers.items()
        ],
    }
    try:
        return Patch.model_validate(entry)
    except ValidationError as error:
        raise LabError(f"the index's entry for {', '.join(offers)}: {first_mistake(error)}") from None


def _newest_kernel(packages: Iterable[str]) -> str | None:
    return max(filter(kernel_of, packages), key=lambda name: Version(kernel_of(name)), default=None)
