"""Exercises that vary one thing at a time, or choose columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier

from engine import ID3, KNN
from engine.evaluation.selection import ColumnSearch
from engine.evaluation.sweeps import share_of_rows, with_noise
from engine.evaluation.validation import Folds
from engine.tree.paths import Edit
from splitlab.problems import Problem
from splitlab.results.model_kinds.registry import contenders
from splitlab.results.selection import ColumnChoice
from splitlab.results.sweeps import NOISE, SIZE, Sweep, axes
from splitlab.state.samples import sample_workspace
from splitlab.ui.actions import with_roles, with_shares
from splitlab.ui.session import Session
from tests.conftest import REFERENCE
from tests.splitlab.test_pages import started
from tests.splitlab.test_target import change, opened
from tests.tables import skip_without_reference


def monk(number):
    skip_without_reference()
    state = opened((REFERENCE / "monks" / f"monks-{number}.train").read_bytes())
    names = list(state.analysis().table.frame)
    state.set("data.target", names[0])
    change(state, with_roles, dict.fromkeys(names[1:7], "category"))
    state.open_test_file("monks.test", (REFERENCE / "monks" / f"monks-{number}.test").read_bytes())
    state.set("tree.algorithm", "ID3")
    return state.analysis()


def test_depth_on_the_third_monk_overfits():
    analysis = monk(3)
    axis = axes(analysis, analysis.setup)["tree.max_depth"]
    shallow, full = Sweep(analysis, analysis.setup, axis, axis.values("2, none"), 3, with_test=True).points()
    assert full.training.mean == 1 > shallow.training.mean
    assert shallow.test.mean == pytest.approx(420 / 432)
    assert shallow.test.mean > full.test.mean
    assert shallow.size.mean < full.size.mean
    assert full.validated.deviation > 0


def test_learning_curve_of_the_first_monk():
    analysis = monk(1)
    few, every = Sweep(analysis, analysis.setup, SIZE, (10, 100), 3).points()
    assert few.validated.mean + 0.1 < every.validated.mean
    assert every.test is None


def test_label_noise_on_the_third_monk():
    analysis = monk(3)
    clean, noisy, reversed_ = Sweep(analysis, analysis.setup, NOISE, (0, 30, 100), 1).points()
    assert clean.validated.mean == analysis.validate(analysis.setup, 10).accuracy
    assert noisy.size.mean > clean.size.mean
    assert noisy.training.mean == pytest.approx(0.7, abs=0.01)
    assert reversed_.validated.mean < 0.2


def test_noise_and_shares_are_exact_and_nested():
    y = np.repeat(["a", "b", "c"], [60, 30, 10])
    less, more = with_noise(y, 0.1) != y, with_noise(y, 0.3) != y
    assert (less.sum(), more.sum(), (less & more).sum()) == (10, 30, 10)
    assert np.unique(y[share_of_rows(y, 0.2)], return_counts=True)[1].tolist() == [12, 6, 2]
    assert set(share_of_rows(y, 0.2)) < set(share_of_rows(y, 0.5))


@pytest.mark.parametrize("text", ["nan", "101", "a", "none", "1 " * 21])
def test_bad_values_are_refused(text):
    with pytest.raises(Problem):
        NOISE.values(text)


def test_backward_selection_finds_the_first_monks_three_columns():
    analysis = monk(1)
    outcome = ColumnChoice(analysis, analysis.setup, "backward", 10).outcome()
    assert outcome.selection.columns == tuple(analysis.dataset.features[j] for j in (0, 1, 4))
    # Their 36 combinations are equally common in the test rows, and one has no training row.
    assert len(analysis.dataset.train.X[list(outcome.selection.columns)].drop_duplicates()) == 35
    assert outcome.test[0] >= 35 / 36 > outcome.test[1]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_selection_agrees_with_scikit_learn(direction):
    random = np.random.RandomState(1)
    X = pd.DataFrame(random.normal(size=(128, 6)), columns=list("abcdef"))
    y = (X.b + X.d - X.e > 0).to_numpy(int)
    found = ColumnSearch(KNN(3, scale=None), X, y, direction, folds=4).select()
    folds = PredefinedSplit(Folds.of(X, y, 4).fold)
    oracle = SequentialFeatureSelector(
        KNeighborsClassifier(3), tol=1e-9 if direction == "forward" else -1e-9, direction=direction, cv=folds
    )
    assert found.columns == tuple(oracle.fit(X, y).get_feature_names_out())


def test_on_pure_noise_only_the_honest_score_stays_at_chance():
    own, honest = [], []
    for seed in range(4):
        X = np.random.RandomState(seed).normal(size=(60, 30))
        search = ColumnSearch(KNN(3), X, np.arange(60) % 2, folds=3, max_steps=2)
        own.append(search.select().score)
        honest.append(search.honest_scores(3).chosen.accuracy)
    assert np.mean(own) > 0.64
    assert np.mean(honest) == pytest.approx(0.5, abs=0.08)


def test_an_edit_goes_with_its_column():
    X = {"coin": list("hhtthhtt"), "sky": list("srsrsrsr")}
    assert ColumnSearch(ID3(edits=(Edit((), "coin"),)), X, ["out", "in"] * 4, folds=2).select().score == 1


@pytest.mark.parametrize("method", ["grouped", "time"])
def test_every_model_and_setting_with_costs_cuts_and_validation_rows(method):
    rows = [f"{n},{n * 7 % 11},{'xyz'[n % 3]},{1 + n % 4},{'ab'[n * 7 % 11 > 4]}" for n in range(48)]
    state = opened("\n".join(["day,size,kind,count,class", *rows]).encode())
    state.set("data.target", "class")
    change(state, with_roles, {"day": "number", "count": "weight"})
    state.update(lambda workspace: with_shares(workspace, 60, 20))
    for path, value in {
        "data.split.by": ("day",),
        "data.split.method": method,
        "folds": 2,
        "costs": (("a", 4.0),),
        "cuts.columns": (("size", (4.5,)),),
        "tree.validation_pruning": "after",
        "tree.edits": (Edit((), "kind"),),
    }.items():
        state.set(path, value)
    assert state.problem is None
    analysis = state.analysis()
    for setup in filter(None, (c.setup for c in contenders(analysis.workspace, analysis.dataset, analysis.measure))):
        for axis in axes(analysis, setup).values():
            values = axis.values("")
            points = Sweep(analysis, setup, axis, (values[0], values[-1]), 1, with_test=True).points()
            assert all(0 <= point.validated.mean <= 4 for point in points)
        assert "size" in ColumnChoice(analysis, setup, "forward", 1).outcome().selection.columns


def test_a_value_and_a_set_of_columns_are_adopted_and_undone():
    state = Session(sample_workspace("iris"))
    state.set("folds", 3)
    app = started(state).switch_page("pages/compare.py")

    def press(tab, starter, label):
        state.choose("compare tab", tab)
        for wanted in (starter, label):
            for button in [button for button in app.run().button if button.label.startswith(wanted)]:
                button.click().run()

    state.choose("sweep seeds", "many")
    press("sweep", "Run the sweep", "Use 0.05")
    assert state.workspace.tree.confidence == 0.05
    press("columns", "Select columns", "Use these columns")
    assert len(state.analysis().dataset.features) < 4
    state.undo()
    state.undo()
    assert (len(state.analysis().dataset.features), state.workspace.tree.confidence) == (4, 0.25)


@pytest.mark.parametrize("method", ["stratified", "grouped"])
def test_a_selection_knows_whether_it_would_change_the_test_rows(method):
    state = Session(sample_workspace("iris"))
    state.set("data.split.method", method)
    analysis = state.analysis()
    choice, (*others, last) = ColumnChoice(analysis, analysis.setup, "forward", 1), analysis.dataset.features
    change(state, with_roles, dict.fromkeys(others, "ignored"))
    is_moved = not state.analysis().dataset.test.X.index.equals(analysis.dataset.test.X.index)
    assert choice.moves_held_out_rows((last,)) == is_moved == (method == "grouped")
    assert not choice.moves_held_out_rows((*others, last))
