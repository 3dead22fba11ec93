"""What a link or a reload asks for, and what it accepts."""

import pytest
from streamlit.testing.v1 import AppTest

from engine.tree.models import TreeModel
from splitlab.state.samples import HOME, sample_bytes
from splitlab.state.sharing import PARAMETER, to_project, to_token
from splitlab.ui.session import Session


def opened(token, page="data"):
    app = AppTest.from_file(str(HOME / "app.py"), default_timeout=60)
    app.query_params[PARAMETER] = token
    return app.run().switch_page(f"pages/{page}.py").run()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def with_test_file_and_model():
    state = Session()
    state.set("data.split.seed", 7)
    state.open_test_file("test.csv", sample_bytes("iris"))
    state.open_file("model.json", state.analysis().tree().to_json().encode())
    assert len(state.workspace.uploads) == 2
    return state


def test_files_that_were_set_aside_are_not_asked_for():
    state = with_test_file_and_model()
    state.set("data.split.method", "stratified")
    state.choose("model", "tree")
    app = opened(to_token(state.workspace))
    assert (list(app.info), labelled(app.number_input, "Seed").value) == ([], 7)

    app.session_state["splitlab"] = state
    assert app.run().query_params[PARAMETER] == to_token(state.workspace.in_use())
    assert not state.workspace.in_use().uploads

    other = Session()
    other.open_file("p.splitlab", to_project(state.workspace, state.files))
    assert other.workspace == state.workspace


def test_one_can_go_on_without_a_test_file_or_a_model():
    app = opened(to_token(with_test_file_and_model().workspace))
    for name in ("test.csv", "model.json"):
        assert name in app.info[0].value
        labelled(app.button, "Go on without it").click().run()
    assert (list(app.info), labelled(app.number_input, "Seed").value) == ([], 7)


def test_a_project_supplies_the_file_and_leaves_the_newer_settings():
    state = Session()
    unrelated = to_project(state.workspace, state.files)
    state.open_file("mine.csv", sample_bytes("iris"))
    project = to_project(state.workspace, state.files)
    state.set("tree.min_leaf", 9)

    reloaded = Session()
    reloaded.restore(state.workspace, {})
    reloaded.supply(state.workspace.data.source, "other.splitlab", unrelated)
    assert "does not hold" in reloaded.problem
    reloaded.supply(state.workspace.data.source, "p.splitlab", project)
    assert reloaded.analysis().tree().min_leaf == 9


def test_starting_afresh_can_be_undone():
    state = Session()
    state.open_file("mine.csv", sample_bytes("iris"))
    app = opened(to_token(state.workspace))
    assert not labelled(app.button, "Start afresh with Iris").click().run().info
    assert "mine.csv" in labelled(app.button, "Undo").click().run().info[0].value


@pytest.mark.parametrize(("name", "is_kept"), [("Pasted table", True), ("mine.csv", False)])
def test_the_tab_keeps_rows_only_if_there_is_no_file_to_choose_again(name, is_kept):
    state = Session()
    state.open_file(name, sample_bytes("iris"))
    assert state.carried_files() == ([sample_bytes("iris")] if is_kept else [])


def sql_export():
    state = Session()
    state.choose("tree tab", "export")
    state.choose("export", "sql")
    return opened(to_token(state.workspace), "tree")


def test_the_table_name_and_the_dialect_survive_a_link():
    app = sql_export()
    labelled(app.text_input, "Table name").set_value("garden.flowers").run()
    labelled(app.selectbox, "Database").set_value("mysql").run()
    state = app.session_state["splitlab"]
    query = opened(to_token(state.workspace), "tree").code[0].value
    assert query[:3000] == state.analysis().tree().to_sql("garden.flowers", "mysql")[:3000]


def test_a_refused_query_is_explained_in_place(monkeypatch):
    def refuse(*_):
        raise ValueError("SQL cannot read the column day.")

    monkeypatch.setattr(TreeModel, "to_sql", refuse)
    app = sql_export()
    assert "column day" in app.error[0].value
    assert [button.proto.label for button in app.get("download_button")] == ["Download JSON"]
    assert labelled(app.selectbox, "Database").value == "sqlite"


def test_the_options_for_a_file_to_predict_outlast_a_change_of_tab():
    app = opened("", "predict")
    state = app.session_state["splitlab"]
    state.rows_to_predict = "rows.csv", sample_bytes("iris")
    state.choose("predict tab", "file")
    labelled(app.run().text_input, "Encoding").set_value("cp1252").run()
    for tab in ("row", "file"):
        state.choose("predict tab", tab)
        app.run()
    assert labelled(app.text_input, "Encoding").value == "cp1252"
