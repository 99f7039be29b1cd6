"""One look at a lab's sources. What is new becomes pending all together, or not at all."""

import tempfile
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from debian.debian_support import Version

from patchlab.errors import LabError
from patchlab.inventory import Inventory, load_inventory
from patchlab.patches import cache, catalogue, update_state
from patchlab.patches.model import Patch
from patchlab.patches.state import resolve
from patchlab.patches.update_state import UpdateState
from patchlab.platforms import DEBIAN, REDHAT
from patchlab.updates import drop, installed, linux, msrc, redhat, study
from patchlab.updates.apt import Apt
from patchlab.updates.repodata import Index
from patchlab.updates.settings import Settings, Windows
from patchlab.updates.trials import harm_done, host_label
from patchlab_analysis.errors import InputError

Listing = Callable[[], tuple[dict[str, str], dict[str, str]]]  # The packages of all hosts, and of some.


@dataclass
class Discovery:
    accepted: list[str]
    pending: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    missing: dict[str, str] = field(default_factory=dict)  # Why, by update.
    out_of_band: bool = False
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # Of earlier trials, which no repeat can answer.

    @property
    def status(self) -> str:
        return "incomplete" if self.missing else "pending" if self.pending else "nothing-new"

    @property
    def summary(self) -> str:
        if self.missing:
            return f"Missing: {', '.join(self.missing)}."
        if self.pending:
            advice = ["Withhold the update to blame, or accept with --reason."] if self.objections else []
            pending = f"Pending: {', '.join(self.pending)} ({len(self.new)} new)."
            return "\n".join([pending, *self.objections, *advice])
        return "Nothing new."


def discover(settings: Settings, limit: str | None, now: datetime, say: Callable[[str], None]) -> Discovery:
    with update_state.locked() as state:
        own_study = study.derive(settings.study, state)
        entries = catalogue.load()
        for name in state.accepted + state.pending:
            if name not in entries:
                raise InputError(
                    f"{update_state.FILE} lists {name}, but its entry is gone from {catalogue.OWN}/."
                )
        found = Discovery(state.accepted)
        found.pending = _not_withheld({name: entries[name] for name in state.pending}, settings, found)
        known = resolve(entries, found.accepted + found.pending, [], settings.os).applied
        inventory = load_inventory(settings.inventory, limit)
        if settings.windows:
            fresh = _of_windows(settings, settings.windows, entries, state.checked, now, found)
            found.new = _not_withheld(fresh, settings, found)
        else:
            family, image = REDHAT if settings.redhat else DEBIAN, own_study.arms[own_study.baseline].image
            listing = partial(installed.packages, inventory, family, image, say, found.notes)
            with tempfile.TemporaryDirectory(prefix="patchlab-") as root:
                look = _of_redhat if settings.redhat else _of_debian
                fresh = look(settings, Path(root), listing, known, state, found)
        found.pending += found.new
        wanted = entries | {name: fresh[name] for name in found.new}
        if settings.windows:
            found.pending.sort(key=lambda name: wanted[name].ubr or 0)
            wanted |= {name: _requiring(wanted[name], settings.windows.requires) for name in found.pending}
        pinned = _pinned(wanted, settings, found, say) if found.pending else {}
        if not found.missing:
            for name, patch in pinned.items():
                if patch != entries.get(name):
                    catalogue.save(name, patch)
            state.hosts = _followed(inventory, load_inventory(settings.inventory), state)
            state.pending, state.checked = found.pending, now
            update_state.save(state)
            study.derive(settings.study, state)
        found.objections = [text for _, text in harm_done(state, found.pending)]
    return found


def _of_debian(
    settings: Settings,
    root: Path,
    listing: Listing,
    known: dict[str, Patch],
    state: UpdateState,
    found: Discovery,
) -> dict[str, Patch]:
    apt = Apt(root, settings.debian or [], settings.preferences)
    _note_dates(apt.dates, state)
    on_all, on_some = ({name: Version(own) for name, own in each.items()} for each in listing())
    fresh = linux.updates(apt, on_all, on_some, known, state.ever_accepted)
    found.new = _not_withheld(fresh, settings, found)
    found.missing = linux.obstacles(apt, on_all, on_some, known, {name: fresh[name] for name in found.new})
    return fresh


def _of_redhat(
    settings: Settings,
    root: Path,
    listing: Listing,
    known: dict[str, Patch],
    state: UpdateState,
    found: Discovery,
) -> dict[str, Patch]:
    index = Index(root, settings.redhat or [])
    _note_dates(index.dates, state)
    on_all, on_some = listing()
    updates = redhat.Updates(index, on_all | on_some, known)
    fresh = updates.entries({*state.ever_accepted, *known})
    found.notes += updates.notes
    found.new = _not_withheld(fresh, settings, found)
    found.missing = {
        name: why for name in found.new if (why := linux.on_some_hosts_only(fresh[name], on_some))
    }
    return fresh


def _note_dates(dates: dict[str, datetime], state: UpdateState) -> None:
    """An older index may be well signed, and would hide the updates since."""
    for name, date in dates.items():
        if date < (seen := state.indexes.get(name, date)):
            cause = f"its index is of {date:%F %R}, older than the one of {seen:%F %R} that was seen"
            raise LabError(f"{name}: {cause}. The mirror is out of date.")
    state.indexes |= dates


def _followed(asked: Inventory, whole: Inventory, state: UpdateState) -> list[str]:
    """Groups of hosts that share a folder look one after another, and what is pending is for them all."""
    return [
        label
        for host in whole.hosts
        for label in [host_label(host.name, host.is_guest)]
        if host in asked.hosts or (state.pending and label in state.hosts)
    ]


def _not_withheld(updates: dict[str, Patch], settings: Settings, found: Discovery) -> list[str]:
    for name, patch in updates.items():
        blockers = [each for each in patch.requires if each in found.withheld]
        if name not in found.withheld and (blockers or settings.withholds(name)):
            found.withheld.append(name)
            found.notes += [f"{name} is withheld too, since it requires {each}." for each in blockers[:1]]
    return [name for name in updates if name not in found.withheld]


def _of_windows(
    settings: Settings,
    windows: Windows,
    entries: dict[str, Patch],
    checked: datetime | None,
    now: datetime,
    found: Discovery,
) -> dict[str, Patch]:
    build, ubr = windows.build
    # Old documents are revised all the time, which must not make their months new.
    reached = max([ubr, *(entries[name].ubr or 0 for name in found.accepted + found.pending[:1])])
    fresh = {}
    updates, unplaced, replaced = msrc.cumulative_updates(windows, checked, now)
    for kb, document in unplaced.items():
        if kb in entries and (own := entries[kb].ubr):
            updates.append(msrc.Cumulative(kb, own, document, None))
        elif settings.withholds(kb):
            found.withheld.append(kb)
        else:
            advice = f"Run `patchlab patch add {kb} FILE --build {build} --ubr REVISION`"
            found.missing[kb] = f"{document} gives no revision of build {build} for it. {advice}"
    for _, later, month, released in map(astuple, replaced):
        earlier = max([reached, *(each.ubr for each in updates if each.ubr < later)])
        supplied = {kb: own.ubr for kb, own in entries.items() if own.build == build and own.ubr}
        if between := [(own, kb) for kb, own in supplied.items() if earlier < own < later]:
            updates.append(msrc.Cumulative(min(between)[1], min(between)[0], month, released))
        elif settings.withholds(month):
            found.withheld.append(month)
        elif later > reached:
            advice = f"Run `patchlab patch add KB FILE --build {build} --ubr REVISION`, or withhold {month}"
            found.missing[month] = f"the feed now names only a later month's update for it. {advice}"
    for update in updates:
        if update.ubr > reached and update.kb not in found.pending:
            kind = "Cumulative" if update.released else "Out-of-band cumulative"
            description = f"{kind} update for {windows.product}, {update.document}"
            listed = Patch(os="windows", description=description, released=update.released)
            found.out_of_band |= not (update.released or settings.withholds(update.kb))
            fresh[update.kb] = entries.get(update.kb, listed).model_copy(
                update={"build": build, "ubr": update.ubr}
            )
    return fresh


def _requiring(patch: Patch, names: list[str]) -> Patch:
    return patch.model_copy(update={"requires": list(dict.fromkeys(patch.requires + names))})


def _pinned(
    entries: dict[str, Patch], settings: Settings, found: Discovery, say: Callable[[str], None]
) -> dict[str, Patch]:
    """The entries that the study needs, with their files cached. It goes on after a failure, to name all."""
    pinned = {}
    for name, patch in resolve(entries, found.accepted + found.pending, [], settings.os).applied.items():
        if name in found.new:
            say(f"Fetching {name}")
        try:
            pinned[name] = drop.pinned(name, patch, settings.windows) if settings.windows else patch
            # Without a package's name, the cache does not turn to this machine's own apt sources.
            files = [file.model_copy(update={"package": None}) for file in pinned[name].files]
            cache.fill(patch.model_copy(update={"files": files}))
        except InputError as error:
            found.missing.setdefault(name, str(error))
    return pinned
