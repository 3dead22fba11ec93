from functools import partial

import streamlit as st

from engine import C45, ID3
from splitlab.output import markup
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds import algorithm_name
from splitlab.state.workspace import MODEL_FILE
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views import node, scores, tree, tree_scores
from splitlab.ui.views.frame import page
from splitlab.ui.views.predict import model_opener

PANEL_HEIGHT = 500


def show_loaded(analysis: Analysis, model: C45 | ID3, name: str) -> None:
    selected = model.node_at(analysis.workspace.view.node)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.remark(f"{algorithm_name(model)} from the file {name}, shown without its training rows.")
        st.button("Back to the table's own tree", on_click=session().choose, args=("model", "Tree"))
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    st.html(markup.figures([tree_scores.size_figure(model)]))
    picture, panel = st.columns([3, 2])
    with picture:
        tree.drawing(analysis, model, selected)
    with panel, st.container(height=PANEL_HEIGHT):
        node.summary(model, selected, None)
        tree.edits(model, removable=False)
    widgets.tabs(
        "tree tab", {"Export": lambda: tree.exports(analysis, model), "Importance": lambda: tree.importance(model)}
    )


def show_own(analysis: Analysis) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tree.controls(analysis)
        st.space("stretch")
        model_opener()
        with st.spinner("Growing the tree…"):
            model = analysis.tree()
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    selected = model.node_at(analysis.workspace.view.node)
    figures = st.empty()
    tree_scores.figures(analysis, figures, validated=False)
    picture, panel = st.columns([3, 2])
    with picture:
        tree.drawing(analysis, model, selected)
    with panel, st.container(height=PANEL_HEIGHT):
        if model.n_nodes_ == 1:
            widgets.say(" ".join(["The tree is a single leaf.", *node.report_on(analysis, 0).story]), st.warning)
        node.summary(model, selected, analysis)
        parts = {"Why": node.reasons, "Worked out": node.working, "Rows": node.rows, "Steer": node.steering}
        widgets.tabs("node tab", {label: partial(show, analysis, selected) for label, show in parts.items()})
    with st.container():
        tree.edits(model, removable=True)
        scores.cautions(analysis)

    def confusion() -> None:
        found, rows = analysis.tree_scores()
        scores.repeats_advice(analysis, found, rows)
        scores.confusion(
            analysis, found, rows, "tree cell", analysis.tree, trained_on_rows=not len(analysis.dataset.test)
        )

    views = {"Confusion matrix": confusion, "Growth": lambda: tree.growth(analysis)}
    if isinstance(model, C45):
        views["Pruning"] = lambda: tree_scores.pruning(analysis)
    widgets.tabs(
        "tree tab",
        views | {"Importance": lambda: tree.importance(model), "Export": lambda: tree.exports(analysis, model)},
    )
    if len(analysis.dataset.test):
        st.caption(f"Validation score: {analysis.quick_method()}")
    tree_scores.figures(analysis, figures, validated=True)


with page("tree", "Grow, read and steer a tree") as analysis:
    loaded, source = analysis.loaded_model(), analysis.workspace.model_file
    if source and isinstance(loaded, C45 | ID3) and session().chosen("model") == MODEL_FILE:
        show_loaded(analysis, loaded, source.name)
    else:
        show_own(analysis)
