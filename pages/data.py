import streamlit as st

from splitlab.state.samples import SAMPLES
from splitlab.ui import widgets
from splitlab.ui.views import prepare, reading, source, target
from splitlab.ui.views.frame import page
from splitlab.ui.views.scores import cautions
from splitlab.ui.widgets import Tab

with page("data", "Choose a table") as analysis:
    question = st.container()
    controls, table = st.columns([2, 5], gap="medium")
    is_sample = analysis.workspace.data.source.digest is None
    lessons_first, notes, warnings = table.container(), table.container(), table.container()
    with table, widgets.errors_in_place():
        with notes:
            reading.refused_upload()
            if is_sample:
                st.caption(SAMPLES[analysis.workspace.data.source.name].about)
            reading.reading_notes(analysis)
            if analysis.workspace.model_file:
                widgets.remark(f"The model {analysis.workspace.model_file.name} is open on the Tree and Predict pages.")
        widgets.tabs(
            "data tab",
            [
                Tab("preview", "Preview", lambda: widgets.rows(analysis.prepared.frame, height=440)),
                Tab("columns", "Columns", lambda: source.column_roles(analysis)),
                Tab("prepare", "Prepare", lambda: prepare.steps(analysis)),
                Tab("reading", "How it was read", lambda: reading.reading_options(analysis)),
            ],
        )
    with lessons_first if is_sample else table:
        source.lessons()
    with question:
        target.question(analysis)
    with controls:
        source.picker(analysis)
        source.split_controls(analysis)
    with warnings:
        cautions(analysis)
