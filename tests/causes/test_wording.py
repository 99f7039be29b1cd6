"""What `explain` concludes from its figures."""

import pytest

from patchlab_analysis.archive.profiles import Added, Explanation
from patchlab_analysis.report.sections import profiles

FUNCTIONS = [Added("entry", 10, 30, 20, 40), Added("copy", 50, 5, -5, 15), Added("lock", 40, -15, -40, 10)]


def explained(total):
    return Explanation("host", "cell", "arm", "I/O", 3, total, FUNCTIONS, [], ({}, {}))


def test_the_rows_add_up_to_the_whole():
    found = explained(Added("all functions", 100, 20, 10, 30))
    assert [(row["Function"], row["Before"], row["Added"]) for row in profiles.function_rows(found, 2)] == [
        ("all functions", "100 ns", "+20 ns"),
        ("entry", "10 ns", "+30 ns"),
        ("lock", "40 ns", "-15 ns"),
        ("all other functions", "50 ns", "+5 ns"),
    ]
    assert profiles.function_rows(found, 3)[-1]["Function"] == "lock"


@pytest.mark.parametrize(
    ("total", "said"),
    [
        ((20, 10, 30), "20.0% more CPU time. The largest addition is in entry."),
        ((20, -10, 50), "20.0% more CPU time, which may be noise. The largest addition is in entry."),
        ((-5, -9, -1), "5.0% less CPU time. The largest saving is in lock, which may be noise."),
    ],
)
def test_the_conclusion_doubts_an_interval_that_holds_zero(total, said):
    assert profiles.conclusion(explained(Added("all functions", 100, *total))) == f"Each I/O took {said}"
