"""The bundled study `mitigations` on an Intel and an AMD model, and raw arguments as switches."""

import json

import pytest
import yaml

from patchlab_analysis.records.folder import Archive
from tests.guest.studies import guest_inventory

pytestmark = pytest.mark.rehearsal


def results_of(archive):
    report = json.loads((archive / "data/report/report.json").read_text())
    return report["comparisons"], {each["arm"]: each["reason"] for each in report["not_applicable"]}


@pytest.mark.parametrize(
    ("cpu", "measured"),
    [
        ("Westmere", {"no-meltdown", "no-spectre-v1", "no-spectre-v2", "no-its"}),
        ("EPYC-Milan", {"no-spectre-v1", "no-spectre-v2", "no-srso"}),
    ],
)
def test_each_arm_is_measured_validly_or_is_not_applicable(patchlab, tmp_path, cpu, measured):
    inventory, out = guest_inventory(tmp_path, power_guest_cpu=cpu), tmp_path / "run"
    done = patchlab("run", "mitigations", "-i", inventory, "--rounds", 2, "--out", out)
    print(done.stderr, done.stdout)
    comparisons, inert = results_of(out)
    arms = {each["arm"] for each in comparisons}
    assert arms >= measured | {"all-off"}
    assert all(each["rounds"] == 2 and each["verdict"] != "invalid" for each in comparisons)
    assert arms | inert.keys() | {"default"} == {arm.name for arm in Archive(out).run().arms}
    booted = [boot.arm for boot in Archive(out).boots()]
    assert all(booted.count(arm) <= 1 for arm in inert)
    patchlab("verify", out)


def test_raw_arguments_are_switches_and_a_sysctl_is_proven(patchlab, tmp_path):
    arms = {
        "default": {},
        "no-its": {"kernel_arguments": ["indirect_target_selection=off"], "sysctl": {"vm.swappiness": 10}},
        "no-retbleed": {"kernel_arguments": ["retbleed=off"]},
        "no-user-kernel": {"mitigations": {"user_kernel": "off"}},  # The image's kernel is too old for it.
    }
    workloads = {"cpu": {"kind": "cpu", "test": "syscall", "runtime": "1s"}}
    study, out = tmp_path / "switches.yml", tmp_path / "run"
    study.write_text(
        yaml.safe_dump({"baseline": "default", "arms": arms, "workloads": workloads, "rounds": 1})
    )
    print(patchlab("run", study, "-i", guest_inventory(tmp_path), "--out", out).stdout)
    (comparison,), inert = results_of(out)
    assert (comparison["arm"], comparison["verdict"]) == ("no-its", "inconclusive")
    assert inert.keys() == {"no-retbleed", "no-user-kernel"}
    shown = {boot.arm: boot.after["sysctl.vm.swappiness"] for boot in Archive(out).boots()}
    assert shown == {"default": "60", "no-its": "10", "no-user-kernel": "60"}
