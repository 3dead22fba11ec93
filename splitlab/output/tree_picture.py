"""The part of a tree that the browser gets, and a model's drawing as DOT and as SVG."""

from collections.abc import Sequence
from typing import Any

import pydot

from engine import RuleSet
from engine.estimator import Classifier
from engine.export import svg
from engine.export.cards import cards
from engine.tree.models import TreeModel
from engine.tree.structure import Tree
from splitlab.results.analysis import Analysis, class_of_interest


def window(tree: Tree, around: Sequence[int], size: int) -> set[int]:
    """The nodes whose children the browser gets: the top, the ways to `around`, and what lies below the first."""
    opened = {step for node in around for step in tree.ancestry(node)}
    for root in (0, *around[:1]):
        budget = size // 2
        for level in tree.walk(root):
            affordable = level[tree.n_children[level].cumsum() <= budget]
            opened.update(affordable.tolist())
            budget -= int(tree.n_children[level].sum())
            if budget <= 0:
                break
    return opened


def interest_of(analysis: Analysis, model: Classifier) -> str | None:
    """The class of interest. Rules from a file go by their own classes and rows, not by the table's."""
    if not isinstance(model, TreeModel | RuleSet) or model is not analysis.loaded_model():
        return analysis.interest
    counts = model.counts_.sum(axis=0) if isinstance(model, RuleSet) else model.tree_.counts[0]
    return class_of_interest(model.classes_, counts, analysis.workspace.interest)


def to_dot(model: TreeModel, colours: Sequence[str], *, interest: str | None = None, top_down: bool = True) -> str:
    def label(*lines: str) -> str:
        escaped = (
            line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n").replace("\r", "")
            for line in lines
        )
        return '"' + "\\n".join(escaped) + '"'

    fitted, edited = model.fitted(), model.edited_nodes()
    graph = pydot.Dot("tree", graph_type="digraph", rankdir="TB" if top_down else "LR", ordering="out")
    graph.set_node_defaults(shape="box", style='"rounded,filled"', fillcolor="white", fontname="Helvetica")
    graph.set_edge_defaults(fontname="Helvetica")
    for card in cards(fitted, fitted.reading_order, interest):
        fill: dict[str, Any] = {} if card.n_children else {"fillcolor": f'"{colours[card.label]}55"'}
        graph.add_node(
            pydot.Node(f"n{card.node}", label=label(card.title, *card.facts(edited=card.node in edited)), **fill)
        )
        if card.node:
            graph.add_edge(pydot.Edge(f"n{card.parent}", f"n{card.node}", label=label(card.edge)))
    return graph.to_string()


def to_svg(model: TreeModel, colours: Sequence[str], **options: Any) -> str:
    """With the model's edits marked. The `options` are those of `engine.export.svg.to_svg`."""
    return svg.to_svg(model.fitted(), colours, edited=model.edited_nodes(), **options)
