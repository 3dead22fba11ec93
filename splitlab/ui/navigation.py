"""The list of pages."""

import streamlit as st

from splitlab.state.samples import HOME

PAGES = {
    "data": "Data",
    "explore": "Explore",
    "cuts": "Cuts",
    "tree": "Tree",
    "rules": "Rules",
    "neighbours": "Neighbours",
    "compare": "Compare",
    "predict": "Predict",
    "practice": "Practice",
}
_NAVIGATED = "navigated"


def script_of(page: str) -> str:
    return str(HOME / "pages" / f"{page}.py")


def _navigation() -> "st.Page":
    st.session_state[_NAVIGATED] = True
    return st.navigation(
        [st.Page(script_of(page), title=title, default=page == "data") for page, title in PAGES.items()], position="top"
    )


def show_current_page() -> None:
    st.set_page_config(layout="wide", initial_sidebar_state=220, page_icon=str(HOME / "data" / "icon.svg"))
    _navigation().run()


def ensure_navigation() -> None:
    """On a fresh server, a link to /tree runs pages/tree.py without app.py. One call of the navigation ends that."""
    if _NAVIGATED not in st.session_state:
        _navigation()
        st.rerun()
