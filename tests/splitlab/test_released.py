"""Models, links and projects saved by the first release give what they gave then. Never remake what is expected."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from engine import KNN, from_json
from splitlab.cli import main
from splitlab.limits import LOCAL
from splitlab.state.sharing import from_token, to_project
from splitlab.state.workspace import KnnSetup
from splitlab.ui.session import Session

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "tests" / "fixtures" / "format-1"
MODELS, WORKSPACES, PAGES = (
    json.loads((SAVED / f"expected-{kind}.json").read_text()) for kind in ("models", "workspaces", "pages")
)
# A fault of the release: KNN gave the member who cast no vote the class of the first training rows.
WORKSPACES["grouped"]["validated confusions"][1][1] = [4, 81]


def opened(path):
    state = Session()
    if path.suffix == ".link":
        state.restore(*from_token(path.read_text(), LOCAL.link_characters))
    else:
        state.open_file(path.name, path.read_bytes())
    assert state.problem is None
    return state.analysis()


def facts_of(analysis):
    workspace, dataset, tree, loaded = analysis.workspace, analysis.dataset, analysis.tree(), analysis.loaded_model()
    rows = (dataset.test if len(dataset.test) else dataset.train).X.iloc[:40]
    setups = analysis.setup, KnnSetup(workspace.knn), *workspace.pins
    return {
        "target": dataset.target,
        "roles": dataset.roles,
        "training lines": dataset.train.X.index.tolist(),
        "test lines": dataset.test.X.index.tolist(),
        "first rows": json.loads(dataset.train.table().head(8).to_json(orient="values", date_format="iso")),
        "tree": tree.to_text(),
        "loaded tree": loaded.to_text() if loaded else None,
        "selected node": (loaded or tree).node_at(workspace.view.node),
        "lesson": workspace.view.lesson,
        "tree confusion": analysis.tree_scores()[0].confusion.tolist(),
        "validated confusions": [analysis.validate(setup, workspace.folds).confusion.tolist() for setup in setups],
        "tree predictions": judged(tree, rows),
        "knn predictions": judged(analysis.knn(), rows),
    }


def judged(model, X):
    return {"classes": model.predict(X).tolist(), "probabilities": pytest.approx(model.predict_proba(X), abs=1e-8)}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_file_predicts_as_it_did(name, tmp_path, capsys):
    expected = MODELS[name]
    model = from_json((SAVED / f"{name}.json").read_text(encoding="utf-8"))
    assert (None if isinstance(model, KNN) else model.to_text()) == expected["tree"]
    (saved_again := tmp_path / "again.json").write_text(model.to_json(), encoding="utf-8")
    for path in (SAVED / f"{name}.json", saved_again):
        assert not main(["predict", str(path), str(SAVED / f"{name}.csv"), "--probabilities"])
        added = pd.read_csv(io.StringIO(capsys.readouterr().out)).loc[:, "prediction":]
        assert added["prediction"].tolist() == expected["classes"]
        np.testing.assert_allclose(added.iloc[:, 1:], expected["probabilities"], atol=2e-6)


@pytest.mark.parametrize("kind", ["link", "splitlab"])
@pytest.mark.parametrize("name", WORKSPACES)
def test_a_link_or_project_gives_the_rows_tree_and_numbers_that_it_did(name, kind):
    assert facts_of(opened(SAVED / f"{name}.{kind}")) == WORKSPACES[name]


@pytest.mark.parametrize("name", PAGES)
def test_a_link_opens_the_saved_tabs_and_choices(name):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    app.query_params["w"] = (SAVED / f"{name}.link").read_text()
    app.run()
    for page, expected in PAGES[name].items():
        app.switch_page(f"pages/{page}.py").run()
        assert [error.value for error in [*app.exception, *app.error]] == [], page
        assert set(expected["tabs"]) <= {tab.label for tab in app.tabs if tab.children}, page
        controls = [*app.selectbox, *app.multiselect, *app.select_slider, *app.button_group, *app.text_input]
        shown = {str(control.key).partition(".")[2]: control.value for control in controls}
        assert {choice: shown.get(choice) for choice in expected["choices"]} == expected["choices"], page


@pytest.mark.parametrize(("name", "expected"), json.loads((SAVED / "readings" / "expected.json").read_text()).items())
def test_a_project_keeps_a_reading_that_is_no_longer_the_default(name, expected):
    analysis = opened(SAVED / "readings" / f"{name}.splitlab")
    saved_again = Session()
    saved_again.open_file("again.splitlab", to_project(analysis.workspace, analysis.files))
    for dataset in (analysis.dataset, saved_again.analysis().dataset):
        lines = [rows.X.index.tolist() for rows in (dataset.train, dataset.test)]
        assert [dataset.target, dataset.roles, list(map(str, dataset.classes)), *lines] == expected
