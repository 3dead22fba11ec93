"""What the Export tabs and the worked solutions share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.export.sql import DIALECTS
from engine.working.document import Working
from splitlab.output.worked import to_html, to_workbook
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


def offer_working(bar: Any, stem: str, work: Callable[[bool], Working], check_fits: Callable[[], None]) -> None:
    """Downloads in `bar`. `work` is told whether it is for the workbook, which `check_fits` may refuse."""
    with bar:
        widgets.download("Print (HTML)", f"{stem}.html", lambda: to_html(work(False)))
    try:
        check_fits()
    except ValueError as refusal:
        widgets.remark(str(refusal))
        return
    with bar:
        widgets.download("Workbook with formulas", f"{stem}.xlsx", lambda: to_workbook(work(True)))
