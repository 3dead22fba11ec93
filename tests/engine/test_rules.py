import numpy as np
import pandas as pd
import pytest

from engine import C45, RuleSet, from_json
from engine.rules import model as rules_model
from engine.rules.simplifying import DOUBT, candidate_rules
from tests.engine.hard_rows import hard_rows
from tests.tables import random_table, records, without_shares


def holds(condition, row):
    value = row[condition.column]
    if value is None:
        return False
    if condition.equals is not None or condition.among is not None:
        return value in (condition.among or [condition.equals])
    return (condition.above is None or value > condition.above) and (
        condition.up_to is None or value <= condition.up_to
    )


def covered(rule, rows):
    return np.array([all(holds(condition, row) for condition in rule) for row in rows])


def deciding(rules, X):
    return np.array([covered(rule, records(X)) for rule in [*rules, ()]]).argmax(axis=0)


def ordered_table(seed, n_rows):
    X, y = random_table(seed, n_rows)
    return X.assign(colour=pd.Categorical(X.colour, ["red", "green", "blue"], ordered=True)), y


@pytest.mark.parametrize("seed", range(8))
def test_the_first_rule_that_a_row_meets_decides_in_every_form(seed):
    X, y = (ordered_table if seed % 4 == 3 else random_table)(seed, 300)
    model = RuleSet(threshold=0.3 if seed == 5 else None, class_weight="balanced" if seed == 2 else None).fit(X, y)
    assert model.n_rules_ > 1
    counts = pd.crosstab(deciding(model.rules_, X), y).reindex(range(model.n_rules_ + 1), fill_value=0)
    assert model.counts_.tolist() == counts.to_numpy().tolist()
    rows = hard_rows(model, X.astype({"colour": "str"}))
    assert model.apply(rows).tolist() == deciding(model.rules_, rows).tolist()
    exec(model.to_python(), module := {})
    expected = model.predict(rows).tolist()
    assert list(map(module["predict"], records(rows))) == from_json(model.to_json()).predict(rows).tolist() == expected
    said = [line.split("  (")[0].split()[-1] for line in model.to_rules().splitlines()]
    assert [said[place] for place in model.apply(rows)] == expected


@pytest.mark.parametrize("seed", range(4))
def test_no_candidate_keeps_a_condition_that_it_is_as_good_without(seed):
    X, y = random_table(seed, 200)
    growth, rows = C45().grow(X, y), records(X)
    candidates = candidate_rules(C45().finish(growth).fitted(), rules_model._packed(growth))

    def rate(rule, label):
        labels = growth.training.labels[covered(rule, rows)]
        return ((labels != label).sum() + DOUBT) / (len(labels) + 2 * DOUBT)

    rates = list(map(rate, candidates.rules(), candidates.labels))
    assert len(rates) > 5 and (np.diff(rates) > -1e-9).all()
    for rule, label, own in zip(candidates.rules(), candidates.labels, rates, strict=True):
        for left_out in rule if len(rule) > 1 else ():
            if left_out.above is None or left_out.up_to is None:
                assert rate([c for c in rule if c != left_out], label) > own


def test_it_finds_the_two_rules_that_a_tree_must_repeat():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 6)), columns=list("abcdef"))
    y = X.a & X.b | X.c & X.d
    model = RuleSet().fit(X, y)
    assert model.score(X, y) == 1
    assert model.n_rules_ <= 4 < 7 <= C45().fit(X, y).n_leaves_
    assert max(map(len, model.rules_)) == 2
    assert sorted(line.split("IF ")[1][:15] for line in RuleSet(2).fit(X, y).to_rules().splitlines()[:2]) in (
        [f"{a} = 1 AND {b} = 1", f"{c} = 1 AND {d} = 1"] for a, b in ("ab", "ba") for c, d in ("cd", "dc")
    )


@pytest.mark.parametrize("seed", range(4))
def test_max_rules_caps_and_more_rules_fit_better(seed):
    X, y = random_table(seed, 600)
    models = [RuleSet(most).fit(X, y) for most in (1, 3, 8)]
    assert [model.n_rules_ for model in models][:2] == [1, 3] and models[2].n_rules_ <= 8
    assert y.value_counts(normalize=True).max() < models[0].score(X, y) < models[2].score(X, y)


@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_are_repeated_rows(seed):
    X, y = random_table(seed, 200)
    weights = np.random.default_rng(seed).integers(4, size=200)
    repeated = X.index.repeat(weights)
    assert without_shares(RuleSet().fit(X, y, weights)) == without_shares(RuleSet().fit(X.loc[repeated], y[repeated]))


def test_class_weights_bring_out_a_rare_class():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.integers(10, size=2000)})
    y = rng.random(2000) < np.where(X.x > 7, 0.25, 0.01)
    assert RuleSet().fit(X, y).to_rules().startswith("OTHERWISE False")
    weighted = RuleSet(class_weight="balanced").fit(X, y)
    assert weighted.predict(pd.DataFrame({"x": [0, 9]})).tolist() == [False, True]
    assert weighted.predict_proba(pd.DataFrame({"x": [9]}))[0, 1] == pytest.approx(y[X.x > 7].mean())


def test_a_large_table_is_sampled_but_counted_whole(monkeypatch):
    X, y = random_table(0, 900)
    whole = RuleSet().fit(X, y)
    monkeypatch.setattr(rules_model, "_MOST_ROWS", 300)
    sampled = RuleSet().fit(X, y)
    assert sampled.rules_ != whole.rules_ and sampled.counts_.sum() == 900
    assert sampled.score(X, y) > 0.7


def test_many_weights_take_few_words():
    X, y = random_table(4, 3000)
    weights = np.random.default_rng(0).lognormal(0, 2, 3000)
    rows = rules_model._packed(C45(max_depth=1).grow(X, y, weights))
    assert len(rows.everyone) < 320
    assert rows.class_counts(rows.everyone) == pytest.approx(pd.Series(weights).groupby(y).sum().to_numpy())
