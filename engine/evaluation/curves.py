"""Score against size. Each fold grows one tree, and cuts it back again and again."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Array, Progress
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import Scores, evaluate
from engine.evaluation.validation import CrossValidation, Folds, fresh
from engine.tree.cart import CART
from engine.tree.fitted import FittedTree
from engine.tree.models import TreeModel

_MOST_ALPHAS = 40


@dataclass(frozen=True)
class Curve:
    """A measure at each of several sizes, the smallest first, with its standard errors."""

    measure: Measure
    values: Array
    errors: Array

    @classmethod
    def of(cls, measure: Measure, results: Iterable[Scores]) -> "Curve":
        values, errors = np.array([(measure.of(result), measure.standard_error(result)) for result in results]).T
        return cls(measure, values, errors)

    def smallest_as_good_as(self, value: float, error: float) -> int | None:
        """The first that is better than `value`, or within `error` of it."""
        worse_by = (self.values - value) * (1 if self.measure.costs else -1)
        return next(iter(np.flatnonzero(worse_by <= error + 1e-12).tolist()), None)

    @property
    def one_standard_error(self) -> int:
        """The first within one standard error of the best."""
        best = self.measure.best(self.values)
        return self.smallest_as_good_as(self.values[best], self.errors[best]) or 0


@dataclass(frozen=True)
class FoldTrees:
    """`trees[fold][variant]`, with the encoded rows and the labels that each fold held out."""

    plan: Folds
    trees: list[list[FittedTree]]
    held_out: list[tuple[Array, Array]]
    seconds: float

    @classmethod
    def of(
        cls, model: TreeModel, plan: Folds, variants: Sequence[Mapping[str, Any]], progress: Progress | None = None
    ) -> "FoldTrees":
        """`variants` change only such options of `model` as cut its tree back."""
        trees, held_out, started = [], [], time.perf_counter()
        for train, (test_X, test_y) in plan:
            base = fresh(model, train[1])
            growth = base.grow(*train)
            trees.append([base.clone(**options).finish(growth).fitted() for options in variants])
            held_out.append((growth.training.encode(test_X), test_y))
            if progress:
                progress(len(trees), plan.n_tried)
        return cls(plan, trees, held_out, (time.perf_counter() - started) / plan.n_tried)

    def validation(self, variant: int) -> CrossValidation:
        """What `cross_validate` would give, without growing anything."""
        trees = [fold[variant] for fold in self.trees]
        parts = [
            Scores.of(tree.classes, tree.judge(values), y, self.plan.classes)
            for tree, (values, y) in zip(trees, self.held_out, strict=True)
        ]
        return self.plan.pooled(parts, self.seconds, float(np.mean([tree.tree.is_leaf.sum() for tree in trees])))

    def curve(self, measure: Measure = ACCURACY) -> Curve:
        return Curve.of(measure, map(self.validation, range(len(self.trees[0]))))


def _curve_of_variants(
    model: TreeModel,
    plan: Folds,
    variants: Sequence[Mapping[str, Any]],
    measure: Measure = ACCURACY,
    progress: Progress | None = None,
) -> Curve:
    """As `FoldTrees.curve`, but keeping no tree and no probabilities, which are large with many classes."""

    def fold_scores(train: tuple[Any, ...], test: tuple[Any, Array]) -> Iterator[Scores]:
        base = fresh(model, train[1])
        growth = base.grow(*train)
        values, nothing = growth.training.encode(test[0]), np.empty((len(test[1]), 0))
        for options in variants:
            tree = base.clone(**options).finish(growth).fitted()
            yield replace(Scores.of(tree.classes, tree.judge(values), test[1], plan.classes), probabilities=nothing)
            del tree

    by_fold = []
    for train, test in plan:
        by_fold.append(list(fold_scores(train, test)))
        if progress:
            progress(len(by_fold), plan.n_tried)
    return Curve.of(measure, (plan.pooled(list(parts), 0, 0) for parts in zip(*by_fold, strict=True)))


@dataclass(frozen=True)
class PruningPoint:
    """`confidence` is None for the unpruned tree. `training` and `validated` are values of the curve's measure."""

    confidence: float | None
    n_leaves: int
    training: float
    validated: float


def pruning_curve(
    model: TreeModel,
    training: tuple[Any, Any, Array | None],
    plan: Folds,
    confidences: Sequence[float | None],
    measure: Measure = ACCURACY,
    progress: Progress | None = None,
) -> list[PruningPoint]:
    """C4.5's size and score as pruning tightens. `training` is (X, y, the rows' weights)."""
    variants = [{"prune": confidence is not None, "confidence": confidence or 0.25} for confidence in confidences]
    curve = _curve_of_variants(model, plan, variants, measure, progress)
    X, y, weights = training
    growth = model.grow(X, y, weights)

    def point(confidence: float | None, options: Mapping[str, Any], validated: float) -> PruningPoint:
        tree = model.clone(**options).finish(growth)
        return PruningPoint(confidence, tree.n_leaves_, measure.of(evaluate(tree, X, y, weights=weights)), validated)

    return list(map(point, confidences, variants, curve.values.tolist()))


def prune_by_validation(model: CART, X: Any, y: Any, folds: int = 10) -> CART:
    """A fitted copy of `model`, with the largest `ccp_alpha` that validates within one standard error of the best.

    As in Breiman's book, each stretch of the pruning path is tried at its geometric middle. Of a long path, 40 are.
    """
    alphas = np.unique(model.cost_complexity_pruning_path(X, y).ccp_alphas)[::-1]
    middles = np.r_[2 * alphas[0], np.sqrt(alphas[1:] * alphas[:-1])]
    if len(middles) > _MOST_ALPHAS:
        middles = middles[np.unique(np.geomspace(1, len(middles), _MOST_ALPHAS).round().astype(int)) - 1]
    variants = [{"ccp_alpha": alpha} for alpha in middles.tolist()]
    curve = _curve_of_variants(model, Folds.of(X, y, folds), variants)
    return model.clone(**variants[curve.one_standard_error]).fit(X, y)
