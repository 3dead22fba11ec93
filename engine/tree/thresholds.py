"""Every threshold of one column at one node, with those that the grower skips or does not allow."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, ratio
from engine.tree.examples import Examples
from engine.tree.routing import Flow
from engine.tree.scoring import EPSILON
from engine.tree.split_rules import SplitRules

MOST_COUNTS = 4_000_000
"""Values × classes."""


@dataclass(frozen=True)
class Thresholds:
    """Each lies between the ranks `below` and `above`, and leaves the counts `left` and `right` (classes, thresholds).

    Where the rules send the node's blanks to one side, each comes once for each side in `blank`; otherwise that is -1.
    `gain` is before any penalty. A threshold is `allowed` if it leaves `least` rows on each side.
    """

    below: Array
    above: Array
    blank: Array
    left: Array
    right: Array
    after: Array
    gain: Array
    allowed: Array
    least: float

    def __len__(self) -> int:
        return len(self.below)


def every_threshold(examples: Examples, rules: SplitRules, flow: Flow, j: int, classes: Array) -> Thresholds | None:
    """`classes` are those that the rows have. None if there would be more than `MOST_COUNTS`."""
    ranks, cell = np.unique(examples.ranks[j, flow.rows], return_inverse=True)
    if len(ranks) * len(classes) > MOST_COUNTS:
        return None
    slots = classes.searchsorted(examples.labels[flow.rows]) * len(ranks) + cell
    counts = np.bincount(slots, flow.explicit_weights(), len(classes) * len(ranks)).reshape(len(classes), -1)
    n_known = int(np.count_nonzero(ranks < examples.blanks[j]))
    known, blanks = counts[:, :n_known], counts[:, n_known:].sum(axis=1, keepdims=True)
    left, right = known.cumsum(axis=1), np.zeros(known.shape)
    right[:, :-1] = known[:, :0:-1].cumsum(axis=1)[:, ::-1]
    places, side = np.arange(n_known - 1), np.full(max(n_known - 1, 0), -1)
    if rules.is_binary and blanks.any():
        # The last has the blanks alone on the right.
        places, side = np.arange(2 * n_known - 1) // 2, 1 - np.arange(2 * n_known - 1) % 2
    left, right = left[:, places] + blanks * (side == 0), right[:, places] + blanks * (side == 1)

    sizes, impurity = np.array([left.sum(axis=0), right.sum(axis=0)]), rules.impurity.of
    after = ratio(sizes[0] * impurity(left) + sizes[1] * impurity(right), sizes.sum(axis=0))
    gain = np.maximum(impurity(left + right) - after, 0) * sizes.sum(axis=0) / counts.sum()
    least = float(rules.least_side(known.sum(), examples.n_classes))
    if rules.is_binary:
        # These rules count real rows, and by default any row will do, however light.
        least = least if least > 1 else 0.0
        if examples.class_weights is not None:
            sizes = np.array([(1 / examples.class_weights[classes]) @ part for part in (left, right)])
    allowed = sizes.min(axis=0) >= least - EPSILON
    return Thresholds(ranks[places], ranks[places + 1], side, left, right, after, gain, allowed, least)
