import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from engine import KNN
from engine.knn.scratch import scratch
from engine.knn.selection import k_nearest
from tests.spies import spy
from tests.tables import random_table

METRICS = ["euclidean", "manhattan", "chebyshev", "cosine"]
SHAPES = {
    "random": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "offset": lambda rng, shape: 1e8 + rng.integers(0, 12, shape),
    "two scales": lambda rng, shape: 1e8 * rng.integers(0, 2, (shape[0], 1)) + rng.integers(0, 50, shape),
    "counts": lambda rng, shape: 5e6 + rng.integers(0, 300, shape),
    "tiny": lambda rng, shape: 1e-60 * rng.normal(size=shape),
    "outliers": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
}


def combine(gaps, metric):
    return {"euclidean": np.sqrt((gaps**2).sum(-1)), "manhattan": gaps.sum(-1), "chebyshev": gaps.max(-1)}[metric]


@pytest.mark.parametrize("metric", METRICS[:3])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "k"), [(9, 2, 9), (700, 40, 10), (300, 400, 5), (9000, 2, 7), (9000, 12, 150)]
)
def test_same_neighbours_as_brute_force(metric, shape, n_rows, n_columns, k):
    rng = np.random.default_rng(n_rows)
    X, queries = SHAPES[shape](rng, (n_rows, n_columns)), SHAPES[shape](rng, (141 if n_columns > 2 else 400, n_columns))
    distances, rows = KNN(k, metric, None).fit(X, np.zeros(n_rows)).kneighbors(queries)
    everything = np.array([combine(np.abs(X - query), metric) for query in queries])
    expected = np.argsort(everything, axis=1, kind="stable")[:, :k]
    np.testing.assert_allclose(distances, np.take_along_axis(everything, expected, 1), rtol=1e-13)
    if shape not in ("two scales", "outliers"):  # There, the order of a sum decides between nearly equal distances.
        np.testing.assert_array_equal(rows, expected)


@pytest.mark.parametrize("metric", METRICS[:3])
@pytest.mark.parametrize("gappy", range(3))
@pytest.mark.parametrize("size", [1, 1e-310])
def test_numbers_with_blanks_in_one_column(metric, gappy, size):
    points = np.random.default_rng(gappy).random((600, 3)) * [size, 100 * size, 7 * size]
    points[::9, gappy] = np.nan
    X, queries = points[:500], points[500:]
    gaps = np.abs(queries[:, None] - X) / (np.nanmax(X, axis=0) - np.nanmin(X, axis=0))
    everything = combine(np.nan_to_num(gaps, nan=1), metric)
    rows = KNN(4, metric).fit(X, np.zeros(500)).kneighbors(queries)[1]
    np.testing.assert_array_equal(rows, np.argsort(everything, kind="stable")[:, :4])


@pytest.mark.parametrize("metric", METRICS[:3])
def test_queries_too_far_out_for_float32(metric):
    X = [[np.nan, 0, 0], [0, np.nan, np.nan], [1, 1, 1]]
    assert KNN(1, metric).fit(X, range(3)).predict([[1e100, 1e30, 1e30], [1, 1, 1]]).tolist() == [0, 2]


@pytest.mark.parametrize(("length", "exact"), [(3, True), (0.3, False)])
def test_crowds_of_ties_are_settled_along_the_way(monkeypatch, length, exact):
    measured = spy(monkeypatch, "engine.knn.brute_force.measure")
    monkeypatch.setattr("engine.knn.brute_force._PENDING_PAIRS", 10)
    scans, settled = (spy(monkeypatch, f"engine.knn.brute_force._Scan.{name}") for name in ("over", "_settle"))
    X = np.tile(length * np.eye(100), (90, 1))
    assert (
        KNN(95, scale=None).fit(X, np.zeros(9000)).kneighbors(np.zeros((3, 100)))[1].tolist() == [list(range(95))] * 3
    )
    assert len(settled) > len(scans) > 0
    assert bool(measured) != exact


def test_whole_numbers_settled_along_the_way_keep_their_order(monkeypatch):
    X, queries = np.split(np.random.default_rng(0).integers(0, 40, (2520, 120)), [2500])
    model = KNN(30, scale=None).fit(X, np.zeros(2500))
    at_once = model.kneighbors(queries)
    monkeypatch.setattr("engine.knn.brute_force._PENDING_PAIRS", 10)
    settled = spy(monkeypatch, "engine.knn.brute_force._Scan._keep_only_nearest")
    np.testing.assert_array_equal(model.kneighbors(queries), at_once)
    assert settled


def test_surplus_copies_of_a_row_are_not_searched(monkeypatch):
    searched = spy(monkeypatch, "engine.knn.search._without_surplus_copies")
    X = np.tile(np.eye(5), (1000, 1))
    assert KNN(3).fit(X, np.zeros(5000)).kneighbors(X[:2])[1].tolist() == [[0, 5, 10], [1, 6, 11]]
    assert [call.result.tolist() for call in searched] == [list(range(15))]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", ["minmax", "standard", None])
@pytest.mark.parametrize(("n_rows", "missing"), [(300, 0.15), (9000, 0)])
def test_categories_blanks_and_scaling(metric, scale, n_rows, missing):
    X, y = random_table(0, n_rows, missing)
    queries = random_table(2, 200, 0.1)[0].replace({"shop": {"c": "unseen"}})
    X["town"], queries["town"] = [f"t{i % 40}" for i in range(n_rows)], [f"t{i}" for i in range(200)]
    queries["smooth"] = queries["smooth"].fillna(0.5)
    numbers, words = ["smooth", "tied", "rounded"], ["colour", "shop", "town"]
    span = (X[numbers].max() - X[numbers].min()).to_numpy()
    unit = {"minmax": span, "standard": X[numbers].std(ddof=0).to_numpy(), None: 1}[scale]
    if metric == "cosine":
        origin = {"minmax": X[numbers].min(), "standard": X[numbers].mean(), None: 0}[scale]
        axes = pd.get_dummies(X[words]).columns
        vectors = [
            np.c_[
                ((part[numbers] - origin) / unit).fillna(0),
                pd.get_dummies(part[words]).reindex(columns=axes, fill_value=0),
            ]
            for part in (queries, X)
        ]
        everything = pairwise_distances(*(v.astype(float) for v in vectors), metric="cosine")
    else:
        gaps = np.abs(queries[numbers].to_numpy()[:, None] - X[numbers].to_numpy()) / unit
        gaps = np.where(np.isnan(gaps), span if scale is None else 1, gaps)
        differ = queries[words].fillna("?").to_numpy()[:, None] != X[words].fillna("!").to_numpy()
        everything = combine(np.concatenate([gaps, differ], axis=2), metric)
    distances, _ = KNN(6, metric, scale).fit(X, y).kneighbors(queries)
    np.testing.assert_allclose(distances, np.sort(everything)[:, :6], atol=1e-12)


def test_a_constant_column_counts_nothing():
    assert KNN(1).fit([[0, 5, "x"], [2, 5, "x"]], [0, 1]).kneighbors([[1, 99, "y"], [0, None, None]])[0].tolist() == [
        [0.5],
        [0],
    ]


def test_a_tied_vote_goes_to_the_nearest_member():
    model = KNN(2, scale=None).fit([[0], [3]], ["z", "a"])
    assert model.predict([[1], [2], [1.5]]).tolist() == ["z", "a", "z"]
    assert model.search([[1]]).tied(2, "uniform").tolist() == [True]


def test_exact_matches_take_the_whole_vote():
    assert KNN(3, weights="distance").fit([[0], [1], [1]], list("abb")).predict_proba([[0]]).tolist() == [[1, 0]]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_probabilities_and_leave_one_out_match_scikit_learn(weights):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    y = X[:, 0] + rng.normal(size=60) > 0
    ours, theirs = KNN(5, scale=None, weights=weights).fit(X, y), KNeighborsClassifier(5, weights=weights)
    np.testing.assert_allclose(ours.predict_proba(X + 0.1), theirs.fit(X, y).predict_proba(X + 0.1))
    assert ours.accuracy_by_k(9)[4] == pytest.approx(cross_val_score(theirs, X, y, cv=LeaveOneOut()).mean())


def test_the_curve_equals_a_search_for_each_k():
    X, y = random_table(3)
    X = X[["tied", "colour"]]
    model = KNN().fit(X, y)
    each = [np.mean(model.search(None, k).judge(k, "uniform")[0] == model.labels_) for k in range(1, 13)]
    np.testing.assert_allclose(model.accuracy_by_k(12), each)


def test_shares_of_the_distance():
    model = KNN(1, scale=None).fit([[0, 0], [9, 9]], [0, 1])
    np.testing.assert_allclose(model.distance_shares([[3, 4]], np.array([0])), [[9 / 25, 16 / 25]])


def test_k_above_the_row_count():
    with pytest.raises(ValueError, match="too few rows"):
        KNN(3).fit([[1], [2]], [0, 1])


def test_fitting_copies_the_rows():
    X = np.array([[0.0], [1.0]])
    model = KNN(1).fit(X, [0, 1])
    X[:] = 7
    assert model.predict([[0.9]]).tolist() == [1]


_TURN = np.linspace(0, 2 * np.pi, 24)


def test_an_empty_row_gets_the_class_shares():
    model = KNN(1).fit({"x": [1, 2, 3, 4], "c": list("uuvv")}, list("abbb"))
    assert model.predict_proba({"x": [None, None], "c": ["unseen", "u"]}).tolist() == [[0.25, 0.75], [1, 0]]


@pytest.mark.parametrize("metric", METRICS[:3])
@pytest.mark.parametrize("scale", ["minmax", None])
@pytest.mark.parametrize("missing", [0, 0.05])
def test_boxes_find_what_tiles_find(monkeypatch, metric, scale, missing):
    columns = ["smooth", "tied", "colour"]
    X, y = random_table(0, 12_000, missing)
    queries = random_table(2, 600, missing)[0][columns].replace({"colour": {"red": "unseen"}})
    queries.loc[:20, "smooth"] *= 1e6
    model = KNN(5, metric, scale).fit(X[columns], y)
    answered = spy(monkeypatch, "engine.knn.kd_tree.KDTree.candidates")
    in_boxes = model.kneighbors(queries)
    assert sum(len(set(call.result[0])) for call in answered) > 50
    answered.clear()
    monkeypatch.setattr("engine.knn.search.suits_kd_tree", lambda *_: False)
    np.testing.assert_array_equal(in_boxes, model.kneighbors(queries))
    assert not answered


def test_distances_that_differ_in_the_last_bit_keep_their_order():
    rng = np.random.default_rng(0)
    query, row = np.arange(3000) % 30, rng.permutation(3000)
    distance = 1 + rng.integers(0, 40, 3000) * np.finfo(float).eps
    order = np.lexsort((row, distance, query)).reshape(30, -1)[:, :7]
    np.testing.assert_array_equal(k_nearest(query, row, distance, 30, 7), (distance[order], row[order]))


@pytest.mark.parametrize("density", [0.3, 0.95])
@pytest.mark.parametrize("scale", ["minmax", None])
def test_bitmaps_that_share_a_product(monkeypatch, density, scale):
    whole, unshared = (
        spy(monkeypatch, f"engine.knn.screens.{name}") for name in ("_multiply_in_pairs", "ProductScreen.scores")
    )
    X, queries = np.split((np.random.default_rng(0).random((501, 1000)) < density).astype(float), [400])
    X[:, :30] = 0
    counted = slice(30 if scale else 0, None)
    everything = pairwise_distances(queries[:, counted], X[:, counted], metric="sqeuclidean")
    distances, rows = KNN(4, scale=scale).fit(X, np.zeros(400)).kneighbors(queries)
    np.testing.assert_array_equal(rows, np.argsort(everything, kind="stable")[:, :4])
    np.testing.assert_array_equal(distances, np.sqrt(np.sort(everything)[:, :4]))
    assert whole
    assert not unshared


@pytest.mark.parametrize("metric", METRICS)
def test_one_query_alone_gets_the_same_neighbours(monkeypatch, metric):
    direct = spy(monkeypatch, "engine.knn.search._nearest_to_one")
    X, y = random_table(1, 500)
    model = KNN(8, metric).fit(X[["tied", "rounded", "shop"]], y)
    alone = [model.kneighbors(X[i : i + 1]) for i in range(10)]
    np.testing.assert_array_equal(np.concatenate(alone, axis=1), model.kneighbors(X[:10]))
    assert len(direct) == (0 if metric == "cosine" else 10)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", ["minmax", "standard", None])
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "low", "high"), [(5000, 3, 0, 256), (5000, 6, 0, 2), (1200, 150, 0, 2), (300, 150, -9, 9)]
)
def test_narrowed_rows_give_what_floats_give(monkeypatch, metric, scale, n_rows, n_columns, low, high):
    X, queries = np.split(np.random.default_rng(0).integers(low, high, (n_rows + 330, n_columns)) * 1.0, [n_rows])
    X[:, 1] = 1
    odd = np.r_[queries[:20], np.full((1, n_columns), np.nan), queries[:1] + 0.5]

    def results():
        model = KNN(5, metric, scale).fit(X, np.arange(n_rows) % 2)
        found = [model.kneighbors(rows) for rows in (queries, queries[:1], queries[:9] - 7, odd)]
        among_others = model.search_among_others(np.arange(50), 5)
        return found, among_others.distances, among_others.rows, model.points_.dtype, model.to_json()

    searches = spy(monkeypatch, "engine.knn.model.nearest")
    narrow = results()
    assert {call.arguments[1].dtype.name for call in searches} == {"int32" if low else "uint8"}
    monkeypatch.setattr("engine.knn.model.narrowed", lambda rows: rows)
    np.testing.assert_equal(narrow, results())


@pytest.mark.parametrize("last", [0.5, 256, -1, 2**31, np.nan])
def test_one_late_value_is_not_lost_to_narrowing(last):
    X = np.zeros((2000, 100))
    X[-3, -1] = last
    model = KNN(1).fit(np.ones((2, 100)), [0, 1])
    assert model.points_.all()
    np.testing.assert_array_equal(model.fit(X, np.zeros(2000)).points_, X)


def test_identical_whole_rows():
    found = KNN(2).fit(np.ones((3, 2)), range(3)).kneighbors(np.ones((2, 2)))
    np.testing.assert_array_equal(found, [[[0, 0]] * 2, [[0, 1]] * 2])


def test_a_wide_sample_in_bytes_has_the_same_shares(monkeypatch):
    X, y = np.random.default_rng(0).integers(0, 256, (600, 401)), np.arange(600) % 2
    samples = spy(monkeypatch, "engine.shares.narrowed")
    narrow = KNN().fit(X, y).shares_of_training()
    assert [call.result.dtype for call in samples] == [np.uint8]
    monkeypatch.setattr("engine.shares.narrowed", lambda rows, chosen: rows[chosen])
    assert narrow == KNN().fit(X, y).shares_of_training()


def test_large_scratch_arrays_start_on_a_huge_page():
    array = scratch(1000, 333)
    assert (array.shape, array.dtype, array.ctypes.data % 2**21) == ((1000, 333), np.float32, 0)
