"""Search beyond the greedy choice, for the best tree of every size at once.

Near the root, each node tries the best tests of several columns, and both sides of each are solved in turn. A whole
level of these attempts is counted and scored together, and attempts that hold the same rows are solved once. Then,
from the bottom up, each node learns its least loss for 1, 2, 3, ... leaves, as a knapsack over its two sides.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array, gather, ranges, ratio
from engine.evaluation.splits import sample
from engine.impurity import total_gini
from engine.interruption import checkpoint
from engine.tree.examples import Examples
from engine.tree.growing import Chooser, LevelProgress
from engine.tree.node_tests import NodeTest, NodeTests
from engine.tree.routing import Flow
from engine.tree.structure import Tree

SIZES = 32
"""One search covers at least this many sizes."""
_WORK = 45_000_000
"""About how many cells a search may count."""
_MOST_CELLS, _LEAST_ROWS = 1_200_000, 2000
"""A larger table is searched on a sample."""
_BEAMS = [(8, 3, 2), (6, 3, 2), (5, 2, 2), (4, 2, 2), (4, 2), (3, 2)]
"""How many columns are tried at each depth; below that, one. A wider search did no better on new rows."""
_GINI_SHARE, _NOISE_SHARE = 0.3, 0.5
_LEAST_DROP_SHARE = 0.5
_LEAF_PRICE = 0.01
"""In rows: just enough that, of equally good trees, the smallest wins."""


@dataclass(frozen=True)
class _Level:
    """The nodes at one depth, and the `tests` that they try, in order of their `owner`.

    `children` (tests, 2) index the next level. `above` is the rank after each threshold.
    """

    losses: Array
    owner: Array
    tests: NodeTests
    above: Array
    children: Array


@dataclass(frozen=True)
class Solutions:
    """`choices[depth]` has (the test that each node takes, or -1; the leaves on its left), by leaves allowed - 1."""

    levels: list[_Level]
    choices: list[tuple[Array, Array]]
    examples: Examples
    chooser: Chooser
    rows: Flow
    forced: NodeTest | None

    def tree(self, max_leaves: int) -> Tree:
        """The best tree of at most `max_leaves`, counted on all the rows."""
        examples = self.examples
        tree, next_ranks = Tree.of_leaves(np.zeros((1, examples.n_classes))), np.zeros(2 * max_leaves, np.intp)
        places, nodes, room = np.array([0]), np.array([0]), np.array([max_leaves])
        for level, (chosen, on_left) in zip(self.levels, self.choices, strict=True):
            tests, left = chosen[nodes, room - 1], on_left[nodes, room - 1]
            if not (inner := tests >= 0).any():
                break
            tests, left, n_before = tests[inner], left[inner], len(tree)
            tree, next_ranks[places[inner]] = (
                tree.with_children(places[inner], level.tests.take(tests)),
                level.above[tests],
            )
            places, nodes = np.arange(n_before, len(tree)), level.children[tests].ravel()
            room = np.column_stack([left, room[inner] - left]).ravel()
        chosen_freely = np.arange(self.forced is not None, len(tree))
        self.chooser.place_thresholds(tree, chosen_freely, next_ranks[chosen_freely])
        if self.forced is not None:
            tree.put(0, self.forced)
        return examples.counted(tree.compacted()[0], self.rows)


def search(
    examples: Examples,
    chooser: Chooser,
    rows: Flow,
    most_leaves: int,
    forced: NodeTest | None = None,
    progress: LevelProgress | None = None,
) -> Solutions:
    """For the `rows` at the root, whose test may be `forced`."""
    flow = rows.take(sample(len(rows), _most_rows(examples)))
    # A whole weight stands for so many rows. Any other only says how much its row matters.
    fractional = examples.row_weights is not None and examples.row_weights.dtype.kind == "f"
    n_rows = len(examples.labels) if fractional else chooser.n_rows
    cells = min(n_rows, _most_rows(examples)) * len(examples.columns)
    beam = next((beam for beam in _BEAMS if _passes(beam) * cells <= _WORK), _BEAMS[-1])
    greedy = _Search(examples, chooser, most_leaves, chooser.n_rows / n_rows)
    greedy.run(flow, None)
    levels = replace(greedy, beam=beam, forced=forced, least_drop=_LEAST_DROP_SHARE * greedy.least_drop).run(
        flow, progress
    )
    if forced is not None:
        levels[0].losses[0] = np.inf
    return Solutions(levels, _knapsack(levels, most_leaves), examples, chooser, rows, forced)


def _most_rows(examples: Examples) -> int:
    return max(_MOST_CELLS // len(examples.columns), _LEAST_ROWS)


def _passes(beam: tuple[int, ...]) -> float:
    """Roughly how often each row is counted: once in every attempt, and about four times more below the last."""
    copies = np.cumprod([1, *beam])
    return float(copies.sum() + 3 * copies[-1])


@dataclass
class _Search:
    """Below the `beam`, a node is split only if that lowers rows × impurity by `least_drop`."""

    examples: Examples
    chooser: Chooser
    most_leaves: int
    row_weight: float
    beam: tuple[int, ...] = ()
    forced: NodeTest | None = None
    least_drop: float = 0.0
    drops: Array = field(default_factory=lambda: np.empty(0))

    @cached_property
    def marks(self) -> Array:
        return np.random.RandomState(0).randint(1 << 30, size=len(self.examples.labels)).astype(float)

    def run(self, flow: Flow, progress: LevelProgress | None) -> list[_Level]:
        levels: list[_Level] = []
        counts = flow.class_counts(self.examples.labels, 1, self.examples.n_classes)
        while len(counts):
            if progress:
                progress(len(levels), len(counts))
            owner, tests, above = self._attempts(flow, counts, len(levels))
            flow, below, children = self._divided(flow, len(counts), owner, tests)
            levels.append(_Level(self._losses(counts), owner, tests, above, children))
            counts = below
        return levels

    def _losses(self, counts: Array) -> Array:
        """As leaves. Errors alone would be a staircase, on which most tests look alike, so Gini is mixed in.

        Each leaf also pays for the chance variation in its errors, which keeps splits from fitting noise. Weighted
        classes ask for a good ranking of rows more than for few errors, and Gini alone measures that.
        """
        gini, weight = total_gini(counts.T), counts.sum(axis=1)
        if self.examples.class_weights is not None:
            return gini + _LEAF_PRICE * self.row_weight * self.examples.class_weights.min()
        errors = weight - counts.max(axis=1)
        noise = np.sqrt(ratio(errors * (weight - errors), weight) * self.row_weight)
        return (1 - _GINI_SHARE) * errors + _GINI_SHARE * gini + _NOISE_SHARE * noise + _LEAF_PRICE * self.row_weight

    def _attempts(self, flow: Flow, counts: Array, depth: int) -> tuple[Array, NodeTests, Array]:
        """The tests to try: (each one's node, the tests, the rank after each threshold)."""
        if self.forced is not None and not depth:
            return np.array([0]), self.chooser.in_ranks(self.forced), np.array([0])
        is_open = self.chooser.rules.may_split(counts, np.zeros(len(counts))) & (depth < self.most_leaves - 1)
        nodes = np.flatnonzero(is_open & (total_gini(counts.T) > self.least_drop))
        if not len(nodes):
            return nodes, NodeTests.none(0), nodes
        position = np.full(len(counts), -1)
        position[nodes] = np.arange(len(nodes))
        flow = flow.moved_to(gather(position, flow.nodes))
        flow, counts = flow.where(flow.nodes >= 0), counts[nodes]
        candidates = self.chooser.weigh(self.examples.batches(flow, counts), counts)[0]
        drops = np.where(candidates.possible, candidates.gain.round(10), -1) * counts.sum(axis=1, keepdims=True)
        in_beam = depth < len(self.beam)
        ranked = (-drops).argsort(kind="stable")[:, : self.beam[depth]] if in_beam else drops.argmax(1)[:, None]
        best = np.take_along_axis(drops, ranked, axis=1)
        if not self.beam:
            self._raise_least_drop(best)
        owner, rank = np.nonzero(best >= (0 if in_beam else self.least_drop))
        columns = ranked[owner, rank]
        return nodes[owner], self.chooser.tests(candidates, owner, columns), candidates.above[owner, columns]

    def _raise_least_drop(self, drops: Array) -> None:
        """A greedy run finds out what the last split of the largest tree gains."""
        self.drops = np.sort(np.append(self.drops, drops))[::-1][: self.most_leaves - 1]
        if len(self.drops) == self.most_leaves - 1:
            self.least_drop = max(self.drops[-1], 0)

    def _divided(self, flow: Flow, n_nodes: int, owner: Array, tests: NodeTests) -> tuple[Flow, Array, Array]:
        """Send a node's rows through each of its tests: (the next level's rows, its counts, each test's children)."""
        n_tests, n_classes = len(owner), self.examples.n_classes
        if not n_tests:
            return flow, np.empty((0, n_classes)), np.empty((0, 2), np.intp)
        n_tried = np.bincount(owner, minlength=n_nodes)
        copies = gather(n_tried, flow.nodes)
        at_tests = ranges(gather(n_tried.cumsum() - n_tried, flow.nodes), copies)
        flow = Flow(flow.rows.repeat(copies), at_tests, None if flow.weights is None else flow.weights.repeat(copies))
        stumps = Tree.of_leaves(np.zeros((n_tests, 1))).with_children(np.arange(n_tests), tests)
        flow = self.examples.rank_router(stumps).step(flow)
        flow.nodes -= n_tests
        counts = flow.class_counts(self.examples.labels, 2 * n_tests, n_classes)
        # Equal rows have equal sums of their random marks and equal sizes; other rows practically never do.
        prints = np.bincount(flow.nodes, gather(self.marks, flow.rows), 2 * n_tests) + 1j * counts.sum(axis=1).round(6)
        _, first, same = np.unique(prints, return_index=True, return_inverse=True)
        number = np.full(2 * n_tests, -1)
        number[np.sort(first)] = np.arange(len(first))
        flow = flow.moved_to(gather(number, flow.nodes))
        return flow.where(flow.nodes >= 0), counts[np.sort(first)], number[first[same]].reshape(-1, 2)


def _knapsack(levels: list[_Level], most_leaves: int) -> list[tuple[Array, Array]]:
    """For each node and number of leaves allowed, the best test and how it shares them out. Of equals, the first."""
    choices, below = [], np.empty((0, most_leaves))
    for level in reversed(levels):
        by_test, shares = _best_shares(below[level.children[:, 0]], below[level.children[:, 1]])
        below = level.losses[:, None].repeat(most_leaves, axis=1)
        chosen, on_left = np.full(below.shape, -1, np.int32), np.zeros(below.shape, np.int16)
        rank = np.arange(len(level.owner)) - level.owner.searchsorted(level.owner)
        for attempt in range(rank.max(initial=-1) + 1):
            tests = np.flatnonzero(rank == attempt)
            test, size = np.nonzero(by_test[tests] < below[level.owner[tests]] * (1 - 1e-9))
            test = tests[test]
            place = level.owner[test], size
            below[place], chosen[place], on_left[place] = by_test[test, size], test, shares[test, size]
        choices.append((chosen, on_left))
    return choices[::-1]


def _best_shares(left: Array, right: Array) -> tuple[Array, Array]:
    """From the losses (tests, leaves allowed) of both sides: (the least of their sums, the leaves on the left)."""
    left, right = left.T.copy(), right.T.copy()  # NumPy is slow along a few sizes.
    least, shares = np.full(left.shape, np.inf), np.zeros(left.shape, np.int16)
    for n_left in range(1, len(left)):
        checkpoint()
        losses = left[n_left - 1] + right[:-n_left]
        better = losses < least[n_left:] * (1 - 1e-9)
        np.copyto(least[n_left:], losses, where=better)
        np.copyto(shares[n_left:], n_left, where=better)
    return least.T, shares.T
