import streamlit as st

from splitlab.results.parts import neighbour_parts
from splitlab.results.searches import scored_search
from splitlab.ui import widgets
from splitlab.ui.views import neighbours, scores, validation
from splitlab.ui.views.frame import page
from splitlab.ui.widgets import Tab

with page("neighbours", "Let the nearest rows vote") as analysis:
    picture, controls = st.columns([7, 3], gap="medium")
    # What can be read at once goes first, since the scores wait for a search.
    n_rows = len(analysis.dataset.train)
    picture.caption(f"A row gets the class that its k nearest neighbours vote for, among {n_rows:,} training rows.")
    with controls:
        neighbours.controls(analysis)
    with picture:
        neighbours.accuracy(analysis)
    with controls:
        neighbours.suggestion(analysis)
    with st.container():
        scores.cautions(analysis)

    def confusion() -> None:
        search = scored_search(analysis)
        scores.repeats_advice(analysis, search.rows())
        scores.confusion(
            analysis,
            search.scores(),
            search.rows(),
            "knn cell",
            analysis.knn,
            trained_on_rows=search.part == "training",
        )

    views = [
        Tab("confusion", "Confusion matrix", confusion),
        Tab("parts", "Three scores", lambda: validation.side_by_side(analysis, neighbour_parts(analysis))),
        Tab("explain", "Explain a row", lambda: neighbours.one_row(analysis)),
    ]
    if analysis.dataset.image_side:
        views.append(Tab("draw", "Draw a digit", lambda: neighbours.draw(analysis)))
    if len(analysis.dataset.numeric) > 1:
        views.append(Tab("regions", "Decision regions", lambda: neighbours.regions(analysis)))
    views.append(Tab("metrics", "Scaling and metric", lambda: neighbours.scaling_and_metric(analysis)))
    widgets.tabs("neighbours tab", views)
