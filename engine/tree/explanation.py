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
from engine.tree.fitted import FittedTree
from engine.tree.models import TreeModel
from engine.tree.node_tests import ANY_VALUE
from engine.tree.paths import Condition, Path, interval, narrowed
from engine.tree.routing import Flow, Router

_MOST_NODES_SEARCHED = 20_000
_MOST_SUBSETS = 1000
_DAY = 86_400.0

Changes = tuple[tuple[int, float], ...]
Size = tuple[int, float]
"""How many values change, and by how much in all."""


@dataclass(frozen=True)
class Journey:
    """The nodes that a row visits, its weight at each of its leaves, and what became of its blanks."""

    nodes: list[int]
    leaves: dict[int, float]
    spread_by: list[Column]
    took_blank_side: list[Column]


@dataclass(frozen=True)
class Alternative:
    """New encoded values by column index, and the class index that the model then predicts."""

    changes: dict[int, float]
    label: int


def journey(model: TreeModel, row: Any) -> Journey:
    tree, values = model.tree_, model.branch_values(row)
    flow = Router.for_values(tree, values).to_leaves(Flow.at_root(1))
    leaves = sorted(zip(flow.nodes.tolist(), flow.explicit_weights().tolist(), strict=True), key=lambda leaf: -leaf[1])
    nodes = sorted({node for leaf, _ in leaves for node in tree.ancestry(leaf)})
    blank = [test for test in map(tree.test_at, nodes) if test.n_branches and np.isnan(values[test.column, 0])]
    spread, sided = (
        [model.columns_[j] for j in dict.fromkeys(test.column for test in blank if (test.blank is None) == spreads)]
        for spreads in (True, False)
    )
    return Journey(nodes, dict(leaves), spread, sided)


def alternatives(model: TreeModel, row: Any, at_most: int = 3) -> list[Alternative]:
    """The fewest, then the smallest, changes that give another class. No part of one would do on its own.

    A deeper node never needs fewer changes, so a best-first search meets the nearest leaves first. A row with blanks
    is spread over many leaves, and can change class before it is wholly in one: so the parts are predicted too.
    """
    fitted, near = model.fitted(), _Surroundings(model.fitted(), model.encode(row)[:, 0])
    found: list[Alternative] = []
    waiting: list[tuple[Size, int, Path]] = [((0, 0.0), 0, ())]
    for _ in range(_MOST_NODES_SEARCHED):
        to_beat = found[at_most - 1].changes if len(found) >= at_most else None
        if not waiting or (to_beat and waiting[0][0] >= near.size(to_beat)):
            break
        _, node, rule = heapq.heappop(waiting)
        for child in fitted.tree.children(node):
            if _can_be_met(longer := narrowed(rule, fitted.edge(child)[1])):
                heapq.heappush(waiting, (near.least_size(longer), child, longer))
        if fitted.tree.is_leaf[node] and fitted.verdicts[node] != near.label:
            parts = near.least_parts(near.changes_for(rule), len(to_beat or fitted.columns))
            found = _distinct(sorted([*found, *parts], key=lambda other: near.size(other.changes)))
    return found[:at_most]


def _can_be_met(rule: Path) -> bool:
    one_each = len({condition.column for condition in rule}) == len(rule)
    return one_each and all(c.or_missing or (np.less(*interval(c)) and c.among != ()) for c in rule)


class _Surroundings:
    """An encoded row with the class index `label`, and what the tree makes of changes to it."""

    def __init__(self, fitted: FittedTree, values: Array) -> None:
        self.fitted, self.columns, self.values = fitted, fitted.columns, values
        self.index = {column.name: j for j, column in enumerate(self.columns)}
        self.blank = np.isnan(discretise(self.columns, values[:, None])[:, 0])
        self.landmarks = {j: _landmarks(fitted, j) for j in set(fitted.tree.column[~fitted.tree.is_leaf].tolist())}
        self.steps = {j: least_step(self.columns[j], np.r_[marks, values[j]]) for j, marks in self.landmarks.items()}
        self._labels: dict[Changes, int] = {}
        (self.label,) = self._predict([()])

    def _predict(self, trials: list[Changes]) -> list[int]:
        if new := [trial for trial in trials if trial not in self._labels]:
            changed = self.values[:, None].repeat(len(new), axis=1)
            for position, trial in enumerate(new):
                for j, value in trial:
                    changed[j, position] = value
            self._labels.update(zip(new, self.fitted.judge(changed)[0].tolist(), strict=True))
        return [self._labels[trial] for trial in trials]

    def changes_for(self, rule: Path) -> dict[int, float]:
        """The least that takes the row wholly into a rule."""
        conditions = {self.index[condition.column]: condition for condition in rule}
        nearest = {
            j: _nearest(self.columns[j], condition, self.values[j], self.steps[j])
            for j, condition in conditions.items()
            if not (self.blank[j] and condition.or_missing)
        }
        return {j: value for j, value in nearest.items() if value != self.values[j]}

    def least_parts(self, changes: dict[int, float], most: int) -> list[Alternative]:
        """The subsets with the fewest changes, up to `most`, that give another class."""
        for n in range(1, min(len(changes), most) + 1):
            if math.comb(len(changes), n) > _MOST_SUBSETS:
                break
            trials = list(itertools.combinations(changes.items(), n))
            parts = map(Alternative, map(dict, trials), self._predict(trials))
            if enough := [part for part in parts if part.label != self.label]:
                return enough
        return []

    def size(self, changes: dict[int, float]) -> Size:
        return len(changes), sum(map(self._distance, changes, changes.values()))

    def least_size(self, rule: Path) -> Size:
        """Blanks may not need filling, so they do not count."""
        return self.size({j: value for j, value in self.changes_for(rule).items() if not self.blank[j]})

    def _distance(self, j: int, value: float) -> float:
        """A number's change is measured against the spread of the tree's thresholds on it."""
        if self.columns[j].kind == "category" or self.blank[j] or value != value:
            return 1.0
        gap = abs(value - self.values[j])
        return float(gap / (np.ptp(self.landmarks[j]) + gap + self.steps[j]))


def _distinct(ranked: list[Alternative]) -> list[Alternative]:
    """Leave out any that reaches the class of an earlier one by changing the same columns, or more."""
    kept: list[Alternative] = []
    for other in ranked:
        if not any(earlier.label == other.label and earlier.changes.keys() <= other.changes.keys() for earlier in kept):
            kept.append(other)
    return kept


def _landmarks(fitted: FittedTree, j: int) -> Array:
    column, tree = fitted.columns[j], fitted.tree
    thresholds = tree.threshold[(tree.column == j) & (tree.threshold < ANY_VALUE)]
    return thresholds if len(thresholds) else np.array(column.cuts or column.levels or [0.0])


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
    if condition.among is not None:
        codes = [column.categories.index(category) for category in condition.among]
        return min(codes, key=lambda code: abs(code - value), default=np.nan)
    low, high = interval(condition)
    if low >= min(high, ANY_VALUE):
        return np.nan
    high = math.inf if high == ANY_VALUE else high
    if low == -high == -math.inf and value != value:
        return 0.0
    if low < value <= high:
        return value
    if value > high or low == -math.inf:
        return 0.0 if column.zero_one and low < 0 <= high else high
    if column.zero_one and high >= 1:
        return 1.0
    return min(max(float(Decimal(repr(low)) + Decimal(repr(step))), math.nextafter(low, math.inf)), high)
