from itertools import combinations

import numpy as np
import pytest

from engine import best_cuts, entropy, gini
from engine.cuts import SortedColumn, pairs
from engine.cuts.analysis import grid, impurity_curve, impurity_landscape, mdl_cuts
from engine.distributions import histogram, quantiles
from engine.impurity import IMPURITIES
from engine.inputs import encode_labels
from tests.spies import spy
from tests.tables import sample


def impurity_of(x, y, points, criterion):
    bins = np.searchsorted(points, x)
    return sum(np.mean(bins == b) * (gini if criterion == "gini" else entropy)(y[bins == b]) for b in set(bins))


def iris_column(name):
    X, y = sample("iris")
    return SortedColumn.of(X[name].to_numpy(), encode_labels(y)[1], 3)


@pytest.mark.parametrize("seed", range(32))
def test_as_good_as_trying_everything(seed):
    rng, n_cuts, criterion = np.random.default_rng(seed), 1 + seed % 8, ["gini", "entropy"][seed // 8 % 2]
    x, y = rng.integers(0, 11, 40), rng.integers(0, 2 + seed % 3, 40)
    found = best_cuts(x, y, n_cuts, criterion)
    least = min(impurity_of(x, y, points, criterion) for points in combinations(np.unique(x)[:-1], n_cuts))
    assert len(found.points) == n_cuts
    assert found.impurity == pytest.approx(least) == pytest.approx(impurity_of(x, y, found.points, criterion))


@pytest.mark.parametrize("seed", range(48))
def test_the_bounds_never_lose_the_optimum(monkeypatch, seed):
    rng, n_cuts, criterion = np.random.default_rng(seed), 2 + seed % 7, ["gini", "entropy"][seed % 2]
    x = rng.normal(size=1500 + 11 * seed).round(3 + seed % 4)
    y = np.digitize([0, 1, 4][seed % 3] * np.sin(3 * x) + rng.normal(size=len(x)), [-0.5, 0.5][: 1 + seed // 24])
    refined = spy(monkeypatch, "engine.cuts.bounds._refine")
    tightened = spy(monkeypatch, "engine.cuts.bounds._gini_costs")
    narrowed = spy(monkeypatch, "engine.cuts.optimal.promising_positions")
    monkeypatch.setattr("engine.cuts.optimal._FEW_POSITIONS", 100)
    monkeypatch.setattr("engine.cuts.bounds._MANY_LINKS", 0)
    monkeypatch.setattr("engine.cuts.bounds._LEAST_LINK_LIMIT", 10**9)
    if seed % 5 == 0:
        monkeypatch.setattr("engine.cuts.bounds._MAX_LINK_CELLS", 20_000)
    bounded = best_cuts(x, y, n_cuts, criterion)
    monkeypatch.setattr("engine.cuts.optimal._FEW_POSITIONS", 10**9)
    assert bounded.points == best_cuts(x, y, n_cuts, criterion).points
    [call] = narrowed
    assert bool(tightened) == (criterion == "gini")
    gave_up = refined[-1].result[1] == np.inf
    assert len(call.result) < call.arguments[0].shape[1] - 2 or (seed % 5 == 0 and gave_up)


@pytest.mark.parametrize("seed", range(24))
def test_products_and_updates_give_the_plain_search(monkeypatch, seed):
    rng, n_cuts, criterion = np.random.default_rng(seed), 2 + seed % 7, ["gini", "entropy"][seed % 2]
    x, y = rng.integers(0, [300, 10**6][seed // 12], 600), rng.integers(0, 2 + seed % 5 * 3, 600)
    if seed % 3 == 0:  # Full of ties.
        x, y = np.arange(600), np.arange(600) // 2 % (2 + seed % 5)
    weights = [None, rng.integers(1, 4, 600), np.full(600, 1.1), 10 ** rng.uniform(-4, 4, 600)][seed // 2 % 4]
    for name, value in [("optimal._FEW_POSITIONS", 10**9), ("pairs._FEW_CELLS", 10**9)]:
        monkeypatch.setattr(f"engine.cuts.{name}", value)
    plain = best_cuts(x, y, n_cuts, criterion, weights)
    for name, value in [("_FEW_CELLS", 0), ("_BLOCK_ROWS", 7), ("_BLOCK_COLUMNS", 90)]:
        monkeypatch.setattr(f"engine.cuts.pairs.{name}", value)
    ran = spy(monkeypatch, f"engine.cuts.pairs._by_{'products' if criterion == 'gini' else 'updates'}")
    assert best_cuts(x, y, n_cuts, criterion, weights).points == plain.points
    [(inner, rest)] = [call.arguments for call in ran]
    expected = np.vstack([rest[:1], np.full_like(rest[1:], np.inf)])
    pairs._plainly(inner, expected, IMPURITIES[criterion].total)
    np.testing.assert_allclose(rest, expected, rtol=0, atol=1e-13 * inner[:, -1].sum())


def test_missing_values_are_left_out():
    found = best_cuts([1, None, 2, 3, np.nan, 4], list("ababab"), 1)
    assert (found.points, found.impurity) == ((2.0,), 0)


def test_few_values_give_fewer_cuts():
    assert best_cuts([1, 1, 2], list("aab"), 3).points == (1.0,)
    assert best_cuts([5, 5], list("ab")).points == best_cuts([None, None], list("ab")).points == ()
    with pytest.raises(ValueError, match="1 to 8"):
        best_cuts([1, 2], list("ab"), 9)


def test_curve_and_landscape_show_the_same_impurities():
    column = iris_column("sepal length")
    places = grid(column, 100)
    landscape, lower = impurity_landscape(column, places, "gini"), list(places).index(5.4)
    assert np.nanmin(landscape) == pytest.approx(column.best(2).impurity)
    np.testing.assert_allclose(
        impurity_curve(column, [5.4], places, "gini")[lower + 1 :], landscape[lower + 1 :, lower]
    )


def test_mdl_finds_wekas_bins_on_iris():
    # Weka's supervised Discretize gives the midpoints 5.55 6.15, 2.95 3.35, 2.45 4.75 and 0.8 1.75.
    found = [mdl_cuts(iris_column(name)) for name in sample("iris")[0]]
    assert found == [[5.5, 6.1], [2.9, 3.3], [1.9, 4.7], [0.6, 1.7]]


def test_summaries_keep_every_row():
    column = iris_column("petal length")
    assert histogram(column)[1].sum(axis=1).tolist() == [50, 50, 50]
    assert quantiles(column, 0, 200).tolist() == sorted(sample("iris")[0]["petal length"][:50])
