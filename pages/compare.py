from functools import partial

import streamlit as st

from splitlab import widgets
from splitlab.views import compare
from splitlab.views.frame import page
from splitlab.views.scores import cautions

with page("compare", "Which model is really better?") as lab:
    comparison = compare.run(lab)
    compare.standings(comparison)
    compare.pins(comparison)
    with st.container():
        cautions(lab)
    views = {
        "Head to head": compare.head_to_head,
        "Confusion matrix": compare.mistakes,
        "By class": compare.by_class,
        "Curves": compare.curves,
    }
    if len(lab.dataset.trained_classes) == 2:
        views["Costs"] = compare.costs
    widgets.tabs("compare tab", {label: partial(show, comparison) for label, show in views.items()})
