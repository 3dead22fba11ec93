"""Cut a grown tree back, and record why."""

from dataclasses import dataclass
from enum import IntEnum
from statistics import NormalDist

import numpy as np

from engine.arrays import Array, gather, run_starts
from engine.estimator import decide
from engine.tree.choosing import EPSILON
from engine.tree.growing import Examples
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
    return counts.sum(axis=1) - counts.max(axis=1)


def estimated_errors(counts: Array, confidence: float) -> Array:
    """C4.5's pessimistic number of errors for leaves with these class counts (leaves, classes)."""
    by_class = np.ascontiguousarray(counts.T)  # Sums along a short last axis are slow.
    weight = by_class.sum(axis=0)
    errors = weight - by_class.max(axis=0)
    n, e = np.maximum(weight, 1e-100), np.maximum(errors, 1)
    z = NormalDist().inv_cdf(1 - confidence)
    f = np.minimum((e + 0.5) / n, 1)
    upper_bound = (f + z * z / (2 * n) + z * np.sqrt(f * (1 - f) / n + z * z / (4 * n * n))) / (1 + z * z / n)
    extra = np.where(e + 0.5 >= n, np.maximum(n - e, 0), n * upper_bound - e)
    # The normal approximation fails below one error, so interpolate from the exact bound for none.
    extra_for_none = weight * (1 - confidence ** (1 / n))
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
    as_leaves = estimated_errors(tree.counts, confidence)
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
    raiser = _Raiser(tree, parent, confidence, *rows) if rows and len(ready) else None
    while len(ready := ready[ready > 0] if pruning.keep_root else ready):
        children, sizes = tree.children_of(ready), tree.n_children[ready]
        starts = sizes.cumsum() - sizes
        as_leaf, as_subtree = as_leaves[ready], np.add.reduceat(expected[children], starts)
        as_branch = np.full(len(ready), np.inf)
        if raiser:
            heaviest = _heaviest(tree, children, starts, sizes)
            as_branch = raiser.try_branches(ready, children, heaviest, as_leaf, expected)
        to_leaf = as_leaf <= np.minimum(as_subtree, as_branch) + (PRUNING_SLACK + EPSILON)
        to_raise = ~to_leaf & (as_branch <= as_subtree + (PRUNING_SLACK + EPSILON))

        pruning.estimates[ready] = np.array([as_leaf, as_subtree, as_branch]).T
        expected[ready] = np.where(to_leaf, as_leaf, as_subtree)
        if len(leaves := ready[to_leaf]):
            pruning.cut(leaves, Fate.PRUNED)
            if raiser:
                raiser.router.refresh(leaves)
        above, raised = np.sort(parent[ready[~to_raise & (ready > 0)]]), ready[to_raise]
        np.subtract.at(unsettled_children, above, 1)
        ready = above[run_starts(above) & (unsettled_children[above] == 0)]
        if raiser and len(raised):
            pruning.raising[raised] = pruning.estimates[raised]
            pruning.origin[raised] = pruning.origin[heaviest[to_raise]]
            changed = raiser.lift(raised, heaviest[to_raise])
            expected[changed] = as_leaves[changed] = estimated_errors(tree.counts[changed], confidence)
            ready = np.concatenate([ready, unsettle(raised, changed[tree.n_children[changed] > 0])])


def _heaviest(tree: Tree, children: Array, starts: Array, sizes: Array) -> Array:
    """Each node's child with the most rows; the last of equals."""
    weight = tree.counts[children].sum(axis=1)
    heavy = weight >= np.maximum.reduceat(weight, starts).repeat(sizes) - EPSILON
    return np.maximum.reduceat(children * heavy, starts)


class _Raiser:
    """Keeps the training rows of each settled node, to try them on a sibling's subtree."""

    def __init__(self, tree: Tree, parent: Array, confidence: float, examples: Examples, flow: Flow) -> None:
        self.tree, self.parent, self.confidence, self.examples = tree, parent, confidence, examples
        self.router = examples.router(tree)
        self.rows: dict[int, Array] = {}
        self.weights: dict[int, Array] = {}
        self._hold(self.router.to_leaves(flow).by_node())

    def _hold(self, flow: Flow) -> None:
        """File a flow whose nodes come in runs."""
        starts = run_starts(flow.nodes).nonzero()[0]
        bounds = starts.tolist()
        parts, nodes = list(map(slice, bounds, [*bounds[1:], None])), flow.nodes[starts].tolist()
        self.rows.update(zip(nodes, map(flow.rows.__getitem__, parts), strict=True))
        if self.examples.has_missing or flow.weights is not None:
            self.weights.update(zip(nodes, map(flow.explicit_weights().__getitem__, parts), strict=True))

    def _release(self, nodes: Array) -> Flow:
        held = [node for node in nodes.tolist() if node in self.rows]
        rows = list(map(self.rows.pop, held))
        weights = np.concatenate(list(map(self.weights.pop, held))) if self.weights else None
        return Flow(np.concatenate(rows), np.array(held).repeat(list(map(len, rows))), weights)

    def try_branches(self, nodes: Array, children: Array, heaviest: Array, as_leaf: Array, expected: Array) -> Array:
        """The errors expected of each node's heaviest branch, were all the node's rows sent through it."""
        tree, examples = self.tree, self.examples
        from_children = self._release(children)
        flow = from_children.moved_to(gather(self.parent, from_children.nodes))
        if examples.has_missing:
            flow = _reunited(flow, len(examples.labels))
        self._hold(flow)

        as_branch = as_leaf.copy()
        deep = (tree.n_children[heaviest] > 0).nonzero()[0]
        if not len(deep):
            return as_branch
        entry = np.zeros(len(tree), np.intp)
        entry[nodes[deep]] = heaviest[deep]
        trial = flow.moved_to(gather(entry, flow.nodes))
        # Without missing values, the branch's own rows stay where they are, and only the others need to travel.
        travels = trial.nodes > 0 if examples.has_missing else (trial.nodes > 0) & (trial.nodes != from_children.nodes)
        trial = self.router.to_leaves(trial.where(travels))

        entry[:] = 0
        entry[trial.nodes] = 1
        leaves = entry.nonzero()[0]
        entry[leaves] = np.arange(len(leaves))
        counts = trial.moved_to(gather(entry, trial.nodes)).class_counts(
            examples.labels, len(leaves), examples.n_classes
        )
        if examples.has_missing:
            base, errors = np.zeros(len(deep)), estimated_errors(counts, self.confidence)
        else:
            base = expected[heaviest[deep]]
            errors = estimated_errors(counts + tree.counts[leaves], self.confidence) - expected[leaves]
        as_branch[deep] = base + np.bincount(self._subtree_of(leaves, nodes[deep]), errors, len(deep))
        return as_branch

    def _subtree_of(self, leaves: Array, roots: Array) -> Array:
        """For each leaf, the index of the one of `roots` above it."""
        if len(roots) == 1:
            return np.zeros(len(leaves), np.intp)
        up = self.parent.copy()
        up[roots] = roots
        while ((higher := up.take(leaves)) != leaves).any():
            leaves = up.take(up.take(higher))
        up[roots] = np.arange(len(roots))
        return up.take(leaves)

    def lift(self, nodes: Array, branches: Array) -> Array:
        """Replace `nodes` by `branches` and count their rows anew. Return the nodes below whose rows changed."""
        tree, examples = self.tree, self.examples
        tree.copy_tests(nodes, branches)
        self.router.refresh(nodes)
        self.parent[tree.children_of(nodes)] = nodes.repeat(tree.n_children[nodes])
        flow, level, changed, resting = self._release(nodes), tree.children_of(nodes), [], []
        slot, stays = np.zeros(len(tree), np.intp), self.router.is_leaf.copy()
        while len(level):
            flow = self.router.step(flow)
            slot[level] = np.arange(len(level))
            counts = flow.moved_to(gather(slot, flow.nodes)).class_counts(
                examples.labels, len(level), examples.n_classes
            )
            # Without missing values a node can only gain rows, so one that gained none is settled as it is.
            differs = (counts != tree.counts[level]).any(axis=1) | examples.has_missing
            tree.counts[level], stays[level[~differs]] = counts, True
            changed.append(level[differs])
            stopped = gather(stays, flow.nodes)
            resting.append(flow.where(stopped))
            flow, level = flow.where(~stopped), tree.children_of(changed[-1])
        self._hold(Flow.join(resting).by_node())
        return np.concatenate(changed)


def _reunited(flow: Flow, n_rows: int) -> Flow:
    """Add up the parts of a row that have come back to the same node."""
    keys = flow.nodes * n_rows + flow.rows
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys.take(order)).nonzero()[0]
    first = order.take(starts)
    return Flow(flow.rows[first], flow.nodes[first], np.add.reduceat(flow.explicit_weights().take(order), starts))
