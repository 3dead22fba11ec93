"""Send rows down a tree, all at once. Growing, pruning and predicting share this one rule."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, gather, map_threads, ranges, run_starts, slices
from engine.interruption import checkpoint
from engine.tree.node_tests import EACH_VALUE, GROUPS, SPREAD, THRESHOLD
from engine.tree.structure import Tree

_CHUNK_ROWS = 1 << 15
_STEPS_BETWEEN_SWEEPS = 3
_NO_RANK = np.iinfo(np.int32).max
_SPARE_PARTS, _PARTS_PER_ROW = 1 << 18, 4


class CrowdedError(Exception):
    """Blanks would divide the rows into more parts than were allowed. The caller then takes fewer at a time."""


@dataclass(slots=True)
class Flow:
    """Row `rows[i]` is at node `nodes[i]` with `weights[i]`; None means that every weight is 1.

    Integer weights count identical rows. A missing value divides its row among the branches, so a row can
    appear several times.
    """

    rows: Array
    nodes: Array
    weights: Array | None = None

    @classmethod
    def at_root(cls, n_rows: int, weights: Array | None = None) -> "Flow":
        return cls(np.arange(n_rows), np.zeros(n_rows, np.intp), weights)

    @classmethod
    def join(cls, parts: list["Flow"]) -> "Flow":
        whole = all(part.weights is None for part in parts)
        weights = None if whole else np.concatenate([part.explicit_weights() for part in parts])
        return cls(np.concatenate([p.rows for p in parts]), np.concatenate([p.nodes for p in parts]), weights)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, entries: Array) -> "Flow":
        weights = None if self.weights is None else gather(self.weights, entries)
        return Flow(gather(self.rows, entries), gather(self.nodes, entries), weights)

    def where(self, mask: Array) -> "Flow":
        return self.take(mask.nonzero()[0])

    def moved_to(self, nodes: Array) -> "Flow":
        return Flow(self.rows, nodes, self.weights)

    def by_node(self) -> "Flow":
        """Sorted by node, in the same order within each."""
        return self.take(np.sort(self.nodes << 32 | np.arange(len(self))) & 0xFFFFFFFF)

    def explicit_weights(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def class_counts(self, labels: Array, n_nodes: int, n_classes: int) -> Array:
        """(nodes, classes)"""
        counts = np.bincount(self.nodes * n_classes + gather(labels, self.rows), self.weights, n_nodes * n_classes)
        return counts.reshape(n_nodes, n_classes).astype(np.float64, copy=False)


class Router:
    """A tree's tests laid over a (columns, rows) matrix: `NodeTest.branch` for many rows at once.

    The matrix holds values, with NaN for missing, or ranks, with each column's rank for missing in `blanks`; the
    tree's thresholds are then ranks too. `shares` says how each child shares in a missing value. Without it,
    shares follow the rows being routed, as in training. A leaf leads to itself, so rows can run on without being
    checked at each step. `most_parts` is how many parts of rows are fit to be held at once.
    """

    def __init__(
        self, tree: Tree, matrix: Array, *, has_missing: bool, blanks: Array | None = None, shares: Array | None = None
    ) -> None:
        self.tree, self.has_missing, self.shares = tree, has_missing, shares
        by_row = matrix.flags.f_contiguous and not matrix.flags.c_contiguous
        self.cells = matrix.ravel("F" if by_row else "C")
        self.row_stride: int = len(matrix) if by_row else 1
        self.is_leaf = tree.n_children == 0
        self.most_parts: int = _SPARE_PARTS + _PARTS_PER_ROW * matrix.shape[1]
        self.offset = np.maximum(tree.column, 0) * (1 if by_row else matrix.shape[1])
        self.blank_rank = None if blanks is None else blanks[tree.column]
        self.never = np.inf if blanks is None else _NO_RANK
        limit = np.where(tree.form == THRESHOLD, tree.threshold, self.never)
        self.limit = limit if blanks is None else limit.astype(np.int32)
        self.by_value = (tree.form >= EACH_VALUE).astype(np.int32)
        self.any_by_value = bool(self.by_value.any())
        self.any_blank_side = has_missing and bool((tree.blank != SPREAD).any())
        self.first = np.where(self.is_leaf, np.arange(len(tree)), tree.first_child)
        self.table = self._table_of_groups() if self.any_by_value else None

    @classmethod
    def for_values(cls, tree: Tree, values: Array) -> "Router":
        """For new rows, with the shares that the tree learned."""
        return cls(tree, values, has_missing=bool(np.isnan(values).any()), shares=tree.share)

    def _table_of_groups(self) -> Array | None:
        """A node with groups leads past the tree's own nodes, to a stretch that has the child of each value."""
        if not len(nodes := (self.tree.form == GROUPS).nonzero()[0]):
            return None
        groups = self.tree.groups[nodes].tolist()
        sizes = np.fromiter(map(len, groups), np.intp)
        children = self.first[nodes].repeat(sizes) + np.frombuffer(b"".join(groups), np.uint8)
        self.first[nodes] = len(self.tree) + sizes.cumsum() - sizes
        return np.concatenate([np.arange(len(self.tree)), children])

    def _children(self, nodes: Array, cells: Array) -> Array:
        """Whatever this gives for a missing value is replaced afterwards."""
        children = gather(self.first, nodes)
        children += cells > gather(self.limit, nodes)
        if self.any_by_value:
            steps = gather(self.by_value, nodes)
            if self.blank_rank is None:
                by_value = steps.nonzero()[0]
                children[by_value] += np.fmax(cells[by_value], 0).astype(np.intp)
            else:
                steps *= cells
                children += steps
        return children if self.table is None else self.table.take(children, mode="clip")

    def branch(self, flow: Flow) -> tuple[Array, Array | None]:
        """(each entry's child, a mark on those that are spread over all instead, if any are)"""
        checkpoint()
        index = gather(self.offset, flow.nodes)
        index += flow.rows if self.row_stride == 1 else flow.rows * self.row_stride
        cells = gather(self.cells, index)
        children = self._children(flow.nodes, cells)
        if self.has_missing:
            missing = np.isnan(cells) if self.blank_rank is None else cells == gather(self.blank_rank, flow.nodes)
            missing &= ~gather(self.is_leaf, flow.nodes)
            if self.any_blank_side:
                self._take_blank_sides(flow.nodes, children, missing)
            if missing.any():
                return children, missing
        return children, None

    def step(self, flow: Flow, room: float = np.inf) -> Flow:
        """Move every row down one level, unless that makes more parts than there is `room` for."""
        children, missing = self.branch(flow)
        return flow.moved_to(children) if missing is None else self._spread(flow, children, missing, room)

    def step_to(self, flow: Flow, child: int) -> Flow:
        """The part of a flow at one node that reaches its `child`."""
        children, missing = self.branch(flow)
        if missing is None:
            return flow.moved_to(children).where(children == child)
        lost, known = flow.where(missing), flow.moved_to(children).where(~missing)
        if self.shares is not None:
            share = self.shares[child]
        else:
            first, size = self.tree.first_child[flow.nodes[0]], self.tree.n_children[flow.nodes[:1]]
            share = known_shares(np.bincount(known.nodes - first, known.weights, size[0]), size)[child - first]
        parts = Flow(lost.rows, np.full(len(lost), child), lost.explicit_weights() * share)
        return Flow.join([known.where(known.nodes == child), parts.where(np.full(len(lost), share > 0))])

    def _take_blank_sides(self, nodes: Array, children: Array, missing: Array) -> None:
        entries = missing.nonzero()[0]
        entries = entries[self.tree.blank[nodes[entries]] != SPREAD]
        children[entries] = self.tree.first_child[nodes[entries]] + self.tree.blank[nodes[entries]]
        missing[entries] = False

    def _spread(self, flow: Flow, children: Array, missing: Array, room: float) -> Flow:
        lost, known = flow.where(missing), flow.moved_to(children).where(~missing)
        sizes = self.tree.n_children[lost.nodes]
        if len(known) + sizes.sum() > room:
            raise CrowdedError
        targets = ranges(self.tree.first_child[lost.nodes], sizes)
        if self.shares is not None:
            shares = self.shares[targets]
        else:
            shares = known_shares(np.bincount(known.nodes, known.weights, len(self.tree))[targets], sizes)
        parts = Flow(lost.rows.repeat(sizes), targets, lost.explicit_weights().repeat(sizes) * shares)
        return Flow.join([known, parts if shares.all() else parts.where(shares > 0)])

    def to_leaves(self, flow: Flow, room: float = np.inf) -> Flow:
        """Move every row to its leaves. The order of the rows is not kept."""
        arrived: list[Flow] = []
        while True:
            for _ in range(1 if self.has_missing else _STEPS_BETWEEN_SWEEPS):
                flow = self.step(flow, room)
            done = gather(self.is_leaf, flow.nodes)
            n_done = np.count_nonzero(done)
            if n_done == len(done):
                return Flow.join([*arrived, flow]) if arrived else flow
            if len(done) > 300 and 5 * n_done > len(done):
                arrived.append(flow.where(done))
                flow, room = flow.where(~done), room - n_done

    def to_node(self, flow: Flow, node: int) -> Flow:
        """The part of a flow at the root that reaches `node`."""
        for next_node in self.tree.ancestry(node)[1:]:
            flow = self.step_to(flow, next_node)
        return flow

    def make_leaves(self, nodes: Array) -> None:
        """Follow the tree as it is cut back."""
        self.is_leaf[nodes], self.first[nodes], self.limit[nodes], self.by_value[nodes] = True, nodes, self.never, 0

    def copy_tests(self, nodes: Array, sources: Array) -> None:
        """Follow the tree as a branch is raised. `sources` are not leaves."""
        for array in (self.offset, self.first, self.limit, self.by_value, self.blank_rank):
            if array is not None:
                array[nodes] = array[sources]


def known_shares(arrived: Array, sizes: Array) -> Array:
    """Each branch's share of the weight that `arrived` in its run of `sizes` branches; equal shares of none."""
    totals = np.add.reduceat(arrived, sizes.cumsum() - sizes).repeat(sizes)
    return np.divide(arrived, totals, out=(1 / sizes).repeat(sizes), where=totals > 0)


def _at_leaves(router: Router, rows: slice) -> Iterator[tuple[slice, Flow]]:
    """New rows at their leaves, as many at a time as their blanks leave room for."""
    start, size = rows.start, rows.stop - rows.start
    while start < rows.stop:
        some = np.arange(start, min(start + size, rows.stop))
        try:
            flow = router.to_leaves(Flow(some, np.zeros(len(some), np.intp)), router.most_parts if size > 1 else np.inf)
        except CrowdedError:
            size = max(len(some) // 4, 1)
            continue
        yield slice(start, start + len(some)), flow
        start, size = start + len(some), 2 * size if 4 * len(flow) < router.most_parts else size


def leaf_probabilities(tree: Tree, values: Array) -> Array:
    """Mix the class shares of the leaves that each row reaches: (rows, classes)."""
    n_rows = values.shape[1]
    result = np.empty((n_rows, tree.counts.shape[1]))
    router, shares = Router.for_values(tree, values), tree.probabilities

    def predict(rows: slice) -> None:
        for chunk, flow in _at_leaves(router, rows):
            places, n = flow.rows - chunk.start, chunk.stop - chunk.start
            if flow.weights is None:
                leaves = np.empty(n, np.intp)
                leaves[places] = flow.nodes
                result[chunk] = shares.take(leaves, axis=0)
                continue
            for label, share in enumerate(shares.T):
                result[chunk, label] = np.bincount(places, share[flow.nodes] * flow.weights, n)

    map_threads(predict, slices(n_rows, _CHUNK_ROWS))
    return result


def counts_at_nodes(tree: Tree, values: Array, flow: Flow, labels: Array, n_classes: int) -> Array:
    """The class counts (nodes, classes) of new rows, which start at the root with the weights of `flow`."""
    values, counts, weights = values[:, flow.rows], np.zeros((len(tree), n_classes)), flow.explicit_weights()
    router = Router.for_values(tree, values)
    for rows in slices(len(flow), _CHUNK_ROWS):
        for _, arrived in _at_leaves(router, rows):
            parts = arrived.explicit_weights() * weights[arrived.rows]
            np.add.at(counts, (arrived.nodes, labels[flow.rows[arrived.rows]]), parts)
    for level in tree.levels[:0:-1]:
        np.add.at(counts, tree.parent[level], counts[level])
    return counts


def heaviest_leaves(tree: Tree, values: Array) -> Array:
    """The leaf that has most of each row; the first of equals."""
    leaves, router = np.empty(values.shape[1], np.intp), Router.for_values(tree, values)
    for rows in slices(len(leaves), _CHUNK_ROWS):
        for _, flow in _at_leaves(router, rows):
            if flow.weights is not None:
                flow = flow.take(np.lexsort((flow.nodes, -flow.weights.round(12), flow.rows)))
                flow = flow.where(run_starts(flow.rows))
            leaves[flow.rows] = flow.nodes
    return leaves
