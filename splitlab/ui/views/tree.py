"""The tree studio: its controls, its figures and the tabs below the drawing."""

import copy

import numpy as np
import streamlit as st

from engine import Edit
from engine.export.sql import DIALECTS
from engine.tree.inspection import Inspector
from engine.tree.models import TreeModel
from engine.tree.worked_solution import worked_solution
from engine.wording import show_weight
from splitlab.output import markup
from splitlab.output.edits import edit_text
from splitlab.output.palette import ACCENT, class_colours
from splitlab.output.tree_picture import to_dot, to_svg
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.ui import widgets
from splitlab.ui.components import tree_viewer
from splitlab.ui.session import session

_PREVIEW_CHARACTERS = 4000
_MOST_IMPORTANCES = 25


def drawing(analysis: Analysis, model: TreeModel, node: int) -> None:
    colours = class_colours(model.classes_, analysis.dataset.classes)
    tree_viewer(
        model,
        colours,
        "tree-viewer",
        selected=node,
        on_select=lambda picked: session().set("view.node", model.path_to(picked)),
    )
    st.html(markup.legend(model.classes_, colours))


def edits(model: TreeModel, *, removable: bool) -> None:
    def remove(edit: Edit) -> None:
        session().set("tree.edits", tuple(other for other in session().workspace.tree.edits if other != edit))

    for edit in dict.fromkeys(model.edits):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.remark(edit_text(model, edit))
            if removable:
                st.button("Remove", key=f"remove.{edit}", type="tertiary", on_click=remove, args=(edit,))


def growth(analysis: Analysis) -> None:
    """The tree as it grew, before pruning and edits."""
    model, grown = copy.copy(analysis.tree()), analysis.growth(analysis.setup).tree
    levels = range(len(grown.levels))
    depth = (
        widgets.choice(st.select_slider, "Levels grown, before pruning", "level", levels, default=1)
        if len(levels) > 1
        else 0
    )
    model.tree_, model.edits = grown.up_to_depth(depth), ()
    leaves = np.flatnonzero(model.tree_.is_leaf)
    right = model.tree_.counts[leaves, model.node_classes()[leaves]].sum()
    st.caption(
        f"{counted(model.n_leaves_, 'leaf', 'leaves')}, which get {show_weight(right)} of the"
        f" {show_weight(grown.weight[0])} training rows right."
    )
    picked = session().chosen("grown node")
    selected = picked if picked in range(model.n_nodes_) else None
    tree_viewer(
        model,
        class_colours(model.classes_, analysis.dataset.classes),
        "growth-viewer",
        selected=selected,
        height=380,
        unfolded=True,
        on_select=lambda node: session().choose("grown node", node),
    )


def importance(model: TreeModel) -> None:
    shares = model.feature_importances_
    order = [j for j in np.argsort(-shares, kind="stable")[:_MOST_IMPORTANCES] if shares[j] > 0]
    st.caption(
        "Each column's share of the entropy that the tree removes from its training rows."
        if order
        else "The tree tests no column."
    )
    if order:
        names = [model.columns_[j].name for j in order]
        st.html(markup.bars(names, shares[order].tolist(), [ACCENT] * len(order), ".1%"))


def exports(analysis: Analysis, model: TreeModel) -> None:
    colours = class_colours(model.classes_, analysis.dataset.classes)
    target: tuple[str, str]
    formats = {
        "rules": ("Rules", "rules.txt", model.to_rules),
        "text": ("J48 text", "tree.txt", model.to_text),
        "nested": ("Nested JSON", "nested.json", model.to_nested_json),
        "python": ("Python", "tree.py", model.to_python),
        "sql": ("SQL", "tree.sql", lambda: model.to_sql(*target)),
        "dot": ("DOT", "tree.dot", lambda: to_dot(model, colours)),
        "svg": ("SVG", "tree.svg", lambda: to_svg(model, colours)),
    }
    if model.history_ is not None:
        formats["solution"] = (
            "Worked solution",
            "solution.md",
            lambda: worked_solution(Inspector(model, analysis.growth(analysis.setup).examples)),
        )
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        labels = {key: label for key, (label, _, _) in formats.items()}
        name = widgets.keyed_choice(widgets.switch, "Format", "export", labels, label_visibility="collapsed")
        if name == "sql":
            target = _sql_target()
    _, file_name, make = formats[name]
    is_previewed = name != "svg" and model.n_nodes_ <= (100 if name == "solution" else 5000)
    with widgets.errors_in_place():
        # SQL can be refused, and a download could not say why.
        text = make() if is_previewed or name == "sql" else ""
        with bar:
            widgets.download(f"Download {file_name}", file_name, make)
        if is_previewed:
            preview = text if len(text) <= _PREVIEW_CHARACTERS else f"{text[:_PREVIEW_CHARACTERS]}\n…"
            st.code(preview, language=None, height=320)


def _sql_target() -> tuple[str, str]:
    """(the table's name, the dialect)"""
    dialect = widgets.choice(
        st.selectbox, "Database", "dialect", list(DIALECTS), format_func=lambda key: DIALECTS[key].title, width=140
    )
    return widgets.entry(st.text_input, "Table name", "table name", "data", width=140), dialect
