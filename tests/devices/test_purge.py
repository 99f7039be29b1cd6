"""No emulator has ATA security or a controller that formats all namespaces, so these drives are fakes."""

import struct

import pytest

from patchlab_agent.devices import ata, block, nvme, purge
from patchlab_agent.system import HostError, RefusedError


class Hdparm:
    def __init__(self):
        self.state = {"supported"}
        self.failing = set()
        self.calls = []

    def __call__(self, *argv):
        if argv[1] == "-I":
            words = ("supported", "enabled", "locked", "frozen")
            lines = "".join(f"\t{'' if word in self.state else 'not'}\t{word}\n" for word in words)
            return f"\tEnabled\tSupported:\nSecurity: \n{lines}\t\tsupported: enhanced erase\nChecksum: ok\n"
        action = argv[3].removeprefix("--security-")
        self.calls.append(action)
        if action in self.failing:
            raise HostError("I/O error")
        if action == "set-pass":
            self.state.add("enabled")
        elif action == "unlock":
            self.state.remove("locked")
        else:
            self.state.remove("enabled")
        return ""


@pytest.fixture
def hdparm(monkeypatch):
    monkeypatch.setattr(ata, "run", fake := Hdparm())
    return fake


@pytest.fixture
def ssd(machine):
    return machine.sata("sda", "A", queue__rotational=0, queue__discard_max_bytes=4096)


def test_the_strongest_supported_purge_is_chosen(machine, hdparm, ssd):
    assert purge.choose(ssd, "purge") == "secure-erase"
    spinning = machine.sata("sdb", "B", queue__rotational=1)
    assert purge.choose(spinning, "purge", hard_drive=True) == "none"
    with pytest.raises(RefusedError, match="hard_drive: true"):
        purge.choose(spinning, "purge")
    hdparm.state.clear()
    assert purge.choose(ssd, "purge") == "discard"
    for step in ("secure-erase", "nvme-format"):
        with pytest.raises(RefusedError, match=f"does not support {step}"):
            purge.choose(ssd, step)


def test_each_purge_of_a_device_reaches_both_its_drives(machine, hdparm, ssd):
    spinning = machine.sata("sdb", "B", queue__rotational=1)
    spec = {"steps": ["purge", "sequential-fill", "secure-erase"], "drives": [{"hard_drive": True}, {}]}
    assert purge.planned(spec, [spinning, ssd]) == [
        ("purge", spinning, "none"),
        ("purge", ssd, "secure-erase"),
        ("secure-erase", spinning, "secure-erase"),
        ("secure-erase", ssd, "secure-erase"),
    ]
    with pytest.raises(RefusedError, match="hard_drive: true"):
        purge.planned(spec, [ssd, spinning])


@pytest.mark.parametrize(("state", "message"), [("frozen", "is frozen"), ("enabled", "password already")])
def test_a_blocked_erase_is_refused_untouched(tmp_path, hdparm, ssd, state, message):
    hdparm.state.add(state)
    ata.remove_our_password(ssd, tmp_path)
    with pytest.raises(RefusedError, match=message):
        purge.choose(ssd, "purge")
    assert hdparm.calls == []


def test_secure_erase(tmp_path, hdparm, ssd):
    purge.apply(ssd, "secure-erase", tmp_path / "state")
    assert (hdparm.calls, list((tmp_path / "state").iterdir())) == (["set-pass", "erase"], [])


def test_a_failed_erase_leaves_no_password(tmp_path, hdparm, ssd):
    hdparm.failing = {"erase"}
    with pytest.raises(HostError, match="I/O error"):
        ata.erase(ssd, tmp_path)
    assert hdparm.state == {"supported"}


def test_a_password_that_outlived_a_power_cut_is_removed_at_the_next_boot(tmp_path, hdparm, ssd):
    hdparm.failing = {"erase", "disable"}
    with pytest.raises(RefusedError, match="may still have the ATA password 'patchlab'"):
        ata.erase(ssd, tmp_path)
    hdparm.failing = set()
    hdparm.state.add("locked")
    ata.remove_our_password(ssd, tmp_path)
    assert hdparm.state == {"supported"}


def controller(monkeypatch, *, attributes, most, active, allocated=None):
    identity = bytearray(4096)
    identity[256] = 0x2 | (0x8 if allocated else 0)
    struct.pack_into("<I4xB", identity, 516, most, attributes)
    lists = {0x02: active, 0x10: allocated or []}
    replies = {key: struct.pack(f"<{len(ids)}I", *ids).ljust(4096, b"\0") for key, ids in lists.items()}
    monkeypatch.setattr(nvme, "_ask", lambda drive, opcode, kind: {0x01: identity, **replies}[kind])
    monkeypatch.setattr(nvme, "run", lambda *argv: commands.append(argv))
    commands = []
    return commands


@pytest.mark.parametrize(
    "shape",
    [
        {"attributes": 0, "most": 8, "active": [1, 2]},
        {"attributes": 4, "most": 8, "active": [1, 2]},
        {"attributes": 3, "most": 8, "active": [2], "allocated": [2]},
    ],
)
def test_a_format_names_its_namespace(tmp_path, machine, monkeypatch, shape):
    commands = controller(monkeypatch, **shape)
    drive = machine.nvme("nvme0n2", "N")
    purge.apply(drive, purge.choose(drive, "purge"), tmp_path)
    assert commands == [("nvme", "format", drive.path, "--namespace-id=2", "--ses=1", "--force")]


@pytest.mark.parametrize(
    "shape",
    [
        {"attributes": 1, "most": 8, "active": [1, 2]},
        {"attributes": 2, "most": 8, "active": [1, 2]},
        {"attributes": 1, "most": 8, "active": [2], "allocated": [1, 2]},
    ],
)
def test_a_format_that_would_reach_other_namespaces_is_refused(machine, monkeypatch, shape):
    controller(monkeypatch, **shape)
    with pytest.raises(RefusedError, match="other namespaces too"):
        purge.choose(machine.nvme("nvme0n2", "N"), "purge")


def test_a_controller_that_does_not_answer_is_not_formatted(machine):
    drive = machine.nvme("nvme0n1", "N")
    with pytest.raises(RefusedError, match="does not say what a format would erase"):
        purge.choose(drive, "purge")
    assert block.health(drive) == {}


def test_nvme_health_and_throttling(machine, monkeypatch):
    log = bytearray(512)
    log[1:3], log[5], log[48] = (313).to_bytes(2, "little"), 7, 2
    monkeypatch.setattr(nvme, "_ask", lambda *_, **__: bytes(log))
    drive = machine.nvme("nvme0n1", "N")
    before = block.health(drive)
    assert (before["temperature_c"], before["wear_percent"], before["bytes_written"]) == (40, 7, 1_024_000)
    throttled = []
    for offset in (1, 0, 192, 196, 216, 220, 224, 228):
        log[offset] += 2
        throttled.append(block.throttled(before, block.health(drive)))
        log[offset] -= 2
    assert throttled == [False] + [True] * 7


def test_ata_health():
    table = [
        {"name": "Wear_Leveling_Count", "value": 97, "raw": {"value": 55}},
        {"name": "Thermal_Throttle", "value": 100, "raw": {"value": 256}},
    ]
    report = {"temperature": {"current": 31}, "ata_smart_attributes": {"table": table}}
    assert ata.parse_health(report) == {"temperature_c": 31, "wear_percent": 3, "throttle_status": 256}
