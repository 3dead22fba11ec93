"""The tree studio's figures, and its pruning curve."""

from typing import Any

import streamlit as st
from msgspec.structs import replace

from engine.tree.models import TreeModel
from splitlab.output import markup
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import is_hand_tuned
from splitlab.state.workspace import TreeSetup
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.session import session
from splitlab.ui.views.scores import Figure, score_figures, validation_title


def size_figure(model: TreeModel) -> Figure:
    return "Leaves", f"{model.n_leaves_:,}", f"{counted(model.n_nodes_, 'node')}, depth {model.depth_}"


def figures(analysis: Analysis, slot: Any, *, validated: bool) -> None:
    """Cross-validation takes longest, so the row is drawn first without it."""
    row = [size_figure(analysis.tree())]
    if len(analysis.dataset.test):
        row += score_figures(analysis, *analysis.tree_scores(), "Cross-validated")
    row.append(_validation_figure(analysis) if validated else (validation_title(analysis), "…", ""))
    slot.html(markup.figures(row))


def _validation_figure(analysis: Analysis) -> Figure:
    setup, measure, folds, has_test_rows = (
        analysis.setup,
        analysis.measure,
        analysis.workspace.folds,
        len(analysis.dataset.test) > 0,
    )

    def score(of: TreeSetup) -> str:
        return measure.show(analysis.quick_score(of) if has_test_rows else measure.of(analysis.validate(of, folds)))

    remarks = []
    if setup.tree.edits:
        remarks.append(f"automatic tree {score(replace(setup, tree=replace(setup.tree, edits=())))}")
    if is_hand_tuned(setup):
        remarks.append("may be optimistic")
    title = (
        validation_title(analysis)
        if has_test_rows
        else f"Cross-validated {measure.name}, {analysis.usable_folds(folds)} folds"
    )
    return title, score(setup), "; ".join(remarks)


def pruning(analysis: Analysis) -> None:
    with widgets.progress("Pruning again and again…") as progress:
        points = analysis.pruning_curve(progress)

    def adopt() -> None:
        for point in st.session_state["pruning curve"]["selection"]["points"][:1]:
            confidence = points[point["point_index"]].confidence
            tree = session().workspace.tree
            session().set("tree", replace(tree, prune=confidence is not None, confidence=confidence or tree.confidence))

    folds, tried = analysis.pruning_folds()
    used = f"{tried} of {folds}" if tried < folds else folds
    st.caption(
        "Pruning tightens from right to left; the upright line is the present tree. Click a point to adopt it."
        f" Validated on {used} folds of the training rows, without edits."
    )
    widgets.chart(
        charts.pruning(points, analysis.tree().n_leaves_, analysis.measure),
        key="pruning curve",
        on_select=adopt,
        selection_mode="points",
    )
