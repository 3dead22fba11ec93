"""The sidebar: which data, target and split are in use."""

import streamlit as st

from splitlab import markup
from splitlab.lab import Lab
from splitlab.problems import counted
from splitlab.samples import title_of


def sidebar(lab: Lab) -> None:
    dataset, data = lab.dataset, lab.workspace.data
    facts = {
        "Data": title_of(data.source) + (f", after {counted(len(data.steps), 'step')}" if data.steps else ""),
        "Target": f"{dataset.target} ({len(dataset.classes)} classes)",
        "Columns in use": f"{len(dataset.features):,} of {len(dataset.roles):,}",
        "Split": dataset.split_text,
        "Rows": f"{len(dataset.train):,} training, {len(dataset.test):,} test",
    }
    if lab.threshold is not None:
        facts["Decision threshold"] = f"{dataset.trained_classes[1]} above {lab.threshold:.3f}"
    items = "".join(f"<dt>{name}</dt><dd>{markup.escape(value)}</dd>" for name, value in facts.items())
    st.sidebar.html(f'<h2>Splitlab</h2><dl class="splitlab-facts">{items}</dl>')
