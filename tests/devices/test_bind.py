import pytest

from patchlab.devices.bind import bind, refuse_shared_disks
from patchlab.devices.disk import Disk
from patchlab.devices.model import Device
from patchlab_analysis.errors import InputError

GIB = 2**30
DISKS = {
    "ssd": Disk(serial="S1", erasable=True, size="100g", write_rate="1g"),
    "alias": Disk(serial="S1", erasable=True),
    "hdd": Disk(serial="H1", erasable=True, size="1t"),
    "kept": Disk(serial="K1"),
    "kept-alias": Disk(serial="K1", erasable=True),
    "scratch": Disk(directory="/var/tmp"),
}


def bound(name="ssd", written=False, **device):
    return bind(name, Device(**device), DISKS, written)


@pytest.mark.parametrize(
    ("arguments", "scope"),
    [
        ({}, "study"),
        ({"written": True}, "boot"),
        ({"cache": "hdd"}, "boot"),
        ({"written": True, "conditioning": {"scope": "round"}}, "round"),
        ({"ram": "64m", "conditioning": {"scope": "study"}}, "boot"),
        ({"name": "scratch"}, "boot"),
        ({"name": "scratch", "conditioning": {"scope": "cell"}}, "cell"),
    ],
)
def test_scope(arguments, scope):
    binding = bound(**arguments)
    assert binding.spec["scope"] == scope


@pytest.mark.parametrize(
    ("arguments", "steps"),
    [
        ({}, "sequential-fill"),
        ({"conditioning": "none"}, ""),
        ({"conditioning": "purge"}, "purge sequential-fill"),
        ({"conditioning": ["purge", "steady-state"]}, "purge sequential-fill steady-state"),
        ({"conditioning": "random-fill"}, "random-fill"),
        ({"conditioning": "none", "filesystem": "ext4"}, "sequential-fill"),
        ({"conditioning": ["purge", "fill-rest"], "filesystem": "ntfs"}, "purge sequential-fill fill-rest"),
        ({"conditioning": "purge", "ram": "64m"}, "sequential-fill"),
    ],
)
def test_nothing_is_read_before_it_is_filled(arguments, steps):
    assert bound(**arguments).spec["steps"] == steps.split()


@pytest.mark.parametrize(
    "arguments",
    [
        {"name": "kept"},
        {"name": "kept", "conditioning": "none", "written": True},
        {"name": "kept", "conditioning": "none", "filesystem": "ext4"},
        {"name": "kept", "conditioning": "none", "cache": "ssd"},
        {"name": "hdd", "conditioning": "none", "cache": "kept"},
        {"name": "kept-alias"},
    ],
)
def test_a_disk_that_is_not_erasable_is_never_written(arguments):
    with pytest.raises(InputError, match=r"'kept' \(serial K1\) is not marked `erasable: true`"):
        bound(**arguments)


def test_what_is_erased():
    assert bound("kept", conditioning="none").erases == []
    assert bound("scratch", written=True).erases == []
    assert bound("hdd", cache="ssd").erases == ["hdd", "ssd"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "nvme"}, "the host has no disk 'nvme'"),
        ({"cache": "alias"}, "its own cache"),
        ({"cache": "scratch"}, "needs two drives"),
        ({"conditioning": "fill-rest"}, "name a file system"),
        ({"file_size": "1g"}, "raw device has no test file"),
        ({"filesystem": "ext4", "file_size": "100g"}, "does not fit"),
        ({"name": "scratch", "conditioning": "fill-rest"}, "needs a whole drive"),
        ({"name": "scratch", "conditioning": "discard"}, "needs a whole drive"),
        ({"name": "scratch", "filesystem": "raw"}, "is a directory"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        bound(**arguments)


@pytest.mark.parametrize(
    "other", [{"name": "b", "disk": "ssd"}, {"name": "alias"}, {"name": "hdd", "cache": "ssd"}]
)
def test_two_devices_cannot_share_a_drive(other):
    with pytest.raises(InputError, match="both use the disk with serial S1"):
        refuse_shared_disks([bound(), bound(**other)])


def test_directories_and_namespaces_can_be_shared():
    disks = {name: Disk(serial="N", wwn=name * 16, erasable=True) for name in "ab"}
    namespaces = [bind(name, Device(), disks, written=True) for name in disks]
    assert refuse_shared_disks([*namespaces, bound("scratch"), bound("b", disk="scratch")]) is None


def test_cost_and_packages():
    steps = {"steps": ["purge", "fill-rest", "steady-state"], "round_time": "4s"}
    binding = bound(filesystem="ext4", file_size="16g", conditioning=steps)
    assert binding.size == 16 * GIB
    assert binding.conditioning_bytes == (16 + 84 + 25) * GIB
    assert binding.conditioning_seconds == 10 + 16 + 84 + 100
    assert binding.packages == ["e2fsprogs", "fio", "hdparm", "nvme-cli", "smartmontools"]
    assert bound("scratch").packages == ["fio"]
    assert bound("kept", conditioning="none").packages == ["smartmontools"]


SLOTS = [Disk(serial="SYSTEM")]


def on_windows(name="ssd", slots=SLOTS, **device):
    return bind(name, Device(**device), DISKS, False, "windows", slots)


@pytest.mark.parametrize("os", ["linux", "windows"])
def test_a_boot_slot_is_never_a_device(os):
    with pytest.raises(InputError, match=r"disk 'ssd' \(serial S1\) is a boot slot"):
        bind("ssd", Device(conditioning="none"), DISKS, False, os, [*SLOTS, Disk(serial="S1")])
    assert bind("ssd", Device(), DISKS, False, os, SLOTS).spec["slots"] == [{"serial": "SYSTEM", "wwn": None}]


def test_the_deploy_environment_purges_for_windows_before_each_boot():
    binding = on_windows(conditioning=["purge", "discard"])
    assert binding.spec["purges"] == {"ssd": "purge"}
    assert binding.spec["scope"] == "boot"
    assert (binding.obstacles, binding.packages, binding.windows_tools) == ([], [], ["fio"])


def test_windows_discards_by_itself_and_a_ram_disk_needs_no_purge():
    discarded = on_windows(slots=[], conditioning=["discard"])
    assert (discarded.spec["purges"], discarded.obstacles, discarded.spec["scope"]) == ({}, [], "study")
    ram = on_windows(slots=[], ram="64m", conditioning=["purge"])
    assert (ram.spec["purges"], ram.obstacles, ram.windows_tools) == ({}, [], ["fio", "imdisk"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"cache": "hdd"}, "no cache"),
        ({"filesystem": "ext4"}, "no ext4"),
        ({"conditioning": ["nvme-format"], "slots": []}, "no deploy environment"),
        ({"conditioning": {"steps": ["purge"], "scope": "cell"}}, "Write `scope: boot`"),
        ({"conditioning": ["purge", "secure-erase"]}, "Keep one of purge and secure-erase"),
    ],
)
def test_what_windows_cannot_do_is_an_obstacle(arguments, reason):
    (obstacle,) = on_windows(**arguments).obstacles
    assert obstacle.startswith("Device 'ssd': ")
    assert reason in obstacle
