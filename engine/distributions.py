"""Summaries of a column by class, of a fixed size however many rows there are."""

import numpy as np

from engine.arrays import Array
from engine.cuts import SortedColumn


def histogram(column: SortedColumn, n_bars: int = 60) -> tuple[Array, Array]:
    """(edges, counts (classes, bars)). Values on a regular grid get the same number of steps in each bar."""
    values = column.values
    low, high = values[0], values[-1]
    step = np.diff(values).min() if len(values) > 1 else max(1.0, abs(low) / 1000)
    width = step * np.ceil((high - low + step) / step / n_bars) if high - low < 1e6 * step else (high - low) / n_bars
    edges = low - step / 2 + width * np.arange(np.ceil((high - low + step) / width - 1e-9) + 1)
    return edges, np.diff(column.prefix_at(np.r_[-np.inf, edges[1:-1], np.inf]), axis=1)


def quantiles(column: SortedColumn, label: int, at_most: int) -> Array:
    """One class's values in order or, if there are more, `at_most` evenly spaced quantiles of them."""
    running = column.prefix[label, 1:]
    ranks = np.linspace(0, running[-1] - 1, min(int(running[-1]), at_most)).round()
    return column.values[running.searchsorted(ranks, side="right")]
