"""The tree studio's figures, and its pruning curve."""

from typing import Any

import streamlit as st
from msgspec.structs import replace

from engine.tree.models import TreeModel
from splitlab import markup, widgets
from splitlab.charts import models as charts
from splitlab.lab import Lab
from splitlab.problems import counted
from splitlab.session import session
from splitlab.setups import is_hand_tuned
from splitlab.views.scores import accuracy_figures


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
