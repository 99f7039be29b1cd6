"""A synthetic workload's matrix: its points, scores and searches."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING, Any

from patchlab.workloads.kind import Load, Point, points_of
from patchlab.workloads.storage import better
from patchlab.workloads.templates import size_text
from patchlab_analysis.errors import InputError
from patchlab_analysis.results import Scalar

if TYPE_CHECKING:
    from patchlab.workloads.kinds.synthetic import Search, Synthetic

AXES: dict[str, Callable[[Any], str]] = {
    "pattern": str,
    "block_size": size_text,
    "read": lambda share: {100: "read", 0: "write"}.get(share, f"read{share:.0f}"),
    "queue_depth": "qd{}".format,
    "threads": "t{}".format,
    "completion": str,
    "telemetry": lambda on: "telemetry" if on else "no-telemetry",
}
_PARAMETER_OF_AXIS = {"read": "read_percent", "completion": "polled"}


def parameters(workload: "Synthetic") -> dict[str, Scalar]:
    """One point, in the words that the readers use."""
    return {
        "pattern": workload.pattern[0],
        "block_size": workload.block_size[0],
        "read_percent": int(workload.read[0]),
        "queue_depth": workload.queue_depth[0],
        "threads": workload.threads[0],
        "direct": workload.direct,
        "write_through": workload.write_through,
        "polled": workload.completion == ["polled"],
        "telemetry": workload.telemetry[0],
    }


class Matrix:
    def __init__(self, name: str, workload: "Synthetic", tool: str) -> None:
        self.name, self.workload, self.tool = name, workload, tool
        self.axes = workload.stated_axes
        self.exclusions = [
            {axis: set(values) for axis, values in selection.axes().items()} for selection in workload.exclude
        ]

    def size(self) -> int:
        """The most loads and candidates that it can have."""
        search, score = self.workload.search, self.workload.score
        points = prod(map(len, self.axes.values()))
        scores = points // prod(len(self.axes[axis]) for axis in score.axes()) if score else 0
        return points * (len(search.threads) * len(search.queue_depth) if search else 1) + scores

    def loads(self) -> list[Load]:
        points = points_of(self.axes)
        if self.workload.search:
            searches = (self._search(point, self.workload.search) for point in points)
            loads = [search for search in searches if search]
        else:
            loads = [self._load(point) for point in points if not self._excluded(point)]
        if not loads:
            raise InputError("`exclude` leaves nothing of the matrix")
        return loads + self._scores({load.name: load for load in loads})

    def _excluded(self, point: Point) -> bool:
        return any(
            all(point.get(axis, "interrupt") in values for axis, values in selection.items())
            for selection in self.exclusions
        )

    def _load(self, point: Point) -> Load:
        single = self.workload.at(point)
        metric = single.metric or ("iops" if point["pattern"] == "random" else "bytes_per_s")
        stated = parameters(single) | {"matrix": self.name}
        return Load(
            self.workload.name_at(self.name, point),
            self.tool,
            single,
            metric,
            better(metric),
            stated,
            writes=point["read"] < 100,
        )

    def _search(self, point: Point, search: "Search") -> Load | None:
        pairs = points_of({"threads": sorted(search.threads), "queue_depth": sorted(search.queue_depth)})
        candidates = {
            f"t{pair['threads']}-qd{pair['queue_depth']}": self._load(point | pair)
            for pair in pairs
            if not self._excluded(point | pair)
        }
        if not candidates:
            return None
        # Until the search has run, the heaviest candidate stands for the cell.
        heaviest = list(candidates.values())[-1]
        return replace(heaviest, parameters=_without(heaviest, list(pairs[0])), candidates=candidates)

    def _scores(self, loads: dict[str, Load]) -> list[Load]:
        if not self.workload.score:
            return []
        averaged = self.workload.score.axes()
        scores = []
        for rest in points_of({axis: values for axis, values in self.axes.items() if axis not in averaged}):
            name = f"{self.workload.name_at(self.name, rest)}-score"
            parts = [self.workload.name_at(self.name, rest | each) for each in points_of(averaged)]
            missing = [part for part in parts if part not in loads]
            if missing == parts:
                continue
            if missing:
                raise InputError(f"{name} needs {missing[0]}, which `exclude` removes")
            if len({loads[part].metric for part in parts}) > 1:
                raise InputError(f"{name} would average unlike figures; set `metric`")
            first, writes = loads[parts[0]], any(loads[part].writes for part in parts)
            stated = _without(first, list(averaged))
            scores.append(
                replace(first, name=name, parameters=stated, writes=writes, parts=tuple(parts), candidates={})
            )
        return scores


def _without(load: Load, axes: list[str]) -> dict[str, Scalar]:
    dropped = {_PARAMETER_OF_AXIS.get(axis, axis) for axis in axes}
    return {key: value for key, value in load.parameters.items() if key not in dropped}
