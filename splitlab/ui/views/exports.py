"""What the Export tabs of a tree and of a rule set share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.export.sql import DIALECTS
from splitlab.ui import widgets

_PREVIEW_CHARACTERS = 4000


def sql_target() -> tuple[str, str]:
    """(the table's name, the dialect)"""
    dialect = widgets.choice(
        st.selectbox, "Database", "dialect", list(DIALECTS), format_func=lambda key: DIALECTS[key].title, width=140
    )
    return widgets.entry(st.text_input, "Table name", "table name", "data", width=140), dialect


def offer(bar: Any, file_name: str, make: Callable[[], str], *, is_previewed: bool) -> None:
    """A download button in `bar`, and the start of the file below it."""
    with widgets.errors_in_place():
        # SQL can be refused, and a download could not say why.
        text = make() if is_previewed or file_name.endswith(".sql") else ""
        with bar:
            widgets.download(f"Download {file_name}", file_name, make)
        if is_previewed:
            preview = text if len(text) <= _PREVIEW_CHARACTERS else f"{text[:_PREVIEW_CHARACTERS]}\n…"
            st.code(preview, language=None, height=320)
