import subprocess
import sys
from dataclasses import replace

import pytest

from patchlab_analysis.dataset import Fault
from patchlab_analysis.errors import InputError
from patchlab_analysis.stats import analyse, gate
from patchlab_analysis.stats.methods.v1 import FewLooks, share
from patchlab_analysis.stats.study import decided
from tests.stats.made import compare, dataset, noisy, notes, samples, study

LOOKS = (4, 6, 9, 14, 24)


@pytest.mark.parametrize(
    ("first", "most", "looks"),
    [(4, 24, LOOKS), (5, 5, (5,)), (4, 3, (3,)), (1, 1, (1,)), (1, 4, (2, 3, 4)), (8, 9, (8, 9))],
)
def test_planned_looks(first, most, looks):
    assert FewLooks.plan_looks(first, most) == list(looks)


def test_looks_rise_to_the_last_round_and_share_the_whole_error():
    for first in range(1, 12):
        for most in range(first, 60):
            looks = tuple(FewLooks.plan_looks(first, most))
            assert list(looks) == sorted(set(looks))
            assert looks[-1] == most
            assert sum(share(looks, look) for look in looks) == pytest.approx(1)


def test_a_run_needs_a_round():
    with pytest.raises(InputError, match="at least one round"):
        FewLooks.plan_looks(4, 0)


def test_planning_loads_no_numerical_library():
    code = "import sys, patchlab_analysis.stats; sys.exit(bool({'scipy', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_run_that_ends_between_looks_spends_the_next_looks_share():
    assert share(LOOKS, 2) == share(LOOKS, 4) < share(LOOKS, 5) == share(LOOKS, 6) < share(LOOKS, 7)


def test_voided_rounds_do_not_spend_one_look_twice():
    old, new = noisy(100, 4), noisy(90, 4)
    at_four = compare(old, new, looks=LOOKS)
    at_six = compare([None, None, *old], [None, None, *new], looks=LOOKS)
    assert at_six.rounds == at_four.rounds
    assert at_four.low < at_six.low


def test_rounds_past_the_plan_are_named():
    assert "past the last planned look" in notes(compare(noisy(100), noisy(90), looks=(4, 6)))


def test_a_retired_cell_keeps_its_verdict_whatever_comes_later():
    early = samples({"old": noisy(100, 4), "new": noisy(80, 4)})
    later = samples({"old": noisy(100, 11), "new": noisy(99, 11, 0.1)}, cell="d")
    elsewhere = samples({"old": noisy(100, 24), "new": noisy(100, 24, seed=1)}, host="g")
    at_the_look = analyse(dataset(early + [s for s in later if s.round <= 4], looks=LOOKS, family=3))
    final = analyse(dataset(early + later + elsewhere, looks=LOOKS, family=3))
    assert decided(at_the_look, "h") == {"c"}
    assert decided(at_the_look, "g") == set()
    assert final.comparisons[0] == at_the_look.comparisons[0]


def test_a_cell_waits_for_its_slowest_arm():
    figures = {"old": noisy(100), "clear": noisy(80), "noisy": noisy(100, noise=0.2, seed=1)}
    analysis = analyse(dataset(samples(figures), arms={arm: {} for arm in figures}))
    assert [each.verdict for each in analysis.comparisons] == ["regressed", "inconclusive"]
    assert decided(analysis, "h") == set()


@pytest.mark.parametrize(("level", "better"), [(98.5, "higher"), (101.5, "lower")])
def test_an_equivalent_cell_waits_for_a_stricter_gate(level, better):
    strict = study(noisy(100), noisy(level), better=better, tolerance=0.01)
    usual = study(noisy(100), noisy(level), better=better)
    assert strict.comparisons[0].verdict == "equivalent"
    assert (gate([strict]).outcome, decided(strict, "h")) == ("inconclusive", set())
    assert (gate([usual]).outcome, decided(usual, "h")) == ("passed", {"c"})


def test_the_gate_passes_an_inconclusive_cell_that_cannot_have_lost_much():
    analysis = study(noisy(100), noisy(103, noise=0.04), family=24)
    assert analysis.comparisons[0].verdict == "inconclusive"
    assert gate([analysis]).outcome == "passed"


def test_the_gate_takes_the_worst_and_gives_every_reason():
    worst_first = {
        "invalid": study(noisy(100), noisy(101), faults=[Fault("h", None, None, "The proof failed.")]),
        "regressed": study(noisy(100), noisy(96)),
        "inconclusive": study([100], [100]),
        "passed": study(noisy(100), noisy(120)),
    }
    for index, outcome in enumerate(worst_first):
        result = gate(list(worst_first.values())[index:][::-1])
        assert (result.outcome, len(result.reasons)) == (outcome, 3 - index)
    assert gate(worst_first.values()).reasons[0] == "h, c, new: invalid. The proof failed."
    assert decided(worst_first["invalid"], "h") == {"c"}


@pytest.mark.parametrize(("level", "accepted"), [(80, "regressed"), (101, "passed")])
def test_a_confounded_result_is_inconclusive_unless_accepted(level, accepted):
    analysis = study(noisy(100), noisy(level), confounded=frozenset({"new"}))
    assert analysis.comparisons[0].confounded
    assert not analysis.comparisons[0].paired
    assert gate([analysis]).outcome == "inconclusive"
    assert gate([analysis], accept_confounded=True).outcome == accepted


def test_the_gate_never_passes_on_nothing():
    healthy = dataset(samples({"old": noisy(100), "new": noisy(101)}))
    assert gate([]).outcome == "inconclusive"
    assert gate([analyse(dataset([]))]).outcome == "inconclusive"
    assert gate([analyse(dataset([], faults=[Fault("h", None, None, "dead")]))]).outcome == "invalid"
    assert gate([analyse(replace(healthy, hosts=["h", "silent"]))]).outcome == "inconclusive"


def test_a_host_is_owed_every_planned_cell_but_not_every_cell_of_a_table():
    figures = {"old": noisy(100), "new": noisy(101)}
    found = samples(figures, "h", "c") + samples(figures, "g", "d")
    table = analyse(dataset(found))
    assert gate([table]).outcome == "passed"
    assert "h has no figures for d" in notes(table)
    assert gate([analyse(dataset(found, family=4))]).outcome == "inconclusive"
