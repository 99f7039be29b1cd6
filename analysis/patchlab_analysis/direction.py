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
TIMED_TASK = "names a task and a unit of time"
NO_SIGN = "nothing shows it to be a time"


def assume(unit: str, *names: str) -> tuple[Better, str]:
    """The direction, and the reason for it. The unit counts most, then each name in turn."""
    plain = unit.strip().lower()
    if _RATE.search(plain):
        return "higher", f"{unit} is a rate"
    if _TIME_UNIT.fullmatch(plain):
        return "lower", f"{unit} is a time"
    named = {name: _words(name) for name in names if plain not in ("score", "points")}
    for name, words in named.items():
        is_time = _DURATION.search(words) or _WITH_REMARK.fullmatch(name.lower())
        if _LATENCY.search(words) or (is_time and not _RATE.search(words)):
            return "lower", f"{name} names a time"
        if _RATE.search(words):
            return "higher", f"{name} names a rate"
    if task := next((name for name, words in named.items() if _TASK.search(words)), None):
        return "lower", f"{task} {TIMED_TASK}"
    return "higher", NO_SIGN


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|/", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


def is_time_or_rate(unit: str) -> bool:
    return bool(_TIME_UNIT.fullmatch(unit.lower()) or _RATE.search(unit.lower()))


def assumption(better: Better, reason: str) -> str:
    return f"`better` is not stated, so {better} is taken as better: {reason}"
