"""Each peer is imported only in the process that times it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import digits, fresh, generated, header, ratio, reference_set, row, seconds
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


def bitmaps():
    X, _, queries = digits()
    return X, queries


def splitlab_search(make, arguments, metric):
    X, queries = make(*arguments)
    return lambda: (X.shape, KNN(K, metric, None).fit(X, np.zeros(len(X))).kneighbors(queries)[0])


def scikit_search(make, arguments, metric, algorithm):
    from sklearn.neighbors import NearestNeighbors

    X, queries = make(*arguments)
    options = {"n_neighbors": K, "metric": metric, "algorithm": algorithm, "n_jobs": -1}
    return lambda: NearestNeighbors(**options).fit(X).kneighbors(queries)[0]


def faiss_search(make, arguments):
    import faiss

    X, queries = make(*arguments)

    def work():
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(X.astype(np.float32))
        index.search(queries.astype(np.float32), K)

    return work


class Race(NamedTuple):
    """`scikit` and `faiss` say how many times as fast Splitlab is."""

    line: str
    n_columns: int
    scikit: float
    faiss: float | None


def search(name, make, *arguments, metric="euclidean", tuned=True):
    ours = fresh(splitlab_search, make, arguments, metric)
    (n_rows, n_columns), distances = ours.result
    few = n_columns <= 8
    algorithms = ["brute", "kd_tree"] if few else ["brute"]
    scikit = [fresh(scikit_search, make, arguments, metric, algorithm, budget=1) for algorithm in algorithms]
    assert np.allclose(distances, scikit[0].result, atol=1e-6), name
    flat = fresh(faiss_search, make, arguments).seconds if metric == "euclidean" and not few else None
    best = min(peer.seconds for peer in scikit)
    line = row(
        f"{name}, {n_rows:,} × {len(distances):,} × {n_columns:,}",
        "yes" if tuned else "no",
        seconds(ours.seconds),
        f"{ours.megabytes:.0f} MB",
        ratio(best, ours.seconds),
        ratio(flat, ours.seconds),
    )
    return Race(line, n_columns, best / ours.seconds, flat and flat / ours.seconds)


def labelled(name):
    if name == "digits":
        return digits()[:2]
    table, labels = generated(5000)
    return table.to_numpy(), labels.factorize()[0]


def splitlab_every_k(name):
    X, y = labelled(name)
    return lambda: (X.shape, KNN(scale=None).fit(X, y).accuracy_by_k(50))


def scikit_every_k(name):
    """Its searches use both cores by themselves."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsClassifier

    X, y = labelled(name)
    return lambda: GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 51)}, cv=10).fit(X, y).best_score_


def every_k(name):
    ours, grid = fresh(splitlab_every_k, name), fresh(scikit_every_k, name, budget=1)
    n_rows, n_columns = ours.result[0]
    return row(
        f"{name}, {n_rows:,} × {n_columns:,}",
        seconds(ours.seconds),
        f"{ours.megabytes:.0f} MB",
        ratio(grid.seconds, ours.seconds),
    )


def searches():
    yield search("digits", bitmaps)
    for name in ["hotel", "spambase", "letter", "splice"]:
        yield search(name, scaled, name, tuned=name in ("hotel", "spambase"))
    for shape in [(50_000, 20_000, 2), (100_000, 5000, 8), (20_000, 5000, 16), (30_000, 3000, 48), (100_000, 2000, 64)]:
        yield search("normal", normal, *shape)
    for shape in [(30_000, 2000, 256), (5000, 1000, 1024)]:
        yield search("normal", normal, *shape)
    for shape in [(80_000, 8000, 4), (60_000, 4000, 48), (40_000, 6000, 56)]:
        yield search("clusters", clusters, *shape, tuned=False)
    yield search("normal, Manhattan distance", normal, 20_000, 2000, 32, metric="manhattan")


def verdict(races):
    def outcome(times, target):
        return "met" if round(times, 1) >= target else "missed"

    on_digits, middling = races[0], [outcome(race.faiss, 1.2) for race in races if 48 <= race.n_columns <= 64]
    return (
        f"To one decimal, the target of 3× scikit-learn on digits is {outcome(on_digits.scikit, 3)}, and that of 1.2×"
        f" faiss is {outcome(on_digits.faiss, 1.2)}.\nAt 48 to 64 columns, the target of 1.2× faiss is met on"
        f" {middling.count('met')} of {len(middling)} tables."
    )


def run():
    yield header(
        "Fit and search, k = 10: rows × queries × columns",
        "Tuned on",
        "Splitlab",
        "Its memory",
        "Times as fast as scikit-learn's best",
        "Times as fast as faiss (inexact)",
    )
    races = []
    for race in searches():
        races.append(race)
        yield race.line
    yield f"\n{verdict(races)}\n"
    yield header(
        "Accuracy for k = 1 to 50", "Splitlab, leave-one-out", "Its memory", "Times as fast as GridSearchCV, 10 folds"
    )
    yield every_k("digits")
    yield every_k("continuous")
