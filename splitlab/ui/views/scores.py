"""Scores, and the way from a confusion matrix to its rows and their explanations."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from engine.estimator import Classifier
from engine.evaluation.metrics import Scores
from splitlab.datasets.dataset import Rows
from splitlab.problems import counted
from splitlab.results.analysis import Analysis
from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.components import confusion_matrix
from splitlab.ui.session import session
from splitlab.ui.views.explanation import explain


def validation_title(analysis: Analysis) -> str:
    return "Validation cost" if analysis.measure.costs else "Validation score"


def repeats_advice(analysis: Analysis, rows: Rows) -> None:
    if not (share := Profile(analysis).telling_repeats(rows)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{share:.0%} of the test rows repeat a training row, which can flatter the test score.")
        st.button("Keep identical rows together", on_click=session().set, args=("data.split.method", "grouped"))


def cautions(analysis: Analysis) -> None:
    for text in Profile(analysis).cautions():
        widgets.say(text, st.warning)


def chosen_cell(name: str, n_classes: int) -> list[int] | None:
    """[actual, predicted]. A link may hold anything."""
    cell = session().chosen(name)
    fits = (
        isinstance(cell, list | tuple) and len(cell) == 2 and all(type(i) is int and 0 <= i < n_classes for i in cell)
    )
    return list(cell) if fits else None


def confusion(
    analysis: Analysis, scores: Scores, rows: Rows, name: str, model: Callable[[], Classifier], *, trained_on_rows: bool
) -> None:
    """`model` explains a row. With `trained_on_rows`, it has seen the rows, unlike the models that were scored."""
    n = len(scores.classes)
    cell = chosen_cell(name, n)
    left, right = st.columns(2) if n <= 12 else (st.container(), st.container())
    with left:
        confusion_matrix(
            scores.classes,
            scores.confusion,
            f"matrix-{name}",
            cell,
            lambda picked: session().choose(name, tuple(picked)),
        )
    if cell is None or not len(found := scores.cell(*cell)):
        right.caption("Click a cell to see its rows.")
        return
    with right:
        widgets.remark(
            f"{counted(len(found), 'row')} of {scores.classes[cell[0]]} predicted as {scores.classes[cell[1]]}. Pick"
            " one to see why."
        )
        picked = widgets.rows(rows.take(found).table(), f"{name}.{cell}", height=200)
    row: pd.DataFrame = rows.X.iloc[[found[picked]]]
    st.markdown(f"**Why line {row.index[0]} gets its class**")
    if trained_on_rows:
        st.caption(
            "This is the model fitted on all the training rows. The one that was scored had not seen this row, and"
            " may have differed."
        )
    explain(analysis, model(), row, name, is_training_row=trained_on_rows)
