"""What each decision threshold would make of the same probabilities of two classes."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, ratio
from engine.decision import TIE_DIGITS, decide
from engine.evaluation.metrics import Scores

LEVELS = np.arange(1, 1000) / 1000


def for_second_class(level: float, label: int) -> float:
    """A threshold on the class `label` as models take it. The same step leads back."""
    return level if label == 1 else round(1 - level, 12)


def at_level(scores: Scores, label: int, level: float) -> Scores:
    predicted = decide(scores.probabilities, for_second_class(level, label))
    return Scores(scores.classes, scores.actual, predicted, scores.probabilities, weights=scores.weights)


def has_ties(scores: Scores, label: int, level: float) -> bool:
    return bool(((scores.probabilities[:, label] - level).round(TIE_DIGITS) == 0).any())


@dataclass(frozen=True)
class Sweep:
    """One class's counts at each of `LEVELS` that no row sits on, so that no rule for ties plays a part."""

    levels: Array
    found: Array
    missed: Array
    false_alarms: Array

    @classmethod
    def of(cls, scores: Scores, label: int) -> "Sweep":
        chances, is_class = scores.probabilities[:, label].round(TIE_DIGITS), scores.actual == label
        is_clear = ~np.isin(LEVELS, chances)
        levels = LEVELS[is_clear] if is_clear.any() else LEVELS
        order = np.argsort(chances)
        below = chances[order].searchsorted(levels, side="right" if label == 1 else "left")
        own, others = (np.r_[0, (scores.row_weights * part)[order].cumsum()] for part in (is_class, ~is_class))
        return cls(levels, own[-1] - own[below], own[below], others[-1] - others[below])

    @property
    def recall(self) -> Array:
        return ratio(self.found, self.found + self.missed)

    @property
    def precision(self) -> Array:
        return ratio(self.found, self.found + self.false_alarms)

    @property
    def f1(self) -> Array:
        return ratio(2 * self.found, 2 * self.found + self.missed + self.false_alarms)

    def cheapest(self, miss: float, false_alarm: float) -> float:
        return self._least((miss * self.missed + false_alarm * self.false_alarms) / min(miss, false_alarm))

    def best_f1(self) -> float:
        return self._least(-self.f1)

    def for_recall(self, wanted: float) -> float | None:
        """The level with the fewest false alarms, and then misses, of those that find so much of the class."""
        is_enough = self.recall.round(TIE_DIGITS) >= wanted
        return (
            self._least(np.where(is_enough, self.false_alarms - self.recall / 2, np.inf)) if is_enough.any() else None
        )

    def _least(self, losses: Array) -> float:
        """The middle of the best levels, which leaves the most room for new rows."""
        losses = losses.round(TIE_DIGITS)
        best = self.levels[losses == losses.min()]
        return float(best[len(best) // 2])
