"""Rule out most cut positions before the quadratic search.

Dividing rows into more groups never raises their total impurity. So if positions are grouped into
blocks, and a block that holds a cut is also cut free at both its ends, the cost can only fall: a
lower bound. A set of cuts is then a path along *links*, each the stretch of rows between two blocks.
Links whose best path costs more than a known solution are dropped, the blocks are halved, and the
search repeats until each block is one position.

On a column of noise that bound is weak, because a small block always holds some lucky run. For Gini a
second one then does better: see `_gini_costs`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, slices
from engine.impurity import total_gini
from engine.interruption import checkpoint

_FIRST_BLOCKS = 32
_TRIAL_LINKS = 300
_MANY_LINKS = 2000
_MAX_LINK_CELLS = 12_000_000
_LINKS_PER_POSITION, _LEAST_LINK_LIMIT = 12, 500_000
_CACHED_CELLS = 1 << 16


@dataclass(frozen=True)
class _Blocks:
    """Block b spans the prefix counts `first[:, b]` to `last[:, b]`. The column's two ends come last, as blocks.

    `inside[m, b]` is a lower bound on the cost of the block's own rows, given m cuts among its positions.
    `wander` bounds the length of the `_excess` of any stretch of its rows.
    """

    first: Array
    last: Array
    inside: Array
    wander: Array


def promising_positions(prefix: Array, n_cuts: int, cost: Callable[[Array], Array], tolerance: float) -> Array:
    """The inner positions of `prefix` (classes, 1 + positions + 1) that can belong to the best cuts."""
    scales = [_blocks(prefix, 1, n_cuts, cost, None)]
    while (prefix.shape[1] >> len(scales)) > _FIRST_BLOCKS:
        scales.append(_blocks(prefix, 1 << len(scales), n_cuts, cost, scales[-1]))
    # A first run that follows only the best links soon finds a good solution to measure bounds against.
    _, known = _refine(scales, cost, keep=_TRIAL_LINKS)
    return _refine(scales, cost, known, margin=10 * tolerance)[0]


def _blocks(prefix: Array, size: int, n_cuts: int, cost: Callable[[Array], Array], halves: _Blocks | None) -> _Blocks:
    checkpoint()
    n = prefix.shape[1] - 2
    starts = np.arange(1, n + 1, size)
    first = prefix.take(np.r_[starts, 0, n + 1], axis=1)
    last = first if size == 1 else prefix.take(np.r_[np.minimum(starts + size - 1, n), 0, n + 1], axis=1)
    inside = np.full((n_cuts + 1, len(starts) + 2), np.inf)
    inside[0] = 0 if size == 1 else cost(last - first)
    wander = np.zeros(len(starts) + 2)
    if halves is None:
        inside[1, :-2] = 0
        return _Blocks(first, last, inside, wander)
    excess = _excess(prefix[:, :-1], prefix[:, -1:])
    spread = np.maximum.reduceat(excess, starts, axis=1) - np.minimum.reduceat(excess, starts, axis=1)
    wander[:-2] = np.sqrt((spread * spread).sum(axis=0))
    n_halves = halves.first.shape[1] - 2
    pairs = n_halves // 2
    left, right = slice(0, 2 * pairs, 2), slice(1, 2 * pairs, 2)
    # A half without cuts keeps the rows between the halves; where both have cuts, those rows stand alone.
    left_cost, right_cost = halves.inside[:, left], halves.inside[:, right]
    whole_left = cost(halves.first[:, right] - halves.first[:, left])
    whole_right = cost(halves.last[:, right] - halves.last[:, left])
    gap = cost(halves.first[:, right] - halves.last[:, left])
    for m in range(1, n_cuts + 1):
        both = (left_cost[1:m] + right_cost[m - 1 : 0 : -1]).min(axis=0, initial=np.inf) + gap
        inside[m, :pairs] = np.minimum(both, np.minimum(whole_left + right_cost[m], left_cost[m] + whole_right))
    if n_halves % 2:
        inside[:, pairs] = halves.inside[:, n_halves - 1]
    return _Blocks(first, last, inside, wander)


def _refine(
    scales: list[_Blocks],
    cost: Callable[[Array], Array],
    known: float = np.inf,
    *,
    margin: float = 0,
    keep: int | None = None,
) -> tuple[Array, float]:
    """Go from the largest blocks to single positions: (the positions left, the cost of the best path).

    At each size, the `keep` best links stay or, without that limit, all that could match the cheapest `known` solution.
    """
    n = scales[-1].first.shape[1] - 2
    in_order = np.r_[n, np.arange(n), n + 1]
    tails, heads = (in_order[side] for side in np.triu_indices(n + 2, 1))
    most_links = min(
        _MAX_LINK_CELLS / max(len(scales[0].first), len(scales[0].inside)),
        max(_LINKS_PER_POSITION * scales[0].first.shape[1], _LEAST_LINK_LIMIT),
    )
    for scale in reversed(range(len(scales))):
        blocks = scales[scale]
        bounds = _best_path_through(blocks, tails, heads, cost)
        best = float(bounds.min())
        if keep is None:
            near = np.flatnonzero(bounds <= known + margin)
            known = min(known, _cost_at_first_positions(blocks, tails[near], heads[near], cost))
            kept = near[bounds[near] <= known + margin]
        else:
            kept = np.argpartition(bounds, min(keep, len(bounds) - 1))[:keep]
        tails, heads = tails[kept], heads[kept]
        alive = np.unique(heads[heads < blocks.first.shape[1] - 2])
        if scale == 0 or 4 * len(tails) > most_links:
            break
        tails, heads = _halve(tails, heads, alive, blocks.first.shape[1] - 2, scales[scale - 1].first.shape[1] - 2)
    positions = ((alive << scale)[:, None] + np.arange(1 << scale)).ravel()
    return positions[positions < scales[0].first.shape[1] - 2], best if scale == 0 else np.inf


def _over_links(measure: Callable[[Array], Array], starts: Array, tails: Array, stops: Array, heads: Array) -> Array:
    """`measure` of the class counts from each `starts[:, tail]` to its `stops[:, head]`, a few links at a time."""
    result = np.empty(len(tails))
    for part in slices(len(tails), _CACHED_CELLS // len(starts)):
        result[part] = measure(stops.take(heads[part], axis=1) - starts.take(tails[part], axis=1))
    return result


def _cost_at_first_positions(blocks: _Blocks, tails: Array, heads: Array, cost: Callable[[Array], Array]) -> float:
    """The cost of a real solution: the best path that cuts only at the first position of each of its blocks."""
    link_cost = _over_links(cost, blocks.first, tails, blocks.first, heads)
    least = np.full(blocks.first.shape[1], np.inf)
    least[-2] = 0
    for _ in range(len(blocks.inside)):
        np.minimum.at(least, heads, least[tails] + link_cost)
    return float(least[-1])


def _excess(counts: Array, totals: Array) -> Array:
    """How far class counts are from what the whole column's shares would give so many rows."""
    return counts - totals / totals.sum() * counts.sum(axis=0)


def _gini_costs(blocks: _Blocks, tails: Array, heads: Array) -> tuple[Array, Array]:
    """Other bounds on (links, insides), relative to the uncut column's Gini.

    A bin of n rows saves |excess|² / n. Its ends in the two blocks add at most their `wander` to the excess,
    and at most what those blocks could save by one cut of their own.
    """
    totals, rows = blocks.last[:, -1:], blocks.last - blocks.first
    own = _excess(rows, totals)
    uncut = total_gini(rows) + (own * own).sum(axis=0) / np.maximum(rows.sum(axis=0), 1e-300)
    inside = blocks.inside - uncut
    by_one_cut = np.r_[-inside[1, :-2], 0, 0]
    inside[1, :-2] = 0
    squares = _over_links(lambda c: (_excess(c, totals) ** 2).sum(axis=0), blocks.last, tails, blocks.first, heads)
    excess, n = np.sqrt(squares), blocks.first.sum(axis=0)[heads] - blocks.last.sum(axis=0)[tails]
    wandering = (excess + blocks.wander[tails] + blocks.wander[heads]) ** 2 / n
    return -np.minimum(wandering, excess * excess / n + by_one_cut[tails] + by_one_cut[heads]), inside


def _best_path_through(blocks: _Blocks, tails: Array, heads: Array, cost: Callable[[Array], Array]) -> Array:
    """For each link, a lower bound on the cost of any set of cuts that uses it."""
    checkpoint()
    is_used = np.zeros(blocks.first.shape[1], bool)
    is_used[tails] = is_used[heads] = is_used[-2:] = True
    used, index = np.flatnonzero(is_used), is_used.cumsum() - 1
    sources, targets = index[tails], index[heads]

    def through(link_cost: Array, inside: Array) -> Array:
        forward = _sweep(inside, sources, targets, link_cost, len(used) - 2)
        backward = _sweep(inside, targets, sources, link_cost, len(used) - 1)
        bounds = np.full(len(tails), np.inf)
        for before, after in zip(forward, backward[::-1], strict=True):
            np.minimum(bounds, before[sources] + after[targets], out=bounds)
        return bounds + link_cost

    bounds = through(_over_links(cost, blocks.last, tails, blocks.first, heads), blocks.inside[:, used])
    if cost is not total_gini or len(tails) < _MANY_LINKS:
        return bounds
    ends = _Blocks(blocks.first[:, used], blocks.last[:, used], blocks.inside[:, used], blocks.wander[used])
    return np.maximum(bounds, total_gini(blocks.last[:, -1]) + through(*_gini_costs(ends, sources, targets)))


def _sweep(inside: Array, sources: Array, targets: Array, link_cost: Array, origin: int) -> Array:
    """The least cost from `origin` through each block with j cuts in all: (j, blocks)."""
    leaving, entering = np.full_like(inside, np.inf), np.full_like(inside, np.inf)
    leaving[0, origin] = 0
    for j in range(1, len(inside)):
        checkpoint()
        np.minimum.at(entering[j - 1], targets, leaving[j - 1][sources] + link_cost)
        leaving[j] = (entering[:j] + inside[j:0:-1]).min(axis=0)
    return leaving


def _halve(tails: Array, heads: Array, alive: Array, n_blocks: int, n_halves: int) -> tuple[Array, Array]:
    """Each link becomes the links between its blocks' halves, and each block gains a link between its own."""

    def halves(blocks: Array) -> Array:
        both = 2 * blocks + np.array([[0], [1]])
        both[both >= n_halves] = -1
        both[0, blocks >= n_blocks] = blocks[blocks >= n_blocks] - n_blocks + n_halves
        return both

    own = halves(alive)
    new_tails = np.r_[halves(tails)[[0, 0, 1, 1]].ravel(), own[0]]
    new_heads = np.r_[halves(heads)[[0, 1, 0, 1]].ravel(), own[1]]
    real = (new_tails >= 0) & (new_heads >= 0)
    return new_tails[real], new_heads[real]
