"""Cut a grown tree back, and record why."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from statistics import NormalDist

import numpy as np

from engine.arrays import Array, run_starts
from engine.estimator import decide
from engine.tree.choosing import EPSILON
from engine.tree.growing import Examples
from engine.tree.raising import make_raiser
from engine.tree.routing import Flow
from engine.tree.structure import Tree

_COLLAPSE_SLACK = 1e-3
PRUNING_SLACK = 0.1


class Fate(IntEnum):
    AS_GROWN = 0
    COLLAPSED = 1
    PRUNED = 2
    MERGED = 3


@dataclass(frozen=True)
class Pruning:
    """A tree being cut back. Nodes keep the indices that they have in `grown`.

    `origin` is the grown node whose test a node carries; it is another node's after raising.
    `estimates` (nodes, 3) has the errors expected of each node as a leaf, as it stood, and as its heaviest
    branch, when it was last judged; `raising` has the same for the moment at which a branch replaced it.
    With `keep_root`, the root's test was set by hand and stays.
    """

    grown: Tree
    tree: Tree
    keep_root: bool
    origin: Array
    fate: Array
    estimates: Array
    raising: Array

    @classmethod
    def start(cls, grown: Tree, *, keep_root: bool = False) -> "Pruning":
        n = len(grown)
        return cls(grown, grown.copy(), keep_root, np.arange(n), np.zeros(n, np.int8), *np.full((2, n, 3), np.nan))

    def cut(self, nodes: Array, fate: Fate) -> None:
        nodes = nodes[nodes > 0] if self.keep_root else nodes
        self.tree.make_leaves(nodes)
        self.fate[nodes] = fate


def training_errors(counts: Array) -> Array:
    by_class = np.ascontiguousarray(counts.T)
    return by_class.sum(axis=0) - by_class.max(axis=0)


def estimated_errors(counts: Array, confidence: float) -> Array:
    """C4.5's pessimistic number of errors for leaves with these class counts (leaves, classes)."""
    by_class = np.ascontiguousarray(counts.T)  # Sums along a short last axis are slow.
    weight = by_class.sum(axis=0)
    errors = weight - by_class.max(axis=0)
    n, e = np.maximum(weight, 1e-100), np.maximum(errors, 1)
    z = NormalDist().inv_cdf(1 - confidence)
    # n times Wilson's upper bound for a rate of `seen / n`; from a rate of 1, that is n.
    seen = np.minimum(e + 0.5, n)
    upper_bound = (seen + z * z / 2 + z * np.sqrt(seen * (1 - seen / n) + z * z / 4)) / (1 + z * z / n)
    extra = np.maximum(upper_bound - e, 0)
    # The normal approximation fails below one error, so interpolate from the exact bound for none.
    extra_for_none = weight * -np.expm1(math.log(confidence) / n)
    return errors + extra_for_none + np.minimum(errors, 1) * (extra - extra_for_none)


def collapse(pruning: Pruning) -> None:
    """A subtree that makes no fewer training errors than a leaf would becomes that leaf."""
    grown = pruning.grown
    as_leaf = training_errors(grown.counts)
    as_subtree = grown.sum_over_leaves(as_leaf)
    useless = np.flatnonzero(~grown.is_leaf & (as_subtree >= as_leaf - _COLLAPSE_SLACK))
    pruning.estimates[useless, 0], pruning.estimates[useless, 1] = as_leaf[useless], as_subtree[useless]
    pruning.cut(useless, Fate.COLLAPSED)


def merge_agreeing(pruning: Pruning) -> None:
    """A subtree whose leaves all give the same class becomes a leaf."""
    grown = pruning.grown
    verdict = decide(grown.probabilities)
    dissent = np.zeros(len(grown), np.intp)
    for level in grown.levels[:0:-1]:
        np.add.at(dissent, grown.parent[level], dissent[level] + (verdict[level] != verdict[grown.parent[level]]))
    pruning.cut(np.flatnonzero(~grown.is_leaf & (dissent == 0)), Fate.MERGED)


def prune(pruning: Pruning, confidence: float, rows: tuple[Examples, Flow] | None = None) -> None:
    """Pessimistic pruning, bottom up. Given the training rows, it also raises subtrees.

    Each round judges every node whose children are settled. A raised subtree is unsettled again.
    """
    tree, parent = pruning.tree, pruning.grown.parent.copy()
    estimate = partial(estimated_errors, confidence=confidence)
    as_leaves = estimate(tree.counts)
    expected = as_leaves.copy()
    unsettled_children = np.zeros(len(tree), np.intp)

    def unsettle(roots: Array, below: Array) -> Array:
        """These inner nodes are to be judged; return those that can be at once."""
        np.add.at(unsettled_children, parent[below], 1)
        nodes = np.concatenate([roots, below])
        return nodes[unsettled_children[nodes] == 0]

    inner = np.concatenate(list(tree.walk(0)))
    inner = inner[tree.n_children[inner] > 0]
    ready = unsettle(inner[:1], inner[1:])
    raiser = make_raiser(pruning.grown, tree, *rows, estimate) if rows and len(ready) else None
    while len(ready := ready[ready > 0] if pruning.keep_root else ready):
        children, sizes = tree.children_of(ready), tree.n_children[ready]
        starts = sizes.cumsum() - sizes
        as_leaf, as_subtree = as_leaves[ready], np.add.reduceat(expected[children], starts)
        as_branch = np.full(len(ready), np.inf)
        if raiser:
            heaviest = _heaviest(tree, children, starts, sizes)
            as_branch = raiser.try_branches(ready, heaviest, expected)
            as_branch = np.where(as_branch < np.inf, as_branch, as_leaf)
        to_leaf = as_leaf <= np.minimum(as_subtree, as_branch) + (PRUNING_SLACK + EPSILON)
        to_raise = ~to_leaf & (as_branch <= as_subtree + (PRUNING_SLACK + EPSILON))

        pruning.estimates[ready] = np.array([as_leaf, as_subtree, as_branch]).T
        expected[ready] = np.where(to_leaf, as_leaf, as_subtree)
        if len(leaves := ready[to_leaf]):
            pruning.cut(leaves, Fate.PRUNED)
            if raiser:
                raiser.router.make_leaves(leaves)
        above, raised = np.sort(parent[ready[~to_raise & (ready > 0)]]), ready[to_raise]
        np.subtract.at(unsettled_children, above, 1)
        ready = above[run_starts(above) & (unsettled_children[above] == 0)]
        if raiser and len(raised):
            pruning.raising[raised] = pruning.estimates[raised]
            pruning.origin[raised] = pruning.origin[heaviest[to_raise]]
            changed = raiser.lift(raised, heaviest[to_raise])
            parent[tree.children_of(raised)] = raised.repeat(tree.n_children[raised])
            expected[changed] = as_leaves[changed] = estimate(tree.counts[changed])
            ready = np.concatenate([ready, unsettle(raised, changed[tree.n_children[changed] > 0])])


def _heaviest(tree: Tree, children: Array, starts: Array, sizes: Array) -> Array:
    """Each node's child with the most rows; the last of equals."""
    weight = tree.counts.take(children, axis=0).sum(axis=1)
    heavy = weight >= np.maximum.reduceat(weight, starts).repeat(sizes) - EPSILON
    return np.maximum.reduceat(children * heavy, starts)
