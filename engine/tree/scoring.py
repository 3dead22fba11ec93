"""From class counts to each column's best test, for all the nodes of a level at once.

tests/engine/slow_c45.py does the same for one node and one row at a time. Read that first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from engine.arrays import Array, columns_at, ranges, slices
from engine.impurity import Impurity, n_log_n
from engine.tree.counting import ValueCounts

EPSILON = 1e-6
"""Weights, gains and gain ratios this close count as equal in C4.5."""
TIE = 1e-10
"""The same for the other algorithms, where only rounding is allowed for."""
_CACHED_CELLS = 1 << 17
_NARROW_LIMIT = 2**31


@dataclass(frozen=True)
class Grouping:
    """Two groups for each (`nodes`, `columns`), and the side for `blank` values.

    The category `ranks[i]` of the pair `owner[i]` goes `right[i]`. Only those that the node has are listed.
    """

    nodes: Array
    columns: Array
    blank: Array
    owner: Array
    ranks: Array
    right: Array


@dataclass(frozen=True)
class Candidates:
    """Each column's best test at each node; every array is (nodes, columns).

    `possible` is False where no test leaves enough rows in two branches. `gain` is the drop in impurity, net of
    `penalty`. A threshold lies between the ranks `below` and `above`, the best of `n_positions`.
    `blank` and `groupings` are for rules whose tests all have two sides.
    """

    possible: Array
    gain: Array
    split_information: Array
    penalty: Array
    n_positions: Array
    below: Array
    above: Array
    blank: Array
    groupings: list[Grouping] = field(default_factory=list)

    @classmethod
    def empty(cls, n_nodes: int, n_columns: int) -> "Candidates":
        kinds = (bool, float, float, float, np.int32, np.int32, np.int32, np.int8)
        arrays: list[Any] = [np.zeros((n_nodes, n_columns), kind) for kind in kinds]
        return cls(*arrays)

    def record(self, nodes: Array, columns: Array, **scores: Array) -> None:
        slots = nodes * self.gain.shape[1] + columns
        self.possible.ravel()[slots] = True
        for name, values in scores.items():
            getattr(self, name).ravel()[slots] = values

    @property
    def gain_ratio(self) -> Array:
        return self.gain / np.where(self.split_information == 0, np.inf, self.split_information)


@dataclass(frozen=True)
class Stretches:
    """Class `counts` (classes, cells), with one stretch of cells for each (node, column) that could be split.

    A stretch has a cell for each known value, in order, from `starts` to `stops`. If some rows lack the value,
    one more cell counts those, and `ends` lies after it. A value's rank is its entry in `cells`, less `lowest`.
    """

    nodes: Array
    columns: Array
    lowest: Array
    starts: Array
    stops: Array
    ends: Array
    cells: Array
    counts: Array

    @classmethod
    def of(cls, tables: Sequence[ValueCounts]) -> "Stretches":
        """Lay several tables end to end."""
        parts, n_before = [], 0
        for table in tables:
            parts.append(_stretches_of(table, n_before))
            n_before += len(table.cells)
        if len(parts) == 1:
            return cls(*parts[0])
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def rank_at(self, cells: Array, stretches: Array) -> Array:
        return self.cells[cells] - self.lowest[stretches]


def _stretches_of(table: ValueCounts, n_before: int) -> tuple[Array, ...]:
    """Find where each (node, column) lies among a table's cells, and keep those of two cells or more."""
    edges = np.arange(len(table.nodes))[:, None] * table.offsets[-1] + table.offsets
    lowest, for_blanks = edges[:, :-1].ravel(), edges[:, 1:].ravel() - 1
    starts = table.cells.searchsorted(lowest.astype(table.cells.dtype))
    ends = _followed_by(starts[1:], len(table.cells))
    kept = (ends - starts > 1).nonzero()[0]
    starts, ends = starts[kept], ends[kept]
    stops = ends - (table.cells[ends - 1] == for_blanks[kept])
    node = kept // len(table.columns)
    names = table.nodes[node], table.columns[kept - node * len(table.columns)], lowest[kept]
    return *names, starts + n_before, stops + n_before, ends + n_before, table.cells, table.counts


def _followed_by(values: Array, last: int) -> Array:
    longer = np.empty(len(values) + 1, values.dtype)
    longer[:-1], longer[-1] = values, last
    return longer


@cache
def _n_log_n_table(bits: int) -> Array:
    return n_log_n(np.arange(1 << bits, dtype=np.float64))


@dataclass(frozen=True)
class Arithmetic:
    """The formulas for one level, whose nodes have `weights`. For whole counts, n log n is a look-up."""

    weights: Array
    n_log_n: Callable[[Array], Array]
    cost: Callable[[Array], Array]
    """Class counts (classes, ...) to rows × impurity."""
    row_scale: Array | None
    """Where classes are weighted, the real rows in one unit of each."""
    count_type: type
    """The quickest type that holds the running counts, and what `cost` makes of them."""

    @classmethod
    def of(
        cls, impurity: Impurity, counts: Array, weights: Array, row_scale: Array | None, n_columns: int
    ) -> "Arithmetic":
        if counts.dtype.kind == "f":
            return cls(weights, n_log_n, impurity.total, row_scale, float)
        weights = weights.astype(np.intp)
        heaviest = int(weights.max())
        term = partial(_n_log_n_table(heaviest.bit_length()).take, mode="wrap")
        # A look-up is quickest by the widest integers, and arithmetic on the narrowest.
        is_narrow = not impurity.in_bits and max(heaviest**2, int(weights.sum()) * n_columns) < _NARROW_LIMIT
        return cls(weights, term, partial(impurity.total, n_log_n=term), row_scale, np.int32 if is_narrow else np.intp)

    def rows(self, counts: Array) -> Array:
        return _real_rows(counts, self.row_scale)

    def split_information(self, branch_terms: Array, known: Array, weight: Array) -> Array:
        """`branch_terms` is Σ n log n over the branches; missing rows are one more branch."""
        return (self.n_log_n(weight) - branch_terms - self.n_log_n(weight - known)) / weight


def _real_rows(counts: Array, row_scale: Array | None) -> Array:
    if row_scale is not None:
        return np.einsum("i,i...->...", row_scale, counts)
    # NumPy adds narrow integers much sooner if it need not widen each one.
    return counts.sum(axis=0, dtype=np.int32).astype(np.intp) if counts.dtype == np.int32 else counts.sum(axis=0)


def score_each_value(stretches: Stretches, sums: Arithmetic, min_leaf: float, into: Candidates) -> None:
    """One branch for each value, of which two must weigh `min_leaf`."""
    counts = stretches.counts.astype(sums.weights.dtype, copy=False)
    per_stretch = _summing_known_cells(stretches)
    sizes = counts.sum(axis=0)
    kept = (per_stretch(sizes >= min_leaf - EPSILON) >= 2).nonzero()[0]
    known = np.array(list(map(per_stretch, counts)), counts.dtype).take(kept, axis=1)
    nodes = stretches.nodes[kept]
    weight = sums.weights[nodes]
    into.record(
        nodes,
        stretches.columns[kept],
        gain=np.maximum(sums.cost(known) - per_stretch(sums.cost(counts))[kept], 0) / weight,
        split_information=sums.split_information(per_stretch(sums.n_log_n(sizes))[kept], known.sum(axis=0), weight),
    )


def _summing_known_cells(stretches: Stretches) -> Callable[[Array], Array]:
    """A function from a value for each cell to its sum over each stretch."""
    numbers = np.arange(1, len(stretches.starts) + 1)
    edges = np.zeros(stretches.counts.shape[1] + 1, np.intp)
    edges[stretches.starts] = numbers
    edges[stretches.stops] -= numbers
    number_of_cell = edges.cumsum()[:-1]  # Cells outside every stretch have 0.
    return lambda values: np.bincount(number_of_cell, values, len(numbers) + 1)[1:]


@dataclass
class Sweep:
    """Moves a threshold along every stretch. `running[:, p]` counts each class in the cells before position p."""

    counts: Array
    count_type: type
    row_scale: Array | None = None
    running: Array = field(init=False)
    running_weight: Array = field(init=False)

    def __post_init__(self) -> None:
        n_classes, n_cells = self.counts.shape
        self.running = running = np.empty((n_classes, n_cells + 1), self.count_type)
        running[:, 0], running[:, 1:] = 0, self.counts
        running.cumsum(axis=1, dtype=running.dtype, out=running)
        self.running_weight = _real_rows(running, self.row_scale)

    def allowed(self, floor: Array, ceiling: Array, side: Array) -> tuple[Array, Array]:
        """(first, last) position that leaves `side` of the running weight from `floor` to `ceiling` on both sides."""
        side = side - EPSILON if self.running.dtype.kind == "f" else np.ceil(side - EPSILON).astype(np.intp)
        first = self.running_weight.searchsorted(floor + side)
        return first, self.running_weight.searchsorted(ceiling - side, side="right") - 1

    def best(
        self, first: Array, last: Array, before: Array, after: Array, cost: Callable[[Array], Array], slack: Array
    ) -> tuple[Array, Array]:
        """(position, cost) of the cheapest threshold in each range; the lowest of those within `slack` of it.

        The left side is `running - before`, and the right side `after - running`; both are (classes, ranges).
        """
        positions, offsets, tried = self._to_try(first, last)

        def costs_at(positions: Array, before: Array, after: Array, tried: Array) -> Array:
            left = columns_at(self.running, positions)
            right = after.repeat(tried, axis=1)
            right -= left
            left -= before.repeat(tried, axis=1)
            costs = cost(left)
            costs += cost(right)
            return costs

        if len(positions) * len(before) <= 2 * _CACHED_CELLS:
            costs = costs_at(positions, before, after, tried)
        else:
            costs, ends = np.empty(len(positions)), offsets + tried
            for part in slices(len(positions), _CACHED_CELLS // len(before)):
                some = slice(ends.searchsorted(part.start, "right"), offsets.searchsorted(part.stop))
                within = np.minimum(ends[some], part.stop) - np.maximum(offsets[some], part.start)
                costs[part] = costs_at(positions[part], before[:, some], after[:, some], within)
        best = first_cheapest(costs, offsets, tried, slack)
        return positions[best], costs[best]

    def halve(
        self,
        starts: Array,
        ends: Array,
        least: float,
        cost: Callable[[Array], Array],
        slack: Array,
        on_left: Array | None = None,
    ) -> tuple[Array, Array]:
        """As `best`, for the cells from `starts` to `ends`, with `least` rows on each side and the counts `on_left`.

        The cost is infinite where that cannot be done.
        """
        first, last = starts + 1, ends - 1
        if least:
            floor = self.running_weight[starts] - (0 if on_left is None else _real_rows(on_left, self.row_scale))
            lowest, highest = self.allowed(floor, self.running_weight[ends], np.array(least))
            first, last = np.maximum(first, lowest), np.minimum(last, highest)
        positions, costs = starts.copy(), np.full(len(starts), np.inf)
        if len(kept := (first <= last).nonzero()[0]):
            before, after = columns_at(self.running, starts[kept]), columns_at(self.running, ends[kept])
            before = before if on_left is None else before - on_left[:, kept]
            positions[kept], costs[kept] = self.best(first[kept], last[kept], before, after, cost, slack[kept])
        return positions, costs

    @cached_property
    def _between_classes(self) -> Array:
        """Marks the positions, from 1 on, that do not lie inside a run of one class."""
        present = self.counts if self.counts.dtype == bool else self.counts > 0
        around = (present[:, 1:] | present[:, :-1]).view(np.uint8)
        return around.sum(axis=0, dtype=np.min_scalar_type(len(around))) > 1

    def _to_try(self, first: Array, last: Array) -> tuple[Array, Array, Array]:
        """(the positions, where those of each range begin, how many it has)"""
        # Where each value has several rows, few neighbours are of one class, and sifting costs more than it saves.
        if self.running_weight[-1] > 3 * len(self.running_weight):
            sizes = last - first + 1
            return ranges(first, sizes), sizes.cumsum() - sizes, sizes
        positions = _within_ranges(self._between_classes, first, last)
        offsets = positions.searchsorted(first)
        return positions, offsets, _followed_by(offsets[1:], len(positions)) - offsets


def first_cheapest(costs: Array, offsets: Array, sizes: Array, slack: Array) -> Array:
    """In each run of `costs`, the index of the first that is within `slack` of the least."""
    good_enough = np.minimum.reduceat(costs, offsets) + slack
    near_best = (costs <= good_enough.repeat(sizes)).nonzero()[0]
    return near_best[near_best.searchsorted(offsets)]


def _within_ranges(between_classes: Array, first: Array, last: Array) -> Array:
    """No best threshold lies inside a run of one class, unless it is at the end of its range."""
    edges = np.empty(2 * len(first) + 2, np.intp)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, first, last + 1, len(between_classes) + 1
    inside = np.zeros(len(edges) - 1, bool)
    inside[1::2] = True
    allowed = inside.repeat(edges[1:] - edges[:-1])
    allowed[1:] &= between_classes
    allowed[first] = allowed[last] = True
    return allowed.nonzero()[0]
