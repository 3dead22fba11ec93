"""A fitted tree as plain data: all that predicting, drawing and the exports need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.arrays import Array
from engine.decision import class_scores, decide
from engine.encoding import Column, discretise
from engine.tree.paths import Condition, condition_at
from engine.tree.routing import leaf_probabilities
from engine.tree.structure import Tree
from engine.wording import show_branch, show_condition


@dataclass(frozen=True)
class FittedTree:
    tree: Tree
    columns: Sequence[Column]
    classes: Array
    threshold: float | None

    @cached_property
    def scores(self) -> Array:
        """(nodes, classes). Mixed over the leaves that a row reaches, the highest wins."""
        return class_scores(self.tree.probabilities, self.threshold)

    @cached_property
    def verdicts(self) -> Array:
        """The class index that each node gives, or would give as a leaf."""
        return decide(self.scores)

    def judge(self, values: Array) -> tuple[Array, Array]:
        """(class indices, probabilities) of encoded rows (columns, rows)."""
        probabilities = leaf_probabilities(self.tree, discretise(self.columns, values))
        return decide(probabilities, self.threshold), probabilities

    def edge(self, node: int) -> tuple[Column, Condition]:
        """What is tested on the way into `node`, and with what outcome."""
        return self.columns[self.tree.column[self.tree.parent[node]]], condition_at(self.tree, self.columns, node)

    def edge_label(self, node: int, *, with_column: bool = False) -> str:
        return (show_condition if with_column else show_branch)(*self.edge(node)) if node else ""
