"""Ordered categories and grouped edits, through the dashboard's actions and pages."""

import numpy as np
import pandas as pd
import pytest

from engine import Edit
from engine.tree.node_tests import ANY_VALUE
from splitlab.output.edits import edit_text
from splitlab.results.at_node import reaching
from splitlab.results.below import gain_below
from splitlab.results.profile import Profile
from splitlab.state.workspace import Merge, Rename
from splitlab.ui.actions import with_edit, with_order, with_step, without_step
from splitlab.ui.charts.columns import category_bars, violins
from splitlab.ui.session import Session
from tests.splitlab.test_random_sessions import app_of, shown

SIZES = ("low", "mid", "high", "top")
ALGORITHMS = ["C4.5", "ID3", "CART", "Compact"]


def frame():
    rng = np.random.default_rng(0)
    size, x = rng.integers(4, size=300), rng.random(300).round(2)
    return pd.DataFrame(
        {
            "size": np.array(SIZES)[size],
            "age": rng.choice(["<5", "5-9", "10-14"], 300),
            "x": np.where(rng.random(300) < 0.2, np.nan, x),
            "class": np.where((size > 1) & (x > 0.3) & (rng.random(300) < 0.6), "c10", "c2"),
        }
    )


def opened(algorithm="CART"):
    state = Session()
    state.open_file("t.csv", frame().to_csv(index=False).encode())
    state.set("tree.algorithm", algorithm)
    return state


def do(state, action, *arguments):
    state.update(lambda _: action(state.analysis(), *arguments))
    assert state.problem is None


def order(state, name="size"):
    return next(column for column in state.analysis().tree().columns_ if column.name == name).recipe.order


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def test_an_order_follows_renames_and_merges_and_their_removal():
    state = opened()
    do(state, with_order, "size", SIZES[:3])
    do(state, with_step, Rename("size", "s"))
    assert order(state, "s") == SIZES
    do(state, with_step, Merge("s", ("mid", "high"), "both"))
    assert order(state, "s") == ("low", "both", "top")
    do(state, with_order, "s", ("top", "both", "low"))
    for index in (1, 0):
        state.update(lambda workspace, index=index: without_step(workspace, index))
    assert order(state) == ("top", "mid", "high", "low")
    do(state, with_order, "size", ())
    assert order(state) == ()


def test_parquet_brings_its_order():
    state, table = Session(), frame().astype({"size": pd.CategoricalDtype(SIZES, ordered=True), "age": "category"})
    state.open_file("t.parquet", table.to_parquet())
    assert (order(state), order(state, "age")) == (SIZES, ())


def test_charts_are_in_order_with_the_right_counts():
    state = opened()
    do(state, with_order, "size", SIZES)
    profile = Profile(state.analysis())
    for name, expected in (("size", SIZES), ("age", ("<5", "5-9", "10-14"))):
        counts = pd.crosstab(profile.train.y, profile.train.X[name]).loc[["c2", "c10"], list(expected)]
        assert [list(bar.y) for bar in category_bars(profile, name).data] == counts.to_numpy().tolist()
    assert [(violin.x0, violin.name) for violin in violins(profile, "x").data] == [(0, "c2"), (1, "c10")]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_grouped_edit_and_one_below_it_outlive_changes_to_their_column(algorithm):
    state = opened(algorithm)
    state.update(lambda workspace: with_edit(workspace, Edit((), "size", group=("low", "top"))))
    tree = state.analysis().tree()
    assert edit_text(tree, tree.edits[0]) == "By hand: a split on size is low or top at the root."
    state.update(lambda workspace: with_edit(workspace, Edit(tree.path_to(2), "age", group=("<5",))))
    sides = sorted(tree.tree_.weight[1:3])
    for action, *arguments in [
        (with_step, Rename("size", "s")),
        (with_order, "s", SIZES[::-1]),
        (with_step, Merge("s", ("low", "top"), "ends")),
        (lambda analysis: without_step(analysis.workspace, 1),),
        (with_order, "s", ()),
    ]:
        do(state, action, *arguments)
        tree = state.analysis().tree()
        assert (sorted(tree.tree_.weight[1:3]), tree.inactive_edits_) == (sides, [])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_nodes_rows_add_up_to_its_counts(algorithm):
    state = opened(algorithm)
    state.set("tree.class_weight", "balanced")
    analysis = state.analysis()
    train, tree = analysis.dataset.train, analysis.tree().tree_
    for node in range(len(tree)):
        flow = reaching(analysis, "training", node)
        assert np.bincount(train.labels[flow.rows], flow.weights, 2) == pytest.approx(tree.counts[node])


def test_the_gain_below_is_the_impurity_that_the_leaves_remove():
    analysis = opened("Compact").analysis()
    model, train = analysis.tree(), analysis.dataset.train

    def gini(labels):
        return 1 - (labels.value_counts(normalize=True) ** 2).sum()

    left = train.y.groupby(model.apply(train.X)).transform(lambda labels: [gini(labels)] * len(labels)).mean()
    assert gain_below(model, 0) == pytest.approx((model.n_leaves_ - 2, gini(train.y) - left))


def test_the_controls_for_orders_groups_and_blanks():
    state = opened()
    state.choose("data tab", "columns")
    shown(app := app_of(state), "data")
    app.multiselect[0].set_value(list(SIZES))
    press(app, "Use this order")
    assert order(state) == SIZES

    state.choose("node tab", "steer")
    shown(app, "tree")
    next(box for box in app.selectbox if box.label == "Split on").set_value("age").run()
    app.multiselect[0].set_value(["5-9"])
    press(app, "Force this split")
    assert state.workspace.tree.edits == (Edit((), "age", group=("5-9",)),)
    next(box for box in app.selectbox if box.label == "Split on").set_value("x").run()
    next(box for box in app.checkbox if "known" in box.label).check().run()
    press(app, "Force this split")
    assert state.workspace.tree.edits == (Edit((), "x", ANY_VALUE),)
    assert state.analysis().tree().tree_.weight[2] == state.analysis().dataset.train.X["x"].isna().sum()


def test_why_shows_what_a_test_makes_possible_below():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 400))
    hint = np.where(rng.random(400) < 0.65, a ^ b, 1 - (a ^ b))
    state = Session()
    state.open_file("t.csv", pd.DataFrame({"a": a, "b": b, "hint": hint, "class": a ^ b}).to_csv(index=False).encode())
    state.set("tree.algorithm", "Compact")
    state.set("tree.max_leaves", 4)
    shown(app := app_of(state), "tree")
    assert any("for hint = 0. With the 2 tests below it, that becomes 0.500" in text.value for text in app.caption)


def test_a_row_is_told_of_its_blank_side_and_of_weights():
    state = opened()
    state.set("tree.class_weight", "balanced")
    state.set("tree.max_leaves", 2)
    state.choose("row", {"size": "top"})
    do(state, with_order, "size", SIZES)
    state.choose("predict tab", "row")
    shown(app := app_of(state), "predict")
    assert any("c10 wins with the smaller share" in text.value for text in app.info)
    assert not any("learnt for blanks" in text.value for text in app.info)
    state.choose("row", {"size": "never seen"})
    shown(app, "predict")
    assert any("learnt for blanks" in text.value for text in app.info)
