"""How long a host's next boot should take, and whether there is time for it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from patchlab.plan.model import Plan
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.run import BootRecord

# Kept back from --until, for releasing the hosts and writing the report.
CLOSING_SECONDS = 30


def deadline(typed: str, now: datetime) -> datetime:
    """The next time that the local clock shows HH:MM. With a date before it, it may have passed."""
    if match := re.fullmatch(r"(?:(2\d{3}-\d\d-\d\d)(?: +|T))?(\d?\d):(\d\d)", typed.strip()):
        with suppress(ValueError):
            day = datetime.fromisoformat(match[1]) if match[1] else now
            ends = day.replace(hour=int(match[2]), minute=int(match[3]), second=0, microsecond=0)
            return ends if match[1] or ends > now else ends + timedelta(days=1)
    raise InputError(
        f"--until {typed}: write a time on the 24-hour clock, such as 06:00 or '{now:%Y-%m-%d} 06:00'"
    )


def planned_seconds(plan: Plan, host: str) -> float:
    """Of one boot."""
    return plan.hosts[host].boot_seconds + plan.hosts[host].conditioning_seconds + plan.job_seconds


@dataclass(frozen=True)
class Budget:
    plan: Plan
    host: str
    boots: list[BootRecord]
    seconds_to_deadline: float | None

    @property
    def boot_seconds(self) -> float:
        """From the host's latest boots. Its first may also have filled a drive, once for the whole run."""
        measured = [boot for boot in self.boots if boot.status == "measured" and boot.round]
        seconds = [boot.seconds for boot in sorted(measured, key=lambda boot: boot.sequence)]
        if latest := seconds[1:][-2 * len(self.plan.arms) :]:
            return sum(latest) / len(latest)
        return min([planned_seconds(self.plan, self.host), *seconds])

    @property
    def seconds_left(self) -> float:
        limits = [float("inf")]
        if self.plan.hours:
            limits.append(self.plan.hours * 3600 - sum(boot.seconds for boot in self.boots))
        if self.seconds_to_deadline is not None:
            limits.append(self.seconds_to_deadline - CLOSING_SECONDS)
        return min(limits)

    def seconds_for(self, boots: int) -> float:
        is_filled = any(boot.status != "failed" for boot in self.boots)
        once = 0 if is_filled else self.plan.hosts[self.host].once_seconds
        return once + boots * self.boot_seconds

    def affords(self, boots: int) -> bool:
        return self.seconds_for(boots) <= self.seconds_left
