"""Validation rows: how they are set aside, and that every score beside a control is theirs."""

import pytest

from engine import C45, CART, ValidationPruning
from splitlab.results.searches import tuning_search
from splitlab.results.sizes import size_curve
from splitlab.state.lessons import lesson_workspace
from splitlab.state.samples import sample_workspace
from splitlab.ui.actions import with_shares, with_validation_pruning, with_validation_rows
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started, tour


def penguins(method="stratified"):
    state = Session(sample_workspace("penguins"))
    state.set("data.split.method", method)
    return state


def lines(state):
    dataset = state.analysis().dataset
    return [rows.X.index.tolist() for rows in (dataset.train, dataset.validation, dataset.test)]


@pytest.mark.parametrize("method", ["stratified", "grouped", "time", "first", "last", "all"])
def test_they_come_out_of_the_training_rows(method):
    state = penguins(method)
    before, none, test_before = lines(state)
    state.update(with_validation_rows)
    train, validation, test = lines(state)
    assert (sorted(train + validation), none, test) == (before, [], test_before)
    assert len(validation) / len(before) == pytest.approx(1 / 3, abs=0.01)
    if method in ("time", "first", "last"):
        assert max(validation) < min(train) if method == "last" else max(train) < min(validation)


def test_scores_curves_and_k_go_by_them():
    state = penguins()
    state.update(lambda workspace: with_validation_pruning(workspace, "after"))
    analysis = state.analysis()
    train, held = analysis.dataset.train, analysis.dataset.validation
    pruning = ValidationPruning(held.X, held.y)

    def score(model):
        return pytest.approx(model.fit(train.X, train.y).score(held.X, held.y))

    assert analysis.quick_score(analysis.setup) == score(C45(validation_pruning=pruning))
    assert analysis.pruning_curve()[0].validated == score(C45(prune=False, validation_pruning=pruning))
    assert tuning_search(analysis).accuracy_by_k()[6] == score(analysis.knn().clone(k=7))
    for when, option in (("after", pruning), ("none", None)):
        state.set("tree.algorithm", "CART")
        state.set("tree.validation_pruning", when)
        curve = size_curve(state.analysis(), state.analysis().setup).values
        assert curve[[1, 19]].tolist() == [score(CART(max_leaves=n, validation_pruning=option)) for n in (2, 20)]


def test_one_undo_takes_back_pruning_and_its_rows_and_no_rows_means_no_pruning():
    state = penguins()
    before = state.workspace
    state.update(lambda workspace: with_validation_pruning(workspace, "before"))
    state.undo()
    assert state.workspace == before
    state.redo()
    state.update(lambda workspace: with_shares(workspace, 75, 0))
    assert state.workspace == before
    state.set("data.split.validation_percent", 80)
    assert ("none for training" in state.problem, state.workspace) == (True, before)


@pytest.mark.parametrize("method", ["time", "all"])
def test_every_tab_runs(method):
    state = penguins(method)
    state.update(lambda workspace: with_validation_pruning(workspace, "after"))
    tour(state)


def test_a_lesson_can_be_closed_and_goes_with_undo():
    state = Session()
    state.restore(lesson_workspace("cuts"), {})
    app = started(state).switch_page("pages/tree.py").run()
    assert len(app.info) == 1
    next(button for button in app.button if button.label == "Close").click().run()
    assert (len(app.info), state.workspace.tree.c45_on_cuts) == (0, True)
    state.undo()
    assert state.workspace.view.lesson == "cuts"
    state.undo()
    assert (state.workspace.view.lesson, state.workspace.tree.c45_on_cuts) == (None, False)


def test_the_newer_lessons_say_what_happens():
    state = Session(lesson_workspace("rare"))
    plain = state.analysis().tree_scores()[0]
    for path, value in (("class_weight", "balanced"), ("max_leaves", 8)):
        state.set(f"tree.{path}", value)
    even = state.analysis().tree_scores()[0]
    assert (round(plain.support[0] / plain.n_rows, 2), plain.accuracy < 0.89) == (0.86, True)
    assert plain.recall[1] < 0.35 < 0.7 < even.recall[1]
    assert even.precision[1] < plain.precision[1]
    state = Session(lesson_workspace("validation"))
    grown = state.analysis().tree().n_leaves_
    state.set("tree.validation_pruning", "after")
    assert state.analysis().tree().n_leaves_ < grown / 2
