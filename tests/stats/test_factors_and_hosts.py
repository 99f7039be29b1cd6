from itertools import product
from math import prod

import numpy as np
import pytest
from scipy import stats as reference

from patchlab_analysis.dataset import Fault
from patchlab_analysis.stats import analyse
from patchlab_analysis.stats.estimate import unpaired
from patchlab_analysis.stats.pooling import chance_of_spread
from tests.stats.made import dataset, noisy, notes, samples

SQUARE = {"os": ("windows", "linux"), "patch": ("off", "on")}
OS, PATCH = "os: linux vs windows", "patch: on vs off"


def crossed(factors, gains, without=(), paired=True, **options):
    """An arm's figure is the product of the gains whose levels it has."""
    arms = {
        "-".join(levels): dict(zip(factors, levels, strict=True)) for levels in product(*factors.values())
    }
    arms = {arm: levels for arm, levels in arms.items() if arm not in without}
    figures = {
        arm: noisy(
            prod(gain for key, gain in gains.items() if set(key.split()) <= set(levels.values())), seed=arm
        )
        for arm, levels in arms.items()
    }
    return analyse(dataset(samples(figures, paired=paired), arms=arms, **options))


def changes(analysis):
    return {each.term: each.change for each in analysis.effects}


@pytest.mark.parametrize("paired", [True, False])
def test_main_effects_and_their_interaction(paired):
    analysis = crossed(SQUARE, {"linux": 1.5, "on": 0.8, "linux on": 0.81}, paired=paired)
    expected = {OS: 1.5 * 0.9 - 1, PATCH: 0.8 * 0.9 - 1, f"{OS} x {PATCH}": -0.19}
    assert changes(analysis) == pytest.approx(expected, abs=0.01)
    assert all(each.low < expected[each.term] < each.high < each.low + 0.04 for each in analysis.effects)


def test_three_factors_and_three_levels():
    analysis = crossed(SQUARE | {"tuning": ("stock", "quiet", "turbo")}, {"linux on quiet": 0.5})
    found = changes(analysis)
    assert len(found) == len(analysis.comparisons) == 11
    assert found[f"{OS} x {PATCH} x tuning: quiet vs stock"] == pytest.approx(-0.5, abs=0.02)
    assert found[f"{OS} x {PATCH} x tuning: turbo vs stock"] == pytest.approx(0, abs=0.02)


def test_a_missing_corner_costs_only_the_interaction():
    analysis = crossed(SQUARE, {"linux": 1.5, "on": 0.8}, without=["linux-on"])
    assert changes(analysis) == pytest.approx({OS: 0.5, PATCH: -0.2}, abs=0.01)
    assert "not fully crossed" in notes(analysis)


def test_an_invalid_arm_gives_no_effect():
    analysis = crossed(SQUARE, {}, faults=[Fault("h", "linux-on", None, "The proof failed.")])
    assert analysis.effects == []
    assert "lacks valid figures" in notes(analysis)


def test_effects_of_a_confounded_arm_are_confounded():
    analysis = crossed(SQUARE, {}, without=["linux-on"], confounded=frozenset({"linux-off"}))
    assert {each.term: each.confounded for each in analysis.effects} == {OS: True, PATCH: False}


def fleet(levels, **options):
    found = [
        sample
        for host, level in levels.items()
        for sample in samples({"old": noisy(100, seed=host), "new": noisy(level, seed=host * 2)}, host)
    ]
    return analyse(dataset(found, identical={"rack": tuple(levels)}, **options))


def test_identical_hosts_give_a_narrower_figure():
    analysis = fleet(dict.fromkeys("abcd", 90))
    (pooled,) = analysis.pooled
    assert (pooled.host, pooled.verdict, pooled.rounds, pooled.hosts_disagree) == ("rack", None, 32, False)
    assert pooled.low < -0.1 < pooled.high
    assert pooled.change == pytest.approx(pooled.after / pooled.before - 1)
    assert all(pooled.high - pooled.low < each.high - each.low for each in analysis.comparisons)


def test_a_pooled_loss_does_not_pass_by_its_first_host():
    analysis = fleet({"a": 100, "b": 70})
    assert (analysis.comparisons[0].within_tolerance, analysis.pooled[0].within_tolerance) == (True, False)


def test_one_broken_host_among_nine_is_flagged_and_keeps_its_verdict():
    analysis = fleet(dict.fromkeys("abcdefgh", 100) | {"i": 85})
    assert [each.host for each in analysis.comparisons if each.verdict == "regressed"] == ["i"]
    assert analysis.pooled[0].hosts_disagree
    assert "% on i to" in notes(analysis.pooled[0])


def test_an_invalid_host_stays_out_of_the_pool():
    faults = [Fault("c", None, None, "The proof failed.")]
    (pooled,) = fleet({"a": 90, "b": 90, "c": 10}, faults=faults).pooled
    assert pooled.change == pytest.approx(-0.1, abs=0.01)
    assert notes(pooled).endswith("interval: c.")
    assert "needs two hosts" in notes(fleet({"a": 90, "c": 10}, faults=faults))


def test_the_test_of_disagreement_is_welchs():
    hosts = [np.log(noisy(100, 5, 0.01)), np.log(noisy(101, 9, 0.02)), np.log(noisy(103, 7, 0.01))]
    chance = chance_of_spread([unpaired([1], [list(host)]) for host in hosts])
    assert chance == pytest.approx(reference.f_oneway(*hosts, equal_var=False).pvalue)
