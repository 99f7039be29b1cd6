"""Rows that share a round are averaged, so a gain in one test would hide a loss in another."""

import re
from collections import Counter, defaultdict

from patchlab_analysis.readers.errors import ContentError, quoted
from patchlab_analysis.readers.table import layout
from patchlab_analysis.readers.table.layout import Header

_OF_A_REPEAT = re.compile(r"status|result|outcome|errors?|failures?|repeat|order|winner|verdict")


def refuse_mixed_tests(text: str, header: Header) -> None:
    for at, name in enumerate(header.names if "round" in header.names else ()):
        may_name_tests = not (layout.DERIVED.fullmatch(name) or _OF_A_REPEAT.fullmatch(name))
        if name in header.unused and may_name_tests and _sets_apart(text, header, at):
            raise ContentError(
                f"the rows of a round differ in the column {quoted(header.typed[at])}. "
                "Rename it `test` if they are different tests, or `notes` if they are repeats of one"
            )


def _sets_apart(text: str, header: Header, at: int) -> bool:
    """Whether, for some cell, most rounds hold several of the column's words, and the same ones recur."""
    subject_of = header.describer()
    at_round = header.place("round")
    found: dict[object, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for _, cells in layout.rows(text, header):
        found[subject_of(cells)][cells[at_round]].add(cells[at].casefold())
    for rounds in found.values():
        mixed = [words for words in rounds.values() if len(words) > 1]
        uses = Counter(word for words in mixed for word in words)
        # Numbers alone count repeats.
        has_words = any(word and not layout.NUMERIC.fullmatch(word) for word in uses)
        if has_words and 2 * len(mixed) > len(rounds) and uses.total() >= 2 * len(uses):
            return True
    return False
