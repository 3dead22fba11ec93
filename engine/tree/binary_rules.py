"""CART's split rules: every test has two sides, and missing values take the one where they fit best."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, columns_at
from engine.impurity import GINI, Impurity
from engine.tree.grouping import best_groups
from engine.tree.node_tests import ANY_VALUE, NodeTest
from engine.tree.scoring import TIE, Arithmetic, Candidates, Stretches, Sweep
from engine.tree.split_rules import SplitRules, TableShape


@dataclass(frozen=True, kw_only=True)
class CartRules(SplitRules):
    """The largest drop in impurity wins, even if it is 0. `min_leaf` counts real rows, whatever their class weighs."""

    impurity: Impurity = GINI
    min_leaf: float = 1

    is_binary = True

    def is_pure(self, counts: Array) -> Array:
        return (counts > 0).sum(axis=-1) < 2

    def is_too_small(self, counts: Array) -> Array:
        """Scoring finds that out, on the real rows."""
        return np.zeros(counts.shape[:-1], bool)

    @property
    def _least_rows(self) -> float:
        """By default any row will do, however light."""
        return self.min_leaf if self.min_leaf > 1 else 0.0

    def score_thresholds(self, stretches: Stretches, sums: Arithmetic, n_classes: int, into: Candidates) -> None:
        sweep, weight = Sweep(stretches.counts, sums.count_type, sums.row_scale), sums.weights[stretches.nodes]
        starts, stops, ends, rows = stretches.starts, stretches.stops, stretches.ends, sweep.running_weight
        # The cell of the blanks comes last, so one sweep has them on the right, and ends with them alone there.
        position, cost = sweep.halve(starts, ends, self._least_rows, sums.cost, TIE * weight)
        blank = (stops < ends) | (2 * rows[position] <= rows[starts] + rows[ends])
        if len(gappy := (stops < ends).nonzero()[0]):
            slack, blanks = TIE * weight[gappy], stretches.counts[:, stops[gappy]]
            moved, moved_cost = sweep.halve(starts[gappy], stops[gappy], self._least_rows, sums.cost, slack, blanks)
            better = moved_cost < cost[gappy] - slack
            position[gappy[better]], cost[gappy[better]], blank[gappy[better]] = moved[better], moved_cost[better], 0
        kept = np.isfinite(cost).nonzero()[0]
        whole = columns_at(sweep.running, ends[kept]) - columns_at(sweep.running, starts[kept])
        into.record(
            stretches.nodes[kept],
            stretches.columns[kept],
            gain=np.maximum(sums.cost(whole) - cost[kept], 0) / weight[kept],
            below=stretches.rank_at(position[kept] - 1, kept),
            above=stretches.rank_at(position[kept], kept),
            blank=blank[kept],
        )

    def score_categories(self, stretches: Stretches, sums: Arithmetic, into: Candidates) -> None:
        gain, grouping = best_groups(stretches, sums, self._least_rows)
        kept = np.isfinite(gain).nonzero()[0]
        into.record(stretches.nodes[kept], stretches.columns[kept], gain=gain[kept], blank=grouping.blank[kept])
        into.groupings.append(grouping)

    def place_thresholds(self, distinct: Array, below: Array, above: Array) -> Array:
        """Midpoints, without the stray last digits of binary fractions: 2.45, not 2.4499999999999997."""
        low, high = distinct[below], distinct.take(above, mode="clip")
        exact = low / 2 + high / 2
        tidy = np.array([float(f"{middle:.15g}") for middle in exact.tolist()])
        inside = np.where((low < tidy) & (tidy < high), tidy, np.where(exact < high, exact, low))
        return np.where(above < len(distinct), inside, ANY_VALUE)

    def with_blank_side(self, test: NodeTest, sides: Array, blanks: Array) -> NodeTest:
        if not blanks.any():
            return replace(test, blank=int(sides[:, 1].sum() >= sides[:, 0].sum()))
        left, right = (self.impurity.total(sides + np.outer(blanks, side)).sum() for side in np.eye(2))
        return replace(test, blank=int(right <= left + TIE * sides.sum()))

    def qualified(self, candidates: Candidates, shape: TableShape) -> Array:
        return candidates.possible

    def why_none_qualified(self) -> str:
        if self._least_rows:
            return f"no test leaves {self.min_leaf:g} rows on both sides"
        return "these rows are alike in every column"
