"""Prepare training rows for counting: values become ranks, and identical rows can become one."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, gather, map_threads, run_starts
from engine.encoding import Column
from engine.tree.routing import Flow

_LEAST_COPIES = 3
"""A weighted row costs about twice a plain one, so merging pays from this many copies of the average row."""
_LEAST_ROWS_TO_MERGE = 10_000


def rank_columns(columns: Sequence[Column], values: Array) -> tuple[Array, list[Array]]:
    """(each value's rank in its column, with missing last; each column's distinct values)"""
    ranks = np.empty(values.shape, np.int32)

    def rank(j: int) -> Array:
        if columns[j].has_thresholds and columns[j].kind != "category":
            return _rank(np.ascontiguousarray(values[j]), ranks[j])
        n_values = len(columns[j].categories) or columns[j].n_branches
        np.fmin(values[j], n_values, out=ranks[j], casting="unsafe")
        return np.arange(n_values)

    return ranks, map_threads(rank, range(len(columns)), threaded=values.shape[1] > 50_000)


def _rank(values: Array, ranks: Array) -> Array:
    """Fill `ranks`, with missing values after all others, and return the distinct values."""
    low, high = values.min(), values.max()
    if high / 2 - low / 2 < len(values) and low > -(2.0**52) and high < 2.0**52:
        whole = values.astype(np.intp)
        if (whole == values).all():
            whole -= int(low)
            present = np.zeros(int(high - low) + 1, bool)
            present[whole] = True
            ranks[:] = whole if present.all() else gather(present.cumsum(dtype=np.int32) - 1, whole)
            return present.nonzero()[0] + low
    # NumPy sorts much faster without NaN, and without the many zeros of a sparse column.
    ranks[:] = 0
    if np.isnan(high) and np.isnan(low := np.fmin.reduce(values)):
        return np.empty(0)
    others = (values > low).nonzero()[0]
    order = values.argsort()[1:] if len(others) == len(values) - 1 and not np.isnan(high) else _in_order(values, others)
    ordered = gather(values, order)
    starts = run_starts(ordered)
    ranks[order] = starts.astype(np.int32).cumsum(dtype=np.int32)
    distinct = np.concatenate([[low], gather(ordered, starts.nonzero()[0])])
    if np.isnan(high):
        ranks[np.isnan(values)] = len(distinct)
    return distinct


def _in_order(values: Array, some: Array) -> Array:
    return gather(some, gather(values, some).argsort())


def threshold_ranks(distinct: Sequence[Array], columns: Array, thresholds: Array) -> Array:
    """The highest rank that each threshold admits in its column. NaN stays NaN."""
    ranks = thresholds.copy()
    tests = (~np.isnan(thresholds)).nonzero()[0]
    for column in set(columns[tests].tolist()):
        here = tests[columns[tests] == column]
        ranks[here] = distinct[column].searchsorted(thresholds[here], side="right") - 1
    return ranks


def merged_rows(ranks: Array, widths: Array, labels: Array, everyone: Flow) -> Flow:
    """Where most of `everyone` are repeats, the first of each stands for its copies, by its weight."""
    n_rows = len(labels)
    if n_rows < _LEAST_ROWS_TO_MERGE or widths.max() * _LEAST_COPIES > n_rows:
        return everyone
    # A row's ranks are the digits of one number, which is renumbered whenever it would overflow.
    keys, n_keys = labels.astype(np.int64), int(labels.max()) + 1
    for column, width in zip(ranks, widths.tolist(), strict=True):
        if n_keys * width >= 2**63:
            if (n_keys := len(found := _distinct(keys))) * _LEAST_COPIES > n_rows:
                return everyone
            keys = found.searchsorted(keys)
        keys *= width
        keys += column
        n_keys *= width
    if len(_distinct(keys)) * _LEAST_COPIES > n_rows:
        return everyone
    _, first, copies = np.unique(keys, return_index=True, return_counts=True)
    if everyone.weights is not None:
        copies = np.bincount(keys[first].searchsorted(keys), everyone.weights).astype(everyone.weights.dtype)
    order = first.argsort()
    return Flow(first[order], np.zeros(len(first), np.intp), copies[order])


def _distinct(keys: Array) -> Array:
    """Several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(keys)
    return ordered[run_starts(ordered)]
