"""The quadratic part of the search: the cost of the bin between every two positions.

`inner` (classes, positions) has prefix counts. `rest[j, i]` is the least cost of the rows after position i, given j
more cuts. `rest[0]` is known, and each function here fills in the others, from the last position back.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array, slices
from engine.impurity import n_log_n, total_gini
from engine.interruption import checkpoint

_TILE_CELLS = 1 << 17
_FEW_CELLS = 3000
_BLOCK_ROWS, _BLOCK_COLUMNS = 64, 1024
_STEPS_BETWEEN_SUMS = 256
_LARGEST_TABLE = 1 << 22


def fill_rest(inner: Array, rest: Array, cost: Callable[[Array], Array]) -> None:
    if inner.size <= _FEW_CELLS:
        _plainly(inner, rest, cost)
    elif cost is total_gini:
        _by_products(inner, rest)
    else:
        _by_updates(inner, rest)


def _plainly(inner: Array, rest: Array, cost: Callable[[Array], Array]) -> None:
    """The definition. It only ever lowers `rest`."""
    for tile in reversed(slices(inner.shape[1], _TILE_CELLS // inner.size)):
        between = cost(np.abs(inner[:, None, tile.start :] - inner[:, tile, None]))
        between[np.tril_indices(len(between))] = np.inf
        for more in range(1, len(rest)):
            np.minimum(rest[more, tile], (between + rest[more - 1, tile.start :]).min(axis=1), out=rest[more, tile])


def _by_products(inner: Array, rest: Array) -> None:
    """Gini. A bin with the counts a + b costs n - (a² + 2ab + b²) / n, and for many bins that is a matrix product.

    a and b are counted from a position between the bin's ends, so no term is negative and no digits cancel.
    """
    n = inner.shape[1]
    for group in reversed(slices(n, 8 * _BLOCK_ROWS)):
        checkpoint()
        _reach(inner, rest, group, n)
        for block in reversed(slices(group.stop - group.start, _BLOCK_ROWS)):
            rows = slice(group.start + block.start, group.start + block.stop)
            _reach(inner, rest, rows, group.stop)
            _plainly(inner[:, rows], rest[:, rows], total_gini)


def _reach(inner: Array, rest: Array, rows: slice, stop: int) -> None:
    """Try the bins that start in `rows` and end after them, but before `stop`."""
    middle = inner[:, rows.stop - 1, None]
    a = middle - inner[:, rows]
    left, n_left = np.vstack([2 * a, (a * a).sum(axis=0), np.ones(a.shape[1])]).T.copy(), a.sum(axis=0)
    for start in range(rows.stop, stop, _BLOCK_COLUMNS):
        ends = slice(start, min(start + _BLOCK_COLUMNS, stop))
        b = inner[:, ends] - middle
        right, n_right = np.vstack([b, np.ones(b.shape[1]), (b * b).sum(axis=0)]), np.maximum(b.sum(axis=0), 1e-300)
        onward, least = rest[:-1, ends] + n_right, np.empty((len(rest) - 1, len(left)))
        for block in slices(len(left), _BLOCK_ROWS):
            saved, work = left[block] @ right, n_left[block, None] + n_right
            saved /= work
            for after, found in zip(onward, least, strict=True):
                np.subtract(after, saved, out=work).min(axis=1, out=found[block])
        np.minimum(rest[1:, rows], least + n_left, out=rest[1:, rows])


def _by_updates(inner: Array, rest: Array) -> None:
    """Entropy. As a bin's start moves back a position, only the c log c of the classes that it passes change."""
    n, sizes = inner.shape[1], inner.sum(axis=0)
    passed = np.ascontiguousarray((inner[:, 1:] != inner[:, :-1]).T)
    term: Callable[[Array], Array] = n_log_n
    if sizes[-1] < _LARGEST_TABLE and not (inner % 1).any():
        table, inner, sizes = n_log_n(np.arange(sizes[-1] + 1)), inner.astype(np.intp), sizes.astype(np.intp)

        def term(counts: Array) -> Array:
            return table.take(counts, mode="clip")

    terms, sums = np.zeros(inner.shape), np.zeros(n)
    for start in reversed(range(n - 1)):
        ends = slice(start + 1, None)
        running = sums[ends]
        for label in passed[start].nonzero()[0].tolist():
            running -= terms[label, ends]
            terms[label, ends] = changed = term(inner[label, ends] - inner[label, start])
            running += changed
        if start % _STEPS_BETWEEN_SUMS == 0:  # So that rounding cannot build up.
            terms[:, ends].sum(axis=0, out=running)
        checkpoint()
        between = term(sizes[ends] - sizes[start])
        between -= running
        rest[1:, start] = (rest[:-1, ends] + between).min(axis=1)
