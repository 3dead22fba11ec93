"""A column in the role of weight, against the engine called by hand."""

from pathlib import Path

import numpy as np
import pytest

from engine import C45, best_cuts, from_json
from engine.evaluation.splits import stratified_folds
from splitlab.cli import main
from splitlab.results.costs import with_cost
from splitlab.results.profile import Profile
from splitlab.state.workspace import Rename
from splitlab.ui.actions import with_roles
from tests.splitlab.test_guessing import made_up
from tests.splitlab.test_target import by_link, change, opened

TABLE = made_up("x z:t3 count:n9 other:n4 class:t2", 120)
CSV = TABLE.to_csv(index=False).encode()


def weighed(algorithm="C4.5"):
    state = opened(CSV)
    change(state, with_roles, {"other": "weight"})
    change(state, with_roles, {"count": "weight"})
    state.set("tree.algorithm", algorithm)
    return state


@pytest.mark.parametrize("algorithm", ["C4.5", "CART", "Compact"])
def test_weights_reach_the_tree_and_each_fold(algorithm):
    state = weighed(algorithm)
    analysis = by_link(state.workspace, state.files)
    train, tree = analysis.dataset.train, analysis.tree()
    X, y, counts = train.X, train.y, TABLE["count"].to_numpy()[train.X.index - 2]
    assert (list(X), counts.min()) == (["x", "z"], 1)
    assert tree.to_text() == tree.clone().fit(X, y, counts).to_text() != tree.clone().fit(X, y).to_text()
    fold, expected = stratified_folds(train.labels, 10, 0, None), np.empty(len(y), object)
    for held in (fold == number for number in range(10)):
        expected[held] = tree.clone().fit(X[~held], y[~held], counts[~held]).predict(X[held])
    scores = analysis.tree_validation(analysis.setup)
    assert scores.classes[scores.predicted].tolist() == expected.tolist()
    assert Profile(analysis).cuts("x").points == best_cuts(X["x"], y, 2, sample_weight=counts).points


def test_a_test_file_needs_no_weights_and_words_are_no_weights():
    state = weighed()
    state.open_test_file("test.csv", TABLE[["x", "z", "class"]].head(7).to_csv(index=False).encode())
    assert (state.problem, len(state.analysis().dataset.test)) == (None, 7)
    assert state.analysis().tree_scores()[0].n_rows == 7
    assert "each of its rows counts once" in state.analysis().dataset.notes[-1]
    state.open_test_file("counted.csv", TABLE.head(7).to_csv(index=False).encode())
    assert state.analysis().tree_scores()[0].n_rows == TABLE["count"].head(7).sum()
    change(state, with_roles, {"z": "weight"})
    assert "needs a number of at least 0" in state.problem


@pytest.mark.parametrize("header", ["count", "cases"])
def test_a_renamed_weight_is_found_in_a_test_file_by_either_name(header):
    state = opened(CSV)
    state.set("data.steps", (Rename("count", "cases"),))
    change(state, with_roles, {"cases": "weight"})
    state.open_test_file("test.csv", TABLE.head(7).rename(columns={"count": header}).to_csv(index=False).encode())
    assert state.analysis().dataset.test.weights.tolist() == TABLE["count"].head(7).tolist()


@pytest.mark.parametrize("method", ["stratified", "grouped", "time"])
@pytest.mark.parametrize("when", ["none", "before", "after"])
def test_the_slider_scores_the_fitted_tree_on_weighed_validation_rows_with_costs(method, when):
    state = weighed("CART")
    state.set("data.split.method", method)
    state.set("data.split.validation_percent", 25)
    state.set("tree.validation_pruning", when)
    state.update(lambda workspace: with_cost(workspace, TABLE["class"][0], 3))
    analysis = state.analysis()
    held, scores = analysis.dataset.validation, analysis.tree_validation(analysis.setup)
    predicted = analysis.tree().predict(held.X)
    assert scores.classes[scores.predicted].tolist() == predicted.tolist()
    cost = np.average((predicted != held.y) * np.where(held.y == TABLE["class"][0], 3, 1), weights=held.weights)
    assert [analysis.measure.of(scores), analysis.quick_score(analysis.setup)] == pytest.approx([cost, cost])


def test_an_arff_file_brings_its_weights():
    dataset = opened((Path(__file__).parents[1] / "files" / "loose.arff").read_bytes()).analysis().dataset
    assert dataset.train.weights.tolist() == [1, 1, 2, 1]
    assert dataset.weight_column not in dataset.features


def test_the_command_line_weighs_rows(tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(CSV)
    assert not main(["train", str(path), "--weight", "count", "-o", str(model := tmp_path / "model.json")])
    expected = C45().fit(TABLE[["x", "z", "other"]], TABLE["class"], TABLE["count"])
    assert from_json(model.read_text()).to_text() == expected.to_text()
