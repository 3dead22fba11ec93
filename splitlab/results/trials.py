"""Which rows a validated score comes from: folds of the training rows, or the validation rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Array
from engine.evaluation.splits import forward_folds, sample
from engine.evaluation.validation import Folds
from splitlab.datasets.dataset import Dataset, Rows


def usable_folds(dataset: Dataset, folds: int, at_most: int | None = None) -> int:
    if dataset.times is not None:
        times = dataset.times[sample(len(dataset.times), at_most or len(dataset.times))]
        return max(min(folds, len(np.unique(times)) - 1), 1)
    groups = dataset.groups
    return min(folds, at_most or folds, len(dataset.train) if groups is None else len(np.unique(groups[:10_000])))


def sampled(rows: Rows, at_most: int | None) -> Rows:
    return rows if at_most is None or at_most >= len(rows) else rows.take(sample(len(rows), at_most))


@dataclass(frozen=True)
class Trial:
    """What `cross_validate` needs besides a model."""

    rows: Rows
    folds: int
    tried: int | None = None
    groups: Array | None = None
    times: Array | None = None

    @classmethod
    def within_training(cls, dataset: Dataset, folds: int, tried: int | None, at_most: int | None = None) -> "Trial":
        rows = sampled(dataset.train, at_most)
        kept = sample(len(dataset.train), len(rows))
        groups, times = (None if key is None else key[kept] for key in (dataset.groups, dataset.times))
        return cls(rows, usable_folds(dataset, folds, at_most), tried, groups, times)

    @classmethod
    def on_validation_rows(cls, dataset: Dataset) -> "Trial":
        """One fold, made by treating them as a later period."""
        train, held = dataset.train, dataset.validation
        weights = None if train.weights is None else np.r_[train.weights, held.weights]
        rows = Rows(
            pd.concat([train.X, held.X]), pd.concat([train.y, held.y]), np.r_[train.labels, held.labels], weights
        )
        return cls(rows, 1, times=np.repeat([0, 1], [len(train), len(held)]))

    @property
    def fewest_rows(self) -> int:
        """That any fold trains on."""
        if self.times is None:
            return len(self.rows) - -(-len(self.rows) // self.folds)
        return int((forward_folds(self.times, self.folds) == self.folds).sum())

    def plan(self) -> Folds:
        return Folds.of(self.rows.X, self.rows.y, self.folds, 0, self.groups, self.tried, self.times, self.rows.weights)
