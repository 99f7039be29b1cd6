"""CrystalDiskMark's text, versions 3 to 9. Its MB is 1,000,000 bytes, and its block sizes are binary."""

import re
from dataclasses import replace

from patchlab_analysis.readers import storage
from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.numbers import multiplier, number
from patchlab_analysis.readers.patterns import Report, first_match, plain_lines, split_at
from patchlab_analysis.readers.rates import check_rate
from patchlab_analysis.results import Result, Scalar

MARK = re.compile(
    r"CrystalDiskMark \d[^\n]{0,80}\(C\)|\(Q= {0,3}\d{1,4}, ?T= {0,2}\d{1,3}\) ?:|KB \(QD=\d{1,3}\) :"
)
BANNER = re.compile(r"CrystalDiskMark (\d[\w.]*)(?=.*\(C\))")
SECTION = re.compile(r"\[(Read|Write|Mix)\](?: Read (\d{1,3})%)?")
LABEL = re.compile(
    r"(?P<pattern>Sequential|SEQ|Random|RND)(?: (?P<direction>Read|Write))?"
    r"(?: (?P<size>\d{1,4}) ?(?P<prefix>[KM])i?B)?"
    r"(?: \((?:QD?= ?(?P<queue_depth>\d{1,4}))?,? ?(?:T= ?(?P<threads>\d{1,3}))?\))? ?: ?"
)
FIGURES = re.compile(r"(\S+) MB/s(?: \[ ?(\S+) IOPS\])?(?: < ?(\S+) us>)?")
FOOTER = re.compile(r"Test ?: (?:(\d{1,6}) ([MG])i?B)?(?:.{0,40}?\[([A-Z]:))?")
# What the last lines state, in the words of each version. The profile only chooses the rows.
OPTIONS = {
    "count": r"\(x(\d{1,3})\)",
    "data": r"(0Fill|1Fill)>",
    "measure time": r"Measure:? (\d{1,4} (?:sec|min))",
    "interval": r"Interval[ :=]{1,2}(\d{1,4} (?:sec|min))",
    "affinity": r"Affinity=(\w{1,20})",
    "mode": r"\[(Admin)\]",
}
READ_PERCENT = {"Read": 100, "Write": 0}


def recognises(text: str) -> bool:
    return " MB/s" in text and bool(MARK.search(text))


def parse(text: str, source: str, banner: re.Pattern[str] = BANNER) -> list[Result]:
    runs = split_at(banner.pattern, plain_lines(text))
    distinct = {repr(results): results for results in (_run(lines, source, banner) for lines in runs)}
    if not any(distinct.values()):
        raise ContentError("the text is truncated: it holds no result")
    return [result for results in distinct.values() for result in results]


def _run(lines: list[str], source: str, first_line: re.Pattern[str]) -> list[Result]:
    banner = first_line.match(lines[0]) if lines else None
    footer = first_match(FOOTER, lines)
    if banner and not any(line.startswith("Date") for line in lines) and not footer:
        raise ContentError("the text is truncated: the 'Test' line at its end is missing")
    shared: dict[str, Scalar] = {}
    if footer and footer[1]:
        shared["size"] = int(footer[1]) * multiplier(footer[2], 1024)
    if footer and footer[3]:
        shared["target"] = footer[3]
    results = []
    read_percent = None
    for line in lines:
        if section := SECTION.match(line):
            read_percent = int(section[2]) if section[2] else READ_PERCENT.get(section[1])
        elif label := LABEL.match(line):
            parameters = _parameters(label, read_percent) | shared
            results.append(_result(line, line[label.end() :], parameters, banner and banner[1], source))
    options = _options(lines) if footer else None
    return _without_skipped([replace(result, options=options) for result in results])


def _options(lines: list[str]) -> dict[str, Scalar]:
    text = "\n".join(line for line in lines if line.startswith(("Test", "Mode:", "Time:")))
    # Data and affinity are stated unless they are the default. The rest only some versions state.
    defaults = {"data": "random", "affinity": "default", "mode": "user" if "Mode:" in text else None}
    return dict.fromkeys(OPTIONS) | defaults | Report(text).stated(OPTIONS)


def _parameters(label: re.Match[str], read_percent: int | None) -> dict[str, Scalar]:
    read_percent = READ_PERCENT.get(label["direction"], read_percent)
    if read_percent is None:
        raise ContentError(f"no [Read], [Write] or [Mix] heading stands above {quoted(label.string)}")
    parameters: dict[str, Scalar] = {
        "pattern": "sequential" if label["pattern"].startswith("S") else "random",
        "read_percent": read_percent,
    }
    if label["size"]:
        parameters["block_size"] = int(label["size"]) * multiplier(label["prefix"], 1024)
    return parameters | {name: int(label[name]) for name in ("queue_depth", "threads") if label[name]}


def _result(line: str, cells: str, parameters: dict[str, Scalar], version: str | None, source: str) -> Result:
    match = FIGURES.fullmatch(cells)
    if not match:
        raise ContentError(f"the row is truncated or damaged: {quoted(line)}")
    bytes_per_s = number(match[1], "MB/s") * 1e6
    size = parameters.get("block_size")
    derived = bytes_per_s / size if size and isinstance(size, int) else None
    iops = number(match[2], "IOPS") if match[2] else derived
    if bytes_per_s and match[2] and isinstance(size, int):  # KDiskMark's megabyte is up to 5% off.
        check_rate("IOPS", iops or 0, bytes_per_s / size, 1, tick=0.03, step=0.2 + 1000 / size)
    flow = storage.Flow(iops or 0, bytes_per_s, number(match[3], "latency") * 1000 if match[3] else None)
    direction = {"100": "read", "0": "write"}.get(str(parameters["read_percent"]), "mixed")
    figures = storage.storage_figures(flow, {direction: flow})
    if iops is None:  # Old sequential rows state neither IOPS nor a block size.
        del figures["iops"], figures[f"{direction}_iops"]
    name = storage.workload_name(parameters)
    return Result(name, "crystaldiskmark", version, source, figures, "bytes_per_s", parameters)


def _without_skipped(results: list[Result]) -> list[Result]:
    """A test that was not run is printed as zeros."""
    skipped = [result.name for result in results if not result.figures["bytes_per_s"].value]
    if not skipped:
        return results
    if len(skipped) == len(results):
        raise ContentError("every figure is zero: no test was run")
    note = f"left out, as zero means not run: {', '.join(dict.fromkeys(skipped))}"
    return [replace(result, notes=(note,)) for result in results if result.figures["bytes_per_s"].value]
