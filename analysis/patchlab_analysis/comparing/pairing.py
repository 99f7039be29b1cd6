"""Which runs repeat one workload, and which workloads of the two sides belong together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace

from patchlab_analysis.comparing.parameters import TARGET, conflicts, is_complete, load_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.results import SYSTEM, Result, Scalar, values_by_name

Label = Callable[[Result], Scalar]
WIDEST_REPEATS = 1.25  # Runs in one file that differ by more are taken to be steps of a sweep.


@dataclass
class Workload:
    """The runs of one workload. One side has none if it is unmatched."""

    before: list[Result] = field(default_factory=list)
    after: list[Result] = field(default_factory=list)
    id: str = ""
    step: int = 0  # Its place, from 1, among runs of one file that nothing else tells apart.

    @property
    def runs(self) -> list[Result]:
        return self.before + self.after

    @property
    def matched(self) -> bool:
        return bool(self.before and self.after)

    @property
    def model(self) -> Result:
        """The run that states the most, on the baseline's side if it has any."""
        return min(self.before or self.after, key=lambda run: (-len(run.parameters), run.name))

    def labels(self, label: Label) -> list[set[str]]:
        """Of the runs of each side, as far as they have one."""
        return [
            {str(own) for own in map(label, runs) if own is not None} for runs in (self.before, self.after)
        ]

    def split(self, label: Callable[[Result], Hashable]) -> list["Workload"]:
        parts: dict[Hashable, Workload] = defaultdict(Workload)
        for run in self.before:
            parts[label(run)].before.append(run)
        for run in self.after:
            parts[label(run)].after.append(run)
        return list(parts.values())


def name_of(run: Result) -> Scalar:
    return run.name


def target_of(run: Result) -> Scalar:
    return run.parameters.get(TARGET)


def place_of(run: Result) -> Scalar:
    """Where it ran, in output that names no target."""
    return None if target_of(run) else run.parameters.get(SYSTEM) or run.disks or None


def options_of(run: Result) -> Hashable:
    return frozenset((name, value) for name, value in (run.options or {}).items() if value is not None)


def workloads(before: list[Result], after: list[Result]) -> list[Workload]:
    """In the order of their first runs."""
    loads = _by_load(Workload(before, after))
    found = [part for load in loads for part in _break_ties(load, [name_of, target_of, place_of])]
    found = [part for workload in found for part in _by_options(workload)]
    found = [step for workload in found for step in _by_step(workload)]
    position = {id(run): index for index, run in enumerate(before + after)}
    found.sort(key=lambda workload: min(position[id(run)] for run in workload.runs))
    name_all(found)
    return found


@dataclass
class _Load(Workload):
    """Runs that agree in every parameter that they state."""

    names: set[str] = field(default_factory=set)
    statements: list[Result] = field(default_factory=list)  # One run for each way in which it is stated.

    def fits(self, run: Result) -> bool:
        return not any(conflicts(run, other) for other in self.statements)

    def take(self, part: Workload, statement: Result) -> None:
        self.before += part.before
        self.after += part.after
        self.names.add(part.model.name)
        if not any(statement is known for known in self.statements):
            self.statements.append(statement)


def _by_load(everything: Workload) -> list[_Load]:
    """Runs that state little join the fuller ones that they fit, so that formats and versions can mix."""
    groups = everything.split(lambda run: frozenset(load_of(run).items()))
    groups.sort(key=lambda group: (not is_complete(group.model), -len(load_of(group.model))))
    loads: list[_Load] = []
    for group in groups:
        statement, own = group.model, _Load()
        fitting = [] if is_complete(statement) else [load for load in loads if load.fits(statement)]
        for part in group.split(name_of):
            homes = [load for load in fitting if part.model.name in load.names] or fitting
            (homes[0] if len(homes) == 1 else own).take(part, statement)
        if own.runs:
            loads.append(own)
    return loads


def _break_ties(workload: Workload, labels: list[Label]) -> Iterator[Workload]:
    telling = [label for label in labels if _tells_apart(label, workload)]
    if not telling:
        yield workload
        return
    best = max(telling, key=lambda label: sum(part.matched for part in workload.split(label)))
    for part in workload.split(best):
        yield from _break_ties(part, [label for label in labels if label is not best])


def _tells_apart(label: Label, workload: Workload) -> bool:
    """Whether runs with one load but different labels are different workloads, rather than repeats."""
    in_files = Counter(source for source, _ in {(run.source, label(run)) for run in workload.runs})
    if max(in_files.values()) > 1:
        return True
    if label is name_of and all(is_complete(run) for run in workload.runs):
        return False
    before, after = workload.labels(label)
    return len(before | after) > 1 and bool(before & after)


def _by_options(workload: Workload) -> list[Workload]:
    """Several loads that both sides ran are several workloads. Any other mixture is one, and invalid."""
    parts = workload.split(options_of)
    return parts if all(part.matched for part in parts) else [workload]


def _by_step(workload: Workload) -> list[Workload]:
    """A sweep can vary what the output does not state, such as a limit of the rate, or the drive."""
    files: dict[tuple[bool, str], list[Result]] = defaultdict(list)
    for is_after, runs in enumerate((workload.before, workload.after)):
        for run in runs:
            files[bool(is_after), run.source].append(run)
    unlike = next((runs for runs in files.values() if not _are_repeats(runs)), None)
    if not unlike or not workload.matched or len(workload.split(options_of)) > 1:
        return [workload]
    if other := next((runs for runs in files.values() if len(runs) != len(unlike)), None):
        cause = f"its {len(unlike)} runs of {unlike[0].name} are too unlike to be repeats"
        raise InputError(
            f"{unlike[0].source}: {cause}, and cannot be paired with the {len(other)} in {other[0].source}. "
            "Give each step a name or a file of its own."
        )
    place = {id(run): index for runs in files.values() for index, run in enumerate(runs)}
    steps = workload.split(lambda run: place[id(run)])
    return [replace(step, step=number) for number, step in enumerate(steps, 1)]


def _are_repeats(runs: list[Result]) -> bool:
    values = [run.figures[run.primary].value for run in runs if run.primary in run.figures]
    alike = max(values, default=0) <= WIDEST_REPEATS * min(values, default=0)
    return alike and len({run.disks for run in runs}) == 1


def name_all(found: list[Workload]) -> None:
    """A workload's id is its job's name, with whatever tells it from others of that name."""
    namesakes = defaultdict(list)
    for workload in found:
        namesakes[workload.model.name or workload.model.tool, workload.matched].append(workload)
    taken: Counter[tuple[str, bool]] = Counter()
    for (name, matched), group in namesakes.items():
        stated = [
            {"tool": each.model.tool, **each.model.parameters, **(each.model.options or {})}
            | {
                "step": each.step or None,
                "disks": None if each.step or target_of(each.model) else each.model.disks or None,
            }
            for each in group
        ]
        varying = [key for key, values in values_by_name(stated).items() if len(values) > 1]
        for workload, values in zip(group, stated, strict=True):
            details = ", ".join(f"{key}={values[key]}" for key in varying if values.get(key) is not None)
            workload.id = f"{name} ({details})" if details else name
            taken[workload.id, matched] += 1
            if (count := taken[workload.id, matched]) > 1:
                workload.id += f" #{count}"
