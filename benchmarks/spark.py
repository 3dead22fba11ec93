import os
import tracemalloc

from pyspark.ml import Pipeline
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import functions as sql

from benchmarks.common import header, ratio, reference_set, row, seconds, timed
from engine import C45
from splitlab.spark import fit, local_session

DEPTH, BINS = 10, 32


def generated(session, n_rows):
    rows = session.range(n_rows, numPartitions=2).select(*(sql.randn(j * 100).alias(f"x{j}") for j in range(20)))
    return rows.withColumn("label", sql.expr("int(x0 + x1 * x2 + sin(2 * x3) + randn(7) / 2 > 0)"))


def compare(name, rows):
    n_rows = rows.cache().count()
    words = [column for column, kind in rows.dtypes if kind == "string"]
    features = [f"{column}_" if column in words else column for column in rows.columns]
    stages = [StringIndexer(inputCols=words, outputCols=[word + "_" for word in words])] if words else []
    encoded = (
        Pipeline(stages=[*stages, VectorAssembler(inputCols=features[:-1], outputCol="features")])
        .fit(rows)
        .transform(rows)
    )
    mllib = DecisionTreeClassifier(
        labelCol=features[-1], maxDepth=DEPTH, maxBins=BINS, impurity="entropy", minInstancesPerNode=2
    )

    def ours():
        return fit(
            C45(subtree_raising=False, max_depth=DEPTH), rows, "label", max_distinct=BINS, bins=BINS, progress=None
        )

    theirs, time = timed(lambda: mllib.fit(encoded), 2, 30)[0], timed(ours, 2, 30)[0]
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rows.unpersist()
    return row(f"{name}, {n_rows:,} rows", seconds(time), ratio(theirs, time), f"{peak / 1e6:.0f} MB")


def run():
    os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 8g pyspark-shell"
    session = local_session()
    X, y = reference_set("hotel")
    yield header(f"Depth {DEPTH}, {BINS} bins", "Time", "Times as fast as MLlib", "Peak in the Python driver")
    yield compare("hotel", session.createDataFrame(X.assign(label=y)).repartition(2))
    for n_rows in (500_000, 5_000_000):
        yield compare("20 continuous columns", generated(session, n_rows))
    session.stop()
