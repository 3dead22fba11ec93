"""What sets the algorithms apart while a tree grows: when to stop, how to score a test, and which test wins."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from engine.arrays import Array, columns_at
from engine.impurity import ENTROPY, Impurity
from engine.tree.node_tests import NodeTest
from engine.tree.scoring import EPSILON, TIE, Arithmetic, Candidates, Stretches, Sweep, score_each_value

MAX_CELLS = 30_000_000
"""The most nodes × (classes + 4) in a tree, at 8 bytes each, unless a model says otherwise."""
AVERAGE_SLACK = 1e-3
MANY_CATEGORIES = 0.3


@dataclass(frozen=True)
class Contest:
    """How the candidates (nodes, columns) fared. `winner` is a column for each node, or -1 to make a leaf."""

    qualified: Array
    merit: Array
    winner: Array


@dataclass(frozen=True)
class TableShape:
    """What the rules know of the training table. `numeric` marks the columns that have thresholds."""

    numeric: Array
    n_branches: Array
    n_rows: float

    @cached_property
    def usual(self) -> Array:
        """The columns without very many categories; all of them, if none is."""
        usual = self.numeric | (self.n_branches < MANY_CATEGORIES * self.n_rows - EPSILON)
        return usual if usual.any() else ~usual


@dataclass(frozen=True, kw_only=True)
class SplitRules:
    """A test's merit is its gain, the drop in `impurity`, or with `by_ratio` that over its split information."""

    impurity: Impurity = ENTROPY
    by_ratio: bool = False
    min_leaf: float = 0.0
    max_depth: int | None = None
    max_leaves: int | None = None
    max_cells: int = MAX_CELLS

    tolerance: ClassVar[float] = TIE
    """Merits this close are a tie, which the earlier column wins."""
    has_thresholds: ClassVar[bool] = True
    """Whether a number without cuts is split by thresholds, and not by each of its values."""
    is_binary: ClassVar[bool] = False
    """Whether categories go into two groups and missing values to one side."""
    looks_ahead: ClassVar[bool] = False
    """Whether a search may prefer another test to the winner, for what it makes possible below."""

    def for_rows(self, n_rows: float) -> Self:
        """The rules as they apply to a table of this size."""
        return self

    def is_pure(self, counts: Array) -> Array:
        return counts.sum(axis=-1) - counts.max(axis=-1) < EPSILON

    def is_too_small(self, counts: Array) -> Array:
        return counts.sum(axis=-1) < 2 * self.min_leaf - EPSILON

    def is_too_deep(self, depth: Array) -> Array:
        return depth >= (np.inf if self.max_depth is None else self.max_depth)

    def may_split(self, counts: Array, depth: Array) -> Array:
        counts = np.asfortranarray(counts)  # NumPy is slow along a few classes.
        return ~(self.is_pure(counts) | self.is_too_small(counts) | self.is_too_deep(depth))

    def least_side(self, known: Array, n_classes: int) -> Array:
        """What each side of a threshold must weigh, where `known` rows have a value."""
        return np.full(np.shape(known), self.min_leaf)

    def score_categories(self, stretches: Stretches, sums: Arithmetic, into: Candidates) -> None:
        score_each_value(stretches, sums, self.min_leaf, into)

    def score_thresholds(self, stretches: Stretches, sums: Arithmetic, n_classes: int, into: Candidates) -> None:
        raise NotImplementedError

    def place_thresholds(self, distinct: Array, below: Array, above: Array) -> Array:
        """Thresholds between the ranks `below` and `above` of a column's `distinct` training values."""
        raise NotImplementedError

    def with_blank_side(self, test: NodeTest, sides: Array, blanks: Array) -> NodeTest:
        """Complete a test set by hand, given the class counts of its `sides` (classes, branches) and its `blanks`."""
        return test

    def qualified(self, candidates: Candidates, shape: TableShape) -> Array:
        """Which candidates may win."""
        raise NotImplementedError

    def choose(self, candidates: Candidates, shape: TableShape) -> Contest:
        qualified = self.qualified(candidates, shape)
        merit = candidates.gain_ratio if self.by_ratio else candidates.gain
        standing = np.where(qualified, merit, -1.0)
        best = standing.max(axis=-1)
        leaders = standing >= (best - self.tolerance)[:, None]
        return Contest(qualified, merit, np.where(best > -1, leaders.argmax(axis=-1), -1))

    @property
    def has_ratio(self) -> bool:
        """Whether a gain ratio is worth showing: it needs bits, and tests with unequal numbers of branches."""
        return self.impurity.in_bits and not self.is_binary

    @property
    def merit_name(self) -> str:
        return "gain ratio" if self.by_ratio else self.impurity.gain_name

    def why_unqualified(self, candidates: Candidates, shape: TableShape, column: int) -> str:
        """For a possible test at the first node."""
        raise NotImplementedError

    def why_none_qualified(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ID3Rules(SplitRules):
    """Any test may win, or any that gains more than `min_gain`."""

    min_gain: float | None = None

    has_thresholds = False

    def qualified(self, candidates: Candidates, shape: TableShape) -> Array:
        if self.min_gain is None:
            return candidates.possible
        return candidates.possible & (candidates.gain > self.min_gain + self.tolerance)

    def why_unqualified(self, candidates: Candidates, shape: TableShape, column: int) -> str:
        if candidates.gain[0, column] <= self.tolerance:
            return "no gain"
        return f"gain not above the minimum of {self.min_gain:g}"

    def why_none_qualified(self) -> str:
        if self.min_gain is None:
            return "no column has two values among these rows"
        return f"no column gains more than {self.min_gain:g}"


@dataclass(frozen=True, kw_only=True)
class C45Rules(SplitRules):
    """The highest gain ratio wins, among the tests of at least average gain."""

    by_ratio: bool = True

    tolerance = EPSILON

    def least_side(self, known: Array, n_classes: int) -> Array:
        """A tenth of the mean class, from `min_leaf` up to 25."""
        tenth = 0.1 * known / n_classes
        return np.where(tenth <= self.min_leaf + EPSILON, self.min_leaf, np.minimum(tenth, 25))

    def score_thresholds(self, stretches: Stretches, sums: Arithmetic, n_classes: int, into: Candidates) -> None:
        """The threshold with the highest gain on the known rows, which then pays for the positions tried."""
        sweep = Sweep(stretches.counts, sums.count_type)
        floor, ceiling = sweep.running_weight[stretches.starts], sweep.running_weight[stretches.stops]
        first, last = sweep.allowed(floor, ceiling, self.least_side(ceiling - floor, n_classes))
        if not len(kept := (first <= last).nonzero()[0]):
            return
        first, last, floor, nodes = first[kept], last[kept], floor[kept], stretches.nodes[kept]
        before, after = (columns_at(sweep.running, edge[kept]) for edge in (stretches.starts, stretches.stops))
        weight, known, n_positions = sums.weights[nodes], ceiling[kept] - floor, last - first + 1
        position, cost = sweep.best(first, last, before, after, sums.cost, EPSILON * weight)
        n_left, penalty = sweep.running_weight[position] - floor, np.log2(n_positions) / weight
        into.record(
            nodes,
            stretches.columns[kept],
            gain=(sums.cost(after - before) - cost) / weight - penalty,
            split_information=sums.split_information(
                sums.n_log_n(n_left) + sums.n_log_n(known - n_left), known, weight
            ),
            penalty=penalty,
            n_positions=n_positions,
            below=stretches.rank_at(position - 1, kept),
            above=stretches.rank_at(position, kept),
        )

    def place_thresholds(self, distinct: Array, below: Array, above: Array) -> Array:
        """The largest training value that does not pass the midpoint."""
        middle = distinct[below] / 2 + distinct[above] / 2
        return distinct[np.minimum(distinct.searchsorted(middle, side="right"), above) - 1]

    def _entered(self, candidates: Candidates, shape: TableShape) -> Array:
        return candidates.possible & (~shape.numeric | (candidates.gain > EPSILON))

    def _average_gain(self, gain: Array, entered: Array, shape: TableShape) -> Array:
        """(nodes, 1); infinite where no test counts. Very many categories inflate a gain, so those do not."""
        averaged = entered & shape.usual
        n_averaged = averaged.sum(axis=-1, keepdims=True)
        return np.where(
            n_averaged > 0, (gain * averaged).sum(axis=-1, keepdims=True) / np.maximum(n_averaged, 1), np.inf
        )

    def qualified(self, candidates: Candidates, shape: TableShape) -> Array:
        entered, gain = self._entered(candidates, shape), candidates.gain
        above_average = gain >= self._average_gain(gain, entered, shape) - AVERAGE_SLACK
        return entered & above_average & (gain > EPSILON * candidates.split_information)

    def why_unqualified(self, candidates: Candidates, shape: TableShape, column: int) -> str:
        entered, gain, penalty = (
            self._entered(candidates, shape),
            candidates.gain[0, column],
            candidates.penalty[0, column],
        )
        if not entered[0, column] and gain + penalty > EPSILON:
            return f"the threshold penalty ({penalty:.3f}) takes all its gain"
        if gain <= EPSILON:
            return "no gain"
        average = self._average_gain(candidates.gain, entered, shape)[0, 0]
        if np.isinf(average) or gain >= average - AVERAGE_SLACK:
            return "too many categories for so few rows"
        penalised = ", after the threshold penalty" if gain + penalty >= average - AVERAGE_SLACK else ""
        return f"below average gain ({average:.3f}){penalised}"

    def why_none_qualified(self) -> str:
        return "no column has a test with enough rows in its branches and a gain left over"
