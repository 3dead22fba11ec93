"""Everything that follows from a workspace, each result cached by just the settings that it depends on."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from msgspec.structs import replace

from engine import KNN, Majority, from_json
from engine.arrays import Array, Progress
from engine.estimator import Classifier
from engine.evaluation.curves import FoldTrees, PruningPoint, pruning_curve
from engine.evaluation.measure import Measure
from engine.evaluation.metrics import Scores, evaluate
from engine.evaluation.validation import CrossValidation, validate_on
from engine.tree.lookahead import SIZES
from engine.tree.models import Growth, TreeModel
from splitlab.datasets.dataset import Dataset, Rows, build_dataset
from splitlab.datasets.first_release import first_reading
from splitlab.datasets.guessing import read_as_before
from splitlab.datasets.preparation import Prepared, prepare
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, quoted
from splitlab.reading import ReadOptions, Table, read_bytes
from splitlab.results.cache import is_heavy_file, is_heavy_table, remember
from splitlab.results.costs import adopted_threshold, measure_for, threshold_for
from splitlab.results.lazy import lazy_property
from splitlab.results.model_kinds.registry import BY_KEY, TREE_KINDS, kind_of
from splitlab.results.model_kinds.trees import tree_setup
from splitlab.results.trials import Trial, sampled, usable_folds
from splitlab.state.samples import sample_bytes
from splitlab.state.workspace import MODEL_FILE, Files, KnnSettings, KnnSetup, Setup, Source, TreeSetup, Workspace

Result = TypeVar("Result")
QUICK_FOLDS = 5
_CONFIDENCES = (None, 0.5, 0.35, 0.25, 0.15, 0.1, 0.05, 0.01, 0.001, 0.0001)
# Above this many training cells, a score that accompanies a control uses one fold only.
_ALL_FOLDS_CELLS = 10_000


class MissingUpload(Problem):
    def __init__(self, source: Source) -> None:
        super().__init__(f"This view needs the file {quoted(source.name)}. Choose that same file to go on.")
        self.source = source


def class_of_interest(classes: Array, counts: Array, chosen: str | None = None) -> str | None:
    """By name: the chosen one, or else the rarer of two. Of two equals it is the second."""
    names = list(map(str, classes))
    if chosen in names:
        return chosen
    return None if len(names) != 2 else names[0 if counts[0] < counts[1] else 1]


class Analysis:
    def __init__(self, workspace: Workspace, files: Files, limits: Limits) -> None:
        # A digest alone, as in a link, must never open another visitor's cached table.
        for source in workspace.uploads:
            if source.digest not in files:
                raise MissingUpload(source)
        self.workspace, self.files, self.limits = workspace, files, limits

    def let_go(self) -> None:
        """A page's buttons keep this object while its visitor stays. The cache alone should keep the rows."""
        for name in ("table", "prepared", "dataset"):
            vars(self).pop(name, None)

    def content(self, source: Source) -> bytes:
        return sample_bytes(source.name) if source.digest is None else self.files[source.digest]

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Remember a result that depends on the dataset and on `key`."""
        # A threshold in `key` stands for the costs that shape a model too, unless it was adopted.
        costs = self.workspace.costs if self.workspace.threshold and key != "dataset" else None
        return remember((self.workspace.data, self.limits, costs, key), compute, self.is_heavy)

    def is_heavy(self) -> bool:
        """Whether work on this data takes turns. Work on a sample never does."""
        source, test_file = self.workspace.data.source, self.workspace.data.split.test_file
        # Remembered, so that a page which needs only the dataset does not hold the table too.
        key = "is large", source, self.limits
        is_large = source.digest is not None and remember(key, lambda: is_heavy_table(self.table.frame))
        return is_large or (test_file is not None and self._is_heavy_file(test_file))

    def _is_heavy_file(self, source: Source) -> bool:
        return source.digest is not None and is_heavy_file(self.content(source))

    @lazy_property
    def table(self) -> Table:
        source = self.workspace.data.source

        def read(options: ReadOptions) -> Table:
            key = replace(source, options=options), self.limits
            return remember(
                key, lambda: read_bytes(self.content(source), options, self.limits), lambda: self._is_heavy_file(source)
            )

        if self.workspace.data.is_from_format_1:
            key = "first reading", source, self.limits
            return read(remember(key, lambda: first_reading(read, source.options, self.content(source))))
        return read_as_before(read, self.workspace.data)

    @lazy_property
    def prepared(self) -> Prepared:
        data = self.workspace.data
        if not data.steps:  # Only a view of the table, which the cache would count as a second copy.
            return prepare(self.table, ())
        key = data.source, self.table.detected, self.limits, data.steps
        return remember(key, lambda: prepare(self.table, data.steps), self.is_heavy)

    @lazy_property
    def dataset(self) -> Dataset:
        def build() -> Dataset:
            data = self.workspace.data
            test_file = data.split.test_file if data.split.method == "file" else None
            return build_dataset(
                self.table, self.prepared, data, self.limits, self.content(test_file) if test_file else None
            )

        return self.cached("dataset", build)

    @lazy_property
    def measure(self) -> Measure:
        """What every suggestion, highlight and comparison goes by."""
        return measure_for(self.workspace, self.dataset)

    @lazy_property
    def threshold(self) -> float | None:
        """Of the second class: the adopted one, or else that of the costs."""
        return adopted_threshold(self.workspace, self.dataset) or threshold_for(self.measure)

    @lazy_property
    def interest(self) -> str | None:
        return class_of_interest(self.dataset.trained_classes, self.dataset.trained_counts, self.workspace.interest)

    @property
    def setup(self) -> TreeSetup:
        return tree_setup(self.workspace.tree, self.workspace.cuts)

    def growth(self, setup: TreeSetup) -> Growth:
        return TREE_KINDS[setup.model_name].growth(setup, self)

    def fitted(self, setup: Setup | None) -> Classifier:
        """The model on all the training rows. None is the baseline, the best single class."""
        if setup is None:
            train = self.dataset.train
            return Majority(threshold=threshold_for(self.measure)).fit(train.X, train.y, train.weights)
        return kind_of(setup).fitted(setup, self)

    def tree(self, setup: TreeSetup | None = None) -> TreeModel:
        chosen = setup or self.setup
        return TREE_KINDS[chosen.model_name].fitted(chosen, self)

    def knn(self, settings: KnnSettings | None = None) -> KNN:
        return BY_KEY["knn"].fitted(KnnSetup(settings or self.workspace.knn), self)

    def loaded_model(self) -> Classifier | None:
        source = self.workspace.model_file
        return (
            None
            if source is None
            else remember(
                ("model", source), lambda: from_json(self.content(source)), lambda: self._is_heavy_file(source)
            )
        )

    def chosen_model_file(self) -> tuple[str, Classifier] | None:
        """(the file's name, its model), while that model is chosen over the table's own."""
        source = self.workspace.model_file
        if source is None or dict(self.workspace.view.choices).get("model") != MODEL_FILE:
            return None
        model = self.loaded_model()
        return None if model is None else (source.name, model)

    def scored_on(self, setup: Setup, part: str, at_most: int | None = None) -> tuple[Scores, Rows]:
        """The fitted model on one of the dataset's `parts`, or on a sample of it."""
        rows = sampled(self.dataset.parts[part], at_most)
        key = "scores", part, len(rows), setup, self.threshold
        return self.cached(
            key, lambda: evaluate(self.fitted(setup), rows.X, rows.y, self.dataset.classes, rows.weights)
        ), rows

    def scores(self, setup: Setup) -> tuple[Scores, Rows]:
        """The model on the test rows or, without any, cross-validated: (the scores, the rows that they are for)."""
        if len(self.dataset.test):
            return self.scored_on(setup, "test")
        if isinstance(setup, TreeSetup) and not self.has_validation_rows:
            return self.tree_validation(setup), self.dataset.train
        return self.validate(setup, self.workspace.folds), self.dataset.train

    def tree_scores(self) -> tuple[Scores, Rows]:
        return self.scores(self.setup)

    def usable_folds(self, folds: int, at_most_rows: int | None = None) -> int:
        return usable_folds(self.dataset, folds, at_most_rows)

    @property
    def is_small(self) -> bool:
        return self.dataset.train.X.size <= _ALL_FOLDS_CELLS

    @property
    def has_validation_rows(self) -> bool:
        return len(self.dataset.validation) > 0

    def validate(
        self,
        setup: Setup | None,
        folds: int,
        *,
        tried: int | None = None,
        at_most_rows: int | None = None,
        progress: Progress | None = None,
    ) -> CrossValidation:
        """Cross-validation within the training rows. Every setup gets the same folds."""

        def run() -> CrossValidation:
            trial = Trial.within_training(self.dataset, folds, tried, at_most_rows)
            return validate_on(self._unfitted(setup, trial.fewest_rows), trial.plan(), progress)

        return self.cached(("validation", setup, self.threshold, folds, tried, at_most_rows), run)

    def _tuning_trial(self, folds: int, tried: int | None) -> Trial:
        """Where there are validation rows, the score beside a control is theirs."""
        if self.has_validation_rows:
            return Trial.on_validation_rows(self.dataset)
        return Trial.within_training(self.dataset, folds, tried)

    def _tuning_scores(self, setup: TreeSetup, folds: int, tried: int | None) -> Scores:
        if self.has_validation_rows:
            return self.scored_on(setup, "validation")[0]
        return self.validate(setup, folds, tried=tried)

    def _unfitted(self, setup: Setup | None, n_rows: int) -> Classifier:
        if setup is None:
            return Majority(threshold=threshold_for(self.measure))
        return kind_of(setup).for_folds(setup, self, n_rows)

    @property
    def _tree_folds(self) -> tuple[int, int | None]:
        """(folds, how many are tried). Without test rows, this score is the one reported, so it uses them all."""
        return (self.workspace.folds, None) if self.is_small or not len(self.dataset.test) else (QUICK_FOLDS, 1)

    def sized_trees(self, setup: TreeSetup, progress: Progress | None = None) -> tuple[Hashable, FoldTrees]:
        """(what identifies them, each fold's tree at every size that the slider has)"""
        largest = replace(setup, tree=replace(setup.tree, max_leaves=SIZES, edits=()))
        model = kind_of(setup).build(largest, self)
        (folds, tried), pruning = self._tree_folds, (model.pruner(), setup.tree.validation_pruning)
        key = "sized trees", model.rules(), pruning, repr(model.class_weight), self.threshold, folds, tried

        def grow() -> FoldTrees:
            plan = self._tuning_trial(folds, tried).plan()
            return FoldTrees.of(model, plan, [{"max_leaves": size} for size in range(1, SIZES + 1)], progress)

        return key, self.cached(key, grow)

    def tree_validation(self, setup: TreeSetup) -> Scores:
        """The Tree page's validation. A size on the slider is looked up, so moving it searches nothing."""
        size, (folds, tried) = setup.tree.max_leaves or 0, self._tree_folds
        if not TREE_KINDS[setup.model_name].has_slider or setup.tree.edits or not 0 < size <= SIZES:
            return self._tuning_scores(setup, folds, tried)
        key, trees = self.sized_trees(setup)
        return self.cached((key, size), lambda: trees.validation(size - 1))

    def quick_score(self, setup: TreeSetup) -> float:
        """The measure, validated without the test rows."""
        folds, tried = (self.workspace.folds, None) if self.is_small else (QUICK_FOLDS, 1)
        return self.measure.of(self._tuning_scores(setup, folds, tried))

    def quick_method(self) -> str:
        if self.has_validation_rows:
            method = f"on the {counted(len(self.dataset.validation), 'validation row')}"
        elif self.dataset.times is not None:
            periods = "each period" if self.is_small else "the latest period"
            method = f"on {periods} of the training rows, by a tree grown on the rows before it"
        elif self.is_small:
            method = f"by {self.usable_folds(self.workspace.folds)}-fold cross-validation within the training rows"
        else:
            method = "on a fifth of the training rows, by a tree grown on the rest"
        return f"{self.measure.name} {method}. Test rows play no part."

    def pruning_folds(self) -> tuple[int, int]:
        """(folds, how many are tried). On a small table they are those of the validation score."""
        folds = self.usable_folds(self.workspace.folds if self.is_small else QUICK_FOLDS)
        return folds, folds if self.dataset.train.X.size <= 1_000_000 else 1

    def pruning_curve(self, progress: Progress | None = None) -> list[PruningPoint]:
        setup = replace(
            self.setup, tree=replace(self.setup.tree, algorithm="C4.5", confidence=0.25, prune=True, edits=())
        )
        model, train = kind_of(setup).build(setup, self), self.dataset.train
        folds, tried = self.pruning_folds()

        def run() -> list[PruningPoint]:
            plan, rows = self._tuning_trial(folds, tried).plan(), (train.X, train.y, train.weights)
            return pruning_curve(model, rows, plan, _CONFIDENCES, self.measure, progress)

        return self.cached(("pruning", setup, self.measure, self.threshold, folds), run)
