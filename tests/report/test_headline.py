import subprocess
import sys

from patchlab_analysis import stats
from patchlab_analysis.dataset import Fault
from patchlab_analysis.report import headline
from tests.report.examples import VIRTUAL, analysis, dataset


def test_every_verdict_is_counted_and_the_extremes_are_named():
    found = dataset({"a": (-0.1, 1e-4), "b": (-0.4, 1e-4), "c": (0.2, 1e-4), "d": 0, "e": (0, 0.3), "f": 0})
    found.faults.append(Fault("lab-1", None, "f", "fio failed"))
    assert headline([stats.analyse(found)]) == (
        'Compared with "before", "after" regressed in 2 of 6 cells (worst: -40.0% IOPS in b), improved in 1 '
        "(+20.0% IOPS in c), stayed within ±3% in 1, came out invalid in 1 and came out inconclusive in 1."
    )


def test_an_unchanged_virtual_host():
    assert headline([analysis({"a": 0, "b": 0}, labels=VIRTUAL)]) == (
        'Compared with "before", "after" stayed within ±3% in both cells; measured on a virtual host.'
    )


def test_an_undecided_change_is_not_quoted():
    found = analysis({"a": (-0.2, 0)}, rounds=1)
    assert headline([found]).endswith("came out inconclusive in the one cell.")


def test_several_studies_keep_their_caveats():
    blocked = analysis({"a": 0}, arms=("old", "new"), confounded=frozenset({"new"}))
    text = headline([analysis({"a": 0}, labels=VIRTUAL), blocked])
    assert text.startswith("In 2 comparisons of 2 arms with each study's baseline, 2 stayed within ±3%")
    assert text.endswith("in part on a virtual host; confounded, since more than the arm may have changed.")


def test_nothing_compared():
    assert headline([analysis({"a": 0}, arms=("only",))]) == "Nothing was compared."


def test_the_table_and_the_headline_load_no_plotting():
    code = "import sys, patchlab_analysis.report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "patchlab_analysis.report.terminal" in loaded.split()
    assert not {"scipy", "jinja2"} & set(loaded.split())
