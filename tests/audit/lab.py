"""Whole archives from the real planner, loop and seal. Only the hosts' boots are invented."""

import io
import itertools
import json
import random
import subprocess
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path

import yaml
from rich.console import Console

from patchlab.audit.verification import verified
from patchlab.inventory import Host, Inventory
from patchlab.plan.planner import make_plan
from patchlab.run import inputs, session
from patchlab.run.loop import drive_all
from patchlab.run.progress import Progress
from patchlab.study.loader import load_study
from patchlab_analysis.archive import bag
from patchlab_analysis.audit.findings import Level
from patchlab_analysis.records.folder import Archive, raw_folder
from patchlab_analysis.records.run import BootRecord

SCORE = {"kind": "command", "command": "sh score.sh", "files": ["score.sh"], "figure": {"regex": r"is (\S+)"}}
STUDY = {
    "baseline": "off",
    "arms": {"off": {"mitigations": {"meltdown": "off"}}, "on": {"mitigations": {"meltdown": "on"}}},
    "workloads": {"clear": SCORE, "noisy": SCORE},
    "rounds": {"min": 3, "max": 5},
    "seed": 7,
}
_BOOTS = itertools.count()


def usual(host, step, cell):
    """`clear` halves, and is decided as soon as the method allows. `noisy` is never decided."""
    noise = random.Random(f"{host} {step} {cell}").gauss(0, 0.002 if "clear" in cell else 0.2)
    return (500 if step.arm == "on" and "clear" in cell else 1000) * (1 + noise)


class HostRunner:
    def __init__(self, archive, plan, host, figure, facts):
        self.archive, self.plan, self.host, self.figure, self.facts = archive, plan, host, figure, facts
        self.stop = threading.Event()

    def recover(self, say):
        pass

    def provision(self, pending):
        pass

    is_held = False

    def release(self, warn, may_restart):
        pass

    def boot(self, step, peaks, power_cycle):
        """A figure of None is a lost boot, and one of 0 is Ctrl-C."""
        figures = {cell: self.figure(self.host.name, step, cell) for cell in step.cells}
        if 0 in figures.values():
            return self.stop.set()
        lost = None in figures.values()
        proof = self.facts | self.plan.expected(self.host.name, step.arm) | {"boot.id": str(next(_BOOTS))}
        record = {"status": "failed" if lost else "measured", "before": proof, "after": proof, "seconds": 600}
        record["sequence"] = len(self.archive.boots(self.host.name)) + 1
        boot = BootRecord(host=self.host.name, started=datetime.now(UTC), **vars(step), **record)
        folder = self.archive.boot_folder(boot)
        folder.mkdir(parents=True)
        (folder / "boot.json").write_text(boot.model_dump_json())
        if devices := self.plan.hosts[self.host.name].devices[step.arm]:
            (folder / "devices.json").write_text(json.dumps({name: {} for name in devices}))
        for cell in [] if lost else step.cells:
            raw = raw_folder(folder, cell)
            raw.mkdir(parents=True)
            (raw / "run-1.out").write_text(f"the score is {figures[cell]:.4f} of 9999\n")
            asked = self.plan.arms[step.arm].jobs[cell].asked.model_dump()
            runs = [{"output": "run-1.out", "seconds": 1}]
            (raw / "outcome.json").write_text(json.dumps({"asked": asked, "runs": runs}))
        return boot


def run(root, hosts=("one",), figure=usual, facts=None, options=None, script="echo it is 1\n", **study):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "study.yml"
        file.write_text(yaml.safe_dump(STUDY | study, sort_keys=False))
        file.with_name("score.sh").write_text(script)
        machines = [host if isinstance(host, Host) else Host(name=host) for host in hosts]
        plan, archive = make_plan(load_study(file), machines, **options or {}), Archive(root)
        origin, inventory = (
            inputs.Origin(study=file, inventory=file),
            Inventory(file, machines, {}, frozenset()),
        )
        inputs.store(archive, plan, load_study(file), origin, inventory)
    runners = [HostRunner(archive, plan, host, figure, facts or {}) for host in machines]
    drive_all(runners, Progress(plan.record, Console(file=io.StringIO())), None)
    session.conclude(archive)
    return archive


def reseal(archive, **info):
    """New manifests, as anyone can make them."""
    kept = {label: text for label, text in bag.info(archive).items() if label != "Payload-Oxum"}
    bag.seal(archive, kept | {f"Patchlab-{label.replace('_', '-')}": str(v) for label, v in info.items()})


def rederive(archive):
    """A new report too, by patchlab's own code."""
    (archive.root / "bagit.txt").unlink()
    session.conclude(archive)


def replace(file, old, new):
    text = file.read_bytes().decode()
    assert old in text
    file.write_bytes(text.replace(old, new, 1).encode())


def edit_json(file, change):
    document = json.loads(file.read_text())
    change(document)
    file.write_text(json.dumps(document, indent=1))


def edit_run(archive, change):
    """In both of the places that hold it."""
    edit_json(archive.run_file, change)
    edit_json(archive.data / "plan.json", lambda plan: change(plan["record"]))


def as_of_an_earlier_planner(archive):
    """Like 97f959b, it names no planner and lists nothing at the start."""
    edit_run(archive, lambda run: run["versions"].pop("planner"))
    (archive.data / "start-sha256.txt").unlink()


def verify(path, signers=None):
    """The outcome, and the findings that gave it: for a verified archive, its notes."""
    with verified(path.root if isinstance(path, Archive) else path, signers) as found:
        level = Level.NOTE if found.outcome == "verified" else found.outcome
        return found.outcome, "\n".join(each.text for each in found.findings if each.level == level)


def failure(path, signers=None):
    outcome, text = verify(path, signers)
    assert outcome == "failed", text
    return text


def new_key(file):
    """Returns the public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "key", "-f", file], check=True)
    return file.with_suffix(".pub").read_text()
