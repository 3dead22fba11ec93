import streamlit as st

from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.views import explore
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("explore", "Which columns tell the classes apart?") as analysis:
    profile = Profile(analysis)
    pictures, side = st.columns([7, 3], gap="medium")
    # What can be read at once goes first, since the browser takes a while over its first chart.
    is_quick = explore.is_ranked_at_once(profile)
    with side:
        ranking = st.container()
        explore.class_balance(profile)
    if is_quick:
        with ranking:
            explore.ranking(profile)
    with pictures:
        views = [Tab("gallery", "Gallery", lambda: explore.gallery(profile))] if analysis.dataset.image_side else []
        views.append(Tab("distributions", "Distributions", lambda: explore.distributions(profile)))
        if len(analysis.dataset.numeric) > 1:
            views.append(Tab("scatter", "Scatter matrix", lambda: explore.scatter_matrix(profile)))
        views.append(Tab("missing", "Missing values", lambda: explore.missing_values(profile)))
        widgets.tabs("explore tab", views)
    if not is_quick:
        with ranking:
            explore.ranking(profile)
