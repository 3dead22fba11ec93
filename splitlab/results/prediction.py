"""Score a file, keeping every row and column that it has. An empty row gets no class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine import KNN, RuleSet
from engine.arrays import Array, Progress, slices
from engine.cells import as_text
from engine.drift import Drift, find_drift
from engine.encoding import Column, Recipe
from engine.estimator import Classifier
from engine.reasons import neighbour_reasons, rule_reasons
from engine.rules.listing import RuleListing
from engine.tree.models import TreeModel
from splitlab.datasets.dataset import Rows
from splitlab.limits import Limits
from splitlab.reading import Note, ReadOptions
from splitlab.reading.for_model import RowsToPredict, UnseenNote, read_for_model
from splitlab.results.file_summary import Summary, labels_of, summarise

_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Extras:
    """Columns beside the prediction: every class's probability; the row's own probability, reason and image."""

    probabilities: bool = False
    reasons: bool = False
    training_lines: Array | None = None
    """Where each training row stands in its file, to name neighbours by."""


@dataclass(frozen=True)
class Predictions:
    """The last `n_added` columns are new. `drift` is None where it cannot be checked."""

    table: pd.DataFrame
    n_added: int
    notes: list[Note]
    summary: Summary
    drift: list[Drift] | None
    labelled_lines: Array

    def notes_besides(self, known: set[str]) -> list[Note]:
        """Without those that were `known` already, or that the drift says again."""
        new = {found.column for found in self.drift or () if found.kind == "new"}
        return [n for n in self.notes if n.text not in known and not (n.column in new and isinstance(n, UnseenNote))]

    def lines_in(self, actual: int, predicted: int) -> Array:
        """The rows of one cell of the confusion matrix."""
        assert self.summary.scores is not None
        return self.labelled_lines[self.summary.scores.cell(actual, predicted)]


def predict_file(
    model: Classifier,
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    *,
    probabilities: bool = False,
    reasons: bool = False,
    training_lines: Array | None = None,
    target_recipe: Recipe | None = None,
    progress: Progress | None = None,
) -> Predictions:
    """`target_recipe` says how the labels were renamed or merged, where the model does not."""
    classes = tuple(map(as_text, model.classes_.tolist()))
    target = Column(model.target_ or "", "category", classes, recipe=target_recipe or model.target_recipe)
    rows = read_for_model(data, model.columns_, target, options, limits)
    extras = Extras(probabilities, reasons, training_lines)
    return _predict(model, rows, labels_of(rows, target, options), extras, progress)


def predict_rows(model: Classifier, rows: Rows, extras: Extras, progress: Progress | None = None) -> Predictions:
    """The same for a dataset's rows, which are read already."""
    labels = rows.y.map({label: as_text(label) for label in rows.y.unique().tolist()})
    return _predict(model, RowsToPredict(rows.table(), rows.X, rows.X.index.to_numpy(), []), labels, extras, progress)


def _predict(
    model: Classifier, rows: RowsToPredict, labels: pd.Series | str, extras: Extras, progress: Progress | None
) -> Predictions:
    listing = RuleListing(model) if extras.reasons and isinstance(model, TreeModel | RuleSet) else None
    batches = []
    for part in slices(len(rows.features), _BATCH_ROWS):
        batches.append(_judge(model, rows.features.iloc[part], listing, extras))
        if progress:
            progress(part.stop, len(rows.features))
    chosen, shares, *why = map(np.concatenate, zip(*batches, strict=True))
    added = {"prediction": pd.Series(model.classes_).array.take(chosen)}
    if extras.probabilities:
        added |= {f"P({label})": share.round(6) for label, share in zip(model.classes_, shares.T, strict=True)}
    if extras.reasons:
        added["probability"] = shares[np.arange(len(chosen)), chosen].round(6)
        added |= dict(zip(("rule", "reason") if listing else ("reason",), why, strict=True))
        if rows.files is not None:
            added = {"file": rows.files} | added
    table = rows.as_given
    for name, values in added.items():
        # As objects, the rows of one rule share its sentence.
        column = pd.Series(values, rows.lines, object if name == "reason" else None)
        while name in table:
            name += " (new)"
        # Beside an empty row, the class 2 must not become 2.0.
        table[name] = column if len(column) == len(table) else column.astype(object)
    summary, labelled = summarise(model, chosen, shares, labels), [] if isinstance(labels, str) else labels.notna()
    return Predictions(table, len(added), rows.notes, summary, find_drift(model, rows.features), rows.lines[labelled])


def _judge(model: Classifier, X: pd.DataFrame, listing: RuleListing | None, extras: Extras) -> tuple[Array, ...]:
    """(class indices, probabilities, and then the columns that say why)"""
    if extras.reasons and isinstance(model, KNN):
        found = model.search(X)
        judged = found.judge(model.k, model.weights, model.threshold)
        return *judged, neighbour_reasons(model, found, extras.training_lines)
    return *model.judge(X), *(rule_reasons(listing, X) if listing else ())
