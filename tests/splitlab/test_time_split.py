"""With a split by time, no model is ever scored on a row that is earlier than one it learnt from."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

from engine import C45, KNN, cross_validate
from engine.evaluation.measure import ACCURACY
from engine.evaluation.splits import forward_folds
from splitlab.datasets.timeline import likely_time
from splitlab.output.report import to_report
from splitlab.output.summaries import verdict
from splitlab.results.searches import Search
from splitlab.state.sharing import from_token, to_token
from splitlab.state.workspace import Rename, Split
from splitlab.ui.actions import with_roles, with_step
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started, tour
from tests.tables import random_table


def dated():
    X, y = random_table(5, 240)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(90, size=240), "D")
    state = Session()
    state.open_file("dated.csv", X.assign(day=days, **{"class": y}).to_csv(index=False).encode())
    return state


def test_folds_are_those_of_scikit_learn():
    X, y = random_table(0, 120)
    times = np.random.default_rng(0).permutation(120)
    result, order = cross_validate(C45(), X, y, 5, times=times), np.argsort(times)
    assert len(result.rows) == 100
    for fold, (train, test) in enumerate(reversed(list(TimeSeriesSplit(5).split(order)))):
        train, test = np.sort(order[train]), np.sort(order[test])
        assert result.rows[result.fold == fold].tolist() == test.tolist()
        expected = C45().fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
        assert result.classes[result.predicted[result.fold == fold]].tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_equal_times_share_a_fold_and_no_fold_is_empty(seed):
    rng = np.random.default_rng(seed)
    times = np.r_[0:6, rng.choice(6, 50, p=rng.dirichlet([0.3] * 6))]
    for folds in range(1, 6):
        fold = forward_folds(times, folds)[np.argsort(times)]
        assert set(fold) == set(range(folds + 1)) and (np.diff(fold) <= 0).all()
        assert len(set(zip(np.sort(times), fold, strict=True))) == 6


def test_the_suggested_split_tests_on_later_rows_on_every_page():
    state = dated()
    assert "later rows" in to_report(state.analysis())
    next(button for button in started(state).button if button.label == "Split by time").click().run()
    state.update(lambda _: with_step(state.analysis(), Rename("day", "when")))
    assert from_token(to_token(state.workspace), 10_000)[0].data.split == Split("time", by=("when",))
    analysis = state.analysis()
    train, test = analysis.dataset.train, analysis.dataset.test
    assert train.X.when.max() < test.X.when.min() and abs(len(test) - 60) < 4
    assert f"tested from when {test.X.when.min():%Y-%m-%d}" in analysis.dataset.split_text
    assert "later rows" not in to_report(analysis).split("Cautions")[1]
    validated = analysis.tree_validation(analysis.setup)
    assert train.X.when.iloc[validated.rows].min() > train.X.when.min()
    search = Search(analysis, analysis.workspace.knn, "training")
    earlier = train.take(train.X.when < search.rows().X.when.min())
    assert len(earlier) + len(search.rows()) == len(train)
    assert search.scores().accuracy == KNN(3).fit(earlier.X, earlier.y).score(search.rows().X, search.rows().y)
    tour(state)


def test_the_last_rows_can_train():
    state = dated()
    state.set("data.split", Split("last", 80))
    dataset = state.analysis().dataset
    assert (len(dataset.train), dataset.test.X.index.max() < dataset.train.X.index.min()) == (192, True)


def test_which_columns_look_like_time():
    frame = pd.DataFrame({name: [1, 2] for name in ("year_built", "arrival_year", "arrival_month", "arrival_date")})
    frame["date_of_birth"] = pd.to_datetime(["1980-01-01", "1990-01-01"])
    assert likely_time(frame, "") == ("arrival_year", "arrival_month", "arrival_date")
    assert likely_time(frame.drop(columns="arrival_month"), "") == ()
    assert likely_time(frame.assign(sold=frame.date_of_birth), "") == ("sold",)


def test_the_time_cannot_be_taken_away_from_its_split():
    state = dated()
    state.set("data.split", Split("time", by=("tied",)))
    before = state.workspace
    state.update(lambda _: with_roles(state.analysis(), {"tied": "category"}))
    assert (state.workspace, "Change the split first" in state.problem) == (before, True)


def test_one_period_allows_no_test_of_a_difference():
    X, y = random_table(0, 60)
    results = (cross_validate(model, X, y, 1, times=np.arange(60)) for model in (C45(), KNN()))
    assert "too few" in verdict(("a", "b"), *results, ACCURACY)
