"""The score to beat."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from engine.arrays import Array
from engine.encoding import Recipe
from engine.estimator import Classifier, decide
from engine.inputs import as_inputs, encode_labels


class Majority(Classifier):
    """Gives every row the training set's class shares, and so its commonest class."""

    def __init__(self, *, threshold: float | None = None, recipes: Mapping[str, Recipe] | None = None) -> None:
        self.threshold = threshold
        self.recipes = recipes

    def fit(self, X: Any, y: Any) -> Self:
        classes, labels = encode_labels(y)
        self.adopt([], classes, named=False, target=None)
        self.shares_ = np.bincount(labels) / len(labels)
        return self

    def judge(self, X: Any) -> tuple[Array, Array]:
        self.check_fitted()
        probabilities = np.tile(self.shares_, (as_inputs(X).n_rows, 1))
        return decide(probabilities, self.threshold), probabilities
