from functools import partial

import streamlit as st

from engine import C45, ID3
from splitlab import markup, widgets
from splitlab.lab import Lab
from splitlab.session import session
from splitlab.setups import algorithm_name
from splitlab.views import node, scores, tree, tree_scores
from splitlab.views.frame import page
from splitlab.views.predict import model_opener
from splitlab.workspace import MODEL_FILE

PANEL_HEIGHT = 500


def show_loaded(lab: Lab, model: C45 | ID3, name: str) -> None:
    selected = model.node_at(lab.workspace.view.node)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.remark(f"{algorithm_name(model)} from the file {name}, shown without its training rows.")
        st.button("Back to the table's own tree", on_click=session().choose, args=("model", "Tree"))
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    st.html(markup.figures([tree_scores.size_figure(model)]))
    picture, panel = st.columns([3, 2])
    with picture:
        tree.drawing(lab, model, selected)
    with panel, st.container(height=PANEL_HEIGHT):
        node.summary(model, selected, None)
        tree.edits(model, removable=False)
    widgets.tabs("tree tab", {"Export": lambda: tree.exports(lab, model), "Importance": lambda: tree.importance(model)})


def show_own(lab: Lab) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tree.controls(lab)
        st.space("stretch")
        model_opener()
        with st.spinner("Growing the tree…"):
            model = lab.tree()
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    selected = model.node_at(lab.workspace.view.node)
    figures = st.empty()
    tree_scores.figures(lab, figures, validated=False)
    picture, panel = st.columns([3, 2])
    with picture:
        tree.drawing(lab, model, selected)
    with panel, st.container(height=PANEL_HEIGHT):
        if model.n_nodes_ == 1:
            widgets.say(" ".join(["The tree is a single leaf.", *node.report_on(lab, 0).story]), st.warning)
        node.summary(model, selected, lab)
        parts = {"Why": node.reasons, "Worked out": node.working, "Rows": node.rows, "Steer": node.steering}
        widgets.tabs("node tab", {label: partial(show, lab, selected) for label, show in parts.items()})
    with st.container():
        tree.edits(model, removable=True)
        scores.cautions(lab)

    def confusion() -> None:
        found, rows = lab.tree_scores()
        scores.repeats_advice(lab, found, rows)
        scores.confusion(lab, found, rows, "tree cell", lab.tree, trained_on_rows=not len(lab.dataset.test))

    views = {"Confusion matrix": confusion, "Growth": lambda: tree.growth(lab)}
    if isinstance(model, C45):
        views["Pruning"] = lambda: tree_scores.pruning(lab)
    widgets.tabs(
        "tree tab", views | {"Importance": lambda: tree.importance(model), "Export": lambda: tree.exports(lab, model)}
    )
    if len(lab.dataset.test):
        st.caption(f"Validation score: {lab.quick_method()}")
    tree_scores.figures(lab, figures, validated=True)


with page("tree", "Grow, read and steer a tree") as lab:
    loaded, source = lab.loaded_model(), lab.workspace.model_file
    if source and isinstance(loaded, C45 | ID3) and session().chosen("model") == MODEL_FILE:
        show_loaded(lab, loaded, source.name)
    else:
        show_own(lab)
