from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from engine import CART, CompactTree, Edit, from_json
from engine.tree import lookahead
from engine.tree.inspection import Inspector
from engine.tree.worked_solution import worked_solution
from tests.tables import random_table, sample, split_target


def lured(seed=0):
    """The class is a XOR b, which greedy growth cannot see for two columns that help a little."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(2, size=(2, 400))
    y = a ^ b
    return pd.DataFrame({"u": y ^ (rng.random(400) < 0.35), "v": y ^ (rng.random(400) < 0.4), "a": a, "b": b}), y


def test_it_sees_past_the_greedy_choice_and_says_so():
    X, y = lured()
    growth = CompactTree(4).grow(X, y)
    model = CompactTree(4).finish(growth)
    assert model.score(X, y) == 1 > 0.8 > CART(max_leaves=4).fit(X, y).score(X, y)
    report = Inspector(model, growth.examples).report(0)
    assert [c.verdict for c in report.candidates[:2]] == ["chosen for what it makes possible below", "best on its own"]
    assert (report.candidates[1].column.name, "up to 4 leaves" in report.story[0]) == ("u", True)
    assert CompactTree(30).finish(growth).n_leaves_ == 4


@pytest.mark.parametrize("seed", [26, 27, 30])
def test_the_reason_given_for_a_split_is_true(seed):
    growth = CompactTree(8).grow(*random_table(seed, 60))
    model = CompactTree(8).finish(growth)
    inspector, tree = Inspector(model, growth.examples), model.tree_
    for node in np.flatnonzero(~tree.is_leaf):
        chosen, *rivals = inspector.report(node).candidates
        assert (chosen.verdict != "chosen") == any(c.possible and c.gain > chosen.gain + 1e-6 for c in rivals)
        assert "below" not in chosen.verdict or not tree.is_leaf[tree.children(node)].all()


def fewest_errors(X, y, n_leaves):
    """Over every tree on these columns of zeros and ones."""
    least = len(y) - np.bincount(y, minlength=1).max()
    for j, n_left in product(range(X.shape[1]), range(1, n_leaves)):
        if 0 < (left := X[:, j] == 0).sum() < len(y):
            both = fewest_errors(X[left], y[left], n_left) + fewest_errors(X[~left], y[~left], n_leaves - n_left)
            least = min(least, both)
    return least


@pytest.mark.parametrize("seed", range(5))
def test_a_full_beam_finds_the_optimal_tree_of_every_size(monkeypatch, seed):
    for name, value in [("_BEAMS", [(4, 4, 4, 4)]), ("_GINI_SHARE", 0), ("_NOISE_SHARE", 0), ("_LEAST_DROP_SHARE", 0)]:
        monkeypatch.setattr(lookahead, name, value)
    rng = np.random.default_rng(seed)
    X = rng.integers(2, size=(300, 4))
    y = np.where(rng.random(300) < 0.2, 0, rng.integers(3, size=16)[X @ [1, 2, 4, 8]])
    growth = CompactTree().grow(X, y)
    for size in range(1, 6):
        model = CompactTree(size).finish(growth)
        assert (model.n_leaves_ <= size, (model.predict(X) != y).sum()) == (True, fewest_errors(X, y, size))


@pytest.mark.parametrize("seed", range(4))
def test_one_search_gives_what_separate_fits_give(seed):
    X, y = random_table(seed, 500)
    growth = CompactTree().grow(X, y)
    for size in (1, 3, 32):
        model = CompactTree(size).fit(X.iloc[::-1], y.iloc[::-1])
        assert from_json(model.to_json()).to_text() == CompactTree(size).finish(growth).to_text()
        leaves = model.tree_.is_leaf
        assert (
            np.bincount(model.apply(X), minlength=len(leaves))[leaves].tolist() == model.tree_.weight[leaves].tolist()
        )
    assert "Leaf" in worked_solution(Inspector(CompactTree(6).finish(growth), growth.examples))


def test_a_large_table_is_searched_on_a_sample_and_counted_whole(monkeypatch):
    monkeypatch.setattr(lookahead, "_MOST_CELLS", 0)
    monkeypatch.setattr(lookahead, "_LEAST_ROWS", 100)
    X, y = lured()
    growth = CompactTree(4).grow(X, y)
    assert growth.solutions.levels[0].losses[0] < 60
    assert (growth.tree.weight[0], CompactTree(4).finish(growth).score(X, y)) == (400, 1)


def test_edits_stay_within_the_budget():
    model = CompactTree(5, edits=[Edit((), "sepal width", 3.0)]).fit(*sample("iris"))
    assert (model.to_text().startswith("sepal width <= 3\n"), model.n_leaves_) == (True, 5)


def test_the_scale_of_fractional_weights_does_not_matter():
    X, y = random_table(0, 300)
    weights = np.random.default_rng(0).random(300)
    assert len({tuple(CompactTree().fit(X, y, weights * scale).predict(X)) for scale in (2.0**-9, 2.0**-20)}) == 1


@pytest.mark.parametrize("model", [CART(max_leaves=8, class_weight="balanced"), CompactTree(8, "balanced")], ids=repr)
@pytest.mark.parametrize(("name", "least"), [("caravan", 0.71), ("default", 0.92)])
def test_rare_classes_are_ranked_well(reference, model, name, least):
    table = pd.read_csv(reference / "rare-class" / f"{name}.csv")
    train, test = (split_target(table[(table.index % 4 == 3) == held_out]) for held_out in (False, True))
    assert roc_auc_score(test[1], model.fit(*train).predict_proba(test[0])[:, 1]) > least


def test_it_searches_below_an_edit_too():
    X, y = lured()
    assert CompactTree(4, edits=[Edit((), "a", 0.5)]).fit(X, y).score(X, y) == 1
    one_sided = CompactTree(5, edits=[Edit((), "u", 7.0)]).fit(X, y)
    assert (one_sided.tree_.weight[2], one_sided.score(X, y)) == (0, 1)
