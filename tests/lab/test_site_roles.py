"""A lab's own roles, in whole runs on this machine."""

import json
import signal
import subprocess
import sys
import time

import pytest
import yaml

from patchlab.inventory import Host, load_inventory
from patchlab.playbooks import Failure, play
from patchlab.run.host_runner import HostRunner
from patchlab.run.inputs import _roles
from patchlab_analysis.errors import InputError
from patchlab_analysis.records.folder import Archive
from tests.lab import plans
from tests.lab.plans import write_study
from tests.lab.runs import files, inventory_of

pytestmark = pytest.mark.slow

MOMENTS = ["before_provision", "after_provision", "before_boot", "before_measuring", "after_measuring"]


@pytest.fixture(autouse=True)
def _in_the_lab_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def role(folder, name, command):
    file = folder / "roles" / name / "tasks" / "main.yml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(yaml.safe_dump([{"name": f"Do {name}", "ansible.builtin.raw": command}]))
    return file


def lab(folder, roles, command="true"):
    host = {"ansible_connection": "local", "patchlab_managed": False, "patchlab_roles": roles}
    job = {
        "kind": "command",
        "command": f"{command}; echo is 5",
        "figure": {"regex": r"is (\d)"},
    }
    study = write_study(folder, devices={}, workloads={"job": job}, rounds=1)
    return study, "-i", inventory_of(folder, {"me": host})


def test_roles_run_around_the_measuring_and_are_recorded(patchlab, tmp_path):
    diary = tmp_path / "diary"
    for moment in MOMENTS:
        role(tmp_path, moment, f"echo {moment} >>{diary} # canary")
    given = lab(tmp_path, {m: [m] for m in MOMENTS}, f"echo begun >>{diary}; sleep 1; echo ended >>{diary}")
    said = patchlab("run", *given, "--out", "run", "-v").stderr

    boot = ["before_boot", "before_measuring", "begun", "ended", "after_measuring"]
    assert diary.read_text().split() == MOMENTS[:2] + 2 * boot
    log = (tmp_path / "run" / "data" / "run.log").read_text()
    assert log.count("me: changed: Do after_measuring\n") == 2
    assert set(log.splitlines()) <= set(said.splitlines())
    hashes = json.loads((tmp_path / "run" / "data" / "inputs" / "roles.json").read_text())
    assert (sorted(hashes), len(set(hashes.values()))) == (sorted(MOMENTS), 5)
    assert [file for file, content in files(tmp_path / "run").items() if b"canary" in content] == []
    patchlab("verify", "run")

    lab(tmp_path, {})
    diary.unlink()
    said = patchlab("reproduce", "run", "-i", "lab.yml", "--yes").stdout
    assert f'the lab\'s own roles: before_boot: "{hashes["before_boot"]}" there' in " ".join(said.split())
    assert set(diary.read_text().split()) == {"begun", "ended"}


def test_a_run_goes_on_only_with_the_same_roles_and_keeps_its_log(patchlab, tmp_path):
    archive, file = Archive(tmp_path / "run"), tmp_path / "roles" / "edit" / "tasks" / "main.yml"
    text = role(
        tmp_path, "edit", f"[ -e done ] || echo >>{file}".replace("done", f"{tmp_path}/done")
    ).read_text()
    given = lab(tmp_path, {"after_measuring": ["edit"]})
    said = patchlab("run", *given, "--out", "run", status=1).stderr
    assert "set aside: roles/edit has changed since the run began" in said
    assert "Do edit" not in said
    assert len(archive.boots()) == 1
    log = (archive.data / "run.log").read_text()

    assert "roles/edit has changed" in patchlab("run", "--resume", "run", status=2).stderr
    file.write_text(text)
    (tmp_path / "done").touch()
    patchlab("run", "--resume", "run")
    assert (archive.data / "run.log").read_text().removeprefix(log).count("Do edit") == 2  # The whole round.
    assert (archive.data / "run.log").read_text().startswith(log)


def test_a_role_that_a_listed_one_imports_may_not_change_either(patchlab, tmp_path):
    main = role(tmp_path, "site", "true")
    main.write_text("- name: Leave it unused\n  ansible.builtin.import_tasks: linux/all.yml")
    main.with_name("linux").mkdir()
    (main.with_name("linux") / "all.yml").write_text("- ansible.builtin.import_role: {name: tune}")
    main.with_name(".#main.yml").symlink_to("an editor's lock")
    main.with_name("link.yml").symlink_to("only on the host")
    main.with_name("folder.yaml").mkdir()
    role(tmp_path, "tune", f"echo >>{tmp_path}/roles/tune/tasks/main.yml")
    role(tmp_path, "unused", "true")
    said = patchlab("run", *lab(tmp_path, {"before_boot": ["site"]}), "--out", "run", status=1).stderr
    assert "roles/tune has changed since the run began" in said
    assert list(json.loads((tmp_path / "run/data/inputs/roles.json").read_text())) == ["site", "tune"]


@pytest.mark.parametrize(
    "text",
    [
        "- import_role:\r\n    name: tune\r\n",
        "- include_role: name=tune tasks_from=x",
        '- include_role:\n    name: "tune" # Why.',
        "dependencies: [other, tune]",
        "dependencies:\n  - tune\n",
        "dependencies:\n  - role: tune  # Why.",
        "dependencies: [\n  tune,\n]",
        "- import_tasks: ../../tune/tasks/main.yml",
        "- import_role:\n    name: roles/tune",
        "- import_role:\n    name: >-\n      tune",
        "- include_role:\n    name: \"{{ 'other' if fast else 'tune' }}\"",
    ],
)
def test_a_role_is_found_however_it_is_named(tmp_path, text):
    role(tmp_path, "tune", "true")
    role(tmp_path, "site", "true").write_bytes(text.encode())
    assert list(_roles([Host(name="me", roles={"before_boot": ["site"]})])) == ["site", "tune"]


def test_a_module_is_not_taken_for_the_role_of_its_name(tmp_path):
    role(tmp_path, "sysctl", "true")
    role(tmp_path, "site", "true").write_text("- sysctl: {name: vm.swappiness, value: 1}")
    assert list(_roles([Host(name="me", roles={"before_boot": ["site"]})])) == ["site"]


def test_roles_follow_a_last_boot_whose_second_proof_failed(patchlab, tmp_path):
    diary, link = tmp_path / "diary", tmp_path / "link"
    for name in ("pause", "resume"):
        role(tmp_path, name, f"echo {name} >>{diary}")
        (tmp_path / name).mkdir()
    link.symlink_to(tmp_path / "pause")
    roles = {"before_measuring": ["pause"], "after_measuring": ["resume"]}
    study, *_ = lab(tmp_path, roles, f"! grep -q resume {diary} || ln -sfn resume {link}")
    arm = {"expect": {"disk.scratch.address": str(tmp_path / "pause")}}
    study.write_text(yaml.safe_dump(yaml.safe_load(study.read_text()) | {"arms": {"a": arm, "b": arm}}))
    disks = {"scratch": {"directory": str(link)}}
    host = {"ansible_connection": "local", "patchlab_managed": False, "patchlab_roles": roles}
    inventory = inventory_of(tmp_path, {"me": host | {"patchlab_disks": disks}})
    patchlab("run", study, "-i", inventory, "--out", "run", status=4)
    statuses = {boot.sequence: boot.status for boot in Archive(tmp_path / "run").boots()}
    assert statuses == {1: "measured", 2: "contradicted"}
    assert diary.read_text().split() == ["pause", "resume"] * 2


@pytest.mark.parametrize("during", ["job", "resume"])
def test_an_interrupted_run_undoes_what_came_before_measuring(patchlab, tmp_path, during):
    diary, reached = tmp_path / "diary", tmp_path / "reached"
    stays = {during: f"[ -e {reached} ] || {{ touch {reached}; sleep 60; }}; "}
    for name in ("pause", "resume"):
        role(tmp_path, name, f"{stays.get(name, '')}echo {name} >>{diary}")
    roles = {"before_measuring": ["pause"], "after_measuring": ["resume"]}
    given = lab(tmp_path, roles, f"{stays.get('job', '')}true")
    with subprocess.Popen([sys.executable, "-m", "patchlab", "run", *given, "--out", "run"]) as run:
        while run.poll() is None and not reached.exists():
            time.sleep(0.1)
        run.send_signal(signal.SIGINT)
    assert diary.read_text().split() == ["pause", "resume"]
    patchlab("run", "--resume", "run", "--finish", status=4)
    assert diary.read_text().split() == ["pause", "resume"]


@pytest.mark.parametrize("tasks", ["- ansible.builtin.fail:", "- no_such_module:"])
def test_a_role_that_fails_at_the_end_is_told_and_does_not_stop_the_release(patchlab, tmp_path, tasks):
    role(tmp_path, "broken", "true").write_text(tasks)
    given = lab(tmp_path, {"before_measuring": ["broken"], "after_measuring": ["broken"]})
    said = patchlab("run", *given, "--out", "run", status=1).stderr
    assert said.count("me: its roles of after_measuring did not finish") == 1
    assert "not released" not in said
    assert "playbook release.yml" in (tmp_path / "run" / "data" / "run.log").read_text()


def test_a_failure_after_measuring_is_told_and_costs_no_boot(patchlab, tmp_path):
    role(tmp_path, "broken", "echo out of order; exit 1")
    said = patchlab("run", *lab(tmp_path, {"after_measuring": ["broken"]}), "--out", "run").stderr
    assert said.count("me: after the second proof: ") == 2
    assert [boot.status for boot in Archive(tmp_path / "run").boots()] == ["measured"] * 2
    assert "out of order" in (tmp_path / "run" / "data" / "run.log").read_text()


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"before_boot": ["absent"]}, r"there is no .*roles/absent/tasks/main.yml"),
        ({"before_boot": ["power"]}, "patchlab has a role power of its own"),
        ({"before_boot": ["../mine"]}, "should match pattern"),
        ({"before_boots": ["mine"]}, "before_boot"),
        ({"before_boot": "mine"}, "list"),
    ],
)
def test_a_mistake_in_the_list_names_its_line(tmp_path, roles, message):
    role(tmp_path, "mine", "true")
    with pytest.raises(InputError, match=rf"lab.yml:\d+: .*{message}"):
        load_inventory(str(lab(tmp_path, roles)[-1]))


def test_roles_that_cannot_follow_a_boot_on_a_host_without_an_install_fail(tmp_path):
    role(tmp_path, "resume", "true")
    host = {"ansible_connection": "local", "patchlab_power": "command", "patchlab_mac": "52:54:00:00:00:01"}
    host |= {"patchlab_slots": [{"serial": "A1", "erasable": True}], "boot_server_folder": str(tmp_path)}
    inventory = inventory_of(tmp_path, {"new": host | {"patchlab_roles": {"after_measuring": ["resume"]}}})
    assert "no whole install" in play("cut_short.yml", inventory, "new", {}).message


@pytest.mark.parametrize("why", ["unreachable", "refused"])
def test_roles_that_cannot_follow_a_boot_on_a_lost_host_are_told(tmp_path, monkeypatch, why):
    played, warnings = [], []

    def fail(runner, playbook, given, stop):
        played.append(playbook)
        return Failure("gone", **{why: True})

    monkeypatch.setattr(HostRunner, "_play", fail)
    monkeypatch.setattr(HostRunner, "_skipped_roles", True)
    HostRunner(Archive(tmp_path), plans.plan(tmp_path), plans.host(), tmp_path).release(warnings.append)
    assert (played, "after_measuring did not finish: gone" in warnings[0]) == (["release.yml"], True)
