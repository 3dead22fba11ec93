"""What every tree estimator shares: fitting, predicting, edits and exports."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from engine.arrays import Array, ratio, reuse_freed_memory
from engine.cuts import MAX_CUTS, SortedColumn
from engine.encoding import Column, discretise
from engine.estimator import Classifier, Training, check_choice, check_number
from engine.export.python_code import to_python
from engine.export.sql import DIALECTS, to_sql
from engine.export.svg import to_svg
from engine.export.text import to_nested_json, to_rules, to_text
from engine.impurity import ENTROPY, Impurity
from engine.interruption import checkpoint
from engine.model_file.saved import SavedBody, SavedTree
from engine.tree.cost_complexity import drops
from engine.tree.edits import History, Stage, steer
from engine.tree.examples import Examples, LocalSource
from engine.tree.fitted import FittedTree
from engine.tree.growing import LevelProgress, grow
from engine.tree.node_tests import NodeTest
from engine.tree.paths import Edit, Path, follow, path_to
from engine.tree.pruning import Pruner, Pruning
from engine.tree.routing import Flow, heaviest_leaves
from engine.tree.split_rules import SplitRules
from engine.tree.structure import Tree
from engine.tree.validation_pruning import ValidationPruning, explain_checks
from engine.weights import ClassWeight, by_name, check_class_weight, class_weights, combined_weights

_NOTEBOOK_LEAVES = 16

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

    # Models that lack one of these options have its default.
    max_depth: int | None = None
    cuts: CutsOption = None
    cut_criterion: str = "gini"
    class_weight: ClassWeight
    edits: Sequence[Edit]
    validation_pruning: ValidationPruning | None
    max_cells: int
    tree_: Tree
    class_weights_: Array | None
    inactive_edits_: list[Edit]
    history_: History | None
    """None for a model that was loaded from a file."""

    def rules(self) -> SplitRules:
        raise NotImplementedError

    def pruner(self) -> Pruner:
        raise NotImplementedError

    def check_settings(self) -> None:
        super().check_settings()
        check_class_weight(self.class_weight)
        check_choice("cut_criterion", self.cut_criterion, ("gini", "entropy"))
        if not isinstance(self.validation_pruning, ValidationPruning | None):
            raise ValueError("validation_pruning must be None or ValidationPruning(X, y).")
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 0, whole=True)
        if self.cuts is not None and not isinstance(self.cuts, Mapping):
            check_number("cuts", self.cuts, 1, MAX_CUTS, whole=True)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, progress: LevelProgress | None = None) -> Self:
        """Learn from the rows `X` and their labels `y`. A row of weight 3 is three rows.

        `progress` hears of each level.
        """
        return self.finish(self.grow(X, y, sample_weight, progress=progress))

    def grow(self, X: Any, y: Any, sample_weight: Any = None, *, progress: LevelProgress | None = None) -> Growth:
        training, examples = self.prepare(X, y, sample_weight)
        source = LocalSource(examples, examples.merged)
        tree = grow(source, examples.chooser(self.rules()), progress=progress, schedule=source.schedule)
        return Growth(training, examples, tree, source.rows_for_pruning(tree))

    def prepare(self, X: Any, y: Any, sample_weight: Any) -> tuple[Training, Examples]:
        """Encode, weigh and cut the training rows."""
        self.check_settings()
        reuse_freed_memory()
        training = Training(X, y, self.recipes, sample_weight)
        columns, labels, n_classes = training.columns, training.labels, len(training.classes)
        by_class = class_weights(self.class_weight, training.classes, np.bincount(labels, training.weights))
        weights, wanted = combined_weights(labels, training.weights, by_class), self.wanted_cuts(columns)
        for j, column in enumerate(columns):
            checkpoint()
            if self.needs_values(column, wanted[j]):
                ordered = SortedColumn.of(training.values[j], labels, n_classes, weights)
                columns[j] = self.with_cuts(column, wanted[j], ordered)
        training.values = discretise(columns, training.values)
        examples = Examples(columns, training.values, labels, n_classes, training.weights, by_class)
        columns[:] = map(self.described, columns, examples.distinct, examples.incomplete)
        return training, examples

    def described(self, column: Column, distinct: Array, incomplete: bool) -> Column:
        """Note what the wording of conditions needs to know of a column's training values."""
        zero_one = column.kind == "number" and column.has_thresholds and distinct[:3].tolist() == [0, 1]
        has_blanks = bool(incomplete) and self.rules().is_binary
        return replace(column, zero_one=zero_one, has_blanks=has_blanks) if zero_one or has_blanks else column

    def regrow(self, examples: Examples, rows: Flow, test: NodeTest, depth: int, leaves_elsewhere: int) -> Tree:
        """The tree below a test that was set by hand."""
        source = LocalSource(examples, rows)
        return grow(source, examples.chooser(self.rules()), depth=depth, forced=test, schedule=source.schedule)

    def grown_tree(self, growth: Growth) -> Tree:
        """The tree that this model prunes and edits."""
        return growth.tree

    def finish(self, growth: Growth) -> Self:
        """Prune and edit a tree that was grown with this model's other options."""
        pruning, pruner = Pruning.start(self.grown_tree(growth)), self.pruner()
        if self.validation_pruning is not None:
            pruner = self.validation_pruning.after(pruner, growth.training, growth.examples.class_weights)
        pruner.cut_back(pruning, (growth.examples, growth.rows))
        history, inactive = steer(
            History.of(Stage(pruning)), self.edits, growth.examples, self.rules(), pruner, self.regrow
        )
        tree = growth.examples.with_real_counts(history.tree)
        # Only now does the model change, so one whose fit is stopped stays as it was.
        growth.training.describe_to(self)
        self.adopt_tree(tree, history, inactive)
        return self

    def why_pruned(self, pruning: Pruning, node: int, removed: str) -> list[str]:
        """What became of a node that grew a split, in sentences. `removed` names that split."""
        return explain_checks(pruning, node, removed) or self.pruner().explain(pruning, node, removed)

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
        by_value = not self.rules().has_thresholds
        return column.has_thresholds and (by_value or (wanted is not None and column.kind != "category"))

    def with_cuts(self, column: Column, wanted: Any, ordered: SortedColumn) -> Column:
        if column.kind == "category":
            return replace(column, levels=tuple(map(float, range(len(column.categories)))))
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
        return self.fitted().judge(self.encode(X))

    def apply(self, X: Any) -> Array:
        """Each row's leaf, by its `id` in the JSON. A row that blanks spread gets the leaf that has most of it."""
        return heaviest_leaves(self.fitted().tree, self.branch_values(X))

    def fitted(self) -> FittedTree:
        self.check_fitted()
        return FittedTree(self.tree_, self.columns_, self.classes_, self.threshold, self.class_weights_)

    def contents(self) -> tuple[Mapping[str, Any], SavedTree]:
        """Of options changed since `fit`, only the threshold has any effect."""
        options: dict[str, Any] = self._options_when_fitted | {"threshold": self.threshold}
        options["class_weight"] = by_name(options["class_weight"], self.classes_)
        return options, SavedTree(self.fitted(), options["edits"], self.inactive_edits_)

    def restore(self, body: SavedBody) -> None:
        assert isinstance(body, SavedTree)
        self.edits = body.edits
        self.adopt_tree(body.fitted.tree, inactive_edits=body.inactive_edits)

    def adopt_tree(self, tree: Tree, history: History | None = None, inactive_edits: Sequence[Edit] = ()) -> None:
        self.tree_, self.history_, self.inactive_edits_ = tree, history, list(inactive_edits)
        self.class_weights_ = class_weights(self.class_weight, self.classes_, tree.counts[0])
        self._options_when_fitted = self.get_params()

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
    def importance_impurity(self) -> Impurity:
        return self.rules().impurity if self.rules().is_binary else ENTROPY

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the tree's tests remove from the training rows."""
        tree = self.tree_
        weighted = tree if self.class_weights_ is None else replace(tree, counts=tree.counts * self.class_weights_)
        removed = drops(weighted, self.importance_impurity)
        totals = np.bincount(tree.column[~tree.is_leaf], removed[~tree.is_leaf], len(self.columns_))
        return ratio(totals, totals.sum())

    def node_classes(self) -> Array:
        """The class index that each node gives, or would give as a leaf."""
        return self.fitted().verdicts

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
        columns = {column.name: column for column in self.columns_}
        way = [Edit.leading_to(path, step, columns[step.column]) for path, step in steps]
        on_way = {step.column for _, step in steps}
        cuts = {
            column.name: column.cuts if column.name in on_way else wanted
            for column, wanted in zip(self.columns_, self.wanted_cuts(self.columns_), strict=True)
            if column.kind != "category"
        }
        return self.clone(edits=(*way, *active), **({"cuts": cuts} if "cuts" in self.defaults() else {}))

    def _repr_svg_(self) -> str | None:
        """A notebook draws a fitted tree, or the top of a large one."""
        if not hasattr(self, "tree_"):
            return None
        return to_svg(self.fitted(), edited=self.edited_nodes(), most_leaves=_NOTEBOOK_LEAVES)

    def to_text(self) -> str:
        """The tree as Weka's J48 lays it out."""
        return to_text(self.fitted())

    def to_rules(self) -> str:
        """One line for each leaf that has rows: its conditions, class, support and confidence."""
        return to_rules(self.fitted())

    def to_nested_json(self) -> str:
        """The tutorials' form, `{column: {branch: subtree or class}}`. It cannot be loaded again."""
        return to_nested_json(self.fitted())

    def to_python(self) -> str:
        """A module, needing only the standard library, that defines `predict(row: dict)`."""
        return to_python(self.fitted())

    def to_sql(self, table: str, dialect: str | None = None) -> str:
        """One SELECT that returns every column of `table` (or `schema.table`), and `prediction`.

        `dialect` is "sqlite", "duckdb", "postgresql", "mysql" or "spark". Without one, the query runs on the first two.
        """
        check_choice("dialect", dialect, (*DIALECTS, None))
        return to_sql(self.fitted(), table, dialect)
