"""Which way is better, where nobody has said."""

import re

from patchlab_analysis.results import Better

_TIME = r"[nuµμm]?s|(?:nano|micro|milli|[nuµμm])?sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|cycles|ticks"
_TIME_UNIT = re.compile(rf"(?:{_TIME})(?: ?(?:/| per ) ?\w+)?")
_RATE = re.compile(
    rf"(?:/ ?|\bper )(?:{_TIME})\b"
    r"|\b(?:[kmg]?(?:iops|flops|bps|ops|hz)|[trqf]ps|throughput|bandwidth|speed)\b"
)
_LATENCY = re.compile(r"\b(?:latency|latencies|[cs]?lat|delay|jitter|rtt|ttfb)\b")
# "Boot time" and "time to first byte", but not "Time Spy".
_DURATION = re.compile(
    r"\b(?:elapsed|duration|runtime|walltime|time (?:to|taken|per))\b"
    r"|\b(?:time(?: (?:in )?(?:s|min|h))?|[nuµμm]s|[num]?secs?|(?:nano|micro|milli)?seconds)"
    r"(?: (?:avg|mean|median|min|max|p\d+|per op))?$"
)
# "compile (s)", "Boot time (cold)" and "ns/op". But "disk(s)" is a plural, and "(min)" may be a minimum.
_WITH_REMARK = re.compile(rf".*(?: \(s\)|\[s\]|\btime ?[(\[].*[)\]])|(?:{_TIME})/\w+")
# Only after such a word are "s" and "min" sure to be times, and not "per second" and "minimum".
_TASK = re.compile(r"\b(?:wall(?: ?clock)?|build|compile|boot|startup|real) (?:s|mins?|minutes|h|hours)$")
_SAID = re.compile(r"\b(?:(higher|more|bigger|larger)|lower|fewer|less|smaller) is better\b")
# Rates with a time's word in them: "requests_sec", "low-latency IOPS" and "TPS at 10ms latency".
_PER_SECOND = re.compile(r"(?<!\d )\b(?:requests|reqs|messages|msgs|queries|transactions|[kmg]i?b) sec$")
_CONDITION = re.compile(r"\blow latency\b| (?:at|under|within) .*")
_LAST_UNIT = re.compile(r"[(\[]([^\d()\[\]]+)[)\]]$")
_IN_SECONDS = re.compile(r" [(\[](?:[nuµμm]?s|[num]?secs?|seconds)[)\]]$")  # As in "boot speed (ms)".
PLAINLY = "plainly says so"
TIMED_TASK = "names a task and a unit of time"
NO_SIGN = "nothing shows it to be a time"


def assume(unit: str, *names: str) -> tuple[Better, str]:
    """The direction, and the reason for it. The unit counts most, then each name in turn."""
    plain = unit.strip().lower()
    for text in (unit, *names):
        if said := _SAID.search(_words(text)):
            return "higher" if said[1] else "lower", f"{text} {PLAINLY}"
    if plain.endswith(".") and _TIME_UNIT.fullmatch(plain[:-1]):
        return "lower", f"{unit} {PLAINLY}"
    if _RATE.search(plain):
        return "higher", f"{unit} is a rate"
    if _TIME_UNIT.fullmatch(plain):
        return "lower", f"{unit} is a time"
    named = {name: _words(name) for name in names if plain not in ("score", "points")}
    for name, words in named.items():
        is_time = _DURATION.search(words) or _WITH_REMARK.fullmatch(name.lower())
        if _LATENCY.search(words) or (is_time and not _RATE.search(words)):
            return ("higher", f"{name} {PLAINLY}") if _is_rate(name) else ("lower", f"{name} names a time")
        if _RATE.search(words):
            is_timed = _IN_SECONDS.search(name.lower())
            return ("lower", f"{name} {PLAINLY}") if is_timed else ("higher", f"{name} names a rate")
    if task := next((name for name, words in named.items() if _TASK.search(words)), None):
        return "lower", f"{task} {TIMED_TASK}"
    return "higher", NO_SIGN


def _is_rate(name: str) -> bool:
    """Of a name that also has a word for a time."""
    unit, rest = _LAST_UNIT.search(name.lower()), _CONDITION.sub("", _words(name))
    if unit and "/" in unit[1]:
        return bool(_RATE.search(unit[1]))
    is_condition = rest != _words(name) and _RATE.search(rest) and not _DURATION.search(rest)
    return bool((is_condition or _PER_SECOND.search(rest)) and not _LATENCY.search(rest))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|/", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


def is_time_or_rate(unit: str) -> bool:
    return bool(_TIME_UNIT.fullmatch(unit.lower()) or _RATE.search(unit.lower()))


def assumption(better: Better, reason: str) -> str:
    return f"`better` is not stated, so {better} is taken as better: {reason}"
