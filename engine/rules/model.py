"""A rule set as an estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from engine.arrays import Array
from engine.encoding import Recipe
from engine.estimator import Classifier, check_choice, check_number
from engine.evaluation.splits import sample
from engine.export.python_code import rules_to_python
from engine.export.sql import DIALECTS, rules_to_sql
from engine.export.text import rules_to_text
from engine.model_file.saved import SavedBody
from engine.rules.coverage import PackedRows
from engine.rules.selecting import select
from engine.rules.simplifying import candidate_rules
from engine.rules.structure import FittedRules, first_match
from engine.tree.algorithms import C45
from engine.tree.models import Growth
from engine.tree.paths import Path
from engine.tree.split_rules import MAX_CELLS
from engine.weights import ClassWeight, by_name, check_class_weight, class_weights

_MOST_ROWS = 60_000
"""From a larger table, rules are shortened and chosen on a sample, and then counted on all the rows."""


class RuleSet(Classifier):
    """Short rules from the paths of a C4.5 tree. The first that a row meets decides, and a default takes the rest.

    A missing or unseen value meets no condition.

    Args:
        max_rules: The most rules, not counting the default.

    The other options are those of `C45`.

    >>> print(RuleSet().fit({"x": range(20)}, ["low"] * 14 + ["high"] * 6).to_rules().split("  ")[0])
    1. IF x > 13 THEN high
    """

    file_kind = "RuleSet"

    rules_: list[Path]
    counts_: Array
    """(rules + 1, classes): the training rows that each rule decides, and last the default."""

    def __init__(
        self,
        max_rules: int | None = None,
        class_weight: ClassWeight = None,
        *,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self.max_rules = max_rules
        self.class_weight = class_weight
        self.threshold = threshold
        self.recipes = recipes
        self.max_cells = max_cells

    def check_settings(self) -> None:
        super().check_settings()
        check_class_weight(self.class_weight)
        if self.max_rules is not None:
            check_number("max_rules", self.max_rules, 1, whole=True)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows `X` and their labels `y`. A row of weight 3 is three rows."""
        self.check_settings()
        grower = C45(class_weight=self.class_weight, recipes=self.recipes, max_cells=self.max_cells)
        growth = grower.grow(X, y, sample_weight)
        training, n_classes = growth.training, growth.examples.n_classes
        training.describe_to(self)
        rows = _packed(growth)
        candidates = candidate_rules(grower.finish(growth).fitted(), rows)
        rules = select(candidates, rows, self.max_rules).rules() if len(candidates) else []
        cells = first_match(rules, training.columns, training.values) * n_classes + training.labels
        counts = np.bincount(cells, training.weights, (len(rules) + 1) * n_classes).reshape(-1, n_classes)
        reached = np.flatnonzero(counts[:-1].any(axis=1)).tolist()
        self._keep([rules[place] for place in reached], counts[[*reached, -1]].astype(float))
        return self

    def _keep(self, rules: Sequence[Path], counts: Array) -> None:
        self.rules_, self.counts_, self._options_when_fitted = list(rules), counts, self.get_params()
        self.class_weights_ = class_weights(self.class_weight, self.classes_, counts.sum(axis=0))

    def contents(self) -> tuple[Mapping[str, Any], FittedRules]:
        """Of options changed since `fit`, only the threshold has any effect."""
        options: dict[str, Any] = self._options_when_fitted | {"threshold": self.threshold}
        options["class_weight"] = by_name(options["class_weight"], self.classes_)
        return options, self.fitted()

    def restore(self, body: SavedBody) -> None:
        assert isinstance(body, FittedRules)
        self._keep(body.rules, body.counts)

    @property
    def n_rules_(self) -> int:
        """The default is not counted."""
        return len(self.rules_)

    def fitted(self) -> FittedRules:
        self.check_fitted()
        return FittedRules(self.rules_, self.counts_, self.columns_, self.classes_, self.threshold, self.class_weights_)

    def judge(self, X: Any) -> tuple[Array, Array]:
        return self.fitted().judge(self.encode(X))

    def apply(self, X: Any) -> Array:
        """The position in `rules_` of the rule that decides each row; `n_rules_` for the default."""
        return self.fitted().apply(self.encode(X))

    def to_rules(self) -> str:
        """One line for each rule, and one for the default, with the training rows that it decides."""
        return rules_to_text(self.fitted())

    def to_python(self) -> str:
        """A module, needing only the standard library, that defines `predict(row: dict)`."""
        return rules_to_python(self.fitted())

    def to_sql(self, table: str, dialect: str | None = None) -> str:
        """One SELECT that returns every column of `table`, and `prediction`. The dialects are those of a tree."""
        check_choice("dialect", dialect, (*DIALECTS, None))
        return rules_to_sql(self.fitted(), table, dialect)


def _packed(growth: Growth) -> PackedRows:
    """Class weights are scaled to leave the total weight as it was, because a rule's price is in rows."""
    training, weights = growth.training, growth.examples.weights
    some = sample(len(training.labels), _MOST_ROWS)
    if weights is not None:
        n_rows = len(weights) if training.weights is None else training.weights.sum()
        weights = weights[some] * (n_rows / weights.sum())
    return PackedRows(training.columns, training.values[:, some], training.labels[some], weights, len(training.classes))
