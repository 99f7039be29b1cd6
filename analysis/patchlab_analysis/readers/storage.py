"""The figures that all storage tools share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from patchlab_analysis.readers.percentiles import Histogram, Percentiles, from_histograms, from_tables
from patchlab_analysis.results import Figure, Scalar, values_by_name

HEADLINE_PERCENTS = (50.0, 99.0, 99.9)
ESTIMATE_NOTE = "percentiles over several jobs or directions are estimated from those of each"


@dataclass(frozen=True, slots=True)
class Flow:
    """I/O in one direction, or several such taken together."""

    iops: float
    bytes_per_s: float
    lat_mean_ns: float | None = None
    percentiles: Percentiles = field(default_factory=dict)
    histograms: tuple[Histogram, ...] = ()
    estimated: bool = False

    def times(self, factor: float) -> "Flow":
        """The same I/O, spread over a time that is longer or shorter."""
        return replace(self, iops=self.iops * factor, bytes_per_s=self.bytes_per_s * factor)


@dataclass(frozen=True, slots=True)
class CpuTime:
    """Nanoseconds for each I/O."""

    user: float
    system: float


IDLE = Flow(0.0, 0.0)


def combine(flows: Sequence[Flow], percents: Sequence[float] | None = None) -> Flow:
    """Flows that ran side by side. Rates add up; latency is weighted by I/O."""
    if len(flows) < 2:
        return flows[0] if flows else IDLE
    iops, bytes_per_s = sum(flow.iops for flow in flows), sum(flow.bytes_per_s for flow in flows)
    active = [flow for flow in flows if flow.iops]
    if not active or not all(flow.lat_mean_ns for flow in active):
        return Flow(iops, bytes_per_s)
    mean = sum(flow.iops / iops * (flow.lat_mean_ns or 0) for flow in active)
    shared = [p for p in percents or active[0].percentiles if all(p in flow.percentiles for flow in active)]
    if all(flow.histograms for flow in active):
        histograms = tuple(histogram for flow in active for histogram in flow.histograms)
        return Flow(iops, bytes_per_s, mean, from_histograms(histograms, shared), histograms)
    tables = [(flow.iops, flow.percentiles) for flow in active]
    return Flow(iops, bytes_per_s, mean, from_tables(tables, shared), estimated=bool(shared))


def storage_figures(total: Flow, flows: dict[str, Flow], cpu: CpuTime | None = None) -> dict[str, Figure]:
    """`flows` holds the active directions. `mixed` stands for a tool that did not tell them apart."""
    figures = _flow_figures("", total)
    directions = flows if flows.keys() == {"mixed"} else {"read": IDLE, "write": IDLE} | flows
    for direction, flow in directions.items():
        figures |= _flow_figures(f"{direction}_", flow)
    if cpu and cpu.user + cpu.system:
        figures["cpu_per_io_ns"] = Figure(cpu.user + cpu.system, "ns", "lower")
        figures["cpu_system_per_io_ns"] = Figure(cpu.system, "ns", "lower")
    return figures


def percentile_tables(flows: dict[str, Flow]) -> dict[str, Percentiles]:
    return {
        direction: flow.percentiles for direction, flow in flows.items() if any(flow.percentiles.values())
    }


def merged(parts: Sequence[dict[str, Scalar]]) -> dict[str, Scalar]:
    """What several jobs or targets state. Where they differ, their values are listed."""
    stated = values_by_name(parts).items()
    return {name: each[0] if len(each) == 1 else ", ".join(map(str, each)) for name, each in stated}


def _flow_figures(prefix: str, flow: Flow) -> dict[str, Figure]:
    return {
        f"{prefix}iops": Figure(flow.iops, "IOPS", "higher"),
        f"{prefix}bytes_per_s": Figure(flow.bytes_per_s, "B/s", "higher"),
        **latency_figures(prefix, flow),
    }


def latency_figures(prefix: str, flow: Flow) -> dict[str, Figure]:
    values = {"mean": flow.lat_mean_ns} | {f"p{p:g}": flow.percentiles.get(p) for p in HEADLINE_PERCENTS}
    # Tools print 0 for a latency that they did not measure.
    return {f"{prefix}lat_{name}_ns": Figure(ns, "ns", "lower") for name, ns in values.items() if ns}


def in_microseconds(figures: dict[str, Figure]) -> dict[str, Figure]:
    """For a tool that prints no finer latency."""
    return {name: replace(each, step=1000) if "lat_" in name else each for name, each in figures.items()}


def workload_name(parameters: dict[str, Scalar]) -> str:
    """Such as `random-read-4k-q32-t1` or `sequential-70r30w-1m`."""
    reads, size = parameters.get("read_percent"), parameters.get("block_size")
    parts = [str(parameters.get("pattern", ""))]
    if isinstance(reads, int):
        parts.append({0: "write", 100: "read"}.get(reads, f"{reads}r{100 - reads}w"))
    if isinstance(size, int):
        unit, suffix = next(u for u in ((2**20, "m"), (2**10, "k"), (1, "b")) if size % u[0] == 0)
        parts.append(f"{size // unit}{suffix}")
    parts += [f"{key[0]}{parameters[key]}" for key in ("queue_depth", "threads") if key in parameters]
    return "-".join(filter(None, parts)) or "workload"
