"""Tells the controller of each task and its result, and ends the playbook when standard input closes."""

import json
import os
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import ansible.constants as constants
from ansible.errors import AnsibleError
from ansible.plugins.callback import CallbackBase
from ansible.template import Templar

from patchlab.paths import BUNDLE

# Ansible looks for a task's result a thousand times a second, which a measurement on this machine would feel.
# It has no setting for one task.
_POLL_SECONDS = {"patchlab_batch": 0.1}
_USUAL_POLL_SECONDS = 0.005


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "patchlab_events"

    inventory_variables: dict[str, Any] | None = None

    def v2_playbook_on_start(self, playbook: Any) -> None:
        threading.Thread(target=_end_with_input, daemon=True).start()
        self._tell(pid=os.getpid())

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.play, self.scope = play, play.get_variable_manager().get_vars

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        if self.inventory_variables is None:  # Later, facts and results are among them.
            self.inventory_variables = _beyond(self.scope(host=host), self.scope())

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool = False) -> None:
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = _POLL_SECONDS.get(task.action, _USUAL_POLL_SECONDS)
        # As it is written: a template in it may give a secret.
        self._tell(task=str((task.get_ds() or {}).get("name") or task.action))

    v2_playbook_on_handler_task_start = v2_playbook_on_task_start

    def v2_runner_on_ok(self, result: Any) -> None:
        notes = result.result.get("ansible_facts", {}).get("preflight_notes", [])
        self._tell(result="changed" if result.is_changed() else "ok", notes=notes)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._tell(result="skipped")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        result_is = "ignored" if ignore_errors else "failed"
        self._tell(result=result_is, said=dict(result.result), variables=self._private(result))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.v2_runner_on_failed(result, result.task.ignore_unreachable)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._tell(succeeded=not any([*stats.failures.values(), *stats.dark.values()]))

    def _private(self, result: Any) -> dict[str, Any]:
        """The lab's own variables. Only Ansible knows what its vaults and templates hold."""
        scope = self.scope(play=self.play, host=result.host, task=result.task)
        own = dict(self.inventory_variables or {})
        if not Path(result.task.get_path()).is_relative_to(BUNDLE / "ansible"):
            own |= _beyond(scope, self.scope(play=self.play, host=result.host))
        templar, values = Templar(self.play.get_loader(), scope), {}
        for name, value in own.items():
            with suppress(AnsibleError):  # Then no task could read it either.
                values[name] = templar.template(value)
        return values

    def _tell(self, **event: object) -> None:
        """The record separator sets an event apart from whatever else Ansible prints."""
        self._display.display("\x1e" + json.dumps(event, default=str), screen_only=True)


def _beyond(variables: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if name not in others}


def _end_with_input() -> None:
    """It closes when the controller cancels or dies. Ansible passes SIGTERM on to its workers."""
    with suppress(OSError):
        os.read(0, 1)
    shutil.rmtree(constants.DEFAULT_LOCAL_TMP, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
