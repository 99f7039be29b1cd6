"""The agent on real dnf and rpm, and on a fake grubby."""

import pytest

from patchlab.patches.pinning import pinned
from patchlab.patches.state import resolve
from tests.redhat.grubby import Grubby
from tests.redhat.machine import OWN
from tests.redhat.rpms import publish

pytestmark = pytest.mark.slow


def entry(rpms, *names, before=()):
    return pinned(None, [rpms[name] for name in names], [rpms[name] for name in before])


def reach(host, catalogue, *applied):
    """As a boot does. The proof must show what the planner expects."""
    state = resolve(catalogue, applied, catalogue.keys() - applied, "linux")
    patches = state.model_dump(mode="json", include={"applied", "withheld"})
    if not (answer := host.ask("patches.apply", **patches)).get("failed"):
        host.ask("switch", kernel_arguments=[], kernel=answer["kernel"])
        both = patches["applied"] | patches["withheld"]
        facts = host.ask("prove", packages=[], kernel_arguments=[], patches=both)["facts"]
        assert state.expected.items() <= facts.items()
    return answer


def test_an_update_is_applied_withheld_against_dnf_and_rolled_back(host, rpms, tmp_path):
    publish(tmp_path / "own", rpms.values(), {})
    host.follow(tmp_path / "own")
    host.write("etc/dnf/plugins/versionlock.list", own := "rpm-0:1-1.*\n")
    found, catalogue = (
        host.packages,
        {"fix": entry(rpms, "tool-2", "Base_Lib-2", "helper-1", before=["tool-1"])},
    )
    reach(host, catalogue, "fix")
    assert host.packages == found | {"tool": "2-1", "Base_Lib": "2-1", "helper": "1-1"}
    reach(host, catalogue)
    assert host.dnf("upgrade", "tool", "Base_Lib").returncode == 0
    assert host.dnf("install", "helper").returncode == 1
    assert host.packages == found
    reach(host, catalogue, "fix")
    host.ask("patches.restore")
    assert (host.packages, host.read("etc/dnf/plugins/versionlock.list")) == (found, own)


@pytest.mark.parametrize(
    ("names", "before", "cause"),
    [
        (["probe-2"], [], "no way back, since dnf cannot download probe 1-1"),
        (["tool-2"], ["tool-1"], "back as they were found"),
        (["usurper-1"], [], "would remove tool"),
    ],
)
def test_what_cannot_be_done_or_undone_changes_nothing(host, rpms, names, before, cause):
    found = host.packages
    assert cause in reach(host, {"fix": entry(rpms, *names, before=before)}, "fix")["msg"]
    assert host.packages == found


def test_a_kernel_is_installed_beside_the_hosts_own_and_booted_only_once(host, rpms):
    found, catalogue = host.packages, {"new": entry(rpms, "kernel-2")}
    reach(host, catalogue, "new")
    assert host.booted["release"] == catalogue["new"].kernel == "5.14.0-2.el9.x86_64"
    assert "panic=5" in host.booted["arguments"]
    host.reboot()  # As after a panic.
    assert (host.booted["release"], host.booted["arguments"]) == (OWN, "root=/dev/vda ro")
    assert "fell back" in host.ask("booted", kernel=catalogue["new"].kernel)["msg"]
    reach(host, catalogue)
    assert host.booted["release"] == OWN
    host.ask("patches.restore")
    host.ask("restore")
    assert (host.packages, [each["id"] for each in Grubby(host.root).entries()]) == (found, [f"id-{OWN}"])


def test_an_arms_arguments_never_reach_the_next_arm_or_the_default(host):
    host.write("boot/grub2/grubenv", "")
    for arguments in (["pti=off"], ["mds=off"], []):
        host.ask("switch", kernel_arguments=arguments)
        assert host.booted["arguments"].split() == ["root=/dev/vda", "ro", *arguments]
        assert Grubby(host.root).default()["id"] == f"id-{OWN}"
    assert [host.ask("restore")["changed"] for _ in range(2)] == [True, False]


def test_acceptance_names_what_the_host_lacks(host, rpms, tmp_path):
    def failed():
        checks = host.ask("acceptance", switches={})["facts"]["checks"]
        return [each["assumption"] for each in checks if not each["holds"]]

    assert failed() == ["dnf can download an installed version, as the way back"]
    publish(tmp_path / "own", rpms.values(), {})
    host.follow(tmp_path / "own")
    (host.root / "etc/dnf/plugins/versionlock.conf").unlink()
    assert failed() == ["dnf has the plugin versionlock"]


def test_a_default_that_waits_for_the_next_boot_is_put_back(host, rpms):
    host.write("boot/loader/entries/id-9.conf", "title waiting\nlinux /vmlinuz-9\noptions root=/dev/vda ro\n")
    host.write("boot/grub2/grubenv", "saved_entry=id-9\n")
    reach(host, {"new": entry(rpms, "kernel-2")}, "new")
    assert Grubby(host.root).default()["id"] == f"id-{OWN}"
    host.ask("patches.restore")
    assert Grubby(host.root).environment() == {"saved_entry": "id-9", "fallback": f"id-{OWN}"}


def test_a_saved_entry_that_is_gone_stops_no_arm(host):
    host.write("boot/grub2/grubenv", "saved_entry=gone\n")
    host.ask("switch", kernel_arguments=["pti=off"])
    assert "pti=off" in host.booted["arguments"]
