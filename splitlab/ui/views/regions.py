"""Decision regions: what models predict over two columns, under the training rows."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from splitlab.results.analysis import Analysis
from splitlab.results.profile import Profile
from splitlab.results.regions import decision_regions
from splitlab.state.workspace import Setup
from splitlab.ui import widgets
from splitlab.ui.charts import models as charts
from splitlab.ui.charts.columns import SCATTER_POINTS
from splitlab.ui.views.explore import class_legend


def tree_regions(analysis: Analysis) -> None:
    """It opens on the columns that the tree leans on most: over any others, it is one colour."""
    model = analysis.tree()
    importance = dict(zip((column.name for column in model.columns_), model.feature_importances_, strict=True))
    regions(analysis, [analysis.setup], sorted(region_columns(analysis), key=lambda name: -importance[name]))


def region_columns(analysis: Analysis) -> list[str]:
    return [name for name in Profile(analysis).best_numeric() if analysis.dataset.roles[name] == "number"]


def regions(analysis: Analysis, setups: Sequence[Setup], names: Sequence[str]) -> None:
    """The models side by side, over two of the columns `names`."""
    profile = Profile(analysis)
    if len(names) < 2:
        st.caption("Regions need two columns of numbers, not dates, whose values vary.")
        return
    with st.container(horizontal=True):
        across = widgets.choice(st.selectbox, "Across", "across", names, width=260)
        up = widgets.choice(st.selectbox, "Up", "up", [name for name in names if name != across], width=260)
    class_legend(profile)
    for cell, setup in zip(st.columns(len(setups)), setups, strict=True):
        with cell:
            if len(setups) > 1:
                st.markdown(f"**{setup.model_name}**")
            found = analysis.cached(
                ("regions", setup, analysis.threshold, across, up),
                partial(decision_regions, analysis.fitted(setup), analysis.dataset, across, up),
            )
            widgets.chart(charts.regions(profile, found, across, up), key=f"regions.{setup.model_name}")
    others = (
        "The other columns are held at their median or commonest value, so a dot can lie on another colour and still"
        " be predicted rightly. "
    )
    dots = "Dots are training rows" + (
        f", a sample of {SCATTER_POINTS:,}." if len(profile.train) > SCATTER_POINTS else "."
    )
    st.caption(others + dots if len(analysis.dataset.features) > 2 else dots)
