"""The search. Blocks of queries go down a tree of boxes or over tiles of rows, so no full distance matrix exists."""

from collections.abc import Callable

import numpy as np

from engine.arrays import THREADS, Array, Progress, map_threads, run_starts, slices
from engine.knn.brute_force import BruteForce
from engine.knn.kd_tree import KDTree, suits_kd_tree
from engine.knn.screens import LANES, aligned_slices
from engine.knn.selection import k_nearest, measure
from engine.knn.space import Extent, Space

_BOX_QUERIES = 2048
_TRIAL_QUERIES = 128
_LEAST_ANSWERED = 0.6
"""Boxes get all the queries if they answer this share of a trial."""
_FEW_ROWS = 4096
_CACHED_CELLS = 1 << 16


def nearest(
    space: Space, points: Array, queries: Array, k: int, progress: Progress | None = None
) -> tuple[Array, Array]:
    """The k nearest of `points` to each query: (distances, rows), nearest first and the earlier row of equals.

    Either may be float64 or `narrowed`.
    """
    distances, rows = np.empty((len(queries), k)), np.full((len(queries), k), -1)
    if not len(queries):
        return distances, rows
    extent = space.extent.joined(Extent.of(queries))
    if len(queries) == 1 and space.metric != "cosine":
        return _nearest_to_one(space, points, queries, k)
    searched = _without_surplus_copies(points, k)

    def run(search: Callable[[Array], tuple[Array, Array]], waiting: Array, size: int, *, threaded: bool) -> None:
        def fill(part: slice) -> None:
            block = waiting[part]
            distances[block], rows[block] = search(queries[part] if whole else queries.take(block, axis=0))

        if threaded and len(waiting) > size:
            # As many blocks for each thread.
            size = -(-len(waiting) // (THREADS * -(-len(waiting) // (THREADS * size))))
        whole, blocks = len(waiting) == len(queries), aligned_slices(len(waiting), size, LANES)
        for part in slices(len(blocks), 32 if progress else len(blocks)):
            map_threads(fill, blocks[part], threaded=threaded)
            if progress:
                progress(int(np.count_nonzero(rows[:, 0] >= 0)), len(queries))

    def unanswered() -> Array:
        return np.flatnonzero(rows[:, -1] < 0)

    if suits_kd_tree(space, len(searched), len(queries), k):
        boxes = KDTree(space, points, searched, extent.blank)

        def in_boxes(block: Array) -> tuple[Array, Array]:
            query, row = boxes.candidates(block, k)
            return k_nearest(query, row, measure(space, points, block, query, row), len(block), k)

        trial = np.arange(0, len(queries), len(queries) // _TRIAL_QUERIES)
        run(in_boxes, trial, len(trial), threaded=False)
        if np.mean(rows[trial, -1] >= 0) > _LEAST_ANSWERED:
            run(
                in_boxes, unanswered(), min(_BOX_QUERIES * 10 // max(k, 10), len(queries) // THREADS) + 1, threaded=True
            )
    if len(waiting := unanswered()):
        tiles = BruteForce(space, points, searched, queries, extent, k)
        run(tiles.search, waiting, tiles.screen.block_size, threaded=tiles.screen.threaded)
    return distances, rows


def _nearest_to_one(space: Space, points: Array, query: Array, k: int) -> tuple[Array, Array]:
    """For a single query, measuring every row is quicker than preparing them for a screen."""
    distances = measure(space, points, query, np.zeros(len(points), np.intp), np.arange(len(points)))
    rows = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
    return k_nearest(np.zeros_like(rows), rows, distances[rows], 1, k)


def _without_surplus_copies(points: Array, k: int) -> Array:
    """The rows worth searching: of identical rows, only the first k can be anyone's neighbours."""
    if len(points) <= _FEW_ROWS:
        return np.arange(len(points))
    prints = np.nan_to_num(np.einsum("ij,j->i", points, np.log(np.arange(points.shape[1]) + np.pi)))
    ordered = np.sort(prints)
    if not (ordered[k:] == ordered[:-k]).any():
        return np.arange(len(points))
    order = np.argsort(prints, kind="stable")
    first = np.maximum.accumulate(run_starts(ordered) * np.arange(len(order)))
    late = np.flatnonzero(np.arange(len(order)) - first >= k)
    keep, bits = np.ones(len(points), bool), points.view(f"i{points.itemsize}")
    # Equal prints prove nothing, so a row goes only if it and the first k of its run are truly equal.
    for part in slices(len(late), _CACHED_CELLS // points.shape[1]):
        runs, run = np.unique(first[late[part]], return_inverse=True)
        leaders = bits[order[runs[:, None] + np.arange(k)]]
        uniform = (leaders == leaders[:, :1]).all(axis=(1, 2))
        same = (bits[order[late[part]]] == leaders[run, 0]).all(axis=1)
        keep[order[late[part]]] = ~(uniform[run] & same)
    return np.flatnonzero(keep)
