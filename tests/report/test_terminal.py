import io
from dataclasses import replace

import pytest
from rich.console import Console
from rich.text import Text

from patchlab_analysis import stats
from patchlab_analysis.records.run import ArmRecord, Claim
from patchlab_analysis.report import terminal, words
from tests.evidence.builder import Builder
from tests.report.examples import AWKWARD, VIRTUAL, analysis, cell, dataset

EFFECTS = {"ram/randread-4k-qd1/fio": -0.41, "nvme/randread-4k-qd1/fio": (-0.03, 0.03)}
LONG = "optane-900p/random-read-4k-qd32-4-threads-polled-with-telemetry/diskspd"


def shown(found, width=80, **options):
    file = io.StringIO()
    terminal.show(found, Console(file=file, width=width, **options))
    return file.getvalue()


@pytest.mark.parametrize("width", [80, 160])
def test_a_cell_has_its_change_interval_and_verdict_on_one_line(width):
    found = analysis(EFFECTS, labels=VIRTUAL)
    lines = shown(found, width).splitlines()
    assert lines[0] == "after against before on lab-1 (virtual host)"
    for each in found.comparisons:
        (line,) = [line for line in lines if line.startswith(each.cell) and "%" in line]
        assert f"{each.change:+.1%} {each.low:+.1%} to {each.high:+.1%} {each.verdict}" in " ".join(
            line.split()
        )
    assert all(len(line) <= width and line == line.rstrip() for line in lines)
    assert "within tolerance" in "\n".join(lines)
    noisy = analysis({"a": (-0.06, 0.1)})
    assert f"+{noisy.comparisons[0].more_rounds} round" in shown(noisy, width)
    assert words.quantity(found.comparisons[0].after) in "\n".join(lines)


def test_a_log_has_no_colour_and_never_breaks_a_name():
    text = shown(analysis({LONG: -0.2}))
    assert LONG in text
    assert "\x1b" not in text


def test_a_terminal_folds_a_long_name_and_keeps_the_verdict():
    text = shown(analysis({LONG: -0.2}), force_terminal=True, color_system="standard")
    lines = Text.from_ansi(text).plain.splitlines()
    assert "\x1b[1;31mregressed" in text
    assert max(map(len, lines)) <= 80
    assert LONG in "".join(line.split()[0] for line in lines if line.strip())


def test_only_a_verdict_is_coloured():
    text = shown(analysis({"a": (0, 0.3), "b": 0}), force_terminal=True, color_system="standard")
    assert "inconclusive" in text
    assert not any(f"{colour}m" in text for colour in range(31, 37))


def test_names_stay_text():
    text = shown(analysis(dict.fromkeys(AWKWARD, 0), arms=("[/]", "[red]")))
    assert "[red] against [/]" in text
    assert all(words.plain(name) in text for name in AWKWARD)
    assert "\x1b" not in text


def test_an_ascii_log_does_not_fail():
    file = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    terminal.show(analysis({"磁盘": -0.2}), Console(file=file))
    file.seek(0)
    assert "regressed" in file.read()


def test_a_note_that_holds_everywhere_is_said_once():
    text = shown(analysis(dict.fromkeys("abcdef", 0), confounded=frozenset({"after"})))
    assert text.count("Every cell: Confounded") == 1
    assert text.count("confounded") == 6


def test_the_noise_floor_of_a_null_run():
    found, file = analysis({"quiet": (0, 0.002), "loud": (0, 0.05)}, labels=VIRTUAL), io.StringIO()
    terminal.show_noise_floor(found, Console(file=file))
    title, _, _, *rows = file.getvalue().strip().splitlines()
    assert title == "Noise floor of lab-1 (virtual host)"
    assert [row.split() for row in rows] == [
        [floor.cell, words.share(floor.noise), words.share(floor.detectable)]
        for floor in stats.noise_floor(found)
    ]
    assert len(rows) == 2


def test_pooled_hosts_that_disagree_are_flagged():
    found = analysis({"a": 0}, hosts=("h1", "h2"), identical={"rack": ("h1", "h2")}, labels=VIRTUAL)
    assert "Pooled: after against before on rack (virtual host)" in shown(found)
    assert "hosts disagree" not in shown(found)
    slow = analysis({"a": -0.3}, hosts=("h2",)).dataset.samples
    found.dataset.samples = [sample for sample in found.dataset.samples if sample.host == "h1"] + slow
    assert "hosts disagree" in shown(stats.analyse(found.dataset))


@pytest.mark.parametrize("rounds", [1, 6])
def test_confidence_is_claimed_only_for_intervals(rounds):
    assert ("95% confidence" in shown(analysis({"a": -0.2}, rounds=rounds))) == (rounds > 1)


def test_a_cost_that_only_another_metric_shows_is_printed():
    cells = [cell(name, ("iops", "lat_p50_ns", "cpu_per_io_ns")) for name in ("bound", "slow")]
    data = dataset({"slow": -0.2}, cells)
    data.samples = [
        replace(s, value=1.23 * s.value) if (s.arm, s.metric) == ("after", "cpu_per_io_ns") else s
        for s in data.samples
    ]
    found = stats.analyse(data)
    (row,) = [line.split() for line in shown(found, 160).splitlines() if "_ns" in line]
    assert row[:2] == ["bound", "cpu_per_io_ns"]
    assert float(row[6].rstrip("%")) == pytest.approx(23, abs=0.6)


def test_claims_are_counted_and_a_contradiction_is_named(tmp_path):
    shared = {"cell": "a", "arm": "after", "source": "a review"}
    claims = [
        Claim(name="slower", published="lower", high=0, **shared),
        Claim(name="faster", published="higher", low=0, **shared),
    ]
    found, file = analysis({"a": -0.2}), io.StringIO()
    terminal.show_run(Builder(tmp_path / "run", claims=claims).run, found, Console(file=file))
    assert file.getvalue().splitlines()[-2:] == [
        "Published claims on lab-1: 1 consistent and 1 contradicted.",
        f"Contradicted: faster: published higher, measured {words.interval(found.comparisons[0])}.",
    ]


def test_no_claim_is_judged_on_a_host_that_only_its_proofs_show_to_be_virtual(tmp_path):
    claim = Claim(name="faster", published="higher", low=0, cell="a", arm="after", source="a review")
    found, file = analysis({"a": -0.2}, labels=VIRTUAL), io.StringIO()
    terminal.show_run(Builder(tmp_path, claims=[claim]).run, found, Console(file=file))
    assert file.getvalue().endswith(": 1 not comparable.\n")


def test_costs_say_that_their_host_is_virtual(tmp_path):
    arms = [ArmRecord(name=name, switches={name: False}, only_switches=True) for name in ("all", "mds")]
    found, file = analysis({"a": 0.25}, arms=("before", "all", "mds"), labels=VIRTUAL), io.StringIO()
    terminal.show_run(
        Builder(tmp_path, arms=[ArmRecord(name="before"), *arms]).run, found, Console(file=file)
    )
    assert "mitigations cost a on lab-1 (virtual host)" in file.getvalue()
