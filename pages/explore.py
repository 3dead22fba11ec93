import streamlit as st

from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.views import explore
from splitlab.ui.views.frame import page

with page("explore", "Which columns tell the classes apart?") as analysis:
    profile = Profile(analysis)
    pictures, side = st.columns([7, 3], gap="medium")
    with pictures:
        views = {"Gallery": lambda: explore.gallery(profile)} if analysis.dataset.image_side else {}
        views["Distributions"] = lambda: explore.distributions(profile)
        if len(analysis.dataset.numeric) > 1:
            views["Scatter matrix"] = lambda: explore.scatter_matrix(profile)
        views["Missing values"] = lambda: explore.missing_values(profile)
        widgets.tabs("explore tab", views)
    with side:
        explore.ranking(profile)
        explore.class_balance(profile)
