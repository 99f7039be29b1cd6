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
_SAID = re.compile(r"\b(?:(higher|more|bigger|larger)|lower|fewer|less|smaller)(?: ?is)? ?better\b")
# Whole names that are rates, though they have a word for a time. With more words, they may be times again.
_RATE_AFTER_ALL = re.compile(
    r"(?:requests|reqs?|messages|msgs|queries|transactions|rows|events|bytes|[kmg]i?b) sec"
    r"|low latency (?:[a-z]+ )?(?:iops|throughput|bandwidth)"
    r"|(?:iops|throughput|[trq]ps) (?:at|under|within) \d[\w ]{0,12} latency"
)
_IN_A_RATE = re.compile(rf" [(\[](?!(?:{_TIME})/)[a-z]+/s(?:ec)?[)\]]$")  # "latency profile (MB/s)"
_IN_A_TIME = re.compile(r" [(\[](?:[nuµμm]s(?:ec)?|seconds)[)\]]$")  # "boot speed (ms)"
PLAINLY = "plainly says so"
TIMED_TASK = "names a task and a unit of time"
NO_SIGN = "nothing shows it to be a time"


def assume(unit: str, *names: str) -> tuple[Better, str]:
    """The direction, and the reason for it. The unit counts most, then each name from the figure's own."""
    plain = unit.strip().lower()
    if said := _said(unit) or _said("".join(names[:1])):
        return said
    if plain.endswith(".") and _TIME_UNIT.fullmatch(plain[:-1]):
        return "lower", f"{unit} {PLAINLY}"
    if _RATE.search(plain):
        return "higher", f"{unit} is a rate"
    if _TIME_UNIT.fullmatch(plain):
        return "lower", f"{unit} is a time"
    named = {name: _words(name) for name in names if plain not in ("score", "points")}
    for name, words in named.items():
        if said := _said(name):
            return said
        is_time = _DURATION.search(words) or _WITH_REMARK.fullmatch(name.lower())
        if _LATENCY.search(words) or (is_time and not _RATE.search(words)):
            is_rate = _RATE_AFTER_ALL.fullmatch(words) or _IN_A_RATE.search(name.lower())
            return ("higher", f"{name} {PLAINLY}") if is_rate else ("lower", f"{name} names a time")
        if _RATE.search(words):
            is_timed = _IN_A_TIME.search(name.lower())
            return ("lower", f"{name} {PLAINLY}") if is_timed else ("higher", f"{name} names a rate")
    if task := next((name for name, words in named.items() if _TASK.search(words)), None):
        return "lower", f"{task} {TIMED_TASK}"
    return "higher", NO_SIGN


def _said(text: str) -> tuple[Better, str] | None:
    said = _SAID.search(_words(text))
    return ("higher" if said[1] else "lower", f"{text} {PLAINLY}") if said else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|/", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).lower()))


def is_time_or_rate(unit: str) -> bool:
    return bool(_TIME_UNIT.fullmatch(unit.lower()) or _RATE.search(unit.lower()))


def assumption(better: Better, reason: str) -> str:
    return f"`better` is not stated, so {better} is taken as better: {reason}"
