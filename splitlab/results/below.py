"""What a node's test achieves together with the tests below it."""

from typing import NamedTuple

import numpy as np

from engine.tree.models import TreeModel


class Below(NamedTuple):
    n_tests: int
    gain: float


def gain_below(model: TreeModel, node: int) -> Below:
    """How many tests lie below `node`, and the impurity removed between it and its leaves, on weighted rows."""
    tree, impurity = model.tree_, model.rules().impurity.of
    counts = tree.counts if model.class_weights_ is None else tree.counts * model.class_weights_
    nodes = np.concatenate(list(tree.walk(node)))
    leaves, total = counts[nodes[tree.is_leaf[nodes]]], counts[node].sum()
    after = impurity(leaves.T) @ leaves.sum(axis=1) / (total or 1)
    return Below(int(np.count_nonzero(~tree.is_leaf[nodes[1:]])), float(impurity(counts[[node]].T)[0] - after))
