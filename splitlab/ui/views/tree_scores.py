"""The tree studio's figures, and its pruning curve."""

from typing import Any

import streamlit as st
from msgspec.structs import replace

from engine.tree.models import TreeModel
from splitlab.output import markup
from splitlab.output.headline import Figure, costs_text, finds_none, score_figures
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import is_hand_tuned
from splitlab.state.workspace import TreeSetup
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.session import session
from splitlab.ui.views.scores import validation_title


def size_figure(model: TreeModel) -> Figure:
    return "Leaves", f"{model.n_leaves_:,}", f"{counted(model.n_nodes_, 'node')}, depth {model.depth_}"


def figures(analysis: Analysis, slot: Any, *, validated: bool) -> None:
    """Cross-validation takes longest, so the row is drawn first without it."""
    row, has_test_rows = [size_figure(analysis.tree())], len(analysis.dataset.test) > 0
    if has_test_rows:
        scores, rows = analysis.tree_scores()
        row += score_figures(analysis, scores, rows, "")
        if not finds_none(analysis, scores):
            title, value = validation_title(analysis), _validated(analysis, analysis.setup) if validated else "…"
            row.append((title, value, "; ".join(_caveats(analysis)) if validated else ""))
    elif validated:
        (name, value, remark), *others = score_figures(analysis, *analysis.tree_scores(), "Cross-validated")
        folds = analysis.usable_folds(analysis.workspace.folds)
        caveats = [] if analysis.has_validation_rows else _caveats(analysis)
        row += [(f"{name}, {folds} folds", value, "; ".join([remark, *caveats])), *others]
        if analysis.has_validation_rows:
            row.insert(
                1, (validation_title(analysis), _validated(analysis, analysis.setup), "; ".join(_caveats(analysis)))
            )
    else:
        row.append((validation_title(analysis), "…", ""))
    if analysis.measure.costs:
        # One click on this page can set costs, so it says what they are.
        title, value, remark = row[1]
        row[1] = f"{title} ({costs_text(analysis)})", value, remark
    slot.html(markup.figures(row))


def _validated(analysis: Analysis, setup: TreeSetup) -> str:
    return analysis.measure.show(analysis.measure.of(analysis.tree_validation(setup)))


def _caveats(analysis: Analysis) -> list[str]:
    setup, remarks = analysis.setup, []
    if setup.tree.edits:
        remarks.append(f"automatic tree {_validated(analysis, replace(setup, tree=replace(setup.tree, edits=())))}")
    is_optimistic = is_hand_tuned(setup) or analysis.tree().validation_pruning is not None
    return [*remarks, "may be optimistic"] if is_optimistic else remarks


def pruning(analysis: Analysis) -> None:
    with widgets.progress("Pruning again and again…") as progress:
        points = analysis.pruning_curve(progress)

    def adopt() -> None:
        for point in st.session_state["pruning curve"]["selection"]["points"][:1]:
            confidence = points[point["point_index"]].confidence
            tree = session().workspace.tree
            session().set("tree", replace(tree, prune=confidence is not None, confidence=confidence or tree.confidence))

    folds, tried = analysis.pruning_folds()
    used = counted(folds, "fold" if analysis.dataset.times is None else "period")
    used = f"{tried} of {used}" if tried < folds else used
    used = "the validation rows" if analysis.has_validation_rows else f"{used} of the training rows"
    automatic = analysis.tree(replace(analysis.setup, tree=replace(analysis.setup.tree, edits=())))
    st.caption(
        "Pruning tightens from right to left; the upright line is the present setting. Click a point to adopt it."
        f" Validated on {used}. The curve and the line leave out your edits."
    )
    widgets.chart(
        charts.pruning(points, automatic.n_leaves_, analysis.measure),
        key="pruning curve",
        on_select=adopt,
        selection_mode="points",
    )
