"""From neighbours to a class. One search for the largest k serves every smaller k and both weightings."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, slices
from engine.decision import TIE_DIGITS, class_scores, decide

WEIGHTS = ("uniform", "distance")


@dataclass(frozen=True)
class Neighbours:
    """`distances`, training `rows` and their `labels`, all (queries, k) and nearest first.

    A query without any known value is `empty`. Every row is as near to it as any other, so all vote: it gets the
    classes' `shares` of the training rows.
    """

    distances: Array
    rows: Array
    labels: Array
    empty: Array
    shares: Array

    @property
    def n_classes(self) -> int:
        return len(self.shares)

    def of(self, queries: Array | slice) -> "Neighbours":
        return Neighbours(
            self.distances[queries], self.rows[queries], self.labels[queries], self.empty[queries], self.shares
        )

    def votes(self, k: int, weights: str) -> Array:
        """Each neighbour's vote (queries, k). By distance it is 1/d, and exact matches take the whole vote."""
        distances = self.distances[:, :k]
        if weights == "uniform":
            return np.ones(distances.shape)
        nearest = distances[:, :1]
        return np.divide(nearest, distances, out=np.ones(distances.shape), where=distances > 0)

    def _slots(self, k: int) -> Array:
        return self.labels[:, :k] + np.arange(len(self.labels))[:, None] * self.n_classes

    def _first_seen(self, k: int) -> Array:
        """The rank of each class's nearest member (queries, classes); k if it has none."""
        first = np.full(len(self.labels) * self.n_classes, k)
        slots = self._slots(k)
        for rank in reversed(range(k)):
            first[slots[:, rank]] = rank
        return first.reshape(-1, self.n_classes)

    def judge(self, k: int, weights: str, threshold: float | None = None) -> tuple[Array, Array]:
        """(class indices, probabilities). A tie goes to the tied class with the nearest member."""
        tally = np.bincount(self._slots(k).ravel(), self.votes(k, weights).ravel(), len(self.labels) * self.n_classes)
        tally = tally.reshape(-1, self.n_classes)
        probabilities = tally / tally.sum(axis=1, keepdims=True)
        probabilities[self.empty] = self.shares
        return decide(probabilities, threshold, self._first_seen(k)), probabilities

    def tied(self, k: int, weights: str, threshold: float | None = None) -> Array:
        """Whether each query's vote was a tie."""
        scores = class_scores(self.judge(k, weights)[1], threshold).round(TIE_DIGITS)
        return (scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1

    def accuracy_by_k(self, actual: Array, weights: str, threshold: float | None = None) -> Array:
        """The accuracy at k = 1, 2, ..., given each query's true class index."""
        mistakes = self.loss_by_k(actual, np.ones(len(actual)), weights, threshold)
        return (len(actual) - mistakes) / max(len(actual), 1)

    def loss_by_k(self, actual: Array, prices: Array, weights: str, threshold: float | None = None) -> Array:
        """The total loss at k = 1, 2, ..., given each query's true class index and the price of getting it wrong."""
        most = self.labels.shape[1]
        lost = np.zeros(most)
        for part in slices(len(actual), (1 << 16) // self.n_classes):
            some = self.of(part)
            slots, votes, first = some._slots(most).T.copy(), some.votes(most, weights).T.copy(), some._first_seen(most)
            tally, totals, empty = np.zeros(first.shape), votes.cumsum(axis=0), np.flatnonzero(some.empty)
            for rank in range(most):
                tally.ravel()[slots[rank]] += votes[rank]
                probabilities = tally / totals[rank, :, None]
                probabilities[empty] = self.shares
                chosen = decide(probabilities, threshold, first)
                lost[rank] += prices[part] @ (chosen != actual[part])
        return lost
