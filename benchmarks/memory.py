import tracemalloc
from functools import partial

import numpy as np

from benchmarks.common import generated, header, row
from benchmarks.knn import normal
from engine import C45, CART, KNN, CompactTree


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run():
    yield header("Work", "Data", "Peak beyond the data", "Target")
    X, y = generated(1_000_000)
    for name, model in [("C4.5", C45), ("CART", CART), ("CompactTree", CompactTree)]:
        peak = peak_megabytes(partial(model().fit, X, y))
        yield row(f"{name} fit, 1,000,000 × 20", "160 MB", f"{peak:.0f} MB", "640 MB (5× in all)")
    points, queries = normal(200_000, 50_000, 64)
    peak = peak_megabytes(lambda: KNN(10).fit(points, np.arange(len(points)) % 3).predict(queries))
    yield row("KNN, 200,000 × 50,000 × 64", "128 MB", f"{peak:.0f} MB", "300 MB")
