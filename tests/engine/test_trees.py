import numpy as np
import pandas as pd
import pytest

from engine import C45, ID3, NotFittedError, gain_ratio, information_gain
from tests.engine.slow_c45 import SlowC45
from tests.spies import spy
from tests.tables import J48_SETS, OWN_SETS, SETS_AT_HAND, random_table, records, sample, with_j48s_answers


@pytest.mark.parametrize("name", OWN_SETS + J48_SETS)
def test_same_tree_as_j48(name):
    X, y, X_test, _, expected = with_j48s_answers(name)
    tree = C45().fit(X, y)
    theirs = np.array(expected["probabilities"])[:, [expected["classes"].index(c) for c in tree.classes_]]
    assert (tree.n_leaves_, tree.n_nodes_) == (expected["leaves"], expected["nodes"])
    np.testing.assert_allclose(tree.predict_proba(X_test), theirs, atol=1e-5, rtol=0)


@pytest.mark.parametrize("name", SETS_AT_HAND)
def test_row_order_and_units_change_no_prediction(name):
    X, y, X_test, _, _ = with_j48s_answers(name)
    order = np.random.default_rng(0).permutation(len(y))

    def shrunk(frame):
        return frame.apply(lambda column: column * 2.0**-30 if column.dtype.kind in "if" else column)

    changed = C45().fit(shrunk(X).iloc[order], y.iloc[order]).predict(shrunk(X_test))
    assert changed.tolist() == C45().fit(X, y).predict(X_test).tolist()


@pytest.mark.parametrize(
    "name",
    [
        "sample-penguins",
        "sample-votes",
        *(f"seeded-{seed}" for seed in (0, 1, 3, 5, 11, 15)),
        "labor",
        "hepatitis",
        "breast-cancer",
        "heart-h",
        "glass",
    ],
)
def test_the_oracle_agrees_with_j48(name):
    X, y, X_test, _, expected = with_j48s_answers(name)
    slow = SlowC45(records(X), list(y))
    theirs = np.array(expected["probabilities"])[:, [expected["classes"].index(c) for c in slow.classes]]
    assert len(slow.root.leaves()) == expected["leaves"]
    np.testing.assert_allclose([slow.probabilities(row) for row in records(X_test)], theirs, atol=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_same_tree_as_the_oracle(seed):
    options = [
        {},
        {"prune": False},
        {"subtree_raising": False},
        {"min_leaf": 1},
        {"confidence": 0.05},
        {"min_leaf": 5},
        {},
    ][seed % 7]
    X, y = random_table(seed, 40 + 9 * seed)
    queries = random_table(seed + 100, missing=0.2)[0].replace({"shop": {"c": "unseen"}})
    fast, slow = C45(**options).fit(X, y), SlowC45(records(X), list(y), **options)
    assert fast.n_leaves_ == len(slow.root.leaves())
    np.testing.assert_allclose(
        fast.predict_proba(queries), [slow.probabilities(r) for r in records(queries)], atol=1e-9
    )


@pytest.mark.parametrize("seed", [3, 4])
def test_batches_and_threads_do_not_change_the_tree(monkeypatch, seed):
    X, y = random_table(seed, 3000)
    parted = spy(monkeypatch, "engine.tree.counting._in_parts")
    counted = spy(monkeypatch, "engine.tree.counting._count_all")
    pools = spy(monkeypatch, "engine.arrays.ThreadPoolExecutor")
    monkeypatch.setattr("engine.arrays.THREADS", 2)
    whole = C45().fit(X, y)
    n_batches = len(counted)
    assert not parted
    assert not pools
    for name, value in [
        ("counting._SMALL_LEVEL_CELLS", 0),
        ("counting._BATCH_ROWS", 200),
        ("counting._BATCH_CELLS", 300),
        ("growing._THREADED_CELLS", 0),
    ]:
        monkeypatch.setattr(f"engine.tree.{name}", value)
    batched = C45().fit(X, y)
    assert parted
    assert pools
    assert len(counted) - n_batches > 5 * n_batches
    assert batched.n_leaves_ == whole.n_leaves_ > 50
    np.testing.assert_allclose(batched.predict_proba(X), whole.predict_proba(X), atol=1e-9)


def test_id3_on_the_weather():
    assert ID3().fit(*sample("weather")).to_text().splitlines()[:7] == [
        "outlook = overcast: yes (4.0)",
        "outlook = rainy",
        "|   windy = false: yes (3.0)",
        "|   windy = true: no (2.0)",
        "outlook = sunny",
        "|   humidity = high: no (3.0)",
        "|   humidity = normal: yes (2.0)",
    ]


@pytest.mark.parametrize(("criterion", "measure"), [("gain", information_gain), ("gain_ratio", gain_ratio)])
@pytest.mark.parametrize("seed", range(6))
def test_id3_root_has_the_best_score(criterion, measure, seed):
    X, y = random_table(seed)
    X = X.drop(columns="smooth")
    tree = ID3(criterion, cuts=None, merge=False).fit(X, y)
    assert X.columns[tree.tree_.column[0]] == max(X, key=lambda name: measure(X[name], y))


def test_id3_stops_at_the_gain_threshold_and_the_depth():
    X, y = sample("weather")
    assert [ID3(min_gain=gain).fit(X, y).n_leaves_ for gain in (0.24, 0.25)] == [5, 1]
    # The root's Gini decrease is 0.116.
    assert [ID3("gini", min_gain=gain).fit(X, y).n_leaves_ for gain in (0.11, 0.12)] == [5, 1]
    assert ID3(max_depth=1).fit(X, y).n_leaves_ == 3


def test_cuts_option():
    X, y = sample("iris")
    tree = C45(cuts={"petal width": [1.0, 0.123], "petal length": 1}).fit(X, y)
    assert [column.cuts for column in tree.columns_] == [None, None, (1.9,), (0.123, 1.0)]
    assert ID3(cuts={"petal width": None}).fit(X, y).columns_[0].cuts == (5.4, 6.1)
    with pytest.raises(ValueError, match="petal colour"):
        C45(cuts={"petal colour": 2}).fit(X, y)


def test_every_form_of_input_gives_one_tree():
    X, y = random_table(1)
    expected = C45().fit(X, y).predict_proba(X)
    cells = X.astype(object).where(X.notna(), None)
    for form in (
        cells.to_dict("list"),
        cells.to_numpy(),
        cells.to_numpy().tolist(),
        X.convert_dtypes(),
        X.astype({"shop": "category"}),
    ):
        np.testing.assert_allclose(C45().fit(form, list(y)).predict_proba(form), expected)
    np.testing.assert_allclose(C45().fit(X, y).predict_proba(X.iloc[:, ::-1].assign(extra=1)), expected)


@pytest.mark.parametrize("labels", [[10, 2], [True, False], [0.5, 1.5], ["b", "a"]])
def test_predictions_keep_the_labels_type(labels):
    predicted = C45().fit([[1], [2], [8], [9]], np.repeat(labels, 2)).predict([[1], [9]]).tolist()
    assert predicted == labels
    assert type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize("model", [C45(), ID3(), ID3(cuts=None)], ids=repr)
def test_useless_columns_make_a_leaf(model):
    X = pd.DataFrame({"constant": 1, "blank": np.nan, "word": "x", "none": None}, index=range(6))
    assert model.fit(X, list("aaaabb")).n_leaves_ == 1
    assert model.predict(X).tolist() == ["a"] * 6
    assert model.predict(X.iloc[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: C45().fit([[1], [2]], ["a"]), "2 rows"),
        (lambda: C45().fit([[1], [2]], ["a", None]), "no label"),
        (lambda: C45().fit([[1], [np.inf]], ["a", "b"]), "infinity"),
        (lambda: C45().fit([1, 2], ["a", "b"]), "rows and columns"),
        (lambda: C45(confidence=0.9).fit([[1]], ["a"]), "confidence"),
        (lambda: ID3("entropy").fit([[1]], ["a"]), "criterion"),
        (lambda: C45().fit({"a": [1, 2]}, [0, 1]).predict({"b": [1]}), "lack: 'a'"),
        (lambda: C45().fit({"a": [1, 2]}, [0, 1]).predict({"a": ["two"]}), "needs a number"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_tree_past_the_size_limit_is_refused():
    with pytest.raises(ValueError, match="more than 142 nodes, which is the limit with 3 classes. Limit its depth"):
        ID3(cuts=None, max_cells=1000).fit(*sample("iris"))


def test_unfitted():
    with pytest.raises(NotFittedError):
        C45().predict([[1]])


@pytest.mark.parametrize("seed", range(4))
def test_merging_repeated_rows_does_not_change_the_tree(monkeypatch, seed):
    X, y = random_table(seed, 400)
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, 400, 4000)
    X, y = X.iloc[rows], y.iloc[np.where(rng.random(4000) < 0.05, rows[::-1], rows)]
    # So many columns overflow one key.
    X = pd.concat([X.add_suffix(str(copy)) for copy in range(4)], axis=1)
    assert len(C45().grow(X, y).examples.merged) == len(X)
    apart = C45().fit(X, y)
    monkeypatch.setattr("engine.tree.ranking._LEAST_ROWS_TO_MERGE", 0)
    growth = C45().grow(X, y)
    assert len(growth.examples.merged) == len(X.assign(label=y.to_numpy()).drop_duplicates()) < 1000
    merged = C45().finish(growth)
    assert merged.n_leaves_ == apart.n_leaves_ > 50
    np.testing.assert_allclose(merged.tree_.counts, apart.tree_.counts, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_columns_counted_side_by_side_give_the_same_tree(monkeypatch, seed):
    X, y = random_table(seed, 1500)
    side_by_side = spy(monkeypatch, "engine.tree.counting._NarrowBundle.keys")
    apart = C45().fit(X, y)
    assert not side_by_side
    monkeypatch.setattr("engine.tree.counting._LEAST_BUNDLE_COLUMNS", 1)
    monkeypatch.setattr("engine.tree.counting._CACHED_KEYS", 64)
    monkeypatch.setattr("engine.tree.counting._MOST_COUNTS", 4000)
    assert C45().fit(X, y).to_text() == apart.to_text()
    assert max(len(call.result) for call in side_by_side) > 1
