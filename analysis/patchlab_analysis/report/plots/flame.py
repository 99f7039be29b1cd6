"""A differential flame graph, in SVG without scripts or styles. Callers are above what they call."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from patchlab_analysis.report import words
from patchlab_analysis.report.page import Flame

WIDTH, ROW, LETTER, TOP = 1090, 17, 6.6, 20
NARROWEST, DEEPEST = 2, 48
MORE, LESS = (214, 69, 52), (52, 125, 214)


@dataclass
class _Frame:
    before: float = 0
    after: float = 0
    own_change: float = 0  # In the function itself, without what it calls.
    callees: dict[str, "_Frame"] = field(default_factory=dict)


def draw(flame: Flame) -> str:
    root = _tree(flame)
    placed = list(_placed("all", root, 0, 0, WIDTH / (root.after or 1)))
    strongest = max(abs(frame.own_change) for _, frame, *_ in placed) or 1
    height = TOP + ROW * (1 + max(depth for *_, depth in placed))
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height}")
    svg.attrib |= {"font-family": "monospace", "font-size": "11"}
    SubElement(svg, "text", x="0", y="12").text = words.plain(flame.stamp.upper())
    for name, frame, left, width, depth in placed:
        box, top = SubElement(svg, "g"), TOP + ROW * depth
        times = " to ".join(words.quantity(each, "ns") for each in (frame.before, frame.after))
        SubElement(box, "title").text = f"{words.plain(name)}: {times}"
        size = {"x": f"{left:.1f}", "y": str(top), "width": f"{width - 0.6:.1f}", "height": str(ROW - 1)}
        SubElement(box, "rect", size, fill=_colour(frame.own_change / strongest))
        if (letters := int((width - 5) / LETTER)) >= 3:
            text = SubElement(box, "text", x=f"{left + 3:.1f}", y=str(top + 12))
            text.text = words.plain(name if len(name) <= letters else f"{name[: letters - 1]}…")
    return tostring(svg, encoding="unicode") + "\n"


def _tree(flame: Flame) -> _Frame:
    root = _Frame()
    for stack in sorted(flame.before.keys() | flame.after.keys()):
        before, after = flame.before.get(stack, 0), flame.after.get(stack, 0)
        path = [root]
        for name in stack.split(";")[:DEEPEST]:
            path.append(path[-1].callees.setdefault(name, _Frame()))
        path[-1].own_change += after - before
        for frame in path:
            frame.before, frame.after = frame.before + before, frame.after + after
    return root


def _placed(
    name: str, frame: _Frame, left: float, depth: int, scale: float
) -> Iterator[tuple[str, _Frame, float, float, int]]:
    yield name, frame, left, max(frame.after * scale, NARROWEST), depth
    for callee, own in frame.callees.items():
        if own.after * scale >= NARROWEST:
            yield from _placed(callee, own, left, depth + 1, scale)
        left += own.after * scale


def _colour(strength: float) -> str:
    """Grey for no change. The root makes a small one visible."""
    depth = 0.8 * abs(strength) ** 0.5
    return "#" + "".join(
        f"{round(232 + (part - 232) * depth):02x}" for part in (MORE if strength > 0 else LESS)
    )
