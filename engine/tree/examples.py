"""Training rows in memory, and their way down a growing tree."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Array, gather
from engine.encoding import Column
from engine.tree.counting import Batch, RankedColumns, level_batches
from engine.tree.growing import Chooser
from engine.tree.ranking import merged_rows, rank_columns, threshold_ranks
from engine.tree.routing import Flow, Router
from engine.tree.split_rules import SplitRules
from engine.tree.structure import Tree


class Examples:
    """Training rows in memory: `values` (columns, rows), with bins and categories as branch indices."""

    def __init__(self, columns: Sequence[Column], values: Array, labels: Array, n_classes: int) -> None:
        self.columns, self.values, self.labels, self.n_classes = columns, values, labels, n_classes
        self.ranks, self.distinct = rank_columns(columns, values)
        self.blanks = np.array(list(map(len, self.distinct)), np.int32)
        self.incomplete = self.ranks.max(axis=1) == self.blanks
        widths = self.blanks.astype(np.intp) + 1
        self.merged = merged_rows(self.ranks, widths, labels)
        self.ranked = RankedColumns(self.ranks, widths, np.array([column.has_thresholds for column in columns]))

    def chooser(self, rules: SplitRules) -> Chooser:
        return Chooser(rules, self.columns, self.distinct, len(self.labels))

    def router(self, tree: Tree) -> Router:
        return self.rank_router(replace(tree, threshold=threshold_ranks(self.distinct, tree.column, tree.threshold)))

    def rank_router(self, tree: Tree) -> Router:
        """For a tree whose thresholds are ranks already."""
        return Router(tree, self.ranks, has_missing=self.meets_missing(tree), blanks=self.blanks)

    def meets_missing(self, tree: Tree) -> bool:
        """Whether the tree tests a column that has missing values."""
        return bool(self.incomplete.any() and self.incomplete[tree.column[tree.n_children > 0]].any())

    def all_rows(self) -> Flow:
        return Flow.at_root(len(self.labels))


class LocalSource:
    """Counts from rows in memory, which follow the tree down as it grows."""

    max_nodes: int | None = None

    def __init__(self, examples: Examples, flow: Flow) -> None:
        self.examples, self.start, self.flow = examples, flow, flow
        self.node_of_row = np.zeros(len(examples.labels), np.intp)

    def root_counts(self) -> Array:
        return self.flow.class_counts(self.examples.labels, 1, self.examples.n_classes)

    def count(self, tree: Tree, nodes: Array) -> Iterable[Batch]:
        position = np.full(len(tree), -1)
        position[nodes] = np.arange(len(nodes))
        by_position = self.flow.moved_to(gather(position, self.flow.nodes))
        by_position = by_position.where(by_position.nodes >= 0)
        self.flow = by_position.moved_to(gather(nodes, by_position.nodes))
        return level_batches(self.examples.ranked, by_position, self.examples.labels, tree.counts[nodes])

    def split(self, tree: Tree, nodes: Array) -> Array:
        self.flow = self.examples.rank_router(tree).step(self.flow)
        self.node_of_row[self.flow.rows] = self.flow.nodes
        counts = self.flow.class_counts(self.examples.labels, len(tree), self.examples.n_classes)
        return counts[tree.first_child[nodes[0]] :]

    def rows_for_pruning(self, tree: Tree) -> Flow:
        """At the leaves of the grown tree, which saves a descent, unless a row may be at several."""
        start = self.start
        return start if self.examples.meets_missing(tree) else start.moved_to(self.node_of_row[start.rows])
