"""Pruning on validation rows, against a recursive version that takes a row at a time."""

import numpy as np
import pytest

from engine import C45, CART, ID3, CompactTree, Edit, ValidationPruning, cross_validate, from_json
from engine.tree.decisions import decisions
from engine.tree.validation_pruning import WHEN
from tests.tables import random_table

MODELS = [ID3(merge=False), ID3("error"), C45(), C45(prune=False, class_weight="balanced"), CART(), CompactTree(12)]


def tables(seed):
    X, y = random_table(seed, 260)
    return (X[:160], y[:160]), (X[160:], y[160:])


def slowly_pruned(model, X, y, weights, when):
    """The tests that stay, nested."""
    tree, values = model.tree_, model.branch_values(X)
    by_class = np.ones(len(model.classes_)) if model.class_weights_ is None else model.class_weights_
    grown = model.history_.tree

    def errors(node, rows):
        label = model.classes_[grown.probabilities[node].round(9).argmax()]
        return sum(weight for row, weight in rows if y.iloc[row] != label)

    def sent(node, rows, child):
        test, branch = tree.test_at(node), child - tree.first_child[node]
        taken = [(row, weight, test.branch(values[test.column, row])) for row, weight in rows]
        return [(row, w * grown.share[child] if to is None else w) for row, w, to in taken if to in (None, branch)]

    def visit(node, rows):
        if tree.is_leaf[node]:
            return None, errors(node, rows)
        parts = [(child, sent(node, rows, child)) for child in tree.children(node)]
        below = [visit(*part) for part in parts]
        with_split = sum(errors(*part) for part in parts) if when == "before" else sum(lost for _, lost in below)
        saved = round(errors(node, rows) - with_split, 8)
        if saved > 0 or (saved == 0 and when == "after, keeping ties"):
            return (tree.column[node], [shape for shape, _ in below]), with_split
        return None, errors(node, rows)

    prices = dict(zip(model.classes_, by_class, strict=True))
    return visit(0, [(row, weight * prices.get(y.iloc[row], 1)) for row, weight in enumerate(weights)])[0]


def shape(tree, node=0):
    return None if tree.is_leaf[node] else (tree.column[node], [shape(tree, child) for child in tree.children(node)])


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("seed", range(4))
def test_it_equals_the_slow_version(model, seed):
    training, (X, y) = tables(seed)
    y = y.mask(np.arange(len(y)) < 3, "never trained on")
    whole, weights = model.clone().fit(*training), np.arange(len(y)) % (1 + seed // 2) + 1
    for when in WHEN:
        pruned = model.clone(validation_pruning=ValidationPruning(X, y, when, weights)).fit(*training)
        assert shape(pruned.tree_) == slowly_pruned(whole, X, y, weights, when)
        assert decisions(pruned)
        if seed % 2 == 0 and model.class_weight is None:
            assert decisions(pruned)[-1].accuracy[1] == pytest.approx(pruned.score(X, y, weights))


def test_a_forced_split_stays_and_is_pruned_below_on_the_rows_that_reach_it():
    training, held = tables(0)
    model = ID3(merge=False, validation_pruning=ValidationPruning(*held)).fit(*training)
    child = max(model.tree_.children(0), key=model.tree_.weight.__getitem__)
    path = model.path_to(child)
    edited = model.clone(edits=[Edit(path, "shop")]).fit(*training)
    below = [step for step in decisions(edited) if step.path[:1] == path]
    assert edited.columns_[edited.tree_.column[edited.node_at(path)]].name == "shop"
    assert {step.path[1].column for step in below} == {"shop"}
    arrived = held[0][model.clone(max_depth=1, validation_pruning=None).fit(*training).apply(held[0]) == child]
    for step in (step for step in below if len(step.path) == 2):
        assert step.n_rows == (arrived.shop == step.path[1].equals).sum()


def test_the_rows_travel_to_each_fold_but_not_into_the_file():
    training, held = tables(2)
    model = CART(validation_pruning=ValidationPruning(*held))
    assert cross_validate(model, *training, 3).size < cross_validate(CART(), *training, 3).size / 2
    loaded = from_json(model.fit(*training).to_json())
    assert (loaded.to_text(), loaded.validation_pruning, decisions(loaded)) == (model.to_text(), None, [])


def test_bad_rows_are_named():
    training, (X, y) = tables(0)
    wrong = {"100 rows, but its y has 5": (X, y[:5]), "No validation row": (X, y + "!"), "when must": (X, y, "later")}
    for words, arguments in wrong.items():
        with pytest.raises(ValueError, match=words):
            C45(validation_pruning=ValidationPruning(*arguments)).fit(*training)
    with pytest.raises(ValueError, match="must be None or ValidationPruning"):
        C45(validation_pruning=(X, y)).fit(*training)
