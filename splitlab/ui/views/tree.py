"""The tree studio: its controls, its figures and the tabs below the drawing."""

import copy
from typing import Any

import numpy as np
import streamlit as st

from engine import CART, CompactTree, Edit
from engine.impurity import GINI
from engine.tree.inspection import Inspector
from engine.tree.models import TreeModel
from engine.tree.structure import Tree
from engine.tree.worked_solution import tree_working, worked_solution
from engine.wording import show_weight
from engine.working.document import check_fits_workbook
from splitlab.output import markup
from splitlab.output.edits import edit_text
from splitlab.output.palette import ACCENT, class_colours
from splitlab.output.tree_picture import interest_of, to_dot, to_svg
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.ui import widgets
from splitlab.ui.components import png_download, tree_viewer
from splitlab.ui.session import session
from splitlab.ui.views.exports import offer, offer_working, sql_target

_MOST_IMPORTANCES = 25
_PNG_LEAVES = 64
_DIRECTIONS = {"down": "Top-down", "right": "Left to right"}


def drawing(analysis: Analysis, model: TreeModel, node: int) -> None:
    colours = class_colours(model.classes_, analysis.dataset.classes)
    tree_viewer(
        model,
        colours,
        "tree-viewer",
        selected=node,
        interest=interest_of(analysis, model),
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


def _as_grown(analysis: Analysis) -> Tree:
    """Before pruning and edits, but within the limit on leaves, and with real rows."""
    model, found = analysis.tree(), analysis.growth(analysis.setup)
    if isinstance(model, CART):
        return model.clone(edits=(), ccp_alpha=0.0).finish(found).tree_
    return found.examples.with_real_counts(model.grown_tree(found))


def growth(analysis: Analysis) -> None:
    model, grown = copy.copy(analysis.tree()), _as_grown(analysis)
    label = (
        "Levels of the tree that the search found" if isinstance(model, CompactTree) else "Levels grown, before pruning"
    )
    levels = range(len(grown.levels))
    depth = widgets.choice(st.select_slider, label, "level", levels, default=1) if len(levels) > 1 else 0
    model.tree_, model.edits = grown.up_to_depth(depth), ()
    leaves = np.flatnonzero(model.tree_.is_leaf)
    right = model.tree_.counts[leaves, model.node_classes()[leaves]].sum()
    sentences = [
        f"{counted(model.n_leaves_, 'leaf', 'leaves')}, which {'gets' if len(leaves) == 1 else 'get'}"
        f" {show_weight(right)} of the {show_weight(grown.weight[0])} training rows right."
    ]
    if model.class_weights_ is not None:
        sentences.append("The classes are weighted, so a leaf may name a class that most of its rows do not have.")
    if isinstance(model, CompactTree):
        sentences.append("The splits were chosen together, so the top levels need not be the best tree of their size.")
    st.caption(" ".join(sentences))
    selected = session().chosen_place("grown node", model.n_nodes_)
    tree_viewer(
        model,
        class_colours(model.classes_, analysis.dataset.classes),
        "growth-viewer",
        selected=selected,
        interest=analysis.interest,
        height=380,
        unfolded=True,
        on_select=lambda node: session().choose("grown node", node),
    )


def importance(model: TreeModel) -> None:
    shares = model.feature_importances_
    order = [j for j in np.argsort(-shares, kind="stable")[:_MOST_IMPORTANCES] if shares[j] > 0]
    impurity = "Gini impurity" if model.importance_impurity is GINI else "entropy"
    rows = "training rows" if model.class_weights_ is None else "training rows, with the classes weighted"
    st.caption(
        f"Each column's share of the {impurity} that the tree removes from its {rows}."
        if order
        else "The tree tests no column."
    )
    if order:
        names = [model.columns_[j].name for j in order]
        st.html(markup.bars(names, shares[order].tolist(), [ACCENT] * len(order), ".1%"))


def exports(analysis: Analysis, model: TreeModel) -> None:
    colours = class_colours(model.classes_, analysis.dataset.classes)
    target: tuple[str, str]
    look: dict[str, Any] = {"interest": interest_of(analysis, model)}
    formats = {
        "rules": ("Rules", "rules.txt", model.to_rules),
        "text": ("J48 text", "tree.txt", model.to_text),
        "nested": ("Nested JSON", "nested.json", model.to_nested_json),
        "python": ("Python", "tree.py", model.to_python),
        "sql": ("SQL", "tree.sql", lambda: model.to_sql(*target)),
        "dot": ("DOT", "tree.dot", lambda: to_dot(model, colours, **look)),
        "svg": ("SVG", "tree.svg", lambda: to_svg(model, colours, **look)),
        "png": ("PNG", "tree.png", lambda: to_svg(model, colours, most_leaves=_PNG_LEAVES, **look)),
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
            target = sql_target()
        if name in ("dot", "svg", "png"):
            way = widgets.keyed_choice(
                widgets.switch, "Direction", "direction", _DIRECTIONS, label_visibility="collapsed"
            )
            look["top_down"] = way == "down"
    _, file_name, make = formats[name]
    if name == "png":
        if model.n_leaves_ > _PNG_LEAVES:
            st.caption(f"The PNG shows the top of the tree. The SVG has all {model.n_leaves_:,} leaves.")
        png_download(make(), file_name)
        return
    if name == "solution":
        _solution(analysis, model, bar)
    is_previewed = name != "svg" and model.n_nodes_ <= (100 if name == "solution" else 5000)
    offer(bar, file_name, make, is_previewed=is_previewed)


def _solution(analysis: Analysis, model: TreeModel, bar: Any) -> None:
    examples, train = analysis.growth(analysis.setup).examples, analysis.dataset.train
    offer_working(
        bar,
        "solution",
        lambda for_workbook: tree_working(Inspector(model, examples), train.X if for_workbook else None, train.weights),
        lambda: check_fits_workbook(*examples.values.shape[::-1]),
    )
