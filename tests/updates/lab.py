"""A lab folder with the real commands, planner, run loop and statistics. Its hosts invent their boots."""

import json
import math
import random
from pathlib import Path

import yaml
from click.testing import CliRunner

from patchlab.cli import main
from patchlab.inventory import Host, Inventory
from patchlab.patches import update_state
from patchlab.run import session, start
from patchlab.run.host_runner import HostRunner
from patchlab.updates import accept, discovery, installed
from tests.evidence.builder import Builder, cell
from tests.lab.plans import READ

STUDY = {
    "baseline": "accepted",
    "arms": {"accepted": {}},
    "devices": {"scratch": {"file_size": "4MiB"}},
    "workloads": {"small": READ, "deep": READ | {"queue_depth": 8}},
    "rounds": 4,
}
SMALL, DEEP = "scratch/small/fio", "scratch/deep/fio"


class Lab:
    def __init__(self, folder, monkeypatch):
        folder.mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("PATCHLAB_CACHE", str(folder.parent / "cache"))
        for module in (start, discovery):
            monkeypatch.setattr(module, "load_inventory", self._inventory)
        for module in (discovery, accept):
            monkeypatch.setattr(module, "all_hosts", lambda name: self._inventory(name).hosts)
        monkeypatch.setattr(installed, "_of_host", self._packages)
        monkeypatch.setattr(
            session.images, "prepare", lambda archive, plan, hosts, say: {h.name: {} for h in hosts}
        )
        monkeypatch.setattr(session.report, "write", lambda *arguments: None)
        monkeypatch.setattr(start.images, "needed", lambda plan, host: {})
        monkeypatch.setattr(start, "require_boot_server", lambda inventory, host: None)
        monkeypatch.setattr(HostRunner, "provision", lambda runner, pending: None)
        monkeypatch.setattr(HostRunner, "release", lambda runner, warn, may_restart=False: None)
        monkeypatch.setattr(
            HostRunner, "boot", lambda runner, step, peaks, power_cycle: self._boot(runner, step)
        )
        self.hosts = {"one": dict.fromkeys(["aa", "bb", "cc", "dd", "ee"], "1")}
        self.host_variables, self.facts = {}, {}
        self.inventories = {}  # The hosts' names, for any inventory that has others than `hosts`.
        self.settings = {"study": "own", "inventory": "lab"}
        self.speed = lambda applied, host, cell, step: 1  # A factor, or None for a boot that fails.
        self.boots, self.random = [], random.Random(1)
        self.study()

    def study(self, **changes):
        Path("studies").mkdir(exist_ok=True)
        Path("studies/own.yml").write_text(yaml.safe_dump(STUDY | changes, sort_keys=False))

    def configure(self, **settings):
        self.settings |= settings
        Path("patch-tuesday.yml").write_text(yaml.safe_dump(self.settings))

    def slowed_by(self, **factors):
        """Each named source package, or KB, scales the cell SMALL."""

        def speed(applied, host, cell, step):
            names = {name.split("_")[0] for name in applied} if cell == SMALL else set()
            return math.prod(factors.get(name, 1) for name in names)

        self.speed = speed

    def command(self, *arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def ask(self, *arguments, status=0):
        return json.loads(self.command(*arguments, "--json", status=status).stdout)

    def run(self, out="run", *options, status=0):
        self.command("run", "patch-tuesday", "--out", out, *options, status=status)
        return Path(out)

    @property
    def state(self):
        return update_state.load()

    def _inventory(self, name, limit=None, only=None):
        every = self.inventories.get(name, self.hosts)
        names = [each for each in every if each in (limit.split(",") if limit else only or every)]
        variables = {"disks": {"scratch": {"directory": "/scratch"}}} | self.host_variables
        return Inventory(
            Path(name), [Host(name=n, **variables) for n in names], {n: n for n in names}, frozenset()
        )

    def _packages(self, inventory, host):
        return self.hosts[host.name]

    def _boot(self, runner, step):
        record, host = runner.plan.record, runner.host.name
        applied = list(runner.plan.arms[step.arm].patches.applied)
        speeds = {name: self.speed(applied, host, name, step) for name in step.cells}
        self.boots.append((host, applied, step.cells))
        builder = Builder.__new__(Builder)
        cells = [cell(each.id, queue_depth=each.parameters.get("queue_depth", 1)) for each in record.cells]
        builder.run, builder.archive = record.model_copy(update={"cells": cells}), runner.archive
        builder.count = len(self.boots)
        iops = {
            name: 10_000 * (speed or 1) * self.random.lognormvariate(0, 0.002)
            for name, speed in speeds.items()
        }
        status = "measured" if all(speeds.values()) else "failed"
        facts = self.facts | runner.plan.expected(host, step.arm) if self.facts else None
        builder.boot(step.round, step.arm, iops, facts, host=host, status=status, attempt=step.attempt)
        return next(boot for boot in runner.archive.boots(host) if vars(step).items() <= vars(boot).items())
