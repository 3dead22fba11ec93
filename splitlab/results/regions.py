"""A model's decisions over two columns, with the others held at typical values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Array
from engine.estimator import Classifier
from engine.inputs import kind_of
from splitlab.datasets.dataset import Dataset

_STEPS = 70


@dataclass(frozen=True)
class Regions:
    """`labels` (y, x) index the dataset's classes."""

    x: Array
    y: Array
    labels: Array


def typical_row(X: pd.DataFrame) -> pd.DataFrame:
    """Each number's median and each category's commonest value."""

    def typical(column: pd.Series) -> pd.Series:
        known = column.dropna()
        if known.empty:
            return column.iloc[:1].reset_index(drop=True)
        return known.mode().iloc[:1] if kind_of(column) == "category" else pd.Series([known.quantile(0.5, "lower")])

    return pd.DataFrame({name: typical(column) for name, column in X.items()})


def decision_regions(model: Classifier, dataset: Dataset, across: str, up: str) -> Regions:
    X = dataset.train.X
    steps = _STEPS if X.size < 2_000_000 else _STEPS // 2
    x, y = (X[name].min() + np.linspace(-0.04, 1.04, steps) * (X[name].max() - X[name].min()) for name in (across, up))
    grid = typical_row(X).iloc[np.zeros(steps * steps, int)].reset_index(drop=True)
    grid[across], grid[up] = np.tile(x, steps), np.repeat(y, steps)
    return Regions(x, y, dataset.classes.searchsorted(model.predict(grid)).reshape(steps, steps))
