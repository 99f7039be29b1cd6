import json
import os
import re
import shutil
import subprocess
from functools import partial

import pytest
import yaml

from patchlab import paths
from tests.pipelines import invented_lab
from tests.updates.lab import STUDY
from tests.updates.repository import Repository, Signer, package, served

pytestmark = pytest.mark.slow


@pytest.fixture
def invented(tmp_path):
    invented_lab.install(tmp_path)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "gpg").mkdir()
    with Signer(tmp_path / "gpg") as signer, served(tmp_path / "mirror") as url:
        yield Repository(tmp_path / "mirror", url, signer)


def set_up(lab, mirror):
    (lab / "studies").mkdir(parents=True)
    (lab / "studies/own.yml").write_text(yaml.safe_dump(STUDY))
    (lab / "patch-tuesday.yml").write_text(yaml.safe_dump({"study": "own", "debian": [mirror.source]}))


def test_the_nights_of_a_month(build, invented, mirror, tmp_path):
    lab = tmp_path / "lab"
    set_up(lab, mirror)
    settings = invented | {"PATCHLAB_LAB": str(lab), "PATCHLAB_STORE": ""}
    night = partial(build, "patch-tuesday", settings=settings, HOST_GROUPS="rack_b")

    mirror.publish(package("aa", "1"))
    idle = night()
    assert (idle.result, idle.outcome, idle.sent) == ("SUCCESS", "idle", {}), idle.log

    mirror.publish(package("aa", "2"))
    good = night()
    assert (good.result, good.outcome) == ("SUCCESS", "passed"), good.log
    assert json.loads((lab / "baseline.json").read_text())["accepted"] == ["aa_2"]

    mirror.publish(package("aa", "2"), package("bb", "2"), package("cc", "2"))
    bad = night()
    assert (bad.result, bad.outcome) == ("UNSTABLE", "regressed"), bad.log
    assert "cc_2" in bad.sent["mail"]["body"].splitlines()[-2]
    assert json.loads((lab / "baseline.json").read_text())["accepted"] == ["aa_2"]

    again = night()
    assert (again.result, again.outcome) == ("UNSTABLE", "regressed"), again.log
    assert "tried bb_2, cc_2" in again.sent["mail"]["body"]
    assert "[Run]" not in again.log

    mirror.publish(package("dd", "2"))
    (tmp_path / "mirror/pool/dd_2.deb").unlink()
    missing = night()
    assert (missing.result, missing.outcome) == ("FAILURE", "broken"), missing.log
    assert "dd_2" in missing.sent["mail"]["body"]

    (mirror.dist / "InRelease").unlink()
    down = night()
    assert (down.result, down.outcome) == ("FAILURE", "broken"), down.log
    assert "discover failed" in down.sent["mail"]["body"]


@pytest.mark.parametrize(("update", "outcome", "accepted"), [("aa", "passed", 1), ("dd", "regressed", 0)])
def test_groups_are_accepted_once_and_only_together(
    build, invented, mirror, tmp_path, update, outcome, accepted
):
    lab = tmp_path / "lab"
    set_up(lab, mirror)
    mirror.publish(package(update, "2"))
    settings = invented | {"PATCHLAB_LAB": str(lab), "PATCHLAB_STORE": "", "INVENTED_HOSTS": "rack_a rack_b"}
    done = build("patch-tuesday", settings=settings, BISECT=False)
    assert done.outcome == outcome, done.log
    history = json.loads((lab / "baseline.json").read_text())["history"]
    hosts = [[each["hosts"] for each in step["evidence"]] for step in history]
    assert hosts == [[["rack_a"], ["rack_b"]]] * accepted


@pytest.mark.parametrize(("job", "options"), [("patch-tuesday", {}), ("nightly", {"STUDY": "patch-tuesday"})])
def test_after_a_lost_agent_a_night_goes_on_with_the_updates_it_had(
    build, invented, mirror, tmp_path, job, options
):
    set_up(tmp_path / "lab", mirror)
    mirror.publish(package("cc", "2"))
    faults = ["lost"]

    def mishap(build, script):
        if "patchlab sign" in script and faults:
            mirror.publish(package("aa", "2"), package("cc", "2"))
            return lambda: True, faults.pop()
        return None

    settings = invented | {"PATCHLAB_LAB": str(tmp_path / "lab"), "PATCHLAB_STORE": ""}
    done = build(job, mishap, settings, HOST_GROUPS="rack_b", **options)
    stages = [done.log.count(f"[{stage}]") for stage in ("Discover", "Run", "Judge")]
    assert (done.outcome, stages) == ("regressed", [1, 2, 1]), done.log


@pytest.fixture
def cron(invented, mirror, tmp_path):
    lab = tmp_path / "lab"
    set_up(lab, mirror)
    manual = (paths.BUNDLE / "docs/jenkins.md").read_text()
    (lab / "night").write_text(re.search(r"```sh\n(#!.*?)```", manual, re.DOTALL)[1])
    command = ["sh", lab / "night", "lab"]
    return partial(subprocess.run, command, capture_output=True, text=True, env=os.environ | invented)


def test_cron_tells_of_an_update_that_it_cannot_try_and_does_not_repeat_a_regression(cron, mirror, tmp_path):
    mirror.publish(package("cc", "2", Conflicts="aa"))
    assert "cc_2: it cannot be installed" in cron().stderr
    mirror.publish(package("cc", "2"))
    assert cron().returncode == 3
    shutil.rmtree(tmp_path / "lab/runs")  # As on another date.
    again = cron()
    assert (again.returncode, (tmp_path / "lab/runs").exists()) == (3, False)
    assert "tried cc_2" in again.stdout


def test_the_manuals_cron_job(cron, mirror, tmp_path):
    lab = tmp_path / "lab"
    mirror.publish(package("aa", "2"))
    first, second = cron(), cron()
    assert (first.returncode, second.returncode, second.stdout) == (0, 0, ""), first.stderr
    assert first.stdout.startswith("Gate: passed")
    assert json.loads((lab / "baseline.json").read_text())["accepted"] == ["aa_2"]
    assert len(list((lab / "store").iterdir())) == 1
