"""The Predict page's choice of model, and its one typed row."""

import streamlit as st

from engine.estimator import Classifier
from splitlab.results.analysis import Analysis
from splitlab.results.model_kinds.registry import describe, kind_of, kind_of_model, setups_in_use
from splitlab.state.workspace import MODEL_FILE
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views.typed_row import explain_typed_row


def chosen_model(analysis: Analysis) -> tuple[Classifier, object]:
    """(the model, what identifies it)"""
    source, loaded = analysis.workspace.model_file, analysis.loaded_model()
    setups = setups_in_use(analysis.workspace)
    labels = {key: kind_of(setup).title for key, setup in setups.items()}
    if loaded is not None:
        labels[MODEL_FILE] = "Model file"
    with st.container(horizontal=True, vertical_alignment="center"):
        key = widgets.keyed_choice(widgets.switch, "Model", "model", labels, label_visibility="collapsed")
        model_opener()
        if key == MODEL_FILE and loaded and source:
            widgets.remark(f"{source.name}: {kind_of_model(loaded).name} for {loaded.target_ or 'its classes'}")
            return loaded, source
        widgets.remark(describe(setups[key]))
    return analysis.fitted(setups[key]), (analysis.workspace.data, setups[key], analysis.threshold, analysis.measure)


def model_opener() -> None:
    with st.popover("Open a model", key=f"opener.{session().resets}"):
        widgets.uploader("A model's JSON", "model", session().open_model)


def one_row(analysis: Analysis, model: Classifier) -> None:
    explain_typed_row(analysis, model, "typed", *st.columns([1, 2], gap="medium"))
