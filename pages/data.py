import streamlit as st

from splitlab import widgets
from splitlab.samples import SAMPLES
from splitlab.views import prepare, reading, source
from splitlab.views.frame import page
from splitlab.views.scores import cautions

with page("data", "Choose a table") as lab:
    source.lessons()
    controls, table = st.columns([2, 5], gap="medium")
    notes, warnings = table.container(), table.container()
    with table, widgets.errors_in_place():
        with notes:
            reading.refused_upload()
            if lab.workspace.data.source.digest is None:
                st.caption(SAMPLES[lab.workspace.data.source.name].about)
            reading.reading_notes(lab)
            if lab.workspace.model_file:
                widgets.remark(f"The model {lab.workspace.model_file.name} is open on the Tree and Predict pages.")
        widgets.tabs(
            "data tab",
            {
                "Preview": lambda: widgets.rows(lab.prepared.frame, height=440),
                "Columns": lambda: source.column_roles(lab),
                "Prepare": lambda: prepare.steps(lab),
                "How it was read": lambda: reading.reading_options(lab),
            },
        )
    with controls:
        source.picker(lab)
        source.target_and_split(lab)
    with warnings:
        cautions(lab)
