"""How the publisher's lab and the auditor's differ. A contradicted figure may have its cause here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from patchlab.reproduce.figures import host_pairs
from patchlab.run.images import manifests
from patchlab.run.inputs import stored_plan, stored_roles
from patchlab_analysis.archive.matching import matched
from patchlab_analysis.archive.proofs import differing
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.records.devices import device_facts, read_devices
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import SEARCH_ROUND, Facts
from patchlab_analysis.results import Scalar


@dataclass(frozen=True)
class LabDifference:
    where: str
    fact: str
    published: Scalar
    rerun: Scalar


def differences(published: Archive, rerun: Archive) -> Iterator[LabDifference]:
    runs = published.run(), rerun.run()
    yield from _between("controller", *(run.versions for run in runs))
    yield from _between("study", *({"looks": ", ".join(map(str, run.looks))} for run in runs))
    yield from _between("the lab's own roles", stored_roles(published), stored_roles(rerun))
    yield from _between("files", _hashes(published), _hashes(rerun))
    theirs, ours = manifests(published), manifests(rerun)
    for name in sorted(theirs.keys() & ours.keys()):
        built = [{"inputs": m.inputs, "sha256": m.sha256} | m.packages for m in (theirs[name], ours[name])]
        yield from _between(f"image {name}", *built)
    jobs = _jobs(published), _jobs(rerun)
    for name in differing(*jobs):
        yield LabDifference("jobs", name, *_first_other_line(jobs[0].get(name), jobs[1].get(name)))
    for hosts in host_pairs(*([host.name for host in run.hosts] for run in runs)):
        yield from _of_hosts(hosts, _states(published, hosts[0]), _states(rerun, hosts[1]))


def _between(where: str, published: Mapping[str, Scalar], rerun: Mapping[str, Scalar]) -> list[LabDifference]:
    return [LabDifference(where, f, published.get(f), rerun.get(f)) for f in differing(published, rerun)]


def _hashes(archive: Archive) -> dict[str, str | None]:
    """Of what the study only names: patches' files, job files, scripts and programs."""
    patches = stored_plan(archive).patches()
    named = (file for folder in ("files", "programs") for file in (archive.inputs / folder).glob("*/*"))
    return {f"{name}: {file.name}": file.sha256 for name, patch, _ in patches for file in patch.files} | {
        file.relative_to(archive.inputs).as_posix(): sha256_of(file) for file in named
    }


def _jobs(archive: Archive) -> dict[str, str]:
    arms = stored_plan(archive).arms
    return {f"{cell} ({name})": job.rendered for name, arm in arms.items() for cell, job in arm.jobs.items()}


def _first_other_line(one: str | None, other: str | None) -> tuple[str | None, str | None]:
    lines = [(text or "").splitlines() for text in (one, other)]
    published, rerun = (next((x for x in own if x not in rest), None) for own, rest in (lines, lines[::-1]))
    return published, rerun


def _states(archive: Archive, host: str) -> dict[str, Facts]:
    """By arm, from its first measured boot."""
    states: dict[str, Facts] = {}
    for boot in archive.boots(host):
        if boot.round != SEARCH_ROUND and boot.status == "measured" and boot.arm not in states:
            states[boot.arm] = matched(boot.before) | device_facts(read_devices(archive.boot_folder(boot)))
    return states


def _of_hosts(
    hosts: tuple[str, str], theirs: dict[str, Facts], ours: dict[str, Facts]
) -> Iterator[LabDifference]:
    """What differs alike in every arm is listed once."""
    where = f"host {' and '.join(dict.fromkeys(hosts))}"
    by_arm = {arm: _between(where, theirs[arm], ours[arm]) for arm in theirs if arm in ours}
    for each in dict.fromkeys(each for found in by_arm.values() for each in found):
        arms = [arm for arm, found in by_arm.items() if each in found]
        some = "" if len(arms) == len(by_arm) else f", arm {', '.join(arms)}"
        yield LabDifference(where + some, each.fact, each.published, each.rerun)
