"""What every kind of tree shares: one section of the workspace, edits, and growing apart from pruning."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace

from engine import ValidationPruning
from engine.estimator import Classifier
from engine.tree.lookahead import SIZES
from engine.tree.models import Growth, LevelProgress, TreeModel
from splitlab.datasets.dataset import Dataset, Rows
from splitlab.limits import dashboard_limits
from splitlab.problems import counted
from splitlab.results.costs import cost_weights
from splitlab.results.model_kinds.kind import Bench, Contender, ModelKind, Setting
from splitlab.state.workspace import CUT_SWITCHES, CutSettings, Setup, TreeSettings, TreeSetup, Workspace

MAX_DEPTH = Setting("tree.max_depth", "Greatest depth", "the most tests on a path")
MAX_LEAVES = Setting("tree.max_leaves", "Leaves", "the most leaves")
CLASS_WEIGHT = Setting(
    "tree.class_weight", "Classes count", "how much each class counts", {"none": "By their rows", "balanced": "Equally"}
)
_CUT_COUNT = Setting("cuts.count", "Cuts", "Gini cuts for each numeric column", argument="cuts")


def tree_setup(tree: TreeSettings, cuts: CutSettings) -> TreeSetup:
    """Cuts that the tree does not use are left out, so that changing them retrains nothing."""
    return TreeSetup(tree, cuts if tree.on_cuts else CutSettings())


def tree_on_cuts(tree: TreeSettings) -> TreeSettings:
    """The tree that scores the cuts: this one without its edits or, if it cannot use cuts, the default algorithm."""
    algorithm = tree.algorithm if tree.algorithm in CUT_SWITCHES else TreeSettings().algorithm
    return replace(tree, algorithm=algorithm, edits=(), **dict.fromkeys(CUT_SWITCHES.values(), True))


def _training_weight(model: TreeModel) -> float:
    return float(model.tree_.weight[0])


@dataclass(frozen=True, kw_only=True)
class TreeKind(ModelKind):
    """Its `name` is the workspace's `tree.algorithm`."""

    section: str = "tree"
    title: str = "Tree"
    setup_type: Callable[..., Setup] = TreeSetup
    unit: tuple[str, str] = ("leaf", "leaves")
    count: Callable[[Any], int] = attrgetter("n_leaves_")
    n_rows: Callable[[Any], float] = _training_weight
    explanation: Literal["path", "rule", "neighbours", "verdict"] = "path"
    without_cuts: str = ""
    """What it does with numbers while its cuts are switched off."""
    is_compared_both_ways: bool = False
    """Whether Compare shows it with cuts and without."""
    has_pruning_curve: bool = False
    can_be_unlimited: bool = True

    @property
    def has_slider(self) -> bool:
        return MAX_LEAVES in self.settings

    @property
    def cuts_switch(self) -> str | None:
        """The field that puts it on the tuned cuts, if it can use them."""
        return CUT_SWITCHES.get(self.name)

    @property
    def flags(self) -> list[Setting]:
        return [*super().flags, _CUT_COUNT] if self.cuts_switch else super().flags

    def setup(self, workspace: Workspace) -> TreeSetup:
        return tree_setup(workspace.tree, workspace.cuts)

    def with_setup(self, workspace: Workspace, setup: TreeSetup) -> Workspace:
        """A tree that uses no cuts leaves the tuned ones as they are."""
        return replace(workspace, tree=setup.tree, cuts=setup.cuts if setup.tree.on_cuts else workspace.cuts)

    def contenders(self, workspace: Workspace, dataset: Dataset) -> list[Contender]:
        def variant(**changes: Any) -> TreeSetup:
            changed = replace(workspace.tree, algorithm=self.name, **changes)
            return tree_setup(changed if changed == workspace.tree else replace(changed, edits=()), workspace.cuts)

        if not (self.cuts_switch and self.is_compared_both_ways):
            return [Contender(self.key, self.name, variant())]
        plain = Contender(self.key, self.name, variant(**{self.cuts_switch: False}))
        on_cuts = Contender(f"{self.key} cuts", f"{self.name} on cuts", variant(**{self.cuts_switch: True}))
        return [plain, on_cuts] if dataset.numeric else [plain]

    def options(self, setup: TreeSetup, dataset: Dataset) -> dict[str, Any]:
        options = super().options(setup, dataset)
        options |= {"edits": setup.tree.edits, "max_cells": dashboard_limits().tree_cells}
        if setup.tree.validation_pruning != "none" and len(held := dataset.validation):
            options["validation_pruning"] = ValidationPruning(
                held.X, held.y, setup.tree.validation_pruning, held.weights
            )
        if not self.can_be_unlimited:
            options["max_leaves"] = options["max_leaves"] or SIZES
        if self.cuts_switch:
            own, count = dict(setup.cuts.columns), setup.cuts.count
            cuts = {name: own.get(name, count) for name in dataset.numeric} if own else count
            options |= {"cuts": cuts if setup.tree.on_cuts else None, "cut_criterion": setup.cuts.criterion}
        return options

    def build(self, setup: TreeSetup, bench: Bench) -> TreeModel:
        model = super().build(setup, bench)
        if bench.measure.costs and setup.tree.follows_costs:
            model.set_params(class_weight=cost_weights(bench.dataset, bench.measure))
        return model

    def for_folds(self, setup: TreeSetup, bench: Bench, n_rows: int) -> Classifier:
        return self.fitted(setup, bench).pinned() if setup.tree.edits else super().for_folds(setup, bench, n_rows)

    def fit(self, model: TreeModel, rows: Rows, progress: LevelProgress | None = None) -> TreeModel:
        return model.fit(rows.X, rows.y, rows.weights, progress=progress)

    def growth(self, setup: TreeSetup, bench: Bench) -> Growth:
        """Keyed on the rules of growing alone, so pruning, edits and the slider never regrow the tree."""
        model, train = self.build(setup, bench), bench.dataset.train
        if self.has_slider and (setup.tree.max_leaves or np.inf) < SIZES:
            model.set_params(max_leaves=SIZES)
        key = "growth", model.rules(), repr(model.class_weight), setup.tree.on_cuts, setup.cuts
        return bench.cached(key, lambda: model.grow(train.X, train.y, train.weights))

    def fitted(self, setup: TreeSetup, bench: Bench) -> TreeModel:
        return bench.cached(
            ("tree", setup, bench.threshold),
            lambda: self.build(setup, bench).finish(self.growth(setup, bench)),
        )

    def describe(self, setup: TreeSetup) -> str:
        tree, cuts, parts = setup.tree, setup.cuts, [super().describe(setup)]
        if tree.on_cuts:
            parts.append("tuned cuts" if cuts.columns else counted(cuts.count, f"{cuts.criterion.capitalize()} cut"))
        if MAX_DEPTH in self.settings and tree.max_depth is not None:
            parts.append(f"depth up to {tree.max_depth}")
        if tree.class_weight == "balanced":
            parts.append("classes weighed equally")
        if tree.validation_pruning != "none":
            parts.append(f"validation pruning {tree.validation_pruning}")
        if tree.edits:
            parts.append(counted(len(tree.edits), "edit"))
        return ", ".join(parts)

    def is_hand_tuned(self, setup: TreeSetup) -> bool:
        return bool(setup.tree.edits) or any(isinstance(cuts, tuple) for _, cuts in setup.cuts.columns)

    def tree_of(self, model: TreeModel) -> TreeModel:
        return model
