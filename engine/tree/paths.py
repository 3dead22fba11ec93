"""Name a node by the tests that lead to it, so that the name outlives regrowing and pruning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.encoding import Column
from engine.tree.node_tests import NodeTest
from engine.tree.structure import Tree


@dataclass(frozen=True)
class Condition:
    """One branch of a test: the column `equals` a category or a number, or lies in `above < x <= up_to`.

    Where categories are grouped, it is `among` several. With `or_missing`, a blank takes this branch too.
    """

    column: str
    equals: str | float | None = None
    above: float | None = None
    up_to: float | None = None
    among: tuple[str, ...] | None = None
    or_missing: bool = False

    @property
    def threshold(self) -> float | None:
        return self.above if self.up_to is None else self.up_to


Path = tuple[Condition, ...]


@dataclass(frozen=True)
class Edit:
    """Split the node at `path` on `column` (at `threshold`, if it has thresholds); without a column, make it a leaf."""

    path: Path = ()
    column: str | None = None
    threshold: float | None = None

    def test_on(self, column: Column, position: int = 0) -> NodeTest:
        return NodeTest(position, column.n_branches, self.threshold if column.has_thresholds else None)


def branch_condition(column: Column, test: NodeTest, branch: int) -> Condition:
    """What the rows that take `branch` have in common."""
    if test.threshold is not None:
        condition = bin_condition(column.name, (test.threshold,), branch)
    elif test.groups is not None:
        among = tuple(name for name, taken in zip(column.categories, test.groups, strict=True) if taken == branch)
        condition = Condition(column.name, among=among)
    elif column.cuts is not None:
        condition = bin_condition(column.name, column.cuts, branch)
    else:
        values: Sequence[str | float] = column.categories or column.levels or ()
        condition = Condition(column.name, equals=values[branch])
    return replace(condition, or_missing=True) if test.blank == branch else condition


def bin_condition(name: str, cuts: Sequence[float], index: int) -> Condition:
    edges = (None, *cuts, None)
    return Condition(name, above=edges[index], up_to=edges[index + 1])


def condition_at(tree: Tree, columns: Sequence[Column], node: int) -> Condition:
    """The condition on the edge into `node`."""
    parent = tree.parent[node]
    return branch_condition(columns[tree.column[parent]], tree.test_at(parent), node - tree.first_child[parent])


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
            return (*rule[:position], _both(earlier, condition), *rule[position + 1 :])
    return (*rule, condition)


def _both(first: Condition, second: Condition) -> Condition:
    above = max((c.above for c in (first, second) if c.above is not None), default=None)
    up_to = min((c.up_to for c in (first, second) if c.up_to is not None), default=None)
    among = first.among if second.among is None else second.among
    if first.among is not None and second.among is not None:
        among = tuple(filter(set(second.among).__contains__, first.among))
    return Condition(first.column, first.equals, above, up_to, among, first.or_missing and second.or_missing)


def rule_of(path: Path) -> Path:
    """The path with repeated tests merged into intervals."""
    rule: Path = ()
    for condition in path:
        rule = narrowed(rule, condition)
    return rule


def leaf_rules(tree: Tree, columns: Sequence[Column]) -> dict[int, Path]:
    """Each leaf's rule, in reading order."""
    rules: dict[int, Path] = {0: ()}
    for node in tree.depth_first[1:]:
        rules[node] = narrowed(rules[tree.parent[node]], condition_at(tree, columns, node))
    return {node: rule for node, rule in rules.items() if tree.is_leaf[node]}


def interval(condition: Condition) -> tuple[float, float]:
    return (
        -math.inf if condition.above is None else condition.above,
        math.inf if condition.up_to is None else condition.up_to,
    )
