"""Getting work back: from the address, from the browser tab, or by asking for a file."""

from contextlib import suppress

import streamlit as st

from splitlab.limits import dashboard_limits
from splitlab.problems import Problem
from splitlab.results.analysis import MissingUpload
from splitlab.state.sharing import PARAMETER, from_tab_text, from_token, to_tab_text, to_token
from splitlab.state.workspace import PASTED, Workspace
from splitlab.ui import widgets
from splitlab.ui.actions import with_guesses_kept
from splitlab.ui.components import keep_in_tab, recall_from_tab
from splitlab.ui.session import session

_IN_THIS_TAB = "tab"
_MOST_TAB_CHARACTERS = 1 << 20


def read_address() -> None:
    """Once, when the session starts."""
    state, token = session(), st.query_params.get(PARAMETER)
    if not state.started and token == _IN_THIS_TAB:
        recall_from_tab(["workspace", "files"], _recall)
        st.caption("Restoring your work…")
        st.stop()
    if not state.started and token:
        with state.attempt():
            state.restore(*from_token(token, dashboard_limits().link_characters))
        state.past.clear()
    state.started = True


def write_address() -> None:
    """The address follows the workspace, unless that names an upload or is too long: then the tab keeps it."""
    state = session()
    if state.workspace.data.guesses:
        with suppress(ValueError):  # The page says what is wrong.
            state.workspace = with_guesses_kept(state.analysis())
    workspace = state.workspace.in_use()
    token = to_token(workspace)
    private = workspace.uploads or len(token) > dashboard_limits().link_characters
    keep_in_tab("workspace", token if private else "")
    keep_in_tab("files", to_tab_text(state.carried_files()))
    address = _IN_THIS_TAB if private else None if workspace == Workspace() else token
    if address is None and PARAMETER in st.query_params:
        del st.query_params[PARAMETER]
    elif address is not None and st.query_params.get(PARAMETER) != address:
        st.query_params[PARAMETER] = address


def _recall(token: str, files: str) -> None:
    state = session()
    if state.started:
        return
    state.started = True
    with state.attempt():
        if not token:
            raise Problem(
                "This address belongs to another tab, whose upload stays private. Use Share there to make a link."
            )
        state.restore(from_token(token, _MOST_TAB_CHARACTERS)[0], from_tab_text(files))
        state.past.clear()


def dead_end(error: ValueError) -> None:
    """What stands in place of a page whose workspace cannot be used."""
    if isinstance(error, MissingUpload):
        _ask_for_file(error)
    else:
        widgets.say(str(error), st.error)
    st.button("Start afresh with Iris", on_click=session().restore, args=(Workspace(), {}))


def _ask_for_file(error: MissingUpload) -> None:
    state, wanted = session(), error.source
    widgets.say(f"{error} Your settings are kept.", st.info)
    widgets.uploader(
        "The same file, or a project file that holds it", "again", lambda name, data: state.supply(wanted, name, data)
    )
    if wanted.name == PASTED:
        st.text_area(
            "Or paste it again",
            key="pasted again",
            on_change=lambda: state.supply(wanted, PASTED, st.session_state["pasted again"].encode()),
        )
    if wanted.digest != state.workspace.data.source.digest:
        st.button("Go on without it", on_click=state.do_without, args=(wanted,))
