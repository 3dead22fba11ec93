"""Breiman's CART as an estimator."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.encoding import Recipe
from engine.estimator import check_choice, check_number
from engine.impurity import IMPURITIES
from engine.tree.binary_rules import CartRules
from engine.tree.cost_complexity import CostComplexity, PruningPath, pruning_path
from engine.tree.models import TreeModel
from engine.tree.paths import Edit
from engine.tree.pruning import Pruning
from engine.tree.split_rules import MAX_CELLS
from engine.tree.validation_pruning import ValidationPruning
from engine.weights import ClassWeight


class CART(TreeModel):
    """Binary tests: a threshold at a midpoint, or two groups of categories. Missing values take one learnt side.

    Args:
        criterion: "gini" or "entropy".
        max_leaves: Keep only the splits that lower the impurity most, up to this many leaves.
        min_leaf: The fewest rows in any leaf.
        max_depth: The most tests on any path.
        ccp_alpha: The price of a leaf in cost-complexity pruning, as in scikit-learn.

    The other options are those of `C45`.

    >>> print(CART().fit({"x": [1, 2, 8, 9]}, list("aabb")).to_rules().split("  ")[0])
    IF x <= 5 THEN a
    """

    file_kind = "CART"

    def __init__(
        self,
        criterion: str = "gini",
        max_leaves: int | None = None,
        min_leaf: float = 1,
        max_depth: int | None = None,
        ccp_alpha: float = 0.0,
        class_weight: ClassWeight = None,
        *,
        edits: Sequence[Edit] = (),
        validation_pruning: ValidationPruning | None = None,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self.criterion = criterion
        self.max_leaves = max_leaves
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.ccp_alpha = ccp_alpha
        self.class_weight = class_weight
        self.edits = edits
        self.validation_pruning = validation_pruning
        self.threshold = threshold
        self.recipes = recipes
        self.max_cells = max_cells

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("criterion", self.criterion, tuple(IMPURITIES))
        check_number("min_leaf", self.min_leaf, 1)
        check_number("ccp_alpha", self.ccp_alpha, 0)
        if self.max_leaves is not None:
            check_number("max_leaves", self.max_leaves, 1, whole=True)

    def rules(self) -> CartRules:
        return CartRules(
            impurity=IMPURITIES[self.criterion],
            min_leaf=self.min_leaf,
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            max_cells=self.max_cells,
        )

    def pruner(self) -> CostComplexity:
        return CostComplexity(IMPURITIES[self.criterion], self.max_leaves, self.ccp_alpha)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> PruningPath:
        """Every `ccp_alpha` at which the tree shrinks. Edits play no part, and this model is not changed."""
        pruning = Pruning.start(self.grow(X, y, sample_weight).tree)
        self.clone(ccp_alpha=0.0).pruner().cut_back(pruning, None)
        return pruning_path(pruning.tree.compacted()[0], IMPURITIES[self.criterion])
