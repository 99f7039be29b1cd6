"""Archives as trials of pending updates. The lab remembers each, so that no repeat can undo one."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from patchlab.patches import update_state
from patchlab.patches.model import Patch
from patchlab.patches.update_state import TrialRecord, UpdateState
from patchlab.plan.model import Plan
from patchlab.run.inputs import stored_plan
from patchlab.study.arm import Arm
from patchlab.study.loader import load_study
from patchlab.study.model import Study
from patchlab.updates.settings import FILE as SETTINGS
from patchlab.updates.study import other_differences
from patchlab_analysis import stats
from patchlab_analysis.archive.checked import DamagedError, load_checked
from patchlab_analysis.archive.evidence import Evidence, load
from patchlab_analysis.comparisons import Analysis, Verdict
from patchlab_analysis.dataset import UNFINISHED, Dataset
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.stats import Outcome

_FIRST_SHARE = 0.8  # Most updates are tried only once.


@dataclass(frozen=True)
class Trial:
    evidence: Evidence
    analysis: Analysis
    plan: Plan
    study: Study

    @classmethod
    def read(cls, folder: Path) -> "Trial":
        """Raises DamagedError unless the archive is as its run sealed it."""
        evidence = load_checked(folder)
        # Otherwise, deleting the seal would hide any change.
        if doubts := evidence.distrust or ([] if evidence.finished else [UNFINISHED]):
            raise DamagedError(f"{folder}: {'; '.join(doubts)}")
        return cls.of(evidence)

    @classmethod
    def of(cls, evidence: Evidence) -> "Trial":
        study = load_study(evidence.archive.inputs / "study.yml")
        return cls(evidence, stats.analyse(evidence.dataset), stored_plan(evidence.archive), study)

    @property
    def baseline(self) -> str:
        return self.plan.record.baseline

    @property
    def candidate(self) -> str:
        """The arm that adds the most."""
        return max(self.plan.arms, key=lambda arm: len(self.added(arm)))

    def applied(self, arm: str) -> dict[str, Patch]:
        return self.plan.arms[arm].patches.applied

    def added(self, arm: str) -> list[str]:
        """In the order of installing."""
        return [name for name in self.applied(arm) if name not in self.applied(self.baseline)]

    def baseline_with(self, more: Collection[str]) -> dict[str, list[str]]:
        """An arm's `patches`: as the baseline has them, and these too."""
        own = self.plan.arms[self.baseline].patches
        withheld = [name for name in own.withheld if name not in more]
        return {"applied": list(dict.fromkeys([*own.applied, *more])), "withheld": withheld}

    def other_differences(self, arm: str) -> list[str]:
        """How the arm differs from the baseline, besides adding patches."""
        added = [self.applied(arm)[name] for name in self.added(arm)]
        lacking = [
            f"lacking {name}"
            for name, patch in self.applied(self.baseline).items()
            if name not in self.applied(arm) and not patch.is_replaced_by(added)
        ]
        return other_differences(self._as_run(self.baseline), self._as_run(arm)) + lacking

    def _as_run(self, arm: str) -> Arm:
        programs = {each for job in self.plan.arms[arm].jobs.values() for each in job.asked.programs.items()}
        return self.study.arms[arm].with_programs(programs)

    def note_in(self, state: UpdateState, name: str) -> TrialRecord:
        """Add it to the lab's trials, or bring its record up to date. A finished one is never rewritten."""
        run = self.plan.record
        updates = [each for each in self.added(self.candidate) if each in state.pending]
        if not (record := next((each for each in state.trials if each.run == run.id), None)):
            hosts = [host_label(host.name, host.virtual) for host in run.hosts]
            record = TrialRecord(
                run=run.id,
                archive=name,
                when=run.started,
                updates=updates,
                replaced=_replaced(updates, self.applied(self.candidate)),
                hosts=hosts,
                narrowed=run.narrowed,
            )
            if updates and not self.other_differences(self.candidate):
                state.trials.append(record)
        if not record.outcome:
            record.outcome = stats.gate([self.analysis]).outcome.value if self.evidence.finished else None
            record.harm = {}
            own = [each for each in self.analysis.comparisons if each.arm == self.candidate]
            if worse := next((each for each in own if each.verdict is Verdict.REGRESSED), None):
                record.harm = {"regressed": f"{worse.cell} on {worse.host} regressed by {worse.change:+.1%}"}
            elif host := next(filter(self._failed_alone, self.plan.hosts), None):
                record.harm = {"invalid": f"{host} failed with them more often than without"}
        return record

    def _failed_alone(self, host: str) -> bool:
        """As opposed to a fault of the lab, which strikes both arms, or one boot that a retry made good."""
        boots, found = self.evidence.boots, self.analysis.comparisons
        failed = Counter(each.arm for each in boots if (each.host, each.status) == (host, "failed"))
        faulty = {each.arm for each in self.evidence.dataset.faults if each.host == host}
        if self.evidence.finished:
            is_lost = any((each.host, each.verdict) == (host, Verdict.INVALID) for each in found)
        else:
            own = [each for each in boots if (each.host, each.arm) == (host, self.candidate)]
            last = {each.round: each.status for each in sorted(own, key=lambda each: each.attempt)}
            is_lost = "failed" in last.values() or self.candidate in faulty
        return is_lost and (failed[self.candidate] > failed[self.baseline] or faulty == {self.candidate})


def _replaced(updates: list[str], entries: Mapping[str, Patch]) -> list[str]:
    """Withholding these would leave the host in the same state."""
    names = [name for name in updates if name in entries]
    patches = [entries[name] for name in names]
    return [name for place, name in enumerate(names, 1) if entries[name].is_replaced_by(patches[place:])]


def host_label(name: str, is_guest: bool) -> str:
    return f"{name} (a guest)" if is_guest else name


@contextmanager
def recorded(archive: Archive) -> Iterator[None]:
    """Around a run. It is noted before it measures, so that even one that is killed counts."""

    def note(is_over: bool) -> None:
        with update_state.locked() as state:
            trial, before = Trial.of(load(archive.root)), state.model_copy(deep=True)
            record = trial.note_in(state, str(archive.root))
            if is_over and not (trial.evidence.dataset.samples or record.harm):  # It showed nothing.
                state.trials = [each for each in state.trials if each is not record]
            if state != before:
                update_state.save(state)

    if archive.sealed or archive.run().explains or not (SETTINGS.exists() and update_state.load().pending):
        yield
        return
    note(is_over=False)
    try:
        yield
    finally:
        note(is_over=True)


def harm_done(
    state: UpdateState, entries: Mapping[str, Patch], updates: Collection[str], but: Collection[str] = ()
) -> list[tuple[Outcome, str]]:
    """What trials, `but` these runs, found in any set that accepting `updates` would complete."""
    accepted = state.ever_accepted
    return [
        (Outcome(kind), f"{each.when:%Y-%m-%d}: {each.archive} tried {', '.join(each.updates)}, and {text}.")
        for each in state.trials
        if each.harm and each.run not in but
        # An older record lacks `replaced`, and a withheld update's entry may have been deleted.
        for left in [set(each.updates).difference(accepted, each.replaced, _replaced(each.updates, entries))]
        if left and left <= set(updates)
        for kind, text in each.harm.items()
    ]


def number_of(trial: TrialRecord, trials: list[TrialRecord]) -> int:
    """The most chances that one of its updates has had on one of its hosts, counting this one."""
    earlier = trials[: trials.index(trial)] if trial in trials else trials
    chances = Counter(
        (name, host) for each in earlier if not each.narrowed for name in each.updates for host in each.hosts
    )
    return 1 + max((chances[name, host] for name in trial.updates for host in trial.hosts), default=0)


def share_of(number: int) -> float:
    """A trial's part of the error that the gate allows. All parts together stay below 1."""
    return _FIRST_SHARE if number == 1 else (1 - _FIRST_SHARE) / (number * (number - 1))


def beyond_budget(dataset: Dataset, number: int) -> list[str]:
    """Why figures that passed the gate are not enough for a trial with this number."""
    stricter = replace(dataset, design=replace(dataset.design, share=share_of(number)))
    cause = f"as trial {number} of these updates, it has {share_of(number):.1%} of the allowed error"
    return [
        f"{cause}, and so needs more rounds: {text}" for text in stats.gate([stats.analyse(stricter)]).reasons
    ]
