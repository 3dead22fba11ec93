"""Predict on a file, keeping every row and column that it has. An empty row gets no class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Progress, slices
from engine.cells import as_text
from engine.encoding import Column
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
    target = Column(model.target_ or "", "category", tuple(map(as_text, model.classes_.tolist())))
    rows = read_for_model(data, model.columns_, target, options, limits)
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
        column = pd.Series(values, rows.lines)
        # Beside an empty row, the class 2 must not become 2.0.
        table[name] = column if len(column) == len(table) else column.astype(object)
    return Predictions(table, len(added), rows.notes)
