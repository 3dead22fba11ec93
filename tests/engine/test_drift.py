import json
import pickle

import numpy as np
import pandas as pd
import pytest

from engine import C45, ID3, KNN, RuleSet, cross_validate, from_json, shares
from engine.drift import find_drift
from tests.tables import without_shares


def table(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=n),
            "flag": (rng.random(n) < 0.03).astype(int),
            "turn": np.arange(n) % 4,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(300, size=n)), "D"),
            "town": [f"t{i}" for i in rng.zipf(1.5, n) % 200],
            "gappy": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
        }
    )
    return X, rng.choice(["a", "b"], n)


@pytest.mark.parametrize("n", [12, 150, 12_000])
def test_a_random_sample_is_not_flagged(n):
    for seed in range(4):
        X, y = table(seed, n)
        trained = np.random.default_rng(seed).permutation(n) < 0.7 * n
        model = C45(max_depth=1).fit(X[trained], y[trained])
        assert find_drift(model, X[~trained]) == []
        for size in (1, 2, 5, 20, 100, 1000, 60_000):
            assert find_drift(model, X.sample(min(size, n), random_state=seed)) == []
            assert find_drift(model, X[trained].sample(size, replace=True, random_state=seed)) == []


@pytest.mark.parametrize("model", [C45(max_depth=1), ID3(cuts=2, max_depth=1), KNN(), RuleSet(2)], ids=repr)
def test_each_kind_of_drift_is_named_with_its_figures(model):
    (X, y), new = table(0, 1000), table(1, 400)[0]
    new["size"] *= 3
    new.loc[:99, "town"], new.loc[:199, "gappy"] = "Atlantis", np.nan
    found = {(drift.column, drift.kind): drift for drift in find_drift(from_json(model.fit(X, y).to_json()), new)}
    assert set(found) == {("size", "shifted"), ("town", "new"), ("gappy", "blanks")}
    assert "Atlantis" in found["town", "new"].text
    assert found["gappy", "blanks"].now == pytest.approx(new.gappy.isna().mean())
    shifted = found["size", "shifted"]
    edge = float(shifted.text.split("above ")[1].split(",")[0])
    assert [shifted.before, shifted.now] == pytest.approx([(X["size"] > edge).mean(), (new["size"] > edge).mean()])


def test_no_value_of_a_row_is_kept():
    X, y = table(0, 60)
    model = C45(max_depth=0).fit(X[["size"]], y)
    edges = json.loads(model.to_json())["shares"][0]["edges"]
    assert not set(edges) & set(X["size"])
    assert np.histogram(X["size"], [0, *edges, np.inf])[0].min() >= 5
    assert X["size"].max().tobytes() not in pickle.dumps(C45(max_depth=0).fit(X[["size"]], y)._training)


def test_validation_works_out_no_shares(monkeypatch):
    monkeypatch.setattr(shares, "_summarise", pytest.fail)
    assert len(cross_validate(C45(max_depth=1), *table(0, 60), 3).actual) == 60


def test_a_file_without_shares_cannot_be_checked():
    X, y = table(0, 60)
    assert find_drift(from_json(without_shares(C45().fit(X, y))), X) is None
