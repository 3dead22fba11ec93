"""With few columns, rows are sorted into nested boxes, and each query opens only those near it: a k-d tree.

All queries of a block go down together, as (query, box) pairs.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.arrays import Array, gather, slices
from engine.interruption import checkpoint
from engine.knn.space import Space

_LEAF_ROWS = 32
_FAN = 4
_FEW_ROWS, _FEW_QUERIES = 4096, 256
_ROWS_PER_NEIGHBOUR = 100
_MOST_LEAVES = 512
_CACHED_CELLS = 1 << 17
_FLOAT32_MAX = np.finfo(np.float32).max
_ROUNDING = 1e-14
_UNDERFLOW = 1e-150
"""Below this, a distance's square loses its digits."""


def suits_kd_tree(space: Space, n_rows: int, n_queries: int, k: int) -> bool:
    """Whether there are rows enough to halve every axis a few times, and queries enough to repay the sorting."""
    n_axes = np.count_nonzero(np.isfinite(space.unit))
    enough_rows = n_rows > _FEW_ROWS and n_axes < np.log2(n_rows / (_ROWS_PER_NEIGHBOUR * k))
    enough_queries = n_queries >= max(_FEW_QUERIES, np.sqrt(n_rows))
    return bool(space.metric != "cosine" and n_axes > 0 and enough_rows and enough_queries)


def _nested_order(axes: Array, depth: int) -> Array:
    """Halve the rows of `axes` (axes, rows) along their widest, `depth` times: (boxes, rows in each)."""
    order = np.arange(axes.shape[1])[None]
    for _ in range(depth):
        checkpoint()
        sample = axes.take(order[:, :: max(1, order.shape[1] // 16)].T, axis=1, mode="clip")
        widest = (sample.max(axis=1) - sample.min(axis=1)).argmax(axis=0)
        values = axes.take(order + widest[:, None] * axes.shape[1], mode="clip")
        halves = values.argpartition(order.shape[1] // 2, axis=1)
        halves += np.arange(0, order.size, order.shape[1])[:, None]
        order = order.take(halves, mode="clip").reshape(2 * len(order), -1)
    return order


class KDTree:
    """Each of `levels` has the corners (low, high) of the boxes in each box above: (boxes above, axes, fan).

    The rows themselves lie the same way in `leaves`, so one look-up fetches all that a pair needs. A score is a
    distance, or for Euclidean its square.
    """

    def __init__(self, space: Space, points: Array, rows: Array, blank: Array) -> None:
        self.space, self.columns = space, np.flatnonzero(np.isfinite(space.unit))
        self.categorical = np.flatnonzero(space.categorical[self.columns])
        self.blank = np.flatnonzero(blank[self.columns])
        self.penalty = space.penalty[self.columns]
        depth = max(int(np.ceil(np.log2(len(rows) / _LEAF_ROWS))), 1)
        # Boxes are filled up with copies, which stretch none of them. Their row is -1.
        filled = np.append(rows, rows[: -len(rows) % (1 << depth)])
        axes = self.coordinates(points.take(filled, axis=0))
        reach = np.maximum(space.n_categories[self.columns], 1)[:, None]
        order = _nested_order(np.fmax(axes / reach, -1).clip(max=_FLOAT32_MAX).astype(np.float32), depth)
        self.rows = np.where(order < len(rows), filled[order], -1)
        low = high = axes.take(order.T, axis=1, mode="clip")
        self.leaves = low.transpose(2, 0, 1).copy()
        self.levels: list[tuple[Array, Array]] = []
        while (n_boxes := low.shape[2]) > 1:
            shape = len(low), -1, min(n_boxes, _FAN)
            low = np.fmin.reduce(low, axis=1).reshape(shape).transpose(0, 2, 1).copy()
            high = np.fmax.reduce(high, axis=1).reshape(shape).transpose(0, 2, 1).copy()
            self.levels.insert(0, (low.transpose(2, 0, 1).copy(), high.transpose(2, 0, 1).copy()))
        # A query that needs more leaves than this is better off with the matrix product.
        self.most_leaves = min(len(rows) // (40 * len(axes)), _MOST_LEAVES)

    def coordinates(self, rows: Array) -> Array:
        """(axes, rows)"""
        return np.array([(rows[:, j] - self.space.extent.low[j]) / self.space.unit[j] for j in self.columns])

    def _combine(self, gaps: Array) -> Array:
        """(pairs, axes, fan) to (pairs, fan)"""
        if self.space.metric == "euclidean":
            return np.einsum("ijk,ijk->ik", gaps, gaps)
        np.abs(gaps, out=gaps)
        return np.einsum("ijk->ik", gaps) if self.space.metric == "manhattan" else gaps.max(axis=1)

    def _box_scores(self, level: int, queries: Array, boxes: Array) -> Array:
        """The least score of any row in each box inside `boxes`. `queries` is (pairs, axes, fan)."""
        low, high = (corner.take(boxes, axis=0, mode="clip") for corner in self.levels[level])
        gaps = np.subtract(np.maximum(low, queries, out=low), np.minimum(high, queries, out=high), out=low)
        for j in {*self.categorical, *self.blank}:
            np.fmin(gaps[:, j], self.penalty[j], out=gaps[:, j])
        return self._combine(gaps)

    def _row_scores(self, queries: Array, leaves: Array) -> Array:
        gaps = self.leaves.take(leaves, axis=0, mode="clip")
        gaps -= queries
        for j in self.categorical:
            np.sign(gaps[:, j], out=gaps[:, j])
        for j in self.blank:
            np.copyto(gaps[:, j], self.penalty[j], where=np.isnan(gaps[:, j]))
        return self._combine(gaps)

    def _cutoffs(self, queries: Array, k: int) -> Array:
        """A score that no true neighbour exceeds: the kth least in one box near the query, and room for rounding."""
        box, (n_leaves, leaf_rows) = np.zeros(len(queries), np.intp), self.rows.shape
        # The more axes, the more of a box lies at its edges.
        enough = k * max(3, 2 ** (queries.shape[1] - 1))
        for level, (lows, _) in enumerate(self.levels):
            if n_leaves // (fan := lows.shape[2]) * leaf_rows < enough:
                break
            box = box * fan + self._box_scores(level, queries.repeat(fan, axis=2), box).argmin(axis=1)
            n_leaves //= fan
        fanned = queries.repeat(leaf_rows, axis=2)
        scores = np.hstack([self._row_scores(fanned, box * n_leaves + leaf) for leaf in range(n_leaves)])
        scores[self.rows.reshape(-1, scores.shape[1]).take(box, axis=0) < 0] = np.inf
        scores.partition(k - 1, axis=1)
        power = 2 if self.space.metric == "euclidean" else 1
        radius, size = scores[:, k - 1] ** (1 / power), np.nansum(np.abs(queries), axis=(1, 2))
        return (radius + _ROUNDING * queries.shape[1] * (radius + size) + _UNDERFLOW) ** power

    def candidates(self, block: Array, k: int) -> tuple[Array, Array]:
        """(query, row) pairs with all true neighbours among them. A query that opens too many boxes has none."""
        queries = self.coordinates(block).T[:, :, None].copy()
        cutoff = self._cutoffs(queries, k)

        def opened(
            query: Array, box: Array, scores_of: Callable[[Array, Array], Array], fan: int
        ) -> tuple[Array, Array]:
            """Each pair becomes the pairs of those things in its box that score low enough."""
            fanned, limit = queries.repeat(fan, axis=2), cutoff[:, None].repeat(fan, axis=1)
            near = np.empty((len(query), fan), bool)
            for part in slices(len(query), _CACHED_CELLS // fanned[0].size):
                scores = scores_of(fanned.take(query[part], axis=0, mode="clip"), box[part])
                np.less_equal(scores, limit.take(query[part], axis=0, mode="clip"), out=near[part])
            found = near.ravel().nonzero()[0]
            pair = found // fan
            return gather(query, pair), found + (gather(box, pair) - pair) * fan

        query, box = np.arange(len(block)), np.zeros(len(block), np.intp)
        for level, (lows, _) in enumerate(self.levels):
            query, box = opened(query, box, partial(self._box_scores, level), lows.shape[2])
            if (crowded := np.bincount(query, minlength=1) > self.most_leaves).any():
                query, box = query[kept := ~crowded[query]], box[kept]
        query, place = opened(query, box, self._row_scores, self.rows.shape[1])
        row = gather(self.rows.ravel(), place)
        return query[row >= 0], row[row >= 0]
