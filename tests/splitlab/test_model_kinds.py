"""Every entry of the registry agrees with its estimator and the workspace, and saved views hold keys."""

import pytest

from engine import from_json
from splitlab.cli import main
from splitlab.limits import LOCAL
from splitlab.results.model_kinds.registry import KINDS, contenders, describe, kind_of, kind_of_model
from splitlab.state.old_labels import KEYS
from splitlab.state.samples import HOME, sample_workspace
from splitlab.state.sharing import from_project, from_token, to_project, to_token
from splitlab.state.workspace import View, Workspace, value_at
from splitlab.ui.navigation import PAGES
from splitlab.ui.session import Session
from tests.splitlab.test_pages import started

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.key)


def other_value(setting):
    default = value_at(Workspace(), setting.path)
    if setting.choices:
        return next(value for value in setting.choices if value not in (default, "none"))
    return not default if setting.domain.type is bool else (default or 0) + (setting.step or 1)


@every_kind
def test_each_setting_reaches_the_model_and_its_description(kind):
    for setting in kind.settings:
        state = Session()
        before = kind.contenders(state.workspace, state.analysis().dataset)[0].setup
        # The dashboard opens CART on a size that can be read.
        default = 8 if setting.option == "max_leaves" else kind.estimator().get_params()[setting.option]
        assert value_at(state.workspace, setting.path) == ("none" if default is None and setting.choices else default)
        state.set(setting.path, other_value(setting))
        setup = kind.contenders(state.workspace, state.analysis().dataset)[0].setup
        model = state.analysis().fitted(setup)
        assert kind_of(setup) is kind_of_model(model) is kind
        assert model.get_params()[setting.option] == other_value(setting)
        assert describe(setup) != describe(before)


@every_kind
def test_each_flag_reaches_the_saved_model(kind, tmp_path):
    wanted = {setting.option: other_value(setting) for setting in kind.flags}
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in wanted.items()]
    path = tmp_path / "model.json"
    assert not main(["train", str(HOME / "data" / "iris.csv"), "-o", str(path), "--model", kind.key, *flags])
    model = from_json(path.read_text(encoding="utf-8"))
    assert kind_of_model(model) is kind
    assert wanted.items() <= model.get_params().items()


def test_old_labels_become_keys_and_nothing_else_changes():
    others = (("cut column", "Export"), ("style", ["Violins"]))
    old = Workspace(
        view=View(choices=(("tree tab", "Export"), ("first", "Cheapest class"), ("export", "sql"), *others))
    )
    for opened, _ in (from_token(to_token(old), LOCAL.link_characters), from_project(to_project(old, {}), LOCAL)):
        assert opened.view.choices == (("tree tab", "export"), ("first", "baseline"), ("export", "sql"), *others)


def test_each_old_tab_and_compared_model_still_exists():
    found = set()
    for sample in ("weather", "digits"):
        state = Session(sample_workspace(sample))
        app = started(state)
        for page in PAGES:
            app.switch_page(f"pages/{page}.py").run()
        found |= {(group, key) for group, (labels, _) in state.tab_places.items() for key in labels}
    assert {(group, key) for group in KEYS if group.endswith(" tab") for key in KEYS[group].values()} <= found
    analysis = state.analysis()
    models = {model.key for model in contenders(state.workspace, analysis.dataset, analysis.measure)}
    assert {key for key in KEYS["first"].values() if not key.startswith("pin")} <= models


def test_a_worded_option_is_saved_by_its_key():
    state = Session()
    app = started(state).switch_page("pages/compare.py").run()
    app.selectbox(key="view.first").set_value("Majority class").run()
    assert state.chosen("first") == "baseline"
    assert app.run().selectbox(key="view.first").value == "Majority class"
