"""One pass that finds the classes, the categories, and each numeric column's values or quantiles."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from engine.arrays import Array, run_starts
from engine.cells import as_text
from engine.encoding import Column, category_column, encode_column
from engine.inputs import factorise
from splitlab.limits import LOCAL
from splitlab.problems import Problem, quoted
from splitlab.spark.counting import map_blocks

_SKETCH_POINTS = 4096


@dataclass(frozen=True)
class _Sketch:
    """Sorted values with the number of rows that each stands for; every value, while `exact`."""

    values: Array
    weights: Array
    exact: bool = True

    def at_quantiles(self, n: int) -> "_Sketch":
        running = self.weights.cumsum()
        kept = np.unique(running.searchsorted(np.linspace(0, running[-1], n + 1)[1:]))
        return _Sketch(self.values[kept], np.diff(running[kept], prepend=0), exact=False)

    def within(self, max_distinct: int) -> "_Sketch":
        small = len(self.values) <= (max_distinct if self.exact else _SKETCH_POINTS)
        return self if small else self.at_quantiles(_SKETCH_POINTS)

    def merged(self, other: "_Sketch") -> "_Sketch":
        values = np.r_[self.values, other.values]
        order = np.argsort(values, kind="stable")
        starts = np.flatnonzero(run_starts(values[order]))
        weights = np.add.reduceat(np.r_[self.weights, other.weights][order], starts)
        return _Sketch(values[order][starts], weights, self.exact and other.exact)


@dataclass(frozen=True)
class Survey:
    """`labels` counts the rows of each class. `distinct` has each numeric column's values, or its bins' upper ends."""

    labels: Counter[Any]
    columns: list[Column]
    distinct: list[Array]


def survey(table: DataFrame, columns: list[Column], max_distinct: int, bins: int) -> Survey:
    """`table` has the `columns`, then the target. What comes back to the driver does not grow with the rows."""

    def summarise(column: Column, raw: pd.Series) -> Any:
        if column.kind == "category":
            # One spelling for each merged category.
            return {column.recipe.merges.get(text, text): text for text in map(as_text, factorise(raw)[1])}
        values = encode_column(column, raw)
        found = np.unique(values[~np.isnan(values)], return_counts=True)
        return _Sketch(*found).within(max_distinct), bool(np.isinf(found[0]).any())

    def merge(first: list[Any], second: list[Any]) -> list[Any]:
        # Past a limit, one more than it allows is enough for the driver to refuse.
        merged = [
            dict(list((a | b).items())[: LOCAL.categories + 1])
            if isinstance(a, dict)
            else (a[0].merged(b[0]).within(max_distinct), a[1] or b[1])
            for a, b in zip(first[:-1], second[:-1], strict=True)
        ]
        return [*merged, Counter(dict((first[-1] + second[-1]).most_common(LOCAL.classes + 2)))]

    def per_partition(blocks: Iterator[pd.DataFrame]) -> Iterator[list[Any]]:
        summaries = (
            [*(summarise(c, block.iloc[:, j]) for j, c in enumerate(columns)), _label_counts(block.iloc[:, -1])]
            for block in blocks
        )
        if (first := next(summaries, None)) is not None:
            yield reduce(merge, summaries, first)

    found = map_blocks(table, per_partition).treeAggregate(None, *[lambda a, b: merge(a, b) if a and b else a or b] * 2)
    if found is None:
        raise Problem("The DataFrame has no rows.")
    labels = found.pop()
    if labels[None]:
        raise Problem(f"{labels[None]:,} of the rows have no label. Drop them with dropna, or label them.")
    LOCAL.check("classes", len(labels), "The target")
    described, distinct = [], []
    for column, summary in zip(columns, found, strict=True):
        if column.kind == "category":
            LOCAL.check("categories", len(summary), f"The column {quoted(column.name)}")
            described.append(category_column(column.name, summary.values(), column.recipe))
            distinct.append(np.arange(float(len(described[-1].categories))))
            continue
        sketch, infinite = summary
        if infinite:
            raise Problem(f"Column {quoted(column.name)} holds an infinity. Replace it with a number, or with null.")
        distinct.append((sketch if sketch.exact else sketch.at_quantiles(bins)).values)
        described.append(replace(column, quantile_bins=None if sketch.exact else len(distinct[-1])))
    return Survey(labels, described, distinct)


def _label_counts(target: pd.Series) -> Counter[Any]:
    return +Counter(target.value_counts().to_dict() | {None: int(target.isna().sum())})
