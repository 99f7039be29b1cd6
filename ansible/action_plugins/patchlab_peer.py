import json
from pathlib import Path
from typing import Any

from ansible.plugins.loader import action_loader


class ActionModule(action_loader.get("patchlab_action", class_only=True)):  # type: ignore[misc]
    def perform(self, given: dict[str, Any]) -> Any:
        batch = json.loads(Path(given["file"]).read_bytes())
        jobs = {each["folder"]: each["job"] for each in batch["jobs"] if "server" in each["job"]}
        if self._task.check_mode:
            return {"changed": True, "diff": {"before": {"jobs": []}, "after": {"jobs": list(jobs)}}}
        return self.call("serve", given, run=batch["run"], host=self.host, peer=batch["peer"], jobs=jobs)
