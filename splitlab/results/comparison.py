"""Several models on the same folds: their standing, their predictions, and what a threshold would make of them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.evaluation.metrics import Scores, evaluate
from engine.evaluation.thresholds import at_level, has_ties
from engine.evaluation.validation import CrossValidation
from splitlab.datasets.dataset import Rows
from splitlab.results.analysis import Analysis
from splitlab.results.trials import sampled
from splitlab.state.workspace import KnnSetup, Setup


@dataclass(frozen=True)
class Comparison:
    """Each mapping goes by the name that the page shows."""

    analysis: Analysis
    keys: dict[str, str]
    setups: dict[str, Setup | None]
    results: dict[str, CrossValidation]
    failures: dict[str, str]
    """Why each model without a result has none."""
    at_most_rows: int | None = None

    @property
    def _any(self) -> CrossValidation:
        return next(iter(self.results.values()))

    @property
    def rows(self) -> Rows:
        """The rows that were predicted. With a split by time, the earliest are only trained on."""
        return sampled(self.analysis.dataset.train, self.at_most_rows).take(self._any.rows)

    @property
    def classes(self) -> list[str]:
        return list(map(str, self._any.classes))

    @property
    def interest(self) -> int | None:
        """The place of the class of interest in `classes`."""
        name = self.analysis.interest
        return self.classes.index(name) if name in self.classes else None

    @property
    def values(self) -> list[float]:
        return [self.analysis.measure.of(result) for result in self.results.values()]

    @property
    def leaders(self) -> list[int]:
        return self.analysis.measure.leaders(self.values)

    @property
    def ranked(self) -> list[str]:
        names = list(self.results)
        return [names[place] for place in self.analysis.measure.ranking(self.values)]

    @property
    def rankings(self) -> dict[str, CrossValidation]:
        """The results for gains and lift. The baseline ranks no row above another, though its folds' shares differ."""
        return {
            name: result
            if self.setups[name] is not None
            else dataclasses.replace(result, probabilities=np.full_like(result.probabilities, 1 / len(result.classes)))
            for name, result in self.results.items()
        }

    def at_threshold(self, name: str, label: int, level: float) -> Scores:
        """What the model's result would be if this threshold were adopted."""
        result, setup, analysis = self.results[name], self.setups[name], self.analysis
        if not (isinstance(setup, KnnSetup) and has_ties(result, label, level)):
            return at_level(result, label, level)
        # The nearest neighbour settles a tie, and the probabilities do not say which that is.
        workspace = replace(analysis.workspace, threshold=(self.classes[label], level))
        return Analysis(workspace, analysis.files, analysis.limits).validate(
            setup, workspace.folds, at_most_rows=self.at_most_rows
        )

    def out_of_fold_predictions(self) -> pd.DataFrame:
        frame = _predictions(self.rows, self.results)
        frame.insert(1, "fold", self._any.fold + 1)
        return frame

    def test_predictions(self) -> pd.DataFrame:
        """By each model fitted on all the training rows."""
        dataset, fitted = self.analysis.dataset, self.analysis.fitted
        test = dataset.test
        scores = {name: evaluate(fitted(self.setups[name]), test.X, test.y, dataset.classes) for name in self.results}
        return _predictions(test, scores)


def _predictions(rows: Rows, results: Mapping[str, Scores]) -> pd.DataFrame:
    columns = {"line": rows.X.index.to_numpy(), "actual": rows.y.to_numpy()}
    if rows.weights is not None:
        columns["weight"] = rows.weights
    for name, scores in results.items():
        columns[f"{name}: class"] = scores.classes[scores.predicted]
        columns |= {f"{name}: P({label})": scores.probabilities[:, k] for k, label in enumerate(scores.classes)}
    return pd.DataFrame(columns)
