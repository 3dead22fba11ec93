"""What surrounds every page: the address, the heading, the sidebar and the handling of bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from splitlab.results.analysis import Analysis
from splitlab.results.budget import NoRoom, keep_heaps_small
from splitlab.state.lessons import LESSONS
from splitlab.ui import widgets
from splitlab.ui.components import page_guard
from splitlab.ui.failures import hide_tracebacks
from splitlab.ui.navigation import PAGES, ensure_navigation
from splitlab.ui.session import session
from splitlab.ui.views.recovery import dead_end, read_address, write_address
from splitlab.ui.views.share import share_menu
from splitlab.ui.views.sidebar import sidebar
from splitlab.ui.waiting import attended_run, release_unclaimed_uploads

_STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


@contextmanager
def page(name: str, heading: str) -> Iterator[Analysis]:
    hide_tracebacks()
    keep_heaps_small()
    release_unclaimed_uploads()
    ensure_navigation()
    st.set_page_config(page_title=f"{PAGES[name]} · Splitlab")
    st.html(f"<style>{_STYLE}</style>")
    with attended_run(st.container(key="status"), session().is_changing):
        analysis = None
        with widgets.errors_in_place():
            analysis = _surroundings(name, heading)
        if analysis is None:
            st.stop()
        try:
            with widgets.errors_in_place():
                yield analysis
        finally:
            analysis.let_go()


def _surroundings(name: str, heading: str) -> Analysis | None:
    """None if the workspace cannot be used."""
    read_address()
    state = session()
    with st.container(key="unseen"):
        page_guard(state.repeat_problem)
        write_address()
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="heading")
    bar.title(heading, anchor=False, width="stretch")
    for label, step, history in (("Undo", state.undo, state.past), ("Redo", state.redo, state.future)):
        key = label.lower()
        bar.button(label, key=key, on_click=step, disabled=not history, type="tertiary", icon=f":material/{key}:")
    # Messages come and go inside one container, so that what follows keeps its place and its state.
    messages = st.container(key="messages")
    if state.problem:
        widgets.say(state.problem, messages.error)
    state.shown_problem, state.problem = state.problem, None
    try:
        analysis = state.analysis()
        sidebar(analysis)
    except NoRoom as error:
        dead_end(error)
        st.button("Try again", type="primary")
        return None
    except ValueError as error:
        dead_end(error)
        return None
    with bar:
        share_menu(analysis)
    lesson = LESSONS.get(analysis.workspace.view.lesson or "")
    if lesson and name in lesson.pages:
        with messages, st.container(horizontal=True, gap="xsmall", vertical_alignment="center", wrap=False):
            st.info(f"**{lesson.title}.** {lesson.pages[name]}")
            st.button("Close", on_click=state.set, args=("view.lesson", None), type="tertiary", help="Close the lesson")
    return analysis
