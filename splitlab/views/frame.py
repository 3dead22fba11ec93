"""What surrounds every page: the address, the heading, the sidebar and the handling of bad input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from splitlab import markup, widgets
from splitlab.components import tab_memory
from splitlab.lab import Lab, MissingUpload
from splitlab.lessons import LESSONS
from splitlab.limits import dashboard_limits
from splitlab.navigation import PAGES, ensure_navigation
from splitlab.problems import Problem, counted
from splitlab.samples import title_of
from splitlab.session import session
from splitlab.sharing import PARAMETER, from_token, to_token
from splitlab.views.share import share_menu
from splitlab.workspace import PASTED, Workspace

_IN_THIS_TAB = "tab"
_MOST_TAB_CHARACTERS = 1 << 20
_STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


@contextmanager
def page(name: str, heading: str) -> Iterator[Lab]:
    ensure_navigation()
    st.set_page_config(page_title=f"{PAGES[name]} · Splitlab")
    st.html(f"<style>{_STYLE}</style>")
    _follow_address()
    state = session()
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="heading")
    bar.title(heading, anchor=False, width="stretch")
    bar.button("Undo", on_click=state.undo, disabled=not state.past, type="tertiary", icon=":material/undo:")
    bar.button("Redo", on_click=state.redo, disabled=not state.future, type="tertiary", icon=":material/redo:")
    # Messages come and go inside one container, so that what follows keeps its place and its state.
    messages = st.container(key="messages")
    if state.problem:
        widgets.say(state.problem, messages.error)
        state.problem = None
    try:
        lab = state.lab()
        _sidebar(lab)
    except ValueError as error:
        _dead_end(error)
        st.stop()
    with bar:
        share_menu(lab)
    lesson = LESSONS.get(lab.workspace.view.lesson or "")
    if lesson and name in lesson.pages:
        messages.info(f"**{lesson.title}.** {lesson.pages[name]}")
    with widgets.errors_in_place():
        yield lab


def _follow_address() -> None:
    """Read the address once, when the session starts. From then on it follows the workspace."""
    state, limits = session(), dashboard_limits()
    token = st.query_params.get(PARAMETER)
    if not state.started and token == _IN_THIS_TAB:
        tab_memory(None, _recall)
        st.caption("Restoring your work…")
        st.stop()
    if not state.started and token:
        with state.attempt():
            state.restore(*from_token(token, limits.link_characters))
        state.past.clear()
    state.started = True

    token = to_token(state.workspace)
    private = state.workspace.uploads or len(token) > limits.link_characters
    tab_memory(token if private else "", _recall)
    address = _IN_THIS_TAB if private else None if state.workspace == Workspace() else token
    if address is None and PARAMETER in st.query_params:
        del st.query_params[PARAMETER]
    elif address is not None and st.query_params.get(PARAMETER) != address:
        st.query_params[PARAMETER] = address


def _recall(token: str) -> None:
    state = session()
    if state.started:
        return
    state.started = True
    with state.attempt():
        if token in ("none", ""):
            raise Problem(
                "This address belongs to another tab, whose upload stays private. Use Share there to make a link."
            )
        state.restore(*from_token(token, _MOST_TAB_CHARACTERS))
        state.past.clear()


def _dead_end(error: ValueError) -> None:
    state = session()
    if isinstance(error, MissingUpload):
        widgets.say(f"{error} Your settings are kept.", st.info)
        widgets.uploader("The same file", "again", lambda name, data: state.supply(error.source, name, data))
        if error.source.name == PASTED:
            st.text_area(
                "Or paste it again",
                key="pasted again",
                on_change=lambda: state.supply(error.source, PASTED, st.session_state["pasted again"].encode()),
            )
    else:
        widgets.say(str(error), st.error)
    st.button("Start afresh with Iris", on_click=lambda: setattr(state, "workspace", Workspace()))


def _sidebar(lab: Lab) -> None:
    dataset, data = lab.dataset, lab.workspace.data
    facts = {
        "Data": title_of(data.source) + (f", after {counted(len(data.steps), 'step')}" if data.steps else ""),
        "Target": f"{dataset.target} ({len(dataset.classes)} classes)",
        "Columns in use": f"{len(dataset.features):,} of {len(dataset.roles):,}",
        "Split": dataset.split_text,
        "Rows": f"{len(dataset.train):,} training, {len(dataset.test):,} test",
    }
    if lab.threshold is not None:
        facts["Decision threshold"] = f"{dataset.trained_classes[1]} above {lab.threshold:.3f}"
    items = "".join(f"<dt>{name}</dt><dd>{markup.escape(value)}</dd>" for name, value in facts.items())
    st.sidebar.html(f'<h2>Splitlab</h2><dl class="splitlab-facts">{items}</dl>')
