"""Count classes per (node, column, value): all that choosing a split needs to know about the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from engine.arrays import Array, map_threads, run_starts, slices
from engine.encoding import Column
from engine.tree.routing import Flow

_BATCH_CELLS = 1 << 17
_BATCH_ROWS = 1 << 16
_FEW_VALUES = 64
_SMALL_LEVEL_CELLS = 12_000


@dataclass(frozen=True)
class ValueCounts:
    """Class counts for some nodes and columns, only where rows exist.

    Each node has `offsets[-1]` cells. Column j owns those from `offsets[j]`, one for each of its values
    in order, and a last one for missing. `cells` ascends, and `counts` is (classes, cells).
    """

    nodes: Array
    columns: Array
    offsets: Array
    cells: Array
    counts: Array

    def groups(self) -> tuple[Array, Array, Array]:
        """For each (node, column): the cell of its lowest value, and the start and stop of its known values."""
        edges = np.arange(len(self.nodes))[:, None] * self.offsets[-1] + self.offsets
        lowest, missing = edges[:, :-1].ravel(), edges[:, 1:].ravel() - 1
        starts = self.cells.searchsorted(lowest.astype(self.cells.dtype))
        stops = np.append(starts[1:], len(self.cells))
        stops -= self.cells[stops - 1] == missing
        return lowest, starts, stops


Batch = Callable[[], ValueCounts]


def rank_columns(columns: Sequence[Column], values: Array) -> tuple[Array, list[Array]]:
    """(each value's rank in its column, with missing last; each column's distinct values)"""
    ranks = np.empty(values.shape, np.int32)

    def rank(j: int) -> Array:
        if columns[j].has_thresholds:
            return _rank(values[j], ranks[j])
        ranks[j] = np.fmin(values[j], columns[j].n_branches)
        return np.arange(columns[j].n_branches)

    return ranks, map_threads(rank, range(len(columns)), threaded=values.shape[1] > 20_000)


class RankedColumns:
    """`ranks` is (columns, rows). A column's width is its number of values, and one more for missing."""

    def __init__(self, ranks: Array, widths: Array, numeric: Array) -> None:
        self.ranks, self.widths = ranks, widths
        few = self.widths <= _FEW_VALUES
        self._by_kind = [np.flatnonzero(kind) for kind in (~numeric, numeric)]
        self._by_width = [np.flatnonzero(kind & size) for kind in (~numeric, numeric) for size in (few, ~few)]

    def batches(self, nodes: Array, flow: Flow, labels: Array, n_classes: int) -> Iterator[Batch]:
        """Divide the counting by columns. `flow.nodes` index `nodes`; `labels` go with `flow`'s entries."""
        small = len(flow) * len(self.ranks) * n_classes < 2 * _SMALL_LEVEL_CELLS
        for family in self._by_kind if small else self._by_width:
            for part in slices(len(family), _BATCH_CELLS // len(flow)):
                yield partial(self.count, nodes, family[part], flow, labels, n_classes)

    def count(self, nodes: Array, columns: Array, flow: Flow, labels: Array, n_classes: int) -> ValueCounts:
        offsets = np.append(0, self.widths[columns].cumsum())
        n_cells = len(nodes) * int(offsets[-1])
        if len(flow) < 1024 or len(columns) > 32:
            ranks = self.ranks.take(columns[:, None] * self.ranks.shape[1] + flow.rows, mode="clip")
        else:
            ranks = np.empty((len(columns), len(flow)), np.int32)
            for column, row in zip(columns, ranks, strict=True):
                self.ranks[column].take(flow.rows, out=row, mode="clip")
        ranks += offsets[:-1, None].astype(np.int32)
        tally = _tally_in_table if n_cells * n_classes <= 4 * ranks.size else _tally_by_sorting
        cells, counts = tally(ranks, flow.nodes * offsets[-1], n_cells, labels, flow.weights, n_classes)
        return ValueCounts(nodes, columns, offsets, cells, counts)


def _rank(values: Array, ranks: Array) -> Array:
    """Fill `ranks`, with missing values after all others, and return the distinct values."""
    low, high = values.min(), values.max()
    if high / 2 - low / 2 < len(values) and low > -(2.0**52) and high < 2.0**52:
        whole = values.astype(np.intp)
        if (whole == values).all():
            whole -= int(low)
            present = np.bincount(whole) > 0
            ranks[:] = (present.cumsum() - 1).take(whole)
            return np.flatnonzero(present) + low
    # NumPy sorts much faster without NaN.
    missing = np.isnan(values)
    n_known = len(values) - np.count_nonzero(missing)
    order = np.argsort(np.where(missing, np.inf, values) if n_known < len(values) else values)
    ordered = values.take(order[:n_known])
    starts = run_starts(ordered)
    ranks[order[:n_known]] = starts.cumsum(dtype=np.int32) - 1
    ranks[order[n_known:]] = np.count_nonzero(starts)
    return ordered[starts]


def _tally_in_table(
    ranks: Array, first_cell: Array, n_cells: int, labels: Array, weights: Array | None, n_classes: int
) -> tuple[Array, Array]:
    """For few possible cells: one `bincount` over all of them."""
    ranks += (labels * n_cells + first_cell).astype(np.int32)
    keys = ranks.ravel()
    table = np.bincount(keys, None if weights is None else np.tile(weights, len(ranks)), n_classes * n_cells)
    table = table.reshape(n_classes, n_cells)
    cells = np.flatnonzero((table > 0).any(axis=0))
    return cells, table.take(cells, axis=1, mode="clip")


def _tally_by_sorting(
    ranks: Array, first_cell: Array, n_cells: int, labels: Array, weights: Array | None, n_classes: int
) -> tuple[Array, Array]:
    """For many possible cells: sort, which NumPy does far faster than `argsort`.

    So each key carries a tag in its low bits: the class, or with weights the entry that has both.
    """
    tags = labels if weights is None else np.arange(len(labels))
    bits = ((n_classes if weights is None else len(labels)) - 1).bit_length()
    keys = ranks if n_cells << bits < 2**31 else ranks.astype(np.int64)
    keys <<= bits
    keys += (first_cell << bits | tags).astype(keys.dtype)
    keys = keys.ravel()
    keys.sort()
    tags = keys & ((1 << bits) - 1)
    keys >>= bits
    starts = run_starts(keys)
    if weights is None and starts.all():
        return keys, tags == np.arange(n_classes, dtype=tags.dtype)[:, None]
    cells = keys.take(starts.nonzero()[0])
    slots = starts.astype(np.intp).cumsum()
    slots += (tags if weights is None else labels.take(tags)) * np.intp(len(cells)) - 1
    counts = np.bincount(slots, None if weights is None else weights.take(tags), n_classes * len(cells))
    return cells, counts.reshape(n_classes, len(cells))


def level_batches(ranked: RankedColumns, flow: Flow, labels: Array, counts: Array) -> Iterator[Batch]:
    """Divide a level's counting into batches that fit the cache. `flow.nodes` index `counts` (nodes, classes).

    A split's score does not depend on which class is which, so each node numbers only its own classes,
    and nodes with about as many are counted together.
    """
    n_classes = counts.shape[1]
    entry_labels = labels.take(flow.rows)
    if n_classes <= 3 and len(flow) <= _BATCH_ROWS:
        yield from ranked.batches(np.arange(len(counts)), flow, entry_labels, n_classes)
        return
    present = counts > 0
    n_present = present.sum(axis=1)
    tier = np.log2(np.maximum(n_present - 1, 1)).astype(int) // 2
    if len(flow) * len(ranked.ranks) * n_present.max() < 8 * _SMALL_LEVEL_CELLS:
        tier[:] = 0
    order = np.argsort(tier, kind="stable")
    flow = flow.moved_to(np.argsort(order).take(flow.nodes)).by_node()
    entry_labels = (present.cumsum(axis=1) - 1)[order].take(flow.nodes * n_classes + labels.take(flow.rows))
    first_entry = flow.nodes.searchsorted(np.arange(len(order) + 1))
    breaks = run_starts(tier[order]) | run_starts(first_entry[:-1] // _BATCH_ROWS)
    for start, stop in pairwise([*np.flatnonzero(breaks), len(order)]):
        entries, nodes = slice(first_entry[start], first_entry[stop]), order[start:stop]
        part = flow[entries]
        yield from ranked.batches(
            nodes, part.moved_to(part.nodes - start), entry_labels[entries], int(n_present[nodes].max())
        )
