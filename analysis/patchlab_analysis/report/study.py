"""One analysis, with the archive behind it if there is one, and what the formats derive from them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from patchlab_analysis import claims, costs, stats
from patchlab_analysis.archive import profiles
from patchlab_analysis.archive.evidence import Evidence
from patchlab_analysis.comparisons import Analysis, Verdict
from patchlab_analysis.dataset import UNFINISHED, Dataset
from patchlab_analysis.report import facts, words
from patchlab_analysis.report.page import Row, Series


@dataclass
class ReportedRun:
    name: str
    evidence: Evidence | None
    analysis: Analysis

    @property
    def dataset(self) -> Dataset:
        return self.analysis.dataset

    @property
    def method(self) -> int:
        return self.dataset.design.method or stats.METHOD

    @property
    def arms(self) -> list[str]:
        """The baseline first."""
        return list(dict.fromkeys([self.dataset.design.baseline, *self.dataset.design.arms]))

    @cached_property
    def labels(self) -> list[str]:
        return facts.shared_labels([self.dataset])

    @cached_property
    def boots(self) -> dict[tuple[str, str, str], Series]:
        """By host, cell and metric, each arm's value in each round. Samples with no round count from 1."""
        repeats: dict[tuple[str, ...], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for sample in self.dataset.samples:
            if math.isfinite(sample.value):
                rounds = repeats[sample.host, sample.cell, sample.metric, sample.arm]
                rounds[len(rounds) + 1 if sample.round is None else sample.round].append(sample.value)
        series: dict[tuple[str, str, str], Series] = defaultdict(dict)
        for (host, cell, metric, arm), rounds in repeats.items():
            series[host, cell, metric][arm] = {number: fmean(rounds[number]) for number in sorted(rounds)}
        return series

    @cached_property
    def invalid(self) -> set[tuple[str, str, str]]:
        return {facts.place(c) for c in self.analysis.comparisons if c.verdict == Verdict.INVALID}

    @cached_property
    def claims(self) -> list[claims.ClaimResult]:
        return claims.judge(self.evidence.run, self.analysis) if self.evidence else []

    @cached_property
    def costs(self) -> list[costs.Ranking]:
        return list(costs.rankings(self.evidence.run, self.analysis)) if self.evidence else []

    @cached_property
    def profiles(self) -> list[profiles.Explanation]:
        return profiles.explanations(self.evidence, self.analysis) if self.evidence else []

    @cached_property
    def noise_floor(self) -> list[stats.NoiseFloor]:
        return stats.noise_floor(self.analysis) if self.evidence and self.evidence.run.null else []

    @cached_property
    def warnings(self) -> list[str]:
        """What spoils everything on a host, such as a broken seal."""
        unfinished = [UNFINISHED] if self.dataset.unfinished else []
        hosts = defaultdict(list)
        for fault in self.dataset.faults:
            if fault.arm is None and fault.cell is None:
                hosts[fault.reason].append(fault.host)
        return unfinished + [
            reason if set(names) >= set(self.dataset.hosts) else f"{words.listed(names)}: {reason}"
            for reason, names in hosts.items()
        ]

    def stamp(self, text: str) -> str:
        """A caption that carries the hosts' labels."""
        return f"{text} ({', '.join(self.labels)})" if self.labels else text

    def host_column(self, host: str) -> Row:
        """Empty, and so left out, where there is only one host."""
        return {"Host": facts.labelled(self.dataset, host) if len(self.dataset.hosts) > 1 else ""}


def named(results: Sequence[tuple[Evidence | None, Analysis]]) -> list[ReportedRun]:
    """Runs of one study are told apart by number."""
    names = [evidence.run.study if evidence else "comparison" for evidence, _ in results]
    return [
        ReportedRun(f"{name} #{number}" if names.count(name) > 1 else name, *result)
        for number, (name, result) in enumerate(zip(names, results, strict=True), 1)
    ]
