"""What a smaller tree would score, and whether a tree has lost sight of a rare class."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.arrays import Progress
from engine.evaluation.curves import Curve
from splitlab.results.analysis import Analysis
from splitlab.results.costs import with_cost
from splitlab.state.workspace import CutSettings, TreeSettings, TreeSetup, Workspace, with_value

READABLE_LEAVES = 16
_UNEVEN = 0.5
"""A class is rare with less than this part of an even share of the rows."""


def size_curve(analysis: Analysis, setup: TreeSetup, progress: Progress | None = None) -> Curve:
    """The validated measure at 1, 2, 3, ... leaves, without edits."""
    key, trees = analysis.sized_trees(setup, progress)
    return analysis.cached(("size curve", key, analysis.measure), lambda: trees.curve(analysis.measure))


@dataclass(frozen=True)
class SmallTree:
    """A compact tree's validated `score`, beside that of the tree in use. `is_as_good` within one standard error."""

    max_leaves: int
    score: float
    present_score: float
    is_as_good: bool


def compact(tree: TreeSettings, max_leaves: int) -> TreeSettings:
    return replace(tree, algorithm="Compact", max_leaves=max_leaves, edits=())


def small_tree(analysis: Analysis) -> SmallTree:
    """The smallest readable tree that does as well as the present one or, if none does, the best."""
    measure, present = analysis.measure, analysis.tree_validation(analysis.setup)
    whole = size_curve(analysis, TreeSetup(compact(analysis.workspace.tree, READABLE_LEAVES), CutSettings()))
    # A single leaf is no tree to offer.
    curve = Curve(measure, whole.values[1:READABLE_LEAVES], whole.errors[1:READABLE_LEAVES])
    as_good = curve.smallest_as_good_as(measure.of(present), measure.standard_error(present))
    best = measure.best(curve.values) if as_good is None else max(as_good, curve.one_standard_error)
    return SmallTree(best + 2, float(curve.values[best]), measure.of(present), as_good is not None)


def rare_class(analysis: Analysis) -> str | None:
    """Where the classes are uneven: the class of interest, or else the rarest."""
    classes, counts = analysis.dataset.trained_classes, analysis.dataset.trained_counts
    if counts.min() >= _UNEVEN * counts.mean():
        return None
    return analysis.interest or str(classes[counts.argmin()])


def overlooked_class(analysis: Analysis) -> tuple[str, int] | None:
    """(the rare class, its training rows), if no leaf of the tree gives it."""
    name, model, counts = rare_class(analysis), analysis.tree(), analysis.dataset.trained_counts
    if name is not None and len(counts) == 2:
        name = str(model.classes_[counts.argmin()])
    given = model.classes_[np.unique(model.node_classes()[model.tree_.is_leaf])]
    if name is None or name in map(str, given):
        return None
    return name, int(counts[list(map(str, model.classes_)).index(name)])


def with_even_classes(analysis: Analysis) -> Workspace:
    """A readable tree in which every class counts alike. Two classes get costs, so that every score follows."""
    dataset, workspace = analysis.dataset, analysis.workspace
    tree, counts = workspace.tree, dataset.trained_counts
    workspace = replace(workspace, tree=compact(tree, TreeSettings().max_leaves or READABLE_LEAVES), costs=())
    if len(counts) > 2:
        return with_value(workspace, "tree.class_weight", "balanced")
    for label, count in zip(dataset.trained_classes, counts.tolist(), strict=True):
        workspace = with_cost(workspace, str(label), round(int(counts.max()) / count, 1))
    return workspace
