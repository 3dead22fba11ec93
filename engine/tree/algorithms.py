"""Quinlan's algorithms as estimators. Each names its options, its split rules and its pruner."""

from collections.abc import Mapping, Sequence

from engine.encoding import Recipe
from engine.estimator import check_choice, check_number
from engine.impurity import ENTROPY, ERROR, GINI
from engine.tree.models import CutsOption, TreeModel
from engine.tree.paths import Edit
from engine.tree.pessimistic import Pessimistic
from engine.tree.pruning import MergeAgreeing, Pruner
from engine.tree.split_rules import MAX_CELLS, C45Rules, ID3Rules
from engine.tree.validation_pruning import ValidationPruning
from engine.weights import ClassWeight

_ID3_CRITERIA = {
    "gain": (ENTROPY, False),
    "gain_ratio": (ENTROPY, True),
    "gini": (GINI, False),
    "error": (ERROR, False),
}
"""(the impurity, whether its drop is divided by the split information)"""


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
        class_weight: None, "balanced", or what a row of each class counts for in growing, pruning and deciding.
        cut_criterion: "gini" or "entropy", for cuts given as a number.
        edits: Splits and leaves set by hand.
        validation_pruning: Other rows, which then judge each split that is left. They are not saved with the model.
        threshold: For two classes, predict the second when its probability exceeds this.
        recipes: How columns were renamed or merged, so that raw rows still predict.
        max_cells: A tree of more nodes × (classes + 4) is refused. It is not saved with the model.

    >>> C45().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb")).predict([[2.5], [8.5]]).tolist()
    ['a', 'b']
    """

    file_kind = "C45"

    def __init__(
        self,
        confidence: float = 0.25,
        min_leaf: float = 2,
        prune: bool = True,
        subtree_raising: bool = True,
        max_depth: int | None = None,
        cuts: CutsOption = None,
        *,
        class_weight: ClassWeight = None,
        cut_criterion: str = "gini",
        edits: Sequence[Edit] = (),
        validation_pruning: ValidationPruning | None = None,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.max_depth = max_depth
        self.cuts = cuts
        self.class_weight = class_weight
        self.cut_criterion = cut_criterion
        self.edits = edits
        self.validation_pruning = validation_pruning
        self.threshold = threshold
        self.recipes = recipes
        self.max_cells = max_cells

    def check_settings(self) -> None:
        super().check_settings()
        check_number("confidence", self.confidence, 1e-12, 0.5)
        check_number("min_leaf", self.min_leaf, 1)
        check_choice("prune", self.prune, (True, False))
        check_choice("subtree_raising", self.subtree_raising, (True, False))

    def rules(self) -> C45Rules:
        return C45Rules(min_leaf=self.min_leaf, max_depth=self.max_depth, max_cells=self.max_cells)

    def pruner(self) -> Pessimistic:
        return Pessimistic(self.confidence if self.prune else None, self.subtree_raising)


class ID3(TreeModel):
    """Quinlan's ID3: one branch for each category or bin, and no pruning.

    Args:
        criterion: "gain", "gain_ratio", "gini" or "error", the share of rows that are misclassified.
        min_gain: A test must gain more than this, in the criterion's impurity. With None, even a test that gains
            nothing is made, since the next one may: XOR needs that.
        cuts: As for `C45`, but None branches on each distinct number.
        merge: Whether a split whose leaves all give one class becomes a leaf.

    The other options are those of `C45`.

    >>> ID3().fit({"sky": ["sun", "sun", "rain"]}, ["out", "out", "in"]).n_leaves_
    2
    """

    file_kind = "ID3"

    def __init__(
        self,
        criterion: str = "gain",
        min_gain: float | None = None,
        max_depth: int | None = None,
        cuts: CutsOption = 2,
        merge: bool = True,
        *,
        class_weight: ClassWeight = None,
        cut_criterion: str = "gini",
        edits: Sequence[Edit] = (),
        validation_pruning: ValidationPruning | None = None,
        threshold: float | None = None,
        recipes: Mapping[str, Recipe] | None = None,
        max_cells: int = MAX_CELLS,
    ) -> None:
        self.criterion = criterion
        self.min_gain = min_gain
        self.max_depth = max_depth
        self.cuts = cuts
        self.merge = merge
        self.class_weight = class_weight
        self.cut_criterion = cut_criterion
        self.edits = edits
        self.validation_pruning = validation_pruning
        self.threshold = threshold
        self.recipes = recipes
        self.max_cells = max_cells

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("criterion", self.criterion, tuple(_ID3_CRITERIA))
        if self.min_gain is not None:
            check_number("min_gain", self.min_gain, 0)
        check_choice("merge", self.merge, (True, False))

    def rules(self) -> ID3Rules:
        impurity, by_ratio = _ID3_CRITERIA[self.criterion]
        return ID3Rules(
            impurity=impurity,
            by_ratio=by_ratio,
            min_gain=self.min_gain,
            max_depth=self.max_depth,
            max_cells=self.max_cells,
        )

    def pruner(self) -> Pruner:
        return MergeAgreeing() if self.merge else Pruner()
