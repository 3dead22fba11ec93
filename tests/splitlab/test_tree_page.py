"""What the Tree page says with a chosen class, costs, edits and a loaded model."""

import numpy as np
import pandas as pd
import pytest

from engine import CART
from engine.evaluation.metrics import Scores
from splitlab.output.headline import score_figures
from splitlab.output.tree_picture import interest_of
from splitlab.results import sizes
from splitlab.results.analysis import Analysis
from splitlab.results.costs import with_cost
from splitlab.state.samples import sample_workspace
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started
from tests.splitlab.test_sizes import tree_page, uploaded


def headline(state):
    analysis = state.analysis()
    return score_figures(analysis, *analysis.tree_scores(), "")


def words(app):
    return " ".join([*(e.value for e in [*app.markdown, *app.caption]), *(e.proto.body for e in app.get("html"))])


def test_interest_in_the_common_class_does_not_hide_that_the_rare_one_is_missed():
    state = uploaded(0.25)
    state.set("interest", "well")
    ((name, value, _),) = headline(state)
    assert (name, value[:5]) == ("Test rows: ill found", "0 of ")


def test_a_missed_class_heads_the_page_even_if_it_is_not_rare():
    state = uploaded(0.3, 0.3)
    state.set("tree.algorithm", "CART")
    state.set("tree.max_leaves", 1)
    assert sizes.rare_class(state.analysis()) is None
    assert [name for name, *_ in headline(state)] == ["Test rows: ill found"]


def test_a_chosen_class_gets_its_figure_among_even_classes():
    state = Session()
    name = str(state.analysis().dataset.classes[1])
    state.set("interest", name)
    assert headline(state)[1][0] == f"{name} found"


def test_recall_is_all_only_if_every_row_is_found():
    state = uploaded(0.25)
    state.set("interest", "well")
    analysis = state.analysis()
    scores, rows = analysis.tree_scores()
    predicted = scores.actual.copy()
    predicted[np.argmax(predicted == 1)] = 0
    one_missed = Scores(scores.classes, scores.actual, predicted, scores.probabilities)
    assert score_figures(analysis, one_missed, rows, "")[1][2].startswith("recall 99.8%")


def test_the_score_without_repeats_has_a_baseline_of_its_own():
    rows = [f"{i},a" for i in range(100)] + [f"{i}.5,b" for i in range(0, 100, 2)] + ["-1,b"] * 150
    state = Session()
    state.open_file("t.csv", "\n".join(["x,label", *rows]).encode())
    test = state.analysis().dataset.test
    new = test.y[(test.X.x != -1).to_numpy()]
    assert headline(state)[-1][2] == f"{len(new)} rows; majority class {np.mean(new == 'b'):.1%}"


def test_costs_are_named_and_thresholds_speak_of_the_class_of_interest():
    state = uploaded(0.25)
    state.update(lambda workspace: with_cost(workspace, "ill", 9.0))
    said = words(tree_page(state))
    assert "Test mean cost (a missed “ill” costs 9, “well” 1)" in said
    assert "Validation cost: mean cost" in said
    assert "ill needs at least 10.0%" in words(started(state).switch_page("pages/predict.py").run())


@pytest.mark.parametrize(("present", "claim"), [(0.91, "are not clearly better"), (0.9, "do no better")])
def test_a_large_tree_that_leads_is_not_said_to_do_no_better(monkeypatch, present, claim):
    state = uploaded(0.8, 0.25)
    state.set("tree.prune", False)
    monkeypatch.setattr(sizes, "small_tree", lambda _: sizes.SmallTree(4, 0.9, present, is_as_good=True))
    assert f"leaves {claim} than 4" in words(tree_page(state))


def test_one_leaf_that_was_asked_for_gets_no_warning():
    state = Session(sample_workspace("iris"))
    state.set("tree.algorithm", "CART")
    state.set("tree.max_leaves", 1)
    assert not tree_page(state).warning


def test_a_loaded_tree_has_its_own_rarer_class(monkeypatch):
    model = CART().fit(pd.DataFrame({"x": range(6)}), ["ill"] * 4 + ["well"] * 2)
    monkeypatch.setattr(Analysis, "loaded_model", lambda _: model)
    analysis = uploaded(0.25).analysis()
    assert [interest_of(analysis, tree) for tree in (analysis.tree(), model)] == ["ill", "well"]
