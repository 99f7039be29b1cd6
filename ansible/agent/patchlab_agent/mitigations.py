"""What the kernel says of each mitigation, read by the rows of jobs/mitigations.yml."""

from __future__ import annotations

import re
from typing import NamedTuple

from .system import Json

NO_MICROCODE = "the CPU lacks the microcode"
_INERT = {
    "$": "this kernel does not have it",
    "Not affected": "the CPU is not affected",
    "Unknown: Dependent": "only the hypervisor can switch it",
    "Unknown": "the kernel has no mitigation for this CPU",
    "Vulnerable.*[Nn]o microcode": NO_MICROCODE,
}


class Kernel(NamedTuple):
    texts: dict[str, str | None]  # By file in sysfs.
    flags: list[str]
    arguments: list[str]

    def facts(self, switches: Json) -> Json:
        """A row marked `switched` also says which mode it is in, and why it can do nothing here."""
        found: Json = {}
        for name, row in switches.items():
            text = self.texts.get(row["proof"]["sysfs"]) or ""
            found[f"mitigation.{name}"] = on = self._is_on(row["proof"], text)
            if not row.get("switched"):
                continue
            asked = {key: mode for key, mode in row.get("modes", {}).items() if self._has(mode["argument"])}
            for key, mode in asked.items():
                if re.match(mode["text"], text):
                    found[f"mitigation.{name}.mode"] = key
            why = self._held(name, row) if on else self._unavailable(row, text)
            if why := why or next((NO_MICROCODE for mode in asked.values() if self._lacks(mode)), None):
                found[f"boot.inert.{name}"] = why
        return found

    def _is_on(self, proof: Json, text: str) -> bool | None:
        """None where the kernel has nothing to say."""
        if not text and "cpu_flag" not in proof:
            return None
        return proof.get("cpu_flag") in self.flags or bool(re.match(proof["text"], text))

    def _unavailable(self, row: Json, text: str) -> str | None:
        proof = row["proof"]
        if "cpu_flag" in proof and self._has(row["enable"]):  # It can be forced on any CPU.
            return None
        reasons = (
            why for pattern, why in (_INERT | proof.get("inert", {})).items() if re.match(pattern, text)
        )
        return next(reasons, NO_MICROCODE if self._lacks(proof) else None)

    def _held(self, name: str, row: Json) -> str | None:
        others = (other for other in row.get("held_by", []) if other != name)
        holders = [other for other in others if (self.texts.get(other) or "").startswith("Mitigation")]
        if holders and self._has(row["disable"], *row.get("aliases", [])):
            return f"it is coupled to {' and '.join(holders)}, which stays on"
        return None

    def _has(self, *arguments: str) -> bool:
        return not set(arguments).isdisjoint(self.arguments)

    def _lacks(self, entry: Json) -> bool:
        return "needs" in entry and set(entry["needs"]).isdisjoint(self.flags)
