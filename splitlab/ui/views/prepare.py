"""The Data page's preparation steps."""

from typing import get_args

import pandas as pd
import streamlit as st

from engine.encoding import encode_column
from engine.inputs import kind_of
from engine.ordering import natural_key
from splitlab.reading.typed_values import show_point
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import Comparison, DropRepeats, Filter, Merge, Rename, SetCells, Step
from splitlab.ui import widgets
from splitlab.ui.actions import with_step, without_step
from splitlab.ui.session import session

_EDITABLE_CELLS = 10_000
_LISTED_VALUES = 1000


def steps(analysis: Analysis) -> None:
    forms = {
        "repeats": ("Drop repeats", _drop_repeats),
        "filter": ("Filter", _filter),
        "rename": ("Rename", _rename),
        "merge": ("Merge", _merge),
        "cells": ("Edit cells", _edit_cells),
    }
    kind = widgets.keyed_choice(widgets.switch, "Add a step", "step", {key: label for key, (label, _) in forms.items()})
    _, form = forms[kind]
    form(analysis)
    # Below the form, so that each new step does not push the grid and its errors apart.
    made = analysis.workspace.data.steps
    for index, report in enumerate(analysis.prepared.reports):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.say(f"Step {index + 1}: {report}.")
            st.button(
                "Undo this step",
                key=f"step.{index}.{hash(made)}",
                on_click=session().update,
                args=(lambda w, i=index: without_step(w, i) if w.data.steps == made else w,),
            )


def _button(analysis: Analysis, label: str, step: Step, *, ready: bool = True) -> None:
    st.button(label, disabled=not ready, on_click=session().update, args=(lambda _: with_step(analysis, step),))


def _values(analysis: Analysis, name: str) -> list[str]:
    return sorted(
        analysis.prepared.frame[name].value_counts().index[:_LISTED_VALUES], key=lambda value: natural_key(str(value))
    )


def _drop_repeats(analysis: Analysis) -> None:
    st.caption("Keeps the first of rows that are equal in every column, identifiers aside.")
    _button(analysis, "Drop repeated rows", DropRepeats())


def _filter(analysis: Analysis) -> None:
    frame = analysis.prepared.frame
    first, second, third = st.columns(3)
    name = first.selectbox("Keep rows where", list(frame))
    is_text = kind_of(frame[name]) == "category"
    comparison = second.selectbox(
        "Comparison", [c for c in get_args(Comparison) if not (is_text and c.startswith("is at"))]
    )
    values: list[str] = []
    if comparison != "is not missing" and not comparison.startswith("is at"):
        values = third.multiselect("Values", _values(analysis, name) if is_text else [], accept_new_options=True)
    elif comparison != "is not missing":
        values = (
            [text]
            if (
                text := third.text_input(
                    "Value", placeholder="2024-12-31" if kind_of(frame[name]) == "date" else "a number"
                ).strip()
            )
            else []
        )
    st.caption("A filter only chooses rows to learn from. It never applies when predicting.")
    _button(
        analysis,
        "Filter rows",
        Filter(name, comparison, tuple(values)),
        ready=bool(values) or comparison == "is not missing",
    )


def _rename(analysis: Analysis) -> None:
    first, second = st.columns(2)
    name = first.selectbox("Column", list(analysis.prepared.frame))
    new = second.text_input("New name").strip()
    st.caption("Models remember the old name, so the raw file still predicts.")
    _button(analysis, "Rename column", Rename(name, new), ready=bool(new))


def _merge(analysis: Analysis) -> None:
    names = [name for name, column in analysis.prepared.frame.items() if kind_of(column) == "category"]
    if not names:
        st.caption("No column has categories. Make one a category under Columns first.")
        return
    first, second, third = st.columns(3)
    name = first.selectbox("Column", names)
    values = second.multiselect("Categories", _values(analysis, name))
    into = third.text_input("Merged name").strip()
    st.caption("Models remember the merge, so the raw file still predicts.")
    _button(analysis, "Merge categories", Merge(name, tuple(values), into), ready=bool(values and into))


def _edit_cells(analysis: Analysis) -> None:
    frame = analysis.prepared.frame
    if frame.size > _EDITABLE_CELLS:
        st.caption(
            f"Cells can be edited in tables of up to {_EDITABLE_CELLS:,} cells. Edit a larger one in a spreadsheet."
        )
        return
    # As text, since the grid's own number field would drop a decimal comma.
    columns = map(analysis.prepared.column, frame)
    texts = {c.name: [show_point(c, value) for value in encode_column(c, frame[c.name])] for c in columns}
    frame = pd.DataFrame(texts, frame.index)
    key = f"cells.{hash(analysis.workspace.data)}.{session().resets}"

    def keep() -> None:
        edited = st.session_state[key]["edited_rows"]
        changes = [
            (int(frame.index[int(row)]), name, value) for row, cells in edited.items() for name, value in cells.items()
        ]
        session().resets += 1
        session().update(lambda _: with_step(analysis, SetCells(tuple(changes))))

    st.caption("Double-click a cell. Each change becomes a step.")
    st.data_editor(frame, key=key, on_change=keep, height=300, disabled=["_index"])
