"""One row's way through a tree, and the least that would have to change for another class."""

import heapq
import itertools
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.encoding import Column, discretise
from engine.estimator import decide
from engine.tree.models import TreeModel
from engine.tree.paths import Condition, Path, condition_at, interval, narrowed
from engine.tree.routing import Flow, ValueRouter, leaf_probabilities

_MOST_NODES_SEARCHED = 20_000
_MOST_SUBSETS = 1000
_DAY = 86_400.0

Changes = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Journey:
    """The nodes that a row visits, its weight at each of its leaves, and the columns that spread it."""

    nodes: list[int]
    leaves: dict[int, float]
    spread_by: list[Column]


@dataclass(frozen=True)
class Alternative:
    """New encoded values by column index, and the class index that the model then predicts."""

    changes: dict[int, float]
    label: int


def journey(model: TreeModel, row: Any) -> Journey:
    tree, values = model.tree_, model.branch_values(row)
    flow = ValueRouter(tree, values).to_leaves(Flow.at_root(1))
    leaves = sorted(zip(flow.nodes.tolist(), flow.explicit_weights().tolist(), strict=True), key=lambda leaf: -leaf[1])
    nodes = sorted({node for leaf, _ in leaves for node in tree.ancestry(leaf)})
    tested = dict.fromkeys(int(tree.column[node]) for node in nodes if not tree.is_leaf[node])
    return Journey(nodes, dict(leaves), [model.columns_[j] for j in tested if np.isnan(values[j, 0])])


def alternatives(model: TreeModel, row: Any, at_most: int = 3) -> list[Alternative]:
    """The fewest, then the smallest, changes that give another class. No part of one would do on its own.

    A deeper node never needs fewer changes, so a best-first search meets the nearest leaves first. A row with blanks
    is spread over many leaves, and can change class before it is wholly in one: so the parts are predicted too.
    """
    tree, columns, values = model.tree_, model.columns_, model.encode(row)[:, 0]
    index = {column.name: j for j, column in enumerate(columns)}
    blank = np.isnan(discretise(columns, values[:, None])[:, 0])
    landmarks = {j: _landmarks(model, j) for j in set(tree.column[~tree.is_leaf].tolist())}
    steps = {j: least_step(columns[j], np.r_[marks, values[j]]) for j, marks in landmarks.items()}

    current, verdicts = int(model.judge(row)[0][0]), model.node_classes()
    labels: dict[Changes, int] = {}

    def predict(trials: list[Changes]) -> list[int]:
        if new := [trial for trial in trials if trial not in labels]:
            changed = values[:, None].repeat(len(new), axis=1)
            for position, trial in enumerate(new):
                for j, value in trial:
                    changed[j, position] = value
            probabilities = leaf_probabilities(tree, discretise(columns, changed))
            labels.update(zip(new, decide(probabilities, model.threshold).tolist(), strict=True))
        return [labels[trial] for trial in trials]

    def least_parts(changes: dict[int, float], most: int) -> list[Alternative]:
        """The subsets with the fewest changes, up to `most`, that give another class."""
        for n in range(1, min(len(changes), most) + 1):
            if math.comb(len(changes), n) > _MOST_SUBSETS:
                break
            trials = list(itertools.combinations(changes.items(), n))
            parts = [Alternative(dict(trial), label) for trial, label in zip(trials, predict(trials), strict=True)]
            if enough := [part for part in parts if part.label != current]:
                return enough
        return []

    def changes_for(rule: Path) -> dict[int, float]:
        nearest = {(j := index[c.column]): _nearest(columns[j], c, values[j], steps[j]) for c in rule}
        return {j: value for j, value in nearest.items() if value != values[j]}

    def size(changes: dict[int, float]) -> tuple[int, float]:
        """A number's change is measured against the spread of the tree's thresholds on it."""
        return len(changes), sum(
            1.0 if columns[j].kind == "category" or blank[j]
            else abs(value - values[j]) / (np.ptp(landmarks[j]) + abs(value - values[j]) + steps[j])
            for j, value in changes.items()
        )  # fmt: skip

    def without_blanks(changes: dict[int, float]) -> dict[int, float]:
        return {j: value for j, value in changes.items() if not blank[j]}

    found: list[Alternative] = []
    waiting: list[tuple[tuple[int, float], int, Path]] = [((0, 0.0), 0, ())]
    for _ in range(_MOST_NODES_SEARCHED):
        if not waiting or (len(found) >= at_most and waiting[0][0] >= size(found[at_most - 1].changes)):
            break
        _, node, rule = heapq.heappop(waiting)
        for child in tree.children(node):
            condition = condition_at(tree, columns, child)
            longer = narrowed(rule, condition)
            if len({c.column for c in longer}) == len(longer) and all(np.less(*interval(c)) for c in longer):
                heapq.heappush(waiting, (size(without_blanks(changes_for(longer))), child, longer))
        if tree.is_leaf[node] and verdicts[node] != current:
            most = len(found[at_most - 1].changes) if len(found) >= at_most else len(columns)
            if parts := least_parts(changes_for(rule), most):
                found = _distinct(sorted([*found, *parts], key=lambda other: size(other.changes)))
    return found[:at_most]


def _distinct(ranked: list[Alternative]) -> list[Alternative]:
    """Leave out any that reaches the class of an earlier one by changing the same columns, or more."""
    kept: list[Alternative] = []
    for other in ranked:
        if not any(earlier.label == other.label and earlier.changes.keys() <= other.changes.keys() for earlier in kept):
            kept.append(other)
    return kept


def _landmarks(model: TreeModel, j: int) -> Array:
    column, tree = model.columns_[j], model.tree_
    return (
        tree.threshold[tree.column == j] if column.has_thresholds else np.array(column.cuts or column.levels or [0.0])
    )


def least_step(column: Column, numbers: Array) -> float:
    """The last decimal place that these numbers use: the least change that a person would write."""
    numbers = np.unique(numbers[~np.isnan(numbers)])[:200]
    if column.kind == "date":
        return 1.0 if (numbers % _DAY).any() else _DAY
    return 10.0 ** min(0, *(int(Decimal(repr(number)).normalize().as_tuple().exponent) for number in numbers.tolist()))


def _nearest(column: Column, condition: Condition, value: float, step: float) -> float:
    """The value nearest to `value` that meets the condition."""
    if condition.equals is not None:
        return column.categories.index(condition.equals) if isinstance(condition.equals, str) else condition.equals
    low, high = interval(condition)
    if low < value <= high:
        return value
    if value > high or low == -math.inf:
        return high
    return min(max(float(Decimal(repr(low)) + Decimal(repr(step))), math.nextafter(low, math.inf)), high)
