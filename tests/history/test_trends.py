import json

import numpy as np
import pytest
from scipy.stats import t as student

from patchlab_analysis.history.entry import Point
from patchlab_analysis.history.trends import findings, tail


def point(day, level=1000.0, change=0.0, states=((), ()), verdict="equivalent", better="higher"):
    figures = level / (1 + change), level, change, change - 0.02, change + 0.02
    about = "h", "s", "c", "a", "d", f"{day:04}", "iops", "", better, 0.03, "", verdict
    return Point(*about, *figures, *(json.dumps(list(state)) for state in states))


def found(levels, seed=0, family=24, **more):
    noisy = 1000 * np.array(levels) * np.random.default_rng(seed).lognormal(0, 0.01, len(levels))
    return findings([point(day, level, **more) for day, level in enumerate(noisy)], family)


def test_steps_are_placed_and_sized():
    down, up = found([1] * 30 + [0.8] * 10 + [0.88] * 30)
    assert [(each.kind, each.until, each.worse) for each in (down, up)] == [
        ("step", "0030", True),
        ("step", "0040", False),
    ]
    assert (down.change, up.change) == pytest.approx((-0.2, 0.1), abs=0.015)


def test_a_slope_is_creep_and_not_steps():
    (creep,) = found(np.linspace(1, 1.1, 60), better="lower")
    assert (creep.kind, creep.worse) == ("creep", True)
    assert creep.change == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize(
    "levels", [[1] * 40 + [0.5], [1] * 20 + [0.5] + [1] * 20, [1] * 50 + [0.985] * 50, [1]]
)
def test_one_odd_night_or_a_change_within_the_margin_is_nothing(levels):
    assert found(levels) == []


def test_a_steady_but_noisy_lab_seldom_raises_an_alarm():
    def alarmed(random):
        series = ([point(day, v) for day, v in enumerate(random.lognormal(7, 0.1, 24))] for _ in range(10))
        return any(findings(each, 10) for each in series)

    assert sum(alarmed(np.random.default_rng(seed)) for seed in range(200)) <= 10


@pytest.mark.parametrize("freedom", [4, 30, 1000])
@pytest.mark.parametrize("t", [3, 5, 20])
def test_the_bound_on_the_tail_is_safe_and_close(t, freedom):
    assert 1 <= tail(t, freedom) / student.sf(t, freedom) < 1.1


def test_identical_figures_are_nothing():
    assert findings([point(day) for day in range(10)], 1) == []


def test_patch_creep_counts_each_accepted_patch_once():
    steps = [("", "a"), ("", "a"), ("a", "ax"), ("a", "ab"), ("ab", "ab"), ("ab", "abc"), ("abc", "abcd")]
    series = [point(day, change=-0.02, states=states) for day, states in enumerate(steps)]
    series[5] = point(5, change=-0.3, states=steps[5], verdict="regressed")
    (creep,) = findings(series, 1)
    assert creep.patches == ["a", "b", "d"]
    assert creep.change == pytest.approx(0.98**3 - 1)


def test_patch_creep_follows_cumulative_updates_that_replace_each_other():
    steps = [("", "a"), ("a", "ab"), ("b", "bc"), ("c", "cd")]
    (creep,) = findings([point(n, change=-0.02, states=states) for n, states in enumerate(steps)], 1)
    assert creep.patches == ["a", "b", "c", "d"]


@pytest.mark.parametrize("misdated", range(4))
@pytest.mark.parametrize("day", [0, 9999])
def test_a_wrong_date_takes_no_patch_out_of_the_creep(misdated, day):
    days = [day if number == misdated else number + 1 for number in range(4)]
    series = [point(days[n], change=-0.02, states=("abcd"[:n], "abcd"[: n + 1])) for n in range(4)]
    (creep,) = findings(sorted(series, key=lambda each: each.started), 1)
    assert creep.patches == ["a", "b", "c", "d"]


def test_changes_that_their_intervals_allow_are_no_patch_creep():
    steps = [("abcdefghi"[:n], "abcdefghi"[: n + 1]) for n in range(9)]
    assert findings([point(n, change=-0.005, states=states) for n, states in enumerate(steps)], 1) == []
