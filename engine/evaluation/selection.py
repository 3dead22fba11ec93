"""Forward and backward selection of columns by validated score, and an honest score for the whole procedure."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from engine.arrays import Array
from engine.estimator import Classifier, check_choice, check_number
from engine.evaluation.measure import ACCURACY, Measure
from engine.evaluation.metrics import Scores, evaluate
from engine.evaluation.validation import CrossValidation, Folds, fresh, validate_on
from engine.inputs import as_inputs, take_rows

Direction = Literal["forward", "backward"]
Columns = tuple[str, ...]
Remember = Callable[[Hashable, Callable[[], Any]], Any]
"""Given a key and a small piece of the work, it returns that piece's result, perhaps from a cache."""


@dataclass(frozen=True)
class Step:
    """`tried` has the score with each column added or dropped. `best` is taken unless the search stops here."""

    tried: dict[str, float]
    best: str
    is_taken: bool


@dataclass(frozen=True)
class Selection:
    """`score` chose `columns`, so it is optimistic. `all_score` is that of every column, on the same folds."""

    columns: Columns
    score: float
    all_score: float
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class HonestScores:
    """On outer folds that no selection saw: with the columns chosen in each (`sets`), and with all."""

    chosen: CrossValidation
    all_columns: CrossValidation
    sets: tuple[Columns, ...]


def take_columns(X: Any, columns: Sequence[str]) -> Any:
    """The named columns of a table. They keep their names."""
    inputs = as_inputs(X)
    places = [inputs.names.index(name) for name in columns]
    if hasattr(X, "iloc"):
        return X.iloc[:, places]
    table = take_rows(X, np.arange(inputs.n_rows))
    values = list(table.values() if isinstance(table, Mapping) else table.T)
    return {name: values[place] for name, place in zip(columns, places, strict=True)}


def on_columns(model: Classifier, columns: Sequence[str]) -> Classifier:
    """An unfitted copy without the cuts and edits that name any other column."""
    params, changes = model.get_params(), dict[str, Any]()
    if isinstance(cuts := params.get("cuts"), Mapping):
        changes["cuts"] = {name: wanted for name, wanted in cuts.items() if name in columns}
    if edits := params.get("edits"):
        known = {None, *columns}
        changes["edits"] = tuple(edit for edit in edits if {edit.column, *(c.column for c in edit.path)} <= known)
    if (pruning := params.get("validation_pruning")) is not None:
        changes["validation_pruning"] = replace(pruning, X=take_columns(pruning.X, columns))
    return model.clone(**changes)


def score_columns(
    model: Classifier,
    columns: Sequence[str],
    train: Sequence[Any],
    test: Sequence[Any],
    classes: Array,
    test_weights: Array | None = None,
) -> Scores:
    """Fit on `columns` of `train`, which is (X, y) or (X, y, weights), and score on `test`, which is (X, y)."""
    X, y, *weights = train
    fitted = fresh(on_columns(model, columns), y)
    fitted.fit(take_columns(X, columns), y, *(weights if model.takes_weights else ()))
    return evaluate(fitted, take_columns(test[0], columns), test[1], classes, test_weights)


def _now(key: Hashable, compute: Callable[[], Any]) -> Any:
    return compute()


@dataclass(frozen=True)
class ColumnSearch:
    """Greedy selection. Forward stops when no column improves the score, backward when dropping any worsens it.

    At least one column is kept, and of equals the first is taken. `groups`, `times` and `sample_weight` are those of
    `cross_validate`.

    >>> from engine import ID3
    >>> X = {"coin": list("hhtthhtt"), "sky": list("srsrsrsr")}
    >>> ColumnSearch(ID3(), X, ["out", "in"] * 4, folds=2).select().columns
    ('sky',)
    """

    model: Classifier
    X: Any
    y: Any
    direction: Direction = "forward"
    folds: int = 10
    max_steps: int | None = None
    measure: Measure = ACCURACY
    seed: int = 0
    groups: Array | None = None
    times: Array | None = None
    sample_weight: Array | None = None

    def _plan(self, folds: int) -> Folds:
        """With fewer folds, where the rows allow no more."""
        check_number("folds", folds, 2 if self.times is None else 1, whole=True)
        if self.times is not None:
            most = len(np.unique(self.times)) - 1
        else:
            most = len(self.y if self.groups is None else np.unique(self.groups))
        if most < (2 if self.times is None else 1):
            raise ValueError("There are too few different rows to choose columns on some and score them on others.")
        return Folds.of(self.X, self.y, min(folds, most), self.seed, self.groups, None, self.times, self.sample_weight)

    def select(self, remember: Remember = _now) -> Selection:
        check_choice("direction", self.direction, ("forward", "backward"))
        if self.max_steps is not None:
            check_number("max_steps", self.max_steps, 1, whole=True)
        plan, names, is_forward = self._plan(self.folds), tuple(as_inputs(self.X).names), self.direction == "forward"

        def validated(columns: Columns) -> float:
            narrow = replace(plan, X=take_columns(self.X, columns))
            return self.measure.of(validate_on(on_columns(self.model, columns), narrow))

        def score_of(columns: Columns) -> float:
            return remember(columns, partial(validated, columns))

        def toggled(columns: Columns, column: str) -> Columns:
            return tuple(name for name in names if (name in columns) != (name == column))

        chosen, steps = () if is_forward else names, list[Step]()
        score = all_score = score_of(names)
        while len(steps) != self.max_steps and len(chosen) != (len(names) if is_forward else 1):
            tried = {name: score_of(toggled(chosen, name)) for name in names if (name in chosen) != is_forward}
            best = list(tried)[self.measure.best(list(tried.values()))]
            leaders = self.measure.leaders([score, tried[best]])
            is_taken = not chosen or (leaders == [1] if is_forward else 1 in leaders)
            steps.append(Step(tried, best, is_taken))
            if not is_taken:
                break
            chosen, score = toggled(chosen, best), tried[best]
        return Selection(chosen, score, all_score, tuple(steps))

    def honest_scores(self, outer_folds: int = 5, remember: Remember = _now) -> HonestScores:
        """Repeat the whole selection within each outer fold's training rows, and score it on the rest."""
        plan, names = self._plan(outer_folds), tuple(as_inputs(self.X).names)
        sets, chosen, whole = list[Columns](), list[Scores](), list[Scores]()
        for fold, (train, test) in enumerate(plan):
            rows = np.flatnonzero(plan.fold > fold if plan.is_forward else plan.fold != fold)
            groups, times, weights = (
                None if values is None else np.asarray(values)[rows]
                for values in (self.groups, self.times, self.sample_weight)
            )
            within = replace(self, X=train[0], y=train[1], groups=groups, times=times, sample_weight=weights)
            sets.append(within.select(partial(_in_fold, remember, (outer_folds, fold))).columns)
            for parts, columns in ((chosen, sets[-1]), (whole, names)):
                work = partial(score_columns, self.model, columns, train, test, plan.classes)
                parts.append(remember(("held out", outer_folds, fold, columns), work))
        size = float(np.mean(list(map(len, sets))))
        return HonestScores(plan.pooled(chosen, 0, size), plan.pooled(whole, 0, len(names)), tuple(sets))


def _in_fold(remember: Remember, fold: Hashable, key: Hashable, compute: Callable[[], Any]) -> Any:
    return remember((fold, key), compute)
