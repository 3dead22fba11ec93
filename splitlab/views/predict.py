"""The Predict page's two ways in: one typed row, or a file."""

from typing import Literal

import streamlit as st

from engine.estimator import Classifier
from splitlab import widgets
from splitlab.cache import remember
from splitlab.lab import Lab
from splitlab.prediction import predict_file
from splitlab.reading import ReadOptions
from splitlab.session import session
from splitlab.setups import algorithm_name, describe
from splitlab.views.typed_row import explain_typed_row
from splitlab.workspace import MODEL_FILE, KnnSetup, digest_of

_MARKS: dict[str, Literal[".", ","] | None] = {"Automatic": None, "Point": ".", "Comma": ","}
_DAY_FIRST = {"As in training": None, "Day first": True, "Month first": False}


def chosen_model(lab: Lab) -> tuple[Classifier, object]:
    """(the model, what identifies it)"""
    source, loaded = lab.workspace.model_file, lab.loaded_model()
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
        setup = lab.setup if name == "Tree" else KnnSetup(lab.workspace.knn)
        widgets.remark(describe(setup))
    return lab.tree() if name == "Tree" else lab.knn(), (lab.workspace.data, setup, lab.threshold)


def model_opener() -> None:
    with st.popover("Open a model", key=f"opener.{session().resets}"):
        widgets.uploader("A model's JSON", "model", session().open_model)


def one_row(lab: Lab, model: Classifier) -> None:
    explain_typed_row(lab, model, "typed", *st.columns([1, 2], gap="medium"))


def from_file(lab: Lab, model: Classifier, identity: object) -> None:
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
            options = _reading_options(lab)
    with widgets.progress("Predicting…") as progress:
        key = "predictions", identity, digest_of(data), options, probabilities
        result = remember(
            key, lambda: predict_file(model, data, options, lab.limits, probabilities=probabilities, progress=progress)
        )
    for note in result.notes[:20]:
        widgets.say(note.text, st.warning)
    with st.container(horizontal=True, gap="xsmall"):
        widgets.table_downloads("Predictions", "predictions", lambda: result.table, len(result.table))
    given, added = result.table.columns[: -result.n_added], result.table.columns[-result.n_added :]
    widgets.rows(result.table[[*added, *given]], height=360)


def _reading_options(lab: Lab) -> ReadOptions:
    return ReadOptions(
        encoding=widgets.entry(st.text_input, "Encoding", "rows encoding", "", placeholder="detect") or None,
        decimal=_MARKS[widgets.choice(st.selectbox, "Decimal mark", "rows decimal", list(_MARKS))],
        day_first=_DAY_FIRST[widgets.choice(st.selectbox, "Dates", "rows dates", list(_DAY_FIRST))],
        sheet=widgets.entry(st.text_input, "Sheet", "rows sheet", "", placeholder="the first table") or None,
        missing=lab.workspace.data.source.options.missing,
    )
