"""The rows of each part of the table that reach a node of the tree."""

import numpy as np

from engine.arrays import Array
from engine.tree.routing import Flow, Router
from splitlab.results.analysis import Analysis


def parts_in_use(analysis: Analysis) -> list[str]:
    return [part for part, rows in analysis.dataset.parts.items() if len(rows)]


def reaching(analysis: Analysis, part: str, node: int) -> Flow:
    """Its weights are the shares of rows that blanks have divided."""
    model, rows = analysis.tree(), analysis.dataset.parts[part]
    if part == "training":
        values = analysis.growth(analysis.setup).examples.values
    else:
        bins = tuple((column.cuts, column.levels) for column in model.columns_)
        values = analysis.cached(("branch values", part, bins), lambda: model.branch_values(rows.X))
    return Router.for_values(model.tree_, values).to_node(Flow.at_root(len(rows)), node)


def class_counts_at(analysis: Analysis, part: str, node: int) -> Array:
    rows, flow = analysis.dataset.parts[part], reaching(analysis, part, node)
    weights = flow.explicit_weights() * rows.row_weights[flow.rows]
    return np.bincount(rows.labels[flow.rows], weights, len(analysis.dataset.classes))
