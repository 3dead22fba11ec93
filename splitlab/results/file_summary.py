"""What a scored file comes to: its class counts and, if it has labels, the score."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine import KNN, RuleSet
from engine.arrays import Array
from engine.cells import as_text
from engine.encoding import Column
from engine.estimator import Classifier
from engine.evaluation.metrics import Scores
from engine.tree.models import TreeModel
from splitlab.datasets.target_cuts import as_classes, class_names
from splitlab.problems import counted, listed, quoted
from splitlab.reading import ReadOptions
from splitlab.reading.for_model import RowsToPredict, labels_as_numbers, labels_as_text

_MOST_STRANGE_SHARE, _MOST_STRANGE_LABELS = 0.05, 20


@dataclass(frozen=True)
class Summary:
    """`counts` are of the predictions. `remarks` say why there are no `scores`, or which rows they leave out.

    `majority` indexes the training rows' commonest class, in `classes` and in those of the scores.
    """

    classes: list[str]
    counts: Array
    majority: int
    scores: Scores | None
    remarks: list[str]
    aims_at_accuracy: bool
    """False if a threshold or class weights give some up on purpose."""

    @property
    def baseline(self) -> float:
        """The accuracy of giving every row the majority class."""
        assert self.scores is not None
        return float(np.mean(self.scores.actual == self.majority))


def labels_of(rows: RowsToPredict, target: Column, options: ReadOptions) -> pd.Series | str:
    """Each row's label, spelled as the model's classes are, or else why there are none."""
    if rows.labels is None:
        if not target.name:
            return "the model does not name its target, so the file's labels cannot be found."
        return f"the file has no column {quoted(target.raw_name)} with the true classes."
    points = _cut_points(target.categories)
    numbers = labels_as_numbers(rows.labels, target, options) if points else None
    return labels_as_text(rows.labels, target, options) if numbers is None else as_classes(numbers, points)


def _cut_points(classes: tuple[str, ...]) -> list[float]:
    """The classes of a cut target are named by their exact bounds."""
    points = sorted({float(bound) for name in classes for bound in re.findall(r"-?[0-9]+(?:\.[0-9]+)?", name)})
    return points if points and set(classes) <= set(class_names(points)) else []


def summarise(model: Classifier, chosen: Array, shares: Array, labels: pd.Series | str) -> Summary:
    classes = list(map(as_text, model.classes_.tolist()))
    scores, remarks = (
        (None, [f"No score: {labels}"]) if isinstance(labels, str) else _score(classes, chosen, shares, labels)
    )
    aims = model.threshold is None and model.get_params().get("class_weight") is None
    return Summary(classes, np.bincount(chosen, minlength=len(classes)), _majority(model), scores, remarks, aims)


def _majority(model: Classifier) -> int:
    if isinstance(model, KNN):
        return int(np.bincount(model.labels_).argmax())
    assert isinstance(model, TreeModel | RuleSet)
    return int((model.counts_.sum(axis=0) if isinstance(model, RuleSet) else model.tree_.counts[0]).argmax())


def _score(classes: list[str], chosen: Array, shares: Array, labels: pd.Series) -> tuple[Scores | None, list[str]]:
    codes, found = pd.factorize(labels)
    if not (labelled := codes >= 0).any():
        return None, ["No score: no row has a label."]
    strange = found.difference(classes, sort=False).tolist()
    names = pd.Index([*classes, *strange])
    actual, remarks = names.get_indexer(found)[codes[labelled]], []
    if n_strange := int((actual >= len(classes)).sum()):
        said = f"a label that is none of the model's classes, in {counted(n_strange, 'row')}"
        said += f": {listed(map(quoted, strange))}"
        if n_strange > _MOST_STRANGE_SHARE * len(actual) or len(strange) > _MOST_STRANGE_LABELS:
            known = listed(map(quoted, classes))
            return None, [f"No score: the file has {said}. If classes were merged or renamed, write them as {known}."]
        remarks.append(f"The file has {said}. Such rows count as errors.")
    if not labelled.all():
        remarks.append(f"The score leaves out {counted(int((~labelled).sum()), 'row')} without a label.")
    probabilities = np.pad(shares[labelled], ((0, 0), (0, len(strange))))
    return Scores(names.to_numpy(object), actual, chosen[labelled], probabilities), remarks
