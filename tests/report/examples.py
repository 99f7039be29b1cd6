"""Synthetic data sets, analysed by the real statistics."""

import random

from patchlab_analysis import stats
from patchlab_analysis.dataset import Cell, Dataset, Design, Metric, Sample

METRICS = {
    "iops": Metric("IOPS", "higher"),
    "lat_p50_ns": Metric("ns", "lower"),
    "lat_p99_ns": Metric("ns", "lower"),
    "lat_p99.9_ns": Metric("ns", "lower"),
    "cpu_per_io_ns": Metric("ns", "lower"),
}
LATENCIES = {"lat_p50_ns": 0.9e9, "lat_p99_ns": 2e9, "lat_p99.9_ns": 5e9, "cpu_per_io_ns": 0.1e9}
VIRTUAL = ("virtual host",)

# What HTML, Markdown, XML, Rich, Jinja or a spreadsheet would act on.
AWKWARD = [
    "<script>alert(1)</script>",
    "a|b *c* _d_ `e` [f](g) ~~h~~ &amp; \\",
    "[bold red]x[/] [/nothing] :smile:",
    r"$\frac{$ 5$",
    '=HYPERLINK("x")',
    "-1+1",
    "@SUM(A1);=1+1",
    "bell\x07 null\x00 escape\x1b[31m",
    "two\nlines",
    "{{ 7*7 }}",
    "磁盘 é",
]


def cell(id, metrics=("iops",), **parameters):
    device, workload, tool = id.split("/") if id.count("/") == 2 else ("", "", "")
    return Cell(id, metrics[0], {name: METRICS[name] for name in metrics}, device, workload, tool, parameters)


def dataset(effects, cells=None, arms=("before", "after"), hosts=("lab-1",), rounds=6, labels=(), **design):
    """`effects` gives each cell's change in IOPS, or that and its noise, in every arm but the first."""
    chance = random.Random(1)
    cells = {each.id: each for each in cells or map(cell, effects)}
    samples = []
    for host in hosts:
        for each in cells.values():
            effect = effects.get(each.id, 0)
            change, noise = effect if isinstance(effect, tuple) else (effect, 0.003)
            depth = each.parameters.get("queue_depth", 1)
            for number in range(1, rounds + 1):
                for index, arm in enumerate(arms):
                    iops = 10_000 * depth**0.7 * (1 + change * bool(index)) * chance.lognormvariate(0, noise)
                    for metric in each.metrics:
                        value = iops if metric == "iops" else LATENCIES[metric] * depth**0.7 / iops
                        samples.append(Sample(host, number, arm, each.id, metric, value))
    levels = arms if isinstance(arms, dict) else {arm: {} for arm in arms}
    design = Design(next(iter(arms)), levels, **design)
    return Dataset(design, list(hosts), cells, samples, labels=dict.fromkeys(hosts, labels))


def analysis(effects, **options):
    return stats.analyse(dataset(effects, **options))


def matrix(devices, **options):
    """Ten cells for each device: two tools at five depths, of which the first device's are slower."""
    chance = random.Random(2)
    cells = [
        cell(f"nvme{device}/randread-4k-qd{depth}/{tool}", tuple(METRICS), queue_depth=depth)
        for device in range(devices)
        for tool in ("fio", "diskspd")
        for depth in (1, 2, 4, 8, 32)
    ]
    effects = {c.id: (chance.choice([0, 0, 0, 0, -0.06, 0.05]), chance.uniform(0.002, 0.015)) for c in cells}
    effects |= {c.id: -0.3 / c.parameters["queue_depth"] ** 0.5 for c in cells[:5]}
    return analysis(effects, cells=cells, **options)
