"""The Predict page's two ways in: one typed row, or a file."""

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
from splitlab.workspace import KnnSetup, digest_of


def chosen_model(lab: Lab) -> tuple[Classifier, object]:
    """(the model, what identifies it)"""
    source, loaded = lab.workspace.model_file, lab.loaded_model()
    with st.container(horizontal=True, vertical_alignment="center"):
        name = widgets.choice(
            widgets.switch,
            "Model",
            "model",
            ["Tree", "Neighbours", *["Model file"] * (loaded is not None)],
            label_visibility="collapsed",
        )
        model_opener()
        if name == "Model file" and loaded and source:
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
        probabilities = st.toggle("Add probabilities", key="probabilities", persist_state="session")
        with st.popover("Reading options"):
            options = ReadOptions(
                encoding=st.text_input("Encoding", placeholder="detect") or None,
                decimal=st.selectbox("Decimal mark", [".", ","], index=None, placeholder="detect"),
                day_first=st.selectbox(
                    "Dates",
                    [True, False],
                    index=None,
                    format_func=lambda first: "Day first" if first else "Month first",
                    placeholder="as in training",
                ),
                sheet=st.text_input("Sheet", placeholder="the first table") or None,
                missing=lab.workspace.data.source.options.missing,
            )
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
