"""From class counts to a split: score each column's best test, then pick one for each node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import ClassVar

import numpy as np

from engine.arrays import Array, ranges, ratio
from engine.impurity import n_log_n, total_entropy, total_gini
from engine.tree.counting import ValueCounts

EPSILON = 1e-6
"""Weights, gains and gain ratios this close count as equal in C4.5."""
AVERAGE_SLACK = 1e-3
MANY_CATEGORIES = 0.3
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Rules:
    """All that sets ID3 and C4.5 apart while they grow. `criterion` is "c45", "gain", "gain_ratio" or "gini"."""

    criterion: str
    min_leaf: float = 0.0
    min_gain: float = 0.0
    max_depth: int | None = None
    max_cells: ClassVar[int] = 30_000_000
    """The most nodes × (classes + 4) in a tree, at 8 bytes each. A process with little memory can lower it."""

    @property
    def tolerance(self) -> float:
        return EPSILON if self.criterion == "c45" else _ROUNDING

    def is_pure(self, counts: Array) -> Array:
        return counts.sum(axis=-1) - counts.max(axis=-1) < EPSILON

    def is_too_small(self, counts: Array) -> Array:
        return counts.sum(axis=-1) < 2 * self.min_leaf - EPSILON

    def is_too_deep(self, depth: Array) -> Array:
        return depth >= (np.inf if self.max_depth is None else self.max_depth)

    def may_split(self, counts: Array, depth: Array) -> Array:
        counts = np.asfortranarray(counts)  # NumPy is slow along a few classes.
        return ~(self.is_pure(counts) | self.is_too_small(counts) | self.is_too_deep(depth))


@dataclass(frozen=True)
class Candidates:
    """Each column's best test at each node; every array is (nodes, columns).

    `possible` is False where no test leaves enough rows in two branches. `gain` is the Gini decrease under
    that criterion, and is net of `penalty`. A numeric test lies between the ranks `below` and `above`, the
    best of `n_positions`.
    """

    possible: Array
    gain: Array
    split_information: Array
    penalty: Array
    n_positions: Array
    below: Array
    above: Array

    @classmethod
    def empty(cls, n_nodes: int, n_columns: int) -> "Candidates":
        kinds = (bool, float, float, float, np.int32, np.int32, np.int32)
        return cls(*(np.zeros((n_nodes, n_columns), kind) for kind in kinds))

    def record(self, nodes: Array, columns: Array, **scores: Array) -> None:
        slots = nodes * self.gain.shape[1] + columns
        self.possible.ravel()[slots] = True
        for name, values in scores.items():
            getattr(self, name).ravel()[slots] = values

    def at(self, node: int) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[node] for field in fields(self)))

    @property
    def gain_ratio(self) -> Array:
        return ratio(self.gain, self.split_information)


@dataclass(frozen=True)
class Groups:
    """Several tables as one, with a group of cells for each (node, column) that has two known values or more.

    A group's known cells run from `starts` to `stops`, and a value's rank is its cell less the group's `lowest`.
    """

    nodes: Array
    columns: Array
    lowest: Array
    starts: Array
    stops: Array
    cells: Array
    counts: Array

    @classmethod
    def of(cls, tables: Sequence[ValueCounts]) -> "Groups":
        parts, n_before = [], 0
        for table in tables:
            edges = np.arange(len(table.nodes))[:, None] * table.offsets[-1] + table.offsets
            lowest = edges[:, :-1].ravel()
            starts = table.cells.searchsorted(lowest.astype(table.cells.dtype))
            stops = np.concatenate([starts[1:], [len(table.cells)]])
            stops -= table.cells[stops - 1] == edges[:, 1:].ravel() - 1
            kept = (stops - starts > 1).nonzero()[0]
            node = kept // len(table.columns)
            names = table.nodes[node], table.columns[kept - node * len(table.columns)], lowest[kept]
            parts.append((*names, starts[kept] + n_before, stops[kept] + n_before, table.cells, table.counts))
            n_before += len(table.cells)
        if len(parts) == 1:
            return cls(*parts[0])
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


@cache
def _n_log_n_table(bits: int) -> Array:
    return n_log_n(np.arange(1 << bits, dtype=np.float64))


def _n_log_n_for(counts: Array, weights: Array) -> tuple[Callable[[Array], Array], Array]:
    """(n log n, the nodes' weights). For whole counts those are a look-up, and integers."""
    if counts.dtype.kind == "f":
        return n_log_n, weights
    return partial(_n_log_n_table(int(weights.max()).bit_length()).take, mode="clip"), weights.astype(np.intp)


def _running_totals(counts: Array) -> Array:
    """Sums along the last axis, with a 0 in front: entry i covers the cells before i."""
    running = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1), float if counts.dtype.kind == "f" else np.intp)
    running[..., 1:] = counts
    return running.cumsum(axis=-1, out=running)


def _split_information(branch_terms: Array, known: Array, weight: Array, term: Callable[[Array], Array]) -> Array:
    """`branch_terms` is Σ n log n over the branches; missing rows are one more branch."""
    return (term(weight) - branch_terms - term(weight - known)) / weight


def score_categories(groups: Groups, weights: Array, rules: Rules, into: Candidates) -> None:
    """One branch for each value. `weights` has the weight of every node of the level."""
    counts = groups.counts.astype(np.intp) if groups.counts.dtype == bool else groups.counts
    term, weights = _n_log_n_for(counts, weights)
    impurity = total_gini if rules.criterion == "gini" else partial(total_entropy, n_log_n=term)
    edges = np.zeros(counts.shape[1] + 1, np.intp)
    edges[groups.starts] = np.arange(1, len(groups.starts) + 1)
    edges[groups.stops] -= np.arange(1, len(groups.starts) + 1)
    group_of_cell = edges.cumsum()[:-1]  # From 1; cells outside every group have 0.

    def per_group(values: Array) -> Array:
        return np.bincount(group_of_cell, values, len(groups.starts) + 1)[1:]

    sizes = counts.sum(axis=0)
    kept = (per_group(sizes >= rules.min_leaf - EPSILON) >= 2).nonzero()[0]
    known = np.array(list(map(per_group, counts)), counts.dtype).take(kept, axis=1)
    nodes = groups.nodes[kept]
    weight = weights[nodes]
    into.record(
        nodes,
        groups.columns[kept],
        gain=np.maximum(impurity(known) - per_group(impurity(counts))[kept], 0) / weight,
        split_information=_split_information(per_group(term(sizes))[kept], known.sum(axis=0), weight, term),
    )


def least_side(known: Array, n_classes: int, min_leaf: float) -> Array:
    """What each side of a threshold must weigh: a tenth of the mean class, from `min_leaf` up to 25."""
    tenth = 0.1 * known / n_classes
    return np.where(tenth <= min_leaf + EPSILON, min_leaf, np.minimum(tenth, 25))


def score_thresholds(groups: Groups, weights: Array, rules: Rules, n_classes: int, into: Candidates) -> None:
    """The threshold with the highest gain, which then pays for the number of positions tried."""
    running = _running_totals(groups.counts)
    running_weight = running.sum(axis=0)
    term, weights = _n_log_n_for(running, weights)

    # Position p puts the cells before p on the left. Those allowed run from `first` to `last`.
    floor, ceiling = running_weight[groups.starts], running_weight[groups.stops]
    known = ceiling - floor
    side = least_side(known, n_classes, rules.min_leaf) - EPSILON
    side = side if running.dtype.kind == "f" else np.ceil(side).astype(np.intp)
    first = running_weight.searchsorted(floor + side)
    last = running_weight.searchsorted(ceiling - side, side="right") - 1
    kept = ((first <= last) & (known >= 2 * side)).nonzero()[0]
    if not len(kept):
        return
    first, last, known, nodes = first[kept], last[kept], known[kept], groups.nodes[kept]
    before, after = running.take(groups.starts[kept], axis=1), running.take(groups.stops[kept], axis=1)
    weight = weights[nodes]

    n_positions = last - first + 1
    # Where each value has several rows, few neighbours are of one class, and sifting costs more than it saves.
    if running_weight[-1] > 3 * len(running_weight):
        positions, offsets, tried = ranges(first, n_positions), n_positions.cumsum() - n_positions, n_positions
    else:
        positions = _worth_trying(groups.counts, first, last)
        offsets = positions.searchsorted(first)
        tried = np.concatenate([offsets[1:], [len(positions)]]) - offsets
    left = running.take(positions, axis=1, mode="clip")
    right = after.repeat(tried, axis=1)
    right -= left
    left -= before.repeat(tried, axis=1)
    cost = total_entropy(left, term)
    cost += total_entropy(right, term)

    good_enough = np.minimum.reduceat(cost, offsets) + EPSILON * weight
    near_best = (cost <= good_enough.repeat(tried)).nonzero()[0]
    best = near_best[near_best.searchsorted(offsets)]
    cut, lowest = positions[best], groups.lowest[kept]
    n_left, penalty = running_weight[cut] - floor[kept], np.log2(n_positions) / weight
    into.record(
        nodes,
        groups.columns[kept],
        gain=(total_entropy(after - before, term) - cost[best]) / weight - penalty,
        split_information=_split_information(term(n_left) + term(known - n_left), known, weight, term),
        penalty=penalty,
        n_positions=n_positions,
        below=groups.cells[cut - 1] - lowest,
        above=groups.cells[cut] - lowest,
    )


def _worth_trying(counts: Array, first: Array, last: Array) -> Array:
    """The allowed positions that can be best: those between classes, and the two ends of each range."""
    edges = np.empty(2 * len(first) + 2, np.intp)
    edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, first, last + 1, counts.shape[1]
    allowed = (np.arange(len(edges) - 1) & 1).astype(bool).repeat(edges[1:] - edges[:-1])
    present = counts if counts.dtype == bool else counts > 0
    n_around = (present[:, 1:] | present[:, :-1]).view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(counts)))
    allowed[1:] &= n_around > 1
    allowed[first] = allowed[last] = True
    return allowed.nonzero()[0]


@dataclass(frozen=True)
class Contest:
    """How the candidates fared. `winner` is a column for each node, or -1 to make a leaf."""

    entered: Array
    average_gain: Array
    qualified: Array
    merit: Array
    winner: Array


def choose(candidates: Candidates, rules: Rules, numeric: Array, in_average: Array) -> Contest:
    """`numeric` marks columns with thresholds; `in_average` those whose gain counts towards C4.5's average."""
    gain = candidates.gain
    merit = gain if rules.criterion in ("gain", "gini") else candidates.gain_ratio
    entered = candidates.possible & (~numeric | (gain > EPSILON))
    averaged = entered & in_average
    n_averaged = averaged.sum(axis=-1, keepdims=True)
    average = ratio((gain * averaged).sum(axis=-1, keepdims=True), n_averaged)
    if rules.criterion == "c45":
        qualified = entered & (n_averaged > 0) & (gain >= average - AVERAGE_SLACK) & (merit > EPSILON)
    else:
        qualified = entered & (gain > rules.min_gain + _ROUNDING)
    standing = np.where(qualified, merit, -1.0)
    leaders = standing >= standing.max(axis=-1, keepdims=True) - rules.tolerance
    winner = np.where(qualified.any(axis=-1), leaders.argmax(axis=-1), -1)
    return Contest(entered, average[..., 0], qualified, merit, winner)


def place_thresholds(distinct: Array, below: Array, above: Array) -> Array:
    """The largest training value that does not pass the midpoint between the ranks `below` and `above`."""
    low, high = distinct[below], distinct[above]
    middle = low / 2 + high / 2
    return distinct[np.minimum(distinct.searchsorted(middle, side="right"), above) - 1]
