"""The README and the manual, as Markdown's own parser sees them."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from patchlab.paths import BUNDLE

DOCS = BUNDLE / "docs"


@dataclass(frozen=True)
class Block:
    info: str  # What follows the opening fence. An indented block has none.
    text: str

    @property
    def file(self):
        """A block that starts with a comment of a file's name is that file."""
        found = re.match(r"# ([\w./-]+\.\w+)\n", self.text)
        return found and Path(found[1])

    def save(self, folder):
        (folder / self.file).parent.mkdir(exist_ok=True)
        (folder / self.file).write_text(self.text)


class Page:
    def __init__(self, path):
        self.path = path
        tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(path.read_text(encoding="utf-8"))
        inline = [child for token in tokens for child in token.children or []]
        self.blocks = [Block(t.info, t.content) for t in tokens if t.type in ("fence", "code_block")]
        self.spans = [t.content for t in inline if t.type == "code_inline"]
        self.links = [t.attrs[key] for t in inline for key in ("href", "src") if key in t.attrs]
        headings = [tokens[place + 1].content for place, t in enumerate(tokens) if t.type == "heading_open"]
        self.anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    def __str__(self):
        return str(self.path.relative_to(BUNDLE))


PAGES = {
    path: Page(path)
    for path in (BUNDLE / "README.md", BUNDLE / "examples/README.md", *sorted(DOCS.rglob("*.md")))
}
