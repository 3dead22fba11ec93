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
from splitlab.views.scores import Figure, score_figures, validation_title
from splitlab.workspace import TreeSetup


def size_figure(model: TreeModel) -> Figure:
    return "Leaves", f"{model.n_leaves_:,}", f"{counted(model.n_nodes_, 'node')}, depth {model.depth_}"


def figures(lab: Lab, slot: Any, *, validated: bool) -> None:
    """Cross-validation takes longest, so the row is drawn first without it."""
    row = [size_figure(lab.tree())]
    if len(lab.dataset.test):
        row += score_figures(lab, *lab.tree_scores(), "Cross-validated")
    row.append(_validation_figure(lab) if validated else (validation_title(lab), "…", ""))
    slot.html(markup.figures(row))


def _validation_figure(lab: Lab) -> Figure:
    setup, measure, folds, has_test_rows = lab.setup, lab.measure, lab.workspace.folds, len(lab.dataset.test) > 0

    def score(of: TreeSetup) -> str:
        return measure.show(lab.quick_score(of) if has_test_rows else measure.of(lab.validate(of, folds)))

    remarks = []
    if setup.tree.edits:
        remarks.append(f"automatic tree {score(replace(setup, tree=replace(setup.tree, edits=())))}")
    if is_hand_tuned(setup):
        remarks.append("may be optimistic")
    title = (
        validation_title(lab) if has_test_rows else f"Cross-validated {measure.name}, {lab.usable_folds(folds)} folds"
    )
    return title, score(setup), "; ".join(remarks)


def pruning(lab: Lab) -> None:
    with widgets.progress("Pruning again and again…") as progress:
        points = lab.pruning_curve(progress)

    def adopt() -> None:
        for point in st.session_state["pruning curve"]["selection"]["points"][:1]:
            confidence = points[point["point_index"]].confidence
            tree = session().workspace.tree
            session().set("tree", replace(tree, prune=confidence is not None, confidence=confidence or tree.confidence))

    folds, tried = lab.pruning_folds()
    used = f"{tried} of {folds}" if tried < folds else folds
    st.caption(
        "Pruning tightens from right to left; the upright line is the present tree. Click a point to adopt it."
        f" Validated on {used} folds of the training rows, without edits."
    )
    widgets.chart(
        charts.pruning(points, lab.tree().n_leaves_, lab.measure),
        key="pruning curve",
        on_select=adopt,
        selection_mode="points",
    )
