"""What every drawing of a tree says of a node, and which nodes a drawing of its top holds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from engine.tree.fitted import FittedTree
from engine.tree.paths import children_in_order
from engine.tree.structure import Tree
from engine.wording import show_weight


@dataclass(frozen=True)
class Card:
    """`title` is the column tested or, at a leaf, the class. `bar` is (class index, share) for the classes present.

    `rate` is the part of the node's rows that have the class `rated`; it is empty if the node has none.
    `share` is the node's part of all rows.
    """

    node: int
    parent: int
    edge: str
    condition: str
    title: str
    rows: str
    share: str
    rate: str
    rated: str
    label: int
    bar: list[tuple[int, float]]
    n_children: int
    n_leaves: int

    def facts(self, *, edited: bool) -> list[str]:
        """The lines below the title."""
        size = f"{self.rows} ({self.share}{', edited' if edited else ''})"
        return [f"{self.rate} {self.rated}", size] if self.rate else [size]


def percent(part: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < part < 0.001:
        return "<0.1%"
    if 0.999 < part < 1 - 1e-12:
        return ">99.9%"
    return f"{part:.1%}" if 0 < part < 0.0995 or 0.99 < part <= 0.999 else f"{part:.0%}"


def cards(fitted: FittedTree, nodes: Iterable[int], interest: str | None = None) -> list[Card]:
    """Rates are of the class named `interest`. If the tree has no such class, they are of each node's own."""
    tree, names = fitted.tree, list(map(str, fitted.classes))
    wanted = names.index(interest) if interest in names else None

    def card(node: int) -> Card:
        label, weight = int(fitted.verdicts[node]), tree.weight[node]
        rated = label if wanted is None else wanted
        shares = tree.probabilities[node].tolist() if weight else []
        return Card(
            node=node,
            parent=int(tree.parent[node]),
            edge=fitted.edge_label(node),
            condition=fitted.edge_label(node, with_column=True) or "All rows",
            title=names[label] if tree.is_leaf[node] else fitted.columns[tree.column[node]].name,
            rows=f"{show_weight(weight)} {'row' if weight == 1 else 'rows'}",
            share=percent(weight / tree.weight[0]),
            rate=percent(shares[rated]) if shares else "",
            rated=names[rated],
            label=label,
            bar=[(index, round(share, 3)) for index, share in enumerate(shares) if share >= 0.0005],
            n_children=int(tree.n_children[node]),
            n_leaves=int(tree.leaves_below[node]),
        )

    return [card(int(node)) for node in nodes]


def top(tree: Tree, most_ends: int) -> set[int]:
    """The nodes to open, level by level and the fullest first, so that at most `most_ends` are left as ends."""
    opened, level, ends = set(), [0], 1
    while level:
        candidates, level = sorted(level, key=lambda node: -tree.weight[node]), []
        for node in candidates:
            if not tree.is_leaf[node] and ends + tree.n_children[node] - 1 <= most_ends:
                ends += tree.n_children[node] - 1
                opened.add(node)
                level.extend(tree.children(node))
    return opened


def shown_nodes(fitted: FittedTree, opened: Collection[int]) -> list[int]:
    """The root and the children of the `opened` nodes, in reading order."""
    order, stack = [], [0]
    while stack:
        order.append(node := stack.pop())
        if node in opened and not fitted.tree.is_leaf[node]:
            stack.extend(reversed(children_in_order(fitted.tree, fitted.columns, node)))
    return order
