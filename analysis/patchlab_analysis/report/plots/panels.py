"""A small plot with a line for each arm. Arms differ by shade and dash, since colour is for verdicts."""

import math
from dataclasses import dataclass

from patchlab_analysis.report import words
from patchlab_analysis.report.page import Panel
from patchlab_analysis.report.plots.axes import round_ticks

HEIGHT = 120
_MOST_LABELS = 6


@dataclass(frozen=True)
class Chart:
    panel: Panel
    left: float
    right: float
    bottom: float
    top: float
    is_logarithmic: bool

    @classmethod
    def of(cls, panel: Panel) -> "Chart":
        places = [place for points in panel.series.values() for place in points]
        values = [value for points in panel.series.values() for value in points.values()]
        low, high, room = min(values), max(values), (max(places) - min(places)) / 14 or 1
        is_logarithmic = panel.least_span is None and 0 < low < high / 100
        if panel.least_span is not None:
            # Without a least span, the smallest noise would fill the plot and look like a change.
            half = max(high - low, abs(high) * panel.least_span) * 0.6 or 1
            bottom, top = (low + high) / 2 - half, (low + high) / 2 + half
        elif is_logarithmic:
            bottom, top = math.log10(low) - 0.1, math.log10(high) + 0.1
        else:
            bottom, top = min(1.1 * low, 0), max(1.1 * high, 0)
        return cls(
            panel,
            min(places) - room,
            max(places) + room,
            bottom,
            top if top > bottom else bottom + 1,
            is_logarithmic,
        )

    def across(self, place: float) -> float:
        return round(100 * (place - self.left) / (self.right - self.left), 2)

    def down(self, value: float) -> float:
        level = math.log10(value) if self.is_logarithmic else value
        return round(HEIGHT * (self.top - level) / (self.top - self.bottom), 1)

    def line(self, arm: str) -> list[tuple[float, float]]:
        return [
            (self.across(place), self.down(value)) for place, value in self.panel.series.get(arm, {}).items()
        ]

    @property
    def levels(self) -> dict[float, str]:
        if self.is_logarithmic:
            ticks = [10**power for power in round_ticks(self.bottom, self.top, 5) if power == round(power)]
        else:
            binary = 1024 ** math.floor(math.log(max(self.top, 1), 1024)) if self.panel.unit == "B/s" else 1
            ticks = round_ticks(self.bottom, self.top, 6, binary)
        return {self.down(tick): self.panel.shown(tick) for tick in ticks}

    @property
    def labels(self) -> dict[float, str]:
        named = self.panel.ticks or {
            tick: words.quantity(tick)
            for tick in round_ticks(self.left, self.right, _MOST_LABELS)
            if tick == round(tick)
        }
        chosen = list(named.items())[:: math.ceil(len(named) / _MOST_LABELS) or 1]
        return {self.across(place): label for place, label in chosen}
