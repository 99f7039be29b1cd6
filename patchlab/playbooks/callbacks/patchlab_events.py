"""Tells the controller of each task and each failure, as lines of JSON."""

import json
import re
import socket
from typing import Any

import ansible.constants as constants
from ansible.plugins.callback import CallbackBase

# Ansible looks for a task's result a thousand times a second, which a measurement on this machine would feel.
_POLL_SECONDS = {"Measure": 0.1}
_USUAL_POLL_SECONDS = 0.005
# Ansible also calls a host unreachable that answers, but does not let it in.
_TURNED_AWAY = re.compile("permission denied|host key|authenticat|password|certificate", re.IGNORECASE)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "patchlab_events"

    channel: socket.socket

    @classmethod
    def tell(cls, **event: object) -> None:
        cls.channel.sendall(json.dumps(event).encode() + b"\n")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = _POLL_SECONDS.get(task.name, _USUAL_POLL_SECONDS)
        self.tell(task=task.name)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if not ignore_errors:
            self._failed(result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        if not result.task.ignore_unreachable:
            self._failed(result)

    def _failed(self, result: Any) -> None:
        said = result.result
        message = str(said.get("msg") or f"the task '{result.task.name}' failed")
        if "timedout" in said:
            message = (
                f"the task '{result.task.name}' hung, and was ended after {said['timedout']['period']} s"
            )
        self.tell(
            failure={
                "message": message,
                "refused": bool(said.get("refused")),
                "unreachable": bool(said.get("unreachable") or said.get("lost"))
                and not _TURNED_AWAY.search(message),
            }
        )
