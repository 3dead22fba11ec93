"""ID3 and C4.5 as estimators."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from engine.arrays import Array, ratio
from engine.cuts import MAX_CUTS, SortedColumn
from engine.encoding import Column, Recipe, discretise
from engine.estimator import Classifier, Training, check_choice, check_number, decide
from engine.export.python_code import to_python
from engine.export.sql import to_sql
from engine.export.text import to_nested_json, to_rules, to_text
from engine.impurity import total_entropy
from engine.tree.choosing import Rules
from engine.tree.growing import Examples, LevelProgress, LocalSource, grow
from engine.tree.paths import Path, follow, path_to
from engine.tree.pruning import Pruning, collapse, merge_agreeing, prune
from engine.tree.routing import Flow, leaf_probabilities
from engine.tree.steering import Edit, History, Stage, steer
from engine.tree.structure import Tree

ColumnCuts = int | Iterable[float] | None
CutsOption = int | Mapping[Any, ColumnCuts] | None


@dataclass(frozen=True)
class Growth:
    """A tree before pruning and edits, with the rows that it grew on."""

    training: Training
    examples: Examples
    tree: Tree
    rows: Flow


class TreeModel(Classifier):
    """`fit` is `grow` and then `finish`, so that other pruning or edits need no regrowing."""

    max_depth: int | None
    cuts: CutsOption
    cut_criterion: str
    edits: Sequence[Edit]
    tree_: Tree
    inactive_edits_: list[Edit]
    history_: History | None
    """None for a model that was loaded from a file."""

    def rules(self) -> Rules:
        raise NotImplementedError

    def cut_back(self, pruning: Pruning, rows: tuple[Examples, Flow] | None) -> None:
        raise NotImplementedError

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("cut_criterion", self.cut_criterion, ("gini", "entropy"))
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 0, whole=True)
        if self.cuts is not None and not isinstance(self.cuts, Mapping):
            check_number("cuts", self.cuts, 1, MAX_CUTS, whole=True)

    def fit(self, X: Any, y: Any, progress: LevelProgress | None = None) -> Self:
        """Learn from the rows `X` and their labels `y`. `progress` hears of each level."""
        return self.finish(self.grow(X, y, progress))

    def grow(self, X: Any, y: Any, progress: LevelProgress | None = None) -> Growth:
        self.check_settings()
        training = Training(X, y, self.recipes)
        n_classes, wanted = len(training.classes), self.wanted_cuts(training.columns)
        for j, column in enumerate(training.columns):
            if self.needs_values(column, wanted[j]):
                ordered = SortedColumn.of(training.values[j], training.labels, n_classes)
                training.columns[j] = self.with_cuts(column, wanted[j], ordered)
        training.values = discretise(training.columns, training.values)
        examples = Examples(training.columns, training.values, training.labels, n_classes)
        source = LocalSource(examples, examples.merged)
        tree = grow(source, examples.chooser(self.rules()), progress=progress)
        return Growth(training, examples, tree, source.rows_for_pruning(tree))

    def finish(self, growth: Growth) -> Self:
        """Prune and edit a tree that was grown with this model's other options."""
        growth.training.describe_to(self)
        examples = growth.examples

        def cut_back(pruning: Pruning, rows: Flow) -> None:
            self.cut_back(pruning, (examples, rows))

        pruning = Pruning.start(growth.tree)
        cut_back(pruning, growth.rows)
        history, self.inactive_edits_ = steer(History.of(Stage(pruning)), self.edits, examples, self.rules(), cut_back)
        self.history_, self.tree_ = history, history.tree
        return self

    def wanted_cuts(self, columns: Sequence[Column]) -> list[ColumnCuts]:
        """What `cuts` asks for each column: None, a count or points."""
        if not isinstance(self.cuts, Mapping):
            return [self.cuts] * len(columns)
        wanted: list[ColumnCuts] = [self.defaults()["cuts"]] * len(columns)
        index: dict[Any, int] = {j: j for j in range(len(columns))} | {c.name: j for j, c in enumerate(columns)}
        for name, cuts in self.cuts.items():
            position = index.get(str(name), index.get(name))
            if position is None or columns[position].kind == "category":
                raise ValueError(f"cuts names {name!r}, which is not a numeric column of X.")
            wanted[position] = cuts
        return wanted

    def needs_values(self, column: Column, wanted: ColumnCuts) -> bool:
        """Whether the column becomes bins or levels, and not thresholds."""
        return column.kind != "category" and (wanted is not None or self.rules().criterion != "c45")

    def with_cuts(self, column: Column, wanted: Any, ordered: SortedColumn) -> Column:
        if wanted is None:
            return replace(column, levels=tuple(ordered.values.tolist()))
        if isinstance(wanted, Integral):
            return replace(column, cuts=ordered.best(int(wanted), self.cut_criterion).points)
        if not np.iterable(wanted) or not np.isfinite(points := np.array(list(wanted), dtype=float)).all():
            raise ValueError(f"The cuts of {column.name!r} must be a count or a list of finite numbers.")
        return replace(column, cuts=tuple(np.unique(points).tolist()))

    def branch_values(self, X: Any) -> Array:
        """Raw rows as the tree's tests see them: (columns, rows)."""
        values = self.encode(X)
        return discretise(self.columns_, values)

    def judge(self, X: Any) -> tuple[Array, Array]:
        values = self.branch_values(X)
        probabilities = leaf_probabilities(self.tree_, values)
        return decide(probabilities, self.threshold), probabilities

    @property
    def n_leaves_(self) -> int:
        """Empty branches count, as in Weka."""
        return int(self.tree_.is_leaf.sum())

    @property
    def n_nodes_(self) -> int:
        return len(self.tree_)

    @property
    def depth_(self) -> int:
        return len(self.tree_.levels) - 1

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the entropy that the tree's tests remove from the training rows."""
        tree = self.tree_
        impurity = total_entropy(tree.counts.T)
        removed = np.maximum(impurity - np.bincount(tree.parent[1:], impurity[1:], len(tree)), 0)
        totals = np.bincount(tree.column[~tree.is_leaf], removed[~tree.is_leaf], len(self.columns_))
        return ratio(totals, totals.sum())

    def node_classes(self) -> Array:
        """The class index that each node gives, or would give as a leaf."""
        return decide(self.tree_.probabilities, self.threshold)

    def path_to(self, node: int) -> Path:
        return path_to(self.tree_, self.columns_, node)

    def node_at(self, path: Path) -> int:
        """The node at the end of `path`, or the last one on the way that exists."""
        return follow(self.tree_, self.columns_, path)[0]

    def edited_nodes(self) -> set[int]:
        return {self.node_at(edit.path) for edit in self.edits if edit not in self.inactive_edits_}

    def pinned(self) -> Self:
        """An unfitted copy that also fixes every test on the way to an edit.

        On other rows the automatic tests move a little, and an edit would no longer find its place.
        """
        active = [edit for edit in self.edits if edit not in self.inactive_edits_]
        steps = [(edit.path[:depth], step) for edit in active for depth, step in enumerate(edit.path)]
        by_name = {column.name: column for column in self.columns_}
        way = [
            Edit(path, step.column, step.threshold if by_name[step.column].has_thresholds else None)
            for path, step in steps
        ]
        on_way = {step.column for _, step in steps}
        cuts = {
            column.name: column.cuts if column.name in on_way else wanted
            for column, wanted in zip(self.columns_, self.wanted_cuts(self.columns_), strict=True)
            if column.kind != "category"
        }
        return self.clone(edits=(*way, *active), cuts=cuts)

    def to_text(self) -> str:
        """The tree as Weka's J48 lays it out."""
        self.check_fitted()
        return to_text(self)

    def to_rules(self) -> str:
        """One line for each leaf that has rows: its conditions, class, support and confidence."""
        self.check_fitted()
        return to_rules(self)

    def to_nested_json(self) -> str:
        """The tutorials' form, `{column: {branch: subtree or class}}`. It cannot be loaded again."""
        self.check_fitted()
        return to_nested_json(self)

    def to_python(self) -> str:
        """A module, needing only the standard library, that defines `predict(row: dict)`."""
        self.check_fitted()
        return to_python(self)

    def to_sql(self, table: str, dialect: str | None = None) -> str:
        """One SELECT that returns every column of `table` (or `schema.table`), and `prediction`.

        `dialect` is "sqlite", "duckdb", "postgresql", "mysql" or "spark". Without one, the query runs on the first two.
        """
        self.check_fitted()
        return to_sql(self, table, dialect)


class C45(TreeModel):
    """Quinlan's C4.5, release 8, as Weka's J48 behaves.

    Args:
        confidence: Lower prunes harder; up to 0.5.
        min_leaf: The rows that at least two branches of a test must have.
        prune: Whether to prune. Splits that lower no training error are collapsed either way.
        subtree_raising: Whether pruning may replace a node by its heaviest branch.
        max_depth: The most tests on any path.
        cuts: None for C4.5's own thresholds, a number of optimal cuts for every numeric column, or a
            mapping that gives columns a number or fixed points.
        cut_criterion: "gini" or "entropy", for cuts given as a number.
        edits: Splits and leaves set by hand.
        threshold: For two classes, predict the second when its probability exceeds this.
        recipes: How columns were renamed or merged, so that raw rows still predict.

    >>> C45().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb")).predict([[2.5], [8.5]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        confidence: float = 0.25,
        min_leaf: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        cuts: CutsOption = None,
        *,
        cut_criterion: str = "gini",
        edits: Sequence[Edit] = (),
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.max_depth = max_depth
        self.cuts = cuts
        self.cut_criterion = cut_criterion
        self.edits = edits
        self.threshold = threshold
        self.recipes = recipes

    def check_settings(self) -> None:
        super().check_settings()
        check_number("confidence", self.confidence, 1e-12, 0.5)
        check_number("min_leaf", self.min_leaf, 1)
        check_choice("prune", self.prune, (True, False))
        check_choice("subtree_raising", self.subtree_raising, (True, False))

    def rules(self) -> Rules:
        return Rules("c45", min_leaf=self.min_leaf, max_depth=self.max_depth)

    def cut_back(self, pruning: Pruning, rows: tuple[Examples, Flow] | None) -> None:
        collapse(pruning)
        if self.prune:
            prune(pruning, self.confidence, rows if self.subtree_raising else None)


class ID3(TreeModel):
    """Quinlan's ID3: one branch for each category or bin, and no pruning.

    Args:
        criterion: "gain", "gain_ratio" or "gini".
        min_gain: A test must gain more than this: bits, or Gini decrease under "gini".
        cuts: As for `C45`, but None branches on each distinct number.
        merge: Whether a split whose leaves all give one class becomes a leaf.

    The other options are those of `C45`.

    >>> ID3().fit({"sky": ["sun", "sun", "rain"]}, ["out", "out", "in"]).n_leaves_
    2
    """

    def __init__(
        self,
        criterion: str = "gain",
        min_gain: float = 0.0,
        max_depth: int | None = None,
        cuts: CutsOption = 2,
        merge: bool = True,
        *,
        cut_criterion: str = "gini",
        edits: Sequence[Edit] = (),
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
    ) -> None:
        self.criterion = criterion
        self.min_gain = min_gain
        self.max_depth = max_depth
        self.cuts = cuts
        self.merge = merge
        self.cut_criterion = cut_criterion
        self.edits = edits
        self.threshold = threshold
        self.recipes = recipes

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("criterion", self.criterion, ("gain", "gain_ratio", "gini"))
        check_number("min_gain", self.min_gain, 0)
        check_choice("merge", self.merge, (True, False))

    def rules(self) -> Rules:
        return Rules(self.criterion, min_gain=self.min_gain, max_depth=self.max_depth)

    def cut_back(self, pruning: Pruning, rows: tuple[Examples, Flow] | None) -> None:
        if self.merge:
            merge_agreeing(pruning)
