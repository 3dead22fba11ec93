"""The one rule that turns probabilities into a class, for every predictor and export."""

import numpy as np

from engine.arrays import Array

# Scores are rounded before they are compared, so that the order of a sum cannot break a tie.
TIE_DIGITS = 9


def class_scores(probabilities: Array, threshold: float | None, class_weights: Array | None = None) -> Array:
    """Shift or scale probabilities (rows, classes) so that the highest wins.

    The second of two wins iff it exceeds `threshold`. That already prices the mistakes, so class weights then do not.
    """
    if threshold is None and class_weights is not None:
        return probabilities * (class_weights / class_weights.max())
    return probabilities if threshold is None else probabilities - np.array([1 - threshold, threshold])


def decide(probabilities: Array, threshold: float | None = None, precedence: Array | None = None) -> Array:
    """Each row's class index. A tie goes to the lowest `precedence`, or else to the first class."""
    scores = class_scores(probabilities, threshold).round(TIE_DIGITS)
    if precedence is None:
        return scores.argmax(axis=1)
    return np.where(scores == scores.max(axis=1, keepdims=True), precedence, np.inf).argmin(axis=1)
