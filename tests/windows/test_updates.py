import pytest

from patchlab.patches import catalogue
from tests.windows import files

pytestmark = pytest.mark.slow


def install(host, cache, **applied):
    return host.finish("patches.install", cache, applied=applied)


def steps(host):
    return [
        line.removeprefix("dism ").split()[0] for line in host.log if line.startswith(("dism", "shutdown"))
    ]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("KB4056892", "windows-10-1709"),
        ("KB4056890", "windows-server-2016"),
        ("KB4074590", "windows-server-2016"),
    ],
)
def test_each_bundled_update_installs_once(windows, cache, name, image):
    host = windows(image)
    entry = catalogue.load()[name].model_dump(mode="json")
    entry["files"][0]["sha256"] = files.update(cache, name)["files"][0]["sha256"]
    assert install(host, cache, **{name: entry})["changed"]
    assert install(host, cache, **{name: entry}) == {"changed": False}
    facts = host.facts(patches={name: entry})
    assert (facts["os.build"], facts["os.ubr"]) == files.LEVELS[name] == (entry["build"], entry["ubr"])
    assert facts[f"patch.{name}"] is True
    assert steps(host) == [f"Windows10.0-{name}-x64.cab", "shutdown"]
    assert not list(host.state_folder.rglob("*.cab")) + list((host.state_folder / "files").iterdir())


def test_an_update_is_judged_by_build_and_ubr(windows, cache):
    host = windows()
    patches = {name: files.update(cache, name) for name in files.LEVELS}
    install(host, cache, KB4074590=patches["KB4074590"])
    facts = host.facts(patches=patches)
    # The older one is contained though not listed, and 16299.192 is another build's.
    assert [facts[f"patch.{name}"] for name in ("KB4056890", "KB4074590", "KB4056892")] == [True, True, False]
    assert "Get-HotFix" not in host.log


def test_a_prerequisite_goes_first_and_counts_once_replaced(windows, cache):
    host = windows()
    applied = {
        "KB4284880": files.update(cache, "KB4284880", (14393, 2312), ["stack"], needs="KB4132216"),
        "stack": files.update(cache, "KB4132216", (14393, None)),
    }
    assert install(host, cache, **applied)["changed"]
    assert steps(host) == ["Windows10.0-KB4132216-x64.cab", "Windows10.0-KB4284880-x64.cab", "shutdown"]
    with host.edit("updates") as updates:
        del updates["installed"][0]
    assert host.facts(patches=applied)["patch.stack"] is True


@pytest.mark.parametrize("code", [0, 0x800F081E - 2**32])
def test_a_bundled_servicing_stack_goes_first_and_may_be_outdated(windows, cache, code):
    host = windows("windows-server-2022")
    entry = files.update(cache, "KB5000001", (20348, 900), beside={"SSU-20348.880-x64.cab": {"exit": code}})
    assert install(host, cache, KB5000001=entry)["changed"]
    assert steps(host) == ["SSU-20348.880-x64.cab", "Windows10.0-KB5000001-x64.cab", "shutdown"]


def test_a_new_build_takes_the_msu_with_its_checkpoint_beside_it(windows, cache):
    host = windows("windows-server-2025")
    checkpoint = files.update(cache, "KB5043080", (26100, 1742))["files"][0]
    entry = files.update(
        cache, "KB5000002", (26100, 3000), msu={"wim": True, "checkpoint": checkpoint["name"]}
    )
    entry["files"].insert(0, checkpoint)
    assert install(host, cache, KB5000002=entry)["changed"]
    assert steps(host) == ["windows10.0-kb5000002-x64.msu", "shutdown"]
    assert host.read("services")["wuauserv"]["start"] == 4


def test_an_update_may_take_two_reboots_and_follow_a_pending_one(windows, cache):
    host = windows()
    host.run("Add-FakePackage $Given", files.package("KB4056890"))
    assert install(host, cache, KB4074590=files.update(cache, "KB4074590", reboots=2))["changed"]
    assert steps(host) == ["shutdown", "Windows10.0-KB4074590-x64.cab", "shutdown", "shutdown"]


@pytest.mark.parametrize(
    ("traits", "refused", "words"),
    [
        (
            {"exit": 0x80240017 - 2**32},
            True,
            "not applicable to this host's 14393.693 (DISM exited with 0x80240017)",
        ),
        ({"exit": 0x800F081E - 2**32}, True, "not applicable"),
        ({"exit": 5}, True, "access is denied"),
        ({"exit": 112}, False, "DISM exited with 0x00000070"),
        ({"needs": "KB4132216"}, True, "newer servicing stack"),
        # No exit code is believed without the UBR.
        ({"exit": 0}, True, "the host lacks it and is at 14393.693"),
        ({"exit": 2359302}, True, "the host lacks it"),
        ({"rolls_back": True}, True, "the host lacks it"),
        ({"reboots": 99}, True, "still pending after 3 reboots"),
        ({"msu": {"wim": True}}, True, "holds no update"),
    ],
)
def test_an_update_that_does_not_arrive_is_never_a_success(windows, cache, traits, refused, words):
    answer = install(windows(), cache, KB4074590=files.update(cache, "KB4074590", **traits))
    assert (answer["failed"], answer["refused"]) == (True, refused)
    assert words in answer["msg"]


def test_nothing_is_sent_or_changed_for_another_build_or_without_a_hash(windows, cache):
    host = windows()
    answer = host.call("patches.install", applied={"KB4056892": files.update(cache, "KB4056892")})
    assert answer["msg"] == "KB4056892 is for build 16299, and is not applicable to this host's 14393.693"
    unpinned = files.update(cache, "KB4074590") | {"files": [{"name": "a.msu", "sha256": None}]}
    assert (
        "a.msu has no valid SHA-256" in host.call("patches.install", applied={"KB4074590": unpinned})["msg"]
    )
    assert host.log == []


def test_a_damaged_file_is_asked_for_again(windows, cache):
    host, applied = windows(), {"KB4074590": files.update(cache, "KB4074590")}
    wanted = host.call("patches.install", applied=applied)["wants"]
    (host.state_folder / "files" / wanted["sha256"]).write_text("cut short")
    assert host.call("patches.install", applied=applied)["wants"] == wanted


def test_an_update_that_sneaks_in_shows_before_its_reboot(windows):
    host = windows()
    before = host.facts()
    host.run("Add-FakePackage $Given", files.package("KB4056890"))
    after = host.facts()
    assert {name for name in before if before[name] != after[name]} == {
        "packages.digest",
        "os.reboot_pending",
    }


def test_updates_are_withheld_again_after_windows_repairs_them(windows):
    host = windows("windows-10-1803")
    assert host.facts()["os.updates_withheld"] is False
    assert [host.call("provision")["changed"] for _ in range(2)] == [True, False]
    host.run(r"sc.exe config wuauserv start= demand; Set-FakeValue $UpdatePolicy\AU NoAutoUpdate 0")
    assert host.facts()["os.updates_withheld"] is False
    host.finish("switch")
    assert host.facts()["os.updates_withheld"] is True
    assert {host.read("services")[name]["start"] for name in ("wuauserv", "UsoSvc", "WaaSMedicSvc")} == {4}
    assert host.read("tasks")[r"\Microsoft\Windows\WindowsUpdate\Scheduled Start"] == "Disabled"


def test_the_install_of_a_call_that_was_lost_is_waited_for(windows, cache):
    host = windows()
    host.write("task-patchlab-as-system", {"results": [0x41301, 0x41301, 0]})
    assert not install(host, cache)["changed"]
    assert not list(host.folder.glob("state/task-*"))
