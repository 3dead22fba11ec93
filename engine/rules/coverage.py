"""Sets of training rows as packed bits, so that a rule's rows are an AND and their weight a count of bits."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, ranges
from engine.encoding import Column
from engine.rules.structure import meets
from engine.tree.paths import Condition

_SPARE_WORDS = 256


class PackedRows:
    """Each word of 64 bits holds rows of one class and one weight: its `word_class` and `word_weight`."""

    def __init__(
        self, columns: Sequence[Column], values: Array, labels: Array, weights: Array | None, n_classes: int
    ) -> None:
        weights = np.ones(len(labels)) if weights is None else _few_levels(weights, labels)
        kinds, kind, sizes = np.unique(labels + 1j * weights, return_inverse=True, return_counts=True)
        n_words = -(-sizes // 64)
        places = ranges(64 * (n_words.cumsum() - n_words), sizes)
        self.columns = {column.name: (column, j) for j, column in enumerate(columns)}
        self.values, used = np.full((len(columns), 64 * n_words.sum()), np.nan), np.zeros(64 * n_words.sum(), bool)
        self.values[:, places], used[places] = values[:, np.argsort(kind, kind="stable")], True
        self.everyone = _packed(used)
        self.word_class, self.word_weight = kinds.real.astype(np.intp).repeat(n_words), kinds.imag.repeat(n_words)
        self.by_class = (self.word_class[:, None] == np.arange(n_classes)) * self.word_weight[:, None]
        """(words, classes)"""
        self.of_class = np.where(self.by_class.T > 0, self.everyone, np.uint64(0))

    def meeting(self, condition: Condition) -> Array:
        column, j = self.columns[condition.column]
        return _packed(meets(column, condition, self.values[j])) & self.everyone

    def weight(self, sets: Array) -> Array:
        """(..., words) to (...)"""
        return np.bitwise_count(sets) @ self.word_weight

    def class_counts(self, sets: Array) -> Array:
        """(..., words) to (..., classes)"""
        return np.bitwise_count(sets) @ self.by_class


def _packed(mask: Array) -> Array:
    return np.packbits(mask).view(np.uint64)


def _few_levels(weights: Array, labels: Array) -> Array:
    """Each pair of a class and a weight takes a word. Where that is too many, near weights become their mean."""
    most, rounded, octaves = labels.max() + max(_SPARE_WORDS, len(labels) // 64), weights, 0.25
    while len(np.unique(labels + 1j * rounded)) > most:
        level = np.unique(labels + 1j * (np.log2(weights / weights.min()) // octaves), return_inverse=True)[1]
        rounded, octaves = (np.bincount(level, weights) / np.bincount(level))[level], 2 * octaves
    return rounded
