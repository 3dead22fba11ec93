"""The exactly optimal cuts, by dynamic programming over class counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from engine.arrays import Array, run_starts
from engine.cuts.bounds import promising_positions
from engine.cuts.pairs import fill_rest
from engine.encoding import Column, encode_column
from engine.impurity import IMPURITIES
from engine.inputs import as_column, encode_labels, kind_of
from engine.weights import row_weights

MAX_CUTS = 8
_FEW_POSITIONS = 400


@dataclass(frozen=True)
class Cuts:
    """`points` ascend; `impurity` is the bins' mean, weighted by rows; `counts` is (classes, bins)."""

    points: tuple[float, ...]
    impurity: float
    counts: Array


@dataclass(frozen=True)
class SortedColumn:
    """A column's distinct `values`; `prefix[:, i]` counts each class among the first i of them."""

    values: Array
    prefix: Array

    @classmethod
    def of(cls, column: Array, labels: Array, n_classes: int, weights: Array | None = None) -> "SortedColumn":
        order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        ordered = column[order]
        starts = run_starts(ordered)
        width = np.count_nonzero(starts) + 1
        cells = labels[order] * width + starts.cumsum()
        counts = np.bincount(cells, None if weights is None else weights[order], n_classes * width)
        return cls(ordered[starts], counts.reshape(n_classes, width).cumsum(axis=1, dtype=np.float64))

    @property
    def n_rows(self) -> float:
        return float(self.prefix[:, -1].sum())

    def prefix_at(self, points: Sequence[float] | Array) -> Array:
        """Class counts of the rows at or below each point: (classes, points)."""
        return self.prefix[:, np.searchsorted(self.values, points, side="right")]

    def cut_at(self, points: Sequence[float], criterion: str = "gini") -> Cuts:
        """Score the given points, even where they leave a bin empty."""
        counts = np.diff(self.prefix_at([-np.inf, *points, np.inf]), axis=1)
        total = max(float(IMPURITIES[criterion].total(counts).sum()), 0.0)
        return Cuts(tuple(map(float, points)), total / (self.n_rows or 1), counts)

    def best(self, n_cuts: int, criterion: str = "gini") -> Cuts:
        if isinstance(n_cuts, bool) or not isinstance(n_cuts, Integral) or not 1 <= n_cuts <= MAX_CUTS:
            raise ValueError(f"The number of cuts must be a whole number from 1 to {MAX_CUTS}, not {n_cuts!r}.")
        if criterion not in IMPURITIES:
            raise ValueError(f"The criterion for cuts must be 'gini' or 'entropy', not {criterion!r}.")
        cost, tolerance = IMPURITIES[criterion].total, 1e-12 * self.n_rows
        positions = self._class_boundaries()
        if len(positions) > _FEW_POSITIONS and n_cuts > 1:
            positions = positions[promising_positions(self._with_ends(positions), n_cuts, cost, tolerance)]
        if len(positions) > n_cuts:
            positions = positions[_cheapest_path(self._with_ends(positions), n_cuts, cost, tolerance)]
        while len(positions) < min(n_cuts, len(self.values) - 1):
            positions = self._halve_widest_bin(positions)
        return self.cut_at(self.values[positions - 1].tolist(), criterion)

    def _class_boundaries(self) -> Array:
        """Impurity is concave along a run of one class, so no best cut lies inside such a run."""
        present = np.diff(self.prefix, axis=1) > 0
        return np.flatnonzero((present[:, 1:] | present[:, :-1]).sum(axis=0) > 1) + 1

    def _with_ends(self, positions: Array) -> Array:
        return self.prefix.take(np.r_[0, positions, len(self.values)], axis=1)

    def _halve_widest_bin(self, positions: Array) -> Array:
        """Every boundary is cut already, so one more cut is equally good anywhere."""
        edges = np.r_[0, positions, len(self.values)]
        widest = np.diff(edges).argmax()
        return np.insert(positions, widest, (edges[widest] + edges[widest + 1]) // 2)


def _cheapest_path(prefix: Array, n_cuts: int, cost: Callable[[Array], Array], tolerance: float) -> Array:
    """Choose among the inner positions of `prefix` (classes, 1 + positions + 1); the lowest of equals."""
    inner = prefix[:, 1:-1]
    # rest[j, i]: the least cost of the rows after position i, given j more cuts.
    rest = np.full((n_cuts, inner.shape[1]), np.inf)
    rest[0] = cost(prefix[:, -1:] - inner)
    if n_cuts > 1:
        fill_rest(inner, rest, cost)
    chosen, start = [], 0
    for more in reversed(range(n_cuts)):
        totals = cost(inner[:, start:] - prefix[:, start, None]) + rest[more, start:]
        start += int(np.argmax(totals <= totals.min() + tolerance)) + 1
        chosen.append(start - 1)
    return np.array(chosen)


def best_cuts(column: Any, y: Any, n_cuts: int = 2, criterion: str = "gini", sample_weight: Any = None) -> Cuts:
    """Find the `n_cuts` points whose bins have the least weighted impurity. Missing values are left out.

    Each point is the largest value on its left side. A column with too few distinct values gets fewer. A row
    of whole weight counts as that many rows.

    >>> best_cuts([1, 2, 3, 4, 5, 6], list("aabbcc")).points
    (2.0, 4.0)
    """
    raw = as_column(column)
    kind = kind_of(raw)
    if kind == "category":
        raise ValueError("Only a column of numbers or dates can be cut.")
    values = encode_column(Column("column", kind), raw)
    classes, labels = encode_labels(y)
    if len(values) != len(labels):
        raise ValueError(f"Each value needs one label, but there are {len(values)} values and {len(labels)} labels.")
    if np.isinf(values).any():
        raise ValueError("The column holds an infinity. Replace it with a number, or with NaN for missing.")
    if (weights := row_weights(sample_weight, len(labels))) is not None:
        values = np.where(weights > 0, values, np.nan)
    return SortedColumn.of(values, labels, len(classes), weights).best(n_cuts, criterion)
