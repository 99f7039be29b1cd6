import hashlib
import math
import shutil
from pathlib import Path

import pytest

from patchlab.causes.changes import Changes
from patchlab.causes.search import BisectStep, search
from patchlab.errors import LabError
from patchlab.patches import cache, catalogue
from patchlab.patches.model import Patch
from patchlab.run.host_runner import HostRunner
from tests.lab.runs import files
from tests.updates.lab import DEEP, SMALL
from tests.updates.repository import package
from tests.updates.test_debian import KERNEL, kernel

slow = pytest.mark.slow


@pytest.fixture
def pending(debian, repository):
    repository.publish(*(package(name, "2") for name in debian.hosts["one"]))
    debian.command("discover")
    return debian


def test_any_culprit_is_found_in_logarithmic_steps_and_confirmed():
    for count in range(1, 18):
        for culprit in range(count):

            def measure(purpose, before, after, attempt, culprit=culprit):
                return BisectStep(
                    before, after, purpose, "slower" if before <= culprit < after else "not slower", [], []
                )

            finding = search([str(number) for number in range(count)], measure, tries=2)
            assert finding.culprit == str(culprit)
            assert len(finding.steps) <= math.ceil(math.log2(count)) + 1
            assert (finding.steps[-1].before, finding.steps[-1].after) == (culprit, culprit + 1)


@slow
def test_only_the_regressed_hosts_and_cells_run_and_only_the_archive_is_needed(pending):
    pending.hosts["two"] = pending.hosts["one"]
    pending.speed = lambda applied, host, cell, step: (
        0.7 if ("bb_2" in applied and (host, cell) == ("two", SMALL)) else 1
    )
    sealed = files(pending.run())
    shutil.rmtree("patches")
    shutil.rmtree("studies")
    pending.boots.clear()
    finding = pending.ask("bisect", "run/")
    assert (finding["status"], finding["culprit"], finding["unexplained"]) == ("confirmed", "bb_2", [])
    assert [(step["before"], step["after"]) for step in finding["steps"]] == [(0, 3), (0, 2), (0, 1), (1, 2)]
    assert {(host, *cells) for host, _, cells in pending.boots} == {("two", SMALL)}
    assert files(Path("run")) == sealed


@slow
def test_it_goes_on_where_it_was_stopped_and_a_step_is_no_ground_for_accepting(pending):
    pending.slowed_by(ee=0.5)
    pending.run()
    pending.boots.clear()
    working = pending.speed

    def lost_in_the_second_step(*boot):
        if len(pending.boots) == 8:
            raise LabError("the host is gone")
        return working(*boot)

    pending.speed = lost_in_the_second_step
    assert "give the same command again" in pending.command("bisect", "run", status=1).stderr
    pending.speed = working
    assert (
        "ee_2 causes the regression: one, scratch/small/fio, iops -"
        in pending.command("bisect", "run").stdout
    )
    assert pending.ask("bisect", "run")["culprit"] == "ee_2"
    assert len(pending.boots) == 3 * 8
    assert "margin" in pending.command("accept", "run-bisect/first-3-try-1", status=4).stdout


@slow
def test_a_noisy_step_gets_more_rounds_and_until_then_clears_nobody(pending):
    pending.slowed_by(ee=0.6)
    pending.run()
    clear = pending.speed

    def noisy(applied, host, cell, step):
        return clear(applied, host, cell, step) * (
            1.3 ** (-1) ** step.round if applied[-1:] == ["dd_2"] else 1
        )

    pending.speed = noisy
    finding = pending.ask("bisect", "run", "--tries", "1", status=5)
    assert (finding["status"], finding["culprit"], finding["suspects"]) == (
        "undecided",
        None,
        ["dd_2", "ee_2"],
    )
    finding = pending.ask("bisect", "run", "--tries", "3")
    assert finding["culprit"] == "ee_2"
    assert [step["answer"] for step in finding["steps"][:2]] == ["not slower", "undecided"]


@slow
@pytest.mark.parametrize("later", [{}, dict.fromkeys(["aa", "bb", "cc", "dd", "ee"], 0.9)])
def test_nobody_is_blamed_for_a_loss_that_does_not_recur_or_that_all_share(pending, later):
    pending.slowed_by(aa=0.9**5)
    pending.run()
    pending.slowed_by(**later)
    finding = pending.ask("bisect", "run", status=5)
    assert (finding["status"], finding["culprit"]) == ("unconfirmed", None)


@slow
def test_a_second_cause_is_reported_as_unexplained(pending):
    pending.speed = lambda applied, host, cell, step: (
        0.5 if {SMALL: "cc_2", DEEP: "ee_2"}[cell] in applied else 1
    )
    finding = pending.ask("bisect", pending.run())
    assert (finding["culprit"], finding["unexplained"]) == ("cc_2", [f"one, {DEEP}"])


@slow
def test_a_state_that_does_not_boot_ends_the_search_without_a_culprit(pending):
    pending.slowed_by(ee=0.5)
    pending.run()
    pending.speed = lambda applied, host, cell, step: None if applied else 1
    finding = pending.ask("bisect", "run", status=4)
    assert (finding["status"], len(finding["suspects"])) == ("invalid", 5)


@slow
def test_what_cannot_be_bisected_is_refused_before_any_boot(pending):
    pending.run("good")
    pending.slowed_by(aa=0.5)
    pending.run()
    pending.boots.clear()
    assert "Nothing regressed" in pending.command("bisect", "good", status=2).stderr
    for out, why in {"run": "run is a sealed archive", "run/x": "run/x is inside the sealed archive"}.items():
        assert why in pending.command("run", "patch-tuesday", "--out", out, status=2).stderr
    assert "something other" in pending.command("bisect", "run", "--out", "studies", status=2).stderr
    assert (
        "inside the sealed archive"
        in pending.command("bisect", "run", "--out", "run/data/x", status=2).stderr
    )
    next(Path("run").rglob("devices.json")).write_text("{}")
    assert "changed since it was sealed" in pending.command("bisect", "run", status=4).stdout
    assert pending.boots == []


@slow
def test_a_packed_archive_serves_as_well(pending):
    pending.slowed_by(cc=0.5)
    pending.command("pack", pending.run())
    assert pending.ask("bisect", "run.tar.gz")["culprit"] == "cc_2"
    assert pending.ask("accept", "run.tar.gz", status=3)["status"] == "refused"


@slow
def test_once_the_culprit_is_withheld_the_rest_pass_and_are_accepted(pending):
    pending.slowed_by(cc=0.5)
    pending.configure(withhold=pending.ask("bisect", pending.run())["culprit"])
    pending.command("discover")
    assert pending.ask("accept", pending.run("rest"))["added"] == ["aa_2", "bb_2", "dd_2", "ee_2"]
    found = pending.ask("discover")
    assert (found["status"], found["withheld"]) == ("nothing-new", ["cc_2"])


def test_what_does_not_build_or_boot_is_skipped_and_never_guessed():
    def finding(broken):
        def measure(purpose, before, after, attempt):
            answer = "skipped" if after in broken else "slower" if before <= 5 < after else "not slower"
            return BisectStep(before, after, purpose, answer, [], [])

        return search(list("abcdefgh"), measure, tries=2)

    assert finding({3, 4}).culprit == "f"
    assert (finding({5}).status, finding({5}).suspects) == ("undecided", ["e", "f"])
    assert "do not build or boot" in finding({6}).summary


@slow
@pytest.mark.parametrize("culprit", ["pti=on", "without quiet", "vm.swappiness: 10", "spectre_v2: off"])
def test_an_arms_switches_arguments_and_settings_are_searched(lab, monkeypatch, culprit):
    accepted = {"mitigations": {"meltdown": "off"}, "kernel_arguments": ["quiet", "loglevel=3"]}
    changed = {"mitigations": {"spectre_v2": "off"}, "kernel_arguments": ["pti=on", "loglevel=4"]}
    lab.study(arms={"accepted": accepted, "new": changed | {"sysctl": {"vm.swappiness": 10}}})
    boot = lab._boot

    def booting(runner, step):
        arm = runner.plan.arms[step.arm]
        has = {"without quiet": "quiet" not in arm.kernel_arguments, "vm.swappiness: 10": arm.sysctl}
        has |= {
            "pti=on": "pti=on" in arm.kernel_arguments,
            "spectre_v2: off": "spectre_v2=off" in arm.kernel_arguments,
        }
        lab.speed = lambda *_: 0.5 if has[culprit] else 1
        return boot(runner, step)

    monkeypatch.setattr(lab, "_boot", booting)
    lab.command("run", "own", "--out", "run", "--rounds", 4)
    assert lab.ask("bisect", "run")["culprit"] == culprit


@slow
def test_the_releases_of_a_package_are_searched_with_those_that_go_with_them(debian, repository):
    releases = [package(name, str(n), Source="aa") for n in range(2, 9) for name in ("aa", "bb")]
    repository.publish(*releases)
    debian.command("discover")
    debian.speed = lambda applied, *_: 0.5 if any(name[-1] in "5678" for name in applied) else 1
    debian.facts = {"package.aa": "1"}
    debian.run()
    assert (
        "Name one with --package"
        in debian.command("bisect", "run", "--versions", "--package", "cc", status=2).stderr
    )
    assert debian.ask("bisect", "run", "--versions")["culprit"] == "aa 5"
    assert [file.package for file in catalogue.read(Path("run-versions/releases-aa.yml"))["aa@5"].files] == [
        "aa",
        "bb",
    ]


@slow
def test_releases_are_searched_between_two_arms_that_each_apply_one(debian, repository):
    repository.publish(*(package("aa", str(n), {"usr/bin/aa": b""}) for n in range(2, 9)))
    for number in (2, 8):
        debian.command("patch", "add", f"aa-{number}", repository.folder / f"pool/aa_{number}.deb")
    debian.study(
        arms={name: {"patches": {"applied": [f"aa-{n}"]}} for name, n in (("accepted", 2), ("b", 8))}
    )
    debian.speed = lambda applied, *_: 0.5 if applied[-1][-1] in "5678" else 1
    debian.facts = {"package.aa": "1"}
    debian.command("run", "own", "--out", "run")
    assert debian.ask("bisect", "run", "--versions")["culprit"] == "aa 5"


@slow
def test_a_kernels_metapackage_stands_for_the_kernel(debian, repository):
    debian.hosts["one"] |= KERNEL
    repository.publish(*kernel(10, "6.1.10-1"), *kernel(11, "6.1.11-1"), package("aa", "2"))
    debian.command("discover")
    debian.slowed_by(**{"linux-signed-amd64": 0.5})
    debian.facts = {"package.linux-image-amd64": "6.1.9-1", "kernel.release": "6.1.0-9-amd64"}
    found = debian.ask("bisect", debian.run(), "--versions", "--package", "linux-image-amd64")
    assert found["culprit"] == "linux-image-6.1.0-11-amd64 6.1.11-1"


def _entry(versions, **more):
    digest = hashlib.sha256(b"any").hexdigest()
    files = [{"package": name, "version": str(n), "sha256": digest} for name, n in versions.items()]
    return Patch.model_validate({"os": "linux", "files": files} | more)


_KERNEL = "6.1.0-8-amd64"
_IMAGE = f"linux-image-{_KERNEL}"


@slow
@pytest.mark.parametrize(
    ("last", "harmful", "culprit"),
    [
        (_entry({"aa": 8, "bb": 2}), "bb 2", "the rest of tuesday (bb 2)"),
        (_entry({"aa": 8, "bb": 2}), "aa 8", "aa 8"),
        (_entry({"aa": 8}, kernel_arguments=["nosmt"]), "nosmt", "the rest of tuesday (nosmt)"),
        (_entry({"aa": 8, "bb": 8}), "bb 8", "aa 8 with bb 8"),
        (_entry({_IMAGE: 8, "linux-image-amd64": 8}, kernel=_KERNEL), f"{_IMAGE} 8", f"{_IMAGE} 8"),
        (_entry({_IMAGE: 8, "bb": 2}, kernel=_KERNEL), "bb 2", "the rest of tuesday (bb 2)"),
    ],
)
def test_a_release_is_not_blamed_for_what_shares_its_entry(
    debian, repository, monkeypatch, last, harmful, culprit
):
    repository.publish(
        *(package(name, str(n)) for n in (6, 7) for name in ("aa", f"linux-image-6.1.0-{n}-amd64"))
    )
    Path("any").write_bytes(b"any")
    cache.add(Path("any"))
    catalogue.save("monday", _entry({"aa": 7, "bb": 2}))
    catalogue.save("tuesday", last)
    debian.study(arms={"accepted": {}, "new": {"patches": {"applied": ["tuesday"]}}})
    debian.facts = {"package.aa": "1", "kernel.release": "6.1.0-1-amd64"}
    boot = debian._boot

    def booting(runner, step):
        state = runner.plan.arms[step.arm].patches
        has = [f"{file.package} {file.version}" for patch in state.applied.values() for file in patch.files]
        debian.speed = lambda *_: 0.5 if harmful in has + state.kernel_arguments else 1
        return boot(runner, step)

    monkeypatch.setattr(debian, "_boot", booting)
    debian.command("run", "own", "--out", "run")
    assert debian.ask("bisect", "run", "--versions")["culprit"] == culprit


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ({"files": ["aa"]}, {"files": ["aa", "bb"]}, True),
        ({"files": ["aa", "bb"]}, {"files": ["aa"]}, False),
        ({"files": ["aa"], "kernel_arguments": ["quiet"]}, {"files": ["aa"]}, False),
        ({"files": ["linux-image-1"], "kernel": "1"}, {"files": ["linux-image-2"], "kernel": "2"}, True),
        ({"files": ["linux-image-1"], "kernel": "1"}, {"files": ["aa"]}, False),
        ({"files": [], "kernel": "1"}, {"files": ["linux-image-2"], "kernel": "2"}, True),
        ({"files": ["aa"], "expect": {"package.bb": "1"}}, {"files": ["aa"]}, False),
    ],
)
def test_an_arm_may_replace_a_patch_of_the_baseline_but_not_drop_it(old, new, is_replaced):
    def patch(stated):
        files = [{"package": name, "version": "1", "sha256": "0" * 64} for name in stated["files"]]
        return Patch.model_validate(stated | {"os": "linux", "files": files})

    assert patch(old).is_replaced_by([patch(new)]) == is_replaced


@slow
def test_a_confirming_run_is_not_reused_for_another_neighbour(pending, monkeypatch):
    pending.slowed_by(dd=0.5)
    pending.run()
    arm = Changes.arm
    with monkeypatch.context() as patched:  # As a commit that does not build.
        patched.setattr(Changes, "arm", lambda self, count: None if count == 4 else arm(self, count))
        first = pending.ask("bisect", "run", status=5)
    assert first["suspects"] == ["dd_2", "ee_2"]
    pending.slowed_by()  # Now only the run of 3 against 5 shows a loss.
    assert pending.ask("bisect", "run", status=5)["status"] == "unconfirmed"

    # Earlier versions gave both runs one name.
    shutil.rmtree("run-bisect/confirm-5-try-1")
    Path(first["steps"][-1]["archive"]).rename("run-bisect/confirm-5-try-1")
    assert "compares other states" in pending.command("bisect", "run", status=2).stderr


@slow
def test_a_search_goes_on_though_all_hosts_of_its_step_had_finished(pending, monkeypatch):
    pending.slowed_by(bb=0.7)
    pending.run()
    with monkeypatch.context() as interrupted:
        interrupted.setattr(HostRunner, "release", lambda runner, warn, may_restart: runner.stop.set())
        pending.command("bisect", "run/", status=1)
    assert "bb" in pending.command("bisect", "run/").output.splitlines()[-1]
