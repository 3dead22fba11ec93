"""Worked solutions against the figures of published exercises, and against the grower."""

import numpy as np
import pandas as pd
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, Edit
from engine.knn.worked_solution import knn_working
from engine.tree.inspection import Inspector
from engine.tree.worked_solution import tree_working, worked_solution
from engine.tree.worked_splits import WorkedNode
from engine.working.document import Equation, Table
from splitlab.state.samples import sample_workspace
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started
from tests.tables import random_table, sample

INCOME = pd.DataFrame({"income": [125, 100, 70, 120, 95, 60, 220, 85, 75, 90]})
DEFAULTED = ["no", "no", "no", "no", "yes", "no", "no", "yes", "no", "yes"]


def inspect(model, X, y, weights=None):
    growth = model.grow(X, y, weights)
    return Inspector(model.finish(growth), growth.examples)


def column(blocks, name):
    table = next(block for block in blocks if isinstance(block, Table) and name in block.header)
    return [getattr(cell, "value", cell) for cell in (row[table.header.index(name)] for row in table.rows)]


def results(blocks, label):
    return [block.result.value for block in blocks if isinstance(block, Equation) and block.label == label]


def test_every_threshold_of_tans_annual_income():
    blocks = tree_working(inspect(CART(), INCOME, DEFAULTED)).blocks
    assert column(blocks, "Threshold") == [65, 72.5, 80, 87.5, 92.5, 97.5, 110, 122.5, 172.5]
    assert column(blocks, "<= yes") == [0, 0, 0, 1, 2, 3, 3, 3, 3]
    published = [0.400, 0.375, 0.343, 0.417, 0.400, 0.300, 0.343, 0.375, 0.400]
    assert column(blocks, "Gini after") == pytest.approx(published, abs=5e-4)


def test_the_gain_of_every_column_of_quinlans_weather():
    inspector = inspect(ID3(), *sample("weather"))
    blocks = tree_working(inspector, most_nodes=1).blocks
    assert results(blocks, "Gain") == pytest.approx([0.247, 0.152, 0.048, 0.029], abs=5e-4)
    assert results(blocks, "Split information") == pytest.approx([1.577, 1, 0.985, 1.557], abs=5e-4)
    assert "7/14 × 0.985 + 7/14 × 0.592" in worked_solution(inspector)


def test_the_errors_of_every_column_of_wittens_weather():
    blocks = tree_working(inspect(ID3("error"), *sample("weather")), most_nodes=1).blocks
    assert results(blocks, "Error after the split") == pytest.approx([4 / 14, 4 / 14, 5 / 14, 5 / 14])


def test_every_threshold_of_wittens_temperature():
    X = pd.DataFrame({"temperature": [64, 65, 68, 69, 70, 71, 72, 72, 75, 75, 80, 81, 83, 85]})
    blocks = tree_working(inspect(C45(), X, list("ynyyynnyyynyyn"))).blocks
    after = dict(zip(column(blocks, "Threshold"), column(blocks, "Entropy after"), strict=True))
    assert (len(after), round(after[71], 3)) == (11, 0.939)
    verdicts = [row[3] for row in blocks[-1].rows]
    assert [i for i, verdict in enumerate(verdicts) if verdict == "not allowed"] == [0, 10]


def test_the_neighbours_of_islrs_six_points():
    X = [[0, 3, 0], [2, 0, 0], [0, 1, 3], [0, 1, 2], [-1, 0, 1], [1, 1, 1]]
    for k, expected in ((1, "green"), (3, "red")):
        model = KNN(k, scale=None).fit(X, ["red", "red", "red", "green", "green", "red"])
        blocks = knn_working(model, [[0, 0, 0]]).blocks
        assert column(blocks, "Distance") == pytest.approx(np.sqrt([9, 4, 10, 5, 2, 3]))
        assert (column(blocks, "Rank"), column(blocks, "Prediction")) == ([5, 3, 6, 4, 1, 2], [expected])


@pytest.mark.parametrize(
    "model",
    [
        C45(),
        C45(class_weight="balanced", edits=[Edit((), "smooth", 0.3)]),
        CART(min_leaf=5, class_weight="balanced"),
        CART(max_depth=3),
        CompactTree(5),
        ID3("error", max_depth=2),
    ],
    ids=repr,
)
@pytest.mark.parametrize("seed", range(4))
def test_every_candidates_working_ends_in_the_growers_numbers(model, seed):
    weights = np.random.default_rng(seed).integers(0, 4, 90) if seed > 1 else None
    inspector = inspect(model, *random_table(seed, 90), weights)
    for node in np.flatnonzero(~inspector.model.tree_.is_leaf):
        worked = WorkedNode(inspector, node)
        for candidate in worked.report.candidates:
            split = worked.split(candidate) if candidate.possible else None
            assert split is None or split.figures[0].value == pytest.approx(candidate.gain, abs=1e-9)
            if not (blocks := worked.thresholds(candidate, split)):
                continue
            allowed = [row for row in blocks[-1].rows if "not allowed" not in row]
            assert bool(allowed) == candidate.possible
            if candidate.possible and candidate is not worked.report.candidates[0]:
                (best,) = [row for row in allowed if "best" in row][:1]
                assert best[best.index("best") - 1].value == pytest.approx(candidate.gain + candidate.penalty, abs=1e-6)
                assert not candidate.penalty or len(allowed) == candidate.n_positions


def test_any_row_of_a_long_list_can_be_explained_and_worked_out():
    state = Session()
    state.open_table(sample_workspace("churn"))
    app = started(state).switch_page("pages/neighbours.py").run()
    tabs = {label: (group, key) for group, (labels, _) in state.tab_places.items() for key, label in labels.items()}
    state.choose(*tabs["Explain a row"])
    stretches = app.run().selectbox(key="view.which rows")
    stretches.select(stretches.options[-1]).run()
    last = state.analysis().dataset.test.X.index.max()
    assert app.selectbox(key="view.which row").options[-1].startswith(f"Line {last}:")
    app.toggle(key="view.worked knn row").set_value(True).run()
    assert any("4. Vote" in element.proto.body for element in app.get("html"))


def test_a_tied_vote_and_a_threshold_are_explained():
    X, y = [[0], [3], [9]], ["b", "a", "a"]
    tied = knn_working(KNN(2).fit(X, y), [[1]]).blocks
    assert (column(tied, "Votes"), column(tied, "Prediction")) == ([1, 1], ["b"])
    assert "The vote is a tie. It goes to the tied class with the nearest member." in tied
    priced = knn_working(KNN(3, threshold=0.3).fit(X, y), [[9]]).blocks
    assert (column(priced, "Votes"), column(priced, "Prediction")) == ([2, 1], ["b"])
    assert "b wins if its share is above 30.0%." in priced


def test_a_typed_row_is_worked_out_on_predict():
    state = Session()
    state.choose("model", "knn")
    app = started(state).switch_page("pages/predict.py").run()
    (toggle,) = [toggle for toggle in app.toggle if toggle.label == "Work it out step by step"]
    toggle.set_value(True).run()
    assert any("4. Vote" in element.proto.body for element in app.get("html"))
