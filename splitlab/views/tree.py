"""The tree studio: its controls, its figures and the tabs below the drawing."""

import copy
from typing import Any

import numpy as np
import streamlit as st
from msgspec.structs import replace

from engine import C45, ID3
from engine.tree.inspection import Inspector
from engine.tree.models import TreeModel
from engine.tree.worked import worked_solution
from engine.wording import show_weight
from splitlab import markup, widgets
from splitlab.charts import models as charts
from splitlab.components import tree_viewer
from splitlab.lab import Lab
from splitlab.palette import ACCENT, class_colours
from splitlab.problems import counted
from splitlab.session import session
from splitlab.setups import CRITERION_NAMES, is_hand_tuned
from splitlab.summaries import edit_text
from splitlab.tree_picture import to_dot, to_svg
from splitlab.views.scores import accuracy_figures

_PREVIEW_CHARACTERS = 4000
_MOST_IMPORTANCES = 25


def controls(lab: Lab) -> None:
    tree = lab.workspace.tree
    widgets.setting(
        widgets.switch, "Algorithm", "tree.algorithm", options=["C4.5", "ID3"], label_visibility="collapsed"
    )
    if tree.algorithm == "ID3":
        widgets.setting(
            widgets.switch,
            "Criterion",
            "tree.criterion",
            options=list(CRITERION_NAMES),
            format_func=CRITERION_NAMES.get,
            label_visibility="collapsed",
        )
    if lab.dataset.numeric:
        otherwise = (
            "C4.5 finds its own thresholds" if tree.algorithm == "C4.5" else "each distinct number gets a branch"
        )
        path = "tree.c45_on_cuts" if tree.algorithm == "C4.5" else "tree.id3_on_cuts"
        widgets.setting(
            st.toggle, "On the tuned cuts", path, help=f"Branch on the bins from the Cuts page. Otherwise {otherwise}."
        )
    with st.popover("Settings"):
        if tree.algorithm == "C4.5":
            widgets.setting(st.toggle, "Prune", "tree.prune")
            widgets.setting(
                st.number_input,
                "Pruning confidence (lower prunes harder)",
                "tree.confidence",
                min_value=1e-6,
                max_value=0.5,
                step=0.05,
                format="%g",
                disabled=not tree.prune,
            )
            widgets.setting(st.toggle, "Subtree raising", "tree.subtree_raising", disabled=not tree.prune)
            widgets.setting(st.number_input, "Fewest rows per leaf", "tree.min_leaf", min_value=1, max_value=10**6)
        else:
            widgets.setting(st.toggle, "Merge branches that all give one class", "tree.merge")
            widgets.setting(
                st.number_input,
                "Gain that a split must exceed",
                "tree.min_gain",
                min_value=0.0,
                max_value=10.0,
                step=0.01,
                format="%g",
            )
        widgets.setting(
            st.number_input,
            "Greatest depth",
            "tree.max_depth",
            min_value=0,
            max_value=10_000,
            value=None,
            placeholder="no limit",
        )


def size_figure(model: TreeModel) -> tuple[str, str, str]:
    return "Leaves", f"{model.n_leaves_:,}", f"{counted(model.n_nodes_, 'node')}, depth {model.depth_}"


def figures(lab: Lab, slot: Any, *, validated: bool) -> None:
    """Cross-validation takes longest, so the row is drawn first without it."""
    setup, row = lab.setup, [size_figure(lab.tree())]
    caveat = "may be optimistic" * is_hand_tuned(setup)
    if len(lab.dataset.test):
        row += accuracy_figures(lab, *lab.tree_scores(), "")
    if not validated:
        row.append(("Validation score", "…", ""))
    else:
        automatic = replace(setup, tree=replace(setup.tree, edits=()))
        beside = f"automatic tree {lab.quick_score(automatic):.1%}; " if setup.tree.edits else ""
        if len(lab.dataset.test):
            row.append(("Validation score", f"{lab.quick_score(setup):.1%}", beside + caveat))
        else:
            folds = lab.workspace.folds
            beside = f"automatic tree {lab.validate(automatic, folds).accuracy:.1%}; " if setup.tree.edits else ""
            row.append(
                (
                    f"Cross-validated accuracy, {lab.usable_folds(folds)} folds",
                    f"{lab.tree_scores()[0].accuracy:.1%}",
                    beside + caveat,
                )
            )
    slot.html(markup.figures(row))


def drawing(lab: Lab, model: TreeModel, node: int) -> None:
    colours = class_colours(model.classes_, lab.dataset.classes)
    tree_viewer(
        model,
        colours,
        "tree-viewer",
        selected=node,
        on_select=lambda picked: session().set("view.node", model.path_to(picked)),
    )
    st.html(markup.legend(model.classes_, colours))


def edits(model: TreeModel, *, removable: bool) -> None:
    for index, edit in enumerate(model.edits):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.remark(edit_text(model, edit))
            if removable:
                others = tuple(other for other in model.edits if other != edit)
                st.button(
                    "Remove", key=f"edit.{index}", type="tertiary", on_click=session().set, args=("tree.edits", others)
                )


def growth(lab: Lab) -> None:
    """The tree as it grew, before pruning and edits."""
    model, grown = copy.copy(lab.tree()), lab.growth(lab.setup).tree
    levels = range(len(grown.levels))
    depth = (
        widgets.choice(st.select_slider, "Levels grown, before pruning", "level", levels, default=1)
        if len(levels) > 1
        else 0
    )
    model.tree_, model.edits = grown.up_to_depth(depth), ()
    right = model.tree_.counts[model.tree_.is_leaf].max(axis=1).sum()
    st.caption(
        f"{counted(model.n_leaves_, 'leaf', 'leaves')}, which get {show_weight(right)} of the"
        f" {show_weight(grown.weight[0])} training rows right."
    )
    picked = session().chosen("grown node")
    selected = picked if picked in range(model.n_nodes_) else None
    tree_viewer(
        model,
        class_colours(model.classes_, lab.dataset.classes),
        "growth-viewer",
        selected=selected,
        height=380,
        unfolded=True,
        on_select=lambda node: session().choose("grown node", node),
    )


def pruning(lab: Lab) -> None:
    with widgets.progress("Pruning again and again…") as progress:
        points = lab.pruning_curve(progress)

    def adopt() -> None:
        for point in st.session_state["pruning curve"]["selection"]["points"][:1]:
            confidence = points[point["point_index"]].confidence
            tree = session().workspace.tree
            session().set("tree", replace(tree, prune=confidence is not None, confidence=confidence or tree.confidence))

    folds, tried = lab.pruning_folds()
    st.caption(
        "Pruning tightens from right to left; the upright line is the present tree. Click a point to adopt it."
        f" Validated on {f'{tried} of ' * (tried < folds)}{folds} folds of the training rows, without edits."
    )
    widgets.chart(
        charts.pruning(points, lab.tree().n_leaves_), key="pruning curve", on_select=adopt, selection_mode="points"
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


def exports(lab: Lab, model: C45 | ID3) -> None:
    colours = class_colours(model.classes_, lab.dataset.classes)
    table_name = "data"
    formats = {
        "Rules": ("rules.txt", model.to_rules),
        "J48 text": ("tree.txt", model.to_text),
        "Nested JSON": ("nested.json", model.to_nested_json),
        "Python": ("tree.py", model.to_python),
        "SQL": ("tree.sql", lambda: model.to_sql(table_name)),
        "DOT": ("tree.dot", lambda: to_dot(model, colours)),
        "SVG": ("tree.svg", lambda: to_svg(model, colours)),
    }
    if model.history_ is not None:
        formats["Worked solution"] = (
            "solution.md",
            lambda: worked_solution(Inspector(model, lab.growth(lab.setup).examples)),
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.choice(widgets.switch, "Format", "export", list(formats), label_visibility="collapsed")
        if name == "SQL":
            table_name = st.text_input("Table name", table_name, width=140, key="table name", persist_state="session")
        file_name, make = formats[name]
        widgets.download(f"Download {file_name}", file_name, make)
    if name != "SVG" and model.n_nodes_ <= (100 if name == "Worked solution" else 5000):
        text = make()
        st.code(text[:_PREVIEW_CHARACTERS] + "\n…" * (len(text) > _PREVIEW_CHARACTERS), language=None, height=320)
