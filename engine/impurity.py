"""How mixed the classes are, and how much a split unmixes them. Entropy is in bits.

The `..._of` functions take class counts, with the classes on the first axis.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Array, ratio
from engine.inputs import as_column, encode_labels, factorise

_TINY = 1e-300


def entropy_of(counts: Array) -> Array:
    """H = -Σ p log2 p"""
    p = ratio(counts, counts.sum(axis=0))
    return 0.0 - n_log_n(p).sum(axis=0)


def gini_of(counts: Array) -> Array:
    """G = Σ p (1 - p) = 1 - Σ p²"""
    p = ratio(counts, counts.sum(axis=0))
    return (p * (1 - p)).sum(axis=0)


def error_of(counts: Array) -> Array:
    """E = 1 - max p"""
    return ratio(total_error(counts), counts.sum(axis=0))


def n_log_n(n: Array) -> Array:
    """n log2 n, which is 0 at 0."""
    result = np.log2(np.maximum(n, _TINY))
    result *= n
    return result


def total_entropy(counts: Array, n_log_n: Callable[[Array], Array] = n_log_n) -> Array:
    """n × H = n log n - Σ c log c, the form that adds up over branches and needs no division."""
    return n_log_n(counts.sum(axis=0)) - n_log_n(counts).sum(axis=0)


def total_gini(counts: Array, n_log_n: object = None) -> Array:
    """n × G = n - Σ c² / n. The type of `counts` must hold n²."""
    n = counts.sum(axis=0, dtype=counts.dtype).astype(float, copy=False)
    return n - (counts * counts).sum(axis=0, dtype=counts.dtype) / np.maximum(n, _TINY)


def total_error(counts: Array, n_log_n: object = None) -> Array:
    """n × E = n - max c, the rows that are not of the commonest class."""
    return counts.sum(axis=0) - counts.max(axis=0)


@dataclass(frozen=True)
class Impurity:
    """A measure in both its forms, and what a drop in it is called. `total` may be given a quicker `n_log_n`."""

    name: str
    gain_name: str
    of: Callable[[Array], Array]
    total: Callable[..., Array]
    in_bits: bool = False
    """Only then can a gain be set against the split information."""


ENTROPY = Impurity("Entropy", "gain", entropy_of, total_entropy, in_bits=True)
GINI = Impurity("Gini", "Gini decrease", gini_of, total_gini)
ERROR = Impurity("Error", "error decrease", error_of, total_error)
IMPURITIES = {"gini": GINI, "entropy": ENTROPY}


@dataclass(frozen=True)
class Partition:
    """Rows divided into branches. `counts` is (classes, branches); `missing` weighs the rows in no branch.

    As in C4.5, gains come from the known rows and shrink by their share of all rows, and the split
    information counts the missing rows as one more branch.
    """

    counts: Array
    missing: float = 0.0

    @classmethod
    def of(cls, branches: Array, labels: Array, shape: tuple[int, int], weights: Array | None = None) -> "Partition":
        """Count rows; a branch that is NaN or negative is missing. `shape` is (classes, branches)."""
        n_classes, n_branches = shape
        slots = np.where(branches >= 0, branches, n_branches).astype(np.intp)
        table = np.bincount(slots * n_classes + labels, weights, (n_branches + 1) * n_classes).reshape(-1, n_classes).T
        return cls(table[:, :-1], float(table[:, -1].sum()))

    @property
    def sizes(self) -> Array:
        return self.counts.sum(axis=0)

    @property
    def known_share(self) -> float:
        return float(ratio(self.sizes.sum(), self.sizes.sum() + self.missing))

    def before(self, impurity: Callable[[Array], Array]) -> float:
        return float(impurity(self.counts.sum(axis=1)))

    def after(self, impurity: Callable[[Array], Array]) -> float:
        """Σ (branch's share of the rows) × (branch's impurity)"""
        return float((ratio(self.sizes, self.sizes.sum()) * impurity(self.counts)).sum())

    def decrease(self, impurity: Callable[[Array], Array]) -> float:
        return self.known_share * max(self.before(impurity) - self.after(impurity), 0.0)

    @property
    def gain(self) -> float:
        return self.decrease(entropy_of)

    @property
    def split_information(self) -> float:
        return float(entropy_of(np.append(self.sizes, self.missing)))

    @property
    def gain_ratio(self) -> float:
        return float(ratio(self.gain, self.split_information))


def partition(column: Any, y: Any) -> Partition:
    """One branch for each distinct value of `column`."""
    branches, values = factorise(as_column(column))
    classes, labels = encode_labels(y)
    if len(branches) != len(labels) or not len(labels):
        raise ValueError(f"Each value needs one label, but there are {len(branches)} values and {len(labels)} labels.")
    return Partition.of(branches, labels, (len(classes), len(values)))


def entropy(y: Any) -> float:
    """The entropy of the labels.

    >>> entropy(["yes", "yes", "no", "no"])
    1.0
    """
    return float(entropy_of(np.bincount(encode_labels(y)[1])))


def gini(y: Any) -> float:
    """The Gini impurity of the labels."""
    return float(gini_of(np.bincount(encode_labels(y)[1])))


def information_gain(column: Any, y: Any) -> float:
    """The entropy of `y`, less its mean entropy within each value of `column`."""
    return partition(column, y).gain


def split_information(column: Any) -> float:
    """The entropy of the column's own values."""
    return float(entropy_of(np.bincount(factorise(as_column(column))[0] + 1)))


def gain_ratio(column: Any, y: Any) -> float:
    """Information gain divided by split information; 0 for a constant column."""
    return partition(column, y).gain_ratio
