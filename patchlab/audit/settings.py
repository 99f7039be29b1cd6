"""Whether the plan is what the archived study gives."""

import json
import re
from collections.abc import Iterator
from contextlib import chdir
from fnmatch import fnmatchcase
from typing import Any

from patchlab import versions
from patchlab.audit.archived import Archived, hosts_of
from patchlab.image.kinds import VARS_SUFFIX
from patchlab.plan.model import Plan
from patchlab.platforms import FAMILIES
from patchlab_analysis import stats
from patchlab_analysis.archive.agreement import difference, leaves
from patchlab_analysis.archive.evidence import Evidence
from patchlab_analysis.archive.results import Key
from patchlab_analysis.audit.findings import Finding, failed, note, unconfirmed
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import ArmRecord, RunRecord

# Each of these matches keys of the plan, whose parts are joined by spaces.
_NOT_COMPARED = re.compile(r"record (id|started|versions .*|looks)|unrunnable")  # Looks are the method's.
_COPIED_BY_ANY_PLANNER = re.compile(
    r"hours|record (study|question|baseline|margin|tolerance|arms|hosts|arms .* (description|one_way))"
)
_ESTIMATES_AND_WORDING = re.compile(
    r"packages|windows_tools|arms .* (seconds|timeout|packages|shown|writing \w+)"
    r"|hosts .* ((boot|conditioning|once)_seconds|(least|most) .*)"
    r"|record (left_out .* reason|claims .* published|hosts .* reached_by .*|cells .* assumed)"
)
_FORCED = "spectre_v2=on"  # What 97f959b planned for `spectre_v2: on`.
# What earlier jobs lacked or had otherwise: the seeds of bursts, wrk's share of the clients, sockperf's port,
# and the check for a stuck server.
_MENDED = re.compile(
    r"(?m)^(randseed=\d+|  while .* % threads.*\n  ulimit -n .*|unread\(\) .*\nanswered\(\) .*)\n"
    r"| --uc-reuseaddr|; answered(?= ;;)"
)


def against_plan(run: RunRecord, plan: Plan) -> Iterator[Finding]:
    measured = {cell.id for cell in run.cells if not cell.parts}
    jobs = {name: set(arm.jobs) for name, arm in plan.arms.items()}
    if jobs != {arm.name: measured for arm in run.arms} or set(plan.hosts) != {h.name for h in run.hosts}:
        yield failed("run.json and plan.json list different hosts, arms or cells")


def against_study(evidence: Evidence, plan: Plan, archived: Archived) -> Iterator[Finding]:
    run, study = archived.run, archived.study
    least, most = study.rounds.min, study.rounds.max
    looks = [most] if least == most else stats.method(run.method).plan_looks(least, most, run.margin)
    if len(run.looks) == 1 and run.looks != looks:
        asked = most if least == most else f"{least} to {most}"
        yield note(
            f"The study asks for {asked} rounds. The run says that it was given {run.looks[0]} instead."
        )
    if study.seed not in (None, run.seed):
        yield note(f"The study has the seed {study.seed}. The run says that it was given {run.seed} instead.")
    if run.narrowed:
        yield note("The run says that it was narrowed to some of the study's cells, as `bisect` does.")
    for name, arm in plan.arms.items():
        if arm.mitigations.get("spectre_v2") and _FORCED in arm.kernel_arguments:
            yield note(
                f"The arm {name} booted with {_FORCED}, which costs more than what distributions ship."
            )
    try:
        hosts = hosts_of(evidence.archive)
        _describe_images(plan, archived)
        with chdir(archived.file.parent):  # So that the auditor's own lab folder has no say.
            planned = archived.plan(hosts)
    except InputError as error:
        why = str(error).replace(f"{archived.file.parent}/", "")
        yield unconfirmed(f"The study cannot be planned here: {why}")
        return
    for cell in planned.record.cells:
        cell.parameters = {key: archived.copies.get(str(v), v) for key, v in cell.parameters.items()}
    yield from _against_replanned(evidence, plan, planned)


def _describe_images(plan: Plan, archived: Archived) -> None:
    """Vars files for the arms' images, which may be a lab's own. Each proof shows the OS that they state."""
    (folder := archived.file.parent / "images").mkdir()
    # A null run plans only the baseline, but its study does not load without the other arms' images.
    others = [arm.image for arm in archived.study.arms.values() if plan.record.null]

    def has_its_images_build(arm: ArmRecord) -> bool:
        """Else its `expect` or its patches give it another, and any other arm knows better."""
        return "os.build" not in str((arm.settings.get("expect"), plan.arms[arm.name].patches.expected))

    for arm in sorted(plan.record.arms, key=has_its_images_build):
        own = plan.arms[arm.name]
        settings = {"family": own.family, "build": own.os == "windows" and arm.expected.get("os.build")}
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items() if value]
        for image in (each for each in (own.image, *others) if re.fullmatch(r"[^/\\]+", each or "")):
            (folder / f"{image}{VARS_SUFFIX}").write_text("".join(lines), encoding="utf-8")


def _against_replanned(evidence: Evidence, plan: Plan, planned: Plan) -> Iterator[Finding]:
    stated, wanted = (dict(leaves(each.model_dump(mode="json"))) for each in (plan, planned))
    recorded = dict(leaves(plan.model_dump(mode="json", exclude_unset=True)))
    ours = plan.record.versions.get("planner") == versions.planner()
    for key in stated | wanted:
        if stated.get(key) == wanted.get(key) or _NOT_COMPARED.fullmatch(" ".join(key)):
            continue
        text = f"plan.json: {difference(key, stated, wanted)} by the study"
        if ours or _COPIED_BY_ANY_PLANNER.fullmatch(" ".join(key)):
            yield failed(text)
        elif not _learnt_since(evidence, key, stated.get(key), wanted.get(key), key in recorded):
            yield unconfirmed(f"{text}. Another version of patchlab planned it.")


def _learnt_since(evidence: Evidence, key: Key, stated: Any, wanted: Any, recorded: bool) -> bool:
    """Whether today's planner only knows more than the archive's did, in a way that moves no verdict."""
    match key:
        case ("record", "arms", _, "settings", *_) | ("arms", _, "jobs", _, "environment", _):
            return False  # Copied from the study, so one that the plan lacks was not in it.
        case ("arms", _, "kernel_arguments") | ("record", "arms", _, "expected", "kernel.arguments") if (
            stated
        ):
            return bool(json.loads(json.dumps(stated).replace(_FORCED, "spectre_v2=auto")) == wanted)
        case ("arms", _, "jobs" | "searches", *_, "files", "job.fio" | "job.sh") if stated and wanted:
            return _MENDED.sub("", stated) == _MENDED.sub("", wanted)
        case ("arms", _, "jobs", *_, "argv" | "setup") if stated:
            shells = (each for each in FAMILIES.values() if stated[:-1] == [*each.shell])
            return any(each.strict_shell(stated[-1]) == wanted for each in shells)
        case ("record", "arms_alike") | ("record", "arms", _, "only_switches") if stated is False and any(
            "programs" in arm.settings for arm in evidence.run.arms
        ):
            return True  # Copies of one program used to count as different ones.
        case ("record", "arms", _, "switches" | "only_switches", *_) | ("record", "overruled"):
            return not recorded
        case ("record", "arms", arm, "declares"):
            moved = [each.fact for each in evidence.differences if each.arm == arm and each.declared]
            allowed = (any(fnmatchcase(fact, pattern) for pattern in wanted or ()) for fact in moved)
            return "*" not in (stated or ()) and all(allowed)
        case ("record", "arms" | "hosts", name, "expected", fact):
            proofs = [b.before for b in evidence.boots if name in (b.arm, b.host) and b.status == "measured"]
            return not recorded and all(proof.get(fact, wanted) == wanted for proof in proofs)
    is_new = not recorded and (key[0] != "record" or stated in (None, ""))
    return is_new or bool(_ESTIMATES_AND_WORDING.fullmatch(" ".join(key)))
