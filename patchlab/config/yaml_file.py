"""YAML as a tree that remembers the file and line of every value.

Every scalar but null stays text, and the model gives it its type. So `off`, `no` and `1.10` are good names.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import yaml

from patchlab_analysis.errors import InputError
from patchlab_analysis.readers.text import load_text

MOST_CHARACTERS = 1024**2
MOST_VALUES = 100_000
MOST_LEVELS = 30
_CHARACTERS_IN_A_VALUE = 100
_LISTS_OF_WORDS = "kernel_arguments", "command", "setup"

Key = str | int


class MistakeError(InputError):
    """A mistake in a file, with its place, cause and remedy."""

    def __init__(self, file: Path, line: int, cause: str, suggestion: str) -> None:
        super().__init__(f"{file}:{line}: {cause.rstrip('.,')}. {suggestion}".rstrip())


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    file: Path
    line: int

    @property
    def entries(self) -> dict[str, "Node"]:
        return self.value if isinstance(self.value, dict) else {}

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def characters(self, indent: int = 0) -> int:
        """About how long it is when written out."""
        if isinstance(self.value, list):
            return sum(indent + 2 + node.characters(indent + 2) for node in self.value)
        if isinstance(self.value, dict):
            return sum(
                indent + len(key) + 2 + node.characters(indent + 2) for key, node in self.value.items()
            )
        return len(self.value or "null") + 1

    def child(self, key: Key) -> "Node | None":
        if isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            return self.value[key]
        return self.entries.get(str(key))

    def nearest(self, keys: Iterable[Key]) -> tuple["Node", list[Key]]:
        """The deepest node on the way of `keys`, and those of the keys that are in the file."""
        node, found = self, []
        for key in keys:
            if child := node.child(key):
                node = child
                found.append(key)
        return node, found

    def changed(self, place: str, change: Callable[["Node"], "Node"]) -> "Node":
        """With `change` made at every place that matches one such as `arms/*/patches`."""
        if not place:
            return change(self)
        first, _, rest = place.partition("/")
        inner = {key: node.changed(rest, change) for key, node in self.entries.items() if first in ("*", key)}
        return replace(self, value=self.entries | inner) if inner else self

    def mistake(self, keys: Iterable[Key], cause: str, suggestion: str) -> MistakeError:
        node, found = self.nearest(keys)
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in found).removeprefix(".")
        return MistakeError(node.file, node.line, f"{where}: {cause}" if where else cause, suggestion)


def read_typed(path: Path) -> str:
    """The text of a file that a person writes."""
    text = load_text(path)
    if len(text) > MOST_CHARACTERS:
        raise MistakeError(path, 1, "the file is larger than the limit of 1 MiB", "Shorten or split it.")
    return text


def read_yaml(path: Path, other_tags: tuple[str, ...] = ()) -> Node:
    text = read_typed(path)
    try:
        loader = _Loader(path, text, other_tags)
        root = loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        raise _bad_syntax(path, text, error) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise MistakeError(path, line, "YAML allows no control character", "Remove it.") from error
    return loader.build(root) if root else Node(None, path, 1)


def write_yaml(node: Node) -> str:
    return yaml.dump(node.plain(), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Loader(yaml.SafeLoader):
    """`build` expands aliases and merge keys. How large that would get is counted first, while parsing."""

    def __init__(self, path: Path, text: str, other_tags: tuple[str, ...]) -> None:
        super().__init__(text)
        self._path, self._tags = path, ("tag:yaml.org,2002:", *other_tags)
        self._values = self._depth = 0
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # The values and the levels of each collection.

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event, values_before = self.peek_event(), self._values  # type: ignore[no-untyped-call]
        opens = isinstance(event, yaml.CollectionStartEvent)
        self._count(event, values=opens, levels=opens)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if opens:
            items = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
            below = max((self._sizes[item][1] for item in items if item in self._sizes), default=0)
            self._sizes[node] = self._values - values_before, below + 1
        elif isinstance(node, yaml.ScalarNode):
            is_key = (
                isinstance(parent, yaml.MappingNode) and index is None
            )  # A short key goes with its value.
            self._count(event, values=len(node.value) // _CHARACTERS_IN_A_VALUE + (not is_key), levels=0)
        elif node in self._sizes:
            self._count(event, *self._sizes[node])
        else:
            cause = f"*{event.anchor} is inside its own anchor, so the YAML expands without end"
            raise self._mistake(event, cause, "Remove this alias.")
        return node

    def _count(self, event: yaml.Event, values: int, levels: int) -> None:
        self._values += values
        if self._values > MOST_VALUES:
            cause = f"the YAML expands to more than the limit of {MOST_VALUES:,} values"
            raise self._mistake(event, cause, "Use fewer aliases, or shorter lists.")
        if self._depth + levels > MOST_LEVELS:
            cause = f"the YAML nests deeper than the limit of {MOST_LEVELS} levels"
            raise self._mistake(event, cause, "Look for unclosed brackets, or use fewer aliases.")

    def build(self, source: yaml.Node) -> Node:
        if not source.tag.startswith(self._tags) or ":python/" in source.tag:
            raise self._mistake(source, f"the tag {source.tag} is not supported", "Quote or remove it.")
        line = source.start_mark.line + 1
        if isinstance(source, yaml.MappingNode):
            return Node(self._mapping(source), self._path, line)
        if isinstance(source, yaml.SequenceNode):
            return Node([self.build(item) for item in source.value], self._path, line)
        return Node(None if source.tag.endswith(":null") else self._text(source), self._path, line)

    def _text(self, source: yaml.Node) -> str:
        """JSON spells some characters as two escapes, which YAML leaves apart."""
        try:
            return str(source.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._mistake(source, "a \\u escape is half of a character", "Type it as it is.") from None

    def _mapping(self, source: yaml.MappingNode) -> dict[str, Node]:
        merged: list[dict[str, Node]] = []
        own: dict[str, Node] = {}
        for key, value in source.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._mistake(key, "a key must be plain text", "Quote text that starts with { or [.")
            if key.value in _LISTS_OF_WORDS and isinstance(value, yaml.SequenceNode):
                self._refuse_cut_word(value.value, key.value == "kernel_arguments")
            node = replace(self.build(value), line=key.start_mark.line + 1)
            if key.tag.endswith(":merge"):
                for part in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(part.value, dict):
                        raise self._mistake(key, "<< merges mappings only", "Write <<: *anchor.")
                    merged.append(part.value)
            elif self._text(key) in own:
                cause = f"duplicate key {key.value!r}, first given on line {own[self._text(key)].line}"
                raise self._mistake(key, cause, "Remove or rename one of them.")
            else:
                own[self._text(key)] = node
        return {key: node for part in (*reversed(merged), own) for key, node in part.items()}

    def _refuse_cut_word(self, items: list[yaml.Node], are_settings: bool) -> None:
        """In [isolcpus=0,1] YAML sees two words. A list with no space after any comma may be meant so."""
        pairs = list(pairwise(items))
        tight = [(a, b) for a, b in pairs if b.start_mark.index - a.end_mark.index == 1]
        for first, second in tight:
            is_bare = all(isinstance(each, yaml.ScalarNode) and not each.style for each in (first, second))
            if is_bare and (len(tight) < len(pairs) or (are_settings and "=" in first.value)):
                cause = f"the comma in {first.value},{second.value} makes two words of it"
                raise self._mistake(first, cause, "Quote the word, or put a space after the comma.")

    def _mistake(self, source: yaml.Node | yaml.Event, cause: str, suggestion: str) -> MistakeError:
        line = source.start_mark.line + 1 if source.start_mark else 1
        return MistakeError(self._path, line, cause, suggestion)


class _Dumper(yaml.SafeDumper):
    """Quotes only the text that would not come back as text."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeDumper.yaml_implicit_resolvers.items()
    }

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Unless it is escaped, U+0085 comes back as a space."""
        return super().represent_scalar(tag, value, '"' if "\x85" in value else style)


def _bad_syntax(path: Path, text: str, error: yaml.MarkedYAMLError) -> MistakeError:
    mark = error.problem_mark or error.context_mark
    cause = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context}, from line {error.context_mark.line + 1})"
    suggestion = "Check the indentation and brackets, and quote text that holds ': ' or starts with a symbol."
    if "'\\t'" in cause:
        suggestion = "Indent with spaces, not tabs."
    elif (position := text.find("\N{NO-BREAK SPACE}")) >= 0:
        line = text.count("\n", 0, position) + 1
        suggestion = f"Line {line} holds a no-break space, as text from a web page may: type a plain one."
    return MistakeError(path, mark.line + 1 if mark else 1, cause, suggestion)
