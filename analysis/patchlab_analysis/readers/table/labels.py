"""Columns of any name that tell one test's rows from another's, which must not pass for repeats."""

import re
from collections import Counter, defaultdict
from operator import itemgetter

from patchlab_analysis.readers.table import layout
from patchlab_analysis.readers.table.layout import Header, Subject

_OF_A_RUN = re.compile(r"status|state|result|outcome|errors?|failures?")


def hidden_labels(text: str, header: Header) -> list[int]:
    """Of the unused columns, those whose words set apart the rows of most rounds, and recur."""
    unused = {
        name for name in header.unused if not (layout.DERIVED.fullmatch(name) or _OF_A_RUN.fullmatch(name))
    }
    used = {*header.arms, *header.labels}
    return [
        at
        for at, name in enumerate(header.names)
        if name in unused and at not in used and _sets_apart(text, header, at)
    ]


def _sets_apart(text: str, header: Header, at: int) -> bool:
    describe, at_round = (
        itemgetter(*map(header.place, Subject._fields), *header.labels),
        header.place("round"),
    )
    words: dict[object, set[str]] = defaultdict(set)  # By round and subject.
    uses: Counter[object] = Counter()
    for _, cells in layout.rows(text, header):
        if layout.NUMERIC.fullmatch(cells[at]):
            return False  # It may count repeats, or be measured.
        words[cells[at_round], describe(cells)].add(cells[at].casefold())
        uses[describe(cells), cells[at].casefold()] += 1
    is_mixed = 2 * sum(len(each - {""}) > 1 for each in words.values()) > len(words)
    return is_mixed and uses.total() >= 1.5 * len(uses)
