"""A model's rules with their figures on the training rows and on the test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine import RuleSet
from engine.arrays import Array
from engine.rules.listing import RuleListing, Tally
from engine.tree.models import TreeModel
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import Setup

PARTS = {"training": "Training", "test": "Held out"}
FIGURES = ("rows", "rate", "lift")
ORDERS = ("number", *(f"{part} {figure}" for part in PARTS for figure in FIGURES))


@dataclass(frozen=True)
class RuleTable:
    """`tallies` and `places` (each row's rule) are by part. Rates are of `interest`, or else of each rule's class."""

    listing: RuleListing
    interest: str | None
    tallies: dict[str, Tally]
    places: dict[str, Array]
    marks: Array

    @property
    def reached(self) -> Array:
        """The rules that have rows. A rule set's default always counts."""
        has_rows = np.any([tally.rows > 0 for tally in self.tallies.values()], axis=0)
        return np.flatnonzero(has_rows | self.listing.is_ordered)

    def in_order(self, order: str, *, falling: bool) -> Array:
        """`order` is one of `ORDERS`. Larger rules win ties, and those without rows in that part come last."""
        part, _, figure = order.partition(" ")
        if part not in self.tallies:
            return self.reached[::-1] if falling and order == "number" else self.reached
        tally = self.tallies[part]
        key = {"rows": tally.rows, "rate": tally.rates, "lift": tally.lifts}[figure].round(9)
        ranked = np.lexsort((-tally.rows, -key if falling else key, tally.rows == 0))
        return ranked[np.isin(ranked, self.reached)]

    def frame(self) -> pd.DataFrame:
        listing, classes = self.listing, self.listing.model.classes_
        columns: dict[str, object] = {
            "Rule": np.arange(len(listing.rules)) + 1,
            "Sentence": [listing.sentence(place) for place in range(len(listing.rules))],
            "Class": classes[listing.verdicts],
            "Rate of": classes[self.tallies["training"].labels],
        }
        for part, tally in self.tallies.items():
            shares = np.where(tally.rows > 0, [tally.rates, *tally.intervals, tally.lifts], np.nan).round(4)
            names = ("rows", "rate", "rate, 95% from", "rate, 95% to", "lift")
            columns |= {
                f"{PARTS[part]}: {name}": values for name, values in zip(names, [tally.rows, *shares], strict=True)
            }
        if "test" in self.tallies:
            columns["Held out: mark"] = self.marks
        return pd.DataFrame(columns).iloc[self.reached]


def _labels(model: TreeModel | RuleSet, interest: str | None, verdicts: Array) -> tuple[str | None, Array]:
    names = list(map(str, model.classes_))
    return (interest, np.full_like(verdicts, names.index(interest))) if interest in names else (None, verdicts)


def saved_rules(model: TreeModel | RuleSet, interest: str | None) -> RuleTable:
    """Of a model file, which knows only its own counts."""
    listing = RuleListing(model)
    interest, labels = _labels(model, interest, listing.verdicts)
    return RuleTable(listing, interest, {"training": Tally(listing.counts, labels)}, {}, np.full(len(labels), ""))


def rule_table(analysis: Analysis, setup: Setup) -> RuleTable:
    """Of a tree or a rule set on the table's own rows."""

    def build() -> RuleTable:
        model, dataset = analysis.fitted(setup), analysis.dataset
        assert isinstance(model, TreeModel | RuleSet)
        listing, parts = RuleListing(model), [part for part in PARTS if len(dataset.parts[part])]
        # The model's classes first, and then any that only the test rows have.
        position = np.argsort(np.argsort(~np.isin(dataset.classes, model.classes_), kind="stable"))
        places = {part: listing.places(dataset.parts[part].X) for part in parts}
        counts = {part: np.zeros((len(listing.rules), len(position))) for part in parts}
        for part in parts:
            rows = dataset.parts[part]
            np.add.at(counts[part], (places[part], position[rows.labels]), rows.row_weights)
        own = [Tally(counts[part], listing.verdicts) for part in parts]
        marks = listing.marks(*own) if len(own) > 1 else np.full(len(listing.rules), "")
        interest, labels = _labels(model, analysis.interest, listing.verdicts)
        return RuleTable(listing, interest, {part: Tally(counts[part], labels) for part in parts}, places, marks)

    return analysis.cached(("rule table", setup, analysis.threshold, analysis.interest), build)
