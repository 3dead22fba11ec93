import streamlit as st

from splitlab.ui import widgets
from splitlab.ui.views.compare import decisions, details, experiments, standings
from splitlab.ui.views.frame import page
from splitlab.ui.views.scores import cautions
from splitlab.ui.widgets import Tab

with page("compare", "Which model is really better?") as analysis:
    comparison = standings.run(analysis)
    standings.footnotes(comparison)
    standings.pins(comparison)
    with st.container():
        cautions(analysis)
    views = [
        Tab("pair", "Head to head", lambda: details.head_to_head(comparison)),
        Tab("confusion", "Confusion matrix", lambda: details.mistakes(comparison)),
        Tab("classes", "By class", lambda: details.by_class(comparison)),
        Tab("curves", "Curves", lambda: details.curves(comparison)),
    ]
    if len(analysis.dataset.trained_classes) == 2:
        views.append(Tab("costs", "Costs", lambda: decisions.costs(comparison)))
        views.append(Tab("threshold", "Threshold", lambda: decisions.threshold(comparison)))
    views.append(Tab("sweep", "Sweep", lambda: experiments.sweep(comparison)))
    views.append(Tab("columns", "Choose columns", lambda: experiments.columns(comparison)))
    widgets.tabs("compare tab", views)
