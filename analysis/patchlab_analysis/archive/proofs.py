"""Whether the facts read from a host show the state that its arm asks for."""

import json
from collections.abc import Iterator, Mapping

from patchlab_analysis.records.run import BootRecord
from patchlab_analysis.results import Scalar

BOOT_ID = "boot.id"
INERT = "boot.inert."  # Before a switch's name: why it can do nothing on the host.


def shown(value: Scalar) -> str:
    return "absent" if value is None else json.dumps(value, ensure_ascii=False)


def contradictions(expected: Mapping[str, Scalar], facts: Mapping[str, Scalar]) -> list[str]:
    """One sentence for each expected fact that the host does not show."""
    inert = [name.removeprefix(INERT) for name in facts if name.startswith(INERT)]
    excused = {f"mitigation.{name}{part}" for name in inert for part in ("", ".mode")}
    return [
        f"{name} is {shown(facts.get(name))}, but should be {shown(value)}"
        for name, value in expected.items()
        if facts.get(name) != value and name not in excused
    ]


def differing(one: Mapping[str, Scalar], other: Mapping[str, Scalar]) -> list[str]:
    return sorted(name for name in {*one, *other} if one.get(name) != other.get(name))


def flaws(expected: Mapping[str, Scalar], boot: BootRecord) -> Iterator[str]:
    """Why a boot's two proofs do not show that it stayed in its arm's state throughout."""
    for when, facts in (("before", boot.before), ("after", boot.after)):
        if not facts:
            yield f"there is no proof from {when} measuring"
            return
    yield from (f"before measuring, {text}" for text in contradictions(expected, boot.before))
    # A contradiction that only the second proof shows is a change, so it is caught here.
    for name in differing(boot.before, boot.after):
        if name == BOOT_ID:
            yield f"the host rebooted while measuring ({BOOT_ID} changed)"
        elif name in expected or not name.startswith("boot."):
            before, after = shown(boot.before.get(name)), shown(boot.after.get(name))
            yield f"{name} changed from {before} to {after} while measuring"
