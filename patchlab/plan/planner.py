"""From a study and its hosts to a plan. Nothing here touches a host."""

import gc
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from patchlab.config.mistakes import suggest
from patchlab.config.yaml_file import Key
from patchlab.devices.model import Binding
from patchlab.inventory import Host
from patchlab.patches.model import Patch
from patchlab.plan import feasibility
from patchlab.plan.arms import arm_plan, arm_record, arm_states, plan_patches
from patchlab.plan.bindings import bind_host, demands_of, retire_together, target
from patchlab.plan.cells import PlannedCell, Settings, plan_cells
from patchlab.plan.doubts import doubts_about, warnings_about
from patchlab.plan.estimate import plan_batches, plan_host, shared_peers
from patchlab.plan.forecast import too_few_rounds
from patchlab.plan.installs import host_record, plan_installs
from patchlab.plan.limits import refuse_huge
from patchlab.plan.model import Plan
from patchlab.platforms import Family
from patchlab.study.arm import Arm
from patchlab.study.model import MOST_ROUNDS, Study
from patchlab.workloads.job import Job
from patchlab.workloads.kind import Setting
from patchlab.workloads.templates import IN_A_LAB, Templates
from patchlab_analysis.disk import sha256_of
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import Claim, Explained, RunRecord
from patchlab_analysis.stats import method


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nearly all that is built here stays, so looking for garbage would double a large plan's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This moves it all to the oldest generation, and spares it two more passes.
        gc.freeze()
        gc.unfreeze()
        if was_on:
            gc.enable()


@_collector_paused()
def make_plan(
    study: Study,
    hosts: list[Host],
    *,
    seed: int | None = None,
    null: bool = False,
    rounds: int | None = None,
    catalogue: dict[str, Patch] | None = None,
    only: Collection[str] | None = None,
    templates: Path = IN_A_LAB,
    explains: Explained | None = None,
    archived: bool = False,
) -> Plan:
    """`seed` and `rounds` overrule the study's. `null` plans the baseline against a copy of itself.

    `only` names the cells to keep. `templates` is the folder of those that replace bundled ones.
    With `explains`, every job is profiled. An `archived` study has been run, which settles what it means.
    """
    study = _with_one_engine(study)
    study = _against_itself(study) if null else study
    if len(study.arms) < 2:
        raise study.mistake(
            ["arms"], "one arm has nothing to be compared with", "Add another, or use --null."
        )
    if not hosts:
        raise InputError("The inventory has no host to plan for.")
    looks = looks_of(study, rounds)
    refuse_huge(study, len(hosts), looks[-1])
    platforms = {arm: feasibility.platform_of(study, arm, hosts) for arm in study.arms}
    feasibility.refuse_without_peer(study, hosts)
    feasibility.refuse_control(study, hosts)
    filler = Templates(templates)
    programs = {
        arm: tuple((file.name, sha256_of(file)) for file in study.programs_of(arm)) for arm in study.arms
    }
    comparable = {name: arm.with_programs(programs[name]) for name, arm in study.arms.items()}
    cells, left_out = plan_cells(study, _settings(study, hosts, platforms, filler, programs))
    feasibility.refuse_kernel_arguments(study, hosts, cells)
    if only is not None:
        kept = {*only, *(part for cell in cells if cell.record.id in only for part in cell.record.parts)}
        cells = [cell for cell in cells if cell.record.id in kept]
    if explains:
        _profile(cells, hosts)
    feasibility.refuse_unmeasurable(study, platforms, cells)
    demands, batches = demands_of(cells), plan_batches(study, cells)
    bindings = {host.name: bind_host(study, host, platforms, demands) for host in hosts}
    patches, uncatalogued = plan_patches(study, platforms, catalogue)
    states = arm_states(study, platforms, patches, cells)
    baseline = next(state for state in states if state.name == study.baseline)
    installs = {host.name: plan_installs(host, states) for host in hosts}
    every_binding = [each for arms in bindings.values() for on in arms.values() for each in on.values()]
    jobs = [job for cell in cells for job in cell.jobs.values()]
    needs: list[Job | Binding] = [*jobs, *every_binding]
    obstacles = dict.fromkeys(obstacle for binding in every_binding for obstacle in binding.obstacles)
    doubts = () if archived else doubts_about(study)
    overruled = {
        "seed": None not in (seed, study.seed) and seed != study.seed,
        "rounds": looks[-1] != study.rounds.max,
    }
    started = datetime.now(UTC)
    record = RunRecord(
        id=f"{started:%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}",
        study=study.name,
        question=study.question,
        started=started,
        seed=next(each for each in (seed, study.seed, secrets.randbits(32)) if each is not None),
        baseline=study.baseline,
        arms=[arm_record(study, state, baseline, comparable) for state in states],
        cells=[cell.record for cell in cells],
        hosts=[host_record(host, states, baseline, installs[host.name]) for host in hosts],
        looks=looks,
        margin=study.margin / 100,
        tolerance=study.tolerance / 100,
        stop=study.stop,
        null=null,
        arms_alike=_are_alike(comparable),
        explains=explains,
        narrowed=only is not None,
        overruled=[name for name, is_overruled in overruled.items() if is_overruled],
        claims=_claims(study, {c.record.id for c in cells}, {c.cell: c.reason for c in left_out}),
        assumptions=[*study.assumptions, *filler.remarks],
        left_out=left_out,
    )
    plan = Plan(
        record=record,
        arms={state.name: arm_plan(state, cells) for state in states},
        hosts={
            host.name: plan_host(host, bindings[host.name], installs[host.name], batches, looks)
            for host in hosts
        },
        retire_together=retire_together(cells, every_binding),
        packages=sorted({package for each in needs for package in each.packages}),
        generators=sorted({job.server.generator for job in jobs if job.server}),
        windows_tools=sorted({tool for each in needs for tool in each.windows_tools}),
        templates=filler.used,
        hours=study.budget,
        unrunnable=[*feasibility.unrunnable(study, states, hosts), *obstacles, *uncatalogued, *doubts],
        warnings=list(warnings_about(study)),
    )
    if plan.generators:
        plan.warnings += shared_peers(hosts)
    if not explains:  # Profiles get no verdict.
        plan.warnings += too_few_rounds(plan)
    return plan


def _settings(
    study: Study,
    hosts: list[Host],
    platforms: dict[str, Family],
    templates: Templates,
    programs: dict[str, tuple[tuple[str, str], ...]],
) -> Settings:
    @cache
    def setting(arm: str, device: str | None) -> Setting:
        family = platforms[arm]
        known = target(study, hosts, arm, family, device) if device else Setting(family, raw=False)
        return replace(
            known, programs=programs[arm], overrides=study.arms[arm].workloads, templates=templates
        )

    return setting


def _profile(cells: list[PlannedCell], hosts: list[Host]) -> None:
    """On a host that is not the lab's own, other people's programs stay out of the archive."""
    for cell in cells:
        for job in [*cell.jobs.values(), *(job for jobs in cell.searches.values() for job in jobs.values())]:
            job.asked.profile = "host" if all(host.managed for host in hosts) else "job"
            job.packages = list(dict.fromkeys([*job.packages, "perf"]))


def _with_one_engine(study: Study) -> Study:
    """Stating `completion` selects the engine, so what one arm states, all must."""
    if not any(arm.workloads.completion for arm in study.arms.values()):
        return study
    stated = {
        name: entry.model_copy(update={"workload": entry.workload.with_stated_completion()})
        for name, entry in study.workloads.items()
    }
    return study.model_copy(update={"workloads": stated})


def _are_alike(arms: dict[str, Arm]) -> bool:
    first, *others = (arm.model_dump(exclude={"description", "factors"}) for arm in arms.values())
    return all(other == first for other in others)


def _against_itself(study: Study) -> Study:
    arm = study.arms[study.baseline].model_copy(update={"factors": {}})
    return study.model_copy(
        update={
            "question": f"How much does {study.baseline} differ from itself in this lab?",
            "arms": {study.baseline: arm, f"{study.baseline}-again": arm},
            "claims": {},
        }
    )


def looks_of(study: Study, rounds: int | None, method_number: int | None = None) -> list[int]:
    if rounds is not None and not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"A run takes 1 to {MOST_ROUNDS} rounds, not {rounds}.")
    first, most = (rounds, rounds) if rounds else (study.rounds.min, study.rounds.max)
    if first < most and any(arm.one_way for arm in study.arms.values()):
        cause = "with a one-way arm, the number of rounds must be known in advance"
        raise study.mistake(["rounds"], cause, "Give a number, such as `rounds: 8`.")
    return [most] if first == most else method(method_number).plan_looks(first, most, study.margin)


def _claims(study: Study, cells: Collection[str], left_out: dict[str, str]) -> list[Claim]:
    claims = []
    for name, stated in study.claims.items():
        keys: list[Key] = ["claims", name, "cell"]
        if stated.cell in left_out:
            cause = f"the cell is left out: {left_out[stated.cell]}"
            raise study.mistake(keys, cause, "Name another cell, or remove the claim.")
        if stated.cell not in cells:
            raise study.mistake(keys, f"there is no cell {stated.cell!r}", suggest(stated.cell, cells))
        low, high = stated.span
        claims.append(
            Claim(
                name=name,
                cell=stated.cell,
                arm=stated.arm,
                against=None if stated.against == study.baseline else stated.against,
                published=stated.in_words,
                low=low,
                high=high,
                source=stated.source,
                rig=study.rig,
                note=stated.note,
            )
        )
    return claims
