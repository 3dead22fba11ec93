"""Choosing a model and a threshold on Compare, and checking its figures from the downloads."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from engine import from_json
from engine.evaluation.metrics import Scores
from engine.evaluation.thresholds import LEVELS, Sweep, at_level, has_ties
from splitlab.output.spreadsheets import to_csv
from splitlab.results.comparison import Comparison
from splitlab.results.costs import with_cost
from splitlab.results.model_kinds.registry import contenders, setup_in_use, with_model_in_use
from splitlab.state.samples import sample_workspace
from splitlab.state.sharing import from_token, to_token
from splitlab.ui.session import Session
from tests.splitlab.test_figures import figures, opened, table, with_costs


def ill():
    state = with_costs()
    state.set("folds", 3)
    state.set("tree.follows_costs", True)
    return state


def compared(state):
    analysis = state.analysis()
    models = contenders(state.workspace, analysis.dataset, analysis.measure)
    setups = {model.name: model.setup for model in models}
    results = {name: analysis.validate(setup, state.workspace.folds) for name, setup in setups.items()}
    return Comparison(analysis, {model.name: model.key for model in models}, setups, results, {})


def downloaded(frame):
    return pd.read_csv(io.BytesIO(to_csv(frame)), float_precision="round_trip")


@pytest.mark.parametrize("method", ["stratified", "time"])
def test_scikit_learn_gets_the_pages_figures_from_the_downloads(method):
    state = ill()
    if method == "time":
        state.set("data.split.by", (state.analysis().dataset.numeric[0],))
        state.set("data.split.method", method)
    state.set("threshold", ("yes", 0.3))
    comparison = compared(state)
    file, (shown, _) = downloaded(comparison.out_of_fold_predictions()), table(opened(state, "compare"), "Model")
    assert (state.problem, set(file.fold), len(shown)) == (None, {1, 2, 3}, len(comparison.results))
    assert file.actual.tolist() == comparison.analysis.dataset.train.y[file.line].tolist()
    for row in shown:
        said, chance = file[f"{row['Model']}: class"], file[f"{row['Model']}: P(yes)"]
        assert row["Accuracy"] == f"{metrics.accuracy_score(file.actual, said):.1%}"
        assert row["Recall"] == f"{metrics.recall_score(file.actual, said, pos_label='yes'):.1%}"
        assert row["AUC"] == f"{metrics.roc_auc_score(file.actual == 'yes', chance):.3f}"
        cost = (metrics.confusion_matrix(file.actual, said) * [[0, 1], [20, 0]]).sum() / len(file)
        assert row["Mean cost"] == f"{cost:.3f}"
    test = downloaded(comparison.test_predictions())
    cost = (metrics.confusion_matrix(test.actual, test["C4.5: class"]) * [[0, 1], [20, 0]]).sum() / len(test)
    (on_page,) = (value for name, (value, _) in figures(opened(state, "tree")).items() if "Test mean cost" in name)
    assert on_page == f"{cost:.3f}"


@pytest.mark.parametrize(("label", "level"), [(1, 0.25), (0, 0.5), (0, 0.9)])
def test_an_adopted_threshold_gives_every_model_the_promised_predictions(label, level):
    state = ill()
    state.set("knn.k", 4)
    before = compared(state)
    state.set("threshold", (before.classes[label], level))
    after = compared(state)
    for name, setup in before.setups.items():
        promised = before.at_threshold(name, label, level) if setup else before.results[name]
        assert np.array_equal(after.results[name].probabilities, before.results[name].probabilities), name
        assert np.array_equal(after.results[name].predicted, promised.predicted), name
    assert from_json(after.analysis.tree().to_json()).threshold == pytest.approx(level if label else 1 - level)


def test_one_threshold_with_other_costs_is_another_tree():
    state, trees = ill(), []
    for costs, threshold in [((("yes", 9.0),), None), ((), ("yes", 0.1)), ((("no", 9.0),), ("yes", 0.1))]:
        state.set("costs", costs)
        state.set("threshold", threshold)
        assert state.analysis().threshold == 0.1
        trees.append(repr(state.analysis().tree().class_weight))
    assert len(set(trees)) == 3


def test_the_last_of_a_cost_and_a_threshold_decides_and_a_link_keeps_it():
    state = Session(sample_workspace("weather"))
    state.set("threshold", ("no", 0.3))
    token = to_token(state.workspace)
    assert (token[0], state.analysis(from_token(token, 9999)[0]).threshold) == ("2", 0.7)
    state.update(lambda workspace: with_cost(workspace, "yes", 3))
    assert state.analysis().threshold == 0.25
    state.set("threshold", ("a class of another target", 0.6))
    assert state.analysis().threshold == 0.25


@pytest.mark.parametrize("label", [0, 1])
def test_the_best_thresholds_are_those_of_trying_each(label):
    rng = np.random.default_rng(label)
    chance = rng.integers(0, 21, 200) / 20
    actual = (rng.random(200) < chance).astype(int)
    scores = Scores(np.array(["a", "b"]), actual, actual, np.c_[1 - chance, chance])
    sweep = Sweep.of(scores, label)
    each = {level: at_level(scores, label, level) for level in LEVELS if not has_ties(scores, label, level)}
    cost = {at: 5 * s.confusion[label, 1 - label] + s.confusion[1 - label, label] for at, s in each.items()}
    assert cost[sweep.cheapest(5, 1)] == min(cost.values())
    assert each[sweep.best_f1()].f1[label] == pytest.approx(max(s.f1[label] for s in each.values()))
    enough = {at: s.confusion[1 - label, label] for at, s in each.items() if s.recall[label] >= 0.8}
    assert enough[sweep.for_recall(0.8)] == min(enough.values())


def test_gains_and_lift_count_equally_likely_rows_evenly():
    chance, actual = np.array([0.9, 0.5, 0.5, 0.0]), np.array([1, 1, 0, 1])
    scores = Scores(np.array(["a", "b"]), actual, actual, np.c_[1 - chance, chance])
    assert np.allclose(scores.gains(1), [[0, 0.25, 0.75, 1], [0, 1 / 3, 2 / 3, 1]])
    assert scores.lift(1, np.array([0.25, 0.5, 1])) == pytest.approx([4 / 3, 1, 1])
    assert Sweep.of(scores, 1).for_recall(0.9) is None


def test_each_model_can_be_used_in_one_step():
    state = Session()
    state.set("cuts.count", 3)
    state.set("knn.k", 7)
    state.set("pins", tuple(setup for setup in compared(state).setups.values() if setup))
    state.set("cuts.count", 4)
    state.set("knn.k", 1)
    start, steps = state.workspace, len(state.past)
    for model in contenders(start, state.analysis().dataset, state.analysis().measure):
        if model.setup:
            state.workspace, state.past = start, state.past[:steps]
            state.update(lambda workspace, setup=model.setup: with_model_in_use(workspace, setup))
            assert setup_in_use(state.workspace) == model.setup
            assert state.past[steps:] in ([], [start])


def test_a_rule_sets_size_is_its_rules_and_not_its_rows():
    assert 2 <= compared(Session()).results["Rules"].size <= 6


@pytest.mark.parametrize("saved", [0.4, 7, "x", True, [1]])
def test_the_threshold_tab_adopts_what_it_shows_whatever_a_link_holds(saved):
    state = Session(sample_workspace("weather"))
    state.set("folds", 2)
    for name in ("tried threshold", "wanted recall"):
        state.choose(name, saved)
    state.choose("compare tab", "threshold")
    app = opened(state, "compare")
    next(button for button in app.button if button.label == "Adopt this threshold").click().run()
    assert state.workspace.threshold == ("no", 0.4 if saved == 0.4 else 0.5)
    assert not app.error


def test_a_threshold_that_gives_every_row_one_class_is_warned_of():
    state = Session(sample_workspace("votes"))
    state.choose("model", "rules")
    state.set("rules.max_rules", 1)
    state.set("folds", 2)
    state.choose("compare tab", "threshold")

    def warnings(page):
        return " ".join(warning.value for warning in opened(state, page).warning)

    assert "for every one of them" not in warnings("compare")
    state.choose("tried threshold", 0.999)
    assert "says “democrat” for every one of them" in warnings("compare")
    assert "every rule gives" not in warnings("rules")
    state.set("threshold", ("republican", 0.999))
    assert "every rule gives “democrat”" in warnings("rules")


def test_a_baseline_whose_auc_is_far_from_a_half_is_explained():
    app = opened(Session(sample_workspace("weather")), "compare")
    area = table(app, "Model")[0][-1]["AUC"]
    assert float(area) < 0.4
    assert any(f"gets {area} and not 0.5" in caption.value.replace("\\", "") for caption in app.caption)


def test_the_churn_sample_is_scored_with_reasons_from_the_start():
    state = Session(sample_workspace("churn"))
    state.choose("predict tab", "file")
    assert {"probability", "reason"} <= set(opened(state, "predict").dataframe[0].value)
