"""Selection of columns for one model, cached a set of columns at a time."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.arrays import Progress
from engine.evaluation.selection import Columns, ColumnSearch, Direction, HonestScores, Selection, score_columns
from splitlab.problems import Problem
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import kind_of
from splitlab.results.trials import Trial
from splitlab.state.workspace import Setup, with_entry

OUTER_FOLDS = 5


@dataclass(frozen=True)
class Outcome:
    selection: Selection
    honest: HonestScores
    test: tuple[float, float] | None
    """With the chosen columns, and with all."""


@dataclass(frozen=True)
class ColumnChoice:
    analysis: Analysis
    setup: Setup
    direction: Direction
    max_steps: int
    at_most_rows: int | None = None

    @property
    def question(self) -> object:
        return self.setup, self.direction, self.max_steps, self.at_most_rows

    @property
    def most_sets(self) -> int:
        """That are validated, if no search stops early."""
        n_columns = len(self.analysis.dataset.features)
        return (OUTER_FOLDS + 1) * (1 + sum(range(max(n_columns - self.max_steps, 0) + 1, n_columns + 1)))

    def seconds(self, per_fold: float) -> float:
        return per_fold * self.most_sets * self.analysis.usable_folds(self.analysis.workspace.folds, self.at_most_rows)

    def moves_held_out_rows(self, columns: Columns) -> bool:
        """A split that keeps identical rows together depends on the columns in use."""
        analysis, now = self.analysis, self.analysis.dataset
        if now.groups is None:
            return False
        roles = analysis.workspace.data.roles
        for name in set(now.features) - set(columns):
            roles = with_entry(roles, name, "ignored")
        data = replace(analysis.workspace.data, roles=tuple(sorted(roles)), target=now.target)
        try:
            then = Analysis(replace(analysis.workspace, data=data), analysis.files, analysis.limits).dataset
        except Problem:  # Too few different rows are left to split.
            return True
        return not then.train.X.index.equals(now.train.X.index) or not then.test.X.index.equals(now.test.X.index)

    def outcome(self, progress: Progress | None = None) -> Outcome:
        analysis, dataset, done = self.analysis, self.analysis.dataset, 0
        trial = Trial.within_training(dataset, analysis.workspace.folds, None, self.at_most_rows)
        rows, most = trial.rows, self.most_sets
        search = ColumnSearch(
            kind_of(self.setup).for_folds(self.setup, analysis, _fewest_rows(trial)),
            rows.X,
            rows.y.to_numpy(),
            self.direction,
            trial.folds,
            self.max_steps,
            analysis.measure,
            groups=trial.groups,
            times=trial.times,
            sample_weight=rows.weights,
        )
        shared = "columns", self.setup, analysis.threshold, analysis.measure, trial.folds, len(rows)

        def remember(key: Hashable, compute: Callable[[], Any]) -> Any:
            nonlocal done

            def reported() -> Any:
                if progress:
                    progress(min(done, most), most)
                return compute()

            done += 1
            return analysis.cached((shared, key), reported)

        def tested(columns: Columns) -> float:
            train, test = dataset.train, dataset.test
            model = kind_of(self.setup).for_folds(self.setup, analysis, dataset.n_others)
            learnt = train.X, train.y.to_numpy(), train.weights
            scores = score_columns(model, columns, learnt, (test.X, test.y), dataset.classes, test.weights)
            return analysis.measure.of(scores)

        selection, honest = search.select(remember), search.honest_scores(OUTER_FOLDS, remember)
        if not len(dataset.test):
            return Outcome(selection, honest, None)
        chosen, whole = (
            remember(("test", columns), partial(tested, columns))
            for columns in (selection.columns, tuple(dataset.features))
        )
        return Outcome(selection, honest, (chosen, whole))


def _fewest_rows(trial: Trial) -> int:
    """That an inner fold of an outer fold trains on."""
    keys = trial.groups if trial.times is None else trial.times
    n_units = len(trial.rows) if keys is None else len(np.unique(keys))
    if trial.times is not None:
        return max(n_units // (OUTER_FOLDS + 1) // (trial.folds + 1), 1)
    return max(n_units * (OUTER_FOLDS - 1) // OUTER_FOLDS * (trial.folds - 1) // trial.folds, 1)
