"""What a drawing of a tree shows, and that drawing as DOT and as SVG."""

import html
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pydot

from engine.tree.models import TreeModel
from engine.tree.structure import Tree
from engine.wording import show_weight

_ROW, _CARD_HEIGHT, _GAP, _LETTER = 66, 40, 36, 7.2


@dataclass(frozen=True)
class Card:
    """`title` is the column tested or, at a leaf, the class. `bar` is (class index, share) for the classes present."""

    node: int
    parent: int
    edge: str
    title: str
    rows: str
    label: int
    bar: list[tuple[int, float]]
    n_children: int
    n_leaves: int


def cards(model: TreeModel, nodes: Iterable[int]) -> list[Card]:
    fitted = model.fitted()
    tree, columns, verdicts = fitted.tree, fitted.columns, fitted.verdicts

    def card(node: int) -> Card:
        parent = int(tree.parent[node])
        edge = fitted.edge_label(node)
        shares = tree.probabilities[node].tolist() if tree.weight[node] else []
        return Card(
            node,
            parent,
            edge,
            str(model.classes_[verdicts[node]]) if tree.is_leaf[node] else columns[tree.column[node]].name,
            f"{show_weight(tree.weight[node])} {'row' if tree.weight[node] == 1 else 'rows'}",
            int(verdicts[node]),
            [(label, round(share, 3)) for label, share in enumerate(shares) if share >= 0.0005],
            int(tree.n_children[node]),
            int(tree.leaves_below[node]),
        )

    return [card(int(node)) for node in nodes]


def window(tree: Tree, around: Sequence[int], size: int) -> list[int]:
    """What the browser gets of a large tree: its top, the ways to `around`, and what lies below the first."""
    opened = {step for node in around for step in tree.ancestry(node)}
    for root in (0, *around[:1]):
        budget = size // 2
        for level in tree.walk(root):
            affordable = level[tree.n_children[level].cumsum() <= budget]
            opened.update(affordable.tolist())
            budget -= int(tree.n_children[level].sum())
            if budget <= 0:
                break
    return [0, *tree.children_of(np.array(sorted(opened))).tolist()]


def _rows_line(card: Card, edited: set[int]) -> str:
    return f"{card.rows} (edited)" if card.node in edited else card.rows


def to_dot(model: TreeModel, colours: Sequence[str]) -> str:
    def label(*lines: str) -> str:
        escaped = (
            line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n").replace("\r", "")
            for line in lines
        )
        return '"' + "\\n".join(escaped) + '"'

    graph, edited = pydot.Dot("tree", graph_type="digraph"), model.edited_nodes()
    graph.set_node_defaults(shape="box", style='"rounded,filled"', fillcolor="white", fontname="Helvetica")
    graph.set_edge_defaults(fontname="Helvetica")
    for card in cards(model, range(len(model.tree_))):
        fill: dict[str, Any] = {} if card.n_children else {"fillcolor": f'"{colours[card.label]}55"'}
        graph.add_node(pydot.Node(f"n{card.node}", label=label(card.title, _rows_line(card, edited)), **fill))
        if card.node:
            graph.add_edge(pydot.Edge(f"n{card.parent}", f"n{card.node}", label=label(card.edge)))
    return graph.to_string()


def _width(text: str) -> float:
    return _LETTER * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return f'<text x="{x:g}" y="{y:g}"{style}>{html.escape(printable)}</text>'


def to_svg(model: TreeModel, colours: Sequence[str]) -> str:
    """The whole tree, left to right, with a row for each leaf."""
    tree, edited = model.tree_, model.edited_nodes()
    drawn = cards(model, range(len(tree)))
    widths = np.full(len(tree.levels), 110.0)
    np.maximum.at(widths, tree.depth, [max(_width(card.title), _width(card.edge)) + 20 for card in drawn])
    x, y = (10 + (widths + _GAP).cumsum() - widths - _GAP)[tree.depth], np.zeros(len(tree))
    legend_height = 20 * len(colours) + 20
    y[[node for node in model.fitted().reading_order if tree.is_leaf[node]]] = (
        legend_height + 20 + _ROW * np.arange(model.n_leaves_)
    )
    for level in reversed(tree.levels):
        inner = level[~tree.is_leaf[level]]
        y[inner] = (y[tree.first_child[inner]] + y[tree.first_child[inner] + tree.n_children[inner] - 1]) / 2

    parts = [
        f'<rect x="10" y="{10 + 20 * i}" width="12" height="12" fill="{colours[i]}"/>'
        + _text(28, 21 + 20 * i, str(label))
        for i, label in enumerate(model.classes_)
    ]
    for card in drawn:
        left, top, width = x[card.node], y[card.node], widths[tree.depth[card.node]]
        if card.node:
            start, middle = x[card.parent] + widths[tree.depth[card.parent]], _CARD_HEIGHT / 2
            route = f"M{start:g} {y[card.parent] + middle:g}h{_GAP / 2:g}V{top + middle:g}H{left:g}"
            parts += [f'<path d="{route}" fill="none" stroke="#8a93a0"/>', _text(left + 2, top - 5, card.edge)]
        fill = "#f4f5f7" if card.n_children else colours[card.label] + "33"
        parts.append(
            f'<rect x="{left:g}" y="{top:g}" width="{width:g}" height="{_CARD_HEIGHT}"'
            f' rx="4" fill="{fill}" stroke="#8a93a0"/>'
        )
        parts.append(_text(left + 8, top + 16, card.title, ' font-weight="bold"'))
        parts.append(_text(left + 8, top + 30, _rows_line(card, edited), ' font-size="11"'))
        for label, share in card.bar:
            parts.append(
                f'<rect x="{left:g}" y="{top + 35:g}" width="{share * width:g}" height="5" fill="{colours[label]}"/>'
            )
            left += share * width
    width = max((x + widths[tree.depth]).max() + 10, 40 + max(_width(str(label)) for label in model.classes_))
    size = f'width="{width:.0f}" height="{y.max() + _ROW:.0f}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
