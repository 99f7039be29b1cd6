"""Method 2: its levels, its floor for two modes, and when a cell retires."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import stdtrit

from patchlab_analysis.stats import decided, gate, method
from patchlab_analysis.stats.levels import level
from patchlab_analysis.stats.modes import gap_between_modes
from tests.stats.made import compare, noisy, notes, study

LOOKS = tuple(range(4, 33))


@pytest.mark.parametrize(("error", "first", "last"), [(0.05, 4, 32), (0.025, 2, 6), (0.005, 4, 12)])
def test_all_the_looks_together_spend_the_allowed_error(error, first, last):
    draws, rounds = np.random.default_rng(0).standard_normal((200_000, last)), np.arange(first, last + 1)
    mean, square = (each.cumsum(1)[:, first - 1 :] / rounds for each in (draws, draws**2))
    t, bounds = (
        mean * np.sqrt((rounds - 1) / (square - mean**2)),
        -stdtrit(rounds - 1, level(error, first, last)),
    )
    spent = ((t > bounds).any(1).mean() + (-t > bounds).any(1).mean()) / 2
    assert spent == pytest.approx(error, abs=3 * (error / 400_000) ** 0.5)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(1e-8, 0.05), st.integers(2, 8), st.integers(1, 12))
def test_a_level_lies_between_an_even_split_and_the_whole(error, first, more):
    assert 0.995 * error / (more + 1) <= level(error, first, first + more) < error


def test_a_look_follows_every_round_unless_the_margin_is_zero():
    assert (method().plan_looks(4, 9, 0.03), method().plan_looks(4, 9, 0)) == ([4, 5, 6, 7, 8, 9], [4, 6, 9])


@pytest.mark.parametrize(("family", "needed"), [(1, 3), (6, 4), (7, 5), (25, 5), (26, 6), (102, 6)])
def test_no_verdict_comes_before_two_modes_could_not_have_lined_up(family, needed):
    old, new = noisy(100, noise=0.0005), noisy(50, noise=0.0005)
    early = compare(old[: needed - 1], new[: needed - 1], family=family)
    assert (early.verdict, early.change) == ("inconclusive", pytest.approx(-0.5, abs=0.01))
    assert f"at least {needed} rounds" in notes(early)
    assert compare(old[:needed], new[:needed], family=family).verdict == "regressed"
    assert compare(old[:2], new[:2], family=1, method=1).verdict == "regressed"


def test_unpaired_sides_count_together():
    old, new = noisy(100), noisy(50)
    assert compare(old[:2], new[:3], paired=False).verdict == "inconclusive"
    assert compare(old[:2], new[:4], paired=False).verdict == "regressed"


def test_two_modes_are_named_and_plain_noise_seldom_is():
    old = [value * (0.8 if number % 3 else 1) for number, value in enumerate(noisy(100, 12))]
    found = compare(old, noisy(90, 12))
    assert (found.two_modes, "about 25% above" in notes(found) or "about 24% above" in notes(found)) == (
        True,
        True,
    )
    for count in (6, 12, 40):
        draws = np.random.default_rng(count).normal(0, 0.1, (1000, count)).tolist()
        assert sum(gap_between_modes(each) > 0 for each in draws) <= 15


def test_only_under_stop_gate_does_a_cell_retire_within_the_tolerance():
    old, new = [100, 100.1, 100.2, 100.3], [100.9, 99.1, 100.8, 99.3]
    for stop, retired in (("verdict", set()), ("gate", {"c"})):
        analysis = study(old, new, looks=LOOKS, stop=stop, margin=0.02)
        (found,) = analysis.comparisons
        assert (found.verdict, found.within_tolerance, decided(analysis, "h")) == (
            "inconclusive",
            True,
            retired,
        )
        assert gate([analysis]).outcome == "passed"


def test_the_look_that_settles_a_cell_fixes_it_unless_later_rounds_show_a_loss():
    old, same = noisy(100, 32), noisy(100.01, 32)
    fixed = compare(old, same, looks=LOOKS)
    assert (fixed.rounds, fixed.low) == (4, compare(old[:4], same[:4], looks=LOOKS).low)
    assert compare(old, same[:4] + noisy(70, 28), looks=LOOKS).verdict == "regressed"


def test_a_hopeless_cell_is_given_up_from_round_8_but_a_large_noisy_loss_is_not():
    old, wild = noisy(100, 8), [100 * 1.5 ** (-1) ** number + number / 10 for number in range(8)]
    assert decided(study(old[:7], wild[:7], looks=LOOKS), "h") == set()
    analysis = study(old, wild, looks=LOOKS)
    assert (decided(analysis, "h"), analysis.comparisons[0].given_up) == ({"c"}, True)
    assert gate([analysis]).outcome == "inconclusive"
    assert decided(study(old, [0.7 * value for value in wild], looks=LOOKS), "h") == set()
