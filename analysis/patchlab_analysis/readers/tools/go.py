"""Go's benchmark format, as `go test -bench` prints it."""

import re
from collections import defaultdict

from patchlab_analysis import direction
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.numbers import number
from patchlab_analysis.readers.patterns import reports
from patchlab_analysis.readers.tools.common import repeated
from patchlab_analysis.results import Better, Figure, Result, Scalar

MARK = re.compile(r"goarch: \w|Benchmark(?![a-z])\S{0,999}+[ \t]++\d++[ \t]++[\d.]++ \w++/\w|--- FAIL: Bench")
# What a benchmark itself prints can come between its name and its figures.
NAME = re.compile(r"Benchmark(?![a-z])\S*")
VALUES = re.compile(r"(?:^| )\d+((?: [\d.,]+(?:e[-+]?\d+)? [^\s\d]\S*)+)$")
KNOWN: dict[str, tuple[str, str, Better, float]] = {
    "ns/op": ("ns_per_op", "ns", "lower", 1),
    "sec/op": ("ns_per_op", "ns", "lower", 1e9),
    "MB/s": ("bytes_per_s", "B/s", "higher", 1e6),
    "B/op": ("bytes_per_op", "B", "lower", 1),
    "allocs/op": ("allocs_per_op", "", "lower", 1),
}
Values = dict[str, float]  # By unit.


def parse(text: str, source: str) -> list[Result]:
    [whole] = reports(text)
    whole.refuse(r"--- FAIL: |^FAIL\b|^panic: |^signal: |^\*\*\* Test killed")
    runs = _runs(whole.text.split("\n"))
    if not runs:
        raise ContentError("the output is truncated, or no benchmark ran")
    stated: dict[str, Better] = dict(whole.every(r"^Unit (\S+) .*better=(higher|lower)"))
    results = []
    for (package, name), lines in runs.items():
        parameters: dict[str, Scalar] = {"package": package} if package else {}
        if len({frozenset(line) for line in lines}) > 1:
            raise ContentError(
                f"the output is truncated or mixed: the lines of {quoted(name)} differ in units"
            )
        figures = dict(_figure(unit, [line[unit] for line in lines], stated) for unit in lines[0])
        primary = "ns_per_op" if "ns_per_op" in figures else next(iter(figures))
        results.append(Result(name, "go", None, source, figures, primary, parameters))
    return results


def _runs(lines: list[str]) -> dict[tuple[str, str], list[Values]]:
    """By package and name."""
    runs: dict[tuple[str, str], list[Values]] = defaultdict(list)
    package = waiting = ""
    for line in lines:
        if line.startswith("pkg: "):
            package = line[5:]
        elif named := NAME.match(line):
            waiting, line = named[0], line[named.end() :]
        elif line.startswith(("PASS", "ok ", "--- ")):
            waiting = ""
        if waiting and (values := VALUES.search(line)) and "/" in values[1]:
            words = values[1].split()
            runs[package, waiting].append(
                {u: number(v, u) for v, u in zip(words[::2], words[1::2], strict=True)}
            )
            waiting = ""
    if waiting:
        raise ContentError(f"the output is truncated: {quoted(waiting)} has no figures")
    return runs


def _figure(unit: str, values: list[float], stated: dict[str, Better]) -> tuple[str, Figure]:
    """Go takes whatever is counted for each operation as a cost."""
    usual = "lower" if unit.endswith("/op") else direction.assume(unit, unit)[0]
    name, shown, better, scale = KNOWN.get(unit, (unit, unit, stated.get(unit, usual), 1))
    return name, repeated([value * scale for value in values], shown, better)
