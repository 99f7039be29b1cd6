"""A command's figure, found by the user's rule."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import jmespath
from defusedxml import ElementTree

from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.numbers import decimal
from patchlab_analysis.readers.text import load_text
from patchlab_analysis.records.outcome import FigureRule

# A prefix or a unit of time, after a number. fio's text has its unit before it, in brackets.
_SCALE = re.compile(
    r" ?((?i:[kmgtp]i?(?=b(?:\b|it|yte|ps)|i?ops|hz))|[kKMGTP]i?\b|[nuµμm]?s(?=(?:ecs?)?\b)|(?:min|m|h)\b)"
)
_SCALE_BEFORE = re.compile(r"\( *([num]s(?=ec\))|[KMG]i?(?=B/s\)))")
_SPELT_OUT = {
    "ns": "nanosec",
    "us": "microsec",
    "ms": "millisec|msecond",
    "s": "seconds?\\b",
    "min": "minutes?\\b|mins\\b",
    "h": "hours?\\b|hrs?\\b",
    "d": "days?\\b",
    "k": "kilo|thousand",
    "M": "mega|million",
    "G": "giga|billion",
}
_CLOCK = re.compile(  # A time in several units.
    r"""(?<![\w.:])(?:
        \d+(?::[0-5]\d){1,2}(?:[.,]\d+)?(?![\d:])  # 1:10.1
        | (?:\d+[dhm])+[\d.,]+[sm]\b  # 1m10.1s
        | (?<!=)(?:\d\d?[hm]\ )+[\d.,]+[sm]\b  # 1m 10s, but not bs=4m 10s
        | (?:\d+\ ?(?:day|hr|hour|min|minute)s?,?\ ?)+[\d.,]+\ ?(?:s|(?:sec|second|min|minute)s?)\b
    )""",
    re.VERBOSE,
)
_LONGEST_CLOCK = 50


class Reading(NamedTuple):
    value: float
    scales: frozenset[str]  # Such as k or ms, which a tool may choose by the size of the figure.


def by_rule(rule: FigureRule, file: Path) -> Reading:
    texts, matches = [load_text(file)], []
    if rule.xml:
        texts = _element_texts(texts[0], rule.xml, file)
    if rule.json_path:
        texts = _json_texts(texts[0], rule.json_path, file)
    if rule.regex:
        matches = [each for text in texts for each in re.finditer(rule.regex, text, re.MULTILINE)]
        texts = [_whole(each, file) for each in matches]
    if not texts:
        raise InputError(
            f"{file}: nothing matches {' and '.join(filter(None, (rule.xml, rule.json_path, rule.regex)))}"
        )
    if rule.match == "only" and len(texts) > 1:
        raise InputError(f"{file}: {len(texts)} places match; narrow the rule, or set `match`")
    chosen = {"first": slice(1), "last": slice(-1, None)}.get(rule.match, slice(None))
    value = fmean(_number(text.strip(), rule.decimal, file) for text in texts[chosen])
    scales = (scale for each in matches[chosen] for scale in (_scale(each), *_clocks_cut(each)))
    return Reading(value, frozenset(scales))


def _clocks_cut(match: re.Match[str]) -> Iterator[str]:
    """The form of a time that the rule takes a part of, unless the rest is zero or the rule's own text."""
    text, (start, end) = match.string, match.span(1)
    for clock in _CLOCK.finditer(text, max(start - _LONGEST_CLOCK, 0), end + _LONGEST_CLOCK):
        rest = text[clock.start() : start] + text[end : clock.end()]
        is_label = start > clock.start() and text[clock.start() : start].strip() in match.re.pattern
        if clock.start() <= start < clock.end() and re.search("[1-9]", rest) and not is_label:
            yield re.sub(r"[\d.,]*\d", "#", clock[0])


def _scale(match: re.Match[str]) -> str:
    if after := _SCALE.match(match.string, match.end(1)):
        return after[1]
    following = match.string[match.end(1) : match.end(1) + 12].removeprefix(" ").lower()
    if spelt := next((scale for scale, word in _SPELT_OUT.items() if re.match(word, following)), None):
        return spelt
    line = match.string.rfind("\n", 0, match.end() - len(match[0].lstrip())) + 1
    return "".join(_SCALE_BEFORE.findall(match.string, line, match.start(1))[-1:])


def _element_texts(text: str, path: str, file: Path) -> list[str]:
    try:
        root = ElementTree.fromstring(text.strip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{file}: not usable as XML: {error}") from None
    return [element.text or "" for element in root.findall(path)]


def _json_texts(text: str, path: str, file: Path) -> list[str]:
    try:
        found = jmespath.search(path, json.loads(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not usable as JSON: {error}") from None
    return [str(each) for each in (found if isinstance(found, list) else [found]) if each is not None]


def _whole(match: re.Match[str], file: Path) -> str:
    """A pattern for digits alone would silently read 1,250 as 1, or as 250."""
    if match[1] is None:
        return ""
    before, after = match.string[: match.start(1)][-2:], match.string[match.end(1) :][:4]
    # A comma that the pattern itself matches is a separator of fields.
    cut_before = re.search(r"\d[.,]?\Z" if match.start(1) == match.start() else r"\d\Z", before)
    cut_after = re.match(r"[.,]?\d|[eE][-+]\d" if match.end(1) == match.end() else r"\d", after)
    if cut_before or cut_after:
        raise InputError(f"{file}: the rule takes only {match[1]!r} out of {before + match[1] + after!r}")
    return match[1]


def _number(text: str, mark: str | None, file: Path) -> float:
    value = decimal(text, mark or ".", grouped=bool(mark))
    if value is None:
        hint = "; set `decimal`" if "," in text and not mark else ""
        raise InputError(f"{file}: the rule finds {text[:80]!r}, which is not a number{hint}")
    if not 0 < value < math.inf:
        raise InputError(f"{file}: the figure is {text}, and a ratio needs a finite value above zero")
    return value
