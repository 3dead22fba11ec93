"""With few columns, rows are sorted into nested boxes, and each query opens only those near it: a k-d tree.

All queries of a block go down together, as (query, box) pairs.
"""

import numpy as np

from engine.arrays import Array, gather, slices
from engine.knn.space import Space

_LEAF_ROWS = 16
_FAN = 4
_MOST_LEAVES = 512
_CACHED_CELLS = 1 << 15
_ROUNDING = 1e-14


def suits_boxes(space: Space, n_rows: int, n_queries: int, k: int) -> bool:
    """Whether there are rows enough to halve every axis a few times, and queries enough to repay the sorting."""
    n_axes = np.count_nonzero(np.isfinite(space.unit))
    enough = n_rows > max(4096, 16 * k << n_axes) and n_queries >= 256
    return space.metric != "cosine" and n_axes > 0 and enough


def _nested_order(axes: Array, depth: int) -> Array:
    """Halve the rows of `axes` (axes, rows) along their widest, `depth` times: (boxes, rows in each)."""
    order = np.arange(axes.shape[1])[None]
    for _ in range(depth):
        sample = axes.take(order[:, :: max(1, order.shape[1] // 16)].T, axis=1, mode="clip")
        widest = (sample.max(axis=1) - sample.min(axis=1)).argmax(axis=0)
        values = axes.take(order + widest[:, None] * axes.shape[1], mode="clip")
        halves = values.argpartition(order.shape[1] // 2, axis=1)
        halves += np.arange(0, order.size, order.shape[1])[:, None]
        order = order.take(halves, mode="clip").reshape(2 * len(order), -1)
    return order


class Boxes:
    """Each of `levels` has the corners (low, high) of the boxes in each box above: (axes, fan, boxes above).

    The rows themselves lie the same way in `leaves`. A score is a distance, or for Euclidean its square.
    """

    def __init__(self, space: Space, points: Array, rows: Array, blank: Array) -> None:
        self.space, self.columns = space, np.flatnonzero(np.isfinite(space.unit))
        self.categorical, self.blank = space.categorical[self.columns], blank[self.columns]
        self.penalty = space.penalty[self.columns]
        self.combine = np.maximum if space.metric == "chebyshev" else np.add
        depth = max(int(np.ceil(np.log2(len(rows) / _LEAF_ROWS))), 1)
        # Boxes are filled up with copies, which stretch none of them and are infinitely far from any query.
        filled = np.append(rows, rows[: -len(rows) % (1 << depth)])
        axes = self.coordinates(points.take(filled, axis=0))
        reach = np.where(self.categorical, space.n_categories[self.columns], 1)[:, None]
        order = _nested_order(np.nan_to_num(axes / reach, nan=-1.0), depth).T.copy()
        self.rows, self.leaves = filled[order], axes.take(order, axis=1, mode="clip")
        self.copies = np.where(order < len(rows), 0.0, np.inf)
        low, high = np.fmin.reduce(self.leaves, axis=1), np.fmax.reduce(self.leaves, axis=1)
        self.levels: list[tuple[Array, Array]] = []
        while (n_boxes := low.shape[1]) > 1:
            shape = len(low), -1, min(n_boxes, _FAN)
            low, high = (corner.reshape(shape).transpose(0, 2, 1).copy() for corner in (low, high))
            self.levels.insert(0, (low, high))
            low, high = np.fmin.reduce(low, axis=1), np.fmax.reduce(high, axis=1)
        # A query that needs more leaves than this is better off with the matrix product.
        self.most_leaves = min(len(rows) // (40 * len(axes)), _MOST_LEAVES)

    def coordinates(self, rows: Array) -> Array:
        """(axes, rows)"""
        axes = rows.T[self.columns].copy("C")
        axes -= self.space.low[self.columns, None]
        axes /= self.space.unit[self.columns, None]
        return axes

    def _add(self, total: Array, gaps: Array) -> None:
        self.combine(total, np.square(gaps, out=gaps) if self.space.metric == "euclidean" else gaps, out=total)

    def _box_scores(self, level: int, queries: Array, boxes: Array) -> Array:
        """The least score of any row in each box inside `boxes`: (fan, pairs)."""
        lows, highs = self.levels[level]
        total = np.zeros((lows.shape[1], len(boxes)))
        for j, query in enumerate(queries):
            gaps = np.maximum(lows[j].take(boxes, axis=1, mode="clip"), query)
            gaps -= np.minimum(highs[j].take(boxes, axis=1, mode="clip"), query)
            if self.categorical[j] or self.blank[j]:
                np.fmin(gaps, self.penalty[j], out=gaps)
            self._add(total, gaps)
        return total

    def _row_scores(self, queries: Array, leaves: Array) -> Array:
        """(rows of a leaf, pairs)"""
        total = self.copies.take(leaves, axis=1, mode="clip")
        for j, query in enumerate(queries):
            gaps = self.leaves[j].take(leaves, axis=1, mode="clip")
            gaps -= query
            if self.categorical[j]:
                np.sign(gaps, out=gaps)
            if self.blank[j]:
                gaps[np.isnan(gaps)] = self.penalty[j]
            self._add(total, gaps if self.space.metric == "euclidean" else np.abs(gaps, out=gaps))
        return total

    def _cutoffs(self, queries: Array, k: int) -> Array:
        """A score that no true neighbour exceeds: the kth least in one box near the query, and room for rounding."""
        box, n_leaves = np.zeros(queries.shape[1], np.intp), self.rows.shape[1]
        for level, (lows, _) in enumerate(self.levels):
            if n_leaves // lows.shape[1] * len(self.rows) < 3 * k:
                break
            box = box * lows.shape[1] + self._box_scores(level, queries, box).argmin(axis=0)
            n_leaves //= lows.shape[1]
        leaves = box * n_leaves + np.arange(n_leaves)[:, None]
        scores = self._row_scores(np.tile(queries, n_leaves), leaves.ravel()).reshape(-1, len(box)).T.copy()
        scores.partition(k - 1, axis=1)
        power = 2 if self.space.metric == "euclidean" else 1
        radius = scores[:, k - 1] ** (1 / power)
        return (radius + _ROUNDING * len(queries) * (radius + np.nansum(np.abs(queries), axis=0)) + 1e-150) ** power

    def candidates(self, block: Array, k: int) -> tuple[Array, Array]:
        """(query, row) pairs with all true neighbours among them. A query that opens too many boxes has none."""
        queries = self.coordinates(block)
        cutoff = self._cutoffs(queries, k)
        query, box = np.arange(len(block)), np.zeros(len(block), np.intp)
        for level in range(len(self.levels)):
            scores = self._box_scores(level, queries.take(query, axis=1, mode="clip"), box)
            inner, pair = _marked(scores <= gather(cutoff, query))
            query, box = gather(query, pair), gather(box, pair) * len(scores) + inner
            if (crowded := np.bincount(query, minlength=1) > self.most_leaves).any():
                query, box = query[kept := ~crowded[query]], box[kept]
        found = [(query[:0], query[:0])]
        for part in slices(len(query), _CACHED_CELLS // len(self.rows)):
            scores = self._row_scores(queries.take(query[part], axis=1, mode="clip"), box[part])
            inner, pair = _marked(scores <= gather(cutoff, query[part]).clip(max=np.finfo(float).max))
            found.append(
                (gather(query[part], pair), gather(self.rows.ravel(), inner * self.rows.shape[1] + box[part][pair]))
            )
        query, row = map(np.concatenate, zip(*found, strict=True))
        return query, row


def _marked(mask: Array) -> tuple[Array, Array]:
    """`mask.nonzero()`, which is several times slower on two axes than on one."""
    flat = mask.ravel().nonzero()[0]
    first = flat // max(mask.shape[1], 1)
    return first, flat - first * mask.shape[1]
