"""Neighbour searches for the dashboard. Each runs once, for the largest k, and stays in `st.cache_data`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import streamlit as st

from engine import KNN
from engine.arrays import Array
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import Scores
from engine.evaluation.splits import forward_folds, sample
from engine.knn.voting import Neighbours
from splitlab.datasets.dataset import Rows
from splitlab.limits import dashboard_limits
from splitlab.results.analysis import QUICK_FOLDS, Analysis
from splitlab.results.cache import working
from splitlab.results.lazy import lazy_property
from splitlab.state.workspace import MOST_NEIGHBOURS, KnnSettings, digest_of

Part = Literal["training", "validation", "test"]
# Beyond about two seconds of work, a fixed sample of the rows is scored, and the page says so.
_MOST_PRODUCTS = 4e10
_MOST_QUERIES = {"training": 5000, "validation": 5000, "test": 20_000}


@st.cache_data(max_size=dashboard_limits().cache_bytes // 6, show_spinner=False)
def _search(key: str, _run: Callable[[], Neighbours]) -> Neighbours:
    """Streamlit hashes only a sample of a large array, so the key is a digest of the content and the settings."""
    return _run()


@dataclass(frozen=True)
class Search:
    """The training rows, each among the others (leave-one-out), or the validation or test rows.

    With a split by time, the latest training rows are searched among the earlier ones.
    """

    analysis: Analysis
    settings: KnnSettings
    part: Part

    @property
    def all_rows(self) -> Rows:
        dataset = self.analysis.dataset
        if self.part != "training":
            return dataset.parts[self.part]
        return dataset.train if self._is_late is None else dataset.train.take(self._is_late)

    @lazy_property
    def _is_late(self) -> Array | None:
        times = self.analysis.dataset.times
        if times is None or self.part != "training":
            return None
        return self.analysis.cached("late", lambda: forward_folds(times, self.analysis.usable_folds(QUICK_FOLDS)) == 0)

    @property
    def method(self) -> str:
        """How the rows are scored."""
        if self.part != "training":
            return f"{self.part.capitalize()} rows"
        return "Leave-one-out" if self.analysis.dataset.times is None else "Latest from earlier"

    @property
    def most(self) -> int:
        late = self._is_late
        return min(MOST_NEIGHBOURS, self.analysis.dataset.n_others if late is None else int((~late).sum()))

    def positions(self) -> Array:
        affordable = int(_MOST_PRODUCTS / self.analysis.dataset.train.X.size)
        chosen = len(self.all_rows), min(_MOST_QUERIES[self.part], max(affordable, 1000))
        return self.analysis.cached(("queries", chosen), lambda: sample(*chosen))

    def rows(self) -> Rows:
        positions = self.positions()
        return (
            self.all_rows
            if len(positions) == len(self.all_rows)
            else self.analysis.cached(("searched", self.part), lambda: self.all_rows.take(positions))
        )

    def neighbours(self) -> Neighbours:
        def run() -> Neighbours:
            model = self.analysis.knn(self.settings)
            if self._is_late is not None:
                return self._among_earlier(model, np.flatnonzero(~self._is_late))
            if self.part == "training":
                return model.search_among_others(self.positions(), self.most, groups=self.analysis.dataset.groups)
            return model.search(self.rows().X, self.most)

        key = repr((self.analysis.workspace.data, self.settings.metric, self.settings.scale, self.part))
        with working(heavy=self.analysis.is_heavy()):
            return _search(digest_of(key.encode()), run)

    def _among_earlier(self, model: KNN, earlier: Array) -> Neighbours:
        """Rows and classes are numbered as in `model`, which has all the training rows."""
        rows = self.analysis.dataset.train.take(earlier)
        found = model.clone(k=1, threshold=None).fit(rows.X, rows.y).search(self.rows().X, self.most)
        shares = np.bincount(model.labels_[earlier], minlength=len(model.classes_)) / len(earlier)
        return replace(found, rows=earlier[found.rows], labels=model.labels_[earlier[found.rows]], shares=shares)

    def by_k(self, measure: Measure) -> Array:
        """The measure at k = 1, 2, ..."""
        analysis, settings = self.analysis, self.settings

        def count() -> Array:
            classes, labels, counts = analysis.dataset.classes, self.rows().labels, self.rows().row_weights
            position = {label: index for index, label in enumerate(analysis.knn(settings).classes_.tolist())}
            actual = np.array([position.get(label, -1) for label in classes.tolist()])[labels]
            lost = self.neighbours().loss_by_k(
                actual, measure.prices(classes)[labels] * counts, settings.weights, analysis.threshold
            )
            return measure.from_loss(lost, counts.sum())

        return analysis.cached(
            ("by k", self.part, settings.metric, settings.scale, settings.weights, analysis.threshold, measure), count
        )

    def accuracy_by_k(self) -> Array:
        return self.by_k(ACCURACY)

    def best_k(self) -> int:
        """The smallest of the best k."""
        return self.analysis.measure.best(self.by_k(self.analysis.measure)) + 1

    def scores(self) -> Scores:
        def score() -> Scores:
            model = self.analysis.knn(self.settings)
            judged = self.neighbours().judge(min(model.k, self.most), model.weights, model.threshold)
            return Scores.of(model.classes_, judged, self.rows().y, self.analysis.dataset.classes, self.rows().weights)

        return self.analysis.cached(("knn scores", self.part, self.settings, self.analysis.threshold), score)


def scored_search(analysis: Analysis) -> Search:
    """The search whose score the pages report: the test rows' or, without any, leave-one-out."""
    return Search(analysis, analysis.workspace.knn, "test" if len(analysis.dataset.test) else "training")


def tuning_search(analysis: Analysis) -> Search:
    """The search that suggests k: the validation rows' or, without any, leave-one-out."""
    return Search(analysis, analysis.workspace.knn, "validation" if analysis.has_validation_rows else "training")
