"""A simulated study through the planner, the schedule and the whole analysis, one boot at a time."""

import tempfile
from datetime import UTC, datetime
from pathlib import Path

import yaml

from benchmarks.verdicts.labs import CELLS, Array
from patchlab.inventory import Host
from patchlab.plan.model import Plan
from patchlab.plan.planner import make_plan
from patchlab.run.schedule import SCHEDULES
from patchlab.study.loader import load_study
from patchlab.versions import SCHEDULE
from patchlab_analysis import stats
from patchlab_analysis.archive.evidence import empty_dataset
from patchlab_analysis.comparisons import Analysis
from patchlab_analysis.dataset import Sample
from patchlab_analysis.records.run import BootRecord

HOST, ARMS = "host", ("old", "new")


def plan_of(first: int, most: int) -> Plan:
    workload = {"kind": "command", "command": "true", "figure": {"regex": "(.)", "better": "higher"}}
    study = {
        "baseline": ARMS[0],
        "arms": {arm: {} for arm in ARMS},
        "workloads": {f"cell-{number:02}": workload for number in range(CELLS)},
        "rounds": {"min": first, "max": most},
        "stop": "gate",
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "study.yml")).write_text(yaml.safe_dump(study, sort_keys=False))
        plan = make_plan(load_study(file), [Host(name=HOST)])
    plan.record.versions["method"] = str(stats.METHOD)
    return plan


def run(plan: Plan, figures: Array) -> tuple[Analysis, list[BootRecord]]:
    """`figures` are by cell, arm and round."""
    dataset, boots = empty_dataset(plan.record, plan.record.hosts), list[BootRecord]()
    places = {cell: number for number, cell in enumerate(dataset.cells)}

    def decided() -> set[str]:
        return stats.decided(stats.analyse(dataset), HOST)

    while step := SCHEDULES[str(SCHEDULE)](plan, HOST, boots).next_step(lambda boots: True, decided):
        facts = {"host": HOST, "sequence": len(boots) + 1, "started": datetime.now(UTC), "seconds": 0}
        boots.append(BootRecord(status="measured", **facts, **vars(step)))
        for cell in step.cells:
            value = figures[places[cell], ARMS.index(step.arm), step.round - 1]
            dataset.samples.append(Sample(HOST, step.round, step.arm, cell, "score", float(value)))
    return stats.analyse(dataset), boots
