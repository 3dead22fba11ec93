"""What distance means: scaling, categories, missing values and the four metrics, in float64."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, map_threads, ratio
from engine.encoding import Column

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine")
SCALES = ("minmax", "standard", None)
THREADED_CELLS = 1 << 22
"""A single pass over fewer values than this is quicker on one core."""
_LARGEST = 1e150
_LONG_ROW = 1024


@dataclass(frozen=True)
class Extent:
    """Each column's least and greatest known value (0 if it has none), and whether any is missing."""

    low: Array
    high: Array
    blank: Array

    @classmethod
    def of(cls, rows: Array) -> "Extent":
        def down(extreme: np.ufunc) -> Array:
            # NumPy is slow down a few columns, so short rows are laid end to end first.
            together = max(min(_LONG_ROW // rows.shape[1], len(rows)), 1)
            most = len(rows) - len(rows) % together
            some = extreme.reduce(rows[:most].reshape(-1, together * rows.shape[1]), axis=0)
            return extreme.reduce(np.vstack([some.reshape(together, -1), rows[most:]]), axis=0).astype(np.float64)

        low, high = map_threads(down, (np.minimum, np.maximum), threaded=rows.size > THREADED_CELLS)
        if (blank := np.isnan(low)).any():
            low, high = np.nan_to_num(down(np.fmin)), np.nan_to_num(down(np.fmax))
        if max(high.max(), -low.min()) > _LARGEST:
            raise ValueError(f"Distances overflow with values beyond ±{_LARGEST:g}. Rescale the column.")
        return cls(low, high, blank)

    def joined(self, other: "Extent") -> "Extent":
        return Extent(np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.blank | other.blank)


class Space:
    """Fitted on the training `points` (rows, columns), encoded but not scaled.

    A difference is divided by the column's `unit`. A differing category counts 1, and a missing value on
    either side counts `penalty`. A constant column has an infinite unit, and so counts 0; without
    scaling, numbers keep their raw differences.
    """

    def __init__(self, columns: Sequence[Column], points: Array, metric: str, scale: str | None) -> None:
        self.metric = metric
        self.n_categories = np.array([len(column.categories) for column in columns])
        self.categorical = np.array([column.kind == "category" for column in columns])
        self.extent = Extent.of(points)
        low, high = self.extent.low, self.extent.high
        varies = high > low
        self.origin, self.unit, self.penalty = np.zeros(len(low)), np.ones(len(low)), high - low
        if scale == "minmax":
            self.origin, self.unit = low, high - low
        elif scale == "standard":
            points = points.astype(np.float64, copy=False)
            with warnings.catch_warnings(action="ignore"):  # A column may have no known value.
                self.origin, self.unit = np.nan_to_num(np.nanmean(points, axis=0)), np.nanstd(points, axis=0)
        scaled = self.categorical | (scale is not None)
        self.unit = np.where(scaled & ~(varies & (self.unit > 0)), np.inf, np.where(self.categorical, 1, self.unit))
        self.penalty = np.where(scaled, varies, self.penalty)
        self._plain = not self.categorical.any() and bool((self.unit == 1).all())

    def differences(self, queries: Array, points: Array) -> Array:
        """Each column's scaled difference, for pairs of rows: (pairs, columns). NaN where one is missing."""
        gaps = np.subtract(queries, points, dtype=np.float64)
        if not self._plain:
            gaps[:, self.categorical] = np.sign(gaps[:, self.categorical])
            gaps /= self.unit
        return gaps

    def gaps(self, queries: Array, points: Array) -> Array:
        """The size of each column's difference, with missing values at their penalty."""
        gaps = np.abs(self.differences(queries, points))
        return np.where(np.isnan(gaps), self.penalty, gaps)

    def directions(self, rows: Array) -> tuple[Array, Array]:
        """For cosine, rows as unit vectors: (each column's coordinate, whether the row has any direction).

        A category has the coordinate 1, on an axis of its own. A missing value has 0.
        """
        scaled = np.nan_to_num(np.where(self.categorical, rows * 0 + 1, rows - self.origin) / self.unit)
        scaled = ratio(scaled, np.abs(scaled).max(axis=1, keepdims=True))
        length = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
        return ratio(scaled, length[:, None]), length > 0

    def parts(self, queries: Array, points: Array) -> Array:
        """What each column adds to the distance (to its square, for Euclidean): (pairs, columns)."""
        if self.metric == "cosine":
            (a, _), (b, _) = self.directions(queries), self.directions(points)
            return np.where(self.categorical & (queries != points), a * a + b * b, (a - b) ** 2) / 2
        gaps = self.gaps(queries, points)
        if self.metric == "chebyshev":
            return gaps * (np.arange(gaps.shape[1]) == gaps.argmax(axis=1)[:, None])
        return gaps * gaps if self.metric == "euclidean" else gaps

    def distances(self, queries: Array, points: Array) -> Array:
        """The distance between each query and the point beside it."""
        if self.metric == "cosine":
            directed = self.directions(queries)[1] & self.directions(points)[1]
            return np.where(directed, self.parts(queries, points).sum(axis=1), 1.0)
        distances = self._combine(self.differences(queries, points))
        blank = np.isnan(distances).nonzero()[0]
        if len(blank):
            distances[blank] = self._combine(self.gaps(queries[blank], points[blank]))
        return distances

    def _combine(self, gaps: Array) -> Array:
        if self.metric == "euclidean":
            return np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        np.abs(gaps, out=gaps)
        return gaps.sum(axis=1) if self.metric == "manhattan" else gaps.max(axis=1)
