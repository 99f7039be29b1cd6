"""The bundled study `servers`, on a guest that has no network and none of the servers."""

import pytest

from patchlab_analysis import stats
from patchlab_analysis.archive import evidence

pytestmark = pytest.mark.rehearsal


def test_it_runs_to_an_archive_that_verifies(patchlab, tmp_path):
    print(patchlab("run", "servers", "--rounds", 1, "--out", tmp_path / "run").stdout)
    found = evidence.load(tmp_path / "run")
    assert [each.rounds for each in stats.analyse(found.dataset).comparisons] == [1] * 4
    assert found.boots[0].before["tool.postgresql"]
    patchlab("verify", tmp_path / "run")
