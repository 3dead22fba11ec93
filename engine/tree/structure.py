"""The tree: parallel arrays indexed by node."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array, ranges, ratio
from engine.tree.node_tests import SPREAD, NodeTests


@dataclass(eq=False)
class Tree(NodeTests):
    """Node 0 is the root. Each node owns its test, and its children are consecutive, one for each branch.

    `counts` (nodes, classes) weighs the training rows that reached each node.

    Finished trees are in breadth-first order and never change, which the cached properties rely on.
    """

    first_child: Array
    counts: Array

    @classmethod
    def of_leaves(cls, counts: Array) -> "Tree":
        return cls(**vars(NodeTests.none(len(counts))), first_child=np.zeros(len(counts), np.intp), counts=counts)

    def copy(self) -> "Tree":
        return Tree(*(array.copy() for array in self.arrays()))

    def joined(self, other: "Tree") -> "Tree":
        """Both sets of nodes in one list; no link between them yet."""
        tree = Tree(*map(np.concatenate, zip(self.arrays(), other.arrays(), strict=True)))
        tree.first_child[len(self) :] += len(self)
        return tree

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.n_children[node])

    def children_of(self, nodes: Array) -> Array:
        return ranges(self.first_child[nodes], self.n_children[nodes])

    def walk(self, *roots: int) -> Iterator[Array]:
        """The nodes of the subtrees at `roots`, a level at a time."""
        level = np.array(roots, dtype=np.intp)
        while len(level):
            yield level
            level = self.children_of(level)

    def copy_tests(self, nodes: Array | int, sources: Array | int) -> None:
        """Give `nodes` the tests and the children of `sources`."""
        self.set_tests(nodes, self, sources)
        self.first_child[nodes] = self.first_child[sources]

    def with_children(self, nodes: Array, tests: NodeTests) -> "Tree":
        """A larger tree, in which the leaves `nodes` have `tests` and new children without any counts yet."""
        grown = self.joined(Tree.of_leaves(np.zeros((int(tests.n_children.sum()), self.counts.shape[1]))))
        grown.set_tests(nodes, tests)
        grown.first_child[nodes] = len(self) + tests.n_children.cumsum() - tests.n_children
        return grown

    def compacted(self) -> tuple["Tree", Array]:
        """Drop unreachable nodes and restore the order: (the tree, each node's former index)."""
        former = np.concatenate(list(self.walk(0)))
        tree = self.take(former)
        tree.first_child = np.where(tree.n_children > 0, 1 + tree.n_children.cumsum() - tree.n_children, 0)
        return tree, former

    def up_to_depth(self, depth: int) -> "Tree":
        """The top levels alone; nodes keep their indices."""
        tree = self.take(np.flatnonzero(self.depth <= depth))
        tree.make_leaves(np.flatnonzero(self.depth == depth))
        return tree

    def sum_over_leaves(self, values: Array) -> Array:
        """For each node, the sum of `values` over the leaves below it."""
        totals = np.where(self.is_leaf, values, 0)
        for level in self.levels[:0:-1]:
            np.add.at(totals, self.parent[level], totals[level])
        return totals

    def leaves_beside(self, node: int) -> int:
        """The leaves that are not below `node`."""
        return int(self.leaves_below[0] - self.leaves_below[node]) if node else 0

    def ancestry(self, node: int) -> list[int]:
        """The nodes from the root to `node`, both included."""
        line = [node]
        while line[-1]:
            line.append(int(self.parent[line[-1]]))
        return line[::-1]

    @cached_property
    def levels(self) -> list[Array]:
        return list(self.walk(0))

    @cached_property
    def depth(self) -> Array:
        return np.arange(len(self.levels)).repeat([len(level) for level in self.levels])

    @cached_property
    def parent(self) -> Array:
        """The root is its own parent."""
        return np.r_[0, np.arange(len(self)).repeat(self.n_children)]

    @cached_property
    def is_leaf(self) -> Array:
        return self.n_children == 0

    @cached_property
    def leaves_below(self) -> Array:
        return self.sum_over_leaves(np.ones(len(self), np.intp))

    @cached_property
    def places(self) -> tuple[Array, Array]:
        """(each node's place in depth-first order, the place after its last descendant)"""
        size, place = np.ones(len(self), np.intp), np.zeros(len(self), np.intp)
        for level in self.levels[:0:-1]:
            np.add.at(size, self.parent[level], size[level])
        before = size.cumsum() - size
        past_parent = 1 + before - before[self.first_child[self.parent]]
        for level in self.levels[1:]:
            place[level] = place[self.parent[level]] + past_parent[level]
        return place, place + size

    @cached_property
    def weight(self) -> Array:
        return self.counts.sum(axis=1)

    @cached_property
    def share(self) -> Array:
        """Each node's part of its parent's rows."""
        return ratio(self.weight, self.weight[self.parent])

    @cached_property
    def blank_share(self) -> Array:
        """Each node's part of a row whose value is missing at its parent."""
        side, branch = self.blank[self.parent], np.arange(len(self)) - self.first_child[self.parent]
        return np.where(side == SPREAD, self.share, side == branch)

    @cached_property
    def spreads_blanks(self) -> bool:
        return bool((self.blank[~self.is_leaf] == SPREAD).any())

    @cached_property
    def probabilities(self) -> Array:
        """Class shares (nodes, classes). An empty leaf has its parent's."""
        source = np.where(self.weight > 0, np.arange(len(self)), self.parent)
        return ratio(self.counts[source], self.weight[source, None])
