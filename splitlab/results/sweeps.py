"""A model's score and size against one setting, the training size or label noise, over repeated seeds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Progress
from engine.estimator import Classifier
from engine.evaluation.metrics import evaluate
from engine.evaluation.sweeps import Run, Spread, fit_altered, kept_count, spreads, sweep_run
from engine.evaluation.validation import Folds
from splitlab.problems import Problem, quoted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.kind import Setting
from splitlab.results.model_kinds.registry import kind_of
from splitlab.results.trials import Trial
from splitlab.state.workspace import Domain, KnnSetup, RulesSetup, Setup, TreeSetup, with_value

MOST_VALUES, MOST_SEEDS = 20, 30
_SUGGESTED = {
    "max_depth": "1 2 3 4 6 none",
    "max_leaves": "2 3 4 6 8 12 16",
    "max_rules": "1 2 3 5 8 none",
    "confidence": "0.001 0.01 0.05 0.1 0.25 0.5",
    "min_gain": "none 0 0.01 0.05 0.1 0.2",
    "ccp_alpha": "0 0.001 0.003 0.01 0.03 0.1",
    "count": "1 2 3 4 5",
    "k": "1 3 5 9 15 25",
}


@dataclass(frozen=True)
class Axis:
    """What is varied: a `setting`, or else the training rows. Saved views hold the `key`."""

    key: str
    label: str
    domain: Domain
    suggested: str = ""
    setting: Setting | None = None

    @property
    def fixed(self) -> dict[Any, str]:
        """The label of each value of a choice or a switch. Numbers are typed."""
        if self.domain.type is bool:
            return {False: "Off", True: "On"}
        return dict(self.setting.choices) if self.setting else {}

    def show(self, value: Any) -> str:
        return self.fixed.get(value) or ("none" if value is None else f"{value:.10g}")

    def values(self, text: str) -> tuple[Any, ...]:
        if self.fixed:
            return tuple(self.fixed)
        words = text.replace(",", " ").replace(";", " ").split() or self.suggested.split()
        if len(words) > MOST_VALUES:
            raise Problem(f"A sweep takes up to {MOST_VALUES} values, and these are {len(words):,}.")
        return tuple(dict.fromkeys(map(self._number, words)))

    def _number(self, word: str) -> float | None:
        kind, least, most, is_optional = self.domain
        if is_optional and word.lower() == "none":
            return None
        try:
            if least <= (value := kind(word)) <= most:
                return value
        except ValueError:
            pass
        what, other = "a whole number" if kind is int else "a number", ', or "none"' if is_optional else ""
        raise Problem(f"{quoted(word)} is not {what} from {least:,.10g} to {most:,.10g}{other}.")


SIZE = Axis("size", "Training rows used (%)", Domain(float, 1, 100, False), "10 25 50 75 100")
NOISE = Axis("noise", "Training labels changed (%)", Domain(float, 0, 100, False), "0 5 10 20 30 40")


def axes(analysis: Analysis, setup: Setup, at_most_rows: int | None = None) -> dict[str, Axis]:
    """Without the settings that can have no effect here."""
    kind, is_tree = kind_of(setup), isinstance(setup, TreeSetup)
    settings = {setting.path: setting for setting in (*kind.settings, *kind.flags)}
    if not (
        isinstance(setup, TreeSetup)
        and setup.tree.on_cuts
        and {*analysis.dataset.numeric} - {*dict(setup.cuts.columns)}
    ):
        settings.pop("cuts.count", None)
    follows_costs = setup.tree.follows_costs if isinstance(setup, TreeSetup) else isinstance(setup, RulesSetup)
    if analysis.measure.costs and follows_costs:
        del settings[f"{kind.section}.class_weight"]
    found = []
    for path, setting in settings.items():
        domain, suggested = setting.domain, _SUGGESTED.get(setting.field_name, "1 2 4 8 16 32")
        if is_tree and not getattr(kind, "can_be_unlimited", True):
            domain = domain._replace(is_optional=False)
        if isinstance(setup, KnnSetup) and path == "knn.k":
            trial = Trial.within_training(analysis.dataset, analysis.workspace.folds, None, at_most_rows)
            most = min(domain.most or 1, trial.fewest_rows)
            domain, suggested = domain._replace(most=most), " ".join(k for k in suggested.split() if int(k) <= most)
        found.append(Axis(path, setting.label, domain, suggested, setting))
    found.sort(key=lambda axis: bool(axis.fixed))
    return {axis.key: axis for axis in (*found, SIZE, NOISE)}


@dataclass(frozen=True)
class Point:
    label: str
    setup: Setup
    training: Spread
    validated: Spread
    size: Spread
    test: Spread | None


@dataclass(frozen=True)
class Sweep:
    analysis: Analysis
    setup: Setup
    axis: Axis
    values: tuple[Any, ...]
    seeds: int
    at_most_rows: int | None = None
    with_test: bool = False

    def setup_at(self, value: Any) -> Setup:
        if (setting := self.axis.setting) is None:
            return self.setup
        setup = with_value(self.setup, setting.needs, True) if setting.needs else self.setup
        return with_value(setup, setting.path, value)

    @property
    def n_seeds(self) -> int:
        """Periods are not shuffled, so under a split by time a setting gives one result."""
        return 1 if self.analysis.dataset.times is not None and self.axis.setting else self.seeds

    @property
    def question(self) -> object:
        """Equal for sweeps that take the same work."""
        points = [(self.setup_at(value), value) for value in self.values]
        return self.axis.key, points, self.n_seeds, self.at_most_rows, self.with_test

    def seconds(self, per_fold: float) -> float:
        """An estimate, which allows for scoring the training rows too."""
        folds = self.analysis.usable_folds(self.analysis.workspace.folds, self.at_most_rows)
        return 2 * per_fold * (folds + self.with_test) * len(self.values) * self.n_seeds

    def points(self, progress: Progress | None = None) -> list[Point]:
        analysis, points = self.analysis, list[Point]()
        trial = Trial.within_training(analysis.dataset, analysis.workspace.folds, None, self.at_most_rows)
        for value in self.values:
            setup, runs, tests = self.setup_at(value), [], []
            share, noise = value / 100 if self.axis is SIZE else 1.0, value / 100 if self.axis is NOISE else 0.0
            for seed in range(self.n_seeds):
                key = setup, share, noise, seed, analysis.threshold, analysis.measure, trial.folds, len(trial.rows)
                runs.append(analysis.cached(("sweep", key), partial(self._run, trial, setup, share, noise, seed)))
                if self.with_test:
                    # With every row and no noise, all seeds fit the same model.
                    own = seed if share < 1 or noise else 0
                    work = partial(self._test, trial, setup, share, noise, own)
                    tests.append(analysis.cached(("sweep test", key[:3], own, key[4:]), work))
                if progress:
                    progress(len(points) * self.n_seeds + seed + 1, len(self.values) * self.n_seeds)
            training, validated, size = spreads(runs)
            test = Spread.of(tests) if tests else None
            points.append(Point(self.axis.show(value), setup, training, validated, size, test))
        return points

    def _model(self, setup: Setup, n_rows: int, share: float) -> Classifier:
        return kind_of(setup).for_folds(setup, self.analysis, kept_count(n_rows, share))

    def _run(self, trial: Trial, setup: Setup, share: float, noise: float, seed: int) -> Run:
        rows = trial.rows
        plan = Folds.of(rows.X, rows.y, trial.folds, seed, trial.groups, None, trial.times, rows.weights)
        model = self._model(setup, min(trial.fewest_rows, len(rows) - int(np.bincount(plan.fold).max())), share)
        return sweep_run(model, plan, self.analysis.measure, share=share, noise=noise, seed=seed)

    def _test(self, trial: Trial, setup: Setup, share: float, noise: float, seed: int) -> float:
        dataset, rows, model = self.analysis.dataset, trial.rows, self._model(setup, len(trial.rows), share)
        fitted, _ = fit_altered(model, rows.X, rows.y.to_numpy(), rows.weights, share=share, noise=noise, seed=[seed])
        test = dataset.test
        return self.analysis.measure.of(evaluate(fitted, test.X, test.y, dataset.classes, test.weights))

    def frame(self, points: list[Point]) -> pd.DataFrame:
        columns: dict[str, list[Any]] = {self.axis.label: [point.label for point in points]}
        for part in ("training", "validated", *(["test"] if self.with_test else []), "size"):
            name = kind_of(self.setup).unit[1] if part == "size" else f"{part} {self.analysis.measure.name}"
            columns[f"{name}: mean"] = [getattr(point, part).mean for point in points]
            columns[f"{name}: standard deviation"] = [getattr(point, part).deviation for point in points]
        return pd.DataFrame(columns)
