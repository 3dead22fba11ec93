"""The best way to put a column's categories into two groups. Missing values count as one more category.

With two classes, the best groups are a prefix of the categories in order of their share of one class (Breiman and
others, 1984). With more, every division of a few categories is tried, and of many the prefixes by each class.
"""

from functools import cache

import numpy as np

from engine.arrays import Array, ranges, slices
from engine.tree.scoring import EPSILON, TIE, Arithmetic, Grouping, Stretches, Sweep

EXACT_CATEGORIES = 12
_BATCH_CELLS = 1 << 18


def best_groups(stretches: Stretches, sums: Arithmetic, least_rows: float) -> tuple[Array, Grouping]:
    """(each stretch's drop in impurity, or -inf if no division leaves `least_rows` on both sides; the groups)"""
    sizes, weight = stretches.ends - stretches.starts, sums.weights[stretches.nodes]
    cells, firsts = ranges(stretches.starts, sizes), sizes.cumsum() - sizes
    counts = stretches.counts.take(cells, axis=1).astype(sums.weights.dtype, copy=False)
    cost, right = np.empty(len(sizes)), np.empty(len(cells), bool)
    rows, totals = sums.rows(counts), np.add.reduceat(counts, firsts, axis=1)
    # Only a node's own classes count, so that ties fall alike whatever it was counted with.
    many_classes = (totals > 0).sum(axis=0) > 2
    # A category too small to stand alone can rule out the best prefix.
    prefix_may_fail = many_classes | (np.minimum.reduceat(rows, firsts) < least_rows - EPSILON)
    way = np.where((sizes <= EXACT_CATEGORIES) & prefix_may_fail, sizes, 0)
    for size in set(way.tolist()):
        some = (way == size).nonzero()[0]
        places = ranges(firsts[some], sizes[some])
        search = _every_division if size else _best_prefix
        cost[some], right[places] = search(
            counts.take(places, axis=1), sizes[some], sums, least_rows, TIE * weight[some]
        )
    gain = np.maximum(sums.cost(totals) - cost, 0) / weight
    heavier = 2 * np.add.reduceat(rows * right, firsts) >= np.add.reduceat(rows, firsts)
    blank = np.where(stretches.stops < stretches.ends, right[firsts + sizes - 1], heavier)
    owner = np.arange(len(sizes)).repeat(sizes)
    grouping = Grouping(stretches.nodes, stretches.columns, blank, owner, stretches.rank_at(cells, owner), right)
    return np.where(np.isfinite(cost), gain, -np.inf), grouping


def _best_prefix(counts: Array, sizes: Array, sums: Arithmetic, least_rows: float, slack: Array) -> tuple[Array, Array]:
    """`counts` (classes, cells) has runs of `sizes` cells. Returns (each run's cost, which cells go right)."""
    ends, run = sizes.cumsum(), np.arange(len(sizes)).repeat(sizes)
    least, right = np.full(len(sizes), np.inf), np.zeros(len(run), bool)
    shares, present = counts / counts.sum(axis=0), np.add.reduceat(counts, ends - sizes, axis=1) > 0
    tried = present & ((present.cumsum(axis=0) == 1) | (present.sum(axis=0) > 2))
    for label in tried.any(axis=1).nonzero()[0]:
        order = np.argsort(2 * run + shares[label], kind="stable")
        sweep = Sweep(counts.take(order, axis=1), sums.count_type, sums.row_scale)
        position, cost = sweep.halve(ends - sizes, ends, least_rows, sums.cost, slack)
        better = tried[label] & (cost < least - slack)
        least[better], changed = cost[better], better[run].nonzero()[0]
        right[order[changed]] = changed >= position[run[changed]]
    return least, right


@cache
def _divisions(size: int) -> Array:
    """(cells, divisions): 1 where a cell goes right. The first always goes left."""
    return (np.arange(2, 1 << size, 2) >> np.arange(size)[:, None] & 1).astype(float)


def _every_division(
    counts: Array, sizes: Array, sums: Arithmetic, least_rows: float, slack: Array
) -> tuple[Array, Array]:
    """As `_best_prefix`, for runs that are all of one size."""
    by_run, divisions = counts.reshape(len(counts), len(sizes), -1), _divisions(int(sizes[0]))
    least, chosen = np.empty(len(sizes)), np.empty(len(sizes), np.intp)
    for part in slices(len(sizes), _BATCH_CELLS // (len(counts) * divisions.shape[1])):
        right = (by_run[:, part] @ divisions).astype(counts.dtype, copy=False)
        left = by_run[:, part].sum(axis=2, keepdims=True) - right
        costs = sums.cost(left) + sums.cost(right)
        if least_rows:
            costs[np.minimum(sums.rows(left), sums.rows(right)) < least_rows - EPSILON] = np.inf
        least[part] = costs.min(axis=1)
        chosen[part] = (costs <= (least[part] + slack[part])[:, None]).argmax(axis=1)
    return least, divisions.T[chosen].ravel() > 0
