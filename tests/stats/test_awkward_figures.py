import json
from dataclasses import asdict
from math import inf, nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchlab_analysis.dataset import comparable_figures
from patchlab_analysis.results import Figure
from patchlab_analysis.stats import analyse, gate
from tests.stats.made import compare, dataset, noisy, notes, samples


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("new", [[5096, 5096], [5095, 5096], [4000, 4000]])
def test_two_tied_rounds_decide_nothing(new, paired):
    found = compare([5096, 5096], new, paired=paired)
    assert (found.verdict, found.low) == ("inconclusive", None)
    assert "Tied" in notes(found)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("level", "verdict"), [(100, "equivalent"), (80, "regressed"), (130, "improved")])
def test_figures_without_spread_still_get_an_interval_with_width(level, verdict, paired):
    found = compare([100] * 5, [level] * 5, paired=paired)
    assert found.verdict == verdict
    assert found.low + 0.001 < found.change < found.high - 0.001
    assert "Figures tie" in notes(found)


@pytest.mark.parametrize("rounds", range(2, 13))
@pytest.mark.parametrize("paired", [True, False])
def test_a_figure_that_flickers_between_two_steps_is_no_change(rounds, paired):
    """If each boot is 7 or 8 by the toss of a coin, this is how often one arm gets all of each."""
    chance = 2 / 4**rounds
    family = int(0.05 / chance) + 1
    assert compare([8] * rounds, [7] * rounds, family=family, paired=paired).verdict == "inconclusive"


def test_ratios_that_are_exactly_equal_are_no_certainty():
    old = noisy(100)
    found = compare(old, [0.9 * value for value in old])
    assert found.verdict == "regressed"
    assert found.high - found.low > 1e-6


def test_a_change_of_exactly_the_margin_is_not_beyond_it():
    old = noisy(100)
    assert compare(old, [0.97 * value for value in old]).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("paired", "named"), [(True, "Round 3 is an outlier"), (False, "In new, 50 is an outlier")]
)
def test_an_outlying_boot_is_named_and_kept(paired, named):
    new = noisy(100, seed=1)
    new[2] = 50
    found = compare(noisy(100), new, paired=paired)
    assert (found.verdict, found.rounds) == ("inconclusive", 8)
    assert found.change < -0.07
    assert named in notes(found)


def test_a_flicker_of_the_last_digit_is_no_outlier_but_a_fall_is():
    assert "outlier" not in notes(compare([5096] * 8, [5096] * 7 + [5095]))
    assert "Round 8 is an outlier" in notes(compare([5096] * 8, [5096] * 7 + [4000]))


def test_skew_is_named():
    found = compare(noisy(100, 20), [*noisy(100, 17, seed=1), 80, 81, 79])
    assert "skewed" in notes(found)


def test_a_missing_round_voids_its_pair_and_is_named():
    old, new = noisy(100), noisy(90)
    found = compare([*old[:2], 1e6, *old[2:]], [*new[:2], None, *new[2:]])
    assert (found.change, found.rounds) == (compare(old, new).change, 8)
    assert "from new: round 3" in notes(found)


@pytest.mark.parametrize("value", [0, -5, nan, inf])
def test_a_figure_without_a_ratio_makes_the_comparison_invalid(value):
    found = compare(noisy(100), [*noisy(100, 7, seed=1), value])
    assert (found.verdict, found.low) == ("invalid", None)
    assert f"new has {value} in round 8" in notes(found)


def test_an_arm_without_figures_is_inconclusive():
    found = compare(noisy(100), [])
    assert (found.verdict, found.after, found.change) == ("inconclusive", None, None)
    assert "no figure from new" in notes(found)


def test_arms_without_a_common_round_are_unpaired():
    old, new = noisy(100, 4), noisy(90, 4)
    in_turns = compare([x for v in old for x in (v, None)], [x for v in new for x in (None, v)])
    in_blocks = compare(old, [None] * 4 + new)
    assert (in_turns.verdict, in_turns.paired, in_turns.confounded) == ("regressed", False, False)
    assert (in_blocks.verdict, in_blocks.paired, in_blocks.confounded) == ("regressed", False, True)


figures = st.lists(st.none() | st.floats() | st.floats(1, 2) | st.sampled_from([1.0, 2.0]), max_size=9)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(figures, figures, st.booleans())
def test_any_figures_give_a_finite_and_ordered_result(old, new, paired):
    found = [s for host in "hg" for s in samples({"old": [1, *old], "new": new}, host, paired=paired)]
    analysis = analyse(dataset(found, identical={"both": ("h", "g")}))
    for each in analysis.comparisons + analysis.pooled:
        json.dumps(asdict(each), allow_nan=False)
        assert each.low is None or each.low <= each.change <= each.high
    assert gate([analysis]).outcome != "passed" or analysis.comparisons[0].rounds > 1


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ({"iops": 5, "read_iops": 5, "read_lat_ns": 1, "write_iops": 0}, ["iops"]),
        ({"iops": 5, "read_iops": 2, "write_iops": 3, "trim_iops": 0}, ["iops", "read_iops", "write_iops"]),
        ({"iops": 5, "db_iops": 5, "db_seconds": 1}, ["iops", "db_iops", "db_seconds"]),
        ({"seconds": 1, "read_iops": 5}, ["seconds", "read_iops"]),
    ],
)
def test_only_a_direction_that_is_idle_or_repeats_the_total_is_left_out(values, kept):
    figures = {name: Figure(value, "", "higher") for name, value in values.items()}
    assert list(comparable_figures(figures, kept[0])) == kept
