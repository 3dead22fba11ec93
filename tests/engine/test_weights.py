import json

import numpy as np
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, Edit, Majority, best_cuts, cross_validate, from_json
from engine.evaluation.measure import Measure
from engine.evaluation.metrics import evaluate
from engine.evaluation.thresholds import Sweep, at_level
from engine.tree.explanation import journey
from tests.tables import random_table

MODELS = [
    CompactTree(),
    C45(),
    C45(cuts=2),
    ID3(),
    CART(),
    CART(min_leaf=6, ccp_alpha=0.005),
    C45(edits=[Edit((), "tied", 2.0)]),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_are_repeated_rows(model, seed):
    X, y = random_table(seed, 200)
    weights = np.random.default_rng(seed).integers(0, 4, 200)
    rows = np.arange(200).repeat(weights)
    weighted, repeated = model.clone().fit(X, y, weights), model.clone().fit(X.iloc[rows], y.iloc[rows])
    assert weighted.to_rules() == repeated.to_rules()
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)
    assert (
        best_cuts(X.smooth, y, 3, sample_weight=weights).points
        == best_cuts(X.smooth.iloc[rows], y.iloc[rows], 3).points
    )


def test_weights_survive_the_merging_of_repeats(monkeypatch):
    X, y = random_table(0, 50)
    rows, weights = np.arange(1000) % 50, np.random.default_rng(0).integers(1, 4, 1000)
    apart = C45().fit(X.iloc[rows], y.iloc[rows], weights).to_text()
    monkeypatch.setattr("engine.tree.ranking._LEAST_ROWS_TO_MERGE", 0)
    growth = C45().grow(X.iloc[rows], y.iloc[rows], weights)
    assert (len(growth.examples.merged), C45().finish(growth).to_text()) == (50, apart)


@pytest.mark.parametrize("model", [C45(), ID3(), CART(max_leaves=8)], ids=repr)
def test_a_class_weight_shapes_the_tree_but_nodes_keep_real_rows(model):
    X, y = random_table(0, 400)
    costly, heavy = model.clone(class_weight={"c1": 5}).fit(X, y), model.clone().fit(X, y, np.where(y == "c1", 5, 1))
    assert costly.predict(X).tolist() == heavy.predict(X).tolist() != model.clone().fit(X, y).predict(X).tolist()
    np.testing.assert_allclose(costly.tree_.counts * [1, 5], heavy.tree_.counts)
    saved = from_json(costly.to_json())
    exec(saved.to_python(), module := {})
    assert list(map(module["predict"], X.to_dict("records"))) == saved.predict(X).tolist() == heavy.predict(X).tolist()
    # The threshold of the same costs is not applied on top.
    assert costly.clone(threshold=1 / 6).fit(X, y).predict(X).tolist() == costly.predict(X).tolist()


def test_only_a_file_with_weights_needs_the_new_format():
    X, y = random_table(1)
    assert [json.loads(C45(class_weight=w).fit(X, y).to_json())["version"] for w in (None, "balanced")] == [1, 2]


@pytest.mark.parametrize(
    ("options", "weights", "message"),
    [
        ({}, [1, 2], "one number for each"),
        ({}, [1, -1, 1], "not negative"),
        ({}, [0, 0, 0], "non-zero"),
        ({"class_weight": "even"}, None, "balanced"),
        ({"class_weight": {"a": 0}}, None, "positive"),
        ({"class_weight": {"A": 2}}, None, "the classes are"),
    ],
)
def test_bad_weights(options, weights, message):
    with pytest.raises(ValueError, match=message):
        CART(**options).fit([[1], [2], [3]], list("aab"), weights)


def test_apply_gives_the_leaf_with_most_of_a_row():
    X, y = random_table(1)
    model = C45().fit(X, y)
    leaves = model.apply(X)
    assert leaves.tolist() == [next(iter(journey(model, X.iloc[[i]]).leaves)) for i in range(len(X))]


@pytest.mark.parametrize("labels", [[0.0, 1.0], [False, True]])
def test_class_weights_are_saved_under_any_type_of_label(labels):
    model = from_json(CART(max_depth=0, class_weight={0: 1, 1: 5}).fit([[0]] * 3, [labels[0], *labels]).to_json())
    assert model.predict([[0]]).tolist() == labels[1:]


@pytest.mark.parametrize("model", [C45(), CART(min_leaf=5)], ids=repr)
def test_weights_that_add_up_to_one_still_count_rows(model):
    X, y = random_table(0, 256)
    assert model.clone().fit(X, y, np.full(256, 1 / 256)).to_text() == model.clone().fit(X, y).to_text()


def test_a_fold_may_lack_a_weighted_class():
    X, y = np.arange(20)[:, None], [0] * 10 + [1] * 9 + [2]
    assert cross_validate(CART(class_weight={2: 5}), X, y, 2).accuracy > 0.8
    with pytest.raises(ValueError, match="the classes are"):
        cross_validate(CART(class_weight={3: 5}), X, y, 2)


def test_scores_of_weighted_rows_equal_those_of_the_rows_written_out():
    X, y = random_table(0, 90)
    y, counts = y.where(y == "c0", "c1"), np.arange(90) % 4 + 1
    model, copies = C45().fit(X[:50], y[:50]), np.arange(90).repeat(counts)
    costs = Measure((("c0", 3.0),))

    def figures(scores):
        sweep = Sweep.of(scores, 1)
        curves = (*scores.gains(1), sweep.found, sweep.missed, sweep.false_alarms, at_level(scores, 1, 0.2).confusion)
        single = [scores.kappa, scores.roc_area(1), scores.n_mistakes, costs.of(scores), costs.standard_error(scores)]
        return np.concatenate([scores.confusion.ravel(), scores.interval, single, *map(np.ravel, curves)])

    weighted, written_out = evaluate(model, X, y, weights=counts), evaluate(model, X.iloc[copies], y.iloc[copies])
    np.testing.assert_allclose(figures(weighted), figures(written_out))
    for model in (KNN(), Majority()):
        assert cross_validate(model, X, y, 3, sample_weight=counts).n_rows == counts.sum()
