"""k nearest neighbours as an estimator."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.arrays import Array, Progress, ratio
from engine.encoding import Recipe
from engine.estimator import Classifier, Training, check_choice, check_number
from engine.floats import narrowed
from engine.knn.search import nearest
from engine.knn.space import METRICS, SCALES, Space
from engine.knn.voting import WEIGHTS, Neighbours
from engine.model_file.saved import SavedBody, SavedRows


class KNN(Classifier):
    """Classify a row by the vote of its k nearest training rows, found exactly.

    Args:
        k: How many neighbours vote.
        metric: "euclidean", "manhattan", "chebyshev" or "cosine".
        scale: "minmax", "standard", or None for raw values.
        weights: "uniform", or "distance" for votes of 1/d.
        threshold: For two classes, predict the second when its share of the vote exceeds this.
        recipes: How columns were renamed or merged, so that raw rows still predict.

    >>> KNN(k=1).fit([[0], [10]], ["low", "high"]).predict([[2]]).tolist()
    ['low']
    """

    file_kind = "KNN"
    takes_weights = False

    labels_: Array

    def __init__(
        self,
        k: int = 3,
        metric: str = "euclidean",
        scale: str | None = "minmax",
        weights: str = "uniform",
        *,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
    ) -> None:
        self.k = k
        self.metric = metric
        self.scale = scale
        self.weights = weights
        self.threshold = threshold
        self.recipes = recipes

    def check_settings(self) -> None:
        super().check_settings()
        check_number("k", self.k, 1, whole=True)
        check_choice("metric", self.metric, METRICS)
        check_choice("scale", self.scale, SCALES)
        check_choice("weights", self.weights, WEIGHTS)

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows `X` and their labels `y`, and learn each column's scale."""
        self.check_settings()
        training = Training(X, y, self.recipes)
        _check_k(self.k, len(training.labels))
        training.describe_to(self)
        return self.remember(training.values.T, training.labels)

    def remember(self, points: Array, labels: Array) -> Self:
        """Copy encoded training rows (rows, columns) and their class indices."""
        _check_k(self.k, len(points))
        narrow = narrowed(points)
        self._points, self.labels_ = np.array(points, order="C") if narrow is points else narrow, labels
        self._spaces = {(self.metric, self.scale): Space(self.columns_, self._points, self.metric, self.scale)}
        vars(self).pop("points_", None)
        return self

    @cached_property
    def points_(self) -> Array:
        """The encoded training rows (rows, columns). Searches do without them where `narrowed` ones will do."""
        return self._points.astype(np.float64, copy=False)

    def contents(self) -> tuple[Mapping[str, Any], SavedRows]:
        return self.get_params(), SavedRows(self._points.astype(np.float64, copy=False), self.labels_)

    def restore(self, body: SavedBody) -> None:
        assert isinstance(body, SavedRows)
        self.remember(body.points, body.labels)

    @property
    def space_(self) -> Space:
        """Like k, the metric and the scale can be changed after `fit`, and the saved model is the live one."""
        if (key := (self.metric, self.scale)) not in self._spaces:
            self.check_settings()
            self._spaces[key] = Space(self.columns_, self._points, *key)
        return self._spaces[key]

    def search(self, X: Any = None, k: int | None = None, progress: Progress | None = None) -> Neighbours:
        """The neighbours of the rows `X`. Without `X`, those of each training row among the others."""
        self.check_fitted()
        k = self.k if k is None else k
        _check_k(k, len(self._points) - (X is None))
        if X is None:
            return self.search_among_others(np.arange(len(self._points)), k, progress)
        queries = self.encode(X).T
        queries = np.ascontiguousarray(queries if self._points.dtype.kind == "f" else narrowed(queries))
        return self._found(queries, *nearest(self.space_, self._points, queries, k, progress))

    def _found(self, queries: Array, distances: Array, rows: Array) -> Neighbours:
        empty = np.isnan(queries[:, 0])
        empty[empty] = np.isnan(queries[empty]).all(axis=1)
        shares = np.bincount(self.labels_, minlength=len(self.classes_)) / len(self.labels_)
        return Neighbours(distances, rows, self.labels_[rows], empty, shares)

    def search_among_others(
        self, queries: Array, k: int, progress: Progress | None = None, groups: Array | None = None
    ) -> Neighbours:
        """Leave-one-out: the neighbours of the training rows `queries`, without themselves or their `groups`."""
        groups = np.arange(len(self._points)) if groups is None else groups
        # Search as much further as a group is large, to the next power of 8 so that few searches are needed.
        spare = 8 ** np.ceil(np.log2(np.bincount(groups)[groups[queries]]) / 3).astype(int)
        distances, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.intp)
        for extra in np.unique(spare):
            some = np.flatnonzero(spare == extra)
            reach = min(k + int(extra), len(self._points))
            near, found = nearest(self.space_, self._points, self._points[queries[some]], reach, progress)
            others = groups[found] != groups[queries[some], None]
            others &= others.cumsum(axis=1) <= k
            distances[some], rows[some] = near[others].reshape(-1, k), found[others].reshape(-1, k)
        return self._found(self._points[queries], distances, rows)

    def kneighbors(self, X: Any = None, k: int | None = None) -> tuple[Array, Array]:
        """(distances, training rows), each (rows of X, k), nearest first. Equal distances go to the earlier row."""
        found = self.search(X, k)
        return found.distances, found.rows

    def judge(self, X: Any) -> tuple[Array, Array]:
        return self.search(X).judge(self.k, self.weights, self.threshold)

    def accuracy_by_k(self, most: int) -> Array:
        """Leave-one-out accuracy on the training rows for k = 1 to `most`, from one search."""
        return self.search(None, most).accuracy_by_k(self.labels_, self.weights, self.threshold)

    def distance_shares(self, row: Any, neighbours: Array) -> Array:
        """Each column's share of the distance from one raw row to these training rows: (neighbours, columns)."""
        query = self.encode(row).T.repeat(len(neighbours), axis=0)
        parts = self.space_.parts(query, self._points[neighbours])
        return ratio(parts, parts.sum(axis=1, keepdims=True))


def _check_k(k: int, n_rows: int) -> None:
    check_number("k", k, 1, whole=True)
    if k > n_rows:
        raise ValueError(f"k is {k}, but there are too few rows to choose from (n_samples = {n_rows}). Lower k.")
