"""C4.5's pruning: collapse what is useless, then cut or raise wherever fewer errors are expected on new rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from engine.arrays import Array, run_starts
from engine.impurity import total_error
from engine.interruption import checkpoint
from engine.tree.pruning import Fate, Pruner, Pruning, TrainingRows
from engine.tree.raising import Raiser, make_raiser
from engine.tree.scoring import EPSILON
from engine.tree.structure import Tree
from engine.wording import show_weight

_COLLAPSE_SLACK = 1e-3
PRUNING_SLACK = 0.1


@dataclass(frozen=True)
class Pessimistic(Pruner):
    """Without a `confidence`, splits are only collapsed."""

    confidence: float | None
    raising: bool

    @property
    def needs_rows(self) -> bool:
        return self.raising and self.confidence is not None

    def cut_back(self, pruning: Pruning, rows: TrainingRows | None) -> None:
        collapse(pruning)
        if self.confidence is not None:
            prune(pruning, self.confidence, rows if self.raising else None)

    def explain(self, pruning: Pruning, node: int, removed: str) -> list[str]:
        as_leaf, as_subtree, as_branch = pruning.estimates[node]
        if pruning.fate[node] == Fate.COLLAPSED:
            return [
                f"Collapsing removed {removed}: it got no more training rows right than this leaf does. It made"
                f" {show_weight(as_subtree)} errors, against {show_weight(as_leaf)}."
            ]
        if np.isnan(as_leaf):
            return []
        has_branch = np.isfinite(as_branch) and as_branch != as_leaf
        branch = f", or {as_branch:,.2f} with only its fullest branch" if has_branch else ""
        figures = (
            f"On {show_weight(pruning.tree.counts[node].sum())} new rows, a cautious estimate is {as_subtree:,.2f}"
            f" wrong with the split and {as_leaf:,.2f} without it{branch}."
        )
        if pruning.fate[node] == Fate.PRUNED:
            return [
                f"Pruning removed {removed}, because it is unlikely to help on new rows.",
                f"{figures} A split must save over {PRUNING_SLACK}.",
            ]
        return ["Pruning kept this split, because it is likely to help on new rows.", figures]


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
    as_leaf = total_error(np.ascontiguousarray(grown.counts.T))
    as_subtree = grown.sum_over_leaves(as_leaf)
    useless = np.flatnonzero(~grown.is_leaf & (as_subtree >= as_leaf - _COLLAPSE_SLACK))
    pruning.estimates[useless, 0], pruning.estimates[useless, 1] = as_leaf[useless], as_subtree[useless]
    pruning.cut(useless, Fate.COLLAPSED)


def prune(pruning: Pruning, confidence: float, rows: TrainingRows | None = None) -> None:
    """Bottom up. Given the training rows, it also raises subtrees.

    Each round judges every node whose children are settled. A raised subtree is unsettled again.
    """
    estimate, agenda = partial(estimated_errors, confidence=confidence), _Agenda(pruning)
    raiser = make_raiser(pruning.grown, pruning.tree, *rows, estimate) if rows and len(agenda.ready) else None
    judge = _Judge(pruning, estimate, raiser)
    while len(nodes := agenda.ready[agenda.ready > 0] if pruning.keep_root else agenda.ready):
        checkpoint()
        to_leaf, to_raise, heaviest = judge.weigh(nodes)
        judge.cut(nodes[to_leaf])
        agenda.settle(nodes[~to_raise])
        if len(raised := nodes[to_raise]):
            agenda.reopen(raised, judge.lift(raised, heaviest[to_raise]))


class _Agenda:
    """Which inner nodes are `ready` to be judged, because none of their children is still to be."""

    def __init__(self, pruning: Pruning) -> None:
        self.tree, self.parent = pruning.tree, pruning.grown.parent.copy()
        self.unsettled_children = np.zeros(len(self.tree), np.intp)
        inner = np.concatenate(list(self.tree.walk(0)))
        inner = inner[self.tree.n_children[inner] > 0]
        self.ready = self._unsettle(inner[:1], inner[1:])

    def _unsettle(self, roots: Array, below: Array) -> Array:
        np.add.at(self.unsettled_children, self.parent[below], 1)
        nodes = np.concatenate([roots, below])
        return nodes[self.unsettled_children[nodes] == 0]

    def settle(self, nodes: Array) -> None:
        above = np.sort(self.parent[nodes[nodes > 0]])
        np.subtract.at(self.unsettled_children, above, 1)
        self.ready = above[run_starts(above) & (self.unsettled_children[above] == 0)]

    def reopen(self, raised: Array, changed: Array) -> None:
        """The `raised` nodes have new children, and the `changed` nodes below them new rows."""
        self.parent[self.tree.children_of(raised)] = raised.repeat(self.tree.n_children[raised])
        self.ready = np.concatenate([self.ready, self._unsettle(raised, changed[self.tree.n_children[changed] > 0])])


class _Judge:
    """`as_leaves` has the errors expected of each node as a leaf, and `expected` those as it now stands."""

    def __init__(self, pruning: Pruning, estimate: Callable[[Array], Array], raiser: Raiser | None) -> None:
        self.pruning, self.tree, self.estimate, self.raiser = pruning, pruning.tree, estimate, raiser
        self.as_leaves = estimate(self.tree.counts)
        self.expected = self.as_leaves.copy()

    def weigh(self, nodes: Array) -> tuple[Array, Array, Array]:
        """(whether each node is better as a leaf, whether as its heaviest branch, that branch)"""
        children, sizes = self.tree.children_of(nodes), self.tree.n_children[nodes]
        starts = sizes.cumsum() - sizes
        as_leaf, as_subtree = self.as_leaves[nodes], np.add.reduceat(self.expected[children], starts)
        heaviest, as_branch = nodes, np.full(len(nodes), np.inf)
        if self.raiser:
            heaviest = _heaviest(self.tree, children, starts, sizes)
            as_branch = self.raiser.try_branches(nodes, heaviest, self.expected)
            as_branch = np.where(as_branch < np.inf, as_branch, as_leaf)
        to_leaf = as_leaf <= np.minimum(as_subtree, as_branch) + (PRUNING_SLACK + EPSILON)
        self.pruning.estimates[nodes] = np.array([as_leaf, as_subtree, as_branch]).T
        self.expected[nodes] = np.where(to_leaf, as_leaf, as_subtree)
        return to_leaf, ~to_leaf & (as_branch <= as_subtree + (PRUNING_SLACK + EPSILON)), heaviest

    def cut(self, nodes: Array) -> None:
        if len(nodes):
            self.pruning.cut(nodes, Fate.PRUNED)
            if self.raiser:
                self.raiser.router.make_leaves(nodes)

    def lift(self, nodes: Array, branches: Array) -> Array:
        """Put `branches` in place of `nodes`, and return the nodes below whose rows changed."""
        assert self.raiser is not None
        self.pruning.raising[nodes] = self.pruning.estimates[nodes]
        self.pruning.origin[nodes] = self.pruning.origin[branches]
        changed = self.raiser.lift(nodes, branches)
        self.expected[changed] = self.as_leaves[changed] = self.estimate(self.tree.counts[changed])
        return changed


def _heaviest(tree: Tree, children: Array, starts: Array, sizes: Array) -> Array:
    """Each node's child with the most rows; the last of equals."""
    weight = tree.counts.take(children, axis=0).sum(axis=1)
    heavy = weight >= np.maximum.reduceat(weight, starts).repeat(sizes) - EPSILON
    return np.maximum.reduceat(children * heavy, starts)
