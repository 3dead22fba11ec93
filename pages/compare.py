import streamlit as st

from splitlab.ui import widgets
from splitlab.ui.views import compare
from splitlab.ui.views.frame import page
from splitlab.ui.views.scores import cautions
from splitlab.ui.widgets import Tab

with page("compare", "Which model is really better?") as analysis:
    comparison = compare.run(analysis)
    compare.standings(comparison)
    compare.pins(comparison)
    with st.container():
        cautions(analysis)
    views = [
        Tab("pair", "Head to head", lambda: compare.head_to_head(comparison)),
        Tab("confusion", "Confusion matrix", lambda: compare.mistakes(comparison)),
        Tab("classes", "By class", lambda: compare.by_class(comparison)),
        Tab("curves", "Curves", lambda: compare.curves(comparison)),
    ]
    if len(analysis.dataset.trained_classes) == 2:
        views.append(Tab("costs", "Costs", lambda: compare.costs(comparison)))
    widgets.tabs("compare tab", views)
