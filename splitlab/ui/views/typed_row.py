"""A form for one row, beside what the model makes of it."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.encoding import Column, to_moment
from engine.estimator import Classifier
from engine.wording import literal
from splitlab.reading.typed_values import parse_cell, show_point
from splitlab.results.analysis import Analysis
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views.explanation import explain

_MOST_FIELDS = 30
_LABEL_LETTERS = 26


def explain_typed_row(
    analysis: Analysis, model: Classifier, key: str, left: DeltaGenerator, right: DeltaGenerator
) -> None:
    typed = _TypedRow(analysis, model)
    with right, widgets.errors_in_place():
        explain(analysis, model, typed.frame(), key)
    with left:
        typed.form()


class _TypedRow:
    """It starts as the first test row, if the table has the model's columns. An empty field is a missing value."""

    def __init__(self, analysis: Analysis, model: Classifier) -> None:
        self.columns, dataset = model.columns_, analysis.dataset
        example = (dataset.test if len(dataset.test) else dataset.train).X.iloc[:1]
        try:
            texts = {c.name: show_point(c, v) for c, v in zip(self.columns, model.encode(example)[:, 0], strict=True)}
        except ValueError:
            texts = {column.name: "" for column in self.columns}
        self.texts = texts | _typed(self.columns)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame([{column.name: _value(column, self.texts[column.name].strip()) for column in self.columns}])

    def form(self) -> None:
        if len(self.columns) > _MOST_FIELDS:
            names = list(self.texts)
            name = widgets.choice(st.selectbox, f"Change one of the {len(names):,} columns", "row column", names)
            self._field(self.columns[names.index(name)])
            return
        with st.container(key="typed-row"):
            for column in self.columns:
                self._field(column)

    def _field(self, column: Column) -> None:
        def keep(text: str | None) -> None:
            # Read now: several fields can change before the form is drawn again.
            session().choose("row", _typed(self.columns) | {column.name: text or ""})

        label, key, text = literal(column.name), f"row.{column.name}", self.texts[column.name]
        if len(column.name) > _LABEL_LETTERS:  # Let it break after an underscore, and not within a word.
            label = label.replace("_", "_\N{ZERO WIDTH SPACE}")
        if column.kind == "category":
            text = show_point(column, column.read(text)) or text
            known = [column.categories[code] for code in column.display_order]
            # The field's own clear button cannot be reached from the keyboard, so an empty option stands for it.
            options = list(dict.fromkeys([*known, text, ""]))
            widgets.controlled(
                st.selectbox,
                label,
                key,
                text or None,
                keep,
                options=options,
                format_func=lambda option: option or "(missing)",
                index=None,
                placeholder="missing",
                accept_new_options=True,
            )
        else:
            widgets.controlled(st.text_input, label, key, text, keep, placeholder="missing")


def _typed(columns: Sequence[Column]) -> dict[str, str]:
    saved = session().chosen("row")
    return {c.name: str(saved[c.name]) for c in columns if c.name in saved} if isinstance(saved, dict) else {}


def _value(column: Column, text: str) -> object:
    if not text or column.kind == "category":
        return text or None
    number = parse_cell(column, text)
    return to_moment(number) if column.kind == "date" and number == number else number
