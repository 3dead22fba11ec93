"""Name a node by the tests that lead to it, so that the name outlives regrowing and pruning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from engine.encoding import Column
from engine.tree.structure import Tree


@dataclass(frozen=True)
class Condition:
    """One branch of a test: the column `equals` a category or a number, or lies in `above < x <= up_to`."""

    column: str
    equals: str | float | None = None
    above: float | None = None
    up_to: float | None = None

    @property
    def threshold(self) -> float | None:
        return self.above if self.up_to is None else self.up_to


Path = tuple[Condition, ...]


def branch_condition(column: Column, threshold: float, branch: int) -> Condition:
    if column.kind == "category":
        return Condition(column.name, equals=column.categories[branch])
    if column.levels is not None:
        return Condition(column.name, equals=column.levels[branch])
    edges = (None, *((float(threshold),) if column.cuts is None else column.cuts), None)
    return Condition(column.name, above=edges[branch], up_to=edges[branch + 1])


def condition_at(tree: Tree, columns: Sequence[Column], node: int) -> Condition:
    """The condition on the edge into `node`."""
    parent = tree.parent[node]
    return branch_condition(columns[tree.column[parent]], tree.threshold[parent], node - tree.first_child[parent])


def path_to(tree: Tree, columns: Sequence[Column], node: int) -> Path:
    return tuple(condition_at(tree, columns, step) for step in tree.ancestry(node)[1:])


def child_where(tree: Tree, columns: Sequence[Column], node: int, condition: Condition) -> int | None:
    if tree.is_leaf[node] or columns[tree.column[node]].name != condition.column:
        return None
    return next((child for child in tree.children(node) if condition_at(tree, columns, child) == condition), None)


def follow(tree: Tree, columns: Sequence[Column], path: Path) -> tuple[int, Path]:
    """Go down `path` as far as the tree has it: (the node reached, the conditions left over)."""
    node = 0
    for taken, condition in enumerate(path):
        child = child_where(tree, columns, node, condition)
        if child is None:
            return node, path[taken:]
        node = child
    return node, ()


def narrowed(rule: Path, condition: Condition) -> Path:
    """Add a condition to a rule, merging it into an earlier one on the same column."""
    for position, earlier in enumerate(rule):
        if earlier.column == condition.column and earlier.equals == condition.equals:
            above = max((c.above for c in (earlier, condition) if c.above is not None), default=None)
            up_to = min((c.up_to for c in (earlier, condition) if c.up_to is not None), default=None)
            merged = Condition(condition.column, condition.equals, above, up_to)
            return (*rule[:position], merged, *rule[position + 1 :])
    return (*rule, condition)


def rule_of(path: Path) -> Path:
    """The path with repeated tests merged into intervals."""
    rule: Path = ()
    for condition in path:
        rule = narrowed(rule, condition)
    return rule


def depth_first(tree: Tree) -> list[int]:
    """Every node, in the order in which a tree is read."""
    order, stack = [], [0]
    while stack:
        order.append(node := stack.pop())
        stack.extend(reversed(tree.children(node)))
    return order


def leaf_rules(tree: Tree, columns: Sequence[Column]) -> dict[int, Path]:
    """Each leaf's rule, in reading order."""
    rules: dict[int, Path] = {0: ()}
    for node in depth_first(tree)[1:]:
        rules[node] = narrowed(rules[tree.parent[node]], condition_at(tree, columns, node))
    return {node: rule for node, rule in rules.items() if tree.is_leaf[node]}


def interval(condition: Condition) -> tuple[float, float]:
    return (
        -math.inf if condition.above is None else condition.above,
        math.inf if condition.up_to is None else condition.up_to,
    )
