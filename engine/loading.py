"""From a model file to the estimator that it describes."""

from engine.encoding import Recipe
from engine.knn.model import KNN
from engine.model_file.reading import as_damage, read_model
from engine.rules.model import RuleSet
from engine.tree.algorithms import C45, ID3
from engine.tree.cart import CART
from engine.tree.compact import CompactTree
from engine.tree.models import TreeModel

_KINDS: tuple[type[TreeModel | RuleSet | KNN], ...] = (C45, CART, CompactTree, ID3, KNN, RuleSet)
_ESTIMATORS = {kind.file_kind: kind for kind in _KINDS}


def from_json(text: str | bytes) -> TreeModel | RuleSet | KNN:
    """Load what `to_json` wrote. The model predicts exactly as the saved one did."""
    saved = read_model(text)
    recipes = {column.name: column.recipe for column in saved.columns if column.recipe != Recipe()}
    if saved.target is not None and saved.target_recipe != Recipe():
        recipes.setdefault(saved.target, saved.target_recipe)
    with as_damage():
        model = _ESTIMATORS[saved.kind]().set_params(**saved.settings, recipes=recipes or None)
        model.adopt(saved.columns, saved.classes, named=saved.named, target=saved.target, training=saved.shares)
        model.restore(saved.body)
    return model
