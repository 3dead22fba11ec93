"""One point of a sweep: a model's scores and size, on a share of the training rows or with noise in their labels."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.estimator import Classifier
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import evaluate
from engine.evaluation.validation import Folds, fresh
from engine.inputs import encode_labels, take_rows


def _check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {share!r}.")


def with_noise(y: Array, share: float, seed: int | Sequence[int] = 0) -> Array:
    """A copy in which `share` of the labels have another class. With one seed, more noise keeps the earlier changes.

    >>> int(with_noise(np.repeat([0, 1], 10), 1.0)[:10].sum())
    10
    """
    _check_share("noise", share)
    classes, labels = encode_labels(y)
    noisy, random = np.array(y), np.random.RandomState(seed)
    if len(classes) > 1:
        rows = random.permutation(len(y))[: round(share * len(y))]
        shifts = random.randint(1, len(classes), len(y))
        noisy[rows] = classes[(labels[rows] + shifts[rows]) % len(classes)]
    return noisy


def kept_count(n_rows: int, share: float) -> int:
    """How many rows `share_of_rows` keeps."""
    return min(max(round(share * n_rows), 2), n_rows)


def share_of_rows(y: Array, share: float, seed: int | Sequence[int] = 0) -> Array:
    """The positions of `share` of the rows, in the classes' proportions. A larger share holds every smaller one."""
    _check_share("share", share)
    order = np.random.RandomState(seed).permutation(len(y))
    labels, depth = encode_labels(y)[1][order], np.empty(len(y))
    for label, count in enumerate(np.bincount(labels)):
        depth[labels == label] = np.arange(count) / count
    return np.sort(order[np.argsort(depth, kind="stable")[: kept_count(len(y), share)]])


def fit_altered(
    model: Classifier,
    X: Any,
    y: Array,
    weights: Array | None = None,
    *,
    share: float = 1.0,
    noise: float = 0.0,
    seed: Sequence[int] = (0,),
) -> tuple[Classifier, Array]:
    """(a copy of `model` fitted on `share` of the rows, with `noise` in their labels; those rows' positions)"""
    rows = share_of_rows(y, share, [*seed, 0])
    labels = with_noise(y[rows], noise, [*seed, 1])
    weighed = (weights[rows],) if weights is not None and model.takes_weights else ()
    return fresh(model, labels).fit(take_rows(X, rows), labels, *weighed), rows


@dataclass(frozen=True)
class Run:
    """The measure on the rows that were learnt and on those held out, and the mean size: leaves, rules or rows."""

    training: float
    validated: float
    size: float


def sweep_run(
    model: Classifier,
    plan: Folds,
    measure: Measure = ACCURACY,
    *,
    share: float = 1.0,
    noise: float = 0.0,
    seed: int = 0,
) -> Run:
    """Cross-validate `model`, altering each fold's training rows alone. Both scores go by the true labels."""
    held_out, training, sizes = [], [], []
    for fold, ((X, y, *given), test) in enumerate(plan):
        weights = given[0] if given else None
        fitted, rows = fit_altered(model, X, y, weights, share=share, noise=noise, seed=(seed, fold))
        own = evaluate(fitted, take_rows(X, rows), y[rows], plan.classes, None if weights is None else weights[rows])
        training.append(measure.of(own))
        held_out.append(evaluate(fitted, *test, plan.classes))
        sizes.append(getattr(fitted, "n_leaves_", getattr(fitted, "n_rules_", len(rows))))
    return Run(float(np.mean(training)), measure.of(plan.pooled(held_out, 0, 0)), float(np.mean(sizes)))


@dataclass(frozen=True)
class Spread:
    """A mean and the sample standard deviation, which one value does not have."""

    mean: float
    deviation: float | None

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None)


def spreads(runs: Sequence[Run]) -> list[Spread]:
    """Over the runs: of the training score, the validated score and the size."""
    return [Spread.of(values) for values in zip(*map(astuple, runs), strict=True)]
