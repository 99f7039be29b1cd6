from typing import Any

from ansible.plugins.loader import action_loader


class ActionModule(action_loader.get("patchlab_action", class_only=True)):  # type: ignore[misc]
    def perform(self, given: dict[str, Any]) -> Any:
        result = self.call("inspect", given, privileged=self.transport.managed)
        if problems := result.get("problems"):
            result |= {"failed": True, "refused": True, "msg": "\n".join(problems)}
        return result | {"ansible_facts": {"preflight_notes": result.get("notes", [])}}
