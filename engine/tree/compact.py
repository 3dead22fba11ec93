"""The most accurate tree that a search finds within a number of leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.encoding import Recipe
from engine.estimator import check_number
from engine.tree.binary_rules import CartRules
from engine.tree.examples import Examples
from engine.tree.growing import LevelProgress
from engine.tree.lookahead import SIZES, Solutions, search
from engine.tree.models import Growth, TreeModel
from engine.tree.node_tests import NodeTest
from engine.tree.paths import Edit
from engine.tree.pruning import Pruner
from engine.tree.routing import Flow
from engine.tree.split_rules import MAX_CELLS
from engine.tree.structure import Tree
from engine.tree.validation_pruning import ValidationPruning
from engine.weights import ClassWeight

MOST_LEAVES = 256
_MIN_LEAF = 3


@dataclass(frozen=True, kw_only=True)
class CompactRules(CartRules):
    """CART's tests, with a few rows in every leaf, so that the search cannot gain by fencing off single rows."""

    looks_ahead = True

    def for_rows(self, n_rows: float) -> Self:
        return replace(self, min_leaf=min(_MIN_LEAF, max(n_rows // 20, 1)))


@dataclass(frozen=True)
class Searched(Growth):
    solutions: Solutions


class CompactTree(TreeModel):
    """A tree of at most `max_leaves` leaves, whose tests are chosen for the whole tree and not one at a time.

    Its tests are those of `CART`, and its other options those of `C45`. The search is deterministic and bounded
    by work. It covers every size up to 32, so `finish` with another `max_leaves` needs no new one.

    >>> X = {"a": [0, 0, 1, 1] * 3, "b": [0, 1, 0, 1] * 3, "lure": [0, 1, 1, 0] + [0] * 8}
    >>> CompactTree(max_leaves=4).fit(X, [0, 1, 1, 0] * 3).score(X, [0, 1, 1, 0] * 3)
    1.0
    """

    file_kind = "CompactTree"

    def __init__(
        self,
        max_leaves: int = 8,
        class_weight: ClassWeight = None,
        *,
        edits: Sequence[Edit] = (),
        validation_pruning: ValidationPruning | None = None,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self.max_leaves = max_leaves
        self.class_weight = class_weight
        self.edits = edits
        self.validation_pruning = validation_pruning
        self.threshold = threshold
        self.recipes = recipes
        self.max_cells = max_cells

    def check_settings(self) -> None:
        super().check_settings()
        check_number("max_leaves", self.max_leaves, 1, MOST_LEAVES, whole=True)

    def rules(self) -> CompactRules:
        return CompactRules(max_leaves=max(self.max_leaves, SIZES), max_cells=self.max_cells)

    def pruner(self) -> Pruner:
        """The search keeps within the budget itself."""
        return Pruner()

    def grow(self, X: Any, y: Any, sample_weight: Any = None, *, progress: LevelProgress | None = None) -> Searched:
        training, examples = self.prepare(X, y, sample_weight)
        chooser, sizes = examples.chooser(self.rules()), max(self.max_leaves, SIZES)
        solutions = search(examples, chooser, examples.merged, sizes, progress=progress)
        return Searched(training, examples, solutions.tree(self.max_leaves), examples.merged, solutions)

    def grown_tree(self, growth: Growth) -> Tree:
        assert isinstance(growth, Searched)
        return growth.solutions.tree(self.max_leaves)

    def regrow(self, examples: Examples, rows: Flow, test: NodeTest, depth: int, leaves_elsewhere: int) -> Tree:
        """A new search, within the leaves that are left."""
        room = max(self.max_leaves - leaves_elsewhere, 2)
        return search(examples, examples.chooser(self.rules()), rows, room, test).tree(room)
