"""Quick float32 scores that grow with distance, and how far each can be from the truth.

A screen turns rows into features once, and scores a tile of training rows against a block of queries.
A score lies within `slack(query) + drift × truth` of the truth, so no true neighbour is ever ruled out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, map_threads, slices
from engine.knn.scratch import scratch
from engine.knn.space import THREADED_CELLS, Extent, Space

_ROUNDOFF = 2.0**-23
_FAR = 1e15
_HALF_FLOAT = 2.0**12
_ONE_HOT_LIMIT = 24
_CHUNK_CELLS = 1 << 16
_MOST_THREADED_PRODUCTS = 104
STACK_ROWS = 96
LANES = 8
"""BLAS is quickest on whole multiples of this many queries, and of `STACK_ROWS` training rows."""
_ONE_CORE_PRODUCT = (1 << 19) - 1
"""The most multiplications that OpenBLAS leaves on one core."""


@dataclass(frozen=True)
class Block:
    """Queries as features (features, queries), with each one's slack."""

    features: Array
    slack: Array


def aligned_slices(total: int, size: int, step: int) -> list[slice]:
    """Like `slices`, but each starts at a multiple of `step`.

    >>> aligned_slices(30, 24, 8)
    [slice(0, 16, None), slice(16, 30, None)]
    """
    steps = slices(-(-total // step), -(-size // step))
    return [slice(part.start * step, min(part.stop * step, total)) for part in steps]


def _unless_clipped(slack: Array, length: Array) -> Array:
    """A query too far out for float32 has had its coordinates clipped, so its scores rule nothing out."""
    return np.where(length > _FAR / 2, np.inf, slack)


class Screen:
    """`blank` marks the columns with a missing value in training rows or queries."""

    width: int
    drift: float
    threaded = True
    """Whether blocks are best searched side by side; wide products use every core already."""
    block_size = 256
    tile_rows = 40 * STACK_ROWS
    exact = False
    """Whether scores have no error at all, so that no candidate needs measuring again."""

    def __init__(self, space: Space, blank: Array) -> None:
        self.space = space
        counts = np.isfinite(space.unit)
        self.complete = np.flatnonzero(counts & ~space.categorical & ~blank)
        self.gappy = np.flatnonzero(counts & ~space.categorical & blank)
        self.categories = np.flatnonzero(counts & space.categorical)
        # Centred and shrunk to about 1, values lose the least to float32 and cannot overflow it.
        reach = np.where(space.categorical, counts, (space.extent.high - space.extent.low) / space.unit).max()
        self.shrink = 2.0 ** -np.clip(np.ceil(np.log2(reach or 1)), -400, None)
        self.shrink = 1.0 if 2.0**-20 < self.shrink < 2.0**20 else self.shrink
        self.centre, self.unit = space.extent.low / 2 + space.extent.high / 2, space.unit / self.shrink
        self.scaled = bool((self.unit[counts] != 1).any())
        self.penalty = space.penalty * self.shrink

    def coordinates(self, rows: Array, columns: Array) -> Array:
        all_in_order = len(columns) == rows.shape[1] and (columns[1:] > columns[:-1]).all()
        centred = (rows if all_in_order else rows.take(columns, axis=1)) - self.centre[columns]
        return np.divide(centred, self.unit[columns], out=centred) if self.scaled else centred

    def _features(self, rows: Array, parts: Callable[[Array], list[Array]], order: Array | None = None) -> Array:
        """Made in chunks that fit the cache: (rows, features)."""
        features = scratch(len(rows if order is None else order), self.width)

        def fill(chunk: slice) -> None:
            if order is None or np.array_equal(order[chunk], np.arange(chunk.start, chunk.stop)):
                some = rows[chunk]
            else:
                some = rows.take(order[chunk], axis=0, mode="clip")
            np.concatenate(parts(some), axis=1, out=features[chunk])

        map_threads(
            fill, slices(len(features), 2 * _CHUNK_CELLS // max(self.width, 1)), threaded=features.size > THREADED_CELLS
        )
        return features

    def training_features(self, points: Array, order: Array) -> Array:
        return self._features(points, self._training_parts, order)

    def _training_parts(self, rows: Array) -> list[Array]:
        raise NotImplementedError

    def block(self, queries: Array) -> Block:
        raise NotImplementedError

    def scores(self, features: Array, block: Block, out: Array) -> None:
        """Write the scores (training rows, queries) to `out`."""
        raise NotImplementedError

    def cutoff(self, kth_score: Array, block: Block) -> Array:
        """Given k rows that score at most `kth_score`, no true neighbour scores above this."""
        return (kth_score + block.slack) * ((1 + self.drift) / (1 - self.drift)) + block.slack


class ProductScreen(Screen):
    """Squared Euclidean distance as one matrix product: |q|² - 2 q·x + |x|².

    With m = 1 where a value is known, a column with blanks adds P² + mq mx (q² - P²) - 2 q x + mq x²,
    and a category adds 1 - (one-hot q)·(one-hot x). Columns of many categories are compared directly.
    """

    def __init__(self, space: Space, blank: Array) -> None:
        super().__init__(space, blank)
        few = space.n_categories[self.categories] <= _ONE_HOT_LIMIT
        self.one_hot, self.compared = self.categories[few], self.categories[~few]
        self.mismatch = self.shrink**2 if len(self.categories) else 0.0
        self._size(len(self.complete) + 3 * len(self.gappy) + int(space.n_categories[self.one_hot].sum()) + 2)

    def _size(self, n_products: int) -> None:
        self.n_products, self.width = n_products, n_products + len(self.compared)
        self.threaded = n_products <= _MOST_THREADED_PRODUCTS
        self.one_core_queries = min(_ONE_CORE_PRODUCT // (STACK_ROWS * n_products) // LANES * LANES, 256)
        # BLAS repacks the training rows for each block, which matters when they are wide.
        self.block_size = round(256 / self.one_core_queries) * self.one_core_queries if self.threaded else 1024
        self.roundoff = (self.width + 8) * _ROUNDOFF
        self.drift = min(2 * self.roundoff, 0.5)

    def _indicators(self, rows: Array) -> list[Array]:
        return [rows[:, [j]] == np.arange(self.space.n_categories[j]) for j in self.one_hot]

    def _training_parts(self, rows: Array) -> list[Array]:
        x, gappy = self.coordinates(rows, self.complete), self.coordinates(rows, self.gappy)
        known = ~np.isnan(gappy)
        gappy[~known] = 0
        ends = [np.einsum("ij,ij->i", x, x)[:, None], np.ones((len(x), 1)), rows[:, self.compared]]
        return [x, gappy, known, gappy * gappy, *self._indicators(rows), *ends]

    def _query_parts(self, rows: Array) -> list[Array]:
        q, gappy = self.coordinates(rows, self.complete), self.coordinates(rows, self.gappy).clip(-_FAR, _FAR)
        q.clip(-_FAR, _FAR, out=q)
        known, penalty = ~np.isnan(gappy), self.penalty[self.gappy] ** 2
        gappy[~known] = 0
        fixed = np.einsum("ij,ij->i", q, q) + penalty.sum() + self.mismatch * len(self.one_hot)
        parts = [np.multiply(q, -2, out=q), -2 * gappy, known * (gappy * gappy - penalty), known]
        parts += [-self.mismatch * indicator for indicator in self._indicators(rows)]
        return [*parts, np.ones((len(q), 1)), fixed[:, None], rows[:, self.compared]]

    def block(self, queries: Array) -> Block:
        features = self._features(queries, self._query_parts).T
        gappy = features[len(self.complete) : len(self.complete) + len(self.gappy)] / 2
        size = features[self.n_products - 1] + (gappy * gappy).sum(axis=0, dtype=np.float64)
        slack = _unless_clipped(3 * self.roundoff * size + 1e-30, np.sqrt(size))
        return Block(np.ascontiguousarray(features) if self.threaded else features, slack)

    def _multiply(self, features: Array, block: Block, out: Array) -> None:
        """BLAS keeps a small product on one core, which leaves the others to the threads of the search."""
        rows, queries = features[:, : self.n_products], block.features[: self.n_products]
        if not self.threaded:
            np.matmul(rows, queries, out=out)
            return
        stacks, results = (matrix.reshape(-1, STACK_ROWS, matrix.shape[1]) for matrix in (rows, out))
        for some in aligned_slices(out.shape[1], self.one_core_queries, LANES):
            np.matmul(stacks, queries[:, some], out=results[..., some])

    def scores(self, features: Array, block: Block, out: Array) -> None:
        self._multiply(features, block, out)
        for j in range(self.n_products, self.width):
            out += (features[:, j, None] != block.features[j]) * np.float32(self.mismatch)


class WholeScreen(ProductScreen):
    """Small whole numbers, such as pixels and counts, add up in float32 without any rounding."""

    exact = True

    def __init__(self, space: Space, extent: Extent) -> None:
        super().__init__(space, extent.blank)
        self.complete = self.complete[(extent.high > extent.low)[self.complete]]
        self._size(len(self.complete) + 2)
        self.centre = np.floor(self.centre[self.complete]).astype(np.float32)
        if not self.threaded:
            self.tile_rows = 11 * STACK_ROWS

    @staticmethod
    def suits(space: Space, points: Array, queries: Array, extent: Extent) -> bool:
        whole = points.dtype.kind in "iu" and queries.dtype.kind in "iu"
        unscaled = (np.isinf(space.unit) | (space.unit == 1) & ~space.categorical).all()
        low, high = extent.low, extent.high
        return bool(whole and unscaled and max(4 * ((high - low) ** 2).sum(), high.max(), -low.min()) < 2**24)

    def _counted(self, rows: Array) -> Array:
        return rows if len(self.complete) == rows.shape[1] else rows.take(self.complete, axis=1, mode="clip")

    def _widened(self, counted: Array) -> Array:
        """Each row as x, |x|² and 1."""
        features = scratch(len(counted), self.width)
        x = features[:, :-2]
        x[:] = counted
        if self.centre.any():
            x -= self.centre
        features[:, -2], features[:, -1] = np.vecdot(x, x), 1
        return features

    def training_features(self, points: Array, order: Array) -> Array:
        """Wide rows stay whole numbers until their tile is scored, which costs little beside the product."""
        counted = scratch(len(order), len(self.complete), points.dtype)
        for part in slices(len(order), 2 * _CHUNK_CELLS // points.shape[1]):
            counted[part] = self._counted(points.take(order[part], axis=0, mode="clip"))
        return self._widened(counted) if self.threaded else counted

    def block(self, queries: Array) -> Block:
        features = self._widened(self._counted(queries))
        length = features[:, -2].copy()
        features *= -2
        features[:, -2], features[:, -1] = 1, length
        return Block(np.ascontiguousarray(features.T) if self.threaded else features.T, np.zeros(len(queries)))

    def scores(self, features: Array, block: Block, out: Array) -> None:
        if self.threaded:
            super().scores(features, block, out)
            return
        features = self._widened(features)
        if (np.sqrt(features[:, -2].max()) + np.sqrt(block.features[-1].max())) ** 2 < _HALF_FLOAT - 2:
            _multiply_in_pairs(features, block.features, out)
        else:
            super().scores(features, block, out)


def _multiply_in_pairs(features: Array, queries: Array, out: Array) -> None:
    """Products as small as those of bitmaps need only half of a float's digits, so two rows can share one."""
    (first, second), (lower, upper) = np.split(features, 2), np.split(out, 2)
    second *= _HALF_FLOAT
    first += second
    np.matmul(first, queries, out=lower)
    for part in slices(len(lower), _CHUNK_CELLS // out.shape[1]):
        np.floor(lower[part] * (1 / _HALF_FLOAT), out=upper[part])
        lower[part] -= upper[part] * _HALF_FLOAT


class CosineScreen(ProductScreen):
    """1 - q·x for unit vectors. A column of many categories keeps its code and its coordinate."""

    def __init__(self, space: Space, blank: Array) -> None:
        super().__init__(space, blank)
        self.numbers = np.r_[self.complete, self.gappy]
        self._size(len(self.numbers) + int(space.n_categories[self.one_hot].sum()) + 1)
        self.width += len(self.compared)

    def _training_parts(self, rows: Array, sign: int = 1) -> list[Array]:
        unit = sign * self.space.directions(rows)[0]
        hot = [indicator * unit[:, [j]] for j, indicator in zip(self.one_hot, self._indicators(rows), strict=True)]
        return [unit[:, self.numbers], *hot, np.ones((len(rows), 1)), rows[:, self.compared], unit[:, self.compared]]

    def block(self, queries: Array) -> Block:
        features = np.concatenate(self._training_parts(queries, -1), axis=1, dtype=np.float32).T
        return Block(features, np.full(len(queries), 2 * self.roundoff))

    def scores(self, features: Array, block: Block, out: Array) -> None:
        self._multiply(features, block, out)
        for code in range(self.n_products, self.n_products + len(self.compared)):
            size = code + len(self.compared)
            out += (features[:, code, None] == block.features[code]) * (features[:, size, None] * block.features[size])


class GapScreen(Screen):
    """Manhattan and Chebyshev distance, a column at a time."""

    def __init__(self, space: Space, blank: Array) -> None:
        super().__init__(space, blank)
        self.order = np.r_[self.complete, self.gappy, self.categories]
        self.width = len(self.order)
        self.drift = min((self.width + 8) * _ROUNDOFF, 0.5)
        self.combine = np.add if space.metric == "manhattan" else np.maximum

    def _training_parts(self, rows: Array) -> list[Array]:
        numbers = self.coordinates(rows, np.r_[self.complete, self.gappy]).clip(-_FAR, _FAR)
        return [numbers, rows[:, self.categories]]

    def block(self, queries: Array) -> Block:
        parts = self._training_parts(queries)
        size = np.nansum(np.abs(parts[0]), axis=1)
        slack = _unless_clipped(4 * _ROUNDOFF * size + 1e-30, size)
        return Block(np.ascontiguousarray(np.concatenate(parts, axis=1, dtype=np.float32).T), slack)

    def scores(self, features: Array, block: Block, out: Array) -> None:
        columns, queries = np.ascontiguousarray(features.T), block.features[:, :, None]
        with np.errstate():
            np.setbufsize(256)  # NumPy would copy a broadcast value into a buffer, at four times the cost.
            for chunk in slices(out.shape[1], 4 * _CHUNK_CELLS // len(out)):
                total, gap = np.zeros((2, chunk.stop - chunk.start, len(out)), np.float32)
                for j, column in enumerate(self.order.tolist()):
                    np.abs(np.subtract(columns[j], queries[j, chunk], out=gap), out=gap)
                    if j >= len(self.complete) + len(self.gappy):
                        np.multiply(gap != 0, np.float32(self.shrink), out=gap)
                    elif j >= len(self.complete):
                        gap[np.isnan(gap)] = self.penalty[column]
                    self.combine(total, gap, out=total)
                out[:, chunk] = total.T


def make_screen(space: Space, points: Array, queries: Array, extent: Extent) -> Screen:
    """`extent` covers the training `points` and the `queries`."""
    blank = extent.blank
    if space.metric in ("manhattan", "chebyshev"):
        return GapScreen(space, blank)
    if space.metric == "cosine":
        return CosineScreen(space, blank)
    if WholeScreen.suits(space, points, queries, extent):
        return WholeScreen(space, extent)
    return ProductScreen(space, blank)
