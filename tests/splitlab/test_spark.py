import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, Recipe, from_json
from splitlab import Problem
from splitlab.state.samples import HOME
from tests.tables import random_table, with_j48s_answers, without_shares

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def spark(spark_session):
    import splitlab.spark

    return splitlab.spark


def distributed(spark, X, y):
    import pyarrow as pa

    return (
        spark.local_session()
        .createDataFrame(pa.Table.from_pandas(X.assign(**{y.name: y}), preserve_index=False))
        .repartition(2)
    )


def assert_same_tree(ours, local):
    assert ours.columns_ == local.columns_
    for theirs, expected in zip(ours.tree_.arrays(), local.tree_.arrays(), strict=True):
        if expected.dtype == object:
            np.testing.assert_equal(theirs.tolist(), expected.tolist())
        else:
            np.testing.assert_allclose(theirs, expected, atol=1e-8)


@pytest.mark.parametrize("name", ["sample-churn", "sample-penguins", "sample-votes", "seeded-1", "seeded-17"])
def test_same_tree_as_the_local_engine(spark, name):
    X, y, *_ = with_j48s_answers(name)
    levels = []
    ours = spark.fit(
        C45(subtree_raising=False), distributed(spark, X, y), y.name, progress=lambda *level: levels.append(level)
    )
    assert_same_tree(ours, C45(subtree_raising=False).fit(X, y))
    assert [depth for depth, _ in levels] == list(range(len(levels)))


@pytest.mark.parametrize(
    "model", [ID3(max_depth=3), ID3(max_depth=2, cuts={"tied": None, "smooth": [0.123]})], ids=repr
)
def test_cuts_dates_and_batches_of_nodes(spark, model):
    X, y = random_table(3, 500)
    X = X.assign(
        **{
            "the.day": pd.Timestamp("2024-01-01") + pd.to_timedelta(X.rounded * 10, "D").dt.round("D"),
            "flag": X.tied > 2,
        }
    )
    rows = distributed(spark, X, y)
    ours = spark.fit(model.clone(), rows, "class", driver_megabytes=0.008, progress=None)
    assert_same_tree(ours, model.fit(X, y))
    predicted = spark.predict(from_json(ours.to_json()), rows).toArrow().to_pandas()
    assert list(predicted) == [*X, "class", "prediction"]
    assert predicted.prediction.tolist() == model.predict(predicted).tolist()


ORDERED = {"shop": Recipe(order=("g", "c", "unused", "a", "b"), merges={"f": "a"})}


def varied_table(seed):
    X, y = random_table(seed, 300)
    town = np.random.default_rng(seed).integers(0, 15, len(X))
    return X.assign(town=[f"t{number}" for number in town], flag=(X.smooth > 0.8).astype(int)), y


@pytest.mark.parametrize(
    ("model", "seed"),
    [
        (CART(), 1),
        (CART("entropy", max_leaves=9, recipes=ORDERED), 5),
        (CART(min_leaf=8, ccp_alpha=0.01, class_weight={"c0": 2.5}, max_depth=5), 3),
    ],
    ids=repr,
)
def test_cart_writes_the_same_file(spark, model, seed):
    X, y = varied_table(seed)
    ours = spark.fit(model.clone(), distributed(spark, X, y), "class", progress=None)
    assert ours.n_leaves_ > 4
    assert ours.shares_of_training() is None
    assert ours.to_json() == without_shares(model.fit(X, y))


@pytest.mark.parametrize(
    "model",
    [
        C45(subtree_raising=False, max_depth=3, class_weight={"c1": 3.3}, recipes=ORDERED),
        ID3(max_depth=2, class_weight="balanced", recipes=ORDERED),
    ],
    ids=["C45", "ID3"],
)
def test_weights_and_orders_with_spread_blanks(spark, model):
    X, y = varied_table(1)
    y = y.mask((y == "c2") & (y.index % 3 > 0), "c0")
    ours = spark.fit(model.clone(), distributed(spark, X, y), "class", progress=None)
    assert_same_tree(ours, model.fit(X, y))
    assert ours.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("model", [C45(subtree_raising=False, max_depth=4), CART(max_depth=3)], ids=repr)
def test_many_values_use_quantile_bins(spark, model):
    X, y = random_table(0, 5000)
    ours = spark.fit(model, distributed(spark, X, y), "class", max_distinct=100, bins=32)
    assert [column.get("quantile_bins") for column in json.loads(ours.to_json())["columns"]] == [
        32,
        None,
        None,
        None,
        None,
    ]
    assert ours.score(X, y) == pytest.approx(ours.tree_.counts[ours.tree_.is_leaf].max(axis=1).sum() / 5000)


def predictions(spark, model, rows):
    return spark.predict(model, rows).toArrow()["prediction"].to_pylist()


@pytest.mark.parametrize("stored", ["decimal(10, 2)", "float"])
def test_narrow_numbers_mean_their_decimals(spark, spark_session, stored):
    X, y = pd.DataFrame({"x": np.arange(1, 100) / 100}), np.arange(99) % 2
    model = ID3(cuts=None).fit(X, y)
    rows = spark_session.createDataFrame(X.assign(y=y)).selectExpr(f"CAST(x AS {stored}) AS x", "y")
    assert predictions(spark, model, rows.withColumnRenamed("x", " x")) == y.tolist()
    assert_same_tree(spark.fit(model.clone(), rows, "y", progress=None), model)


def test_the_sessions_zone_never_changes_a_class(spark, spark_session):
    X, y = pd.DataFrame({"at": pd.date_range("2024-01-10", periods=20, freq="h")}), np.arange(20) >= 10
    model = C45(subtree_raising=False).fit(X, y)
    try:
        spark_session.conf.set("spark.sql.session.timeZone", "America/New_York")
        shifted = spark_session.createDataFrame(X.assign(y=y))
        for attempt in (lambda: spark.predict(model, shifted), lambda: spark.fit(model.clone(), shifted, "y")):
            with pytest.raises(Problem, match="'at' depend on the session's zone, America/New_York"):
                attempt()
        as_shown = shifted.withColumn("at", shifted.at.cast("timestamp_ntz"))
        assert predictions(spark, model, as_shown) == y.tolist()
        assert_same_tree(spark.fit(model.clone(), as_shown, "y", progress=None), model)
        assert predictions(spark, model, spark.local_session().createDataFrame(X)) == y.tolist()
    finally:
        spark_session.conf.set("spark.sql.session.timeZone", "UTC")


def test_refusals(spark):
    X, y = random_table(0)
    rows = distributed(spark, X, y.mask(y.index == 3))
    for model, target, message in [
        (C45(), "class", "Subtree raising"),
        (KNN(), "class", "Only ID3"),
        (CompactTree(), "class", "CompactTree is not available"),
        (ID3(), "x", "'x'"),
        (ID3(), "class", "no label"),
    ]:
        with pytest.raises(Problem, match=message):
            spark.fit(model, rows, target)


def test_missing_java(spark, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(Problem, match="install Java"):
        spark.local_session()


def test_missing_pyspark():
    code = "import sys; sys.modules['pyspark'] = None; import splitlab.spark"
    assert (
        'pip install ".[spark]"'
        in subprocess.run([sys.executable, "-c", code], cwd=HOME, capture_output=True, text=True).stderr
    )


def test_spark_connect_and_a_date_target_are_refused_by_name(spark):
    rows = spark.local_session().sql("SELECT id AS x, DATE '2024-01-01' AS day FROM range(4)")
    with pytest.raises(Problem, match="'day' is a date"):
        spark.fit(ID3(), rows, "day")
    remote = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    for call in (lambda: spark.fit(ID3(), remote, "y"), lambda: spark.predict(ID3(), remote)):
        with pytest.raises(Problem, match="Spark Connect"):
            call()
