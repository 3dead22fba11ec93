"""Send training rows down a tree in bounded memory, however often their blanks divide them.

A blank row goes down every branch, so a level can hold thousands of parts of each row. One node never holds more than
one, though. So the parts are written out for only a few children at a time, and those are followed to the end first.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from engine.arrays import Array, gather, ranges, run_starts
from engine.tree.routing import Flow, Router, known_shares

Postponed = Callable[[], Flow]
"""All the rows of some nodes, written out when they are asked for."""


class Fork:
    """One step of a flow at inner nodes, with the blank rows not yet copied. Arrays follow the order of `children`."""

    def __init__(self, router: Router, flow: Flow) -> None:
        tree, self.most_parts = router.tree, router.most_parts
        self.parents = np.flatnonzero(np.bincount(flow.nodes))
        self.children, self.sizes = tree.children_of(self.parents), tree.n_children[self.parents]
        reached, missing = router.branch(flow)
        missing = np.zeros(len(flow), bool) if missing is None else missing
        slot = np.empty(len(tree), np.intp)
        slot[self.children] = np.arange(len(self.children))
        known, lost = flow.moved_to(reached).where(~missing), flow.where(missing)
        self.known = known.moved_to(gather(slot, known.nodes))
        self.lost = lost.moved_to(self.parents.searchsorted(lost.nodes)).by_node()
        self.shares = known_shares(np.bincount(self.known.nodes, known.weights, len(self.children)), self.sizes)
        n_lost = np.bincount(self.lost.nodes, minlength=len(self.parents))
        self.first_lost = (n_lost.cumsum() - n_lost).repeat(self.sizes)
        self.n_lost = n_lost.repeat(self.sizes) * (self.shares > 0)

    def class_counts(self, labels: Array, n_classes: int) -> Array:
        """(children, classes)"""
        counts = self.lost.class_counts(labels, len(self.parents), n_classes).repeat(self.sizes, axis=0)
        counts *= self.shares[:, None]
        counts += self.known.class_counts(labels, len(self.children), n_classes)
        return counts

    def batches(self, wanted: Array, parts_per_node: int = 0) -> list[tuple[Array, Postponed]]:
        """Divide the children that `wanted` marks, and that have rows: (nodes, their rows), the heaviest first.

        Taken from the end, each but the last has at most half the weight, so few forks are ever waiting.
        """
        n_parts = self.n_lost + np.bincount(self.known.nodes, minlength=len(self.children))
        if not len(slots := np.flatnonzero(wanted & (n_parts > 0))):
            return []
        sizes = n_parts[slots] + parts_per_node
        starts = run_starts((sizes.cumsum() - sizes) // (self.most_parts // 2)).nonzero()[0]
        groups = np.split(slots, starts[1:])
        if len(groups) > 1:
            weight = np.bincount(self.lost.nodes, self.lost.weights, len(self.parents)).repeat(self.sizes) * self.shares
            weight += np.bincount(self.known.nodes, self.known.weights, len(self.children))
            groups.sort(key=lambda group: -weight[group].sum())
        return [(self.children[group], partial(self._rows_at, group)) for group in groups]

    def _rows_at(self, slots: Array) -> Flow:
        chosen = np.zeros(len(self.children), bool)
        chosen[slots] = True
        known, sizes = self.known.where(gather(chosen, self.known.nodes)), self.n_lost[slots]
        copies = self.lost.take(ranges(self.first_lost[slots], sizes))
        weights = copies.explicit_weights() * self.shares[slots].repeat(sizes)
        parts = Flow(copies.rows, self.children[slots].repeat(sizes), weights)
        return Flow.join([known.moved_to(gather(self.children, known.nodes)), parts])


def descend(router: Router, flow: Flow, onward: Callable[[Array], Array]) -> Iterator[Fork]:
    """Every fork on the way down from inner nodes. `onward` marks which of some nodes are to be passed too."""
    waiting: list[Postponed] = [lambda: flow] if len(flow) else []
    while waiting:
        fork = Fork(router, waiting.pop()())
        yield fork
        waiting += [batch for _, batch in fork.batches(onward(fork.children))]


def counts_below(router: Router, flow: Flow, labels: Array, n_classes: int) -> Iterator[tuple[Array, Array]]:
    """(nodes, their class counts), until all that lie below the flow's inner nodes and get rows have had a turn."""
    for fork in descend(router, flow, lambda nodes: ~router.is_leaf[nodes]):
        yield fork.children, fork.class_counts(labels, n_classes)
