"""What sets a rule set apart: costs always shape it."""

from typing import Any

from engine import RuleSet
from engine.tree.models import LevelProgress
from splitlab.datasets.dataset import Dataset, Rows
from splitlab.limits import dashboard_limits
from splitlab.results.costs import cost_weights
from splitlab.results.model_kinds.kind import Bench, ModelKind
from splitlab.state.workspace import RulesSetup


class RulesKind(ModelKind):
    def options(self, setup: RulesSetup, dataset: Dataset) -> dict[str, Any]:
        return super().options(setup, dataset) | {"max_cells": dashboard_limits().tree_cells}

    def fit(self, model: RuleSet, rows: Rows, progress: LevelProgress | None = None) -> RuleSet:
        return model.fit(rows.X, rows.y, rows.weights)

    def build(self, setup: RulesSetup, bench: Bench) -> RuleSet:
        model = super().build(setup, bench)
        if bench.measure.costs:
            model.set_params(class_weight=cost_weights(bench.dataset, bench.measure))
        return model
