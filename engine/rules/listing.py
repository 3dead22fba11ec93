"""A tree's leaves or a rule set as one list of rules, and how each does on some rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, ratio
from engine.decision import TIE_DIGITS, class_scores
from engine.encoding import Column
from engine.evaluation.intervals import wilson
from engine.rules.model import RuleSet
from engine.tree.models import TreeModel
from engine.tree.paths import Path, leaf_rules
from engine.wording import show_rule

FAILS, WEAKER = "fails", "weaker"
_FEWEST_TO_FAIL = 5


@dataclass(frozen=True)
class Tally:
    """For each rule, its rows by class (rules, classes), and the class whose rate is asked for."""

    counts: Array
    labels: Array

    @property
    def rows(self) -> Array:
        return self.counts.sum(axis=1)

    @property
    def hits(self) -> Array:
        return self.counts[np.arange(len(self.labels)), self.labels]

    @property
    def rates(self) -> Array:
        return ratio(self.hits, self.rows)

    @property
    def intervals(self) -> tuple[Array, Array]:
        return wilson(self.rates, self.rows)

    @property
    def lifts(self) -> Array:
        """The rate, as a multiple of that class's rate among all the rows."""
        return ratio(self.rates, ratio(self.counts.sum(axis=0), self.counts.sum())[self.labels])


class RuleListing:
    """Each row falls under exactly one rule. Places count from 0, and sentences number them from 1."""

    def __init__(self, model: TreeModel | RuleSet) -> None:
        self.model = model
        self.rules: list[Path]
        if isinstance(model, RuleSet):
            self.rules, counts = [*model.rules_, ()], model.counts_
            self._ids = np.arange(len(self.rules))
        else:
            by_leaf, counts = leaf_rules(model.tree_, model.columns_), model.tree_.counts
            # An empty branch comes last: only a row unlike any in training can reach it.
            self._ids = np.array(sorted(by_leaf, key=lambda leaf: not counts[leaf].any()))
            self.rules = [by_leaf[leaf] for leaf in self._ids.tolist()]
        self.counts, self.verdicts = counts[self._ids], model.fitted().verdicts[self._ids]

    @property
    def is_ordered(self) -> bool:
        """Whether a rule takes only the rows that those before it leave."""
        return isinstance(self.model, RuleSet)

    @cached_property
    def conditions(self) -> list[str]:
        """In words. A rule without any has an empty text."""
        return [show_rule(self.model.columns_, rule) if rule else "" for rule in self.rules]

    def sentence(self, place: int) -> str:
        label = self.model.classes_[self.verdicts[place]]
        if not self.rules[place]:
            return f"Otherwise {label}." if place else f"Always {label}."
        return f"If {self.conditions[place]}, then {label}."

    def places(self, X: Any) -> Array:
        """Each row's rule. A row that blanks spread over a tree has the leaf that gets most of it."""
        order = np.argsort(self._ids)
        return order[self._ids.searchsorted(self.model.apply(X), sorter=order)]

    def unknown_before(self, row: Any, place: int) -> list[Column]:
        """The columns that one row lacks, among those that the rules before `place` test."""
        tested = {condition.column for rule in self.rules[:place] for condition in rule}
        values = zip(self.model.columns_, self.model.encode(row)[:, 0], strict=True)
        return [column for column, value in values if np.isnan(value) and column.name in tested]

    def marks(self, training: Tally, held_out: Tally) -> Array:
        """For each rule `FAILS`, `WEAKER` or "". The tallies' labels are the rules' own classes, and come first.

        A rule fails if its held-out rows, at least five, would have given another class. It is weaker if it is right
        less often there than chance explains, by Newcombe's 95% interval for a difference of rates.
        """
        # Blanks can give a rule a class that its plain count of training rows would not.
        beaten = self._is_beaten(held_out) & ~self._is_beaten(training)
        margin = np.hypot(training.rates - training.intervals[0], held_out.intervals[1] - held_out.rates)
        weaker = (held_out.rows > 0) & (training.rates - held_out.rates > margin)
        return np.select([beaten & (held_out.rows >= _FEWEST_TO_FAIL), weaker], [FAILS, WEAKER], "")

    def _is_beaten(self, tally: Tally) -> Array:
        model, shares = self.model, ratio(tally.counts, tally.rows[:, None])
        scores = class_scores(shares[:, : len(model.classes_)], model.threshold, model.class_weights_).round(TIE_DIGITS)
        return (scores[np.arange(len(scores)), self.verdicts] < scores.max(axis=1)) | (tally.hits == 0)
