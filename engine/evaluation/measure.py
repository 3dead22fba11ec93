"""The one figure by which models and settings are compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from engine.arrays import Array
from engine.decision import TIE_DIGITS
from engine.evaluation.metrics import Scores


@dataclass(frozen=True)
class Measure:
    """Accuracy or, given `costs`, the mean cost of a row.

    `costs` pairs a class's name with the cost of getting one of its rows wrong. Any other class costs 1.

    >>> Measure().show_gap(0.9333, 0.9127), Measure((("ill", 9.0),)).best([0.4, 0.2, 0.2])
    ('2.0 points', 1)
    """

    costs: tuple[tuple[str, float], ...] = ()

    @property
    def name(self) -> str:
        return "mean cost" if self.costs else "accuracy"

    def prices(self, classes: Array) -> Array:
        """What a mistake on a row of each class loses."""
        costs = dict(self.costs)
        return np.array([costs.get(str(label), 1.0) for label in classes])

    def losses(self, scores: Scores) -> Array:
        """What each row lost: nothing, if it was predicted rightly."""
        return self.prices(scores.classes)[scores.actual] * (scores.actual != scores.predicted)

    def from_loss(self, total: Array, n_rows: float) -> Array:
        """The measure of `n_rows` rows that together lost `total`."""
        return (total if self.costs else n_rows - total) / (n_rows or 1)

    def of(self, scores: Scores) -> float:
        return float(self.from_loss(self.losses(scores) @ scores.row_weights, scores.n_rows))

    def standard_error(self, scores: Scores) -> float:
        losses = self.losses(scores)
        variance = np.average((losses - np.average(losses, weights=scores.weights)) ** 2, weights=scores.weights)
        return math.sqrt(variance / scores.n_rows)

    def _standing(self, values: Sequence[float] | Array) -> Array:
        """Lower is better. It is rounded, so that the order of a sum cannot break a tie."""
        return (np.asarray(values) / (self._least_cost if self.costs else -1)).round(TIE_DIGITS)

    def ranking(self, values: Sequence[float] | Array) -> list[int]:
        """Positions in `values`, the best first. Equals keep their order."""
        return np.argsort(self._standing(values), kind="stable").tolist()

    def leaders(self, values: Sequence[float] | Array) -> list[int]:
        """The positions of the best value and of its equals."""
        standing = self._standing(values)
        return np.flatnonzero(standing == standing.min()).tolist()

    def best(self, values: Sequence[float] | Array) -> int:
        """The position of the first of the best values."""
        return self.leaders(values)[0]

    @property
    def _least_cost(self) -> float:
        return min(cost for _, cost in self.costs)

    @property
    def number_format(self) -> str:
        """For Python and plotly alike. It shows the cheapest mistake in a thousand rows."""
        return f",.{max(3 - math.floor(math.log10(self._least_cost)), 0)}f" if self.costs else ".1%"

    def show(self, value: float) -> str:
        return format(value, self.number_format)

    def show_gap(self, first: float, second: float, *, signed: bool = False) -> str:
        """The difference of the two figures as they are shown, so that a reader's subtraction agrees."""
        gap = shown_difference(self.show(first), self.show(second))
        number = f"{gap:+,f}" if signed else f"{abs(gap):,f}"
        return f"{number} per row" if self.costs else f"{number} points"


ACCURACY = Measure()


def shown_difference(first: str, second: str) -> Decimal:
    """One printed figure less another, exactly. Percentages give points."""
    minuend, subtrahend = (Decimal(text.replace(",", "").removesuffix("%")) for text in (first, second))
    return minuend - subtrahend
