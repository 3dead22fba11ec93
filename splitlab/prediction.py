"""Predict on a file, keeping every row and column that it has."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Progress, slices
from engine.estimator import Classifier
from splitlab.limits import Limits
from splitlab.reading import Note, ReadOptions
from splitlab.reading.for_model import read_for_model

_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Predictions:
    table: pd.DataFrame
    n_added: int
    notes: list[Note]


def predict_file(
    model: Classifier,
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    *,
    probabilities: bool = False,
    progress: Progress | None = None,
) -> Predictions:
    rows = read_for_model(data, model.columns_, model.target_, options, limits)
    judged = []
    for part in slices(len(rows.features), _BATCH_ROWS):
        judged.append(model.judge(rows.features.iloc[part]))
        if progress:
            progress(part.stop, len(rows.features))
    chosen, shares = map(np.concatenate, zip(*judged, strict=True))
    added = {"prediction": model.classes_[chosen]}
    if probabilities:
        added |= {f"P({label})": share.round(6) for label, share in zip(model.classes_, shares.T, strict=True)}
    table = rows.as_given
    for name, values in added.items():
        while name in table:
            name += " (new)"
        table[name] = values
    return Predictions(table, len(added), rows.notes)
