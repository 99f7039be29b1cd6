"""What a user's command, job file or trace held. A cell's parameters only name it."""

import hashlib
import json
import re
from typing import Any

from pydantic import BaseModel

from patchlab_analysis.records.folder import Archive, read_record

_OF_THE_HOST = re.compile(r"^filename=(?!file-).*\n", re.MULTILINE)


class _Job(BaseModel):
    argv: list[str]
    setup: list[str] = []
    environment: dict[str, str] = {}
    files: dict[str, str] = {}
    asked: dict[str, Any] = {}


class _Arm(BaseModel):
    jobs: dict[str, _Job]


class _Plan(BaseModel):
    arms: dict[str, _Arm]


def digests(archive: Archive) -> dict[str, str]:
    """By cell, of the job that the baseline ran."""
    run, file = archive.run(), archive.data / "plan.json"
    own = [
        c.id
        for c in run.cells
        if c.parameters.keys() & {"file", "trace"} or c.parameters.keys() == {"matrix"}
    ]
    arm = read_record(_Plan, file).arms.get(run.baseline) if own and file.is_file() else None
    return {cell: _digest(arm.jobs[cell]) for cell in own if arm and cell in arm.jobs}


def _digest(job: _Job) -> str:
    files = {
        name: _OF_THE_HOST.sub("", text) if name.endswith(".fio") else text
        for name, text in job.files.items()
    }
    rule = job.asked.get("rule")
    if rule and not rule.get("json_path"):  # So that a rule has one digest, whichever release stored it.
        rule = {key: value for key, value in rule.items() if key != "json_path"}
    parts = job.argv, job.setup, job.environment, files, rule, job.asked.get("result")
    programs = [job.asked["programs"]] if job.asked.get("programs") else []
    return hashlib.sha256(json.dumps([*parts, *programs], sort_keys=True).encode()).hexdigest()[:8]
