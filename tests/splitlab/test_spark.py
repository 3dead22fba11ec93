import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from engine import C45, ID3, KNN, from_json
from splitlab import Problem
from splitlab.samples import HOME
from tests.tables import j48_set, random_table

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
        np.testing.assert_allclose(theirs, expected, atol=1e-8)


@pytest.mark.parametrize("name", ["hotel", "labor", "vote", "hypothyroid", "soybean"])
def test_same_tree_as_the_local_engine(spark, reference, name):
    X, y, *_ = j48_set(reference, name)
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


def test_many_values_use_quantile_bins(spark):
    X, y = random_table(0, 5000)
    ours = spark.fit(
        C45(subtree_raising=False, max_depth=4), distributed(spark, X, y), "class", max_distinct=100, bins=32
    )
    assert [column.get("quantile_bins") for column in json.loads(ours.to_json())["columns"]] == [
        32,
        None,
        None,
        None,
        None,
    ]
    assert ours.score(X, y) == pytest.approx(ours.tree_.counts[ours.tree_.is_leaf].max(axis=1).sum() / 5000)


def test_refusals(spark):
    X, y = random_table(0)
    rows = distributed(spark, X, y.mask(y.index == 3))
    for model, target, message in [
        (C45(), "class", "Subtree raising"),
        (KNN(), "class", "Only ID3"),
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
