import json

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from engine import C45, CART, ID3, Condition, Edit, cross_validate, from_json, prune_by_validation
from engine.evaluation.curves import FoldTrees
from engine.evaluation.validation import Folds
from engine.tree.explanation import alternatives, journey
from engine.tree.inspection import Inspector
from engine.tree.worked_solution import worked_solution
from tests.engine.slow_cart import least_cost, total_impurity
from tests.tables import random_table, records, sample


def tie_free(seed, n_rows=400):
    """Weights keep even the smallest nodes free of ties. They add up exactly, or scikit-learn splits pure nodes."""
    rng = np.random.default_rng(seed)
    X = rng.permuted(np.tile(np.arange(n_rows), (4, 1)), axis=1).T / 64
    y = np.digitize(np.sin(X[:, 0]) + X[:, 1] / 3 + rng.normal(size=n_rows) * 0.5, [0.5, 1.2, 2][: 1 + seed % 3])
    return X, y, rng.integers(1 << 15, 1 << 17, n_rows) / (1 << 16)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"max_depth": 3}, {"max_depth": 3}),
        ({"max_leaves": 9}, {"max_leaf_nodes": 9}),
        ({"ccp_alpha": 0.02}, {"ccp_alpha": 0.02}),
        ({"max_leaves": 8, "class_weight": "balanced"}, {"max_leaf_nodes": 8, "class_weight": "balanced"}),
        (
            {"min_leaf": 25, "max_depth": 3, "class_weight": {0: 0.25}},
            {"min_samples_leaf": 25, "max_depth": 3, "class_weight": {0: 0.25}},
        ),
    ],
    ids=str,
)
@pytest.mark.parametrize("seed", range(3))
def test_scikit_learns_tree(seed, ours, theirs, criterion):
    X, y, weights = tie_free(seed)
    weights = None if "class_weight" in ours else weights
    if seed == 2:
        X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    model = CART(criterion, **ours).fit(X, y, weights)
    peer = DecisionTreeClassifier(criterion=criterion, random_state=0, **theirs).fit(X, y, weights)
    assert len(set(zip(model.apply(X), peer.apply(X), strict=True))) == model.n_leaves_ == peer.get_n_leaves()
    assert model.tree_.threshold[0] == peer.tree_.threshold[0]
    assert model.predict(X).tolist() == peer.predict(X).tolist()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(3))
def test_scikit_learns_pruning_path(seed, criterion):
    X, y, weights = tie_free(seed)
    ours = CART(criterion).cost_complexity_pruning_path(X, y, weights)
    theirs = DecisionTreeClassifier(criterion=criterion, random_state=0).cost_complexity_pruning_path(X, y, weights)
    np.testing.assert_allclose([ours.ccp_alphas, ours.impurities], [theirs.ccp_alphas, theirs.impurities], atol=1e-10)
    growth = CART(criterion).grow(X, y, weights)
    assert [CART(criterion, ccp_alpha=a).finish(growth).n_leaves_ for a in theirs.ccp_alphas] == ours.n_leaves.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_every_node_has_the_best_test(seed):
    X, y = random_table(seed, 90)
    options = {"criterion": ["gini", "entropy"][seed % 4 // 2], "class_weight": {"c0": 2.5} if seed % 3 == 0 else None}
    model, rows = CART(**options).fit(X, y), np.array(records(X))
    tree, leaves = model.tree_, model.apply(X)
    assert model.score(X, y) == 1
    for node in np.flatnonzero(~tree.is_leaf):
        sides = [np.array([child in tree.ancestry(leaf) for leaf in leaves]) for child in tree.children(node)]
        cost = sum(total_impurity(y[side], model.criterion, model.class_weight or {}) for side in sides)
        here = sides[0] | sides[1]
        assert cost == pytest.approx(least_cost(list(rows[here]), list(y[here]), **options), abs=1e-8)
        assert tree.weight[node] == here.sum()


@pytest.mark.parametrize("seed", range(6))
def test_a_budget_grows_the_top_of_the_whole_tree(seed):
    X, y = random_table(seed, 600)
    whole = CART(min_leaf=3).grow(X, y)
    for size in (1, 2, 7, 20):
        model = CART(min_leaf=3, max_leaves=size)
        assert len(model.grow(X, y).tree) < len(whole.tree)
        assert model.fit(X, y).to_text() == model.clone().finish(whole).to_text()
        assert (model.n_leaves_, model.tree_.weight.min() >= 3) == (size, True)


def test_many_categories_and_classes():
    shop = np.random.default_rng(0).integers(40, size=3000)
    model = CART().fit({"shop": shop.astype(str)}, shop % 3)
    assert (model.n_leaves_, model.score({"shop": shop.astype(str)}, shop % 3)) == (3, 1)


def test_blanks_and_unseen_values_take_one_side():
    X = pd.DataFrame({"x": [1, 2, 3, 8, 9, None, None], "c": list("aaabbaa")})
    model = CART().fit(X[["x"]], list("aaabbbb"))
    assert [line.split(" THEN")[0] for line in model.to_rules().splitlines()] == [
        "IF x <= 5.5",
        "IF x > 5.5 (or missing)",
    ]
    assert [column.name for column in journey(model, X.iloc[[5]]).took_blank_side] == ["x"]
    assert CART().fit(X[["c"]], list("aaabbaa")).predict_proba({"c": [None, "new"]}).tolist() == [[1, 0]] * 2
    by_absence = from_json(CART().fit(X[["x"]], list("aaaaabb")).to_json())
    assert by_absence.to_text().startswith("x is known: a (5.0)\nx is missing: b (2.0)")
    assert by_absence.predict({"x": [1e9, None]}).tolist() == ["a", "b"]


def test_groups_and_zeros_in_words():
    model = CART().fit(*sample("weather"))
    assert model.to_text().startswith("outlook = overcast: yes (4.0)\noutlook is rainy or sunny\n")
    for model in (CART(), C45()):
        model = from_json(model.fit({"paid": [0, 0, 1, 1]}, list("aabb")).to_json())
        assert [line.split(" THEN")[0] for line in model.to_rules().splitlines()] == ["IF paid = 0", "IF paid = 1"]
    assert model.to_text().startswith("paid <= 0: a")


@pytest.mark.parametrize("model", [CART(), C45()], ids=repr)
def test_ordered_categories_split_by_their_order(model):
    levels = ["low", "mid", "high", "top"]
    X = pd.DataFrame({"risk": pd.Categorical(levels * 5, levels, ordered=True)})
    saved = from_json(model.fit(X, list("aabb") * 5).to_json())
    assert saved.to_text().startswith("risk <= mid: a (10.0)\nrisk >= high: b (10.0)")
    assert saved.predict({"risk": ["HIGH", "low"]}).tolist() == ["b", "a"]
    assert model.fit(X, list("abba") * 5).n_leaves_ == 3
    by_value = from_json(ID3().fit(X, list("abba") * 5).to_json())
    assert list(json.loads(by_value.to_nested_json())["risk"]) == levels


def test_branches_read_in_natural_order():
    sizes = ["<2", "2-9", "10-19", "100", ">100"]
    model = ID3().fit({"size": sizes}, list("ababa"))
    assert list(json.loads(model.to_nested_json())["size"]) == sizes
    assert [line.split()[3] for line in model.to_rules().splitlines()] == sizes


@pytest.mark.parametrize("model", [CART(max_leaves=6), C45(), ID3()], ids=repr)
def test_an_edit_can_group_categories(model):
    X, y = random_table(1, 300)
    model = model.clone(edits=[Edit((), "shop", group=("b", "g"))]).fit(X, y)
    below = Edit(model.path_to(2), "colour")
    model = model.clone(edits=[*model.edits, below]).fit(X, y)
    assert model.path_to(2)[0].among == ("b", "g")
    assert (model.inactive_edits_, X.columns[model.tree_.column[2]]) == ([], "colour")
    assert from_json(model.to_json()).edited_nodes() == {0, 2}
    assert json.loads(model.to_json())["version"] == 2
    assert not model.pinned().fit(X[X.shop != "g"], y[X.shop != "g"]).inactive_edits_


def test_an_edit_comes_back_with_the_groups_above_it():
    X, y = random_table(0, 300)
    whole = CART().fit(X[["shop", "colour"]], y)
    deep = whole.path_to(int(np.flatnonzero(whole.tree_.depth == 2)[0]))
    small = CART(ccp_alpha=0.5, edits=[Edit(deep), Edit((Condition("gone", "x"),))]).fit(X[["shop", "colour"]], y)
    assert (small.path_to(small.node_at(deep)), len(small.inactive_edits_)) == (deep, 1)


@pytest.mark.parametrize(
    "model",
    [CART(max_leaves=7), CART("entropy", min_leaf=9, ccp_alpha=0.03), CART(max_depth=3, class_weight="balanced")],
    ids=repr,
)
def test_it_explains_itself(model):
    X, y = random_table(1, 200)
    growth = model.grow(X, y)
    inspector = Inspector(model.finish(growth), growth.examples)
    for node in np.flatnonzero(~model.tree_.is_leaf):
        split = inspector.report(node).split
        assert (split.scored.verdict, split.scored.test) == ("chosen", model.tree_.test_at(node))
        assert split.scored.gain == pytest.approx(split.partition.decrease(model.rules().impurity.of))
    assert ("did more good elsewhere" in worked_solution(inspector)) == bool(model.max_leaves)
    for i in range(20):
        row = X.iloc[[i]]
        for other in alternatives(model, row):
            changed = model.encode(row).copy()
            changed[list(other.changes), 0] = list(other.changes.values())
            assert model.fitted().judge(changed)[0][0] == other.label != model.judge(row)[0][0]
    assert cross_validate(model, X, y, 3).accuracy > 0.4


def test_the_one_standard_error_choice():
    rng = np.random.default_rng(0)
    X = rng.random((600, 4))
    y = ((X[:, 0] > 0.5) & (X[:, 1] > 0.3)) ^ (rng.random(600) < 0.15)
    assert prune_by_validation(CART(), X, y).n_leaves_ == 3 < 50 < CART().fit(X, y).n_leaves_
    curve = FoldTrees.of(CART(), Folds.of(X, y, 5), [{"max_leaves": 6}]).curve()
    accuracy = cross_validate(CART(max_leaves=6), X, y, 5).accuracy
    assert (*curve.values, *curve.errors) == pytest.approx((accuracy, (accuracy * (1 - accuracy) / 600) ** 0.5))


def test_a_least_size_can_need_groups_that_are_no_prefix():
    model = CART(min_leaf=5).fit({"c": ["a"] * 3 + ["b"] * 10 + ["c"] * 3}, [0] * 12 + [1] * 4)
    assert model.path_to(1)[0].among == ("a", "c")
