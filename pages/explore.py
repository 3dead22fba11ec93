import streamlit as st

from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.views import explore
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("explore", "Which columns tell the classes apart?") as analysis:
    profile = Profile(analysis)
    pictures, side = st.columns([7, 3], gap="medium")
    with pictures:
        views = [Tab("gallery", "Gallery", lambda: explore.gallery(profile))] if analysis.dataset.image_side else []
        views.append(Tab("distributions", "Distributions", lambda: explore.distributions(profile)))
        if len(analysis.dataset.numeric) > 1:
            views.append(Tab("scatter", "Scatter matrix", lambda: explore.scatter_matrix(profile)))
        views.append(Tab("missing", "Missing values", lambda: explore.missing_values(profile)))
        widgets.tabs("explore tab", views)
    with side:
        ranking = st.container()
        explore.class_balance(profile)
    with ranking:
        explore.ranking(profile)
