import tracemalloc

import numpy as np

from benchmarks.common import generated, header, row
from benchmarks.knn import normal
from engine import C45, KNN


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def run():
    yield header("Work", "Data", "Peak beyond the data", "Target")
    X, y = generated(1_000_000)
    yield row(
        "C4.5 fit, 1,000,000 × 20", "160 MB", f"{peak_megabytes(lambda: C45().fit(X, y)):.0f} MB", "640 MB (5× in all)"
    )
    points, queries = normal(200_000, 50_000, 64)
    peak = peak_megabytes(lambda: KNN(10).fit(points, np.arange(len(points)) % 3).predict(queries))
    yield row("KNN, 200,000 × 50,000 × 64", "128 MB", f"{peak:.0f} MB", "300 MB")
