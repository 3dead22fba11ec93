"""The score to beat."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from engine.arrays import Array
from engine.decision import decide
from engine.encoding import Recipe
from engine.estimator import Classifier, Training


class Majority(Classifier):
    """Gives every row the training set's class shares, and so its commonest class."""

    def __init__(self, *, threshold: float | None = None, recipes: Mapping[str, Recipe] | None = None) -> None:
        self.threshold = threshold
        self.recipes = recipes

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        training = Training(X, y, self.recipes, sample_weight)
        training.describe_to(self)
        counts = np.bincount(training.labels, training.weights)
        self.shares_ = counts / counts.sum()
        return self

    def judge(self, X: Any) -> tuple[Array, Array]:
        probabilities = np.tile(self.shares_, (self.encode(X).shape[1], 1))
        return decide(probabilities, self.threshold), probabilities

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
