"""Whether two results describe the same load."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import isclose

from patchlab_analysis.readers.diskspd.spans import GENERATION
from patchlab_analysis.readers.fio.options import block_ranges, in_one_spelling
from patchlab_analysis.results import SYSTEM, Result, Scalar

TARGET = "target"  # Like a name, it only breaks ties: a drive's path changes from boot to boot.
MIX_BY_CHANCE = 2  # In points of the reads' share.
MEAN_SIZE_BY_CHANCE = 0.05


def load_of(result: Result) -> dict[str, Scalar]:
    stated = {
        name: in_one_spelling(name, value)
        for name, value in result.parameters.items()
        if name not in (TARGET, SYSTEM) and value is not None
    }
    # Parameters describe storage loads only. Any other test is known by its name.
    is_storage = result.parameters.keys() & {"block_size", "read_percent"} and result.primary != "seconds"
    identity = {} if is_storage else {"name": result.name}
    return {"tool": result.tool, "metric": result.primary, **identity, **stated}


def is_complete(result: Result) -> bool:
    """Whether the file lists its options, so that one left out was not set. fio's text does not."""
    return "direct" in result.parameters


def conflicts(one: Result, other: Result) -> list[str]:
    ours, theirs = load_of(one), load_of(other)
    complete = one.tool == other.tool and is_complete(one) and is_complete(other)
    return [
        f"{name} ({ours.get(name, 'not set')} against {theirs.get(name, 'not set')})"
        for name in ours | theirs
        if ours.get(name) != theirs.get(name) and (complete or (name in ours and name in theirs))
    ]


def option_conflicts(before: list[Result], after: list[Result]) -> list[str]:
    """Each option on which the runs disagree, between the sides or within one."""
    sides = [[run.options for run in runs if run.options is not None] for runs in (before, after)]
    found = []
    for name in dict.fromkeys(name for side in sides for options in side for name in options):
        values = [{options.get(name, "not set") for options in side} - {None} for side in sides]
        if len(values[0] | values[1]) > 1:
            ours, theirs = (" or ".join(sorted(map(str, side))) or "not stated" for side in values)
            found.append(f"{name} ({ours} against {theirs})")
    return found


def sign_conflicts(before: list[Result], after: list[Result], across_versions: bool) -> list[str]:
    """As `option_conflicts`, for what the output only betrays."""
    names = dict.fromkeys(name for run in before + after for name in run.signs)
    unknown: dict[str, Scalar] = dict.fromkeys(names)
    ignored: dict[str, Scalar] = {GENERATION: None} if across_versions else {}
    sides = (
        [replace(run, options=unknown | run.signs | ignored) for run in runs] for runs in (before, after)
    )
    return option_conflicts(*sides)


def with_default_engine(runs: list[Result], stated: set[Scalar]) -> list[Result]:
    """fio's default depends on the OS, which its output does not tell. Another run's stated engine does."""
    if len(defaults := stated & {"psync", "windowsaio"}) != 1:
        return runs
    implied = {"engine": min(defaults, key=str)} | ({"queue_depth": 1} if "psync" in defaults else {})
    return [
        replace(run, parameters=run.parameters | implied)
        if run.tool == "fio" and is_complete(run) and "engine" not in run.parameters
        else run
        for run in runs
    ]


def with_stated_sizes(runs: list[Result]) -> list[Result]:
    """fio's text gives only the smallest and the largest block. Its namesake in JSON states the rest."""
    stated: dict[str, dict[Scalar, Result]] = defaultdict(dict)
    for run in filter(is_complete, runs):
        stated[run.name][run.parameters.get("block_size")] = run

    def settled(run: Result) -> Result:
        if run.tool != "fio" or is_complete(run):
            return run
        sizes = [size for size, other in stated[run.name].items() if _has_the_blocks_of(run, other)]
        return replace(run, parameters=run.parameters | {"block_size": sizes[0]}) if len(sizes) == 1 else run

    return list(map(settled, runs))


def _has_the_blocks_of(run: Result, other: Result) -> bool:
    """Other shares of the same sizes give another mean size."""
    ranges = block_ranges(run.parameters)
    if other.tool != "fio" or not ranges or ranges != block_ranges(other.parameters):
        return False
    ours, theirs = (
        a.figures["bytes_per_s"].value * b.figures["iops"].value for a, b in ((run, other), (other, run))
    )
    return isclose(ours, theirs, rel_tol=MEAN_SIZE_BY_CHANCE)


def with_common_mixes(runs: list[Result]) -> list[Result]:
    """fio's text does not state its mix, and one that is measured may round either way, or not be round."""
    shares = {at: share for at, run in enumerate(runs) if (share := _read_share(run))}
    settled = list(runs)
    for group in _alike(runs, shares):
        stated = [at for at in group if is_complete(runs[at])]
        for at in {*group} - {*stated}:
            model = min(stated or group[:1], key=lambda other: abs(shares[other] - shares[at]))
            mix = {"read_percent": runs[model].parameters["read_percent"]}
            settled[at] = replace(runs[at], parameters=runs[at].parameters | mix)
    return settled


def _alike(runs: list[Result], shares: dict[int, float]) -> list[list[int]]:
    """The places of one job's runs whose shares lie next to one another, the smallest first."""

    def follows(last: int, at: int) -> bool:
        rounds_alike = round(shares[at] / 5) == round(shares[last] / 5)
        return runs[at].name == runs[last].name and (
            rounds_alike or shares[at] - shares[last] <= MIX_BY_CHANCE
        )

    groups: list[list[int]] = []
    for at in sorted(shares, key=lambda at: (runs[at].name, shares[at])):
        if not (groups and follows(groups[-1][-1], at)):
            groups.append([])
        groups[-1].append(at)
    return groups


def _read_share(run: Result) -> float | None:
    """Of a fio job that mixes reads and writes: as stated, or else as measured."""
    percent = run.parameters.get("read_percent")
    if run.tool != "fio" or not isinstance(percent, int | float) or percent in (0, 100):
        return None
    if is_complete(run):
        return percent
    reads, writes = (run.figures[name].value for name in ("read_iops", "write_iops"))
    return 100 * reads / (reads + writes)


def unchecked(results: Iterable[Result]) -> list[str]:
    """The parameters that only some of the results state."""
    stated = [{*load_of(each), *(() if each.options is None else ["other options"])} for each in results]
    return sorted(set.union(*stated) - set.intersection(*stated))
