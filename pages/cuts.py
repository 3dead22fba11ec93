import streamlit as st

from splitlab.results.profile import Profile
from splitlab.ui import widgets
from splitlab.ui.views import cuts, explore
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("cuts", "Cut a number into bins") as analysis:
    profile = Profile(analysis)
    names = profile.best_numeric()
    if not names:
        st.markdown("This table has no numbers to cut. Its categories are bins already, and this is how pure they are:")
        explore.distributions(profile)
        st.stop()

    picture, controls = st.columns([7, 3], gap="medium")
    with controls:
        name = widgets.choice(st.selectbox, "Column, best first", "cut column", names)
    if cuts.before_search(profile, name, picture, controls):
        st.stop()
    with controls:
        cuts.controls(profile, name)
        is_wanted = widgets.asked_to_search(cuts.SCORE_BUTTON, profile.search_seconds(analysis.dataset.numeric))
    with picture:
        figures = st.container(key="cut-figures").empty()
        cuts.figures(profile, name, figures, cuts.COMING if is_wanted else cuts.NOT_STARTED)
        cuts.editor(profile, name)
        explore.class_legend(profile)
    widgets.tabs(
        "cuts tab",
        [
            Tab("bins", "Bins", lambda: cuts.bins(profile, name)),
            Tab("impurity", "Curve and landscape", lambda: cuts.impurity(profile, name)),
            Tab("rows", "Rows of a bin", lambda: cuts.bin_rows(profile, name)),
            Tab("columns", "Every column, and downloads", lambda: cuts.all_columns(profile)),
        ],
    )
    st.caption(f"Validation score: {analysis.quick_method()}")
    if is_wanted:
        cuts.figures(profile, name, figures, cuts.validation(profile, name))
