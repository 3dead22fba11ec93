"""The training rows as coarse shares: enough to notice drift, and too little to tell a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column
from engine.floats import narrowed

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 4000, 500, 200_000
_BINS, _MOST_CATEGORIES, _FEWEST_IN_BIN = 10, 20, 5
_DAY = 86_400


@dataclass(frozen=True)
class ColumnShares:
    """`blank` is a share of all rows, and the others are shares of the rows that have a value.

    For numbers and dates, `shares` has the values up to each of the `edges`. For categories, it has each of the
    `common` ones, and `rare` has those seen once, which estimates how often a new one comes (Good and Turing).
    """

    blank: float
    shares: tuple[float, ...] = ()
    edges: tuple[float, ...] = ()
    common: tuple[str, ...] = ()
    rare: float = 0.0


@dataclass(frozen=True)
class Shares:
    """`n_rows` is how many rows were looked at."""

    n_rows: int
    columns: tuple[ColumnShares, ...]


def scattered(n_rows: int, at_most: int) -> Array:
    """All rows, or a fixed one from each of `at_most` equal stretches. The work does not grow with the table."""
    if n_rows <= at_most:
        return np.arange(n_rows)
    return _one_of_each_stretch(n_rows, at_most).copy()


@lru_cache(maxsize=8)
def _one_of_each_stretch(n_rows: int, n_stretches: int) -> Array:
    """Remembered, since the folds of a validation all ask for the same."""
    starts = np.arange(n_stretches + 1) * n_rows // n_stretches
    return starts[:-1] + np.random.RandomState(0).randint(np.diff(starts))


class TrainingSample:
    """A fit only copies some rows. They give way to their shares when those are first wanted, which no fold does."""

    def __init__(self, columns: Sequence[Column], values: Array) -> None:
        size = min(max(_MOST_CELLS // len(columns), _FEWEST_ROWS), _MOST_ROWS)
        self._columns = list(columns)
        rows = scattered(values.shape[1], size)
        large = len(rows) * len(columns) > _MOST_CELLS
        self._held: Array | Shares = narrowed(values.T, rows).T if large else values[:, rows]

    def shares(self) -> Shares:
        if not isinstance(held := self._held, Shares):
            held = self._held = Shares(held.shape[1], tuple(map(_summarise, self._columns, held.astype(float))))
        return held

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model holds no rows either."""
        return {"_held": self.shares()}


def _summarise(column: Column, values: Array) -> ColumnShares:
    known = values[~np.isnan(values)]
    blank, (distinct, counts) = round(1 - len(known) / len(values), 3), np.unique(known, return_counts=True)

    def shares(parts: Array) -> tuple[float, ...]:
        return tuple((parts / max(len(known), 1)).round(3).tolist())

    if column.kind == "category":
        top = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        top = top[counts[top] >= _FEWEST_IN_BIN]
        names = tuple(column.categories[int(code)] for code in distinct[top])
        return ColumnShares(blank, shares(counts[top]), common=names, rare=shares((counts == 1).sum(keepdims=True))[0])
    up_to, gaps = counts.cumsum(), list[int]()
    for wanted in np.arange(1, _BINS) * len(known) / _BINS:
        below = up_to[gaps[-1]] if gaps else 0
        allowed = np.flatnonzero((up_to - below >= _FEWEST_IN_BIN) & (len(known) - up_to >= _FEWEST_IN_BIN))
        if len(allowed):
            gaps.append(int(allowed[np.abs(up_to[allowed] - wanted).argmin()]))
    unit = _DAY if column.kind == "date" else 1
    edges = np.unique([_between(distinct[gap] / unit, distinct[gap + 1] / unit) * unit for gap in gaps])
    return ColumnShares(blank, shares(np.sort(known).searchsorted(edges, "right")), tuple(edges.tolist()))


def _between(low: float, high: float) -> float:
    """A short number that is neither.

    >>> _between(0, 1), _between(101.37, 108.2)
    (0.5, 105.0)
    """
    half = max(high / 2 - low / 2, np.finfo(float).tiny)
    return round(float(low / 2 + high / 2), -int(np.floor(np.log10(half)))) + 0.0
