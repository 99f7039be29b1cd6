"""A whole data set: every host, cell, metric and arm."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from patchlab_analysis.comparisons import Analysis, Comparison, Verdict
from patchlab_analysis.dataset import Cell, Dataset
from patchlab_analysis.errors import InputError
from patchlab_analysis.naming import name_some
from patchlab_analysis.stats.estimate import by_boot, group
from patchlab_analysis.stats.factors import effect, plan_terms
from patchlab_analysis.stats.methods import rule_of
from patchlab_analysis.stats.pooling import pool
from patchlab_analysis.stats.row import Row, RowResult


def analyse(dataset: Dataset) -> Analysis:
    """Compare every arm with the baseline, for each host and cell."""
    _check(dataset)
    return _Study(dataset).analyse()


def decided(analysis: Analysis, host: str) -> set[str]:
    """The cells of `host` in which no arm needs more rounds. Ask only at a planned look."""
    rule = rule_of(analysis.dataset.design)
    own = [each for each in analysis.comparisons if each.host == host]
    waiting = {
        each.cell for each in own if not (each.given_up or rule.settles(each, each.change, each.better))
    }
    return {each.cell for each in own} - waiting


def _check(dataset: Dataset) -> None:
    design = dataset.design
    for name, value in (("margin", design.margin), ("tolerance", design.tolerance)):
        if not 0 <= value < 1:
            raise InputError(f"The {name} must be at least 0% and below 100%, not {100 * value:g}%.")
    if design.baseline not in design.arms:
        raise InputError(
            f"The baseline {design.baseline!r} is none of the arms: {name_some(list(design.arms))}."
        )


def _confounded(comparison: Comparison, reason: str | None) -> Comparison:
    if not reason:
        return comparison
    return replace(comparison, confounded=True, within_tolerance=False, notes=(*comparison.notes, reason))


class _Study:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.design = design = dataset.design
        self.others = [arm for arm in design.arms if arm != design.baseline]
        self.samples = group(dataset.samples)
        self.measured = {(host, cell) for host, cell, _ in self.samples}
        self.faults: dict[tuple[str, str | None, str | None], list[str]] = defaultdict(list)
        for fault in dataset.faults:
            self.faults[fault.host, fault.arm, fault.cell].append(fault.reason)
        self.hosts = list(dict.fromkeys([*dataset.hosts, *(fault.host for fault in dataset.faults)]))
        family = max(design.family or 1, self._comparable())
        self.rule = rule_of(design, family)
        self.results: dict[tuple[str, str, str], RowResult] = {}  # By host, cell and arm, for pooling.
        self.terms, notes = plan_terms(design)
        self.analysis = Analysis(dataset, [], notes=notes + self._strays())

    def analyse(self) -> Analysis:
        for host in self.hosts:
            for cell in self._cells(host):
                for row in self._rows(host, cell):
                    if row.metric == cell.primary:
                        self._decide(row)
                    else:
                        self._show(row)
        for name, hosts in self.design.identical.items():
            self._pool(name, hosts)
        for rows in (self.analysis.comparisons, self.analysis.secondary):
            rows[:] = [_confounded(each, self.dataset.confounded.get(each.cell)) for each in rows]
        return self.analysis

    def _decide(self, row: Row) -> None:
        sound = {self.design.baseline}
        for arm in self._arms(row):
            result = row.compare(arm, self._faults(row.host, row.cell, arm))
            self.results[row.host, row.cell.id, arm] = result
            self.analysis.comparisons.append(result.comparison)
            if result.comparison.rounds and result.comparison.verdict is not Verdict.INVALID:
                sound.add(arm)
        missing = []
        for term in self.terms:
            if sound.issuperset(term.weights):
                self.analysis.effects.append(effect(row, term))
            else:
                missing.append(term.name)
        if missing:
            self.analysis.notes.append(
                f"{row.cell.id} on {row.host} lacks valid figures for these effects: {name_some(missing)}."
            )

    def _show(self, row: Row) -> None:
        present = self.samples[row.host, row.cell.id, row.metric]
        self.analysis.secondary += [
            row.compare(arm, self._faults(row.host, row.cell, arm)).comparison
            for arm in self._arms(row)
            if arm in present or self.design.baseline in present
        ]

    def _arms(self, row: Row) -> list[str]:
        return [arm for arm in self.others if (row.host, arm) not in self.dataset.not_applicable]

    def _pool(self, name: str, hosts: tuple[str, ...]) -> None:
        for cell in self.dataset.cells:
            for arm in self.others:
                members = [result for host in hosts if (result := self.results.get((host, cell, arm)))]
                if pooled := pool(name, members, self.rule):
                    self.analysis.pooled.append(pooled)
                elif len(members) > 1:
                    self.analysis.notes.append(
                        f"{name} has no pooled figure for {arm} in {cell}: it needs two hosts with intervals."
                    )

    def _cells(self, host: str) -> list[Cell]:
        """A planned cell is owed a verdict even without figures. A table's hosts may differ in cells."""
        cells = list(self.dataset.cells.values())
        absent = {
            cell.id
            for cell in cells
            if (host, cell.id) not in self.measured
            and not any(self._faults(host, cell, arm) for arm in self.others)
        }
        if self.design.family is not None or len(absent) in (0, len(cells)):
            return cells
        self.analysis.notes.append(f"{host} has no figures for {name_some(sorted(absent))}.")
        return [cell for cell in cells if cell.id not in absent]

    def _rows(self, host: str, cell: Cell) -> Iterator[Row]:
        for metric in dict.fromkeys([cell.primary, *cell.metrics]):
            samples = self.samples.get((host, cell.id, metric), {})
            if samples or metric == cell.primary:
                arms = {arm: by_boot(samples.get(arm, ())) for arm in self.design.arms}
                yield Row(self.design, self.rule, host, cell, metric, arms)

    def _faults(self, host: str, cell: Cell, arm: str) -> list[str]:
        """A fault in the baseline spoils every arm's comparison."""
        if not self.faults:
            return []
        keys = [
            (host, side, where) for side in (None, self.design.baseline, arm) for where in (None, cell.id)
        ]
        return list(dict.fromkeys(reason for key in keys for reason in self.faults.get(key, ())))

    def _comparable(self) -> int:
        return sum(
            len(arms) - 1
            for (_, cell, metric), arms in self.samples.items()
            if self.design.baseline in arms
            and cell in self.dataset.cells
            and metric == self.dataset.cells[cell].primary
        )

    def _strays(self) -> list[str]:
        """Samples and faults that belong to no comparison."""
        cells, hosts = self.dataset.cells, set(self.hosts)
        strays = sorted(
            f"{metric} of {cell} for {arm} on {host}"
            for (host, cell, metric), arms in self.samples.items()
            for arm in arms
            if not (
                host in hosts and arm in self.design.arms and cell in cells and metric in cells[cell].metrics
            )
        )
        notes = [f"Left out, as not part of the design: {name_some(strays)}."] if strays else []
        return notes + [
            f"A fault on {fault.host} belongs to no comparison: {fault.reason}"
            for fault in self.dataset.faults
            if not (fault.cell is None or fault.cell in cells)
            or not (fault.arm is None or fault.arm in self.design.arms)
        ]
