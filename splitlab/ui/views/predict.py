"""The Predict page's two ways in: one typed row, or a file."""

from typing import Literal

import streamlit as st

from engine.estimator import Classifier
from splitlab.reading import ReadOptions
from splitlab.results.analysis import Analysis
from splitlab.results.cache import is_heavy_file, remember
from splitlab.results.model_kinds.registry import describe, kind_of, kind_of_model, setups_in_use
from splitlab.results.prediction import predict_file
from splitlab.state.workspace import MODEL_FILE, digest_of
from splitlab.ui import widgets
from splitlab.ui.session import session
from splitlab.ui.views.typed_row import explain_typed_row

_MARKS: dict[str, Literal[".", ","]] = {"point": ".", "comma": ","}
_MARK_LABELS = {"detect": "Automatic", "point": "Point", "comma": "Comma"}
_DAY_FIRST = {"day": True, "month": False}
_DATE_LABELS = {"model": "As in training", "day": "Day first", "month": "Month first"}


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
    return analysis.fitted(setups[key]), (analysis.workspace.data, setups[key], analysis.threshold)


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
            lambda: is_heavy_file(data) or analysis.is_heavy(),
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
        decimal=_MARKS.get(widgets.keyed_choice(st.selectbox, "Decimal mark", "rows decimal", _MARK_LABELS)),
        day_first=_DAY_FIRST.get(widgets.keyed_choice(st.selectbox, "Dates", "rows dates", _DATE_LABELS)),
        sheet=widgets.entry(st.text_input, "Sheet", "rows sheet", "", placeholder="the first table") or None,
        missing=analysis.workspace.data.source.options.missing,
    )
