"""The page for whoever decides."""

import re

import pytest

from patchlab.paths import BUNDLE
from patchlab_analysis import report, stats
from patchlab_analysis.dataset import Fault
from tests.report.examples import VIRTUAL, analysis, cell, dataset

OURS = re.findall(r"^\| ([a-z][a-z ]+) \|", (BUNDLE / "docs/glossary.md").read_text(), re.MULTILINE)


def summary(found, folder):
    report.write([(None, found)], folder, ["summary"])
    words = re.sub(r"<[^>]*>", "", (folder / "summary.html").read_text())
    assert len(OURS) > 20
    assert [word for word in OURS if re.search(rf"\b{word}s?\b", words, re.IGNORECASE)] == []
    return (folder / "summary.txt").read_text(), words


@pytest.mark.parametrize(
    ("effects", "answer", "advice"),
    [
        (
            {"a": -0.3, "b": 0},
            "1 of 2 tests did worse than with “before”, by up to 30%",
            "Hold the change back",
        ),
        (
            {"a": 0.2, "b": 0},
            "no test did more than 5% worse than with “before”, and 1 of 2 tests did better",
            "go ahead",
        ),
        ({"a": (0, 0.3)}, "We cannot yet rule out", "measure for longer"),
    ],
)
def test_the_answer_follows_the_gate(tmp_path, effects, answer, advice):
    first_lines, page = summary(analysis(effects, labels=VIRTUAL), tmp_path)
    assert (answer in first_lines, advice in first_lines, "virtual machine" in page) == (True, True, True)


def test_a_longer_time_is_worse(tmp_path):
    found = analysis({"a": -0.5}, cells=[cell("a", ("lat_p99_ns",))])
    assert re.search(r"a \(p99 latency\)(99|100)\.\d% worse", summary(found, tmp_path)[1])


@pytest.mark.parametrize(
    ("effect", "cell_at_fault", "shows_a_loss"), [(0, "b", False), (-0.3, "b", True), (-0.3, None, False)]
)
def test_a_fault_hides_all_but_a_sound_loss(tmp_path, effect, cell_at_fault, shows_a_loss):
    spoiled = dataset({"a": effect, "b": 0})
    spoiled.faults.append(Fault("lab-1", None, cell_at_fault, "broken"))
    first_lines, page = summary(stats.analyse(spoiled), tmp_path)
    assert ("cannot be trusted" in first_lines, "%" in page) == (True, shows_a_loss)
