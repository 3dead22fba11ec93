"""Grow a tree one whole level at a time, from whatever supplies the counts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from engine.arrays import Array, map_threads
from engine.encoding import Column
from engine.tree.counting import FEW_VALUES, Batch
from engine.tree.node_tests import EACH_VALUE, GROUPS, THRESHOLD, NodeTest, NodeTests
from engine.tree.ranking import threshold_ranks
from engine.tree.scoring import Arithmetic, Candidates, Stretches
from engine.tree.split_rules import Contest, SplitRules, TableShape
from engine.tree.structure import Tree

_THREADED_CELLS = 1_000_000
"""Below this, threads lose more in passing the interpreter lock than they gain."""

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

    rules: SplitRules
    columns: Sequence[Column]
    distinct: Sequence[Array]
    n_rows: float
    row_scale: Array | None = None

    @cached_property
    def shape(self) -> TableShape:
        numeric = np.array([column.has_thresholds for column in self.columns])
        return TableShape(numeric, np.array([column.n_branches for column in self.columns]), self.n_rows)

    @cached_property
    def n_wide(self) -> int:
        return sum(len(known) >= FEW_VALUES for known in self.distinct)

    def weigh(self, batches: Iterable[Batch], counts: Array) -> tuple[Candidates, Contest]:
        """Score every column at the nodes whose class counts are `counts`, and pick the winners."""
        candidates, weights = Candidates.empty(len(counts), len(self.columns)), counts.sum(axis=1)

        def score(batch: Batch) -> None:
            stretches = Stretches.of(tables := batch())
            if not len(stretches.nodes):
                return
            sums = Arithmetic.of(self.rules.impurity, stretches.counts, weights, self.row_scale, len(self.columns))
            if self.shape.numeric[tables[0].columns[0]]:
                self.rules.score_thresholds(stretches, sums, counts.shape[1], candidates)
            else:
                self.rules.score_categories(stretches, sums, candidates)

        # Columns of few values are quick, however many classes there are.
        effort_per_row = self.n_wide * counts.shape[1] + (len(self.columns) - self.n_wide) / 4
        map_threads(score, batches, threaded=weights.sum() * effort_per_row > _THREADED_CELLS)
        return candidates, self.rules.choose(candidates, self.shape)

    def tests(self, candidates: Candidates, nodes: Array, columns: Array) -> NodeTests:
        """These candidates as tests whose thresholds are ranks."""
        tests, numeric = NodeTests.none(len(nodes)), self.shape.numeric[columns]
        tests.form[:] = np.where(numeric, THRESHOLD, EACH_VALUE)
        tests.column, tests.n_children = columns, self.shape.n_branches[columns]
        tests.threshold = np.where(numeric, candidates.below[nodes, columns], np.nan)
        if self.rules.is_binary:
            tests.n_children, tests.blank = np.full(len(nodes), 2), candidates.blank[nodes, columns]
            if len(grouped := (~numeric).nonzero()[0]):
                self._fill_groups(tests, grouped, candidates, nodes[grouped])
        return tests

    def best_tests(self, candidates: Candidates) -> dict[int, NodeTest]:
        """At the first node, each column's best test, if it has one."""
        columns = np.flatnonzero(candidates.possible[0])
        tests = self.tests(candidates, np.zeros_like(columns), columns)
        self.place_thresholds(tests, np.arange(len(columns)), candidates.above[0, columns])
        return {column: tests.test_at(place) for place, column in enumerate(columns.tolist())}

    def _fill_groups(self, tests: NodeTests, places: Array, candidates: Candidates, nodes: Array) -> None:
        """A category that a node lacks goes with its blanks. The side with a column's first category is the left."""
        columns, wanted = tests.column[places], np.full(candidates.gain.shape, -1)
        wanted[nodes, columns] = np.arange(len(places))
        sizes = self.shape.n_branches[columns] + 1  # The last is for blanks.
        starts, sides = sizes.cumsum() - sizes, tests.blank[places].repeat(sizes)
        for grouping in candidates.groupings:
            test = wanted[grouping.nodes, grouping.columns][grouping.owner]
            used = (test >= 0).nonzero()[0]
            sides[starts[test[used]] + grouping.ranks[used]] = grouping.right[used]
        sides ^= sides[starts].repeat(sizes)
        packed, bounds = sides.tobytes(), zip(starts.tolist(), (starts + sizes - 1).tolist(), strict=True)
        tests.form[places], tests.blank[places] = GROUPS, sides[starts + sizes - 1]
        tests.groups[places] = np.fromiter((packed[start:stop] for start, stop in bounds), object, len(places))

    def in_ranks(self, test: NodeTest) -> NodeTests:
        tests = NodeTests.of(test)
        tests.threshold = threshold_ranks(self.distinct, tests.column, tests.threshold)
        return tests

    def place_thresholds(self, tests: NodeTests, nodes: Array, above: Array) -> None:
        """Turn the ranks at `nodes` into values. `above` has the next rank that each node's rows have."""
        with_threshold = tests.form[nodes] == THRESHOLD
        nodes, above = nodes[with_threshold], above[with_threshold]
        columns, below = tests.column[nodes], tests.threshold[nodes].astype(np.intp)
        for column in set(columns.tolist()):
            here = (columns == column).nonzero()[0]
            tests.threshold[nodes[here]] = self.rules.place_thresholds(self.distinct[column], below[here], above[here])


def grow(
    source: CountSource,
    chooser: Chooser,
    *,
    depth: int = 0,
    forced: NodeTest | None = None,
    progress: LevelProgress | None = None,
    schedule: Callable[[Array], Array] | None = None,
) -> Tree:
    """Split leaves until the rules stop. The root lies at `depth`, and has the test `forced` if that is given.

    A `schedule` is handed the leaves that can be split as they arise, and gives them back in the turns that suit it.
    """
    growing = _Growing(source, chooser.rules, depth)
    if forced is not None:
        growing.waiting = growing.waiting[:0]
        growing.split(np.array([0]), chooser.in_ranks(forced))
    chosen, next_ranks = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    while len(nodes := growing.next_nodes(schedule)):
        if progress:
            progress(int(growing.depths[nodes[0]]), len(nodes))
        candidates, contest = chooser.weigh(source.count(growing.tree, nodes), growing.tree.counts[nodes])
        splitting = (contest.winner >= 0).nonzero()[0]
        if chooser.rules.max_leaves is not None:
            splitting = splitting[
                growing.within_budget(nodes[splitting], candidates.gain[splitting, contest.winner[splitting]])
            ]
        if len(splitting):
            columns = contest.winner[splitting]
            growing.split(nodes[splitting], chooser.tests(candidates, splitting, columns))
            chosen.append(nodes[splitting])
            next_ranks.append(candidates.above[splitting, columns])
    chooser.place_thresholds(growing.tree, np.concatenate(chosen), np.concatenate(next_ranks))
    if forced is not None:
        growing.tree.put(0, forced)
    return growing.tree.compacted()[0]


class _Growing:
    """A tree whose thresholds are still ranks, and the leaves that are `waiting` to be tried."""

    def __init__(self, source: CountSource, rules: SplitRules, depth: int) -> None:
        self.source, self.rules = source, rules
        self.tree, self.depths = Tree.of_leaves(source.root_counts()), np.array([depth])
        self.waiting = np.flatnonzero(rules.may_split(self.tree.counts, self.depths))
        self.priority, self.priorities = np.array([np.inf]), np.empty(0)

    def within_budget(self, nodes: Array, gains: Array) -> Array:
        """Which splits can still be among the best `max_leaves - 1`. None comes sooner than any above it."""
        n_splits = (self.rules.max_leaves or 1) - 1
        self.priority[nodes] = np.minimum(self.priority[nodes], gains * self.tree.counts[nodes].sum(axis=1))
        self.priorities = np.sort(np.append(self.priorities, self.priority[nodes]))[::-1][:n_splits]
        least = self.priorities[-1] * (1 - 1e-9) if 0 < n_splits == len(self.priorities) else 0
        return (self.priority[nodes] >= least) & (self.depths[nodes] - self.depths[0] < n_splits)

    def next_nodes(self, schedule: Callable[[Array], Array] | None) -> Array:
        if schedule:
            opened, self.waiting = self.waiting, self.waiting[:0]
            return schedule(opened)
        nodes = self.waiting[: self.source.max_nodes]
        self.waiting = self.waiting[len(nodes) :]
        return nodes

    def split(self, nodes: Array, tests: NodeTests) -> None:
        n_before, n_classes = self.tree.counts.shape
        if n_before + tests.n_children.sum() > (most_nodes := self.rules.max_cells // (n_classes + 4)):
            raise ValueError(
                f"This tree would have more than {most_nodes:,} nodes, which is the limit with {n_classes:,} classes."
                " Limit its depth, use cuts, or leave out columns that have many values."
            )
        self.tree = self.tree.with_children(nodes, tests)
        self.tree.counts[n_before:] = self.source.split(self.tree, nodes)
        depths = (self.depths[nodes] + 1).repeat(tests.n_children)
        self.depths = np.concatenate([self.depths, depths])
        if self.rules.max_leaves is not None:
            self.priority = np.concatenate([self.priority, self.priority[nodes].repeat(tests.n_children)])
        still_open = self.rules.may_split(self.tree.counts[n_before:], depths)
        self.waiting = np.concatenate([self.waiting, n_before + still_open.nonzero()[0]])
