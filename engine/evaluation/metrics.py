"""How good a set of predictions is."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, ratio
from engine.estimator import Classifier
from engine.evaluation.intervals import wilson
from engine.inputs import as_classes, encode_labels


@dataclass(frozen=True)
class Scores:
    """`actual` and `predicted` index `classes`; `probabilities` is (rows, classes).

    A row of `weights` 3 is three rows in every figure.
    """

    classes: Array
    actual: Array
    predicted: Array
    probabilities: Array
    weights: Array | None = field(default=None, kw_only=True)

    @staticmethod
    def of(
        model_classes: Array,
        judged: tuple[Array, Array],
        y: Any,
        classes: Array | None = None,
        weights: Array | None = None,
    ) -> "Scores":
        """Lay a model's verdicts beside the labels `y`, which may hold classes that it never saw."""
        seen, labels = encode_labels(y)
        classes = as_classes(sorted({*seen.tolist(), *model_classes.tolist()})) if classes is None else classes
        position = classes.searchsorted(model_classes)
        probabilities = np.zeros((len(labels), len(classes)))
        probabilities[:, position] = judged[1]
        return Scores(classes, classes.searchsorted(seen)[labels], position[judged[0]], probabilities, weights=weights)

    def where(self, rows: Array) -> "Scores":
        weights = None if self.weights is None else self.weights[rows]
        return Scores(self.classes, self.actual[rows], self.predicted[rows], self.probabilities[rows], weights=weights)

    @property
    def row_weights(self) -> Array:
        return np.ones(len(self.actual), np.intp) if self.weights is None else self.weights

    @property
    def n_rows(self) -> float:
        return self.confusion.sum().item()

    @property
    def n_mistakes(self) -> float:
        return self.row_weights[self.mistakes].sum().item()

    @cached_property
    def confusion(self) -> Array:
        """Rows are the actual classes, and columns the predicted."""
        n = len(self.classes)
        counts = np.bincount(self.actual * n + self.predicted, self.weights, n * n).reshape(n, n)
        return counts.astype(self.row_weights.dtype, copy=False)

    def cell(self, actual: int, predicted: int) -> Array:
        return np.flatnonzero((self.actual == actual) & (self.predicted == predicted))

    @property
    def mistakes(self) -> Array:
        return np.flatnonzero(self.actual != self.predicted)

    @property
    def accuracy(self) -> float:
        return float(ratio(self.confusion.trace(), self.n_rows))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        low, high = wilson(self.accuracy, self.n_rows)
        return float(low), float(high)

    @property
    def support(self) -> Array:
        return self.confusion.sum(axis=1)

    @property
    def precision(self) -> Array:
        return ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @property
    def recall(self) -> Array:
        return ratio(self.confusion.diagonal(), self.support)

    @property
    def f1(self) -> Array:
        return ratio(2 * self.precision * self.recall, self.precision + self.recall)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that occur."""
        return float(self.recall[self.support > 0].mean())

    @property
    def kappa(self) -> float:
        """Cohen's kappa: how far accuracy gets from chance agreement towards 1."""
        by_chance = float(self.support @ self.confusion.sum(axis=0).astype(float)) / self.n_rows**2
        return float(ratio(self.accuracy - by_chance, 1 - by_chance))

    def _ranked(self, label: int) -> tuple[Array, Array]:
        """True and false positives, as the probability demanded of `label` falls from above 1."""
        _, level = np.unique(-self.probabilities[:, label], return_inverse=True)
        hits, others = (
            np.bincount(level, self.row_weights * ((self.actual == label) == side)) for side in (True, False)
        )
        return np.r_[0, hits.cumsum()], np.r_[0, others.cumsum()]

    def roc(self, label: int) -> tuple[Array, Array]:
        """(false positive rates, true positive rates) for one class against the rest."""
        true, false = self._ranked(label)
        return ratio(false, false[-1]), ratio(true, true[-1])

    def precision_recall(self, label: int) -> tuple[Array, Array]:
        """(recalls, precisions) for one class against the rest."""
        true, false = self._ranked(label)
        return ratio(true, true[-1]), np.r_[1, true[1:] / (true + false)[1:]]

    def gains(self, label: int) -> tuple[Array, Array]:
        """(shares of the rows, the likeliest first; the shares of the class that they hold)"""
        true, false = self._ranked(label)
        return (true + false) / self.n_rows, ratio(true, true[-1])

    def lift(self, label: int, shares: Array) -> Array:
        """How many times as common the class is in each top share of the rows. Equally likely rows count evenly."""
        return np.interp(shares, *self.gains(label)) / shares

    def roc_area(self, label: int) -> float:
        false_rate, true_rate = self.roc(label)
        return float(np.trapezoid(true_rate, false_rate))

    def average_precision(self, label: int) -> float:
        recall, precision = self.precision_recall(label)
        return float(np.diff(recall) @ precision[1:])


def evaluate(model: Classifier, X: Any, y: Any, classes: Array | None = None, weights: Array | None = None) -> Scores:
    judged = model.judge(X)
    return Scores.of(model.classes_, judged, y, classes, weights)


def cost_threshold(false_alarm: float, miss: float) -> float:
    """The second class is the cheaper guess once p × miss > (1 - p) × false_alarm."""
    return false_alarm / (false_alarm + miss)
