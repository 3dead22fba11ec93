import streamlit as st

from splitlab import widgets
from splitlab.searches import scored_search
from splitlab.views import neighbours, scores
from splitlab.views.frame import page

with page("neighbours", "Let the nearest rows vote") as lab:
    picture, controls = st.columns([7, 3], gap="medium")
    with controls:
        neighbours.controls(lab)
    with picture:
        neighbours.accuracy(lab)
    with controls:
        neighbours.suggestion(lab)
    with st.container():
        scores.cautions(lab)

    def confusion() -> None:
        search = scored_search(lab)
        scores.repeats_advice(lab, search.scores(), search.rows())
        scores.confusion(
            lab, search.scores(), search.rows(), "knn cell", lab.knn, trained_on_rows=search.part == "training"
        )

    views = {"Confusion matrix": confusion, "Explain a row": lambda: neighbours.one_row(lab)}
    if lab.dataset.image_side:
        views["Draw a digit"] = lambda: neighbours.draw(lab)
    if len(lab.dataset.numeric) > 1:
        views["Decision regions"] = lambda: neighbours.regions(lab)
    widgets.tabs("neighbours tab", views | {"Scaling and metric": lambda: neighbours.scaling_and_metric(lab)})
