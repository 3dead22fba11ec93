"""Name a node by the tests that lead to it, so that the name outlives regrowing and pruning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.encoding import Column
from engine.tree.node_tests import EACH_VALUE, NodeTest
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
    """Split the node at `path` on `column`; without a column, make it a leaf.

    A number needs a `threshold`. Given a `group` of categories, those take one branch and the rest the other.
    """

    path: Path = ()
    column: str | None = None
    threshold: float | None = None
    group: tuple[str, ...] | None = None

    @classmethod
    def leading_to(cls, path: Path, step: Condition, column: Column) -> "Edit":
        """The edit that gives the node at `path` a branch with the condition `step`."""
        return cls(path, step.column, step.threshold if column.has_thresholds else None, step.among)

    def fits(self, column: Column) -> bool:
        if self.group is not None:
            return column.kind == "category" and self.threshold is None
        is_number = column.has_thresholds and column.kind != "category"
        return column.n_branches > 1 and is_number == (self.threshold is not None)

    def test_on(self, column: Column, position: int = 0) -> NodeTest:
        if self.group is not None and column.categories:
            inside = list(map(set(self.group).__contains__, column.categories))
            return NodeTest(position, 2, groups=bytes(side != inside[0] for side in inside))
        if column.has_thresholds and self.threshold is not None:
            return NodeTest(position, 2, self.threshold)
        return NodeTest(position, len(column.categories) or column.n_branches)


def branch_condition(column: Column, test: NodeTest, branch: int) -> Condition:
    """What the rows that take `branch` have in common."""
    if column.kind == "category" and test.form != EACH_VALUE:
        among = tuple(name for code, name in enumerate(column.categories) if test.branch(code) == branch)
        condition = Condition(column.name, among=among)
    elif test.threshold is not None:
        condition = bin_condition(column.name, (test.threshold,), branch)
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
    # On other rows, as in a fold, a category can be absent and blanks can take the other side.
    known = columns[tree.column[node]].categories
    among = None if condition.among is None else tuple(filter(set(condition.among).__contains__, known))
    wanted = replace(condition, among=among, or_missing=False)
    own = ((child, replace(condition_at(tree, columns, child), or_missing=False)) for child in tree.children(node))
    return next((child for child, found in own if found == wanted), None)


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


def children_in_order(tree: Tree, columns: Sequence[Column], node: int) -> Sequence[int]:
    """A node's children, with categories in the order in which people expect them."""
    children, column = tree.children(node), columns[tree.column[node]]
    by_category = tree.form[node] == EACH_VALUE and column.kind == "category"
    return [children[code] for code in column.display_order] if by_category else children


def reading_order(tree: Tree, columns: Sequence[Column] | None) -> list[int]:
    """Every node, depth first. Without `columns`, branches keep their stored order, which is Weka's."""
    order, stack = [], [0]
    while stack:
        order.append(node := stack.pop())
        stack.extend(reversed(tree.children(node) if columns is None else children_in_order(tree, columns, node)))
    return order


def leaf_rules(tree: Tree, columns: Sequence[Column]) -> dict[int, Path]:
    """Each leaf's rule, in reading order."""
    rules: dict[int, Path] = {0: ()}
    for node in reading_order(tree, columns)[1:]:
        rules[node] = narrowed(rules[tree.parent[node]], condition_at(tree, columns, node))
    return {node: rule for node, rule in rules.items() if tree.is_leaf[node]}


def interval(condition: Condition) -> tuple[float, float]:
    return (
        -math.inf if condition.above is None else condition.above,
        math.inf if condition.up_to is None else condition.up_to,
    )
