"""`-Rxml`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from xml.etree.ElementTree import Element

from patchlab_analysis.readers import storage
from patchlab_analysis.readers.diskspd.spans import CpuUse, Span, refuse_failed_run, to_result
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.markup import child_number, child_text, xml_documents
from patchlab_analysis.readers.rates import check_duration
from patchlab_analysis.readers.storage import Flow
from patchlab_analysis.results import Result, Scalar

MARK = re.compile(r"<Results(?:\s[^<>]{0,500})?>\s*+<(?:System|Profile|TimeSpan)>")
RENAMED = {"Random": "alignment", "StrideSize": "alignment"}
SWITCH = {"true": True, "false": False}


def parse(text: str, source: str) -> list[Result]:
    roots = xml_documents(text, "Results")
    for error in (error for root in roots for error in root.iterfind("TimeSpan/Error")):
        raise ContentError(f"the run failed: {quoted(error.text)}")
    refuse_failed_run(text)
    return [result for root in roots for result in _results(root, source)]


def _results(root: Element, source: str) -> list[Result]:
    profiles, spans = root.findall("Profile/TimeSpans/TimeSpan"), root.findall("TimeSpan")
    if not spans or len(spans) < len(profiles):
        raise ContentError("the run was interrupted: the DiskSpd XML lacks the results of a time span")
    profiles += [Element("TimeSpan")] * (len(spans) - len(profiles))
    shared = _options(root.iterfind("Profile/*"))
    version = child_text(root, "System/Tool/Version") or None
    new_loop = [int(part) for part in re.findall(r"\d{1,9}", version)[:2]] >= [2, 2] if version else None
    pairs = zip(spans, profiles, strict=True)
    return [to_result(_span(*pair, shared), version, source, new_loop=new_loop) for pair in pairs]


def _span(span: Element, profile: Element, shared: dict[str, Scalar]) -> Span:
    seconds = child_number(span, "TestTimeSeconds")
    if seconds < 0.01:
        raise ContentError("the run was interrupted: TestTimeSeconds is zero")
    check_duration(seconds, _count(profile, "Duration"))
    read, write = (_flow(span, direction, seconds) for direction in ("Read", "Write"))
    targets, depth = profile.findall("Targets/Target"), _count(profile, "RequestCount")
    return Span(
        threads=_count(span, "ThreadCount"),
        targets=[_target(target, depth) for target in targets],
        total=replace(storage.combine([read, write], ()), percentiles=_percentiles(span, "Total")),
        read=read,
        write=write,
        cpu=_cpu(span),
        options=[shared | _options([*profile, target]) for target in targets],
    )


def _flow(span: Element, direction: str, seconds: float) -> Flow:
    targets = span.findall("Thread/Target")
    counts = [child_number(target, f"{direction}Count") for target in targets]
    size = sum(child_number(target, f"{direction}Bytes") for target in targets)
    if not sum(counts):
        return storage.IDLE
    overall, own = f"Latency/Average{direction}Milliseconds", f"Average{direction}LatencyMilliseconds"
    if child_text(span, overall):
        mean = child_number(span, overall)
    else:
        timed = [
            (count, target) for count, target in zip(counts, targets, strict=True) if child_text(target, own)
        ]
        mean = sum(count * child_number(target, own) for count, target in timed) / sum(counts)
    return Flow(sum(counts) / seconds, size / seconds, mean * 1e6 or None, _percentiles(span, direction))


def _percentiles(span: Element, direction: str) -> dict[float, float]:
    tag = f"{direction}Milliseconds"
    buckets = (bucket for bucket in span.iterfind("Latency/Bucket") if child_text(bucket, tag))
    return {child_number(bucket, "Percentile"): child_number(bucket, tag) * 1e6 for bucket in buckets}


def _cpu(span: Element) -> CpuUse | None:
    average = span.find("CpuUtilization/Average")
    processors = _count(span, "ProcCount") or len(span.findall("CpuUtilization/CPU"))
    if average is None or not child_text(average, "KernelPercent"):
        return None
    return CpuUse(processors, child_number(average, "UserPercent"), child_number(average, "KernelPercent"))


def _target(target: Element, shared_depth: int | None) -> dict[str, Scalar]:
    def is_set(*tags: str) -> bool:
        return any(child_text(target, tag).lower() == "true" for tag in tags)

    # RandomAccess is only a hint to the cache. Random, the alignment, is what makes the I/O random.
    pattern = "random" if _count(target, "Random") else "sequential"
    random_share = _count(target, "RandomRatio")
    writes = _count(target, "WriteRatio")
    parameters: dict[str, Scalar] = {
        "pattern": f"{random_share}% random" if random_share not in (None, 0, 100) else pattern,
        "read_percent": None if writes is None else 100 - writes,
        "block_size": _count(target, "BlockSize"),
        "queue_depth": shared_depth or _count(target, "RequestCount"),
        "direct": is_set("DisableOSCache", "DisableAllCache"),
        "write_through": is_set("WriteThrough", "DisableAllCache"),
        "target": child_text(target, "Path") or None,
    }
    if limit := _count(target, "Throughput"):
        in_iops = target.find("Throughput[@unit='IOPS']") is not None
        parameters |= {"rate_iops": limit} if in_iops else {"rate": limit * 1000}
    return {name: value for name, value in parameters.items() if value is not None}


def _options(elements: Iterable[Element]) -> dict[str, Scalar]:
    stated: dict[str, list[str]] = defaultdict(list)
    for element in elements:
        for leaf in () if element.tag in ("TimeSpans", "Targets") else element.iter():
            if not len(leaf):
                stated[leaf.tag] += filter(None, [(leaf.text or "").strip(), *leaf.attrib.values()])
    found: dict[str, Scalar] = {}
    for tag, words in stated.items():
        text = " ".join(words)
        found[RENAMED.get(tag, tag)] = (
            int(text) if text.isdecimal() and len(text) < 30 else SWITCH.get(text.lower(), text)
        )
    if not found.pop("CalculateIopsStdDev", False):
        found.pop("IoBucketDuration", None)
    return found


def _count(parent: Element, tag: str) -> int | None:
    return int(child_number(parent, tag)) if child_text(parent, tag) else None
