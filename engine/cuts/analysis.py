"""Views of a column's cuts: impurity as cuts move, and how many cuts are worth making."""

import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Array
from engine.cuts.optimal import SortedColumn
from engine.impurity import IMPURITIES, entropy_of, total_entropy
from engine.interruption import checkpoint


def grid(column: SortedColumn, at_most: int, including: Sequence[float] = ()) -> Array:
    """Places for a cut: every value but the largest, or an even choice of them."""
    places = column.values[:-1]
    if len(places) > at_most:
        places = places[np.linspace(0, len(places) - 1, at_most).astype(int)]
    return np.union1d(places, including)


def impurity_curve(column: SortedColumn, others: Sequence[float], places: Array, criterion: str) -> Array:
    """The impurity with one more cut at each of `places`, while the `others` stay."""
    edges = np.sort(np.column_stack([np.tile([-np.inf, *others, np.inf], (len(places), 1)), places]), axis=1)
    return IMPURITIES[criterion].total(np.diff(column.prefix_at(edges), axis=2)).sum(axis=1) / column.n_rows


def impurity_landscape(column: SortedColumn, places: Array, criterion: str) -> Array:
    """The impurity of every pair of cuts: [upper, lower], NaN unless lower < upper."""
    cost, prefix = IMPURITIES[criterion].total, column.prefix_at(places)
    middle = cost(np.abs(prefix[:, :, None] - prefix[:, None, :]))
    totals = cost(prefix) + middle + cost(column.prefix[:, -1:] - prefix)[:, None]
    return np.where(np.tri(len(places), k=-1, dtype=bool), totals / column.n_rows, np.nan)


def mdl_cuts(column: SortedColumn) -> list[float]:
    """Fayyad and Irani's rule: keep halving by entropy while a cut saves more bits than it takes to describe."""
    cuts, stretches = [], [(0, len(column.values))]
    while stretches:
        checkpoint()
        start, stop = stretches.pop()
        if stop - start < 2:
            continue
        whole = column.prefix[:, stop] - column.prefix[:, start]
        left = column.prefix[:, start + 1 : stop] - column.prefix[:, [start]]
        costs = total_entropy(left) + total_entropy(whole[:, None] - left)
        best, n = int(costs.argmin()), whole.sum()
        parts = np.column_stack([whole, left[:, best], whole - left[:, best]])
        n_classes, entropies = (parts > 0).sum(axis=0), entropy_of(parts)
        description = math.log2(3 ** int(n_classes[0]) - 2) - float(n_classes * entropies @ [1, -1, -1])
        if entropies[0] - costs[best] / n > (math.log2(n - 1) + description) / n:
            cuts.append(float(column.values[start + best]))
            stretches += [(start, start + best + 1), (start + best + 1, stop)]
    return sorted(cuts)
