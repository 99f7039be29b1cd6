"""The bundled study `servers`, on a guest that has no network and none of the servers."""

import pytest
import yaml

from patchlab_analysis import stats
from patchlab_analysis.archive import evidence

pytestmark = pytest.mark.rehearsal


def test_it_runs_to_an_archive_that_verifies_and_leaves_the_packages_servers_off(patchlab, tmp_path):
    asked = " && ".join(f"! systemctl is-{it} nginx postgresql redis-server" for it in ("enabled", "active"))
    study = {"extends": "servers", "workloads": {"idle": {"kind": "command", "command": asked}}}
    (file := tmp_path / "study.yml").write_text(yaml.safe_dump(study))
    print(patchlab("run", file, "--rounds", 1, "--out", tmp_path / "run").stdout)
    found = evidence.load(tmp_path / "run")
    assert [each.rounds for each in stats.analyse(found.dataset).comparisons] == [1] * 5
    assert found.boots[0].before["tool.postgresql"]
    patchlab("verify", tmp_path / "run")
