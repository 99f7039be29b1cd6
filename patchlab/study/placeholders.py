"""`<accepted>` and `<pending>` among an arm's patches stand for those updates of the lab folder."""

from dataclasses import replace

from patchlab.config.yaml_file import Node
from patchlab.patches import update_state
from patchlab.patches.update_state import UpdateState

WORDS = {"<accepted>": "accepted", "<pending>": "pending"}


def with_updates(study: Node, state: UpdateState | None) -> Node:
    """A study's tree with the updates' own names, which is what an archive must keep."""
    return study.changed("arms/*/patches/*", lambda names: _expanded(names, state))


def _expanded(names: Node, state: UpdateState | None) -> Node:
    items = names.value if isinstance(names.value, list) else [names]
    if not any(str(item.value) in WORDS for item in items):
        return names
    if not (state or update_state.FILE.exists()):
        cause = (
            f"<accepted> and <pending> are a lab folder's updates, and there is no {update_state.FILE} here"
        )
        raise names.mistake([], cause, "Go to the lab folder, or run `patchlab discover` first.")
    state = state or update_state.load()
    expanded: dict[str, Node] = {}
    for item in items:
        word = WORDS.get(str(item.value))
        for each in [replace(item, value=name) for name in getattr(state, word)] if word else [item]:
            expanded.setdefault(str(each.value), each)
    return replace(names, value=list(expanded.values()))
