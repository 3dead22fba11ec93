"""A fitted tree as plain data: all that predicting, drawing and the exports need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.arrays import Array
from engine.decision import class_scores, decide
from engine.encoding import Column, discretise
from engine.tree.paths import Condition, condition_at, narrowed, reading_order
from engine.tree.routing import leaf_probabilities
from engine.tree.structure import Tree
from engine.wording import show_branch, show_condition


@dataclass(frozen=True)
class FittedTree:
    tree: Tree
    columns: Sequence[Column]
    classes: Array
    threshold: float | None
    class_weights: Array | None = None

    @cached_property
    def scores(self) -> Array:
        """(nodes, classes). Mixed over the leaves that a row reaches, the highest wins."""
        return class_scores(self.tree.probabilities, self.threshold, self.class_weights)

    @cached_property
    def verdicts(self) -> Array:
        """The class index that each node gives, or would give as a leaf."""
        return decide(self.scores)

    def judge(self, values: Array) -> tuple[Array, Array]:
        """(class indices, probabilities) of encoded rows (columns, rows)."""
        probabilities = leaf_probabilities(self.tree, discretise(self.columns, values))
        return decide(class_scores(probabilities, self.threshold, self.class_weights)), probabilities

    @cached_property
    def reading_order(self) -> list[int]:
        return reading_order(self.tree, self.columns)

    def edge(self, node: int) -> tuple[Column, Condition]:
        """What is tested on the way into `node`, and with what outcome. A group lists only what can get that far."""
        tree, position = self.tree, self.tree.column[self.tree.parent[node]]
        condition = condition_at(tree, self.columns, node)
        if condition.among is not None:
            for step in tree.ancestry(node)[1:-1]:
                if tree.column[tree.parent[step]] == position:
                    condition = narrowed((condition,), condition_at(tree, self.columns, step))[0]
        return self.columns[position], condition

    def edge_label(self, node: int, *, with_column: bool = False, literally: bool = False) -> str:
        """`literally` keeps `<= 0` on a column of zeros and ones, as Weka prints it."""
        if not node:
            return ""
        column, condition = self.edge(node)
        column = replace(column, zero_one=False) if literally and column.zero_one else column
        return (show_condition if with_column else show_branch)(column, condition)
