"""Pruning by rows that the tree did not grow on: before growth, or after it (Quinlan's reduced-error pruning)."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from engine.arrays import Array
from engine.decision import decide
from engine.encoding import discretise
from engine.estimator import Training, check_choice
from engine.inputs import as_column, encode_labels
from engine.tree.pruning import Checks, Fate, Pruner, Pruning, TrainingRows
from engine.tree.routing import Flow, Router, counts_at_nodes
from engine.tree.structure import Tree
from engine.weights import combined_weights, row_weights
from engine.wording import show_weight

When = Literal["before", "after", "after, keeping ties"]
WHEN: tuple[When, ...] = ("before", "after", "after, keeping ties")
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class ValidationPruning:
    """The rows `X` and labels `y` that judge each split, by the errors that it saves on them.

    "before" goes from the root down, and makes a split only if its branches, as leaves, make fewer errors. "after" goes
    from the leaves up, and keeps a split only if all that is left below it makes fewer. "after, keeping ties" also
    keeps one that makes as many.

    >>> from engine import ID3
    >>> X, y = {"sky": ["sun", "sun", "rain"]}, ["out", "out", "in"]
    >>> ID3(validation_pruning=ValidationPruning({"sky": ["rain"]}, ["out"])).fit(X, y).n_leaves_
    1
    """

    X: Any = field(repr=False)
    y: Any = field(repr=False)
    when: When = "after"
    sample_weight: Any = field(default=None, repr=False)

    def after(self, first: Pruner, training: Training, class_weights: Array | None) -> "OnValidation":
        """A pruner for trees that grew on `training`. A class that they never saw is numbered last."""
        check_choice("when", self.when, WHEN)
        values, (classes, labels) = training.encode(self.X), encode_labels(as_column(self.y))
        if values.shape[1] != len(labels):
            raise ValueError(f"The validation X has {values.shape[1]:,} rows, but its y has {len(labels):,}.")
        known = {label: place for place, label in enumerate(training.classes.tolist())}
        if not known.keys() & set(classes.tolist()):
            raise ValueError("No validation row has a class that the training rows have.")
        labels = np.array([known.get(label, len(known)) for label in classes.tolist()])[labels]
        by_class = None if class_weights is None else np.append(class_weights, 1)
        weights = combined_weights(labels, row_weights(self.sample_weight, len(labels)), by_class)
        return OnValidation(first, self.when, discretise(training.columns, values), labels, weights)


@dataclass(frozen=True, eq=False)
class OnValidation(Pruner):
    """It judges what the algorithm's own pruner, `first`, has left."""

    first: Pruner
    when: When
    values: Array
    labels: Array
    weights: Array | None

    def cut_back(self, pruning: Pruning, rows: TrainingRows | None) -> None:
        self.first.cut_back(pruning, rows)
        tree, former = pruning.tree.compacted()
        flow = Flow.at_root(len(self.labels), self.weights)
        if pruning.within is not None:
            whole, node = pruning.within
            flow = Router.for_values(whole, self.values).to_node(flow, node)
        counts = counts_at_nodes(tree, self.values, flow, self.labels, tree.counts.shape[1] + 1)
        arrived = counts.sum(axis=1)
        as_leaf = arrived - counts[np.arange(len(tree)), decide(tree.probabilities)]
        is_free = ~tree.is_leaf
        is_free[0] &= pruning.within is None
        judge = _from_the_root if self.when == "before" else _from_the_leaves
        nodes, with_split, is_kept = judge(tree, as_leaf, is_free, -_TIE if self.when == WHEN[2] else _TIE)
        pruning.cut(former[nodes[~is_kept]], Fate.BY_VALIDATION)
        start = as_leaf[0] if self.when == "before" else as_leaf[tree.is_leaf].sum()
        figures = arrived[nodes], as_leaf[nodes], with_split[nodes]
        pruning.checks.append(Checks(tree, former, nodes, *figures, is_kept, self.when == "before", arrived[0], start))


def _from_the_root(tree: Tree, as_leaf: Array, is_free: Array, margin: float) -> tuple[Array, Array, Array]:
    """(the nodes judged, in order; every node's errors with its split; whether each judged one is kept)"""
    with_split = np.bincount(tree.parent[1:], as_leaf[1:], len(tree))
    is_kept, is_reached = ~is_free | (as_leaf - with_split > margin), np.ones(len(tree), bool)
    for level in tree.levels[1:]:
        is_reached[level] = (is_reached & is_kept)[tree.parent[level]]
    nodes = np.flatnonzero(is_free & is_reached)
    return nodes, with_split, is_kept[nodes]


def _from_the_leaves(tree: Tree, as_leaf: Array, is_free: Array, margin: float) -> tuple[Array, Array, Array]:
    """As `_from_the_root`."""
    with_split, is_kept, order = np.zeros(len(tree)), np.zeros(len(tree), bool), []
    for level in tree.levels[::-1]:
        is_kept[level] = ~tree.is_leaf[level] & (as_leaf[level] - with_split[level] > margin)
        order.append(level[is_free[level]])
        if level[0]:
            np.add.at(with_split, tree.parent[level], np.where(is_kept[level], with_split[level], as_leaf[level]))
    nodes = np.concatenate(order)
    return nodes, with_split, is_kept[nodes]


def explain_checks(pruning: Pruning, node: int, removed: str) -> list[str]:
    """As `Pruner.explain`, for a node that validation rows have judged."""
    for checks in pruning.checks:
        for at in np.flatnonzero(checks.former[checks.nodes] == node):
            if not checks.arrived[at]:
                counts = "No validation row gets here"
            else:
                counts = (
                    f"Validation rows here: {show_weight(checks.arrived[at])}. Wrong as a leaf:"
                    f" {show_weight(checks.as_leaf[at])}; with the split: {show_weight(checks.with_split[at])}"
                )
            if checks.is_kept[at]:
                return [f"The validation rows kept this split. {counts}."]
            if checks.is_before_growth:
                return [f"Growth stopped, because the best split does no better on the validation rows. {counts}."]
            return [f"The validation rows removed {removed}. {counts}."]
    return []
