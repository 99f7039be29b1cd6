import json
import os
import shutil

import pytest

from patchlab_agent import idle, noise, tuning
from patchlab_agent.system import HostError
from tests.bios.linux import CPU

QUIET = dict.fromkeys(["turbo", "idle", "swap", "irqbalance", "updates", "timers"], False)


def shown():
    return {name.removeprefix("tuning."): value for name, value in tuning.facts().items()}


def test_every_knob_is_set_and_put_back(linux):
    found, stock = linux.files(), shown()
    assert stock.items() >= {"governor": "powersave,schedutil", "profile": "stock"}.items()
    assert all(stock[name] for name in QUIET)

    assert [tuning.quieten(None)["changed"] for _ in range(2)] == [True, False]
    assert shown() == QUIET | {"governor": "performance", "profile": "quiet", "idle_driver": None}
    assert [linux.read(f"{CPU}/cpu1/cpuidle/state{n}/disable") for n in range(5)] == list("00011")
    assert linux.read("run/systemd/system/units") == "ssh.service"

    assert [tuning.unquieten(None)["changed"] for _ in range(2)] == [True, False]
    assert (linux.files(), shown()) == (found, stock)


@pytest.mark.parametrize("name", [b"/swap\xc2\xa0file", b"/sw\xe4p"], ids=["no-break space", "not UTF-8"])
def test_a_swap_file_comes_back_under_its_own_name(linux, monkeypatch, name):
    (linux.root / "proc/swaps").write_bytes(b"Filename Type Size Used Priority\n" + name + b" file 8 0 -2\n")
    found, calls = tuning.Swap().snapshot(), []
    linux.run("swapoff", "--all")
    monkeypatch.setattr(tuning, "run", lambda *words: calls.append([os.fsencode(word) for word in words]))
    tuning.Swap().reset(json.loads(json.dumps(found)))
    assert calls == [[b"swapon", name]]


def test_a_kept_knob_is_left_alone(linux):
    tuning.quieten(None, keep=["turbo", "updates"])
    assert (shown()["turbo"], shown()["updates"], shown()["profile"]) == (True, True, "quiet")
    assert "apt-daily.timer" in linux.read("run/systemd/system/units")


def test_a_knob_that_slips_ends_the_profile(linux):
    tuning.quieten(None)
    linux.write(f"{CPU}/intel_pstate/no_turbo", 0)
    assert shown()["profile"] == "stock"


def test_a_host_without_processor_knobs_can_be_quiet(linux):
    shutil.rmtree(linux.root / CPU)
    tuning.quieten(None)
    assert [shown()[name] for name in ("governor", "turbo", "idle", "profile")] == [None, None, None, "quiet"]


def test_turbo_is_held_down_where_amd_pstate_has_no_switch(linux):
    (linux.root / CPU / "intel_pstate/no_turbo").unlink()
    files = {"cpufreq/scaling_driver": "amd-pstate-epp", "acpi_cppc/nominal_freq": 2400}
    for name, text in (files | {"cpufreq/scaling_max_freq": 3700000}).items():
        linux.write(f"{CPU}/cpu0/{name}", text)
    tuning.quieten(None, keep=[])
    assert linux.read(f"{CPU}/cpu0/cpufreq/scaling_max_freq").strip() == "2400000"


def test_a_knob_that_will_not_move_is_named_and_the_rest_is_undone(linux, monkeypatch):
    found = linux.files()
    monkeypatch.setattr(tuning.Swap, "set", lambda self: None)
    with pytest.raises(HostError, match="cannot quieten swap"):
        tuning.quieten(None)
    tuning.unquieten(None)
    assert linux.files() == found


@pytest.mark.parametrize("share", [0, 0.75])
def test_time_in_c1_is_not_deep(share, linux):
    linux.write("deep_share", share)
    seen = idle.idle(None, 2)
    assert (seen["deep_share"], seen["source"], seen["bios_version"]) == (share, "cpuidle", "0801")


@pytest.mark.parametrize(
    ("rates", "expected"),
    [({0x10: 2000, 0x3FD: 500, 0x3FE: 100}, (0.3, "residency counters")), ({0x10: 2000}, (0.5, "cpuidle"))],
)
def test_the_hardwares_counters_come_first_where_it_has_them(rates, expected, linux, monkeypatch):
    linux.write("deep_share", 0.5)
    linux.write("proc/cpuinfo", "vendor_id : GenuineIntel")
    for cpu in range(2):
        linux.write(f"dev/cpu/{cpu}/msr", "")
    monkeypatch.setattr(
        idle, "_register", lambda cpu, n: (linux.clock + 9) * rates[n] if n in rates else None
    )
    seen = idle.idle(None, 2)
    assert (seen["deep_share"], seen["source"]) == expected


@pytest.mark.parametrize(
    ("files", "smt", "turbo"),
    [
        ({}, True, True),
        ({"smt/control": "notsupported", "smt/active": 0, "intel_pstate/no_turbo": 1}, False, False),
        ({"smt/control": "off", "smt/active": 0}, None, True),
    ],
)
def test_smt_and_turbo_are_seen(files, smt, turbo, linux):
    for name, text in files.items():
        linux.write(f"{CPU}/{name}", text)
    assert (idle.idle(None, 1)["smt"], idle.idle(None, 1)["turbo"]) == (smt, turbo)


def test_a_guest_measures_nothing(linux):
    linux.write("proc/cpuinfo", "flags\t: fpu hypervisor")
    assert [idle.idle(None, 1)[name] for name in ("deep_share", "smt", "turbo")] == [None] * 3


@pytest.mark.parametrize(
    ("until", "ticks", "kibibytes", "expected"),
    [
        (0, 0, 0, {"quiet": True, "seconds": 1, "busiest": None}),
        (99, 10, 500, {"quiet": True, "seconds": 1, "cpus": 0.1, "bytes_per_s": 512000}),
        (3, 100, 0, {"quiet": True, "seconds": 5, "cpus": 0}),
        (99, 100, 0, {"quiet": False, "seconds": 11, "cpus": 1, "busiest": "in (dex) er"}),
        (99, 0, 4000, {"quiet": False, "seconds": 11, "bytes_per_s": 4096000, "busiest": None}),
    ],
)
def test_the_noise_check_waits_for_a_bounded_time(until, ticks, kibibytes, expected, linux):
    def sleep(seconds):
        linux.clock += seconds
        busy = int(min(linux.clock, until))
        waits = int(linux.clock * 100)
        linux.write("proc/stat", f"cpu {busy * ticks} 0 0 {waits} {waits} 0 0 {waits}")
        linux.write("proc/vmstat", f"pgpgin 0\npgpgout {busy * kibibytes}")
        linux.write("proc/0/stat", f"0 (in (dex) er) R {'0 ' * 10}{busy * ticks} 0 0")
        linux.write("proc/00/stat", f"0 (old) S {'0 ' * 10}99999 0 0")

    linux.sleep = sleep
    facts = noise.noise(None, cpus=0.15, bytes_per_s=1000000, window=1, timeout=10)["facts"]
    assert {name: facts[f"boot.noise.{name}"] for name in expected} == expected
