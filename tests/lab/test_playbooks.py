import json
import os
import re
import subprocess
import sys
import threading
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from patchlab import paths
from patchlab.playbooks import PLAYBOOKS, environment, play
from patchlab.private import for_operator
from patchlab_analysis.records.folder import Archive
from tests.lab.plans import write_study
from tests.lab.runs import inventory_of, processes_naming, wait_for

pytestmark = pytest.mark.slow

LOCAL = paths.inventories()["local"]
NOT_FOR_TEST_HOSTS = {"boot-server.yml", "jenkins.yml", "peer.yml"}


@pytest.mark.parametrize(
    ("playbook", "variables", "failure"),
    [
        ("provision.yml", {}, None),
        ("provision.yml", {"provision_packages": ["no-such-tool"]}, "Install no-such-tool on this host"),
        ("boot.yml", {"proof_expected": {"os.family": "linux"}}, None),
        ("boot.yml", {"proof_expected": {"os.family": "windows"}}, "The host does not show"),
        ("release.yml", {}, None),
    ],
)
def test_a_playbook_runs_under_plain_ansible(playbook, variables, failure):
    command = ["ansible-playbook", "-i", LOCAL, PLAYBOOKS / playbook, "-e", json.dumps(variables)]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == (2 if failure else 0), done.stdout + done.stderr
    assert (failure or "changed=0") in done.stdout


@pytest.mark.parametrize("playbook", sorted({f.name for f in PLAYBOOKS.glob("*.yml")} - NOT_FOR_TEST_HOSTS))
def test_no_playbook_takes_an_inventory_without_test_hosts(playbook, tmp_path):
    (tmp_path / "lab.ini").write_text("[web]\nwww ansible_connection=local patchlab_managed=false\n")
    command = ["ansible-playbook", "-i", tmp_path / "lab.ini", PLAYBOOKS / playbook, "--check"]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert (bool(done.returncode), "TASK" in done.stdout) == (True, False)
    assert "`[test_hosts]`" in done.stderr


@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_each_end_of_ansibles_range_runs_alike_forked_and_plain(tool, tmp_path, end):
    python = sys.executable if end == "oldest" else tool("ansible-newest") / "bin" / "python"
    top, study, runs = paths.BUNDLE, write_study(tmp_path, rounds=1), []
    for plain in ("", "1"):
        archive = Archive(tmp_path / f"run{plain}")
        command = [python, "-m", "patchlab", "run", study, "-i", LOCAL, "--seed=1", "--out", archive.root]
        settings = {"PYTHONPATH": f"{top}:{top / 'analysis'}", "PATCHLAB_PLAIN_ANSIBLE": plain}
        subprocess.run(command, env=os.environ | settings, stdin=subprocess.DEVNULL, check=True)
        files = {file.relative_to(archive.root) for file in archive.root.rglob("*")}
        boots = [(boot.arm, boot.status, sorted(boot.after)) for boot in archive.boots()]
        runs.append((files, boots, re.sub(r"(?m)^\S+Z ", "", (archive.data / "run.log").read_text())))
    assert runs[0] == runs[1]
    assert [status for _, status, _ in boots] == ["measured"] * 2

    needs = map(Requirement, tomllib.loads((top / "pyproject.toml").read_text())["project"]["dependencies"])
    [allowed] = [each.specifier for each in needs if each.name == "ansible-core"]
    tested = Version(archive.run().versions["ansible-core"])
    beyond = (
        f"{tested.major}.{tested.minor - 1}.99" if end == "oldest" else f"{tested.major}.{tested.minor + 1}"
    )
    assert tested in allowed
    # A developer's newer Python has a newer Ansible. The oldest comes with the Python that CI uses.
    assert beyond not in allowed or (end == "oldest" and sys.version_info >= (3, 12))


@pytest.fixture(params=["", "1"], ids=["forked", "plain"])
def played(request, tmp_path, monkeypatch):
    """Plays some tasks on this machine, and gives the failure and the log."""
    monkeypatch.setenv("PATCHLAB_PLAIN_ANSIBLE", request.param)

    def run(*tasks, stop=None, inventory=LOCAL):
        playbook, log = tmp_path / "play.yml", []
        playbook.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}], indent=1))
        return play(str(playbook), inventory, "local", {}, stop, log=log.append), "".join(log)

    return run


def failing_ssh(folder, name, said, **variables):
    """An inventory of one host, whose power command leaves the file `cut`."""
    ssh = folder / "ssh"
    ssh.write_text(f"#!/bin/sh\necho '{said}' >&2\nexit 255\n")
    ssh.chmod(0o755)
    host = {"ansible_ssh_executable": str(ssh), "patchlab_power": "command", "power_on_command": ["true"]}
    return inventory_of(
        folder, {name: host | {"power_off_command": ["touch", str(folder / "cut")]} | variables}
    )


@pytest.mark.parametrize(
    ("name", "address", "said", "answers"),
    [
        ("password-vault", None, "ssh: connect to host password-vault port 22: No route to host", False),
        ("one", "Certificates.lab", "ssh: connect to host certificates.lab port 22: No route to host", False),
        ("e", None, "root@e: Permission denied (publickey).", True),
        ("host", None, "Host key verification failed.", True),
    ],
)
def test_a_hosts_name_does_not_decide_whether_it_answers(tmp_path, name, address, said, answers):
    inventory = failing_ssh(tmp_path, name, said, ansible_host=address or name)
    failure = play("preflight.yml", inventory, name, {})
    assert (failure.locked_out, failure.unreachable) == (answers, not answers)


@pytest.mark.parametrize(
    ("said", "is_cut"),
    [
        ("ssh: connect to host password-vault port 22: No route to host", True),
        ("ssh: connect to host password-vault port 22: Connection timed out", True),
        ("ssh: connect to host password-vault port 22: Connection refused", True),
        ("Connection timed out during banner exchange", True),
        ("root@password-vault: Permission denied (publickey).", False),
        ("Idle sessions are timed out.\nroot@password-vault: Permission denied (publickey).", False),
        ("debug1: connect to address ::1: Network is unreachable\nHost key verification failed.", False),
        ("Idle sessions are timed out.\nReceived disconnect: Too many authentication failures", False),
        ("ssh: Could not resolve hostname password-vault: Name or service not known", False),
        ("command-line: line 0: Bad configuration option: serveraliveintervall", False),
    ],
)
def test_by_hand_the_power_is_cut_only_of_a_host_that_is_silent(tmp_path, said, is_cut):
    inventory = failing_ssh(tmp_path, "password-vault", said)
    failure = play("power.yml", inventory, "password-vault", {"power_state": "off"})
    assert (failure is None, (tmp_path / "cut").exists()) == (is_cut, is_cut)


def test_private_role_variables_are_named_as_the_cause(monkeypatch):
    monkeypatch.setenv("ANSIBLE_PRIVATE_ROLE_VARS", "true")
    assert "`private_role_vars`" in play("preflight.yml", LOCAL, "local", {}).message


def test_the_log_keeps_a_long_failure_whole(played):
    failure, log = played(
        {"name": "Try", "raw": "false", "ignore_errors": True},
        {"name": "Count", "raw": "seq {{ item }}; exit 3", "loop": [9000]},
    )
    assert log.startswith("ignored: Try\n")
    assert "failed: Count\n" in log
    assert "\n".join(map(str, range(1, 9001))) in log
    assert not failure.of_controller

    failure, log = played({"fail": {"msg": "first{{ '.' * 9000 }}last"}})
    assert f"first{'.' * 9000}last" in log
    assert re.fullmatch(r"first.{1,2100}last", failure.reason)


def test_ansibles_own_failure_is_logged_without_the_lines_that_it_quotes(played, tmp_path):
    failure, log = played({"no_such_module": {"password": "canary"}})
    assert failure.of_controller
    assert str(tmp_path) in failure.message
    assert "no_such_module" in log
    assert [text for text in (str(tmp_path), "canary") if text in log + failure.reason] == []


@pytest.mark.parametrize(("action", "seconds"), [("patchlab_batch", 0.1), ("raw", 0.005)])
def test_polling_slows_for_the_measuring_action_whatever_the_tasks_name(action, seconds):
    script = f"""
from types import SimpleNamespace
from patchlab.playbooks.callbacks.patchlab_events import CallbackModule, constants
task = SimpleNamespace(action={action!r}, get_ds=lambda: {{"name": "Measure"}})
CallbackModule().v2_playbook_on_task_start(task)
assert constants.DEFAULT_INTERNAL_POLL_INTERVAL == {seconds}
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert "patchlab_batch:" in (PLAYBOOKS / "roles" / "measure" / "tasks" / "main.yml").read_text()


def test_a_cancelled_playbook_leaves_no_worker(played, tmp_path):
    started, stop = tmp_path / "started", threading.Event()
    task = {"ansible.builtin.raw": f"touch {started}; sleep 600; echo {tmp_path}"}
    threading.Thread(target=lambda: (wait_for(started.exists), stop.set()), daemon=True).start()
    assert played(task, stop=stop)[0]
    wait_for(lambda: not processes_naming(str(tmp_path)), seconds=30)


def lab_with(folder, variables, **others):
    hosts = {"local": {"ansible_connection": "local"} | variables} | others
    (folder / "lab.json").write_text(json.dumps({"test_hosts": {"hosts": hosts}}))
    return folder / "lab.json"


def assert_hidden(failure, log):
    assert re.findall("k9z", failure.message + failure.reason + log, re.IGNORECASE) == [], log


def test_a_secret_is_hidden_however_it_is_quoted(played, tmp_path):
    own = {"a": "k9z\\k9z", "b": "k9z'k9z", "c": "k9z\u00e9/k9z", "d": "k9z\n", "url": "ftp://u:k9z%21k9z@h"}
    forms = [f"{{{{ {name} | {form} }}}}" for name in "abc" for form in ("to_json", "quote", "urlencode")]
    said = ["{{ a }}", '"{{ b }}"', "{{ d | trim }}", "{{ url | urlsplit('password') | urldecode }}"]
    for message in (" ".join(forms), said):
        failure, log = played({"fail": {"msg": message}}, inventory=lab_with(tmp_path, own))
        assert "<a>" in log
        assert_hidden(failure, log)


@pytest.mark.parametrize("password", ["X{{k9zA}}7", "X{{ k9zA }}7", "X{{k9zA k9zB"])
def test_a_secret_is_hidden_that_looks_like_a_template(played, tmp_path, password):
    failure, log = played({"fail": {"msg": "{{ login }}"}}, inventory=lab_with(tmp_path, {"login": password}))
    assert "<login>" in log
    assert_hidden(failure, log)


def test_a_secret_is_hidden_wherever_the_lab_keeps_it(played, tmp_path, monkeypatch):
    (tmp_path / "key").write_text("of the vault")
    monkeypatch.setenv("ANSIBLE_VAULT_PASSWORD_FILE", str(tmp_path / "key"))
    (tmp_path / "host_vars").mkdir()
    for file, name in (("host_vars/monitor.yml", "token"), ("included.yml", "loaded")):
        encrypt = ["ansible-vault", "encrypt_string", f"k9z-{name}", "--name", name]
        done = subprocess.run(
            encrypt, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
        (tmp_path / file).write_bytes(done.stdout)
    own = {"logins": {"pdu": "k9z-beside", "switch": "{{ defined_elsewhere }}"}}
    failure, log = played(
        {"include_vars": "included.yml"},
        {"fail": {"msg": "{{ logins.pdu }} {{ hostvars.monitor.token }} {{ loaded }}"}},
        inventory=lab_with(tmp_path, own, monitor=None),
    )
    assert failure.message == failure.reason == "<logins> <token> <loaded>"
    assert_hidden(failure, log)


def test_a_secret_is_hidden_that_replaces_a_placeholder_or_follows_the_word_tag(played, tmp_path):
    (tmp_path / "defaults.yml").write_text("token: placeholder\n")
    (tmp_path / "own.yml").write_text("token: k9z-token\npassword: k9z k9z k9z\n")
    failure, log = played(
        {"include_vars": "defaults.yml"},
        {"include_vars": "own.yml"},
        {"fail": {"msg": "{{ token }} has no tag '{{ password }}'"}},
        inventory=lab_with(tmp_path, {"password": "placeholder"}),
    )
    assert failure.message.startswith("<token> has no tag")
    assert_hidden(failure, log)


@pytest.mark.parametrize("public", [False, True])
def test_a_roles_secret_is_hidden_wherever_it_comes_up(played, tmp_path, public):
    (role := tmp_path / "roles" / "pause").mkdir(parents=True)
    tasks = [
        {"fail": {"msg": "{{ token }}"}, "ignore_errors": True},
        {"set_fact": {"kept": "{{ token | reverse }}"}},
    ]
    for folder, content in (("vars", {"token": "k9z-z9k-role"}), ("tasks", tasks)):
        (role / folder).mkdir()
        (role / folder / "main.yml").write_text(json.dumps(content))
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars" / "localhost.yml").write_text("key: k9z-local\n")
    failure, log = played(
        {"include_role": {"name": "pause", "public": public}},
        {"fail": {"msg": "{{ kept }} {{ hostvars.localhost.key }} {{ login.split(':')[1] }}"}},
        inventory=lab_with(tmp_path, {"token": "placeholder", "login": "admin:k9z-half"}),
    )
    assert (failure.reason, "msg: <token>" in log) == ("<kept> <key> <login>", True)
    assert_hidden(failure, log)


def test_a_password_is_hidden_in_a_command_with_a_full_path(played, tmp_path):
    lab = lab_with(tmp_path, {"pause": "/opt/monitor --login admin:k9z-half"})
    failure, log = played({"fail": {"msg": "wrong: {{ pause.split(':')[1] }}"}}, inventory=lab)
    assert failure.reason == "wrong: <pause>"
    assert_hidden(failure, log)


@pytest.mark.parametrize("password", ["k9z-secret", "/k9z-secret"])
def test_a_variables_value_and_not_its_name_shows_a_list_of_folders(monkeypatch, password):
    monkeypatch.setenv("BACKUP_PATH", f"lab/backup:{password}@nas:/srv")
    monkeypatch.setenv("XDG_DATA_DIRS", "/usr/local/share:/usr/share")
    assert for_operator(f"{password} in /usr/share/a", {}) == "<BACKUP_PATH> in /usr/share/a"


@pytest.mark.parametrize("first", ["", "~/bin:"])
def test_the_folders_of_a_path_are_no_secret(played, monkeypatch, first):
    monkeypatch.setenv("PATH", first + os.environ["PATH"])
    failure, _ = played({"fail": {"msg": "/usr/bin/fio: not found"}})
    assert failure.message == failure.reason == "/usr/bin/fio: not found"


def test_a_secret_that_another_host_looks_up_is_hidden_and_no_other_lookup_runs(played, tmp_path):
    (tmp_path / "token").write_text("k9z-fetched")
    monitor = {
        "folder": str(tmp_path),
        "token": "{{ lookup('file', folder ~ '/token') }}",
        "unused": "{{ lookup('password', folder ~ '/made') }}",
    }
    task = {"fail": {"msg": "{{ hostvars.monitor.token }}"}}
    failure, log = played(task, inventory=lab_with(tmp_path, {}, monitor=monitor))
    assert_hidden(failure, log)
    assert (failure.message, (tmp_path / "made").exists()) == ("<token>", False)


def test_a_password_that_yaml_takes_for_a_tag_is_not_logged(played, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars" / "all.yml").write_text("password: !k9z-unquoted\n")
    failure, log = played({"raw": "true"}, inventory=lab_with(tmp_path, {}))
    assert "YAML" in failure.message
    assert_hidden(failure, log)


def test_a_cancelled_playbook_does_not_log_its_commands(played, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_VERBOSITY", "3")
    started, stop = tmp_path / "started", threading.Event()
    task = {"raw": f"echo {{{{ token }}}}; sleep 1; touch {started}; sleep 600"}
    threading.Thread(target=lambda: (wait_for(started.exists), stop.set()), daemon=True).start()
    assert_hidden(*played(task, stop=stop, inventory=lab_with(tmp_path, {"token": "k9z-token"})))
