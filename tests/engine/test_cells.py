"""A cell means the same in every type that can hold it."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

from engine import C45, KNN, Edit, Recipe, cross_validate, from_json
from engine.cells import find_columns, number_readings, read_date, read_number
from engine.encoding import Column
from engine.floats import widened
from splitlab.reading import numbers
from tests.tables import sample


@pytest.mark.parametrize(
    ("value", "comma", "number"),
    [
        (" $75,912", False, 75912),
        ("1.500", False, 1.5),
        ("1.500", True, 1500),
        ("2,7", False, 2.7),
        ("2.7", True, 2.7),
        ("(3)", False, -3),
        ("12 %", False, 12),
        ("N/A", False, None),
        (1.5, True, 1.5),
        (Decimal("0.70"), False, 0.7),
        (np.timedelta64(5, "m"), False, 300),
        (np.True_, False, 1),
        (np.float32(0.7), False, 0.7),
        (datetime.timedelta(minutes=2), False, 120),
    ],
)
def test_numbers(value, comma, number):
    assert read_number(value, comma) == number


def test_the_readers_quick_path_equals_the_plain_one():
    rng = np.random.default_rng(0)
    pieces = ["1", "12", "500", "007", ".", ",", ".", ",", "-", "e", "$", " ", "inf", "x", "("]
    texts = ["".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(5000)]
    quick = numbers._readings(pa.array(texts)).T
    np.testing.assert_array_equal(quick, np.array(list(map(number_readings, texts)), float))
    assert (quick[:, 0] > quick[:, 1]).any()


@pytest.mark.parametrize(
    "text", ["03/11/2024", "03/11/2024 00:00", "2024-11-03", "2024/11/3 0:00", "2024-11-03T01:00+01:00"]
)
def test_dates(text):
    assert read_date(text, "%d/%m/%Y %H:%M") == pd.Timestamp("2024-11-03").timestamp()


@pytest.mark.parametrize(
    ("categories", "value", "meant"),
    [
        (("Biscoe", "Dream"), " biscoe ", "Biscoe"),
        (("FALSE", "TRUE"), True, "TRUE"),
        (("FALSE", "TRUE"), 0, "FALSE"),
        (("no", "yes"), np.True_, "yes"),
        (("007", "010"), 7.0, "007"),
        (("AA", "Aa"), "aa", None),
        (("E", "N", "S"), "false", None),
        (("-9007199254740992",), "-9007199254740993", None),
        (("$5", "$6"), "5%", None),
        (("?", "a"), "?", "?"),
        (("9007199254740992", "9007199254740993"), 2**53 + 1, "9007199254740993"),
    ],
)
def test_categories(categories, value, meant):
    code = Column("c", "category", categories).read(value)
    assert (None if np.isnan(code) else categories[code]) == meant


def test_names_match_exactly_before_they_match_loosely():
    assert find_columns([("a",), ("A",), ("new", "old name"), ("z",)], ["A", " a", "\ufeffOld  Name"]) == [
        1,
        0,
        2,
        None,
    ]


def test_a_float32_is_its_shortest_decimal():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(size=50_000) * 10.0 ** rng.integers(-20, 20, 50_000), rng.random(999).round(2)]
    values = np.r_[values, 0, np.nan, np.inf, 10.0 ** np.arange(-15, 9)].astype(np.float32)
    np.testing.assert_array_equal(widened(values), values.astype(str).astype(float))


@pytest.mark.parametrize(
    "narrowed",
    [
        lambda X: X.astype(np.float32),
        lambda X: X.astype({"petal width": np.float32}),
        lambda X: X.astype("Float32"),
        lambda X: X.to_numpy(np.float32),
        lambda X: pa.table(X.astype(np.float32)),
    ],
)
def test_narrow_floats_cross_no_threshold(narrowed):
    X, y = sample("iris")
    for model in (C45(), KNN(4)):
        expected = model.fit(X, y).predict_proba(X)
        np.testing.assert_array_equal(model.predict_proba(narrowed(X)), expected)
        np.testing.assert_array_equal(model.fit(narrowed(X), y).predict_proba(X), expected)


@pytest.mark.parametrize("as_table", [pa.table, polars.from_pandas])
def test_cross_validation_keeps_the_names_of_any_table(as_table):
    X, y = sample("iris")
    model = C45(edits=[Edit((), "sepal width", 3.0)], max_depth=1)
    assert cross_validate(model, as_table(X), y).accuracy == cross_validate(model, X, y).accuracy < 0.6


@pytest.mark.parametrize("holder", [pd.Series, np.array, lambda values: values.tolist()])
def test_durations_are_numbers(holder):
    waits = np.arange(12).astype("m8[m]")
    model = C45().fit({"wait": holder(waits)}, np.arange(12) > 5)
    assert model.to_text().startswith("wait <= 300")
    assert model.predict({"wait": holder(np.array([299, 301], "m8[s]"))}).tolist() == [False, True]


def test_date_labels_stay_dates():
    days = np.array(["2024-01-01", "2024-06-01"] * 4, "M8[ns]")
    model = C45().fit([[0], [1]] * 4, days)
    np.testing.assert_array_equal(model.predict([[0], [1]]), days[:2], strict=True)
    with pytest.raises(ValueError, match="Convert the labels"):
        model.to_json()


def test_whole_numbers_that_would_merge_are_refused():
    with pytest.raises(ValueError, match="'card' has whole numbers above"):
        C45().fit(pd.DataFrame({"card": [2**53, 2**53 + 1]}), ["a", "b"])
    assert KNN(1).fit({"ns": [2**60, 2**61]}, ["a", "b"]).predict({"ns": [2**61 - 9]}).tolist() == ["b"]


def test_a_changed_knn_saves_what_it_does():
    X, y = sample("wine")
    model = KNN(1).fit(X[::2], y[::2])
    before = model.predict(X).tolist()
    model.set_params(scale=None, metric="manhattan")
    assert from_json(model.to_json()).predict(X).tolist() == model.predict(X).tolist() != before


def test_a_word_among_numbers_is_an_error_unless_the_model_knows_it():
    model = C45(recipes={"x": Recipe(missing=("oops",))}).fit({"x": [1, 2, 8, 9]}, list("aabb"))
    assert model.predict_proba({"x": ["oops"]}).tolist() == [[0.5, 0.5]]
    with pytest.raises(ValueError, match="'x' needs a number, but holds 'five'"):
        model.predict({"x": ["five"]})
