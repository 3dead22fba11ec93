"""Cross-validation, and whether two models really differ."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Array, Progress
from engine.estimator import Classifier, check_number
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import Scores, evaluate
from engine.evaluation.splits import forward_folds, stratified_folds
from engine.inputs import as_column, as_inputs, encode_labels, take_rows
from engine.weights import by_name, class_weights, row_weights

Model = TypeVar("Model", bound=Classifier)


@dataclass(frozen=True)
class CrossValidation(Scores):
    """Each tried row's prediction by the model that did not see it. `rows` are their positions in X.

    `seconds` and `size` (leaves, rules or rows kept) are means over the folds.
    """

    rows: Array
    fold: Array
    seconds: float
    size: float

    @property
    def fold_accuracies(self) -> Array:
        right = np.bincount(self.fold, self.row_weights * (self.actual == self.predicted))
        return right / np.bincount(self.fold, self.weights)


@dataclass(frozen=True)
class Folds:
    X: Any
    y: Array
    classes: Array
    fold: Array
    n_tried: int
    is_forward: bool = False
    """Whether folds are periods, counted back from the latest, each of which trains on those before it."""
    weights: Array | None = None

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        folds: int,
        seed: int = 0,
        groups: Array | None = None,
        tried: int | None = None,
        times: Any = None,
        sample_weight: Any = None,
    ) -> "Folds":
        check_number("folds", folds, 2 if times is None else 1, whole=True)
        classes, labels = encode_labels(y)
        if (n_rows := as_inputs(X).n_rows) != len(labels):
            raise ValueError(f"X has {n_rows:,} rows, but y has {len(labels):,}.")
        if times is None:
            fold = stratified_folds(labels, folds, seed, groups)
        elif len(times := np.asarray(times)) != n_rows or (times != times).any():
            raise ValueError("times must have a value for every row.")
        else:
            fold = forward_folds(times, folds)
        weights = row_weights(sample_weight, n_rows)
        return cls(X, np.asarray(as_column(y)), classes, fold, min(tried or folds, folds), times is not None, weights)

    def __iter__(self) -> Iterator[tuple[tuple[Any, ...], tuple[Any, Array]]]:
        """For each fold, the arguments of `fit`, and the rows that were held out."""
        for fold in range(self.n_tried):
            train = np.flatnonzero(self.fold > fold if self.is_forward else self.fold != fold)
            test = np.flatnonzero(self.fold == fold)
            weights = () if self.weights is None else (self.weights[train],)
            yield (take_rows(self.X, train), self.y[train], *weights), (take_rows(self.X, test), self.y[test])

    def pooled(self, parts: list[Scores], seconds: float, size: float) -> CrossValidation:
        """Each tried fold's scores, put back in the order of the rows."""
        rows = np.flatnonzero(self.fold < self.n_tried)
        in_order = np.argsort(np.argsort(self.fold[rows], kind="stable"))
        actual, predicted, probabilities = (
            np.concatenate([getattr(part, name) for part in parts])[in_order]
            for name in ("actual", "predicted", "probabilities")
        )
        weights = None if self.weights is None else self.weights[rows]
        return CrossValidation(
            self.classes, actual, predicted, probabilities, rows, self.fold[rows], seconds, size, weights=weights
        )


def fresh(model: Model, y: Array) -> Model:
    """A copy to fit on the labels `y`. A fold can lose a rare class, which its threshold or weights speak of."""
    copy = model.clone(threshold=None) if model.threshold is not None and (y == y[0]).all() else model.clone()
    if isinstance(weights := model.get_params().get("class_weight"), Mapping):
        copy.set_params(class_weight=by_name(weights, encode_labels(y)[0]))
    return copy


def cross_validate(
    model: Classifier,
    X: Any,
    y: Any,
    folds: int = 10,
    seed: int = 0,
    *,
    groups: Array | None = None,
    times: Any = None,
    tried: int | None = None,
    sample_weight: Any = None,
    progress: Progress | None = None,
) -> CrossValidation:
    """Score `model` on stratified folds. Cuts, scaling and categories are refitted in each; `model` is not changed.

    Rows with equal `groups` share a fold. `tried` stops after that many folds, for a quick estimate. With each row's
    `times`, the folds are periods, the latest first, and each is predicted from the rows before it.
    `sample_weight` weighs the scores, and the fit of any model but `KNN`. A row stays whole, in one fold.
    """
    return validate_on(model, Folds.of(X, y, folds, seed, groups, tried, times, sample_weight), progress)


def validate_on(model: Classifier, plan: Folds, progress: Progress | None = None) -> CrossValidation:
    parts, size, started = [], 0.0, time.perf_counter()
    # Against all the classes, since a fold passes over those that it lacks.
    class_weights(model.get_params().get("class_weight"), plan.classes, np.ones(len(plan.classes)))
    for train, test in plan:
        fitted = fresh(model, train[1]).fit(*train[: 3 if model.takes_weights else 2])
        parts.append(evaluate(fitted, *test, plan.classes))
        size += getattr(fitted, "n_leaves_", getattr(fitted, "n_rules_", len(train[1]))) / plan.n_tried
        if progress:
            progress(len(parts), plan.n_tried)
    return plan.pooled(parts, (time.perf_counter() - started) / plan.n_tried, size)


@dataclass(frozen=True)
class Difference:
    """The first model's measure less the second's, and the chance of as large a gap between equal models."""

    mean: float
    t: float
    p_value: float


def corrected_t_test(first: CrossValidation, second: CrossValidation, measure: Measure = ACCURACY) -> Difference:
    """Nadeau and Bengio's test. Folds share training rows, so the variance grows by test size / training size.

    A fold counts by its rows, so the gap that is tested is the one between the two pooled scores.
    """
    if not np.array_equal(first.fold, second.fold) or first.fold.max() < 1:
        raise ValueError("The two models must be cross-validated on the same folds, and on at least two.")
    sizes = np.bincount(first.fold, first.weights)
    extra_loss = np.bincount(first.fold, first.row_weights * (measure.losses(first) - measure.losses(second)))
    deviations = (extra_loss - sizes * extra_loss.sum() / sizes.sum()) / sizes.mean()
    k, mean = len(sizes), measure.of(first) - measure.of(second)
    error = math.sqrt((1 / k + 1 / (k - 1)) * deviations.var(ddof=1))
    t = mean / error if error else math.copysign(math.inf, mean) if mean else 0.0
    return Difference(mean, t, _two_sided_p(t, k - 1))


def _two_sided_p(t: float, degrees: int) -> float:
    """Student's distribution, by the finite series that whole degrees of freedom allow."""
    angle = math.atan(abs(t) / math.sqrt(degrees))
    odd = degrees % 2
    term, total = math.cos(angle) ** odd, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    inside = math.sin(angle) * total
    return max(1 - (2 / math.pi * (angle + inside) if odd else inside), 0.0)
