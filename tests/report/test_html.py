import html
import re
from dataclasses import replace

import pytest

from patchlab_analysis import report, stats
from patchlab_analysis.report import words
from tests.report.examples import AWKWARD, METRICS, VIRTUAL, analysis, cell, dataset

CELLS = [cell(f"nvme/qd{depth}/fio", tuple(METRICS), queue_depth=depth) for depth in (1, 32)]
RED, BLUE, PURPLE = "#b3261e", "#0b62b0", "#7d3cb5"


def everything(folder):
    return {str(file.relative_to(folder)): file.read_text("utf-8") for file in sorted(folder.rglob("*.*"))}


def texts(page, part):
    """What the first element of a class, such as `forest`, shows."""
    markup = re.search(rf'<(\w+) class="{part}">.*?</\1>', page, re.DOTALL)[0]
    return set(map(html.unescape, re.findall(">([^<]+)<", markup)))


def write(found, folder):
    report.write([(None, found)], folder)
    return everything(folder)


@pytest.fixture(scope="module")
def found():
    return analysis({"nvme/qd1/fio": -0.3}, cells=CELLS, labels=VIRTUAL)


@pytest.fixture(scope="module")
def files(found, tmp_path_factory):
    return write(found, tmp_path_factory.mktemp("report"))


def test_it_opens_with_the_answer_and_a_forest_plot(found, files):
    page = files["report.html"]
    assert html.unescape(re.search(r"<main>\s*<h1>(.*)</h1>", page)[1]) == report.headline([found])
    assert page.index("<figure") < page.index("<table")
    assert {"virtual host", "nvme/qd1/fio"} <= texts(page, "forest")
    sections = ["Before and after", "Queue depth", "Latency", "CPU per I/O", "Each boot", "Method"]
    assert [title for title in re.findall("<h2>(.*)</h2>", page) if title != "Notes"] == sections


def test_a_virtual_host_is_labelled_in_every_format_and_plot(files):
    assert len(files) == 9
    assert [name for name, text in files.items() if not re.search("(?i)virtual (host|machine)", text)] == [
        "report-files/report.css"
    ]


def test_nothing_needs_a_script_inline_css_or_the_network(files):
    for name, text in files.items():
        assert not re.search(r"<script|<style|\sstyle=|data:|@import|(src|href)=\"\w+:", text), name


def test_colour_marks_verdicts_only(files):
    coloured = {
        (name, colour)
        for name, text in files.items()
        for colour in re.findall("#[0-9a-f]{6}(?![0-9a-f])", text)
        if max(bytes.fromhex(colour[1:])) - min(bytes.fromhex(colour[1:])) > 32
    }
    in_plots = {("report.html", RED), ("summary.html", RED)}
    assert coloured == in_plots | {("report-files/report.css", colour) for colour in (RED, BLUE, PURPLE)}


def test_output_is_deterministic(found, files, tmp_path):
    assert write(found, tmp_path) == files


def test_names_stay_text_in_the_page_and_its_plots(tmp_path):
    files = write(analysis(dict.fromkeys(AWKWARD, -0.2), arms=("_$a$", "<i>"), rounds=1), tmp_path)
    names = [words.plain(name) for name in AWKWARD]
    assert set(names) <= {
        html.unescape(text) for text in re.findall("<td[^>]*>([^<]*)</td>", files["report.html"])
    }
    assert set(names) <= texts(files["report.html"], "forest")
    assert not re.search("<script|<i>|\x00", files["report.html"])


def test_a_legend_names_every_arm(tmp_path):
    files = write(analysis({"a": 0}, arms=("_$a$", "<i>")), tmp_path)
    assert {"_$a$", "<i>"} <= texts(files["report.html"], "legend")


@pytest.mark.parametrize("value", [0, -5, 1e-300, 1e300, float("nan"), float("inf")])
def test_an_absurd_figure_still_gives_a_report(value, tmp_path):
    found = dataset({"a": 0}, rounds=2)
    found.samples = [
        replace(sample, value=value) if sample.arm == "after" else sample for sample in found.samples
    ]
    found = stats.analyse(found)
    assert f'mark {found.comparisons[0].verdict}"' in write(found, tmp_path)["report.html"]


def test_plots_of_an_earlier_report_do_not_linger(tmp_path):
    (tmp_path / "report-files").mkdir()
    for name in ("plot-09.svg", "mine.svg"):
        (tmp_path / "report-files" / name).write_text("")
    files = write(analysis({"a": 0}, rounds=1), tmp_path)
    assert [name for name in files if name.endswith(".svg")] == ["report-files/mine.svg"]
