"""A fitted rule set as plain data, and the one definition of how its rules decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array, ratio
from engine.decision import class_scores, decide
from engine.encoding import Column
from engine.tree.paths import Condition, Path, interval


def codes_of(column: Column, condition: Condition) -> list[int]:
    """The categories that meet a condition."""
    return [column.exact_codes[name] for name in condition.among or (str(condition.equals),)]


def meets(column: Column, condition: Condition, values: Array) -> Array:
    """Which encoded values meet a condition. A missing or unseen one never does."""
    if column.kind == "category":
        codes = codes_of(column, condition)
        return values == codes[0] if len(codes) == 1 else np.isin(values, codes)
    low, high = interval(condition)
    return (values > low) & (values <= high)


def first_match(rules: Sequence[Path], columns: Sequence[Column], values: Array) -> Array:
    """For each row of `values` (columns, rows), the first rule that it meets; `len(rules)` if there is none."""
    index = {column.name: j for j, column in enumerate(columns)}
    found, waiting = np.full(values.shape[1], len(rules)), np.arange(values.shape[1])
    for number, rule in enumerate(rules):
        rows = waiting
        for condition in rule:
            if len(rows):
                rows = rows[meets(columns[j := index[condition.column]], condition, values[j, rows])]
        if len(rows):
            found[rows] = number
            waiting = waiting[found[waiting] > number]
    return found


@dataclass(frozen=True)
class FittedRules:
    """The first of the `rules` that a row meets decides, and the default takes the rest.

    `counts` (rules + 1, classes) has the training rows that each decided. Their shares are its probabilities, which
    become a class as a leaf's do.
    """

    rules: Sequence[Path]
    counts: Array
    columns: Sequence[Column]
    classes: Array
    threshold: float | None
    class_weights: Array | None = None

    @cached_property
    def probabilities(self) -> Array:
        """A default that no training row reached has the shares of them all."""
        counts = np.where(self.counts.any(axis=1, keepdims=True), self.counts, self.counts.sum(axis=0))
        return ratio(counts, counts.sum(axis=1, keepdims=True))

    @cached_property
    def verdicts(self) -> Array:
        return decide(class_scores(self.probabilities, self.threshold, self.class_weights))

    @cached_property
    def used_columns(self) -> list[int]:
        names = {condition.column for rule in self.rules for condition in rule}
        return [j for j, column in enumerate(self.columns) if column.name in names]

    def apply(self, values: Array) -> Array:
        return first_match(self.rules, self.columns, values)

    def judge(self, values: Array) -> tuple[Array, Array]:
        found = self.apply(values)
        return self.verdicts[found], self.probabilities[found]
