import faiss
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmarks.common import digits, generated, header, ratio, reference_set, row, seconds, timed
from engine import KNN

K = 10


def normal(n_rows, n_queries, n_columns):
    return np.split(np.random.default_rng(0).normal(size=(n_rows + n_queries, n_columns)), [n_rows])


def clusters(n_rows, n_queries, n_columns):
    rng, n = np.random.default_rng(1), n_rows + n_queries
    centres, spreads, members = rng.normal(size=(30, n_columns)), rng.uniform(0.1, 1, (30, 1)), rng.integers(0, 30, n)
    return np.split(centres[members] + spreads[members] * rng.normal(size=(n, n_columns)), [n_rows])


def scaled(name):
    """A reference set, one-hot and min-max scaled; its last fifth are the queries."""
    points = pd.get_dummies(reference_set(name)[0]).to_numpy(float)
    return np.split(
        np.ascontiguousarray((points - points.min(axis=0)) / np.ptp(points, axis=0)), [len(points) * 4 // 5]
    )


def flat_index(X, queries):
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    return index.search(queries.astype(np.float32), K)


def search(name, X, queries, metric="euclidean"):
    ours, (distances, _) = timed(lambda: KNN(K, metric, None).fit(X, np.zeros(len(X))).kneighbors(queries))
    low = X.shape[1] <= 8
    scikit, (expected, _) = min(
        (
            timed(
                lambda a=algorithm: (
                    NearestNeighbors(n_neighbors=K, metric=metric, algorithm=a, n_jobs=-1).fit(X).kneighbors(queries)
                ),
                budget=3,
            )
            for algorithm in (["brute", "kd_tree"] if low else ["brute"])
        ),
        key=lambda result: result[0],
    )
    assert np.allclose(distances, expected, atol=1e-6), name
    flat = timed(lambda: flat_index(X, queries))[0] if metric == "euclidean" and not low else None
    target = 2 if metric == "manhattan" else 1 if low else 3
    return row(
        f"{name}, {len(X):,} × {len(queries):,} × {X.shape[1]:,}",
        seconds(ours),
        ratio(scikit, ours, target),
        ratio(flat, ours, 1.2),
    )


def every_k(name, X, y):
    ours = timed(lambda: KNN(scale=None).fit(X, y).accuracy_by_k(50))[0]
    grid = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 51)}, cv=10, n_jobs=-1)
    return row(
        f"{name}, {len(X):,} × {X.shape[1]:,}", seconds(ours), ratio(timed(lambda: grid.fit(X, y), 2)[0], ours, 50)
    )


def run():
    X, y, queries = digits()
    yield header(
        "Fit and search, k = 10: rows × queries × columns", "Splitlab", "scikit-learn's best", "faiss flat (inexact)"
    )
    yield search("digits", X, queries)
    yield search("hotel", *scaled("hotel"))
    for shape in [(20_000, 5000, 16), (100_000, 2000, 64), (30_000, 2000, 256), (5000, 1000, 1024)]:
        yield search("normal", *normal(*shape))
    for shape in [(50_000, 20_000, 2), (100_000, 5000, 3), (50_000, 5000, 5), (100_000, 5000, 8)]:
        yield search("normal", *normal(*shape))
    for shape in [(80_000, 8000, 4), (40_000, 4000, 40), (15_000, 3000, 384)]:
        yield search("clusters †", *clusters(*shape))
    yield search("spambase", *scaled("spambase"))
    yield search("letter †", *scaled("letter"))
    yield search("Manhattan", *normal(20_000, 2000, 32), "manhattan")
    yield search("Manhattan, digits †", X, queries, "manhattan")
    yield "\n" + header("Accuracy for k = 1 to 50", "Splitlab, leave-one-out", "GridSearchCV, 10 folds")
    yield every_k("digits", X, y)
    table, labels = generated(5000)
    yield every_k("continuous", table.to_numpy(), labels.factorize()[0])
