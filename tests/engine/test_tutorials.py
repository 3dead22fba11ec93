"""The tutorials' figures, recomputed from their files."""

import numpy as np
import pytest

from engine import C45, ID3, KNN, best_cuts, entropy, gain_ratio, gini, information_gain, split_information
from splitlab import read_table
from splitlab.datasets.dataset import fingerprints
from splitlab.state.samples import sample_bytes
from tests.tables import sample, split_target


@pytest.fixture(scope="module")
def hotel(tutorials):
    return split_target(read_table(tutorials / "Hotel Reservations.csv").drop(columns="Booking_ID"))


@pytest.mark.parametrize(
    ("column", "points", "impurity", "ratio"),
    [
        (0, (5.4, 6.1), 0.3793, 0.4321),
        (1, (2.9, 3.3), 0.5097, 0.2418),
        (2, (1.9, 4.7), 0.0843, 0.8585),
        (3, (0.6, 1.7), 0.0735, 0.8714),
    ],
)
def test_iris_cuts(column, points, impurity, ratio):
    X, y = sample("iris")
    cuts = best_cuts(X.iloc[:, column], y)
    assert (cuts.points, round(cuts.impurity, 4)) == (points, impurity)
    assert round(gain_ratio(np.searchsorted(points, X.iloc[:, column]), y), 4) == ratio


def test_our_iris_is_the_tutorials(tutorials):
    assert (
        read_table(sample_bytes("iris")).to_numpy().tolist() == read_table(tutorials / "iris.txt").to_numpy().tolist()
    )


def test_our_iris_is_ucis_copy_and_not_scikit_learns():
    from sklearn.datasets import load_iris

    X, y = sample("iris")
    assert np.flatnonzero((X.to_numpy() != load_iris().data).any(axis=1)).tolist() == [34, 37]
    assert round(best_cuts(load_iris().data[:, 1], y).impurity, 4) == 0.5051
    assert (np.searchsorted([0.8, 1.7], X["petal width"]) == np.searchsorted([0.6, 1.7], X["petal width"])).all()


def test_merging_removes_the_branches_that_the_tutorial_complains_of():
    X, y = sample("iris")
    textbook, merged = (ID3("gain_ratio", merge=merge).fit(X, y) for merge in (False, True))
    assert merged.n_leaves_ < textbook.n_leaves_
    assert merged.predict(X).tolist() == textbook.predict(X).tolist()


@pytest.mark.parametrize(("k", "errors"), [(3, 12), (10, 20)])
def test_digits(tutorials, k, errors):
    X, y = split_target(read_table(tutorials / "digits.zip"))
    assert X.shape == (1934 + 946, 1024)
    assert (KNN(k, scale=None).fit(X[:1934], y[:1934]).predict(X[1934:]) != y[1934:]).sum() == errors


@pytest.mark.parametrize(("scale", "errors"), [("minmax", 11), (None, 29)])
def test_dating(tutorials, scale, errors):
    X, y = split_target(read_table(tutorials / "datingTestSet.txt"))
    assert (KNN(10, scale=scale).fit(X[:800], y[:800]).predict(X[800:]) != y[800:]).sum() == errors


def test_hotel_entropy_gain_and_cuts(hotel):
    X, y = hotel
    assert y.value_counts().tolist() == [24_390, 11_885]
    assert entropy(y) == pytest.approx(0.9124929479549403, abs=1e-14)
    assert information_gain(X["required_car_parking_space"], y) == pytest.approx(0.006498391479647, abs=1e-14)
    for name, points, impurity in [("lead_time", (59, 151), 0.354062), ("avg_price_per_room", (114.73, 115), 0.423804)]:
        cuts = best_cuts(X[name], y)
        assert (cuts.points, round(cuts.impurity, 6)) == (points, impurity)


def test_hotel_repeats_flatter_the_score(hotel):
    X, y = hotel
    test = X.index % 4 == 3
    right = C45().fit(X[~test], y[~test]).predict(X[test]) == y[test]
    repeat = np.isin(fingerprints(X[test]), fingerprints(X[~test]))
    assert [round(part.mean(), 3) for part in (right, right[repeat], right[~repeat])] == [0.882, 0.947, 0.847]


def test_the_weather_figures():
    X, y = sample("weather")
    found = entropy(y), gini(y), information_gain(X.outlook, y), split_information(X.outlook), gain_ratio(X.outlook, y)
    assert [round(figure, 3) for figure in found] == [0.940, 0.459, 0.247, 1.577, 0.156]
    # Quinlan (1986) works from rounded figures.
    assert [information_gain(X[name], y) for name in X] == pytest.approx([0.246, 0.029, 0.151, 0.048], abs=1e-3)
