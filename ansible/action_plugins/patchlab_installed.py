from ansible.plugins.loader import action_loader


class ActionModule(action_loader.get("patchlab_action", class_only=True)):  # type: ignore[misc]
    actions = "packages.list"
