"""Packages that need each other, and so can only be installed together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping


def rings(names: Iterable[str], needs: Mapping[str, set[str]]) -> dict[frozenset[str], list[str]]:
    """By all that they reach. What a ring needs reaches fewer, so sorting by size puts that first."""
    found = defaultdict(list)
    for name in names:
        reached = {name}
        while more := {other for each in reached for other in needs.get(each, ())} - reached:
            reached |= more
        found[frozenset(reached)].append(name)
    return found
