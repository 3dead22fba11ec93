"""The leaves slider, the offers of a more useful tree, costs that shape it, and the headline."""

import numpy as np
import pandas as pd
import pytest

import engine.tree.compact
from splitlab.output.headline import score_figures
from splitlab.output.summaries import decision_rule
from splitlab.results import sizes
from splitlab.results.costs import with_cost
from splitlab.state.samples import sample_workspace
from splitlab.state.sharing import from_token, to_token
from splitlab.state.workspace import with_value
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started
from tests.splitlab.test_workspace import counting


def uploaded(rate, noise=0.0, n_rows=2000):
    """The class depends on x alone. With a small `rate`, it is nowhere in the majority."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 9, (n_rows, 6)), columns=list("xabcde")).map("v{}".format)
    sick = rng.random(n_rows) < np.where(X.x < "v2", rate, noise)
    state = Session()
    state.open_file("t.csv", X.assign(label=np.where(sick, "ill", "well")).to_csv(index=False).encode())
    return state


def tree_page(state):
    return started(state).switch_page("pages/tree.py").run()


@pytest.mark.parametrize("method", ["stratified", "all"])
def test_moving_the_slider_searches_nothing(monkeypatch, method):
    state = Session(with_value(sample_workspace("penguins"), "data.split.method", method))
    state.set("tree.algorithm", "Compact")
    state.set("folds", 3)
    app = tree_page(state)
    searches = counting(monkeypatch, engine.tree.compact, "search")
    for size in (1, 3, 32):
        state.set("tree.max_leaves", size)
        assert not app.run().exception
    assert not searches


@pytest.mark.parametrize("algorithm", ["CART", "Compact"])
def test_the_curve_is_what_separate_fits_score(algorithm):
    state = Session(with_value(sample_workspace("penguins"), "folds", 3))
    state.set("tree.algorithm", algorithm)
    for size in (2, 5):
        state.set("tree.max_leaves", size)
        analysis = state.analysis()
        curve, train = sizes.size_curve(analysis, analysis.setup), analysis.dataset.train
        assert curve.values[size - 1] == analysis.validate(analysis.setup, 3).accuracy
        assert analysis.tree().to_text() == analysis.tree().clone().fit(train.X, train.y).to_text()


def test_a_large_tree_that_is_no_better_gives_way_in_one_click():
    state = uploaded(0.8, 0.25)
    state.set("tree.prune", False)
    app = tree_page(state)
    (line,) = (text.value for text in app.markdown if "no better" in text.value)
    before = state.analysis().measure.show(state.analysis().quick_score(state.analysis().setup))
    next(button for button in app.button if button.label == "Use the tree of 2 leaves").click().run()
    after = state.analysis().measure.show(state.analysis().quick_score(state.analysis().setup))
    assert (line.endswith(f"{before} against {after}."), state.analysis().tree().n_leaves_) == (True, 2)


def test_a_single_leaf_on_a_rare_class_says_so_and_offers_weights():
    state = uploaded(0.25)
    app, analysis = tree_page(state), state.analysis()
    ((name, value, remark),) = score_figures(analysis, *analysis.tree_scores(), "")
    assert (name, value.startswith("0 of "), "majority class 9" in remark) == ("Test rows: ill found", True, True)
    assert any("single leaf" in text.value and "finds none" in text.value for text in app.markdown)
    next(button for button in app.button if button.label == "Use a weighted tree").click().run()
    analysis = state.analysis()
    _, found, remark = score_figures(analysis, *analysis.tree_scores(), "")[1]
    assert (int(found.split()[0]) > 15, "AUC 0.8" in remark or "AUC 0.9" in remark) == (True, True)
    assert analysis.tree().tree_.weight[0] == len(analysis.dataset.train)


def test_new_costs_shape_the_tree_and_saved_ones_keep_theirs():
    state = uploaded(0.25)
    saved = with_value(state.workspace, "costs", (("ill", 9.0),))
    new, adjusted = with_cost(state.workspace, "ill", 9.0), with_cost(saved, "ill", 8.0)
    trees = [state.analysis(workspace).tree() for workspace in (saved, adjusted, new)]
    assert [tree.n_leaves_ > 1 for tree in trees] == [False, False, True]
    rows = state.analysis().dataset.test.X
    assert (trees[2].predict(rows) == "ill").tolist() == (trees[2].predict_proba(rows)[:, 0] >= 0.1).tolist()
    assert from_token(to_token(new), 8000)[0] == new


def test_thresholds_speak_of_the_class_of_interest():
    state = uploaded(0.25)
    assert decision_rule(state.analysis().dataset.classes, 0.9, state.analysis().interest) == "ill from 0.100"
    state.set("interest", "well")
    assert decision_rule(state.analysis().dataset.classes, 0.9, state.analysis().interest) == "well above 0.900"


def test_the_score_without_repeats_is_shown_only_where_it_differs():
    analysis = Session().analysis()
    assert [name for name, *_ in score_figures(analysis, *analysis.tree_scores(), "")] == ["Test accuracy"]
