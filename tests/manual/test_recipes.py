"""The additions that docs/architecture.md shows, in a lab folder."""

from pathlib import Path

import pytest
from patchlab_bios import vendors

from patchlab import image
from patchlab.patches import catalogue
from patchlab.plan.planner import make_plan
from patchlab.study.loader import load_study
from tests.manual.pages import DOCS, PAGES
from tests.studies.helpers import host


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in PAGES[DOCS / "architecture.md"].blocks:
        if block.file:
            block.save(tmp_path)


def planned(before, after):
    arms = f"arms: {{before: {before}, after: {after}}}"
    Path("study.yml").write_text(
        f"baseline: before\n{arms}\nworkloads: {{cpu: {{kind: cpu, test: syscall}}}}\n"
    )
    return make_plan(load_study(Path("study.yml")), [host(power="qemu")])


def test_an_os():
    image.find("debian-14").require_complete()
    plan = planned("{image: debian-12}", "{image: debian-14}")
    assert (plan.unrunnable, plan.arms["after"].image) == ([], "debian-14")


def test_a_patch():
    assert catalogue.load()["openssl-fix"].files[0].package == "libssl3"
    plan = planned("{}", "{patches: {applied: [no-ssbd]}}")
    assert (plan.unrunnable, plan.arms["after"].kernel_arguments) == ([], ["spec_store_bypass_disable=off"])


def test_a_bios_vendor():
    [recipe] = vendors.choose([Path("bios")], "Acme Inc.", "", dict).recipes_for({"turbo": "off"})
    current = {"PowerMode": "Auto", "CpuBoost_3D22": "Enable"}
    assert vendors.changes(
        recipe.needs | recipe.values, current, {"CpuBoost_3D22": ["Enable", "Disable"]}
    ) == {
        "PowerMode": "Custom",
        "CpuBoost_3D22": "Disable",
    }
