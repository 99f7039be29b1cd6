"""A plan as `patchlab plan` prints it. What costs time or data comes last, where the eye ends up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from textwrap import indent

from patchlab.inventory.guests import Hardware
from patchlab.plan.forecast import ASSUMED_NOISE, Forecast
from patchlab.plan.model import DiskUse, Plan, TimeEstimate
from patchlab.plan.summary import rendered_by_arm
from patchlab_analysis import direction

# Above this many cells, the jobs would bury the rest.
_FEW_CELLS = 4


def describe(
    plan: Plan,
    all_jobs: bool,
    likely: Mapping[str, Forecast] | None = None,
    guests: Mapping[str, Hardware] | None = None,
) -> str:
    likely, guests = likely or {}, guests or {}
    record = plan.record
    jobs = all_jobs or len(record.cells) <= _FEW_CELLS
    sections = {
        f"Study {record.study}": [record.question] if record.question else [],
        "Arms": _arms(plan),
        f"Cells: {len(record.cells):,}{'' if jobs else ' (--jobs shows each job)'}": _cells(plan, jobs),
        "Left out": _left_out(plan),
        "Published claims": _columns([(claim.cell, claim.arm, claim.published) for claim in record.claims]),
        "Assumptions": [f"- {assumption}" for assumption in record.assumptions],
        "Rounds": [_rounds(plan)],
        **{f"Host {name}": _host(plan, name, likely.get(name), guests.get(name)) for name in plan.hosts},
        "Warnings": plan.warnings,
        "This plan cannot be run": plan.unrunnable,
    }
    bodies = {title: indent("\n".join(lines), "  ") for title, lines in sections.items()}
    return "\n\n".join(
        f"{title}\n{body}".rstrip() for title, body in bodies.items() if body or title.startswith("Study")
    )


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    # Rich's tables take seconds at ten thousand rows.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _arms(plan: Plan) -> Iterator[str]:
    for arm in plan.record.arms:
        planned, baseline = plan.arms[arm.name], arm.name == plan.record.baseline
        role = " (baseline)" if baseline else " (one way, so confounded)" if arm.one_way else ""
        yield f"{arm.name}{role}{': ' if arm.description else ''}{arm.description}"
        details = {
            "image": planned.image,
            "applies": ", ".join(planned.patches.applied),
            "withholds": ", ".join(planned.patches.withheld),
            "by hand": planned.by_hand,
            "kernel arguments": " ".join(planned.kernel_arguments),
            "proves": ", ".join(f"{fact} = {value}" for fact, value in arm.expected.items()),
            "may differ in": not baseline and (", ".join(arm.declares) or "no fact of the host"),
        }
        yield from (f"  {label}: {text}" for label, text in details.items() if text)


def _cells(plan: Plan, jobs: bool) -> Iterator[str]:
    cells = plan.record.cells
    rows = [
        (
            cell.id,
            cell.metric,
            f"the mean of {len(cell.parts)} cells"
            if cell.parts
            else _duration(plan.arms[plan.record.baseline].jobs[cell.id].seconds),
            f"the peak of {len(cell.candidates)} candidates" if cell.candidates else "",
        )
        for cell in cells
    ]
    for cell, line in zip(cells, _columns(rows), strict=True):
        yield line
        if cell.assumed:
            yield f"    {direction.assumption(cell.better, cell.assumed)}"
        for arm, text in rendered_by_arm(plan, cell).items() if jobs else ():
            heading = "" if arm == plan.record.baseline else f"In the arm {arm}:\n"
            yield indent(heading + text.rstrip(), "    ") + "\n"


def _left_out(plan: Plan) -> Iterator[str]:
    by_reason = defaultdict(list)
    for each in plan.record.left_out:
        by_reason[each.reason].append(each.cell)
    for reason, cells in by_reason.items():
        yield f"{reason}:"
        yield from (f"  {cell}" for cell in cells)


def _rounds(plan: Plan) -> str:
    *early, last = plan.record.looks
    goal = "decided or within the tolerance" if plan.record.stop == "gate" else "decided"
    looks = f"{plan.record.looks[0]} to {last}. A cell stops once it is {goal}."
    budget = f" Budget: {_duration(plan.hours * 3600)}." if plan.hours else ""
    return (looks if early else f"Exactly {last}.") + budget


def _host(plan: Plan, name: str, likely: Forecast | None, guest: Hardware | None) -> Iterable[str]:
    least, most = plan.hosts[name].least, plan.hosts[name].most
    if not (least and most):
        return []
    record = next(host for host in plan.record.hosts if host.name == name)
    unit = "boots" if record.reboots else "passes without a reboot"
    source = f"from the peer {record.peer}" if record.peer else "over loopback, since it has no peer"
    slow = ", which takes a guest without KVM 5 to 15 minutes" * bool(guest)
    parts = ", ".join(f"{what} {_duration(seconds)}" for what, seconds in most.seconds.items() if seconds)
    return [
        *(["A virtual host: its figures say nothing about real hardware."] if record.virtual else []),
        *([f"It is a guest with {guest}."] if guest else []),
        *([f"Its servers' load comes {source}."] if plan.generators else []),
        *(f"Reaches {arm} by {', '.join(means)}." for arm, means in record.reached_by.items()),
        *([f"At least {_cost(least, unit)}."] if least != most else []),
        *([_likely(likely, unit)] if likely and least != most and likely.boots else []),
        f"{'At most ' if least != most else ''}{_cost(most, unit)}: {parts}.",
        *([f"These times leave out the installing of servers{slow}."] if plan.generators else []),
        *(["The budget may end the run before its last round."] if most.hours > (plan.hours or 1e9) else []),
        *(_detectable(likely) if likely else []),
        *_columns([_disk(disk) for disk in most.disks]),
    ]


def _likely(likely: Forecast, unit: str) -> str:
    return f"Likely {likely.boots:.0f} {unit}, about {_duration(likely.hours * 3600)}, if the arms are alike."


def _detectable(likely: Forecast) -> Iterator[str]:
    found = [cell for cell in likely.cells if cell.detectable]
    if assumed := [cell for cell in found if not cell.measured]:
        noise = f"a noise of {ASSUMED_NOISE:.0%} (see --noise)"
        which = (
            "this assumes"
            if len(assumed) == len(found)
            else "for the cells that the archive lacks, this assumes"
        )
        yield f"It can find a change of {assumed[0].detectable:.1%}: {which} {noise}."
    if measured := [cell for cell in found if cell.measured]:
        yield "The smallest change that it can find:"
        yield from _columns(
            [("", c.cell, f"{c.detectable:.1%}", f"at a noise of {c.noise:.1%}") for c in measured]
        )


def _cost(estimate: TimeEstimate, unit: str) -> str:
    return f"{estimate.boots} {unit}, about {_duration(estimate.hours * 3600)}"


def _disk(disk: DiskUse) -> tuple[str, ...]:
    doubt = "" if disk.size_known else ", and its conditioning: the inventory gives no `size`"
    writes = f"takes about {_bytes(disk.bytes_written)} of writes{doubt}"
    writes = "receives an image" if disk.imaged else writes
    written = disk.erased or disk.bytes_written
    return disk.name, disk.label, "WILL BE ERASED" if disk.erased else "", writes if written else "only read"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _bytes(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, 5)
    return f"{count / 1024**power:,.1f} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB')[power]}"
