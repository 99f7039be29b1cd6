"""The page for whoever decides."""

import re

import pytest

from patchlab.paths import BUNDLE
from patchlab_analysis import compare, report, stats, write_report
from patchlab_analysis.archive.evidence import load
from patchlab_analysis.dataset import Fault
from patchlab_analysis.measurement import ON_LOOPBACK
from patchlab_analysis.records.run import Explained
from patchlab_analysis.report.brief import brief
from patchlab_analysis.report.study import named
from tests.evidence.builder import ARMS, build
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


def test_a_dead_host_hides_no_other_hosts_loss(tmp_path):
    found = dataset({"a": -0.3})
    found.hosts.append("lab-2")
    found.faults.append(Fault("lab-2", None, None, "no round is usable"))
    assert "did worse" in summary(stats.analyse(found), tmp_path)[0]


def test_work_that_only_ran_before_the_change_does_not_let_it_go_ahead(tmp_path):
    found = dataset({"a": 0})
    found.lacking.append("forgotten")
    first_lines, page = summary(stats.analyse(found), tmp_path)
    assert ("cannot yet rule out" in first_lines, "forgotten" in page) == (True, True)


def test_the_largest_loss_is_the_largest_that_is_shown(tmp_path):
    found = analysis({"a": -0.45, "b": -0.42}, cells=[cell("a", ("iops",)), cell("b", ("lat_p99_ns",))])
    assert re.search("by up to 7[23]%", summary(found, tmp_path)[0])


def test_a_change_that_does_nothing_here_asks_for_no_more_measuring(tmp_path):
    found = analysis({"a": 0}, arms=("only",))
    assert "makes no difference" not in summary(found, tmp_path)[1]
    found.dataset.not_applicable["lab-1", "other"] = "Not affected"
    page = summary(found, tmp_path)[1]
    assert ("a machine that it changes" in page, "for longer" in page, "wrong" in page) == (
        True,
        False,
        False,
    )


def test_load_from_the_same_machine_is_among_the_limits(tmp_path):
    found = dataset({"a": -0.3})
    found.notes.append(f"lab-1: a: {ON_LOOPBACK} (every boot)")
    assert "Requests over a network" in summary(stats.analyse(found), tmp_path)[1]


@pytest.mark.parametrize(
    ("parameters", "work"),
    [
        ({"test": "postgresql", "access": "read-only", "clients": 1}, "postgresql, read-only, 1 client"),
        ({"pattern": "random", "block_size": 512, "read_percent": 70}, "random reads and writes of 0.5 KiB"),
    ],
)
def test_the_first_lines_say_what_work_was_measured_and_give_its_range(tmp_path, parameters, work):
    first_lines, page = summary(analysis({"a": -0.3}, cells=[cell("a", **parameters)]), tmp_path)
    assert re.search(rf"a \({work}; IOPS\): \S+ worse \(from \S+ worse to \S+ worse\)", first_lines)
    assert "-20%" in page


def test_two_tests_of_one_name_can_be_told_apart(tmp_path):
    names = ["ssd/read/fio", "ssd/read/diskspd"]
    page = summary(analysis(dict.fromkeys(names, -0.3)), tmp_path)[1]
    assert [name for name in names if name in page] == names


def test_a_loss_within_the_margin_matters_if_it_is_beyond_the_tolerance(tmp_path):
    first_lines, _ = summary(analysis({"a": -0.07}, margin=0.1), tmp_path)
    assert ("cannot yet rule out" in first_lines, "Not certain: " in first_lines) == (True, True)


def test_the_test_that_holds_the_change_back_comes_before_any_gain(tmp_path):
    found = analysis(dict.fromkeys("abcdef", 0.2) | {"noisy": (0, 0.3)})
    assert "Most notable: noisy" in summary(found, tmp_path)[0]


def first_lines_of(*sources, folder):
    write_report(*sources, out=folder / "out", formats="summary")
    return (folder / "out/summary.txt").read_text()


@pytest.mark.parametrize(("second", "where"), [("lab-2", ", lab-1 ("), ("lab-1", ", in kernel (")])
def test_a_loss_is_laid_on_its_own_change_and_host(tmp_path, second, where):
    def run(name, effect, host):
        arms = [ARMS[0], ARMS[1].model_copy(update={"description": f"the new {name}"})]
        return build(tmp_path / name, effect=effect, study=name, question=f"{name}?", arms=arms, hosts=[host])

    first_lines = first_lines_of(run("kernel", -0.3, "lab-1"), run("driver", 0, second), folder=tmp_path)
    assert first_lines.startswith("With the changes, 1 of 2 tests did worse")
    assert (where in first_lines, "kernel?" in first_lines) == (True, False)


def test_unfinished_profiles_get_a_warning(tmp_path):
    evidence = load(build(tmp_path, seal=False, explains=Explained(run="first", manifest_sha256="0")))
    assert "cannot be trusted" in brief(named([(evidence, stats.analyse(evidence.dataset))])).answer


def test_a_loss_that_two_runs_share_does_not_let_the_change_go_ahead(tmp_path):
    runs = [build(tmp_path / name, effect=-0.5, id=name) for name in ("first", "second")]
    first_lines, _ = summary(compare(*runs), tmp_path / "out")
    assert ("go ahead" in first_lines, "in two runs" in first_lines) == (False, True)


@pytest.mark.parametrize(
    ("blocked", "lacking", "advice"), [({"after"}, [], "in turns"), ((), ["forgotten"], "run every test")]
)
def test_more_measuring_is_not_advised_where_it_cannot_help(tmp_path, blocked, lacking, advice):
    found = analysis({"a": 0}, confounded=frozenset(blocked))
    found.dataset.lacking += lacking
    first_lines, page = summary(found, tmp_path)
    assert (advice in first_lines, "for longer" in page, "vary too much" in page) == (True, False, False)


def test_more_rounds_are_not_asked_for_where_the_margin_hides_a_firm_loss(tmp_path):
    found = load(build(tmp_path / "run", effect=-0.07, margin=0.1))
    first_lines, _ = summary(stats.analyse(found.dataset), tmp_path)
    assert "counting every loss that is too large as a change" in first_lines
