"""Grow a tree one whole level at a time, from whatever supplies the counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from engine.arrays import Array, gather, map_threads
from engine.encoding import Column
from engine.tree.choosing import (
    MANY_CATEGORIES,
    Candidates,
    Contest,
    Groups,
    Rules,
    choose,
    place_thresholds,
    score_categories,
    score_thresholds,
)
from engine.tree.counting import FEW_VALUES, Batch, RankedColumns, level_batches
from engine.tree.ranking import merged_rows, rank_columns, threshold_ranks
from engine.tree.routing import Flow, RankRouter
from engine.tree.structure import Tree

_THREADED_CELLS = 300_000

LevelProgress = Callable[[int, int], None]
"""Called with (the depth about to be split, the number of nodes to try)."""


class CountSource(Protocol):
    """Training rows, wherever they are. They start at the root. While a tree grows, its thresholds are ranks."""

    max_nodes: int | None
    """How many nodes can be counted at once; None for a whole level."""

    def root_counts(self) -> Array:
        """(1, classes)"""

    def count(self, tree: Tree, nodes: Array) -> Iterable[Batch]:
        """Count the rows at the leaves `nodes`, which the batches name by position."""

    def split(self, tree: Tree, nodes: Array) -> Array:
        """`nodes` have just been given the tree's last nodes as children. Return those children's class counts."""


@dataclass(frozen=True)
class Chooser:
    """The rules, applied to one table's columns. `distinct` has each column's sorted training values."""

    rules: Rules
    columns: Sequence[Column]
    distinct: Sequence[Array]
    n_rows: int

    @cached_property
    def numeric(self) -> Array:
        return np.array([column.has_thresholds for column in self.columns])

    @cached_property
    def n_branches(self) -> Array:
        return np.array([column.n_branches for column in self.columns])

    @cached_property
    def in_average(self) -> Array:
        """Columns of very many categories have inflated gains, so they stay out of C4.5's average."""
        usual = self.numeric | (self.n_branches < MANY_CATEGORIES * self.n_rows - 1e-6)
        return usual if usual.any() else ~usual

    @cached_property
    def n_wide(self) -> int:
        return sum(len(known) >= FEW_VALUES for known in self.distinct)

    def weigh(self, batches: Iterable[Batch], counts: Array) -> tuple[Candidates, Contest]:
        """Score every column at the nodes whose class counts are `counts`, and pick the winners."""
        candidates, weights = Candidates.empty(len(counts), len(self.columns)), counts.sum(axis=1)

        def score(batch: Batch) -> None:
            tables = batch()
            if self.numeric[tables[0].columns[0]]:
                score_thresholds(Groups.of(tables), weights, self.rules, counts.shape[1], candidates)
            else:
                score_categories(Groups.of(tables), weights, self.rules, candidates)

        # Columns of few values are quick, however many classes there are.
        effort_per_row = self.n_wide * counts.shape[1] + (len(self.columns) - self.n_wide) / 4
        map_threads(score, batches, threaded=weights.sum() * effort_per_row > _THREADED_CELLS)
        return candidates, choose(candidates, self.rules, self.numeric, self.in_average)

    def thresholds(self, columns: Array, below: Array, above: Array) -> Array:
        """The threshold between the ranks `below` and `above` of each column, or NaN where the column has none."""
        thresholds = np.full(len(columns), np.nan)
        for column in set(columns[self.numeric[columns]].tolist()):
            here = (columns == column).nonzero()[0]
            thresholds[here] = place_thresholds(self.distinct[column], below[here], above[here])
        return thresholds


def grow(
    source: CountSource,
    chooser: Chooser,
    *,
    depth: int = 0,
    forced: tuple[int, float] | None = None,
    progress: LevelProgress | None = None,
) -> Tree:
    """Split leaves until the rules stop. The root lies at `depth`; `forced` gives it a (column, threshold)."""
    tree, depths = Tree.of_leaves(source.root_counts()), np.array([depth])
    waiting = np.flatnonzero(chooser.rules.may_split(tree.counts, depths) | (forced is not None))
    gaps: list[tuple[Array, Array, Array, Array]] = []
    while len(waiting):
        nodes, waiting = waiting[: source.max_nodes], waiting[source.max_nodes or len(waiting) :]
        if progress:
            progress(int(depths[nodes[0]]), len(nodes))
        if forced is not None and len(tree) == 1:
            columns = np.array(forced[:1])
            thresholds = threshold_ranks(chooser.distinct, columns, np.array(forced[1:]))
        else:
            candidates, contest = chooser.weigh(source.count(tree, nodes), tree.counts[nodes])
            splitting = np.flatnonzero(contest.winner >= 0)
            nodes, columns = nodes[splitting], contest.winner[splitting]
            below, above = candidates.below[splitting, columns], candidates.above[splitting, columns]
            thresholds = np.where(chooser.numeric[columns], below, np.nan)
            gaps.append((nodes, columns, below, above))
        if not len(nodes):
            continue
        n_before, n_branches = len(tree), chooser.n_branches[columns]
        if (n_nodes := n_before + int(n_branches.sum())) * (tree.counts.shape[1] + 4) > chooser.rules.max_cells:
            raise ValueError(
                f"The tree would pass the limit with {n_nodes:,} nodes. Limit its depth, use cuts, or leave out"
                " columns of many values."
            )
        tree = _with_children(tree, nodes, columns, thresholds, n_branches)
        tree.counts[n_before:] = source.split(tree, nodes)
        depths = np.append(depths, depths[nodes].repeat(n_branches) + 1)
        still_open = chooser.rules.may_split(tree.counts[n_before:], depths[n_before:])
        waiting = np.append(waiting, n_before + np.flatnonzero(still_open))
    if gaps:
        nodes, columns, below, above = map(np.concatenate, zip(*gaps, strict=True))
        tree.threshold[nodes] = chooser.thresholds(columns, below, above)
    if forced is not None:
        tree.threshold[0] = forced[1]
    return tree.compacted()[0]


def _with_children(tree: Tree, nodes: Array, columns: Array, thresholds: Array, n_branches: Array) -> Tree:
    n_new, n_classes = int(n_branches.sum()), tree.counts.shape[1]
    grown = tree.joined(Tree.of_leaves(np.zeros((n_new, n_classes))))
    grown.column[nodes], grown.threshold[nodes], grown.n_children[nodes] = columns, thresholds, n_branches
    grown.first_child[nodes] = len(tree) + n_branches.cumsum() - n_branches
    return grown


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

    def chooser(self, rules: Rules) -> Chooser:
        return Chooser(rules, self.columns, self.distinct, len(self.labels))

    def router(self, tree: Tree) -> RankRouter:
        return self.rank_router(replace(tree, threshold=threshold_ranks(self.distinct, tree.column, tree.threshold)))

    def rank_router(self, tree: Tree) -> RankRouter:
        """For a tree whose thresholds are ranks already."""
        return RankRouter(tree, self.ranks, self.blanks, has_missing=self.meets_missing(tree))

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
