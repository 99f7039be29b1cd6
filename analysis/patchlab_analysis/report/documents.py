"""The JSON form of results. Its keys are public: more may be added, and none goes."""

import json
import math
from dataclasses import asdict, fields
from typing import Any

from patchlab_analysis.comparisons import Analysis, Comparison
from patchlab_analysis.dataset import Dataset
from patchlab_analysis.report import facts
from patchlab_analysis.report.summary import headline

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


def dumps(document: Document) -> str:
    """Strict JSON, in which a number that is not finite is null."""
    return json.dumps(_finite(document), indent=1, allow_nan=False)


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
