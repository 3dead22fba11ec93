"""What the training rows look like, column by column, and what in them could flatter a score."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.arrays import Array, ratio
from engine.cuts import Cuts, SortedColumn, estimated_seconds
from engine.encoding import Column, bin_of
from engine.estimator import Training
from engine.evaluation.columns import giveaways, looks_like_quantity, merit
from engine.evaluation.metrics import Scores
from engine.evaluation.splits import sample
from engine.impurity import Partition
from engine.interruption import checkpoint
from splitlab.datasets.dataset import Dataset, Rows, fingerprints
from splitlab.datasets.timeline import RANDOM_SPLITS, likely_time
from splitlab.problems import counted, listed, quoted
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import CutSettings

_RANKED_CELLS = 1_000_000
_UNNOTICED_SECONDS = 0.5
_TELLING_REPEATS = 0.05
_QUARTILES = (0.25, 0.5, 0.75)


class Profile:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.n_classes = analysis, len(analysis.dataset.classes)

    @property
    def dataset(self) -> Dataset:
        return self.analysis.dataset

    @property
    def train(self) -> Rows:
        return self.dataset.train

    def encoded(self, name: str) -> tuple[Column, Array]:
        def encode() -> tuple[Column, Array]:
            training = Training(self.train.X[[name]], self.train.labels, self.dataset.recipes)
            return training.columns[0], training.values[0].copy()

        return self.analysis.cached(("encoded", name), encode)

    def ordered(self, name: str) -> SortedColumn:
        labels, weights = self.train.labels, self.train.weights
        return self.analysis.cached(
            ("ordered", name), lambda: SortedColumn.of(self.encoded(name)[1], labels, self.n_classes, weights)
        )

    def category_counts(self, name: str) -> Partition:
        column, values = self.encoded(name)
        return Partition.of(values, self.train.labels, (self.n_classes, len(column.categories)), self.train.weights)

    def class_counts(self) -> Array:
        return self.train.class_counts(self.n_classes)

    def optimal_cuts(self, name: str, count: int) -> Cuts:
        criterion = self.analysis.workspace.cuts.criterion
        return self.analysis.cached(("cuts", name, count, criterion), lambda: self.ordered(name).best(count, criterion))

    def cuts(self, name: str) -> Cuts:
        """The cuts in use: placed by hand, or the best so many."""
        settings = self.analysis.workspace.cuts
        chosen = dict(settings.columns).get(name, settings.count)
        return (
            self.optimal_cuts(name, chosen)
            if isinstance(chosen, int)
            else self.ordered(name).cut_at(sorted(set(chosen)), settings.criterion)
        )

    @property
    def n_ranked_rows(self) -> int:
        return min(len(self.train), max(_RANKED_CELLS // self.train.X.shape[1], 2000))

    def search_seconds(self, names: Iterable[str], n_rows: int | None = None, *, also_by_hand: bool = False) -> float:
        """The longest that finding these columns' cuts may take, on all the training rows or on so many."""
        settings, n_rows = self.analysis.workspace.cuts, n_rows or len(self.train)
        distinct = self.analysis.cached("distinct", lambda: self.train.X[self.dataset.numeric].nunique().to_dict())
        own, seconds = dict(settings.columns), 0.0
        for name in names:
            chosen = own.get(name, settings.count)
            if isinstance(chosen, int) or also_by_hand:
                count = chosen if isinstance(chosen, int) else len(chosen)
                seconds += estimated_seconds(min(distinct[name], n_rows), self.n_classes, count, settings.criterion)
        return seconds

    def ranking_seconds(self) -> float:
        return self.search_seconds(self.dataset.numeric, self.n_ranked_rows)

    def ranking(self) -> pd.DataFrame:
        """Columns by gain, best first. Numbers are judged on their cuts, since single values would all look pure."""
        settings = self.analysis.workspace.cuts

        def cuts(name: str, values: Array, rows: Rows) -> Sequence[float]:
            chosen = dict(settings.columns).get(name, settings.count)
            if isinstance(chosen, int):
                return (
                    SortedColumn.of(values, rows.labels, self.n_classes, rows.weights)
                    .best(chosen, settings.criterion)
                    .points
                )
            return sorted(chosen)

        return self.analysis.cached(("ranking", settings), lambda: self._ranked(cuts))

    def _ranked(self, cuts: Callable[[str, Array, Rows], Sequence[float]]) -> pd.DataFrame:
        rows = self.train.take(sample(len(self.train), self.n_ranked_rows))
        training, merits = Training(rows.X, rows.labels), []
        for column, values in zip(training.columns, training.values, strict=True):
            checkpoint()
            n_branches = column.n_branches
            if column.kind != "category":
                points = cuts(column.name, values, rows)
                values, n_branches = bin_of(points, values), len(points) + 1
            merits.append(vars(merit(values, n_branches, rows.labels, self.n_classes, rows.weights)))
        return pd.DataFrame(merits, index=rows.X.columns).sort_values("gain", ascending=False, kind="stable")

    def best_first(self) -> list[str]:
        """The ranking's order where that is quick. Otherwise numbers are judged on quartiles, with no search."""

        def quartiles(_name: str, values: Array, _rows: Rows) -> Sequence[float]:
            known = values[~np.isnan(values)]
            return np.unique(np.quantile(known, _QUARTILES, method="lower")).tolist() if len(known) else []

        if self.ranking_seconds() <= _UNNOTICED_SECONDS:
            return list(self.ranking().index)
        return self.analysis.cached("by quartiles", lambda: list(self._ranked(quartiles).index))

    def best_numeric(self) -> list[str]:
        """Numeric columns that can be cut, in an order that moving a cut does not change."""

        def order() -> list[str]:
            analysis = Analysis(
                replace(self.analysis.workspace, cuts=CutSettings()), self.analysis.files, self.analysis.limits
            )
            numbers = self.train.X[self.dataset.numeric]
            return [
                name
                for name in Profile(analysis).best_first()
                if name in numbers and numbers[name].min() < numbers[name].max()
            ]

        return self.analysis.cached("best numeric", order)

    def missing(self) -> list[tuple[str, int, Array]]:
        """For each column with blanks, the most first: (its name, their number, their share within each class)."""
        blank, sizes = self.train.X.isna(), np.bincount(self.train.labels, minlength=self.n_classes)
        counts = {
            name: np.bincount(self.train.labels, blank[name], self.n_classes) for name in blank.columns[blank.any()]
        }
        return sorted(((name, int(n.sum()), ratio(n, sizes)) for name, n in counts.items()), key=lambda row: -row[1])

    def is_repeat(self, rows: Rows) -> Array:
        """Which test rows have features that also occur in training."""
        return self.analysis.cached(
            ("repeats", len(rows)), lambda: pd.Series(fingerprints(rows.X)).isin(fingerprints(self.train.X)).to_numpy()
        )

    def fresh_scores(self, scores: Scores, rows: Rows) -> Scores | None:
        """The scores on test rows that are no repeats; None if that is all of them."""
        if not len(self.dataset.test) or not (repeats := self.is_repeat(rows)).any():
            return None
        return scores.where(np.flatnonzero(~repeats))

    def telling_repeats(self, rows: Rows) -> float:
        """The share of the test rows that are repeats, or 0 if they are too few to speak of."""
        share = float(np.average(self.is_repeat(rows), weights=rows.weights)) if len(self.dataset.test) else 0
        return share if share >= _TELLING_REPEATS else 0

    def likely_time(self) -> tuple[str, ...]:
        analysis = self.analysis
        return analysis.cached("likely time", lambda: likely_time(analysis.prepared.frame, self.dataset.target))

    def time_advice(self) -> str:
        """Empty, unless a table with dates is split at random."""
        if self.analysis.workspace.data.split.method not in RANDOM_SPLITS or not self.likely_time():
            return ""
        return (
            f"The table has a time ({', '.join(self.likely_time())}). A random split can flatter a model that will"
            " be used on later rows."
        )

    def cautions(self) -> list[str]:
        folds = self.analysis.workspace.folds
        return self.analysis.cached(("cautions", folds), lambda: self._cautions(folds))

    def _cautions(self, folds: int) -> list[str]:
        dataset, found = self.dataset, []
        rows = self.train.take(sample(len(self.train), 5000))
        training = Training(rows.X, rows.labels)
        for name, accuracy in list(giveaways(training.columns, training.values, rows.labels, self.n_classes).items())[
            :3
        ]:
            found.append(
                f"Column {quoted(name)} alone predicts {accuracy:.1%} of rows, so it may give the target away."
                " If it is not known before the outcome, set it to ignored on the Data page."
            )
        if dataset.classes.dtype.kind in "if" and looks_like_quantity(self.train.y.to_numpy(float)):
            found.append(
                f"The target {quoted(dataset.target)} looks like a quantity: each of its {self.n_classes:,} values"
                " counts as a"
                " class of its own. Choose another target, or cut it into classes on the Data page."
            )
        elif (
            len(
                small := dataset.classes[
                    np.isin(np.bincount(self.train.labels, minlength=self.n_classes), range(1, folds))
                ]
            )
            and len(self.train) >= 3 * folds
        ):
            found.append(
                f"{counted(len(small), 'class has', 'classes have')} fewer training rows than the {folds} folds"
                f" ({listed(map(quoted, small))}), so scores for them are unsteady. Merge rare classes or filter them"
                " out on the"
                " Data page, or use fewer folds."
            )
        return found
