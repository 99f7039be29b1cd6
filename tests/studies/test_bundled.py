import json
import re
from functools import cache

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from patchlab import inventory
from patchlab.cli import main
from patchlab.inventory import Host
from patchlab.paths import BUNDLE
from patchlab.plan.planner import make_plan
from patchlab.study.loader import load_study
from patchlab.study.schema import study_schema
from patchlab_analysis.errors import InputError
from tests.lab import plans

STUDIES = sorted((BUNDLE / "jobs" / "studies").glob("*.yml"))
PUBLISHED = ["pcper-2018", "toms-2018", "starwind-2018", "anandtech-2018"]
SCHEMA = json.loads((BUNDLE / "jobs" / "study.schema.json").read_text())


class EditorLoader(yaml.SafeLoader):
    """Editors follow YAML 1.2, in which on, off, yes and no are text."""

    def construct_switch(self, node):
        return {"true": True, "false": False}.get(node.value, node.value)


EditorLoader.add_constructor("tag:yaml.org,2002:bool", EditorLoader.construct_switch)


load_once = cache(inventory.load_inventory)


@pytest.fixture(autouse=True)
def start_ansible_once_for_each_inventory(monkeypatch):
    monkeypatch.setattr(inventory, "load_inventory", load_once)


def patchlab(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def planned(*arguments):
    return json.loads(patchlab("plan", *arguments, "--json").stdout)


def test_the_published_schema_is_current():
    assert study_schema() == SCHEMA, "python -m patchlab.study.schema > jobs/study.schema.json"


@pytest.mark.parametrize("path", [*STUDIES, BUNDLE / "jobs/starter/studies/first.yml"], ids=lambda p: p.stem)
def test_the_schema_accepts_the_study_and_not_a_stray_key(path):
    validator = jsonschema.Draft202012Validator(SCHEMA)
    document = yaml.load(path.read_text(), EditorLoader)
    validator.validate(document)
    assert not validator.is_valid(document | {"margn": 3})


def test_meltdown_linux():
    plan = planned("meltdown-linux")
    assert [(arm["name"], arm["kernel_arguments"]) for arm in plan["arms"]] == [
        ("pti-off", ["pti=off"]),
        ("pti-on", ["pti=on"]),
    ]
    assert [(cell["id"], cell["device"], cell["workload"], cell["tool"]) for cell in plan["cells"]] == [
        (f"{device}/4k-random-read/fio", device, "4k-random-read", "fio") for device in ("ram", "nvme")
    ]
    assert all(
        {"rw=randread", "bs=4k", "runtime=2s"} < set(cell["rendered"].split()) for cell in plan["cells"]
    )
    assert (plan["looks"], plan["unrunnable"]) == ([*range(4, 25)], [])


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_study_plans_on_its_rig_and_scales_down(name):
    full, scaled = planned(name), planned(f"{name}-virtual")
    assert full["inventory"].endswith(f"{name}.yml")
    assert {claim["rig"] for claim in full["claims"]} == {name}
    assert full["unrunnable"] == scaled["unrunnable"] == []
    assert scaled["hosts"][0]["most"]["hours"] < 10 / 60
    assert (
        set() < {claim["name"] for claim in scaled["claims"]} <= {claim["name"] for claim in full["claims"]}
    )


@pytest.mark.parametrize("name", PUBLISHED)
def test_no_change_at_all_bears_out_no_published_change(name):
    claims = load_study(BUNDLE / "jobs" / "studies" / f"{name}.yml").claims
    assert [key for key, claim in claims.items() if claim.value and claim.span[0] < 0 < claim.span[1]] == []


@pytest.mark.parametrize("arguments", ["nightly", "os-vs-mitigation-virtual", "quick -i local"])
def test_the_other_studies_can_run(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "baseline.json").write_text("{}")
    assert planned(*arguments.split())["unrunnable"] == []


def test_the_factorial_study_crosses_every_level():
    arms = planned("os-vs-mitigation")["arms"]
    assert len({tuple(arm["factors"].values()) for arm in arms}) == 8
    for arm in arms:
        assert arm["factors"] == {
            "os": "windows" if arm["image"].startswith("windows") else "linux",
            "mitigation": "on" if arm["expected"]["mitigation.meltdown"] else "off",
            "tuning": arm["tuning"],
        }


def test_the_text_shows_what_is_erased_left_out_and_refused():
    output = patchlab("plan", "pcper-2018").stdout
    assert re.search(r"900p +serial REPLACE-900P +WILL BE ERASED +takes about [\d.]+ TiB of writes", output)
    assert "cannot poll for completions on Windows:\n    900p/4k-completion-polled/fio" in output
    assert re.search(r"slot 2 +serial REPLACE-SYSTEM-3 +WILL BE ERASED +receives an image", output)
    assert "pair each module" in " ".join(patchlab("plan", "anandtech-2018").stdout.split())
    assert "ioengine=" not in output
    assert "ioengine=windowsaio" in patchlab("plan", "pcper-2018", "--jobs").stdout


def test_a_mistake_exits_2_with_nothing_on_standard_output():
    result = patchlab("plan", "meltdown-linux", "-i", "local", "--json", status=2)
    assert result.stdout == ""
    assert re.fullmatch(r"error: \S+meltdown-linux.yml:\d+: arms.pti-off.mitigations: .*\n", result.stderr)


def test_init_starts_a_lab_that_plans_and_overwrites_nothing(tmp_path, monkeypatch):
    lab = tmp_path / "my lab"
    patchlab("init", str(lab))
    monkeypatch.chdir(lab)
    plan = planned("first")
    assert (plan["hosts"][0]["name"], plan["unrunnable"]) == ("this-machine", [])

    (lab / "studies" / "first.yml").write_text("mine")
    (lab / "inventories" / "first.yml").unlink()
    assert "Kept  studies/first.yml" in patchlab("init", ".").stdout
    assert (lab / "studies" / "first.yml").read_text() == "mine"
    assert (lab / "inventories" / "first.yml").is_file()
    assert "Choose a folder" in patchlab("init", "studies/first.yml", status=2).stderr


def test_spectre_v2_is_switched_on_as_distributions_ship_it(tmp_path):
    arms = {"a": {"mitigations": {"spectre_v2": "off"}}, "b": {"mitigations": {"spectre_v2": "on"}}}
    assert plans.plan(tmp_path, arms=arms).arms["b"].kernel_arguments == ["spectre_v2=auto"]


def test_fios_cpu_time_cannot_decide_on_windows(tmp_path):
    study = plans.write_study(tmp_path, workloads={"read": plans.READ | {"metric": "cpu_per_io_ns"}})
    host = Host(name="one", os="windows", disks={"scratch": {"directory": "C:\\scratch"}})
    with pytest.raises(InputError, match="cannot measure its CPU time on Windows"):
        make_plan(load_study(study), [host])
