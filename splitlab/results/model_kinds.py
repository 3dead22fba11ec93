"""From settings to unfitted models, and to their names."""

from typing import Any

from msgspec.structs import replace

from engine import C45, ID3, KNN
from engine.estimator import Classifier
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import cost_threshold
from splitlab.datasets.dataset import Dataset
from splitlab.limits import dashboard_limits
from splitlab.problems import counted
from splitlab.state.workspace import CutSettings, KnnSettings, KnnSetup, Setup, TreeSettings, TreeSetup, Workspace

SCALE_NAMES = {"minmax": "Min-max", "standard": "Standard", "none": "None"}
CRITERION_NAMES = {"gain": "Gain", "gain_ratio": "Gain ratio", "gini": "Gini"}


def tree_setup(tree: TreeSettings, cuts: CutSettings) -> TreeSetup:
    """Cuts that the tree does not use are left out, so that changing them retrains nothing."""
    return TreeSetup(tree, cuts if tree.on_cuts else CutSettings())


def mean_cost(workspace: Workspace, dataset: Dataset) -> Measure:
    """With a cost for each class that the models know, in their order."""
    costs = dict(workspace.costs)
    return Measure(tuple((str(label), costs.get(str(label), 1.0)) for label in dataset.trained_classes))


def measure_for(workspace: Workspace, dataset: Dataset) -> Measure:
    """Costs count between two classes, and only if they differ: equal ones rank models as accuracy does."""
    measure = mean_cost(workspace, dataset)
    costs = [cost for _, cost in measure.costs]
    return measure if len(costs) == 2 and costs[0] != costs[1] else ACCURACY


def threshold_for(measure: Measure) -> float | None:
    return cost_threshold(*(cost for _, cost in measure.costs)) if measure.costs else None


def tree_model(setup: TreeSetup, dataset: Dataset, threshold: float | None) -> C45 | ID3:
    tree, own = setup.tree, dict(setup.cuts.columns)
    cuts = {name: own.get(name, setup.cuts.count) for name in dataset.numeric} if own else setup.cuts.count
    shared: dict[str, Any] = {
        "max_depth": tree.max_depth,
        "cuts": cuts if tree.on_cuts else None,
        "cut_criterion": setup.cuts.criterion,
        "edits": tree.edits,
        "threshold": threshold,
        "recipes": dataset.recipes or None,
        "max_cells": dashboard_limits().tree_cells,
    }
    if tree.algorithm == "ID3":
        return ID3(tree.criterion, tree.min_gain, merge=tree.merge, **shared)
    return C45(tree.confidence, tree.min_leaf, tree.prune, tree.subtree_raising, **shared)


def knn_model(knn: KnnSettings, dataset: Dataset, threshold: float | None) -> KNN:
    scale = None if knn.scale == "none" else knn.scale
    return KNN(knn.k, knn.metric, scale, knn.weights, threshold=threshold, recipes=dataset.recipes or None)


def is_hand_tuned(setup: Setup | None) -> bool:
    """Whether part of the model was placed by eye on all the training rows, and so cannot be refitted in a fold."""
    return isinstance(setup, TreeSetup) and (
        bool(setup.tree.edits) or any(isinstance(cuts, tuple) for _, cuts in setup.cuts.columns)
    )


def contenders(workspace: Workspace, measure: Measure) -> dict[str, Setup | None]:
    """The models to compare, by name. None is the baseline, the best single class."""
    current = workspace.tree

    def variant(**changes: Any) -> TreeSetup:
        changed = replace(current, **changes)
        return tree_setup(changed if changed == current else replace(changed, edits=()), workspace.cuts)

    named: dict[str, Setup | None] = {
        "ID3": variant(algorithm="ID3"),
        "C4.5": variant(algorithm="C4.5", c45_on_cuts=False),
        "C4.5 on cuts": variant(algorithm="C4.5", c45_on_cuts=True),
        "KNN": KnnSetup(workspace.knn),
        "Cheapest class" if measure.costs else "Majority class": None,
    }
    return named | {f"Pin {number}": pin for number, pin in enumerate(workspace.pins, 1)}


def algorithm_name(model: Classifier) -> str:
    return "C4.5" if isinstance(model, C45) else type(model).__name__


def describe(setup: Setup | None) -> str:
    if setup is None:
        return "The same class for every row"
    if isinstance(setup, KnnSetup):
        knn = setup.knn
        scaling = "no" if knn.scale == "none" else SCALE_NAMES[knn.scale].lower()
        return f"KNN, k = {knn.k}, {knn.metric.capitalize()}, {scaling} scaling, {knn.weights} votes"
    tree = setup.tree
    if tree.algorithm == "ID3":
        parts = [
            CRITERION_NAMES[tree.criterion].lower(),
            tree.min_gain and f"above {tree.min_gain:g}",
            not tree.merge and "unmerged",
        ]
    else:
        parts = [
            f"confidence {tree.confidence:g}" if tree.prune else "unpruned",
            f"{tree.min_leaf} per leaf",
            tree.prune and not tree.subtree_raising and "no raising",
        ]
    cuts = "tuned cuts" if setup.cuts.columns else counted(setup.cuts.count, f"{setup.cuts.criterion.capitalize()} cut")
    parts += [
        tree.on_cuts and cuts,
        tree.max_depth is not None and f"depth up to {tree.max_depth}",
        counted(len(tree.edits), "edit") if tree.edits else "",
    ]
    return ", ".join([tree.algorithm, *(str(part) for part in parts if part)])
