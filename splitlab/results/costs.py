"""From the costs of mistakes to the measure that compares models, and to their decision threshold."""

import numpy as np

from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import cost_threshold
from engine.evaluation.thresholds import for_second_class
from splitlab.datasets.dataset import Dataset
from splitlab.state.workspace import Workspace, with_entry, with_value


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


def adopted_threshold(workspace: Workspace, dataset: Dataset) -> float | None:
    """As a probability of the second class. It counts while its class is one of two."""
    names = list(map(str, dataset.trained_classes))
    if workspace.threshold is None or len(names) != 2 or workspace.threshold[0] not in names:
        return None
    name, level = workspace.threshold
    return for_second_class(level, names.index(name))


def cost_weights(dataset: Dataset, measure: Measure) -> dict[str, float]:
    """The costs as class weights, scaled so that the rows together weigh what they did."""
    threshold = cost_threshold(*(cost for _, cost in measure.costs))
    counts, costs = dataset.trained_counts, np.array([threshold, 1 - threshold]).clip(1e-12)
    weights = costs * counts.sum() / (costs @ counts)
    return dict(zip(map(str, dataset.trained_classes), weights.tolist(), strict=True))


def with_cost(workspace: Workspace, label: str, cost: float) -> Workspace:
    """A first cost shapes the trees. A saved workspace whose costs only set the threshold keeps its trees.

    Of a cost and an adopted threshold, the one that was set last decides the threshold.
    """
    workspace = with_value(workspace, "threshold", None)
    if not workspace.costs:
        workspace = with_value(workspace, "tree.follows_costs", True)
    return with_value(workspace, "costs", with_entry(workspace.costs, label, cost))
