"""A form for one row."""

import pandas as pd
import streamlit as st

from engine.encoding import Column, to_moment
from engine.estimator import Classifier
from engine.wording import literal, show_value
from splitlab import widgets
from splitlab.binning import parse_point
from splitlab.lab import Lab
from splitlab.problems import Problem, quoted
from splitlab.session import session

_MOST_FIELDS = 30


def typed_row(lab: Lab, model: Classifier) -> pd.DataFrame:
    """It starts as the first test row, if the table has the model's columns. An empty field is a missing value."""
    columns, dataset = model.columns_, lab.dataset
    example = (dataset.test if len(dataset.test) else dataset.train).X.iloc[:1]
    try:
        texts = {
            c.name: "" if v != v else show_value(c, v)
            for c, v in zip(columns, model.encode(example)[:, 0], strict=True)
        }
    except ValueError:
        texts = {column.name: "" for column in columns}
    saved = session().chosen("row")
    typed = {name: str(text) for name, text in saved.items() if name in texts} if isinstance(saved, dict) else {}
    texts |= typed

    def field(column: Column) -> None:
        def keep(text: str | None) -> None:
            session().choose("row", typed | {column.name: text or ""})

        label, key, text = literal(column.name), f"row.{column.name}", texts[column.name]
        if column.kind == "category":
            options = [*column.categories, *[text] * (text not in ("", *column.categories))]
            widgets.controlled(
                st.selectbox,
                label,
                key,
                text or None,
                keep,
                options=options,
                index=None,
                placeholder="missing",
                accept_new_options=True,
            )
        else:
            widgets.controlled(st.text_input, label, key, text, keep, placeholder="missing")

    if len(columns) > _MOST_FIELDS:
        name = widgets.choice(st.selectbox, f"Change one of the {len(columns):,} columns", "row column", list(texts))
        field(columns[list(texts).index(name)])
    else:
        with st.container(key="typed-row"):
            for column in columns:
                field(column)
    return pd.DataFrame([{column.name: _value(column, texts[column.name].strip()) for column in columns}])


def _value(column: Column, text: str) -> object:
    if not text or column.kind == "category":
        return text or None
    try:
        number = parse_point(column, text)
    except Problem as problem:
        raise Problem(f"{quoted(column.name)}: {problem}") from None
    return to_moment(number) if column.kind == "date" else number
