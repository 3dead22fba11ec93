"""Every export is really run, and must give the engine's class."""

import json
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import pydot
import pytest

from engine import C45, ID3, Edit, Recipe, from_json
from splitlab.output.palette import class_colours
from splitlab.output.tree_picture import to_dot, to_svg
from tests.engine.hard_rows import hard_rows
from tests.tables import AWKWARD, OWN_SETS, SETS_AT_HAND, random_table, records, sample, with_j48s_answers

TABLE = 'the "rows"'


def assert_exports_agree(model, X):
    expected = model.predict(X).tolist()
    reloaded = from_json(model.to_json())
    np.testing.assert_array_equal(reloaded.predict_proba(X), model.predict_proba(X))
    assert reloaded.predict(X).tolist() == expected
    module = {}
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in records(X)] == expected

    numbered, query = X.assign(position=range(len(X))), model.to_sql(TABLE)
    with closing(sqlite3.connect(":memory:")) as sqlite, duckdb.connect() as duck:
        numbered.to_sql(TABLE, sqlite, index=False)
        duck.register(TABLE, numbered)
        for database in (sqlite, duck):
            rows = database.execute(query).fetchall()
            assert len(rows[0]) == X.shape[1] + 2
            assert [row[-1] for row in sorted(rows, key=lambda row: row[-2])] == expected


@pytest.mark.parametrize("name", SETS_AT_HAND)
def test_whole_tables(name):
    X, y, X_test, _, _ = with_j48s_answers(name)
    model = C45().fit(X, y)
    assert_exports_agree(model, pd.concat([X_test, hard_rows(model, X_test)]))


@pytest.mark.parametrize(
    "model",
    [
        C45(cuts=3),
        ID3(),
        ID3(cuts=None, max_depth=2),
        C45(threshold=0.2),
        C45(max_depth=0),
        C45(edits=[Edit((), "shop")]),
    ],
    ids=repr,
)
def test_other_models(model):
    X, y = random_table(5, 300)
    assert_exports_agree(model.fit(X, y), hard_rows(model, X))


def test_awkward_names():
    rng = np.random.default_rng(0)
    words = [*AWKWARD, "a\\", '"""', "{x}", "two\nlines", "--"]
    X = pd.DataFrame(
        {name: rng.choice(words, 400) for name in words[:3]} | {name: rng.random(400) for name in words[3:]}
    )
    y = np.array(words)[(X[words[3:]].sum(axis=1) * 2).astype(int) % len(words)]
    model = ID3(max_depth=3).fit(X, y)
    assert_exports_agree(model, hard_rows(model, X))
    assert list(json.loads(model.to_nested_json())) == [X.columns[model.tree_.column[0]]]


def test_dates_booleans_renames_and_merges():
    rng = np.random.default_rng(0)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 400), "D")
    raw = pd.DataFrame({"day": day, "paid": rng.random(400) < 0.5, "old": rng.choice(["x", "y", "z"], 400)})
    y = ((raw.day > "2024-05-01") & (raw.old == "z")).astype(int) + raw.paid
    prepared = raw.rename(columns={"old": "new"}).replace({"new": {"x": "xy", "y": "xy"}})
    for cuts in (None, 2):
        model = C45(cuts=cuts, recipes={"new": Recipe("old", {"x": "xy", "y": "xy"})}).fit(prepared, y)
        assert model.score(raw, y) == model.score(prepared, y) > 0.9
        assert "day <= 2024-0" in model.to_text()
        assert_exports_agree(model, raw.assign(day=raw.day.mask(raw.index % 7 == 0)))


def test_a_number_that_means_missing():
    X, y = random_table(1, 300)
    model = C45(recipes={"smooth": Recipe(missing=("-999",))}).fit(X, y)
    marked = X.fillna({"smooth": -999})
    assert model.predict(marked).tolist() == model.predict(X).tolist()
    assert_exports_agree(model, marked)


def test_a_tree_deeper_than_any_nesting_limit():
    x = np.arange(1100 * 30.0)
    model = C45(prune=False).fit({"x": x}, x // 30 % 2 == 0)
    assert model.depth_ > 1000
    assert_exports_agree(model, pd.DataFrame({"x": [0, 29, 30, 16_000, x[-1], np.nan]}))
    assert model.to_nested_json().count("{") == model.to_nested_json().count("}") == 2 * 1099
    assert len(model.to_rules().splitlines()) == 1100
    assert len(ElementTree.fromstring(to_svg(model, class_colours([0, 1]))).findall("{*}path")) == model.n_nodes_ - 1


@pytest.mark.parametrize("name", [*OWN_SETS, "labor", "iris", "diabetes", "glass", "ecoli", "page-blocks", "spambase"])
def test_text_is_j48s(name):
    X, y, *_, expected = with_j48s_answers(name)
    theirs = expected["tree"].splitlines()[2:]
    assert list(filter(None, C45().fit(X, y).to_text().splitlines())) == list(filter(None, theirs))


def test_rules_nested_json_and_dot():
    model = ID3().fit(*sample("weather"))
    assert (
        model.to_rules().splitlines()[0] == "IF outlook = overcast THEN yes  (support 4 rows, 28.6%; confidence 100.0%)"
    )
    assert json.loads(model.to_nested_json()) == {
        "outlook": {
            "overcast": "yes",
            "rainy": {"windy": {"false": "yes", "true": "no"}},
            "sunny": {"humidity": {"high": "no", "normal": "yes"}},
        }
    }
    awkward = ID3().fit({'a:"b\\': AWKWARD}, AWKWARD)
    graph = pydot.graph_from_dot_data(to_dot(awkward, class_colours(AWKWARD)))[0]
    assert sorted(edge.get_label() for edge in graph.get_edges()) == sorted(
        json.dumps(word, ensure_ascii=False) for word in AWKWARD
    )
