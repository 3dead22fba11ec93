"""What single columns say about the class, and when they say too much."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, ratio
from engine.cuts import SortedColumn
from engine.encoding import Column, bin_of
from engine.evaluation.splits import sample, stratified_folds
from engine.impurity import Partition, gini_of

_GIVEAWAY_ACCURACY = 0.99
_GIVEAWAY_ROWS = 30


@dataclass(frozen=True)
class Merit:
    """`gini` is the impurity left in the column's branches, among the rows where it is known."""

    gain: float
    gain_ratio: float
    gini: float


def merit(branches: Array, n_branches: int, labels: Array, n_classes: int, weights: Array | None = None) -> Merit:
    partition = Partition.of(branches, labels, (n_classes, n_branches), weights)
    left = partition.after(gini_of) if partition.known_share else float(gini_of(np.bincount(labels, weights)))
    return Merit(partition.gain, partition.gain_ratio, left)


def giveaways(columns: Sequence[Column], values: Array, labels: Array, n_classes: int) -> dict[str, float]:
    """Columns that alone predict rows they have not seen almost perfectly, with that accuracy."""
    rows = sample(len(labels), max(200, min(5000, 500_000 // len(columns))))
    labels = labels[rows]
    guessing = np.bincount(labels).max() / len(labels)
    if len(rows) < _GIVEAWAY_ROWS or guessing == 1:
        return {}
    first_half = stratified_folds(labels, 2) == 0
    found = {}
    for column, row in zip(columns, values[:, rows], strict=True):
        lookups = [row] if column.kind == "category" else [row, None]
        accuracy = max(
            np.mean([_alone(row, half, labels, n_classes, by_value is None) for half in (first_half, ~first_half)])
            for by_value in lookups
        )
        if accuracy >= _GIVEAWAY_ACCURACY and 1 - accuracy <= 0.1 * (1 - guessing):
            found[column.name] = float(accuracy)
    return found


def _alone(values: Array, train: Array, labels: Array, n_classes: int, in_bins: bool) -> float:
    """The accuracy outside `train` of giving each value, or each bin, its commonest class. Blank is a value too."""
    if in_bins:
        ordered = SortedColumn.of(values[train], labels[train], n_classes)
        changes = np.diff(np.diff(ordered.prefix, axis=1).argmax(axis=0)) != 0
        values = bin_of(ordered.values[:-1][changes] / 2 + ordered.values[1:][changes] / 2, values)
    found, codes = np.unique(values, return_inverse=True)
    counts = Partition.of(codes[train], labels[train], (n_classes, len(found))).counts
    verdicts = (counts + ratio(counts.sum(axis=1, keepdims=True), 2 * counts.sum())).argmax(axis=0)
    return float(np.mean(verdicts[codes[~train]] == labels[~train]))


def looks_like_quantity(target: Array) -> bool:
    """Whether a numeric target is a measurement: fractions among many values, or most values rare."""
    distinct, counts = np.unique(target[~np.isnan(target)], return_counts=True)
    fractional = bool((distinct != np.round(distinct)).any())
    return len(distinct) > 10 and (fractional or len(distinct) > 50 or float(np.median(counts)) < 5)


def is_row_counter(values: Array) -> bool:
    """Whether a numeric column just counts the rows. A few may be deleted or blank, and the last may be a total."""
    known = values[~np.isnan(values)]
    steps = np.diff(known)
    whole = len(known) > max(4, 0.8 * len(values)) and bool((known[:-1] == np.round(known[:-1])).all())
    steps = steps[:-1] if len(steps) > 4 else steps
    return whole and bool((steps > 0).all()) and float(np.mean(steps == 1)) >= 0.9
