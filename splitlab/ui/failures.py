"""What a visitor is told when something fails. The traceback goes to the server's log alone."""

import logging

import streamlit as st

LOG = logging.getLogger("splitlab")
FAULT = "A fault in Splitlab"


def explained(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory for this. Your data and settings are as they were. Use fewer rows or columns."
        )
    LOG.error(FAULT, exc_info=error)
    return f"{FAULT} stopped this part. Your data and settings are kept; Undo takes back the last change."


def hide_tracebacks() -> None:
    """Community Cloud overrides the config file's value. This also covers what fails outside a page's frame."""
    if st.get_option("client.showErrorDetails") != "none":
        st.set_option("client.showErrorDetails", "none")
