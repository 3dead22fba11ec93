import streamlit as st

from engine.tree.models import TreeModel
from splitlab.output import markup
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import TREE_KINDS, kind_of_model, tree_of
from splitlab.results.parts import tree_parts
from splitlab.state.workspace import MODEL_FILE
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views import node, regions, scores, tree, tree_controls, tree_scores, validation
from splitlab.ui.views.frame import page
from splitlab.ui.views.predict import model_opener
from splitlab.ui.widgets import Tab

PANEL_HEIGHT, SLIDER_HEIGHT = 500, 146


def export_tab(analysis: Analysis, model: TreeModel) -> Tab:
    return Tab("export", "Export", lambda: tree.exports(analysis, model))


def importance_tab(model: TreeModel) -> Tab:
    return Tab("importance", "Importance", lambda: tree.importance(model))


def show_loaded(analysis: Analysis, model: TreeModel, name: str) -> None:
    selected = model.node_at(analysis.workspace.view.node)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.remark(f"{kind_of_model(model).name} from the file {name}, shown without its training rows.")
        st.button("Back to the table's own tree", on_click=session().choose, args=("model", "tree"))
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    st.html(markup.figures([tree_scores.size_figure(model)]))
    picture, panel = st.columns([3, 2])
    with picture:
        tree.drawing(analysis, model, selected)
    with panel, st.container(height=PANEL_HEIGHT):
        node.summary(model, selected, None)
        tree.edits(model, removable=False)
    widgets.tabs("tree tab", [export_tab(analysis, model), importance_tab(model)])


def show_own(analysis: Analysis) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        tree_controls.controls(analysis)
        st.space("stretch")
        model_opener()
        with st.spinner("Growing the tree…"):
            model = analysis.tree()
        widgets.download("Download JSON", "tree.json", model.to_json, type="primary")
    selected = model.node_at(analysis.workspace.view.node)
    figures = st.empty()
    tree_scores.figures(analysis, figures, validated=False)
    kind, notice = TREE_KINDS[analysis.setup.model_name], st.container()
    # What takes longest is filled in last. Its place is kept, so that the tree does not jump.
    advice = notice.container(key="advice") if tree_controls.has_advice(analysis) else None
    picture, panel = st.columns([13, 7] if kind.has_slider else [3, 2])
    with picture:
        tree.drawing(analysis, model, selected)
    slider = panel.container(height=SLIDER_HEIGHT, border=False) if kind.has_slider else None
    with panel, st.container(height=PANEL_HEIGHT - SLIDER_HEIGHT - 10 if slider else PANEL_HEIGHT):
        asked_for_one = kind.has_slider and analysis.workspace.tree.max_leaves == 1
        if model.n_nodes_ == 1 and not (advice or asked_for_one):
            widgets.say(" ".join(["The tree is a single leaf.", *node.report_on(analysis, 0).story]), st.warning)
        node.summary(model, selected, analysis)
        parts = [
            Tab("why", "Why", lambda: node.reasons(analysis, selected)),
            Tab("working", "Worked out", lambda: node.working(analysis, selected)),
            Tab("rows", "Rows", lambda: node.rows(analysis, selected)),
            Tab("steer", "Steer", lambda: node.steering(analysis, selected)),
        ]
        widgets.tabs("node tab", parts)
    with st.container():
        tree.edits(model, removable=True)
        scores.cautions(analysis)

    def confusion() -> None:
        found, rows = analysis.tree_scores()
        scores.repeats_advice(analysis, rows)
        scores.confusion(
            analysis, found, rows, "tree cell", analysis.tree, trained_on_rows=not len(analysis.dataset.test)
        )

    views = [Tab("confusion", "Confusion matrix", confusion), Tab("growth", "Growth", lambda: tree.growth(analysis))]
    views.insert(
        1, Tab("parts", "Three scores", lambda: validation.side_by_side(analysis, tree_parts(analysis, analysis.setup)))
    )
    if kind.has_pruning_curve:
        views.append(Tab("pruning", "Pruning", lambda: tree_scores.pruning(analysis)))
    views.append(Tab("validation", "Validation pruning", lambda: validation.pruning(analysis)))
    if len(analysis.dataset.numeric) > 1:
        views.append(Tab("regions", "Decision regions", lambda: regions.tree_regions(analysis)))
    widgets.tabs("tree tab", [*views, importance_tab(model), export_tab(analysis, model)])
    if len(analysis.dataset.test) or analysis.has_validation_rows:
        st.caption(f"{scores.validation_title(analysis)}: {analysis.quick_method()}")
    tree_scores.figures(analysis, figures, validated=True)
    if slider:
        with slider:
            tree_controls.slider(analysis)
    if advice:
        with advice:
            tree_controls.advice(analysis)


with page("tree", "Grow, read and steer a tree") as analysis:
    loaded, source = tree_of(analysis.loaded_model()), analysis.workspace.model_file
    if source and loaded is not None and session().chosen("model") == MODEL_FILE:
        show_loaded(analysis, loaded, source.name)
    else:
        show_own(analysis)
