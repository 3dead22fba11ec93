"""From candidate (query, row) pairs to each query's k nearest."""

import numpy as np

from engine.arrays import Array, gather, slices
from engine.knn.space import Space

_CACHED_CELLS = 1 << 16


def measure(space: Space, points: Array, queries: Array, query: Array, row: Array) -> Array:
    """The exact distance of each pair."""
    distances = np.empty(len(query))
    for part in slices(len(query), _CACHED_CELLS // points.shape[1]):
        pairs = queries.take(query[part], axis=0, mode="clip"), points.take(row[part], axis=0, mode="clip")
        distances[part] = space.distances(*pairs)
    return distances


def rough_order(query: Array, value: Array) -> tuple[Array, Array]:
    """Sort by query, then by the leading bits of a value that is not negative: (the order, the sorted keys).

    Both share one integer with the pair's index, since NumPy's `sort` is far faster than its `lexsort`.
    """
    index_bits, query_bits = len(query).bit_length(), int(query.max(initial=0)).bit_length()
    keys = np.abs(value, dtype=np.float64).view(np.int64) >> (query_bits + index_bits) << index_bits
    keys |= query << (63 - query_bits)
    keys |= np.arange(len(query))
    keys.sort()
    return keys & ((1 << index_bits) - 1), keys >> index_bits


def first_of_each(query: Array, n_queries: int, k: int) -> tuple[Array, Array]:
    """For pairs in order of query: (the places (queries, k) of each query's first k, whether each exists)."""
    sizes = np.bincount(query, minlength=n_queries)
    return (sizes.cumsum() - sizes)[:, None] + np.arange(k), np.arange(k) < sizes[:, None]


def k_nearest(query: Array, row: Array, distance: Array, n_queries: int, k: int) -> tuple[Array, Array]:
    """(distances, rows), nearest first and the earlier row of equals; infinity and -1 where a query has too few."""
    if not len(query):
        return np.full((n_queries, k), np.inf), np.full((n_queries, k), -1)
    order, keys = rough_order(query, distance)
    close = np.zeros(len(order), bool)
    close[1:] = keys[1:] == keys[:-1]
    close[:-1] |= close[1:]
    if len(places := close.nonzero()[0]):
        some = gather(order, places)
        order[places] = some[np.lexsort((row[some], distance[some], keys[places]))]
    places, exists = first_of_each(query, n_queries, k)
    best = order.take(places, mode="clip")
    return np.where(exists, distance.take(best), np.inf), np.where(exists, row.take(best), -1)
