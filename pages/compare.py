from functools import partial

import streamlit as st

from splitlab.ui import widgets
from splitlab.ui.views import compare
from splitlab.ui.views.frame import page
from splitlab.ui.views.scores import cautions

with page("compare", "Which model is really better?") as analysis:
    comparison = compare.run(analysis)
    compare.standings(comparison)
    compare.pins(comparison)
    with st.container():
        cautions(analysis)
    views = {
        "Head to head": compare.head_to_head,
        "Confusion matrix": compare.mistakes,
        "By class": compare.by_class,
        "Curves": compare.curves,
    }
    if len(analysis.dataset.trained_classes) == 2:
        views["Costs"] = compare.costs
    widgets.tabs("compare tab", {label: partial(show, comparison) for label, show in views.items()})
