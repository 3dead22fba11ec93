"""Count classes per (node, column, value): all that choosing a split needs to know about the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from engine.arrays import Array, columns_at, gather, run_starts, slices
from engine.tree.routing import Flow

_BATCH_CELLS = 1 << 17
_BATCH_ROWS = 1 << 17
_CACHED_KEYS = 1 << 16
_LEAST_BUNDLE_COLUMNS, _BUNDLE_COLUMNS = 6, 128
_MOST_COUNTS = 1 << 20
_SMALL_LEVEL_CELLS = 400_000
_TABLE_CELLS_PER_KEY = 5
_PART_COUNTS = 1 << 18
FEW_VALUES = 256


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


Batch = Callable[[], list[ValueCounts]]
"""Counts that are scored together. They have the same classes, and all or none of their columns have thresholds."""


@dataclass(frozen=True)
class Entries:
    """Rows to count. `flow.nodes` index `nodes`, and `labels` has a class below `n_classes` for each entry."""

    nodes: Array
    flow: Flow
    labels: Array
    n_classes: int

    @property
    def count_type(self) -> np.dtype:
        return np.dtype(np.int32) if self.flow.weights is None else self.flow.weights.dtype


class _Bundle:
    """Some columns that are counted in one go. `keys` gives each row's cell in each, plus that row's `base`."""

    def __init__(self, columns: Array, widths: Array) -> None:
        self.columns, self.offsets = columns, np.concatenate([[0], widths[columns].cumsum()])
        self.width = int(self.offsets[-1])

    def keys(self, rows: Array, base: Array, shift: int = 0) -> Array:
        """(columns, rows): `(cell << shift) + base`, of `base`'s type."""
        raise NotImplementedError

    def most_cells(self, entries: Entries) -> int:
        return min(len(entries.nodes) * self.width, len(entries.flow) * len(self.columns))

    def count(self, entries: Entries) -> ValueCounts:
        possible = len(entries.nodes) * self.width * entries.n_classes
        tally = (
            _tally_in_table
            if possible <= _TABLE_CELLS_PER_KEY * len(entries.flow) * len(self.columns)
            else _tally_by_sorting
        )
        return ValueCounts(entries.nodes, self.columns, self.offsets, *tally(self, entries))


class _NarrowBundle(_Bundle):
    """Columns of few values lie side by side in memory, so that one look-up fetches a row's cells in all."""

    def __init__(self, columns: Array, widths: Array, ranks: Array) -> None:
        super().__init__(columns, widths)
        self.cells = np.empty((ranks.shape[1], len(columns)), np.uint16)
        offsets = self.offsets[:-1, None].astype(np.int32)
        for part in slices(len(self.cells), _CACHED_KEYS // len(columns)):
            self.cells[part] = (ranks[columns, part] + offsets).T

    def keys(self, rows: Array, base: Array, shift: int = 0) -> Array:
        cells = self.cells.take(rows, axis=0, mode="wrap")
        keys = base.repeat(len(self.columns)).reshape(cells.shape)
        keys += np.left_shift(cells, shift, dtype=base.dtype) if shift else cells
        return keys.T


class _WideBundle(_Bundle):
    """Columns of many values stay apart: a large node's counts for even one of them fill the cache."""

    def __init__(self, columns: Array, widths: Array, ranks: Array) -> None:
        super().__init__(columns, widths)
        self.ranks = ranks

    def keys(self, rows: Array, base: Array, shift: int = 0) -> Array:
        if len(rows) < 1024:
            keys = self.ranks.take(self.columns[:, None] * self.ranks.shape[1] + rows, mode="wrap")
        else:
            keys = np.empty((len(self.columns), len(rows)), np.int32)
            for column, row in zip(self.columns, keys, strict=True):
                self.ranks[column].take(rows, out=row, mode="wrap")
        keys = keys.astype(base.dtype, copy=False)
        if len(self.columns) > 1:
            keys += self.offsets[:-1, None].astype(base.dtype)
        if shift:
            keys <<= shift
        keys += base
        return keys


class RankedColumns:
    """`ranks` is (columns, rows). A column's width is its number of values, and one more for missing."""

    def __init__(self, ranks: Array, widths: Array, numeric: Array) -> None:
        self.ranks, self.widths, self.n_columns = ranks, widths, len(widths)
        self._families: list[tuple[list[_Bundle], list[int]]] = []
        self._wide: dict[tuple[tuple[int, ...], int], list[_Bundle]] = {}
        for kind in (~numeric, numeric):
            few = kind & (widths <= FEW_VALUES)
            few &= np.count_nonzero(few) >= _LEAST_BUNDLE_COLUMNS
            narrow = np.flatnonzero(few)
            bundles = [_NarrowBundle(narrow[part], widths, ranks) for part in slices(len(narrow), _BUNDLE_COLUMNS)]
            self._families.append((list(bundles), np.flatnonzero(kind & ~few).tolist()))
        self.narrow_width = sum(bundle.width for narrow, _ in self._families for bundle in narrow)

    def batches(self, entries: Entries) -> Iterator[Batch]:
        """Divide the counting by columns, into as few batches as fit the cache."""
        for narrow, others in self._families:
            # Unlike the other columns, a narrow bundle cannot be divided, so it serves only while its counts are few.
            fitting = [b for b in narrow if b.most_cells(entries) * entries.n_classes <= _MOST_COUNTS]
            wide = others + [j for bundle in narrow if bundle not in fitting for j in bundle.columns.tolist()]
            together: list[_Bundle] = []
            size = 0
            for bundle in fitting + self._bundled(wide, entries):
                if together and entries.n_classes * (size + bundle.most_cells(entries)) > _BATCH_CELLS:
                    yield partial(_count_all, together, entries)
                    together, size = [], 0
                together.append(bundle)
                size += bundle.most_cells(entries)
            if together:
                yield partial(_count_all, together, entries)

    def _bundled(self, columns: list[int], entries: Entries) -> list[_Bundle]:
        """As many side by side as these entries leave room for. Most levels can use the bundles of the last."""
        if not columns:
            return []
        cells = min(len(entries.flow), len(entries.nodes) * int(self.widths[columns].max()))
        at_once = min(_BATCH_CELLS // len(entries.flow), _MOST_COUNTS // (cells * entries.n_classes))
        if (key := (tuple(columns), min(max(at_once, 1), len(columns)))) not in self._wide:
            parts = slices(len(columns), at_once)
            self._wide[key] = [_WideBundle(np.array(columns[part]), self.widths, self.ranks) for part in parts]
        return self._wide[key]


def _count_all(bundles: list[_Bundle], entries: Entries) -> list[ValueCounts]:
    return [bundle.count(entries) for bundle in bundles]


def _tally_in_table(bundle: _Bundle, entries: Entries) -> tuple[Array, Array]:
    """For few possible cells: add up in a table of them all."""
    flow, n_cells = entries.flow, len(entries.nodes) * bundle.width
    base = entries.labels * n_cells + flow.nodes * bundle.width
    table = np.zeros(entries.n_classes * n_cells, entries.count_type)
    one = table.dtype.type(1)  # Any other type would take `add.at` off its quick path.
    for part in slices(len(flow), max(_CACHED_KEYS // len(bundle.columns), 1024)):
        keys = bundle.keys(flow.rows[part], base[part])
        weights = one if flow.weights is None else np.full_like(keys, flow.weights[part], table.dtype).ravel("K")
        np.add.at(table, keys.ravel("K"), weights)
    by_class = table.reshape(entries.n_classes, n_cells)
    cells = (by_class.max(axis=0) > 0).nonzero()[0]
    return cells, columns_at(by_class, cells)


def _tally_by_sorting(bundle: _Bundle, entries: Entries) -> tuple[Array, Array]:
    """For many possible cells: sort, which NumPy does far faster than `argsort`.

    So each key carries a tag in its low bits: the class, or with weights the entry that has both.
    """
    flow, labels, n_classes = entries.flow, entries.labels, entries.n_classes
    tags = labels if flow.weights is None else np.arange(len(labels))
    bits = ((n_classes if flow.weights is None else len(labels)) - 1).bit_length()
    base = flow.nodes * (bundle.width << bits) + tags
    fits = len(entries.nodes) * bundle.width << bits < 2**31
    keys = bundle.keys(flow.rows, base.astype(np.int32) if fits else base, bits).ravel("K")
    keys.sort()
    tags = keys & ((1 << bits) - 1)
    keys >>= bits
    starts = run_starts(keys)
    if flow.weights is None and starts.all():
        return keys, tags == np.arange(n_classes, dtype=tags.dtype)[:, None]
    cells = gather(keys, starts.nonzero()[0])
    slots = starts.astype(np.intp).cumsum()
    slots += (tags if flow.weights is None else gather(labels, tags)) * np.intp(len(cells)) - 1
    counts = np.zeros(n_classes * len(cells), entries.count_type)
    np.add.at(counts, slots, counts.dtype.type(1) if flow.weights is None else gather(flow.weights, tags))
    return cells, counts.reshape(n_classes, -1)


def level_batches(
    ranked: RankedColumns, flow: Flow, labels: Array, counts: Array, *, keep_classes: bool = False
) -> Iterator[Batch]:
    """Divide a level's counting into batches that fit the cache. `flow.nodes` index `counts` (nodes, classes).

    A split's score does not depend on which class is which, so each node numbers only its own classes,
    and nodes with about as many are counted together. Weighted classes differ, and need `keep_classes`.
    """
    n_nodes, n_classes = counts.shape
    everything = Entries(np.arange(n_nodes), flow, gather(labels, flow.rows), n_classes)
    if n_classes <= 3 and len(flow) <= _BATCH_ROWS:
        yield from ranked.batches(everything)
        return
    n_present = np.full(n_nodes, n_classes)
    if not keep_classes:
        everything, n_present = _with_own_classes(everything, counts)
    small = len(flow) * ranked.n_columns * everything.n_classes < _SMALL_LEVEL_CELLS
    for entries in [everything] if small else _in_parts(everything, n_present, ranked):
        yield from ranked.batches(entries)


def _with_own_classes(entries: Entries, counts: Array) -> tuple[Entries, Array]:
    """(the entries, with each node numbering only the classes that it has; how many each has)"""
    own_number = (counts > 0).cumsum(axis=1)
    labels = gather(own_number.ravel() - 1, entries.flow.nodes * entries.n_classes + entries.labels)
    return Entries(entries.nodes, entries.flow, labels, int(own_number[:, -1].max())), own_number[:, -1]


def _in_parts(entries: Entries, n_present: Array, ranked: RankedColumns) -> Iterator[Entries]:
    """Whole nodes with about as many classes, and together about `_BATCH_ROWS` rows, or fewer of many classes.

    A part's counts in the narrow bundles are kept to about `_PART_COUNTS`, which a core's cache holds.
    """
    tier = np.log2(np.maximum(n_present - 1, 1)).astype(int) // 2
    order = np.argsort(n_present, kind="stable")
    sizes = np.bincount(entries.flow.nodes, minlength=len(order))[order]
    first_entry = np.append(0, sizes.cumsum())
    narrow_counts = np.minimum(sizes * ranked.n_columns, ranked.narrow_width) * n_present[order]
    most_rows = np.clip(_MOST_COUNTS >> (2 * tier[order] + 2), 1, _BATCH_ROWS)
    breaks = run_starts(tier[order]) | run_starts(first_entry[:-1] // most_rows)
    breaks |= run_starts(narrow_counts.cumsum() // _PART_COUNTS)
    firsts, part_of_node = breaks.nonzero()[0], breaks.cumsum() - 1
    flow = entries.flow.moved_to(gather(np.argsort(order), entries.flow.nodes))
    # NumPy sorts the smallest integers by counting them.
    by_part = gather(part_of_node.astype(np.min_scalar_type(len(firsts))), flow.nodes).argsort(kind="stable")
    for start, stop in pairwise([*firsts, len(order)]):
        some, nodes = by_part[first_entry[start] : first_entry[stop]], order[start:stop]
        rows = flow.take(some)
        rows.nodes -= start
        yield Entries(nodes, rows, gather(entries.labels, some), int(n_present[nodes].max()))
