"""Training rows in memory, and their way down a growing tree."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Array, gather
from engine.encoding import Column
from engine.impurity import Partition
from engine.tree.counting import Batch, RankedColumns, level_batches
from engine.tree.forks import Fork, Postponed, counts_below
from engine.tree.growing import Chooser
from engine.tree.node_tests import NodeTest
from engine.tree.ranking import merged_rows, rank_columns, threshold_ranks
from engine.tree.routing import CrowdedError, Flow, Router
from engine.tree.split_rules import SplitRules
from engine.tree.structure import Tree
from engine.weights import combined_weights


class Examples:
    """Training rows in memory: `values` (columns, rows), with bins and categories as branch indices.

    Trees grow on each row's weight times that of its class.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        values: Array,
        labels: Array,
        n_classes: int,
        row_weights: Array | None = None,
        class_weights: Array | None = None,
    ) -> None:
        self.columns, self.values, self.labels, self.n_classes = columns, values, labels, n_classes
        self.row_weights, self.class_weights = row_weights, class_weights
        self.weights = combined_weights(labels, row_weights, class_weights)
        self.ranks, self.distinct = rank_columns(columns, values)
        self.blanks = np.array(list(map(len, self.distinct)), np.int32)
        self.incomplete = self.ranks.max(axis=1) == self.blanks
        widths = self.blanks.astype(np.intp) + 1
        self.merged = merged_rows(self.ranks, widths, labels, self.all_rows())
        self.ranked = RankedColumns(self.ranks, widths, np.array([column.has_thresholds for column in columns]))

    def chooser(self, rules: SplitRules) -> Chooser:
        n_rows = len(self.labels) if self.row_weights is None else float(self.row_weights.sum())
        row_scale = None if self.class_weights is None else 1 / self.class_weights
        return Chooser(rules.for_rows(n_rows), self.columns, self.distinct, n_rows, row_scale)

    def batches(self, flow: Flow, counts: Array) -> Iterable[Batch]:
        """Count a flow whose nodes index `counts` (nodes, classes)."""
        return level_batches(self.ranked, flow, self.labels, counts, keep_classes=self.class_weights is not None)

    def partition(self, test: NodeTest, flow: Flow) -> tuple[Array, Partition]:
        """(the branch of each entry, or -1 if it is spread over all; the class counts of each branch)"""
        values, which = np.unique(self.values[test.column, flow.rows], return_inverse=True)
        branches = np.array([-1 if (taken := test.branch(value)) is None else taken for value in values.tolist()])[
            which
        ]
        return branches, Partition.of(branches, self.labels[flow.rows], (self.n_classes, test.n_branches), flow.weights)

    def with_real_counts(self, tree: Tree) -> Tree:
        """The same tests, with the rows counted again without their classes' weights."""
        if self.class_weights is None:
            return tree
        return self.counted(tree, Flow.at_root(len(self.labels), self.row_weights))

    def counted(self, tree: Tree, flow: Flow) -> Tree:
        """The same tests, with the class counts of the rows that start at the root in `flow`."""
        router, counts = self.router(tree), np.zeros(tree.counts.shape)
        while len(flow):
            counts += flow.class_counts(self.labels, len(tree), self.n_classes)
            flow = flow.where(~tree.is_leaf[flow.nodes])
            try:
                flow = router.step(flow, router.most_parts)
            except CrowdedError:
                for nodes, below in counts_below(router, flow, self.labels, self.n_classes):
                    counts[nodes] = below
                break
        return replace(tree, counts=counts)

    def router(self, tree: Tree) -> Router:
        return self.rank_router(replace(tree, threshold=threshold_ranks(self.distinct, tree.column, tree.threshold)))

    def rank_router(self, tree: Tree) -> Router:
        """For a tree whose thresholds are ranks already."""
        return Router(tree, self.ranks, has_missing=self.meets_missing(tree), blanks=self.blanks)

    def meets_missing(self, tree: Tree) -> bool:
        """Whether the tree tests a column that has missing values."""
        return bool(self.incomplete.any() and self.incomplete[tree.column[tree.n_children > 0]].any())

    def all_rows(self) -> Flow:
        return Flow.at_root(len(self.labels), self.weights)


class LocalSource:
    """Counts from rows in memory, which follow the tree down as it grows.

    Where blanks multiply the rows past what is fit to be held, `schedule` takes a level a few nodes at a time.
    """

    max_nodes: int | None = None

    def __init__(self, examples: Examples, flow: Flow) -> None:
        self.examples, self.start, self.flow = examples, flow, flow
        self.node_of_row = np.zeros(len(examples.labels), np.intp)
        self.fork: Fork | None = None
        self.postponed: list[tuple[Array, Postponed]] = []

    def schedule(self, opened: Array) -> Array:
        """Given the leaves that the last split opened, the leaves to try now."""
        if self.fork is not None:
            self.postponed += self.fork.batches(np.isin(self.fork.children, opened), len(self.examples.columns))
            self.fork = None
        elif len(opened):
            return opened
        if not self.postponed:
            return opened[:0]
        nodes, rows = self.postponed.pop()
        self.flow = rows()
        return nodes

    def root_counts(self) -> Array:
        return self.flow.class_counts(self.examples.labels, 1, self.examples.n_classes)

    def count(self, tree: Tree, nodes: Array) -> Iterable[Batch]:
        position = np.full(len(tree), -1)
        position[nodes] = np.arange(len(nodes))
        by_position = self.flow.moved_to(gather(position, self.flow.nodes))
        by_position = by_position.where(by_position.nodes >= 0)
        self.flow = by_position.moved_to(gather(nodes, by_position.nodes))
        return self.examples.batches(by_position, tree.counts[nodes])

    def split(self, tree: Tree, nodes: Array) -> Array:
        examples, router, first = self.examples, self.examples.rank_router(tree), tree.first_child[nodes[0]]
        # Each new node will have a candidate for every column, which takes room too.
        room = router.most_parts - (len(tree) - first) * len(examples.columns)
        with suppress(CrowdedError):
            self.flow = router.step(self.flow, room)
            self.node_of_row[self.flow.rows] = self.flow.nodes
            return self.flow.class_counts(examples.labels, len(tree), examples.n_classes)[first:]
        self.fork = Fork(router, self.flow.where(~gather(router.is_leaf, self.flow.nodes)))
        return self.fork.class_counts(examples.labels, examples.n_classes)

    def rows_for_pruning(self, tree: Tree) -> Flow:
        """At the leaves of the grown tree, which saves a descent, unless a row may be at several."""
        start = self.start
        return start if self.examples.meets_missing(tree) else start.moved_to(self.node_of_row[start.rows])
