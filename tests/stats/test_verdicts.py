import random
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats as reference

from patchlab_analysis.dataset import Fault, Sample
from patchlab_analysis.errors import InputError
from patchlab_analysis.stats import analyse, gate, noise_floor
from tests.stats.made import compare, dataset, noisy, notes, samples, study


def test_a_paired_interval_is_scipys():
    old, new = noisy(100), noisy(90)
    expected = reference.ttest_rel(np.log(new), np.log(old)).confidence_interval(1 - 0.05 / 7)
    found = compare(old, new, family=7)
    assert (found.low, found.high) == pytest.approx(np.expm1(expected))
    assert found.change == pytest.approx(found.after / found.before - 1)
    assert (found.rounds, found.paired, found.notes) == (8, True, ())


def test_an_unpaired_interval_has_welchs_error_and_the_shorter_sides_freedom():
    old, new = noisy(100, 4), noisy(90, noise=0.02)
    mean = np.log(new).mean() - np.log(old).mean()
    error = mean / reference.ttest_ind(np.log(new), np.log(old), equal_var=False).statistic
    found = compare(old, new, paired=False)
    assert (found.low, found.high) == pytest.approx(np.expm1(reference.t.interval(0.95, 3, mean, error)))
    assert (found.paired, found.rounds) == (False, 4)
    assert "Unpaired" in notes(found)


@pytest.mark.parametrize(
    ("level", "better", "verdict"),
    [
        (90, "higher", "regressed"),
        (110, "higher", "improved"),
        (90, "lower", "improved"),
        (110, "lower", "regressed"),
        (98.5, "higher", "equivalent"),
        (101.5, "lower", "equivalent"),
    ],
)
def test_verdicts(level, better, verdict):
    found = compare(noisy(100), noisy(level), better=better)
    assert found.verdict == verdict
    assert found.change == pytest.approx(level / 100 - 1, abs=0.01)
    assert (found.worst_case < found.change) == (better == "higher")


def test_margin_zero_finds_small_changes_and_never_equivalence():
    assert compare(noisy(100), noisy(98.5), margin=0).verdict == "regressed"
    assert compare(noisy(100), noisy(100, seed=1), margin=0).verdict == "inconclusive"


def test_pairing_cancels_drift():
    old = [value * 1.2**number for number, value in enumerate(noisy(100))]
    new = [value * 1.2**number for number, value in enumerate(noisy(90))]
    assert compare(old, new).verdict == "regressed"
    assert compare(old, new, paired=False).verdict == "inconclusive"


def test_repeats_in_one_boot_are_averaged_and_count_once():
    repeats = [Sample("h", 1, "old", "c", "iops", value) for value in (90, 100, 110)]
    repeats += [Sample("h", 1, "new", "c", "iops", value) for value in (49, 50, 51)]
    (found,) = analyse(dataset(repeats)).comparisons
    assert (found.verdict, found.rounds, found.low) == ("inconclusive", 1, None)
    assert found.change == pytest.approx(-0.5)
    assert "averaged" in notes(found)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("old", [[100], [100, 101, 99]])
def test_one_sample_on_a_side_gives_the_change_alone(old, paired):
    found = compare(old, [80], paired=paired)
    assert (found.verdict, found.low, found.high, found.more_rounds) == ("inconclusive", None, None, None)
    assert found.change == pytest.approx(-0.2, abs=0.001)


def test_the_forecast_of_more_rounds_comes_true():
    def rounds(count):
        """Log-ratios with the same mean and standard deviation, however many."""
        ratios = reference.zscore(np.arange(count), ddof=1) * 0.06 - 0.05
        return compare(noisy(100, count), list(noisy(100, count) * np.exp(ratios)), family=4, looks=(24,))

    more = rounds(4).more_rounds
    assert rounds(4 + more).verdict == "regressed"
    assert rounds(3 + more).verdict == "inconclusive"


def test_no_forecast_where_no_number_of_rounds_would_do():
    found = compare([100, 102, 104, 106], [102, 100, 106, 104], margin=0)
    assert found.more_rounds is None
    assert "would not decide" in notes(found)


def test_a_large_effect_shows_in_five_noisy_rounds():
    for seed in range(200):
        old, new = noisy(100, 5, 0.15, seed), noisy(30, 5, 0.15, seed)
        assert compare(old, new, family=2, looks=(5,)).verdict == "regressed"


def test_the_family_is_the_data_unless_the_plan_is_larger():
    figures = {"old": noisy(100), "new": noisy(90)}
    four = [sample for host in "hg" for cell in "cd" for sample in samples(figures, host, cell)]
    alone = compare(*figures.values(), family=4)
    assert analyse(dataset(four)).comparisons[0] == alone
    assert analyse(dataset(four, family=1)).comparisons[0] == alone
    assert alone.low < compare(*figures.values()).low
    assert alone.worst_case == compare(*figures.values()).worst_case


@pytest.mark.parametrize("paired", [True, False])
def test_the_order_of_samples_changes_nothing(paired):
    found = samples({"old": noisy(100), "new": noisy(97, noise=0.03)}, paired=paired)
    shuffled = random.Random(1).sample(found, len(found))
    assert analyse(dataset(shuffled)).comparisons == analyse(dataset(found)).comparisons


def test_secondary_metrics_have_intervals_and_decide_nothing():
    found = samples({"old": noisy(100), "new": noisy(100, seed=1)})
    found += samples({"old": noisy(10), "new": [0, *noisy(20, 7)]}, metric="tail")
    analysis = analyse(dataset(found))
    (tail,) = analysis.secondary
    assert (tail.verdict, tail.better, tail.rounds) == (None, "lower", 7)
    assert tail.low < 1 < tail.high
    assert "0 in round 1" in notes(tail)
    assert analysis.comparisons[0].verdict == "equivalent"
    assert gate([analysis]).outcome == "passed"


@pytest.mark.parametrize(
    ("fault", "spoiled"),
    [
        (Fault("h", "a", "c", "why"), {"ca"}),
        (Fault("h", "old", "c", "why"), {"ca", "cb"}),
        (Fault("h", "b", None, "why"), {"cb", "db"}),
        (Fault("h", None, None, "why"), {"ca", "cb", "da", "db"}),
    ],
)
def test_a_fault_spoils_just_its_comparisons(fault, spoiled):
    figures = {"old": noisy(100), "a": noisy(90), "b": noisy(110)}
    found = [sample for host in "hg" for cell in "cd" for sample in samples(figures, host, cell)]
    analysis = analyse(dataset(found, faults=[fault], arms={arm: {} for arm in figures}))
    invalid = [each for each in analysis.comparisons if each.verdict == "invalid"]
    assert sorted(each.cell + each.arm for each in invalid) == sorted(spoiled)
    assert {(each.host, each.low, each.notes) for each in invalid} == {("h", None, ("why",))}


def test_what_belongs_to_no_comparison_is_named():
    data = dataset(samples({"old": noisy(100), "new": noisy(90), "stray": [1]}))
    analysis = analyse(replace(data, faults=[Fault("h", None, "gone", "it burned")]))
    assert "for stray on h" in notes(analysis)
    assert "it burned" in notes(analysis)


@pytest.mark.parametrize("design", [{"margin": -0.01}, {"margin": float("nan")}, {"tolerance": 1}])
def test_impossible_limits_are_refused(design):
    with pytest.raises(InputError, match=next(iter(design))):
        study([1], [1], **design)


def test_the_noise_floor_recovers_the_noise():
    (floor,) = noise_floor(study(noisy(100, 400, 0.02), noisy(100, 400, 0.02, seed=1)))
    assert (floor.host, floor.cell) == ("h", "c")
    assert floor.noise == pytest.approx(0.02, rel=0.1)
    assert noise_floor(study([100], [101])) == []


def test_the_detectable_change_is_found_four_times_in_five():
    (floor,) = noise_floor(study(noisy(100), noisy(100, seed=1), family=4))
    level = 100 * (1 + floor.detectable)
    runs = [(noisy(100, 8, floor.noise, seed), noisy(level, 8, floor.noise, seed)) for seed in range(500)]
    found = [compare(*run, family=4).low > 0 for run in runs]
    assert np.mean(found) == pytest.approx(0.8, abs=0.06)


def test_many_rounds_of_normal_noise_are_one_mode():
    (found,) = study(noisy(100, 2000, 0.05), noisy(100, 2000, 0.05, seed=1)).comparisons
    assert not found.two_modes
