"""What goes wrong between the steps. `patchlab` is a stub here, so that each case is quick."""

import os
from datetime import datetime

import pytest

pytestmark = pytest.mark.slow

STUB = """#!/bin/sh
case $1 in
  verify | run) mkdir -p "$OUT/data" && touch "$OUT/data/run.json" ;;
  report) mkdir report && cd report && touch summary.txt summary.html report.html ;;
esac
case $1 in
  verify) echo '{"outcome": "verified", "headline": "It is whole."}' ;;
  run) exit 4 ;;
  reproduce) echo '{"outcome": "invalid", "headline": "The rerun is invalid."}' && exit 4 ;;
  report) echo '<testsuites/>' >report.junit.xml ;;
esac
"""


@pytest.fixture
def stubbed(tmp_path):
    (tmp_path / "patchlab").write_text(STUB)
    (tmp_path / "patchlab").chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PATCHLAB_LAB": str(tmp_path), "PATCHLAB_STORE": ""}


def test_no_verdict_rests_on_only_some_of_the_groups(build, stubbed):
    def mishap(build, script):
        build.stashes.pop("rack_a", None)

    assert build("study", settings=stubbed).outcome == "passed"
    assert build("study", mishap, stubbed).outcome == "broken"


def test_an_agent_that_restarts_under_the_gate_is_a_broken_lab(build, stubbed, tmp_path):
    (tmp_path / "patchlab").write_text(f'{STUB}[ "$1" != gate ] || {{ touch {tmp_path}/began; sleep 600; }}')

    def mishap(build, script):
        return ((tmp_path / "began").exists, "reboot") if "patchlab gate" in script else None

    assert build("study", mishap, stubbed, HOST_GROUPS="rack_a").outcome == "broken"


def test_a_resumed_rerun_that_is_invalid_is_told_as_such(build, stubbed):
    done = build("reproduce", settings=stubbed, ARCHIVE="any", HOST_GROUPS="rack_a", CONSENT=True)
    assert done.outcome == "invalid"
    assert "The rerun is invalid." in done.sent["mail"]["body"]


@pytest.mark.parametrize(
    ("zone", "began", "until", "ends"),
    [
        ("JST-9", "2026-02-28 20:00+09:00", "06:00", "2026-03-01 06:00"),
        ("JST-9", "2026-03-01 01:00+09:00", "6:00", "2026-03-01 6:00"),
        ("EET-2EEST,M4.5.5/0,M10.5.4/24", "2027-04-30 20:00+03:00", "06:00", "2027-05-01 06:00"),
        ("PST8PDT,M3.2.0,M11.1.0", "2027-03-14 01:10-08:00", "02:30", "2027-03-14 02:30"),
    ],
)
def test_until_counts_from_the_builds_start_on_the_agents_clock(build, stubbed, zone, began, until, ends):
    began = datetime.fromisoformat(began).timestamp()
    done = build("study", settings=stubbed | {"TZ": zone}, began=began, HOST_GROUPS="rack_a", UNTIL=until)
    assert f"--until={ends} " in done.log


def test_blank_parameters(build, stubbed):
    assert build("study", settings=stubbed, HOST_GROUPS=" ").outcome == "passed"
    assert "IMAGES is empty" in build("images", settings=stubbed, IMAGES=" ").sent["mail"]["body"]


def test_a_run_that_fails_is_told_with_its_own_status(build, stubbed, tmp_path):
    (tmp_path / "patchlab").write_text(STUB.replace("run) exit 4", "run) exit 2"))
    assert "exit status 2" in build("study", settings=stubbed, HOST_GROUPS="rack_a").sent["mail"]["body"]
