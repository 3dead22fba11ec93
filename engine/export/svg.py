"""A tree as an SVG picture, top-down or left to right."""

import html
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from engine.export.cards import Card, cards, shown_nodes, top
from engine.export.palette import NEUTRAL, colour
from engine.tree.fitted import FittedTree

_LINE, _LETTER, _PAD, _GAP, _LEVEL_GAP = 15, 7.4, 8, 12, 32
_EDGE_LETTERS = 28


@dataclass
class _Box:
    """A card below the lines of its edge's label. `x` and `y` are the corner of both together."""

    card: Card
    edge: list[str]
    lines: list[str]
    children: list["_Box"] = field(default_factory=list)
    x: float = 0
    y: float = 0

    def __post_init__(self) -> None:
        self.width = max(_width(self.lines[0]) * 1.1, *map(_width, [*self.edge, *self.lines])) + 2 * _PAD
        self.label_height = _LINE * len(self.edge) + 4
        self.card_height = _LINE * len(self.lines) + 14
        self.height = self.label_height + self.card_height

    @property
    def middle(self) -> float:
        return self.y + self.label_height + self.card_height / 2


def _width(text: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") + letter.isupper() / 4 for letter in text)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return f'<text x="{x:.1f}" y="{y:.1f}"{style}>{html.escape(printable)}</text>'


def _rect(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {style}/>'


def _place(boxes: list[_Box], depths: list[int], start: float, *, top_down: bool) -> None:
    """Each subtree has a band of its own, and a parent stands between its children. `boxes` are in reading order."""
    thickness: dict[int, float] = defaultdict(float)
    for box, depth in zip(boxes, depths, strict=True):
        thickness[depth] = max(thickness[depth], box.height if top_down else box.width)
    offsets = [0.0]
    for depth in range(len(thickness)):
        offsets.append(offsets[-1] + thickness[depth] + _LEVEL_GAP)

    own = {box.card.node: (box.width if top_down else box.height) + _GAP for box in boxes}
    band: dict[int, float] = {}
    for box in reversed(boxes):
        band[box.card.node] = max(own[box.card.node], sum(band[child.card.node] for child in box.children))
    begins = {0: 0.0}
    centres: dict[int, float] = {}
    for box in boxes:
        at = begins[box.card.node] + (band[box.card.node] - sum(band[child.card.node] for child in box.children)) / 2
        for child in box.children:
            begins[child.card.node], at = at, at + band[child.card.node]
    for box, depth in zip(reversed(boxes), reversed(depths), strict=True):
        node, half = box.card.node, own[box.card.node] / 2
        between = [centres[child.card.node] for child in box.children] or [begins[node] + half]
        centres[node] = min(max((between[0] + between[-1]) / 2, begins[node] + half), begins[node] + band[node] - half)
        x, y = (centres[node] - half, offsets[depth]) if top_down else (offsets[depth], centres[node] - half)
        box.x, box.y = x + _GAP, y + start


def _branch(parent: _Box, child: _Box, *, top_down: bool) -> str:
    if top_down:
        route = f"M{parent.x + parent.width / 2:.1f} {parent.y + parent.height:.1f}V{child.y - _LEVEL_GAP / 2:.1f}"
        route += f"H{child.x + child.width / 2:.1f}V{child.y:.1f}"
    else:
        route = f"M{parent.x + parent.width:.1f} {parent.middle:.1f}H{child.x - _LEVEL_GAP / 2:.1f}"
        route += f"V{child.middle:.1f}H{child.x:.1f}"
    return f'<path d="{route}" fill="none" stroke="{NEUTRAL}"/>'


def _drawn(box: _Box, colours: Sequence[str]) -> list[str]:
    card, centre, card_top = box.card, box.x + box.width / 2, box.y + box.label_height
    fill = 'fill="#f4f5f7"' if card.n_children else f'fill="{colours[card.label]}" fill-opacity="0.2"'
    parts = [_rect(box.x, card_top, box.width, box.card_height, f'rx="5" {fill} stroke="{NEUTRAL}"')]
    parts += [_text(centre, box.y + 13 + _LINE * i, line) for i, line in enumerate(box.edge)]
    for i, line in enumerate(box.lines):
        parts.append(_text(centre, card_top + 16 + _LINE * i, line, ' fill="#444"' if i else ' font-weight="bold"'))
    left, width = box.x + 4, box.width - 8
    for label, share in card.bar:
        parts.append(_rect(left, box.y + box.height - 8, share * width, 5, f'fill="{colours[label]}"'))
        left += share * width
    return parts


def to_svg(
    fitted: FittedTree,
    colours: Sequence[str] | None = None,
    *,
    edited: Collection[int] = (),
    interest: str | None = None,
    top_down: bool = False,
    most_leaves: int | None = None,
) -> str:
    """A tree of more than `most_leaves` shows its top, and says how many leaves lie below each cut."""
    tree = fitted.tree
    colours = colours or [colour(index) for index in range(len(fitted.classes))]
    opened = range(len(tree)) if most_leaves is None else top(tree, most_leaves)
    boxes: dict[int, _Box] = {}
    for card in cards(fitted, shown_nodes(fitted, opened), interest):
        lines = [card.title, *card.facts(edited=card.node in edited)]
        if card.n_children and card.node not in opened:
            lines.append(f"… {card.n_leaves:,} leaves")
        boxes[card.node] = _Box(card, textwrap.wrap(card.edge, _EDGE_LETTERS), lines)
        if card.node:
            boxes[card.parent].children.append(boxes[card.node])
    legend_height = 20 * len(colours) + 14
    _place(list(boxes.values()), tree.depth[list(boxes)].tolist(), legend_height, top_down=top_down)

    parts = [
        _rect(_GAP, 10 + 20 * i, 12, 12, f'fill="{colours[i]}"')
        + _text(_GAP + 18, 21 + 20 * i, str(label), ' text-anchor="start"')
        for i, label in enumerate(fitted.classes)
    ]
    for box in boxes.values():
        parts += [*(_branch(box, child, top_down=top_down) for child in box.children), *_drawn(box, colours)]
    rights = [*(box.x + box.width for box in boxes.values()), *(30 + _width(str(name)) for name in fitted.classes)]
    width, height = max(rights) + _GAP, max(box.y + box.height for box in boxes.values()) + _GAP
    size = f'width="{width:.0f}" height="{height:.0f}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {height:.0f}"'
        ' font-family="sans-serif" font-size="12" text-anchor="middle" fill="#222">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
