"""What runs on the driver."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, types

from engine.arrays import Array
from engine.cells import find_columns
from engine.encoding import Column, Recipe
from engine.estimator import Classifier, check_number
from engine.inputs import Kind, as_classes
from engine.tree.growing import Chooser, LevelProgress, grow
from engine.tree.models import TreeModel
from engine.tree.node_tests import ANY_VALUE
from engine.tree.pruning import Pruning
from engine.tree.structure import Tree
from engine.weights import class_weights
from splitlab.problems import Problem
from splitlab.spark.counting import SparkSource, as_frame
from splitlab.spark.survey import survey

Model = TypeVar("Model", bound=TreeModel)
_MOMENTS = types.DateType | types.TimestampType | types.TimestampNTZType


def local_session(cores: int | str = "*") -> SparkSession:
    """A session on this machine alone. Its time zone is UTC, so times are read as they are written."""
    if not shutil.which("java", path=os.path.join(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None):
        raise Problem("Spark needs Java: install Java 17 or later, and put it on the PATH or set JAVA_HOME.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    builder = SparkSession.builder.master(f"local[{cores}]").appName("splitlab")
    settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.sql.session.timeZone": "UTC"}
    return builder.config(map=settings).getOrCreate()


def print_progress(depth: int, n_nodes: int) -> None:
    print(f"splitlab: level {depth}, counting {n_nodes:,} nodes", file=sys.stderr)


def fit(
    model: Model,
    dataframe: DataFrame,
    target: str,
    *,
    max_distinct: int = 10_000,
    bins: int = 256,
    driver_megabytes: float = 128,
    progress: LevelProgress | None = print_progress,
) -> Model:
    """Fit an `ID3`, `C45` or `CART` on every column of `dataframe` but `target`, and return it.

    Args:
        max_distinct: A numeric column with at most this many values is exact.
        bins: The number of quantile bins for any other; the model's JSON records it.
        driver_megabytes: The most counts held at once. A level that needs more takes several passes.
        progress: Called with (depth, nodes) before each pass.
    """
    _check_session(dataframe)
    _check(model, dataframe, target)
    check_number("bins", bins, 2, whole=True)
    check_number("max_distinct", max_distinct, 1, whole=True)
    features = [field for field in dataframe.schema if field.name != target]
    _check_times(dataframe, [field.name for field in features])
    recipes = model.recipes or {}
    columns = [
        Column(field.name, _kind(field, recipe), recipe=recipe)
        for field in features
        for recipe in [recipes.get(field.name, Recipe())]
    ]
    table = _positional(dataframe, [*(field.name for field in features), target])
    found = survey(table, columns, max_distinct, bins)
    classes, columns, distinct = as_classes(sorted(found.labels)), found.columns, found.distinct
    class_counts = np.array([[found.labels[label] for label in classes.tolist()]], dtype=float)
    by_class, n_rows = class_weights(model.class_weight, classes, class_counts[0]), int(class_counts.sum())
    rules = model.rules().for_rows(n_rows)

    with SparkSource(table, columns, distinct, classes, class_counts, by_class, driver_megabytes) as source:
        wanted = model.wanted_cuts(columns)
        binned = [j for j, column in enumerate(columns) if model.needs_values(column, wanted[j])]
        for j, ordered in source.sorted_columns(binned).items():
            if wanted[j] is None and columns[j].quantile_bins:
                columns[j] = replace(columns[j], cuts=tuple(ordered.values[:-1].tolist()))
            else:
                columns[j] = model.with_cuts(columns[j], wanted[j], ordered)
            if not isinstance(wanted[j], int | None):
                columns[j] = replace(columns[j], quantile_bins=None)
        if binned:
            source.encode(columns)
        # Only binary trees note which columns have blanks, so the others save that pass.
        incomplete = source.incomplete() if rules.is_binary else np.zeros(len(columns), bool)
        for j, column in enumerate(columns):
            columns[j] = model.described(
                column, source.distinct[j][: 0 if column.quantile_bins else None], incomplete[j]
            )
        chooser = Chooser(rules, columns, source.distinct, n_rows, None if by_class is None else 1 / by_class)
        pruning = Pruning.start(_at_ends_of_bins(grow(source, chooser, progress=progress), columns, source.distinct))
        model.pruner().cut_back(pruning, None)
        tree = source.with_real_counts(pruning.tree.compacted()[0])
    model.adopt(columns, classes, named=True, target=target)
    model.adopt_tree(tree)
    return model


def _at_ends_of_bins(tree: Tree, columns: list[Column], distinct: list[Array]) -> Tree:
    """A midpoint between two quantiles would cut through a bin whose rows were all counted on one side."""
    thresholds = tree.threshold.copy()
    for j, (column, ends) in enumerate(zip(columns, distinct, strict=True)):
        if column.quantile_bins:
            nodes = (tree.column == j) & (thresholds < ANY_VALUE)
            thresholds[nodes] = ends[ends.searchsorted(thresholds[nodes], side="right") - 1]
    return replace(tree, threshold=thresholds)


def _check(model: Any, dataframe: DataFrame, target: str) -> None:
    if not isinstance(model, TreeModel):
        raise Problem(f"Only ID3, C45 and CART can be fitted on Spark, not {type(model).__name__}.")
    model.check_settings()
    if model.rules().looks_ahead:
        raise Problem("CompactTree is not available on Spark: its search needs the rows. Use CART(max_leaves=...).")
    if model.pruner().needs_rows:
        raise Problem("Subtree raising is not available on Spark. Pass C45(subtree_raising=False).")
    if model.validation_pruning is not None:
        raise Problem("Pruning on validation rows is not available on Spark. Leave out validation_pruning.")
    if model.edits:
        raise Problem("Edits by hand are not available on Spark. Leave out edits.")
    names = dataframe.columns
    if target not in names or len(names) < 2 or len(set(names)) < len(names):
        raise Problem(f"The DataFrame needs the column {target!r} and at least one more, all with different names.")
    if isinstance(dataframe.schema[target].dataType, _MOMENTS):
        raise Problem(
            f"The target {target!r} is a date or a time, which Spark cannot use as a class. Cast it to a string."
        )


def _check_session(dataframe: DataFrame) -> None:
    # By its module's name, since importing Spark Connect needs packages that Spark itself does not.
    if type(dataframe).__module__.startswith("pyspark.sql.connect"):
        raise Problem(
            "Spark Connect is not supported: Splitlab needs the SparkContext, which it hides."
            " Use a classic session, made without remote() or SPARK_REMOTE."
        )


def _check_times(dataframe: DataFrame, names: list[str]) -> None:
    """Outside UTC, a TIMESTAMP may be a true instant or a clock time that Spark has shifted: nothing tells which."""
    session = dataframe.sparkSession
    zoned = [name for name in names if isinstance(dataframe.schema[name].dataType, types.TimestampType)]
    unshifted = (f"TIMESTAMP_LTZ '{day}' = TIMESTAMP_LTZ '{day} 00:00:00Z'" for day in ("2024-01-01", "2024-07-01"))
    if zoned and not session.sql(f"SELECT {' AND '.join(unshifted)}").first()[0]:
        raise Problem(
            f"The times in {zoned[0]!r} depend on the session's zone, {session.conf.get('spark.sql.session.timeZone')}."
            ' Set spark.sql.session.timeZone to "UTC" before you read the rows, or cast the column to timestamp_ntz to'
            " use the clock times that it shows."
        )


def _kind(field: types.StructField, recipe: Recipe) -> Kind:
    if recipe.date_format or isinstance(field.dataType, _MOMENTS):
        return "date"
    if isinstance(field.dataType, types.NumericType):
        return "number"
    if isinstance(field.dataType, types.StringType | types.BooleanType):
        return "category"
    raise Problem(f"Column {field.name!r} is a {field.dataType.simpleString()}. Drop it, or cast it to a string.")


def _positional(dataframe: DataFrame, names: list[str]) -> DataFrame:
    """These columns under plain names, since Spark would read a dot in a name as a path."""
    context = dataframe.sparkSession.sparkContext
    if context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        # Spark would start whatever python3 is on the PATH, which may lack Splitlab.
        context.pythonExec = sys.executable
    renamed = dataframe.toDF(*(f"c{j}" for j in range(len(dataframe.columns))))
    return renamed.select(*(f"c{dataframe.columns.index(name)}" for name in names))


def predict(model: Classifier, dataframe: DataFrame, output: str = "prediction") -> DataFrame:
    """Add the column `output`, computed on the executors. Columns are matched by name."""
    _check_session(dataframe)
    model.check_fitted()
    names = dataframe.columns
    if output in names or len(set(names)) < len(names):
        raise Problem(f"The DataFrame's columns need different names, and none may be {output!r}. Pass another output.")
    found = find_columns([column.aliases for column in model.columns_], names)
    if lacking := [column.raw_name for column, place in zip(model.columns_, found, strict=True) if place is None]:
        raise Problem(f"The model needs columns that the DataFrame lacks: {', '.join(map(repr, lacking))}.")
    labels, positions = pa.array(model.classes_.tolist()), [place for place in found if place is not None]
    needed = [names[place] for place in positions]
    _check_times(dataframe, needed)
    kinds = {"bool": types.BooleanType(), "int64": types.LongType(), "double": types.DoubleType()}
    shipped = dataframe.sparkSession.sparkContext.broadcast(model)

    def add(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            chosen = shipped.value.judge(as_frame(batch.select(positions), needed))[0]
            yield batch.append_column("output", labels.take(chosen))

    table = _positional(dataframe, names)
    schema = types.StructType(
        [*table.schema, types.StructField("output", kinds.get(str(labels.type), types.StringType()))]
    )
    return table.mapInArrow(add, schema).toDF(*names, output)
