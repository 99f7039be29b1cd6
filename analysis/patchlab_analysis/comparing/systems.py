"""One file with the results of several systems, as the Phoronix Test Suite writes. Each system is an arm."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from patchlab_analysis.comparing.pairing import Workload, name_all, options_of
from patchlab_analysis.comparing.runs import add_cell, readers_notes
from patchlab_analysis.dataset import BY_PROCESS, Dataset, Design, Fault
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.readers.errors import naming
from patchlab_analysis.readers.table import choose_baseline
from patchlab_analysis.results import SYSTEM, Result


def dataset(path: Path, results: list[Result], baseline: str | None, by_process: bool) -> Dataset:
    systems = list(
        dict.fromkeys(str(each.parameters[SYSTEM]) for each in results if SYSTEM in each.parameters)
    )
    if len(systems) < 2:
        raise InputError(f"{path}: a tool's output is one side. Give the other too: compare BEFORE AFTER")
    if baseline is None:
        raise InputError(f"{path}: say which system is the baseline, with --baseline: {name_some(systems)}")
    with naming(path):
        design = Design(choose_baseline(systems, baseline, "file"), {system: {} for system in systems})
    found = Dataset(design, [""], {}, [], labels={"": (BY_PROCESS,) if by_process else ()})
    tests = _by_test(results)
    workloads = [Workload([run for runs in arms.values() for run in runs if run.figures]) for arms in tests]
    name_all(workloads)
    alone = []
    for workload, arms in zip(workloads, tests, strict=True):
        if design.baseline not in arms or len(arms) < 2:
            alone.append(workload.id)
            found.lacking += [workload.id] if design.baseline in arms else []
            continue
        add_cell(found, workload, {arm: [run for run in runs if run.figures] for arm, runs in arms.items()})
        failures = ((arm, run.failure) for arm, runs in arms.items() for run in runs if run.failure)
        found.faults += [Fault("", arm, workload.id, f"On {arm}, {why}.") for arm, why in failures]
    if not found.cells:
        raise InputError(f"{path}: {design.baseline} has no test in common with another system")
    found.notes += readers_notes(workloads)
    if alone:
        found.notes.append(
            f"Not compared, for want of the baseline or of another system: {name_some(alone)}."
        )
    return found


def _by_test(results: list[Result]) -> list[dict[str, list[Result]]]:
    """The runs on each system, for each test that gave a figure on any."""
    tests: dict[Hashable, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for each in results:
        parameters = dict(each.parameters)
        system = str(parameters.pop(SYSTEM))
        tests[each.name, *parameters.items(), options_of(each)][system].append(
            replace(each, parameters=parameters)
        )
    return [arms for arms in tests.values() if any(run.figures for runs in arms.values() for run in runs)]
