"""`discover` after the hosts, or what is withheld, have changed."""

from pathlib import Path

import pytest

from tests.updates.repository import package
from tests.updates.test_debian import KERNEL, contents, kernel

pytestmark = pytest.mark.slow


def accept_all(lab):
    lab.command("discover")
    lab.command("accept", lab.run())


def test_an_accepted_update_never_sets_the_hosts_back(debian, repository):
    repository.publish(package("aa", "2"), package("bb", "2", Depends="aa (>= 2)"), package("cc", "2"))
    accept_all(debian)
    debian.hosts["one"] |= {"aa": "3", "cc": "2"}
    found = debian.ask("discover")
    assert (found["status"], sorted(found["accepted"])) == ("nothing-new", ["bb_2", "cc_2"])
    assert found["notes"][-1].endswith("no arm applies them: aa_2.")
    assert (debian.state.accepted, contents()["bb_2"]) == (found["accepted"], (["bb"], []))
    assert "aa_2" not in Path("studies/patch-tuesday.yml").read_text()


def test_an_accepted_kernel_gives_way_to_a_newer_one_of_the_hosts(debian, repository):
    debian.hosts["one"] |= KERNEL
    repository.publish(*kernel(10, "6.1.10-1"))
    accept_all(debian)
    assert len(debian.ask("discover")["accepted"]) == 1
    debian.hosts["one"] |= {"linux-image-amd64": "6.1.11-1", "linux-image-6.1.0-11-amd64": "6.1.11-1"}
    assert debian.ask("discover")["accepted"] == []


def test_a_pending_update_that_the_hosts_got_is_dropped(pending):
    pending.hosts["one"]["aa"] = "2"
    assert pending.ask("discover")["pending"] == ["bb_2"]


def test_a_host_that_is_ahead_is_named_unless_an_accepted_update_is_its_way_back(debian, repository):
    debian.hosts["two"] = debian.hosts["one"].copy()
    repository.publish(package("aa", "2"))
    accept_all(debian)
    debian.hosts["two"] |= {"aa": "3", "bb": "3"}
    repository.publish(package("aa", "3"), package("bb", "3"))
    missing = debian.ask("discover", status=1)["missing"]
    assert list(missing) == ["bb_3"]
    assert "a host has bb 3 already" in missing["bb_3"]


def test_one_group_drops_nothing_that_another_in_the_folder_may_need(debian, repository):
    debian.hosts["two"] = debian.hosts["one"].copy()
    repository.publish(package("aa", "2"))
    accept_all(debian)
    for group in ("two", "one"):  # An idle night.
        debian.command("discover", "--limit", group)
    debian.hosts["one"]["aa"] = "3"
    found = debian.ask("discover", "--limit", "one")
    assert (found["accepted"], "Once that holds for two too" in found["notes"][-1]) == (["aa_2"], True)
    assert debian.ask("discover")["accepted"] == ["aa_2"]
    debian.hosts["two"]["aa"] = "3"
    assert debian.ask("discover")["accepted"] == []


def test_one_group_keeps_the_update_of_a_package_that_only_another_has(debian, repository):
    debian.hosts = {"one": {"aa": "1", "intel-microcode": "1"}, "two": {"aa": "1"}}
    repository.publish(package("intel-microcode", "2"))
    for group in ("one", "two"):
        assert debian.ask("discover", "--limit", group)["pending"] == ["intel-microcode_2"]


def test_one_group_is_told_how_to_drop_what_only_a_withheld_update_needs(debian, repository):
    debian.hosts["two"] = debian.hosts["one"].copy()
    repository.publish(package("aa", "2", Depends="libnew"), package("libnew", "1"))
    for group in ("one", "two"):
        debian.command("discover", "--limit", group)
    debian.configure(withhold=["aa_*"])
    assert "do not need libnew_1. If no other" in " ".join(debian.ask("discover", "--limit", "one")["notes"])
    assert debian.ask("discover")["pending"] == []


def test_what_only_a_withheld_update_needs_is_not_pending(debian, repository):
    repository.publish(package("aa", "2", Depends="libnew"), package("libnew", "1"))
    debian.command("discover")
    repository.publish(package("aa", "2", Depends="libnew"), package("libnew", "2"))
    assert debian.ask("discover")["pending"] == ["libnew_1", "aa_2", "libnew_2"]
    debian.configure(withhold=["aa_*"])
    for _ in range(2):
        assert debian.ask("discover")["status"] == "nothing-new"


def test_a_withheld_update_does_not_come_back_under_anothers_name(debian, repository):
    debian.configure(withhold=["bb_*"])
    repository.publish(package("bb", "2"), package("aa", "2", Depends="bb (= 2)"))
    found = debian.ask("discover")
    assert (found["pending"], found["withheld"]) == ([], ["bb_2"])


def test_packages_that_no_repository_lists_are_named(debian, repository):
    debian.hosts["one"] = {"aa": "1", "intel-microcode": "1", "linux-image-6.1.0-9-amd64": "6.1.9-1"}
    repository.publish(package("aa", "1"))
    (note,) = debian.ask("discover")["notes"]
    assert note.endswith("their updates are not seen: intel-microcode.")


def test_the_repositories_of_an_older_release_are_refused(debian, repository):
    repository.publish(*(package(name, "0.9") for name in ("aa", "bb", "cc")))
    assert "Are they of the hosts' release?" in debian.command("discover", status=1).stderr
