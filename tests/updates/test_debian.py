"""`discover` against a signed repository."""

import hashlib
import json
import os
import socket
from pathlib import Path

import pytest

from patchlab.patches import cache, catalogue
from patchlab.updates.apt import Apt
from patchlab.updates.settings import Repository
from tests.updates.repository import Signer, package

KERNEL = {"linux-image-amd64": "6.1.9-1", "linux-image-6.1.0-9-amd64": "6.1.9-1"}
NONE_LISTED = "No repository lists these, so their updates are not seen: aa, bb, cc, dd, ee."


def kernel(abi, version):
    name, source = f"linux-image-6.1.0-{abi}-amd64", f"linux-signed-amd64 ({version})"
    return [
        package("linux-image-amd64", version, Source=source, Depends=f"{name} (= {version})"),
        package(name, version, Source=source),
    ]


def contents():
    own = {name: patch for file in catalogue.OWN.glob("*") for name, patch in catalogue.read(file).items()}
    return {name: ([file.package for file in patch.files], patch.requires) for name, patch in own.items()}


def test_only_newer_versions_of_the_hosts_packages_are_fetched_and_pinned(debian, repository):
    debian.hosts["one"] |= {"cc": "1:0.9"}
    newest = package("aa", "1+deb12u10")
    others = [package("aa", "1+deb12u9"), package("bb", "1~rc1"), package("cc", "2"), package("zz", "9")]
    repository.publish(newest, package("dd", "1"), *others)
    found = debian.ask("discover")
    assert (found["status"], found["new"]) == ("pending", ["aa_1+deb12u10"])
    (file,) = catalogue.load()["aa_1+deb12u10"].files
    assert file.sha256 == hashlib.sha256(newest[2]).hexdigest()
    assert cache.path(file.sha256).read_bytes() == newest[2]


def test_nothing_new_is_a_clean_exit_but_an_update_stays_pending_until_it_is_accepted(debian, repository):
    assert debian.command("discover").stdout == f"{NONE_LISTED}\nNothing new.\n"
    repository.publish(package("aa", "2"))
    assert "Next: patchlab run patch-tuesday -i lab" in debian.command("discover").stdout
    repository.publish()
    found = debian.ask("discover")
    assert (found["status"], found["new"], found["pending"]) == ("pending", [], ["aa_2"])


def test_an_update_is_a_source_package_and_comes_after_what_it_needs(debian, repository):
    repository.publish(
        package("aa", "2", Depends="gone | ee (>= 2), bb (>= 1), mail:any", Recommends="extra"),
        package("bb", "2", Breaks="aa (<< 2)"),
        package("dd", "2", Source="ee"),
        package("ee", "2", Pre_Depends="libnew (>= 1)"),
        package("libnew", "1"),
        package("cc", "1", Provides="other, mail", Multi_Arch="allowed"),
        package("extra", "1"),
    )
    assert debian.ask("discover")["pending"] == ["libnew_1", "ee_2", "aa_2", "bb_2"]
    assert contents() == {
        "libnew_1": (["libnew"], []),
        "ee_2": (["ee", "dd"], ["libnew_1"]),
        "aa_2": (["aa"], ["ee_2"]),
        "bb_2": (["bb"], ["aa_2"]),
    }


@pytest.mark.parametrize(("needs", "back"), [("bb (>= 2)", "aa (>= 2)"), ("bb (= 2)", "cc")])
def test_updates_that_cannot_be_installed_apart_are_one(debian, repository, needs, back):
    repository.publish(package("aa", "2", Depends=needs), package("bb", "2", Depends=back))
    debian.command("discover")
    assert contents() == {"aa_2": (["aa", "bb"], [])}


def test_a_new_kernel_is_booted_and_an_older_one_is_left_alone(debian, repository):
    debian.hosts["one"] |= KERNEL
    repository.publish(*kernel(10, "6.1.10-1"), kernel(9, "6.1.9-2")[1])
    (first,) = debian.ask("discover")["new"]
    assert catalogue.load()[first].kernel == "6.1.0-10-amd64"
    assert contents()[first] == (["linux-image-6.1.0-10-amd64", "linux-image-amd64"], [])
    repository.publish(*kernel(10, "6.1.10-2"))
    (second,) = debian.ask("discover")["new"]
    assert [file.version for file in catalogue.load()[second].files] == ["6.1.10-2"] * 2


def test_every_update_that_cannot_be_had_is_named_and_none_is_pinned(debian, repository):
    debian.hosts["one"] |= KERNEL
    updates = [package(name, "2") for name in ("aa", "bb", "cc")]
    impossible = [package("dd", "2", Depends="absent (>= 3)"), package("ee", "2", Conflicts="aa")]
    repository.publish(*updates, *impossible, *kernel(9, "6.1.9-2"))
    (repository.folder / "pool/aa_2.deb").unlink()
    (repository.folder / "pool/bb_2.deb").write_text("something else")
    missing = debian.ask("discover", status=1)["missing"]
    causes = {"aa_2": "404", "bb_2": "SHA-256", "dd_2": "Depends: absent (>= 3)", "ee_2": "Conflicts: aa"}
    causes |= {"linux-signed-amd64_6.1.9-2": "own kernel"}
    assert {name: cause for name, cause in causes.items() if cause in missing.pop(name)} == causes
    assert (missing, contents(), debian.state.pending) == ({}, {}, [])
    debian.configure(withhold=list(causes))
    assert debian.ask("discover")["pending"] == ["cc_2"]


def test_withholding_takes_dependants_along_and_lets_a_later_version_through(debian, repository):
    repository.publish(package("aa", "2"), package("bb", "2", Depends="aa (>= 2)"), package("cc", "2"))
    debian.command("discover")
    debian.configure(withhold="AA_2*")
    found = debian.ask("discover")
    assert (found["pending"], found["withheld"]) == (["cc_2"], ["aa_2", "bb_2"])
    repository.publish(package("aa", "3"), package("bb", "2", Depends="aa (>= 2)"))
    assert debian.ask("discover")["pending"] == ["cc_2", "aa_3", "bb_2"]
    assert contents()["bb_2"] == (["bb"], ["aa_3"])


def test_an_update_that_only_some_hosts_need_is_missing_until_it_is_withheld_or_they_are_split(
    debian, repository
):
    debian.hosts = {"one": {"aa": "1", "bb": "1", "cc": "1"}, "two": {"aa": "1"}}
    repository.publish(package("bb", "2"), package("cc", "1"))
    found = debian.ask("discover", status=1)
    assert (found["status"], list(found["missing"])) == ("incomplete", ["bb_2"])
    assert "only some hosts have bb" in found["missing"]["bb_2"]
    repository.publish(package("aa", "2"), package("bb", "2"))
    debian.configure(withhold="bb_*")
    assert debian.ask("discover")["new"] == ["aa_2"]
    debian.configure(withhold=[])
    assert debian.ask("discover", "--limit", "one")["new"] == ["bb_2"]


def test_an_update_is_not_split_where_only_some_hosts_have_a_part_of_it(debian, repository):
    debian.hosts = {"one": {"aa": "1", "aa-dev": "1", "linux-image-5.0.0-1-amd64": "1"}, "two": {"aa": "1"}}
    repository.publish(package("aa", "2"), package("aa-dev", "2", Source="aa"))
    assert list(debian.ask("discover", status=1)["missing"]) == ["aa_2"]


def test_an_index_that_is_older_than_the_last_one_seen_is_refused(debian, repository):
    repository.publish(Date="Sat, 01 Jan 2022 10:00:00 UTC")
    for _ in range(2):
        assert debian.ask("discover")["status"] == "nothing-new"
    repository.publish(Date="Tue, 01 Jan 2019 10:00:00 UTC")
    assert "older than" in debian.command("discover", status=1).stderr


def test_a_suite_may_be_given_by_its_codename(debian, repository):
    repository.publish(package("aa", "2"), Suite="oldstable", Codename="stable")
    assert debian.ask("discover")["new"] == ["aa_2"]


def test_a_host_that_can_take_no_update_is_named(debian):
    debian.host_variables = {"managed": False}
    assert debian.ask("discover")["notes"] == [
        "Not managed, so no update can be tried there: one.",
        NONE_LISTED,
    ]


def test_apts_pins_and_rules_for_backports_hold_and_a_phased_update_is_not_put_off(debian, repository):
    debian.hosts["one"] |= {"g++": "1"}
    updates = [package("aa", "2"), package("bb", "2", Phased_Update_Percentage=1), package("g++", "2")]
    repository.publish(*updates, NotAutomatic="yes")
    assert debian.ask("discover")["new"] == []
    repository.publish(*updates)
    Path("pins").write_text("Package: aa\nPin: version 2*\nPin-Priority: -1\n")
    debian.configure(preferences="pins")
    assert debian.ask("discover")["new"] == ["bb_2", "g++_2"]


def test_two_updates_that_exclude_each_other_are_not_both_pinned(debian, repository):
    repository.publish(package("aa", "2"), package("bb", "2", Breaks="aa (>= 2)"))
    assert list(debian.ask("discover", status=1)["missing"]) == ["bb_2"]
    debian.configure(withhold="aa_2")
    assert debian.ask("discover")["pending"] == ["bb_2"]


def test_an_update_that_would_remove_a_package_is_not_pinned(debian, repository):
    repository.publish(package("aa", "2", Conflicts="bb"))
    assert debian.ask("discover", status=1)["missing"] == {"aa_2": "it cannot be installed beside bb"}


def test_apt_takes_nothing_from_this_machines_own(repository, tmp_path, monkeypatch):
    (tmp_path / "own.conf").write_text(f'APT::Update::Pre-Invoke {{ "touch {tmp_path}/hooked"; }};')
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "own.conf"))
    apt = Apt(tmp_path / "root", [Repository(**repository.source)], None)
    assert not (tmp_path / "hooked").exists()
    assert "Invoke" not in apt._run("apt-config", "dump")
    places = [
        "Etc::parts",
        "Etc::sourceparts",
        "Etc::trustedparts",
        "Etc::netrc",
        "State::lists",
        "Cache",
        "Log",
    ]
    for place in [*places, "State::status", "State::extended_states", "Etc::preferencesparts"]:
        assert apt._run("apt-config", "shell", "at", f"Dir::{place}/f").startswith(f"at='{tmp_path}/root/")


def unsigned(repository):
    (repository.dist / "InRelease").unlink()
    (repository.dist / "Release").write_bytes(repository.release)


def edited(repository):
    file = repository.dist / "InRelease"
    file.write_bytes(file.read_bytes().replace(b"SHA256:\n", b"Label: edited\nSHA256:\n"))


def by_a_stranger(repository):
    (home := repository.folder.with_name("g")).mkdir()
    with Signer(home) as repository.signer:
        repository.publish()


def swapped(repository):
    repository.publish(package("aa", "1"))
    signed = (repository.dist / "InRelease").read_bytes()
    repository.publish(package("aa", "2"))
    (repository.dist / "InRelease").write_bytes(signed)


def down(repository):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        repository.source["url"] = f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (unsigned, "is not signed"),
        (edited, "BADSIG"),
        (by_a_stranger, "name that file as its `keyring`"),
        (down, "Connection refused"),
        (lambda r: (r.dist / "InRelease").write_text("<html>Sign in</html>"), "Clearsigned file isn't valid"),
        (lambda r: (r.dist / "InRelease").unlink(), "does not have a Release file"),
        (swapped, "Failed to fetch"),
        (lambda r: (r.dist / "main/binary-amd64/Packages.xz").unlink(), "binary-amd64/Packages  404"),
        (lambda r: r.publish(Valid_Until="Sat, 01 Jan 2022 10:00:00 UTC"), "expired"),
        (lambda r: r.publish(Suite="oldoldstable", Codename="buster"), "is of oldoldstable, buster"),
        (lambda r: r.source.update(components="main contrib"), "has no contrib/binary-amd64/Packages"),
        (lambda r: r.source.update(architecture="arm64"), "has no main/binary-arm64/Packages"),
    ],
)
def test_a_bad_index_is_an_error_and_never_nothing_new(lab, repository, damage, said):
    repository.publish(package("aa", "2"))
    damage(repository)
    lab.configure(debian=[repository.source])
    result = lab.command("discover", "--json", status=1)
    assert (result.stdout, Path("baseline.json").exists()) == ("", False)
    assert said in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("form", ["detached", "armoured key", "trusted", "flat folder"])
def test_other_forms_of_repository_give_the_same_update(lab, repository, signer, form):
    repository.publish(package("aa", "2"))
    source = dict(repository.source)
    if form == "detached":
        unsigned(repository)
        (repository.dist / "Release.gpg").write_bytes(signer.gpg("-ab", given=repository.release))
    elif form == "armoured key":
        Path("key.asc").write_bytes(signer.gpg("--armor", "--export"))
        source["keyring"] = "key.asc"
    elif form == "trusted":
        unsigned(repository)
        source["check_signature"] = False
    else:
        (repository.dist / "main/binary-amd64/Packages.xz").rename(repository.folder / "Packages.xz")
        release = repository.release.replace(b"main/binary-amd64/", b"")
        (repository.folder / "InRelease").write_bytes(signer.gpg("--clearsign", given=release))
        source |= {"url": f"{repository.folder.as_uri()}/", "suite": "./"}
    lab.configure(debian=source)
    assert lab.ask("discover")["new"] == ["aa_2"]


@pytest.mark.slow
def test_a_lasting_host_is_asked_for_its_packages(patchlab, repository, tmp_path):
    repository.publish(package("dpkg", "99"), package("bash", "0.1"), package("not-installed", "1"))
    settings = {"study": "quick", "inventory": "local", "debian": repository.source}
    (tmp_path / "patch-tuesday.yml").write_text(json.dumps(settings))
    said = patchlab("discover", cwd=tmp_path, env=os.environ | {"PATCHLAB_CACHE": str(tmp_path / "cache")})
    assert "Pending: dpkg_99 (1 new)." in said.stdout
