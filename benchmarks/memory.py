import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.common import generated, header, row
from benchmarks.knn import normal
from engine import C45, CART, KNN, CompactTree


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def blank_heavy(n_rows, n_categories, n_classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({f"c{j}": pd.Categorical(rng.integers(0, n_categories, n_rows).astype(str)) for j in range(10)})
    return X.mask(rng.random(X.shape) < 0.3), rng.integers(0, n_classes, n_rows)


def fit_and_predict(X, y):
    C45().fit(X, y).predict(X)


def run():
    yield header("Work", "Data", "Peak beyond the data", "Target")
    X, y = generated(1_000_000)
    for name, model in [("C4.5", C45), ("CART", CART), ("CompactTree", CompactTree)]:
        peak = peak_megabytes(partial(model().fit, X, y))
        yield row(f"{name} fit, 1,000,000 × 20", "160 MB", f"{peak:.0f} MB", "640 MB (5× in all)")
    for n_categories, n_classes in [(100, 2), (500, 2), (100, 50)]:
        X, y = blank_heavy(20_000, n_categories, n_classes)
        peak = peak_megabytes(partial(fit_and_predict, X, y))
        name = f"C4.5 fit and predict, 20,000 × 10, {n_categories} categories, 30% blank, {n_classes} classes"
        yield row(name, f"{X.memory_usage().sum() / 1e6:.1f} MB", f"{peak:.0f} MB", "150 MB")
    points, queries = normal(200_000, 50_000, 64)
    peak = peak_megabytes(lambda: KNN(10).fit(points, np.arange(len(points)) % 3).predict(queries))
    yield row("KNN, 200,000 × 50,000 × 64", "128 MB", f"{peak:.0f} MB", "300 MB")
