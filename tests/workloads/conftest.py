"""Takes a workload through every seam, with real tools and scratch files."""

import json
import random
from dataclasses import replace
from functools import cached_property

import pytest
import yaml
from pydantic import TypeAdapter

from patchlab.platforms import family_of
from patchlab.run.batch import job_order
from patchlab.workloads.kind import Setting
from patchlab.workloads.model import Workload
from patchlab_agent import jobs
from patchlab_agent.devices.device import Target
from patchlab_analysis.measurement import measure

SIZE = 8 * 2**20
WORKLOAD = TypeAdapter(Workload)


class Bench:
    """Every path holds what a shell, a template or fio would take as syntax."""

    content = random.Random(0).randbytes(SIZE)

    def __init__(self, root):
        self.root = root
        self.directory = root / 'it\'s "a" disk: {{ 7*7 }} $HOME #1\n'
        self.directory.mkdir()
        self.setting = Setting(raw=False, size=SIZE, folder=root)
        self.raw = root / "raw"
        self.runs = 0

    @cached_property
    def file(self):
        file = self.directory / "test file"
        file.write_bytes(self.content)
        return file

    @staticmethod
    def parse(text):
        return WORKLOAD.validate_python(yaml.safe_load(text) if isinstance(text, str) else text)

    def loads(self, text, tools=("fio",)):
        return self.parse(text).in_folder(self.root).loads("w", tools)

    def job(self, text, tools=("fio",), os="linux", **setting):
        (load,) = self.loads(text, tools)
        return load.job(replace(self.setting, platform=family_of(os), **setting))

    def run(self, job, meter=None):
        self.runs += 1
        self.raw = self.root / f"raw {self.runs}"
        target = None if job.needs == "nothing" else Target(self.file, self.directory, ())
        jobs.run({"meter": meter}, {"job": job_order(job), "folder": self.raw.name}, target, self.root)
        return json.loads((self.raw / "outcome.json").read_text())

    def measure(self, text, meter=None, **setting):
        self.outcome = self.run(self.job(text, **setting), meter)
        return self.measure_again(text)

    def measure_again(self, text, tools=("fio",)):
        return measure(self.loads(text, tools)[0].record("disk"), self.raw)

    def report(self, run=1):
        """fio's own account."""
        text = (self.raw / f"run-{run}.out").read_text()
        return json.loads(text[text.index("{") :])["jobs"][0]

    @property
    def untouched(self):
        return self.file.read_bytes() == self.content


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
