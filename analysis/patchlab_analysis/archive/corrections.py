"""What earlier releases got wrong in a result. Each correction holds for their archives too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import comb

from patchlab_analysis import direction
from patchlab_analysis.archive.content import fio_jobs
from patchlab_analysis.archive.proofs import INERT
from patchlab_analysis.archive.study_text import figure_rule, read_study, workload_of
from patchlab_analysis.dataset import Dataset, Fault
from patchlab_analysis.measurement.storage import TIMES_PAUSES
from patchlab_analysis.readers.fio import pace, terse_output, totals
from patchlab_analysis.readers.tools import pgbench, wrk
from patchlab_analysis.records.devices import DeviceRecord
from patchlab_analysis.records.folder import Archive
from patchlab_analysis.records.run import SEARCH_ROUND, BootRecord, CellRecord, RunRecord
from patchlab_analysis.stats.estimate import group, has_coarse_steps

# An archive's results list the names that were known when it was sealed.
ONE_ARM_FAILS, NOT_THE_DRIVES = "failures of one arm", "figures that are not the drive's"
TIMES_ARE_COSTS = "a time is better when lower"
SHARED_SWITCHES = "costs leave out the baseline's switches"
TIES = "rounds that tie leave an interval"
WHOLE_SAMPLES = "a profile's samples are whole"
NAMES_OF_TIMES = "a time's name may end in its unit"
SCALES = "a rule's figure has one unit, however it is written"
PRINTED_TIMES = "a figure that is printed as a time is one, whatever its workload is called"
TIMED_TASKS = "a build or a boot is measured in time"
ANOTHER_MODE = "a mode that the kernel replaced"
TRUE_RATES = "only a rate counts operations"
FIRM_CLAIMS = "a claim needs what a verdict needs"
CUT_SHORT = "a tool says that it was cut short"
PAUSES = "a trace's pauses are not its cost"
CACHED_BY_ZFS = "ZFS caches direct I/O"
COARSE_STEPS = "coarse steps widen an interval"
PLAIN_WORDS = "a name or a unit that plainly says which way is better is heeded"
OWN_PACE = "a fixed pace shows no loss"
# These refuse a cell's output, and are known by the words of the refusal. The first are the tools' own.
REFUSALS = {
    CUT_SHORT: ("finished prematurely", "aborted early", "interrupted by user", "interrupt - the server"),
    PAUSES: (TIMES_PAUSES,),
}
CORRECTIONS = (
    ONE_ARM_FAILS,
    NOT_THE_DRIVES,
    TIMES_ARE_COSTS,
    totals.UNEVEN,
    totals.FLUSHES,
    totals.WINDOWS_CPU,
    wrk.ROUNDED_TIME,
    terse_output.EARLY_CLONES,
    pgbench.VACUUM,
    CUT_SHORT,
    SHARED_SWITCHES,
    TIES,
    WHOLE_SAMPLES,
    NAMES_OF_TIMES,
    "a rule's figures have one unit",  # SCALES takes in all that these two did.
    "every figure of a rule has one unit",
    SCALES,
    TIMED_TASKS,
    ANOTHER_MODE,
    TRUE_RATES,
    FIRM_CLAIMS,
    PAUSES,
    CACHED_BY_ZFS,
    COARSE_STEPS,
    OWN_PACE,
    "a figure that is printed as a time is one",  # PRINTED_TIMES takes in all that this did.
    PRINTED_TIMES,
    PLAIN_WORDS,
)
# These move no figure that a run stops by.
OF_NO_CELL = SHARED_SWITCHES, TIES, WHOLE_SAMPLES, TRUE_RATES, FIRM_CLAIMS
_SURELY_TIMES = {"ns", "us", "µs", "μs", "ms", "s"}  # But m may be a million, and min a minimum.
BY_CHANCE = 0.1  # Lenient for a test, since a false alarm costs a rerun and a miss ships a crash.


@dataclass(frozen=True)
class Correction(Fault):
    name: str


def one_arm_fails(run: RunRecord, host: str, boots: list[BootRecord]) -> Iterator[Correction]:
    """Failures that fall on one arm are a result: an update that panics under load must not pass."""
    boots = [boot for boot in boots if boot.round != SEARCH_ROUND]
    tried = {arm.name: {boot.round for boot in boots if boot.arm == arm.name} for arm in run.arms}
    failed = {arm: [boot for boot in boots if (boot.arm, boot.status) == (arm, "failed")] for arm in tried}
    troubled = {arm: {boot.round for boot in failed[arm]} for arm in tried}
    rescued = {(boot.round, boot.arm) for boot in boots if boot.status not in ("failed", "void")}
    lost = {
        arm: {boot.round for boot in failed[arm] if boot.attempt > 1 and (boot.round, arm) not in rescued}
        for arm in tried
    }
    counts = {arm: (len(troubled[arm]), len(tried[arm])) for arm in tried}
    for arm in tried:
        # A round that every arm lost says something of the host, and nothing of an arm.
        if own := lost[arm] - set.intersection(*lost.values()):
            why = f"lost round {', '.join(map(str, sorted(own)))}, since its retry failed too"
        elif _chance(*counts[arm], *counts[run.baseline]) <= BY_CHANCE:
            why = "had a failed boot in {} of {} rounds, and the baseline in {} of {}"
            why = why.format(*counts[arm], *counts[run.baseline])
        else:
            continue
        yield Correction(host, arm, None, f"arm {arm} {why}: {failed[arm][-1].reason}", ONE_ARM_FAILS)


def _chance(failed: int, rounds: int, others_failed: int, others_rounds: int) -> float:
    """Fisher's exact test: that at least so many of the failures would fall on this arm by luck."""
    total = failed + others_failed
    ways = sum(comb(rounds, own) * comb(others_rounds, total - own) for own in range(failed, total + 1))
    return ways / comb(rounds + others_rounds, total)


def other_modes(run: RunRecord, host: str, boots: list[BootRecord]) -> Iterator[Correction]:
    """A kernel that cannot run a mode takes another, whose cost must not be put on the one that was named."""
    proofs = {boot.arm: boot.before for boot in boots}
    if run.baseline not in proofs:
        return
    switches = {arm.name: arm.switches for arm in run.arms}

    def causes(side: str, other: str) -> Iterator[str]:
        own, theirs = proofs[side], proofs[other]
        for name, mode in switches[side].items():
            fact, why = f"mitigation.{name}", own.get(INERT + name)
            is_replaced = why and isinstance(mode, str) and own.get(f"{fact}.mode") != mode
            is_apart = bool(own.get(fact)) != bool(theirs.get(fact)) or f"{fact}.mode" in theirs
            # Where both arms name it, the update that makes it possible is what is measured.
            if is_replaced and is_apart and switches[other].get(name) != mode:
                yield f"arm {side} asks for {name}: {mode}, and ran in another state, since {why}"

    for arm in (arm for arm in proofs if arm != run.baseline):
        for cause in (*causes(arm, run.baseline), *causes(run.baseline, arm)):
            yield Correction(host, arm, None, cause, ANOTHER_MODE)


def not_the_drives(cell: CellRecord, device: DeviceRecord) -> tuple[str, str] | None:
    """Why a cell's figure in one boot is not that of the drive as the study wants it, and the correction."""
    notes = " ".join(device.notes)
    if device.throttled:
        why = "was throttled by heat"
    elif any(isinstance(step, dict) and step.get("reached") is False for step in device.conditioning):
        why = "did not reach steady state; raise its `round_time`"
    elif "no drive is measured" in notes:  # The agents now refuse this and the rest.
        why = "is a directory in memory, so no drive was measured"
    elif "ntfs-3g" in notes and cell.parameters.get("direct", cell.tool == "fio"):
        why = "ran through ntfs-3g, which caches even direct I/O"
    elif device.facts.get("filesystem") == "zfs" and cell.parameters.get("direct"):
        return f"device {cell.device} is on ZFS, which may cache even direct I/O", CACHED_BY_ZFS
    else:
        return None
    return f"device {cell.device} {why}", NOT_THE_DRIVES


def wrong_way(
    archive: Archive, run: RunRecord, dataset: Dataset, scales: Mapping[str, set[str]]
) -> Iterator[Correction]:
    """Its stopping rule went by the wrong direction too, so the verdict cannot just be turned round.

    `scales` has what the tool printed after each cell's figure.
    """
    for cell in run.cells:
        unit = dataset.cells[cell.id].metrics[cell.metric].unit
        better, reason = direction.assume(unit, cell.metric, cell.workload)
        name = NAMES_OF_TIMES if cell.assumed else TIMES_ARE_COSTS
        name = TIMED_TASKS if reason.endswith(direction.TIMED_TASK) else name
        is_guessed = not unit and direction.assume("", cell.metric)[1] == direction.NO_SIGN
        if is_guessed and better == "higher" and (times := scales[cell.id] & _SURELY_TIMES):
            better, reason, name = "lower", f"the tool prints it in {min(times)}", PRINTED_TIMES
        is_command = cell.parameters.keys() == {"matrix"}
        doubtful = is_command and (cell.better, better) == ("higher", "lower")
        if reason.endswith(direction.PLAINLY):
            name = PLAIN_WORDS
            doubtful |= bool(is_command and cell.assumed and cell.better != better)
        if doubtful and not (figure_rule(read_study(archive), cell) or {}).get("better"):
            why = f"the run took a {cell.better} figure as better, but {reason}"
            why += ": state `better`, and run it again"
            yield from (Correction(host, None, cell.id, why, name) for host in dataset.hosts)


def own_pace(archive: Archive, run: RunRecord, dataset: Dataset) -> Iterator[Correction]:
    """`iops` used to decide every job file that named no metric, even one that fixes it."""
    cells = {cell.id: cell for cell in run.cells if cell.metric == "iops" and "file" in cell.parameters}
    for cell, jobs in fio_jobs(archive, run, list(cells)).items():
        is_paced = {pace.is_paced(job) for job in jobs if pace.is_reported(job)} == {True}
        if is_paced and not workload_of(read_study(archive), cells[cell]).get("metric"):
            why = "the job file sets its own pace, so `iops` can hide a loss: run it again"
            yield from (Correction(host, None, cell, why, OWN_PACE) for host in dataset.hosts)


def other_scales(
    run: RunRecord, host: str, scales: Mapping[tuple[str, str], set[str]]
) -> Iterator[Correction]:
    """By its digits alone, a step from 950us to 1.2ms is a great gain. `scales` is by cell and arm."""
    for (cell, arm), own in scales.items():
        if arm != run.baseline and len(both := own | scales.get((cell, run.baseline), set())) > 1:
            yield Correction(host, arm, cell, rescaled(both), SCALES)


def rescaled(scales: set[str]) -> str:
    units = " and ".join(sorted(each or "none" for each in scales))
    cause = f"the tool scales its figure ({units}), and the rule takes only the digits"
    return f"{cause}: use a `reader`, or have the tool print one unit"


def coarse_steps(dataset: Dataset) -> Iterator[Correction]:
    deciding = (each for each in dataset.samples if each.metric == dataset.cells[each.cell].primary)
    for (host, cell, _), arms in group(deciding if dataset.design.method != 1 else ()).items():
        if any(map(has_coarse_steps, arms.values())):
            yield Correction(host, None, cell, f"{cell} is less certain", COARSE_STEPS)


def of_no_cell(run: RunRecord, host: str) -> Iterator[Correction]:
    """In place of a cell, each names the part of the results that it moves."""
    if any(arm.switches for arm in run.arms if arm.name == run.baseline):
        yield Correction(host, None, "costs", "other arms are ranked", SHARED_SWITCHES)
    if any(arm.only_switches for arm in run.arms):
        yield Correction(host, None, "shortfall", "the sum of the costs is less certain", TIES)
    if run.claims:
        yield Correction(host, None, "claims", "some are not decided", FIRM_CLAIMS)
    if run.explains:
        yield Correction(host, None, "profiles", "some functions' times are less certain", WHOLE_SAMPLES)
        yield Correction(host, None, "profiles", "times are by another operation", TRUE_RATES)
