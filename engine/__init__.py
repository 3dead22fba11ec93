"""Splitlab's algorithms, in NumPy and the standard library alone."""

from engine.cuts import Cuts, best_cuts
from engine.encoding import Recipe
from engine.estimator import NotFittedError
from engine.evaluation.baseline import Majority
from engine.evaluation.curves import prune_by_validation
from engine.evaluation.validation import cross_validate
from engine.impurity import entropy, gain_ratio, gini, information_gain, split_information
from engine.knn.model import KNN
from engine.loading import from_json
from engine.model_file.reading import ModelFileError
from engine.rules.model import RuleSet
from engine.tree.algorithms import C45, ID3
from engine.tree.cart import CART
from engine.tree.compact import CompactTree
from engine.tree.paths import Condition, Edit
from engine.tree.validation_pruning import ValidationPruning

__all__ = [
    "C45",
    "CART",
    "ID3",
    "KNN",
    "CompactTree",
    "Condition",
    "Cuts",
    "Edit",
    "Majority",
    "ModelFileError",
    "NotFittedError",
    "Recipe",
    "RuleSet",
    "ValidationPruning",
    "best_cuts",
    "cross_validate",
    "entropy",
    "from_json",
    "gain_ratio",
    "gini",
    "information_gain",
    "prune_by_validation",
    "split_information",
]
