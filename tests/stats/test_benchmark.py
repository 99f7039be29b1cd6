import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.verdicts import judges, labs, modes, scheduled
from benchmarks.verdicts.__main__ import main
from benchmarks.verdicts.scenarios import ADAPTIVE, REFERENCE, SIMULATED, Trial, targets
from patchlab_analysis.stats import gate, method


def test_a_small_benchmark_meets_the_targets():
    scores = Trial(REFERENCE, 200, seed=1).ours()
    assert all(targets(scores).values()), scores
    assert scores[ADAPTIVE].detected > 0.98


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SIMULATED[1:], ids=lambda scenario: scenario.name)
def test_false_alarms_stay_rare_in_harder_labs(scenario):
    count = 400
    error = 2 * (0.05 * 0.95 / count) ** 0.5
    assert all(score.false_alarm <= 0.05 + error for score in Trial(scenario, count, seed=1).ours().values())


def test_the_benchmark_catches_a_rule_without_corrections():
    trial = Trial(REFERENCE, 50, seed=1)
    careless = trial.score(lambda figures: judges.patchlab(figures, method()(0, 1)))
    assert not targets({ADAPTIVE: careless, "patchlab, fixed": careless})["false alarms"]


@pytest.mark.parametrize("design", modes.DESIGNS)
@pytest.mark.parametrize(("cells", "rounds"), [(1, 2), (4, 3), (24, 4), (24, 6)])
def test_two_modes_raise_few_false_alarms(design, cells, rounds):
    assert modes.false_alarms(design, cells, rounds, 3000, np.random.default_rng(1)) <= 0.06


def test_method_1_fails_that_test(monkeypatch):
    monkeypatch.setattr("patchlab_analysis.stats.methods.METHOD", 1)
    assert modes.false_alarms("fixed, paired", 24, 4, 1000, np.random.default_rng(1)) > 0.12


@pytest.mark.parametrize("side", ["unchanged", "changed"])
def test_the_benchmark_decides_as_the_product_does(side):
    trial = Trial(REFERENCE, 6, seed=2)
    calls = trial.adaptive(getattr(trial, side))
    for number, figures in enumerate(getattr(trial, side)):
        analysis, _ = scheduled.run(scheduled.plan_of(4, REFERENCE.most), figures)
        found = analysis.comparisons
        assert [each.rounds for each in found] == calls.rounds[number].tolist()
        assert [each.verdict == "regressed" for each in found] == calls.regressed[number].tolist()
        assert [each.low for each in found] == pytest.approx(calls.interval[0][number])
        assert (gate([analysis]).outcome == "passed") == calls.passed[number].all()


def test_each_arm_goes_first_in_half_the_rounds():
    def clock(_, shape):
        return np.broadcast_to(np.arange(shape[2], dtype=float), shape)

    old, new = labs.studies(clock, np.random.default_rng(0), 1, 24)[0, 0]
    assert sorted(new - old) == [-1] * 12 + [1] * 12


def test_the_command_reads_real_series(tmp_path):
    rows = [f"{5000 + number % 7},2024-01-01 00:{number:02},0" for number in range(60)]
    (tmp_path / "disk.csv").write_text("\n".join(["value,starttime,VM_id", *rows]))
    arguments = ["--studies", "3", "--series", str(tmp_path), "--only", "disk"]
    result = CliRunner().invoke(main, [*arguments, "--benchstat-studies", "0"])
    assert result.exit_code == 0
    assert "### disk, margin 0" in result.output
    missing = CliRunner().invoke(main, [*arguments, "--benchstat", str(tmp_path / "absent")])
    assert (missing.exit_code, "was not found" in missing.output) == (2, True)
