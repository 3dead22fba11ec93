"""The Predict page's two ways in: one typed row, or a file."""

from typing import Literal

import streamlit as st

from engine.estimator import Classifier
from splitlab.reading import ReadOptions
from splitlab.results.analysis import Analysis
from splitlab.results.cache import remember
from splitlab.results.model_kinds import algorithm_name, describe
from splitlab.results.prediction import predict_file
from splitlab.state.workspace import MODEL_FILE, KnnSetup, digest_of
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views.typed_row import explain_typed_row

_MARKS: dict[str, Literal[".", ","] | None] = {"Automatic": None, "Point": ".", "Comma": ","}
_DAY_FIRST = {"As in training": None, "Day first": True, "Month first": False}


def chosen_model(analysis: Analysis) -> tuple[Classifier, object]:
    """(the model, what identifies it)"""
    source, loaded = analysis.workspace.model_file, analysis.loaded_model()
    with st.container(horizontal=True, vertical_alignment="center"):
        name = widgets.choice(
            widgets.switch,
            "Model",
            "model",
            ["Tree", "Neighbours", *([] if loaded is None else [MODEL_FILE])],
            label_visibility="collapsed",
        )
        model_opener()
        if name == MODEL_FILE and loaded and source:
            widgets.remark(f"{source.name}: {algorithm_name(loaded)} for {loaded.target_ or 'its classes'}")
            return loaded, source
        setup = analysis.setup if name == "Tree" else KnnSetup(analysis.workspace.knn)
        widgets.remark(describe(setup))
    return analysis.tree() if name == "Tree" else analysis.knn(), (analysis.workspace.data, setup, analysis.threshold)


def model_opener() -> None:
    with st.popover("Open a model", key=f"opener.{session().resets}"):
        widgets.uploader("A model's JSON", "model", session().open_model)


def one_row(analysis: Analysis, model: Classifier) -> None:
    explain_typed_row(analysis, model, "typed", *st.columns([1, 2], gap="medium"))


def from_file(analysis: Analysis, model: Classifier, identity: object) -> None:
    state = session()
    widgets.uploader(
        "Rows to predict. Columns are matched by name; extra ones are kept.",
        "rows",
        lambda *file: setattr(state, "rows_to_predict", file),
    )
    if state.rows_to_predict is None:
        return
    name, data = state.rows_to_predict
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(name)
        probabilities = widgets.entry(st.toggle, "Add probabilities", "probabilities", False)
        with st.popover("Reading options"):
            options = _reading_options(analysis)
    with widgets.progress("Predicting…") as progress:
        key = "predictions", identity, digest_of(data), options, probabilities
        result = remember(
            key,
            lambda: predict_file(model, data, options, analysis.limits, probabilities=probabilities, progress=progress),
        )
    for note in result.notes[:20]:
        widgets.say(note.text, st.warning)
    with st.container(horizontal=True, gap="xsmall"):
        widgets.table_downloads("Predictions", "predictions", lambda: result.table, len(result.table))
    given, added = result.table.columns[: -result.n_added], result.table.columns[-result.n_added :]
    widgets.rows(result.table[[*added, *given]], height=360)


def _reading_options(analysis: Analysis) -> ReadOptions:
    return ReadOptions(
        encoding=widgets.entry(st.text_input, "Encoding", "rows encoding", "", placeholder="detect") or None,
        decimal=_MARKS[widgets.choice(st.selectbox, "Decimal mark", "rows decimal", list(_MARKS))],
        day_first=_DAY_FIRST[widgets.choice(st.selectbox, "Dates", "rows dates", list(_DAY_FIRST))],
        sheet=widgets.entry(st.text_input, "Sheet", "rows sheet", "", placeholder="the first table") or None,
        missing=analysis.workspace.data.source.options.missing,
    )
