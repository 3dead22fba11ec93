"""Subtree raising: send all of a node's rows through its heaviest branch, on trial or for good."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.arrays import Array, gather, ranges, run_starts
from engine.tree.examples import Examples
from engine.tree.forks import counts_below, descend
from engine.tree.routing import CrowdedError, Flow
from engine.tree.structure import Tree

_ROW_BITS = 32


class Raiser:
    """Works on `tree` as it is cut back from `grown`. `estimate` gives the errors of leaves from their class counts.

    Nodes are numbered depth first: whatever lies below a node, now or after raising, has a `place` from its
    own up to its `end`.
    """

    def __init__(self, grown: Tree, tree: Tree, examples: Examples, estimate: Callable[[Array], Array]) -> None:
        self.tree, self.examples, self.estimate = tree, examples, estimate
        self.router = examples.router(tree)
        self.place, self.end = grown.places

    def hold(self, flow: Flow) -> None:
        """Take the training rows to their leaves and keep them there. This comes first."""
        raise NotImplementedError

    def try_branches(self, nodes: Array, branches: Array, expected: Array) -> Array:
        """The errors expected of each branch with all of its node's rows; infinite where it is only a leaf."""
        raise NotImplementedError

    def lift(self, nodes: Array, branches: Array) -> Array:
        """Replace `nodes` by `branches` and count their rows anew. Return the nodes below whose rows changed."""
        raise NotImplementedError

    def _replace(self, nodes: Array, branches: Array) -> None:
        self.tree.copy_tests(nodes, branches)
        self.router.copy_tests(nodes, branches)

    def _arrivals(self, flow: Flow) -> tuple[Array, Array]:
        """(the nodes that a flow has reached, its class counts at each)"""
        reached = np.zeros(len(self.tree), bool)
        reached[flow.nodes] = True
        nodes, slot = reached.nonzero()[0], np.empty(len(reached), np.intp)
        slot[nodes] = np.arange(len(nodes))
        by_slot = flow.moved_to(gather(slot, flow.nodes))
        return nodes, by_slot.class_counts(self.examples.labels, len(nodes), self.examples.n_classes)

    def _sum_below(self, roots: Array, leaves: Array, values: Array) -> Array:
        places = self.place[roots]
        order = places.argsort()
        return np.bincount(order[places[order].searchsorted(self.place[leaves], "right") - 1], values, len(roots))


class WholeRowRaiser(Raiser):
    """Where no test meets a missing value, a branch's own rows stay as they are, and only its siblings' travel.

    `keys` has each row behind the place of its leaf, sorted, so a node's rows are one stretch of it.
    """

    def hold(self, flow: Flow) -> None:
        self.keys = np.sort(self._keys_of(self.router.to_leaves(flow)))
        self.in_order = self.place.argsort()
        self.replaced = np.zeros(len(self.tree), bool)
        self.weights = None if flow.weights is None else np.bincount(flow.rows, flow.weights)

    def _keys_of(self, flow: Flow) -> Array:
        return gather(self.place, flow.nodes) << _ROW_BITS | flow.rows

    def _send_siblings(self, nodes: Array, branches: Array) -> tuple[Array, Flow]:
        """(where in `keys` the siblings' rows are, those rows at the leaves of the branches)"""
        edges = np.array([self.place[nodes], self.end[branches], self.place[branches], self.end[nodes]])
        starts, stops = self.keys.searchsorted(edges.reshape(2, -1) << _ROW_BITS)
        held = ranges(starts, stops - starts)
        rows = gather(self.keys, held) & ((1 << _ROW_BITS) - 1)
        entries = np.concatenate([branches, branches]).repeat(stops - starts)
        return held, self.router.to_leaves(Flow(rows, entries, None if self.weights is None else self.weights[rows]))

    def try_branches(self, nodes: Array, branches: Array, expected: Array) -> Array:
        as_branch = np.full(len(nodes), np.inf)
        if len(deep := self.tree.n_children[branches].nonzero()[0]):
            nodes, branches = nodes[deep], branches[deep]
            leaves, added = self._arrivals(self._send_siblings(nodes, branches)[1])
            more = self.estimate(added + self.tree.counts.take(leaves, axis=0)) - expected[leaves]
            as_branch[deep] = expected[branches] + self._sum_below(nodes, leaves, more)
        return as_branch

    def lift(self, nodes: Array, branches: Array) -> Array:
        held, flow = self._send_siblings(nodes, branches)
        self.keys[held] = self._keys_of(flow)
        self.keys.sort(kind="stable")  # This kind is quick on what is nearly sorted.
        self._replace(nodes, branches)
        self.replaced[branches] = True

        leaves, added = self._arrivals(flow)
        order = self.place[leaves].argsort()
        running = np.concatenate([np.zeros((1, added.shape[1])), added[order].cumsum(axis=0)])
        below = self.in_order[ranges(self.place[branches], self.end[branches] - self.place[branches])]
        first, stop = self.place[leaves[order]].searchsorted([self.place[below], self.end[below]])
        gained = ((stop > first) & ~self.replaced[below]).nonzero()[0]
        self.tree.counts[below[gained]] += running[stop[gained]] - running[first[gained]]
        return below[gained]


class RetracingRaiser(Raiser):
    """Keeps no rows at the leaves, where blanks may have multiplied them, but fetches a node's from the root."""

    def hold(self, flow: Flow) -> None:
        self.start = flow

    def _rows_at(self, nodes: Array) -> Iterator[Flow]:
        """In batches of whole nodes. None of `nodes` lies below another."""
        places = np.sort(self.place[nodes])

        def is_above(some: Array) -> Array:
            return places.searchsorted(self.end[some]) > places.searchsorted(self.place[some], "right")

        if 0 in nodes:
            yield self.start
        elif len(nodes):
            for fork in descend(self.router, self.start, is_above):
                yield from (rows() for _, rows in fork.batches(np.isin(fork.children, nodes)))

    def _counts_below(self, flow: Flow) -> Iterator[tuple[Array, Array]]:
        return counts_below(self.router, flow, self.examples.labels, self.examples.n_classes)

    def try_branches(self, nodes: Array, branches: Array, expected: Array) -> Array:
        deep, entry = self.tree.n_children[branches] > 0, np.zeros(len(self.tree), np.intp)
        entry[nodes], as_branch = branches, np.where(deep, 0, np.inf)
        for flow in self._rows_at(nodes[deep]):
            for reached, counts in self._counts_below(flow.moved_to(gather(entry, flow.nodes))):
                leaves = self.router.is_leaf[reached]
                as_branch += self._sum_below(nodes, reached[leaves], self.estimate(counts[leaves]))
        return as_branch

    def lift(self, nodes: Array, branches: Array) -> Array:
        self._replace(nodes, branches)
        return self._recount(nodes)

    def _recount(self, nodes: Array) -> Array:
        below = np.concatenate(list(self.tree.walk(*nodes))[1:])
        self.tree.counts[below] = 0
        for flow in self._rows_at(nodes):
            for reached, counts in self._counts_below(flow):
                self.tree.counts[reached] = counts
        return below


class DividedRowRaiser(RetracingRaiser):
    """With missing values, new rows change every share on the way, so all of a node's rows travel again.

    They are kept where they last arrived, which saves retracing, for as long as there is `room` for their parts.
    """

    def hold(self, flow: Flow) -> None:
        super().hold(flow)
        self.room, self.keeps_rows = self.router.most_parts, True
        self.rows: dict[int, Array] = {}
        self.weights: dict[int, Array] = {}
        try:
            self._file(self.router.to_leaves(flow, self.room).by_node())
        except CrowdedError:
            self._let_go()

    def _let_go(self) -> None:
        self.rows, self.weights, self.keeps_rows = {}, {}, False

    def try_branches(self, nodes: Array, branches: Array, expected: Array) -> Array:
        if self.keeps_rows:
            try:
                return self._try_with_kept_rows(nodes, branches)
            except CrowdedError:
                self._let_go()
        return super().try_branches(nodes, branches, expected)

    def _recount(self, nodes: Array) -> Array:
        if self.keeps_rows:
            try:
                return self._recount_kept_rows(nodes)
            except CrowdedError:
                self._let_go()
        return super()._recount(nodes)

    def _file(self, flow: Flow) -> None:
        """Keep a flow whose nodes come in runs."""
        self.room -= len(flow)
        starts = run_starts(flow.nodes).nonzero()[0]
        bounds = starts.tolist()
        parts, nodes = list(map(slice, bounds, [*bounds[1:], None])), flow.nodes[starts].tolist()
        self.rows.update(zip(nodes, map(flow.rows.__getitem__, parts), strict=True))
        self.weights.update(zip(nodes, map(flow.explicit_weights().__getitem__, parts), strict=True))

    def _release(self, nodes: Array, to: Array) -> Flow:
        """The rows kept at `nodes`, put at the nodes `to`."""
        held = np.array([node in self.rows for node in nodes.tolist()])
        rows, weights = (list(map(kept.pop, nodes[held].tolist())) for kept in (self.rows, self.weights))
        self.room += sum(map(len, rows))
        return Flow(np.concatenate(rows), to[held].repeat(list(map(len, rows))), np.concatenate(weights))

    def _try_with_kept_rows(self, nodes: Array, branches: Array) -> Array:
        tree = self.tree
        flow = self._release(tree.children_of(nodes), nodes.repeat(tree.n_children[nodes]))
        self._file(flow := _reunited(flow, len(self.examples.labels)))
        as_branch = np.full(len(nodes), np.inf)
        if len(deep := tree.n_children[branches].nonzero()[0]):
            entry = np.zeros(len(tree), np.intp)
            entry[nodes[deep]] = branches[deep]
            trial = flow.moved_to(gather(entry, flow.nodes))
            leaves, counts = self._arrivals(self.router.to_leaves(trial.where(trial.nodes > 0), self.router.most_parts))
            as_branch[deep] = self._sum_below(nodes[deep], leaves, self.estimate(counts))
        return as_branch

    def _recount_kept_rows(self, nodes: Array) -> Array:
        below = list(self.tree.walk(*nodes))[1:]
        flow = self._release(nodes, nodes)
        resting: list[Flow] = []
        for level in below:
            flow = self.router.step(flow, self.room - sum(map(len, resting)))
            reached, counts = self._arrivals(flow)
            self.tree.counts[level] = 0
            self.tree.counts[reached] = counts
            stopped = gather(self.router.is_leaf, flow.nodes)
            resting.append(flow.where(stopped))
            flow = flow.where(~stopped)
        self._file(Flow.join(resting).by_node())
        return np.concatenate(below)


def _reunited(flow: Flow, n_rows: int) -> Flow:
    """Add up the parts of a row that have come back to the same node."""
    keys = flow.nodes * n_rows + flow.rows
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys.take(order)).nonzero()[0]
    first = order.take(starts)
    return Flow(flow.rows[first], flow.nodes[first], np.add.reduceat(flow.explicit_weights().take(order), starts))


def make_raiser(grown: Tree, tree: Tree, examples: Examples, flow: Flow, estimate: Callable[[Array], Array]) -> Raiser:
    """`flow` has the training rows at the root of `grown`, or at its leaves if none of its tests can divide a row."""
    raiser = (DividedRowRaiser if examples.meets_missing(grown) else WholeRowRaiser)(grown, tree, examples, estimate)
    raiser.hold(flow)
    return raiser
