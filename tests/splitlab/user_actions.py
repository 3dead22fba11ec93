"""What a user can do, and the models that result. A new control joins ACTIONS, and a new model joins MODELS."""

from dataclasses import dataclass, field
from random import Random
from typing import get_args

from engine import Edit
from engine.inputs import kind_of
from engine.tree.node_tests import ANY_VALUE
from splitlab.results.model_kinds.registry import contenders, with_model_in_use
from splitlab.state.workspace import MODEL_FILE, Comparison, DropRepeats, Filter, Merge, Rename, SetCells, with_entry
from splitlab.ui.actions import with_edit, with_order, with_roles, with_step, with_target, with_target_cut, without_step
from splitlab.ui.session import Session
from tests.tables import random_table

MODELS = {
    "tree": lambda analysis: analysis.tree(),
    "knn": lambda analysis: analysis.knn(),
}
"""By its name on the Predict page, how to get each fitted model."""

SETTINGS = {
    "data.split.method": ["stratified", "grouped", "time", "first", "last", "all", "file"],
    "data.split.by": [(), ("day",), ("tied", "smooth")],
    "data.split.train_percent": [5, 50, 95],
    "data.split.validation_percent": [0, 20, 40],
    "tree.validation_pruning": ["none", "before", "after", "after, keeping ties"],
    "data.split.seed": [1, 2],
    "cuts.criterion": ["gini", "entropy"],
    "cuts.count": [1, 3],
    "tree.algorithm": ["C4.5", "ID3", "CART", "Compact"],
    "tree.max_depth": [None, 0, 2],
    "tree.c45_on_cuts": [False, True],
    "tree.confidence": [0.001, 0.5],
    "tree.min_leaf": [1, 8],
    "tree.prune": [False, True],
    "tree.subtree_raising": [False, True],
    "tree.id3_on_cuts": [False, True],
    "tree.criterion": ["gain", "gain_ratio", "gini", "error"],
    "tree.min_gain": [None, 0.0, 0.1],
    "tree.merge": [False, True],
    "tree.max_leaves": [None, 1, 5, 32],
    "tree.cart_criterion": ["gini", "entropy"],
    "tree.cart_min_leaf": [1, 6],
    "tree.ccp_alpha": [0.0, 0.02],
    "tree.class_weight": ["none", "balanced"],
    "tree.follows_costs": [False, True],
    "interest": [None, "c0", "c1"],
    "rules.max_rules": [None, 1, 4],
    "rules.class_weight": ["none", "balanced"],
    "knn.k": [1, 4, 50],
    "knn.metric": ["euclidean", "manhattan", "chebyshev", "cosine"],
    "knn.scale": ["minmax", "standard", "none"],
    "knn.weights": ["uniform", "distance"],
    "folds": [2, 3],
}
IDENTIFIERS = frozenset(["id", "row"])
ACTIONS = []


def table(seed, n_rows=60):
    """Identifiers, numbers, categories, dates, a few repeated rows and, on odd seeds, blanks."""
    X, y = random_table(seed % 2 + 5 * (seed % 3), n_rows, missing=0.1 * (seed % 2))
    X["day"] = [f"2024-{row % 12 + 1:02}-{row % 7 + 13}" for row in range(n_rows)]
    X["class"] = y.where(y == "c0", "c1") if seed % 3 else y
    X = X.iloc[[*range(n_rows), *range(6)]]
    X.insert(0, "id", [f"r{row}" for row in range(len(X))])
    X.insert(0, "row", range(1, len(X) + 1))
    return X.to_csv(index=False).encode()


@dataclass
class User:
    """`ignored` is this user's own record of the columns to leave out, by their names in the file."""

    seed: int
    rng: Random
    state: Session = field(default_factory=Session)
    ignored: frozenset = IDENTIFIERS

    @property
    def analysis(self):
        return self.state.analysis()

    def pick(self, among):
        return self.rng.choice(list(among))

    def column(self, *kinds):
        frame = self.analysis.prepared.frame
        return self.pick([name for name in frame if kind_of(frame[name]) in kinds] or frame)

    def cell(self, name):
        return str(self.pick(self.analysis.prepared.frame[name].dropna().tolist() or [1]))

    def change(self, change):
        self.state.update(lambda _: change(self.analysis))

    def add_step(self, step):
        self.change(lambda analysis: with_step(analysis, step))


def action(weight=1):
    return lambda act: ACTIONS.extend([act] * weight) or act


@action(5)
def change_a_setting(user):
    path = user.pick(SETTINGS)
    user.state.set(path, user.pick(SETTINGS[path]))


@action()
def switch_algorithm(user):
    user.state.set("tree.algorithm", user.pick(SETTINGS["tree.algorithm"]))


@action()
def choose_the_target(user):
    name = user.column("category", "number")
    user.change(lambda analysis: with_target(analysis, name))


@action()
def confirm_the_target(user):
    user.change(lambda analysis: with_target(analysis, analysis.dataset.target))


@action()
def cut_a_numeric_target(user):
    name, how = user.column("number"), user.pick([2, 4, "0", "-0.5; 0.5", None])
    user.change(lambda analysis: with_target_cut(user.state.analysis(with_target(analysis, name)), how))


@action(2)
def set_a_role(user):
    name = user.pick(user.analysis.dataset.roles)
    role, raw = user.pick(["ignored", "ignored", "category", "number", "date"]), user.analysis.prepared.raw_name(name)
    user.change(lambda analysis: with_roles(analysis, {name: role}))
    if not user.state.problem:
        user.ignored = user.ignored | {raw} if role == "ignored" else user.ignored - {raw}


@action()
def weigh_the_rows(user):
    if (name := user.column("number")) in user.analysis.dataset.roles:
        raw = user.analysis.prepared.raw_name(name)
        user.change(lambda analysis: with_roles(analysis, {name: "weight"}))
        if not user.state.problem:
            user.ignored |= {raw}


@action()
def drop_repeats(user):
    user.add_step(DropRepeats())


@action(2)
def filter_rows(user):
    name = user.pick(user.analysis.prepared.frame)
    is_text = kind_of(user.analysis.prepared.frame[name]) == "category"
    comparison = user.pick(c for c in get_args(Comparison) if not (is_text and c.startswith("is at")))
    user.add_step(Filter(name, comparison, () if comparison == "is not missing" else (user.cell(name),)))


@action()
def rename(user):
    user.add_step(Rename(user.pick(user.analysis.prepared.frame), user.pick(["new", "色泽", "*x*", "a b"])))


@action()
def merge(user):
    name = user.column("category")
    user.add_step(Merge(name, tuple(dict.fromkeys([user.cell(name), user.cell(name)])), user.pick(["both", "<b>"])))


@action()
def edit_a_cell(user):
    frame = user.analysis.prepared.frame
    name = user.pick(frame)
    user.add_step(SetCells(((int(user.pick(frame.index)), name, user.pick([None, user.cell(name), "oops"])),)))


@action()
def undo_a_step(user):
    if steps := user.state.workspace.data.steps:
        user.change(lambda analysis: without_step(analysis.workspace, user.rng.randrange(len(steps))))


@action(2)
def place_cuts(user):
    dataset = user.analysis.dataset
    if names := [name for name in dataset.numeric if dataset.roles[name] == "number"]:
        cuts = user.pick([1, 4, (0.0,), (-0.5, 0.25, 2.0)])
        user.state.set("cuts.columns", with_entry(user.state.workspace.cuts.columns, user.pick(names), cuts))


@action(2)
def steer(user):
    tree = user.analysis.tree()
    path, column = tree.path_to(user.rng.randrange(tree.n_nodes_)), user.pick(tree.columns_)
    forced = Edit(path, column.name, 0.5 if column.has_thresholds and not column.categories else None)
    user.change(lambda analysis: with_edit(analysis.workspace, user.pick([forced, forced, Edit(path)])))


@action(2)
def steer_by_group_or_blanks(user):
    tree = user.analysis.tree()
    path, column = tree.path_to(user.rng.randrange(tree.n_nodes_)), user.pick(tree.columns_)
    group = tuple(sorted({user.pick(column.categories) for _ in range(2)})) if column.categories else None
    if group or column.has_blanks:
        forced = Edit(path, column.name, None if group else ANY_VALUE, group)
        user.change(lambda analysis: with_edit(analysis.workspace, forced, tree))


@action(2)
def order_categories(user):
    if columns := [column for column in user.analysis.tree().columns_ if column.categories]:
        column = user.pick(columns)
        order = user.rng.sample(column.categories, user.rng.randint(0, len(column.categories)))
        user.change(lambda analysis: with_order(analysis, column.name, order))


@action()
def select_a_node(user):
    tree = user.analysis.tree()
    user.state.set("view.node", tree.path_to(user.rng.randrange(tree.n_nodes_)))


@action()
def set_a_cost(user):
    if len(classes := user.analysis.dataset.trained_classes) == 2:
        user.state.set("costs", with_entry(user.state.workspace.costs, str(user.pick(classes)), user.pick([0.2, 9.0])))


@action()
def adopt_a_threshold(user):
    if len(classes := user.analysis.dataset.trained_classes) == 2:
        user.state.set("threshold", user.pick([None, (str(user.pick(classes)), user.pick([0.15, 0.7]))]))


@action()
def use_a_compared_model(user):
    models = contenders(user.state.workspace, user.analysis.dataset, user.analysis.measure)
    setup = user.pick(model.setup for model in models if model.setup)
    user.state.update(lambda workspace: with_model_in_use(workspace, setup))


@action()
def pin_or_unpin(user):
    pins, setup = (
        user.state.workspace.pins,
        user.pick(
            model.setup
            for model in contenders(user.state.workspace, user.analysis.dataset, user.analysis.measure)
            if model.setup
        ),
    )
    user.state.set("pins", tuple(pin for pin in pins if pin != setup) if setup in pins else (*pins, setup))


@action()
def open_a_test_file(user):
    user.state.open_test_file("test.csv", table(user.seed, 20))


@action()
def open_a_model(user):
    user.state.open_file("model.json", MODELS[user.pick(MODELS)](user.analysis).to_json().encode())


@action()
def choose_a_model(user):
    user.state.choose("model", user.pick([*MODELS, *([MODEL_FILE] if user.state.workspace.model_file else [])]))
