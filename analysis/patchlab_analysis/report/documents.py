"""The JSON form of results. Its keys are public: more may be added, and none goes."""

import json
import math
from dataclasses import asdict, astuple, fields
from typing import TYPE_CHECKING, Any

from patchlab_analysis.comparisons import Analysis, Comparison
from patchlab_analysis.dataset import Dataset
from patchlab_analysis.report import facts
from patchlab_analysis.report.headlines import headline

if TYPE_CHECKING:
    from patchlab_analysis.archive.profiles import Added, Explanation

FORMAT = 1
_FIELDS = [field.name for field in fields(Comparison)]  # `asdict` would copy each value, slowly.

Document = dict[str, Any]


def comparison(dataset: Dataset, found: Comparison) -> Document:
    return {
        **{name: getattr(found, name) for name in _FIELDS},
        "baseline": dataset.design.baseline,
        "unit": facts.unit(dataset, found.cell, found.metric),
        "margin": dataset.design.margin,
        "labels": facts.labels(dataset, found.host),
    }


def analysis(found: Analysis) -> Document:
    """What `compare --json` prints."""
    dataset = found.dataset
    return {
        "format": FORMAT,
        "headline": headline([found]),
        "comparisons": [comparison(dataset, each) for each in found.comparisons],
        "secondary": [comparison(dataset, each) for each in found.secondary],
        "pooled": [comparison(dataset, each) for each in found.pooled],
        "effects": [{**asdict(each), "labels": facts.labels(dataset, each.host)} for each in found.effects],
        "not_applicable": [
            {"host": host, "arm": arm, "reason": why} for (host, arm), why in dataset.not_applicable.items()
        ],
        "notes": [*dataset.notes, *found.notes],
    }


def explanation(found: "Explanation") -> Document:
    def rows(added: "list[Added]", unit: str) -> list[Document]:
        keys = "name", f"before_{unit}", f"added_{unit}", "low", "high"
        return [dict(zip(keys, astuple(each), strict=True)) for each in added]

    return {
        **{name: getattr(found, name) for name in ("host", "cell", "arm", "operation", "rounds")},
        "total": rows([found.total], "ns_per_op")[0],
        "functions": rows(found.functions, "ns_per_op"),
        "counters": rows(found.counters, "per_op"),
    }


def dumps(document: Document) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_finite(document), indent=1, allow_nan=False)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
