"""Class counts from the executors, which run the engine's own routing and counting on blocks of rows."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import RDD, StorageLevel
from pyspark.sql import DataFrame

from engine.arrays import Array, ranges, ratio, slices
from engine.cuts import SortedColumn
from engine.encoding import Column, discretise, encode_column
from engine.inputs import encode_labels
from engine.tree.counting import Batch, Entries, RankedColumns, ValueCounts
from engine.tree.ranking import threshold_ranks
from engine.tree.routing import Flow, Router
from engine.tree.structure import Tree

_BLOCK_CELLS = 2_000_000
Sparse = tuple[Array, Array]
"""(cells, counts), as in `ValueCounts`."""


def as_frame(rows: pa.Table | pa.RecordBatch, names: Sequence[str]) -> pd.DataFrame:
    # Cast directly, the decimal 0.70 would become 0.7000000000000001.
    columns = [c.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(c.type) else c for c in rows.columns]
    return pa.table(columns, list(names)).to_pandas(date_as_object=False, split_blocks=True)


def map_blocks(table: DataFrame, work: Callable[[Iterator[pd.DataFrame]], Iterator[Any]]) -> RDD:
    """Run `work` on each partition's rows, in blocks. Unlike an RDD of rows, this reaches Python through Arrow."""

    def blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[pd.DataFrame]:
        held: list[pa.RecordBatch] = []
        for batch in batches:
            if batch.num_rows:
                held.append(batch)
            if sum(map(len, held)) * batch.num_columns >= _BLOCK_CELLS:
                yield as_frame(pa.Table.from_batches(held), batch.schema.names)
                held = []
        if held:
            yield as_frame(pa.Table.from_batches(held), held[0].schema.names)

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for result in work(blocks(batches)):
            yield pa.record_batch({"result": pa.array([pickle.dumps(result)], pa.binary())})

    # These pickles pass between the job's own processes, as all of PySpark's data does.
    return table.mapInArrow(run, "result binary").rdd.map(lambda row: pickle.loads(row[0]))


@dataclass(frozen=True)
class _Layout:
    """Where each column's cells lie. Categories and thresholds are scored apart, so each family has its own table."""

    widths: Array
    numeric: Array
    n_classes: int

    @property
    def families(self) -> list[tuple[Array, Array]]:
        """(columns, offsets)"""
        found = [np.flatnonzero(self.numeric == kind) for kind in (False, True)]
        return [(columns, np.r_[0, self.widths[columns].cumsum()]) for columns in found if len(columns)]


def _encode(
    columns: list[Column], distinct: list[Array], classes: Array, blocks: Iterator[pd.DataFrame]
) -> Iterator[tuple[Array, Array]]:
    """Each block as (ranks, labels), in the smallest type, since every pass reads it again."""
    for block in blocks:
        ranks = np.empty((len(columns), len(block)), np.min_scalar_type(max(map(len, distinct))))
        for j, column in enumerate(columns):
            values = discretise([column], encode_column(column, block.iloc[:, j])[None])[0]
            # NaN sorts last, so a missing value gets the rank after all others.
            ranks[j] = distinct[j].searchsorted(values)
        seen, labels = encode_labels(block.iloc[:, -1])
        yield ranks, classes.searchsorted(seen).astype(np.uint8)[labels]


def _count(layout: _Layout, plan: Any, blocks: Iterable[tuple[Array, Array]]) -> Iterator[list[Sparse]]:
    """One partition's counts at the leaves `nodes` of `tree`, whose thresholds are ranks."""
    tree, shares, nodes = plan.value
    position = np.full(len(tree), -1)
    position[nodes] = np.arange(len(nodes))
    families = layout.families
    totals = [np.zeros((layout.n_classes, len(nodes) * offsets[-1])) for _, offsets in families]
    for ranks, labels in blocks:
        has_missing = bool((ranks.max(axis=1) == layout.widths - 1).any())
        router = Router(tree, ranks, has_missing=has_missing, blanks=layout.widths - 1, shares=shares)
        flow = router.to_leaves(Flow.at_root(len(labels)))
        flow = flow.moved_to(position.take(flow.nodes))
        flow = flow.where(flow.nodes >= 0)
        ranked = RankedColumns(ranks.astype(np.int32), layout.widths, layout.numeric)
        entries = Entries(nodes, flow, labels.take(flow.rows).astype(np.intp), layout.n_classes)
        for table in (table for batch in ranked.batches(entries) for table in batch()) if len(flow) else ():
            family = next(i for i, (columns, _) in enumerate(families) if table.columns[0] in columns)
            columns, offsets = families[family]
            in_family = ranges(offsets[columns.searchsorted(table.columns)], layout.widths[table.columns])
            node, cell = np.divmod(table.cells, table.offsets[-1])
            totals[family][:, node * offsets[-1] + in_family[cell]] += table.counts
    yield [(cells := np.flatnonzero(total.any(axis=0)), total[:, cells]) for total in totals]


def _add(first: list[Sparse], second: list[Sparse]) -> list[Sparse]:
    sums = []
    for (cells_a, counts_a), (cells_b, counts_b) in zip(first, second, strict=True):
        cells, slot = np.unique(np.r_[cells_a, cells_b], return_inverse=True)
        sums.append((cells, np.array([np.bincount(slot, row) for row in np.c_[counts_a, counts_b]])))
    return sums


class SparkSource:
    """The grower's `CountSource`, for rows in a Spark DataFrame. Executors count real rows; the driver weighs them."""

    max_nodes: int | None

    def __init__(
        self,
        table: DataFrame,
        columns: list[Column],
        distinct: list[Array],
        classes: Array,
        class_counts: Array,
        class_weights: Array | None,
        megabytes: float,
    ) -> None:
        self.table, self.classes, self.class_counts, self.megabytes = table, classes, class_counts, megabytes
        self.distinct, self.class_weights = distinct, class_weights
        self.blocks: RDD | None = None
        self.encode(columns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.blocks is not None:
            self.blocks.unpersist()

    def encode(self, columns: list[Column]) -> None:
        self.__exit__()
        pairs = zip(columns, self.distinct, strict=True)
        self.distinct = [
            known if column.has_thresholds else np.arange(float(column.n_branches)) for column, known in pairs
        ]
        numeric = np.array([column.has_thresholds for column in columns])
        self.layout = _Layout(np.array([len(known) + 1 for known in self.distinct]), numeric, len(self.classes))
        self.max_nodes = max(int(self.megabytes * 2**20 / (8 * (len(self.classes) + 1) * self.layout.widths.sum())), 1)
        encode = partial(_encode, list(columns), self.distinct, self.classes)
        self.blocks = map_blocks(self.table, encode).persist(StorageLevel.MEMORY_AND_DISK)

    def incomplete(self) -> Array:
        """Which columns have a missing value. It takes a pass."""
        assert self.blocks is not None
        return self.blocks.map(lambda block: block[0].max(axis=1)).treeReduce(np.maximum) == self.layout.widths - 1

    def _weighed(self, counts: Array) -> Array:
        """(classes, ...)"""
        return counts if self.class_weights is None else counts * self.class_weights[:, None]

    def root_counts(self) -> Array:
        return self._weighed(self.class_counts.T).T.copy()

    def count(self, tree: Tree, nodes: Array) -> Iterable[Batch]:
        assert self.blocks is not None
        plan = self.blocks.context.broadcast((tree, tree.copy().share, nodes))
        sums = self.blocks.mapPartitions(partial(_count, self.layout, plan)).treeReduce(_add)
        plan.destroy()
        self.counted = nodes
        self.tables = [
            ValueCounts(np.arange(len(nodes)), columns, offsets, cells, self._weighed(counts))
            for (columns, offsets), (cells, counts) in zip(self.layout.families, sums, strict=True)
        ]
        return [partial(lambda table: [table], table) for table in self.tables]

    def _by_value(self, position: int, column: int) -> Array:
        """(classes, values and missing) for one of the nodes counted last."""
        table = next(table for table in self.tables if column in table.columns)
        lowest = position * table.offsets[-1] + table.offsets[table.columns.searchsorted(column)]
        counts = np.zeros((len(self.classes), self.layout.widths[column]))
        present = slice(*table.cells.searchsorted([lowest, lowest + counts.shape[1]]))
        counts[:, table.cells[present] - lowest] = table.counts[:, present]
        return counts

    def split(self, tree: Tree, nodes: Array) -> Array:
        """The children's counts follow from those that chose the split, so they need no pass of their own."""
        children = []
        for node, position in zip(nodes, self.counted.searchsorted(nodes), strict=True):
            test = tree.test_at(node)
            by_value = self._by_value(position, test.column)
            values = np.flatnonzero(by_value[:, :-1].any(axis=0))
            known = np.zeros((test.n_branches, len(self.classes)))
            np.add.at(known, np.fromiter(map(test.branch, values.tolist()), np.intp), by_value[:, values].T)
            rows = known.sum(axis=1)
            shares = ratio(rows, rows.sum()) if test.blank is None else np.arange(test.n_branches) == test.blank
            children.append(known + np.outer(shares, by_value[:, -1]))
        return np.concatenate(children)

    def with_real_counts(self, tree: Tree) -> Tree:
        """The finished tree, counted without the classes' weights. From here on, this source counts real rows."""
        weights, self.class_weights = self.class_weights, None
        if weights is None:
            return tree
        if not (tree.spreads_blanks and self.incomplete()[tree.column[~tree.is_leaf]].any()):
            return replace(tree, counts=np.rint(tree.counts / weights))
        # Blanks were spread in weighted shares, so each level has to be counted again.
        real = replace(tree.copy(), threshold=threshold_ranks(self.distinct, tree.column, tree.threshold))
        real.counts[:1] = self.root_counts()
        for depth, level in enumerate(tree.levels[:-1]):
            inner = level[~tree.is_leaf[level]]
            for part in slices(len(inner), self.max_nodes or len(inner)):
                self.count(real.up_to_depth(depth), inner[part])
                real.counts[tree.children_of(inner[part])] = self.split(real, inner[part])
        return replace(tree, counts=real.counts)

    def sorted_columns(self, columns: list[int]) -> dict[int, SortedColumn]:
        """These numeric columns over all rows, to find cuts on."""
        if columns:
            self.count(Tree.of_leaves(self.root_counts()), np.array([0]))
        return {
            j: SortedColumn(self.distinct[j], np.pad(self._by_value(0, j)[:, :-1].cumsum(axis=1), ((0, 0), (1, 0))))
            for j in columns
        }
