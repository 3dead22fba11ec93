"""Score against size. Each fold grows one tree, and cuts it back again and again."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
        results = map(self.validation, range(len(self.trees[0])))
        values, errors = np.array([(measure.of(result), measure.standard_error(result)) for result in results]).T
        return Curve(measure, values, errors)


@dataclass(frozen=True)
class PruningPoint:
    """`confidence` is None for the unpruned tree. `training` and `validated` are values of the curve's measure."""

    confidence: float | None
    n_leaves: int
    training: float
    validated: float


def pruning_curve(
    model: TreeModel,
    X: Any,
    y: Any,
    confidences: Sequence[float | None],
    folds: int = 5,
    *,
    measure: Measure = ACCURACY,
    groups: Array | None = None,
    times: Array | None = None,
    tried: int | None = None,
    progress: Progress | None = None,
) -> list[PruningPoint]:
    """C4.5's size and score as pruning tightens."""
    variants = [{"prune": confidence is not None, "confidence": confidence or 0.25} for confidence in confidences]
    curve = FoldTrees.of(model, Folds.of(X, y, folds, 0, groups, tried, times), variants, progress).curve(measure)
    growth = model.grow(X, y)
    pruned = (model.clone(**options).finish(growth) for options in variants)
    return [
        PruningPoint(confidence, tree.n_leaves_, measure.of(evaluate(tree, X, y)), validated)
        for confidence, tree, validated in zip(confidences, pruned, curve.values.tolist(), strict=True)
    ]


def prune_by_validation(model: CART, X: Any, y: Any, folds: int = 10) -> CART:
    """A fitted copy of `model`, with the largest `ccp_alpha` that validates within one standard error of the best.

    As in Breiman's book, each stretch of the pruning path is tried at its geometric middle. Of a long path, 40 are.
    """
    alphas = np.unique(model.cost_complexity_pruning_path(X, y).ccp_alphas)[::-1]
    middles = np.r_[2 * alphas[0], np.sqrt(alphas[1:] * alphas[:-1])]
    if len(middles) > _MOST_ALPHAS:
        middles = middles[np.unique(np.geomspace(1, len(middles), _MOST_ALPHAS).round().astype(int)) - 1]
    variants = [{"ccp_alpha": alpha} for alpha in middles.tolist()]
    curve = FoldTrees.of(model, Folds.of(X, y, folds), variants).curve()
    return model.clone(**variants[curve.one_standard_error]).fit(X, y)
