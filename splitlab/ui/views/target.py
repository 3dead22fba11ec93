"""The Data page's first question: which column to predict, and its classes."""

import streamlit as st

from engine.cuts import MAX_CUTS
from engine.inputs import kind_of
from splitlab.datasets.orders import class_sizes
from splitlab.datasets.target_cuts import USUAL_CLASSES
from splitlab.problems import listed, quoted
from splitlab.reading.typed_values import show_points
from splitlab.results.analysis import Analysis
from splitlab.ui import widgets
from splitlab.ui.actions import with_target, with_target_cut
from splitlab.ui.session import session

_SHOWN_CLASSES = 8


def question(analysis: Analysis) -> None:
    dataset = analysis.dataset

    def pick(name: str) -> None:
        session().update(lambda _: with_target(session().analysis(), name))

    left, right = st.columns([2, 5], gap="medium", vertical_alignment="bottom")
    with left:
        options = list(analysis.prepared.frame)
        widgets.controlled(
            st.selectbox, "What do you want to predict?", "target", dataset.target, pick, options=options
        )
    sizes = class_sizes(dataset.classes, *(rows.labels for rows in dataset.parts.values()))
    shown = listed((f"{quoted(name)} ({size:,})" for name, size in sizes), _SHOWN_CLASSES)
    with right, st.container(horizontal=True, vertical_alignment="center"):
        guess = f"{quoted(dataset.target)} is a guess. " if dataset.is_guess else ""
        whose = "Its numbers are cut into" if dataset.target_cuts else "Its"
        widgets.say(f"{guess}{whose} {len(sizes)} classes, with their rows: {shown}.")
        if dataset.is_guess:
            st.button("Yes, predict this", type="primary", on_click=pick, args=(dataset.target,))
    if kind_of(analysis.prepared.frame[dataset.target]) == "number" and (dataset.target_cuts or len(sizes) > 2):
        _cutting(analysis)


def _cutting(analysis: Analysis) -> None:
    name, points = analysis.dataset.target, analysis.dataset.target_cuts

    def cut(how: int | str | None) -> None:
        session().update(lambda _: with_target_cut(session().analysis(), how))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        key, count = f"target.classes.{len(points)}", len(points) + 1 if points else USUAL_CLASSES
        st.number_input("Classes", 2, MAX_CUTS + 1, count, key=key, width=130)
        st.button("Cut into classes of equal counts", on_click=lambda: cut(st.session_state[key]))
        typed = show_points(analysis.prepared.column(name), points) if points else ""
        widgets.controlled(
            st.text_input,
            "Or cut at",
            "target.points",
            typed,
            lambda text: cut(text.strip() or None),
            placeholder="such as 10; 20",
            width=220,
        )
