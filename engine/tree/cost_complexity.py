"""CART's two ways to a smaller tree: keep only the best splits, and cut the weakest links."""

import heapq
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.impurity import Impurity
from engine.interruption import checkpoint
from engine.tree.pruning import Fate, Pruner, Pruning, TrainingRows
from engine.tree.structure import Tree

_ROUNDING = 1e-9

_Link = tuple[float, float, int]
"""Cutting a subtree: (minus its alpha, the rise in impurity, the leaves saved)."""


@dataclass(frozen=True)
class PruningPath:
    """From each of `ccp_alphas` on, the tree has so many leaves, with this impurity per training row."""

    ccp_alphas: Array
    impurities: Array
    n_leaves: Array


def drops(tree: Tree, impurity: Impurity) -> Array:
    """How much each node's test lowers rows × impurity; 0 at a leaf."""
    totals = impurity.total(np.ascontiguousarray(tree.counts.T))
    return np.where(tree.is_leaf, 0, np.maximum(totals - np.bincount(tree.parent[1:], totals[1:], len(tree)), 0))


def best_first(tree: Tree, impurity: Impurity, max_leaves: int) -> Array:
    """Split the leaf with the largest drop until there are `max_leaves`. Returns the inner nodes that stay leaves."""
    drop, n_leaves = drops(tree, impurity).round(9).tolist(), 1
    waiting = [] if tree.is_leaf[0] else [(0.0, 0)]
    while waiting and n_leaves < max_leaves:
        node = heapq.heappop(waiting)[1]
        n_leaves += tree.n_children[node] - 1
        for child in tree.children(node):
            if not tree.is_leaf[child]:
                heapq.heappush(waiting, (-drop[child], child))
    return np.array([node for _, node in waiting], np.intp)


def weakest_links(tree: Tree, impurity: Impurity, total_weight: float) -> tuple[Array, list[_Link]]:
    """(the price of a leaf at which each node's subtree stops paying, the cuts that happen as the price rises)

    Bottom up: a subtree goes together with every cut below it that would come later than its own.
    """
    drop, alphas = (drops(tree, impurity) / total_weight).tolist(), np.full(len(tree), np.inf)
    links: dict[int, list[_Link]] = {}
    for node in np.flatnonzero(~tree.is_leaf)[::-1].tolist():
        checkpoint()
        *smaller, heap = sorted((links.pop(child, []) for child in tree.children(node)), key=len)
        for link in (link for other in smaller for link in other):
            heapq.heappush(heap, link)
        rise, saved = drop[node], len(smaller)
        while heap and -heap[0][0] >= rise / saved * (1 - _ROUNDING):
            _, more, fewer = heapq.heappop(heap)
            rise, saved = rise + more, saved + fewer
        alphas[node], links[node] = rise / saved, heap
        heapq.heappush(heap, (-rise / saved, rise, saved))
    return alphas, sorted(links.get(0, []), reverse=True)


def pruning_path(tree: Tree, impurity: Impurity) -> PruningPath:
    links = np.array([(0, 0, 0), *weakest_links(tree, impurity, tree.weight[0])[1]], float)
    as_grown = max(impurity.total(tree.counts[tree.is_leaf].T).sum() / tree.weight[0], 0)
    leaves = tree.is_leaf.sum() - links[:, 2].cumsum().astype(int)
    return PruningPath(np.abs(links[:, 0]), as_grown + links[:, 1].cumsum(), leaves)


@dataclass(frozen=True)
class CostComplexity(Pruner):
    """First down to `max_leaves`, then every subtree that saves no more than `alpha` for each leaf that it adds."""

    impurity: Impurity
    max_leaves: int | None = None
    alpha: float = 0.0

    def cut_back(self, pruning: Pruning, rows: TrainingRows | None) -> None:
        if self.max_leaves is not None:
            room = max(self.max_leaves - pruning.leaves_elsewhere, 1 + pruning.keep_root)
            pruning.cut(best_first(pruning.grown, self.impurity, room), Fate.OVER_BUDGET)
        if self.alpha:
            tree, former = pruning.tree.compacted()
            alphas = weakest_links(tree, self.impurity, pruning.total_weight)[0]
            pruning.estimates[former, 0] = alphas
            pruning.cut(former[alphas <= self.alpha * (1 + _ROUNDING)], Fate.PRUNED)

    def explain(self, pruning: Pruning, node: int, removed: str) -> list[str]:
        if pruning.fate[node] == Fate.OVER_BUDGET:
            return [over_budget(self.max_leaves)]
        if not np.isfinite(alpha := pruning.estimates[node, 0]):
            return []
        worth = f"each extra leaf lowers the impurity per row by {alpha:.3g}, and costs {self.alpha:.3g}"
        if pruning.fate[node] == Fate.PRUNED:
            return [f"Pruning removed {removed}, because it is not worth its leaves: {worth}."]
        return [f"Pruning kept this split, because it is worth its leaves: {worth}."]


def over_budget(max_leaves: int | None) -> str:
    if max_leaves == 1:
        return "The tree may have only 1 leaf."
    return f"The tree may have {max_leaves} leaves, and they did more good elsewhere."
