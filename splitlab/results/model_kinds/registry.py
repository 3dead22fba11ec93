"""Every kind of model. A new one needs an entry in `KINDS`, and its fields in the workspace."""

from dataclasses import replace

from engine import C45, CART, ID3, KNN, CompactTree, RuleSet
from engine.estimator import Classifier
from engine.evaluation.measure import Measure
from engine.knn.space import METRICS
from engine.tree.models import TreeModel
from splitlab.datasets.dataset import Dataset
from splitlab.problems import counted
from splitlab.results.model_kinds.kind import Contender, ModelKind, Setting
from splitlab.results.model_kinds.neighbours import NeighboursKind
from splitlab.results.model_kinds.rules import RulesKind
from splitlab.results.model_kinds.trees import CLASS_WEIGHT, MAX_DEPTH, MAX_LEAVES, TreeKind
from splitlab.state.workspace import (
    CutSettings,
    KnnSettings,
    KnnSetup,
    RuleSettings,
    RulesSetup,
    Setup,
    TreeSettings,
    TreeSetup,
    Workspace,
    with_entry,
    with_value,
)

SCALE_NAMES = {"minmax": "Min-max", "standard": "Standard", "none": "None"}
_CRITERION_NAMES = {"gain": "Gain", "gain_ratio": "Gain ratio", "gini": "Gini", "error": "Error"}


def _id3_summary(tree: TreeSettings) -> list[str]:
    parts = [_CRITERION_NAMES[tree.criterion].lower()]
    if tree.min_gain is not None:
        parts.append(f"above {tree.min_gain:g}")
    return parts if tree.merge else [*parts, "unmerged"]


def _c45_summary(tree: TreeSettings) -> list[str]:
    parts = [f"confidence {tree.confidence:g}" if tree.prune else "unpruned", f"{tree.min_leaf} rows in two branches"]
    return [*parts, "no raising"] if tree.prune and not tree.subtree_raising else parts


def _budget(tree: TreeSettings) -> list[str]:
    return [f"up to {counted(tree.max_leaves, 'leaf', 'leaves')}"] if tree.max_leaves else []


def _cart_summary(tree: TreeSettings) -> list[str]:
    parts = [tree.cart_criterion.capitalize(), *_budget(tree)]
    if tree.cart_min_leaf > 1:
        parts.append(f"{tree.cart_min_leaf} per leaf")
    return [*parts, f"alpha {tree.ccp_alpha:g}"] if tree.ccp_alpha else parts


def _rules_summary(rules: RuleSettings) -> list[str]:
    parts = [f"up to {counted(rules.max_rules, 'rule')}" if rules.max_rules else "as many as pay"]
    return [*parts, "classes weighed equally"] if rules.class_weight == "balanced" else parts


def _knn_summary(knn: KnnSettings) -> list[str]:
    scaling = "no" if knn.scale == "none" else SCALE_NAMES[knn.scale].lower()
    return [f"k = {knn.k}", knn.metric.capitalize(), f"{scaling} scaling", f"{knn.weights} votes"]


KINDS: tuple[ModelKind, ...] = (
    TreeKind(
        key="id3",
        name="ID3",
        estimator=ID3,
        summary=_id3_summary,
        without_cuts="each distinct number gets a branch",
        settings=(
            Setting("tree.criterion", "Criterion", "what ranks the splits", _CRITERION_NAMES, is_prominent=True),
            Setting("tree.merge", "Merge branches that all give one class"),
            Setting("tree.min_gain", "Gain that a split must exceed", "the gain that a split must exceed", step=0.01),
            MAX_DEPTH,
            CLASS_WEIGHT,
        ),
    ),
    TreeKind(
        key="c45",
        name="C4.5",
        estimator=C45,
        summary=_c45_summary,
        without_cuts="C4.5 finds its own thresholds",
        is_compared_both_ways=True,
        has_pruning_curve=True,
        settings=(
            Setting("tree.prune", "Prune"),
            Setting(
                "tree.confidence",
                "Pruning confidence (lower prunes harder)",
                "lower prunes harder",
                step=0.05,
                needs="tree.prune",
            ),
            Setting("tree.subtree_raising", "Subtree raising", needs="tree.prune"),
            Setting("tree.min_leaf", "Rows that two branches must have", "the rows that two branches must have"),
            MAX_DEPTH,
            CLASS_WEIGHT,
        ),
    ),
    TreeKind(
        key="cart",
        name="CART",
        estimator=CART,
        summary=_cart_summary,
        settings=(
            MAX_LEAVES,
            Setting(
                "tree.cart_criterion",
                "Impurity",
                "what ranks the splits",
                {"gini": "Gini", "entropy": "Entropy"},
                argument="criterion",
            ),
            Setting("tree.cart_min_leaf", "Fewest rows per leaf", "the fewest rows in a leaf", argument="min_leaf"),
            Setting("tree.ccp_alpha", "Price of a leaf (cost-complexity alpha)", "higher prunes harder", step=0.001),
            MAX_DEPTH,
            CLASS_WEIGHT,
        ),
    ),
    TreeKind(
        key="compact",
        name="Compact",
        estimator=CompactTree,
        can_be_unlimited=False,
        summary=_budget,
        settings=(MAX_LEAVES, CLASS_WEIGHT),
    ),
    RulesKind(
        key="rules",
        name="Rules",
        estimator=RuleSet,
        summary=_rules_summary,
        section="rules",
        title="Rules",
        setup_type=RulesSetup,
        unit=("rule", "rules"),
        count=lambda model: model.n_rules_,
        n_rows=lambda model: model.counts_.sum(),
        explanation="rule",
        settings=(
            Setting("rules.max_rules", "Most rules", "the most rules, not counting the default"),
            replace(CLASS_WEIGHT, path="rules.class_weight"),
        ),
    ),
    NeighboursKind(
        key="knn",
        name="KNN",
        estimator=KNN,
        summary=_knn_summary,
        section="knn",
        title="Neighbours",
        setup_type=KnnSetup,
        unit=("row", "rows"),
        count=lambda model: len(model.labels_),
        n_rows=lambda model: len(model.labels_),
        explanation="neighbours",
        settings=(
            Setting("knn.k", "k: how many neighbours vote", "how many neighbours vote"),
            Setting("knn.scale", "Scaling", "how columns are scaled", SCALE_NAMES, is_prominent=True),
            Setting("knn.metric", "Metric", "how distance is measured", {name: name.capitalize() for name in METRICS}),
            Setting("knn.weights", "Votes", "how votes are weighed", {"uniform": "Equal", "distance": "By distance"}),
        ),
    ),
)
BY_KEY = {kind.key: kind for kind in KINDS}
TREE_KINDS = {kind.name: kind for kind in KINDS if isinstance(kind, TreeKind)}
_BY_NAME = {kind.name: kind for kind in KINDS}
_BY_ESTIMATOR = {kind.estimator: kind for kind in KINDS}


def kind_of(setup: Setup) -> ModelKind:
    return _BY_NAME[setup.model_name]


def kind_of_model(model: Classifier) -> ModelKind:
    return _BY_ESTIMATOR[type(model)]


def explanation_of(model: Classifier) -> str:
    """The baseline is of no kind, and has only its verdict to show."""
    kind = _BY_ESTIMATOR.get(type(model))
    return kind.explanation if kind else "verdict"


def tree_of(model: Classifier | None) -> TreeModel | None:
    return None if model is None else kind_of_model(model).tree_of(model)


def setups_in_use(workspace: Workspace) -> dict[str, Setup]:
    """The model that each section of the workspace holds now."""
    return {kind.section: kind.setup(workspace) for kind in KINDS}


def setup_in_use(workspace: Workspace) -> Setup:
    """The table's model that Predict and the report speak of: the chosen one, or else the tree."""
    setups, chosen = setups_in_use(workspace), dict(workspace.view.choices).get("model")
    return setups[chosen if chosen in list(setups) else "tree"]


def with_model_in_use(workspace: Workspace, setup: Setup) -> Workspace:
    kind = kind_of(setup)
    choices = with_entry(workspace.view.choices, "model", kind.section)
    return with_value(kind.with_setup(workspace, setup), "view.choices", choices)


def _one_rule(tree: TreeSettings) -> TreeSetup:
    """The single column whose values, or bins, make the fewest mistakes."""
    stump = TreeSettings("ID3", max_depth=1, criterion="error", follows_costs=tree.follows_costs)
    return TreeSetup(stump, CutSettings())


def contenders(workspace: Workspace, dataset: Dataset, measure: Measure) -> list[Contender]:
    return [
        *(contender for kind in KINDS for contender in kind.contenders(workspace, dataset)),
        Contender("one rule", "One rule", _one_rule(workspace.tree)),
        Contender("baseline", "Cheapest class" if measure.costs else "Majority class", None),
        *(Contender(f"pin {number}", f"Pin {number}", pin) for number, pin in enumerate(workspace.pins, 1)),
    ]


def describe(setup: Setup | None) -> str:
    return "The same class for every row" if setup is None else kind_of(setup).describe(setup)


def is_hand_tuned(setup: Setup | None) -> bool:
    """Whether part of the model was placed by eye on all the training rows, and so cannot be refitted in a fold."""
    return setup is not None and kind_of(setup).is_hand_tuned(setup)
