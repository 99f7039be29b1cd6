"""A plan as `patchlab plan --json` prints it."""

from typing import Any

from patchlab.plan.forecast import Forecast
from patchlab.plan.model import Plan, TimeEstimate
from patchlab_analysis.records.run import CellRecord


def summarise(plan: Plan, likely: dict[str, Forecast]) -> dict[str, Any]:
    record = plan.record
    return {
        "study": record.study,
        "question": record.question,
        "baseline": record.baseline,
        "arms": [
            arm.model_dump(mode="json")
            | plan.arms[arm.name].model_dump(mode="json", exclude={"jobs", "searches"})
            for arm in record.arms
        ],
        "cells": [cell.model_dump(mode="json") | _rendered(plan, cell) for cell in record.cells],
        "hosts": [
            {
                "name": host.name,
                "least": _estimate(plan.hosts[host.name].least),
                "most": _estimate(plan.hosts[host.name].most),
                "likely": vars(likely[host.name]) | {"cells": list(map(vars, likely[host.name].cells))},
                "reached_by": host.reached_by,
            }
            for host in record.hosts
        ],
        "budget_hours": plan.hours,
        "warnings": plan.warnings,
        "unrunnable": plan.unrunnable,
    } | record.model_dump(mode="json", include={"looks", "stop", "left_out", "claims", "assumptions"})


def rendered_by_arm(plan: Plan, cell: CellRecord) -> dict[str, str]:
    """The baseline's job first, then that of each arm whose job is another."""
    if cell.parts:
        return {plan.record.baseline: f"the mean of {', '.join(cell.parts)}"}
    jobs = {name: arm.jobs[cell.id] for name, arm in plan.arms.items()}
    first = jobs[plan.record.baseline]
    text = first.rendered
    others = {name: job.rendered for name, job in jobs.items() if job is not first}
    return {plan.record.baseline: text} | {name: other for name, other in others.items() if other != text}


def _rendered(plan: Plan, cell: CellRecord) -> dict[str, Any]:
    texts = rendered_by_arm(plan, cell)
    return {"rendered": texts.pop(plan.record.baseline), "rendered_by_arm": texts}


def _estimate(estimate: TimeEstimate | None) -> dict[str, Any] | None:
    return estimate.model_dump() | {"hours": estimate.hours} if estimate else None
