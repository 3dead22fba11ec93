"""From class counts to a split: score each column's best test, then pick one for each node."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import ClassVar

import numpy as np

from engine.arrays import Array, ratio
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

    def record(self, table: ValueCounts, groups: Array, **scores: Array) -> None:
        node, column = np.divmod(groups, len(table.columns))
        slots = table.nodes[node] * self.gain.shape[1] + table.columns[column]
        self.possible.ravel()[slots] = True
        for name, values in scores.items():
            getattr(self, name).ravel()[slots] = values

    def at(self, node: int) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[node] for field in fields(self)))

    @property
    def gain_ratio(self) -> Array:
        return ratio(self.gain, self.split_information)


@cache
def _n_log_n_table(bits: int) -> Array:
    return n_log_n(np.arange(1 << bits, dtype=np.float64))


def _running_totals(counts: Array) -> Array:
    """Sums along the last axis, with a 0 in front: entry i covers the cells before i."""
    running = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1), float if counts.dtype.kind == "f" else np.intp)
    running[..., 1:] = counts
    return running.cumsum(axis=-1, out=running)


def _split_information(branch_terms: Array, known: Array, weight: Array) -> Array:
    """`branch_terms` is Σ n log n over the branches; missing rows are one more branch."""
    return (n_log_n(weight) - branch_terms - n_log_n(weight - known)) / weight


def score_categories(table: ValueCounts, weights: Array, rules: Rules, into: Candidates) -> None:
    """One branch for each value. `weights` has the weight of every node of the level."""
    _, starts, stops = table.groups()
    edges = np.stack([starts, stops], axis=1).ravel()

    def per_group(values: Array) -> Array:
        padded = np.concatenate([values, values[..., :1]], axis=-1, dtype=np.float64)
        return np.add.reduceat(padded, edges, axis=-1)[..., ::2]

    counts = table.counts.astype(np.float64, copy=False)
    sizes = counts.sum(axis=0)
    # reduceat gives a single value, not 0, for a group with no known values; that is under 2 as well.
    groups = np.flatnonzero(per_group(sizes >= rules.min_leaf - EPSILON) >= 2)
    impurity = total_gini if rules.criterion == "gini" else total_entropy
    known = per_group(counts)[:, groups]
    weight = weights[table.nodes[groups // len(table.columns)]]
    into.record(
        table,
        groups,
        gain=np.maximum(impurity(known) - per_group(impurity(counts))[groups], 0) / weight,
        split_information=_split_information(per_group(n_log_n(sizes))[groups], known.sum(axis=0), weight),
    )


def least_side(known: Array, n_classes: int, min_leaf: float) -> Array:
    """What each side of a threshold must weigh: a tenth of the mean class, from `min_leaf` up to 25."""
    tenth = 0.1 * known / n_classes
    return np.where(tenth <= min_leaf + EPSILON, min_leaf, np.minimum(tenth, 25))


def score_thresholds(table: ValueCounts, weights: Array, rules: Rules, n_classes: int, into: Candidates) -> None:
    """The threshold with the highest gain, which then pays for the number of positions tried."""
    lowest, starts, stops = table.groups()
    running = _running_totals(table.counts)
    running_weight = running.sum(axis=0)
    whole = running.dtype.kind == "i"

    # Position p puts the cells before p on the left. Those allowed run from `first` to `last`.
    floor, ceiling = running_weight[starts], running_weight[stops]
    side = least_side(ceiling - floor, n_classes, rules.min_leaf) - EPSILON
    side = np.ceil(side).astype(np.intp) if whole else side
    first = running_weight.searchsorted(floor + side)
    last = running_weight.searchsorted(ceiling - side, side="right") - 1
    groups = np.flatnonzero((first <= last) & (ceiling - floor >= 2 * side))
    if not len(groups):
        return
    first, last = first[groups], last[groups]
    before, after = running.take(starts[groups], axis=1), running.take(stops[groups], axis=1)
    weight = weights[table.nodes[groups // len(table.columns)]]

    positions = _worth_trying(table.counts, first, last)
    offsets = positions.searchsorted(first)
    tried = np.append(offsets[1:], len(positions)) - offsets
    left = running.take(positions, axis=1, mode="clip")
    right = after.repeat(tried, axis=1)
    right -= left
    left -= before.repeat(tried, axis=1)
    term: Callable[[Array], Array] = (
        partial(_n_log_n_table(int(weight.max() + 1).bit_length()).take, mode="clip") if whole else n_log_n
    )
    cost = total_entropy(left, term)
    cost += total_entropy(right, term)

    good_enough = np.minimum.reduceat(cost, offsets) + EPSILON * weight
    near_best = (cost <= good_enough.repeat(tried)).nonzero()[0]
    best = near_best[near_best.searchsorted(offsets)]
    n_left, n_right = left.take(best, axis=1).sum(axis=0), right.take(best, axis=1).sum(axis=0)
    penalty = np.log2(last - first + 1) / weight
    into.record(
        table,
        groups,
        gain=(total_entropy(after - before, term) - cost[best]) / weight - penalty,
        split_information=_split_information(term(n_left) + term(n_right), n_left + n_right, weight),
        penalty=penalty,
        n_positions=last - first + 1,
        below=table.cells[positions[best] - 1] - lowest[groups],
        above=table.cells[positions[best]] - lowest[groups],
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
