import json
from typing import Any

from ansible.plugins.loader import action_loader


class ActionModule(action_loader.get("patchlab_action", class_only=True)):  # type: ignore[misc]
    def perform(self, given: dict[str, Any]) -> Any:
        result = self.call("prove", given)
        if "facts" in result:
            facts = result["facts"] = given["facts"] | result["facts"]
            inert = [name.removeprefix("boot.inert.") for name in facts if name.startswith("boot.inert.")]
            excused = {f"mitigation.{name}{part}" for name in inert for part in ("", ".mode")}
            wanted = {name: value for name, value in given["expected"].items() if name not in excused}
            if missing := dict(item for item in wanted.items() if item not in facts.items()):
                result |= {"failed": True, "msg": f"The host does not show {json.dumps(missing)}"}
        return result
