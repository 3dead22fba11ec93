"""What sets nearest neighbours apart: the model is its training rows, and k cannot exceed them."""

import copy

from msgspec.structs import replace

from engine import KNN
from engine.estimator import Classifier
from splitlab.results.model_kinds.kind import Bench, ModelKind
from splitlab.state.workspace import KnnSettings, KnnSetup


class NeighboursKind(ModelKind):
    def for_folds(self, setup: KnnSetup, bench: Bench, n_rows: int) -> Classifier:
        return super().for_folds(KnnSetup(replace(setup.knn, k=min(setup.knn.k, n_rows))), bench, n_rows)

    def fitted(self, setup: KnnSetup, bench: Bench) -> KNN:
        """Models that differ only in how they vote share one set of training rows."""
        knn, dataset = setup.knn, bench.dataset
        basic = self.build(KnnSetup(KnnSettings(1, knn.metric, knn.scale)), bench).set_params(threshold=None)
        fitted = bench.cached(("knn", knn.metric, knn.scale), lambda: self.fit(basic, dataset.train))
        return copy.copy(fitted).set_params(
            k=min(knn.k, dataset.n_others), weights=knn.weights, threshold=bench.threshold
        )

    def headline(self, model: KNN) -> str:
        return f"k = {model.k}"

    def saved_note(self, model: KNN) -> str:
        return "which the file holds"
