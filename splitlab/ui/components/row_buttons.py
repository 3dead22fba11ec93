"""A table whose rows can end in a button."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from splitlab.output.markup import escape

_KEY = "row-buttons"
_SCRIPT, _STYLE = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".js", ".css"))


def button(label: str, value: str, row_name: str) -> str:
    name = escape(f"{label}: {row_name}")
    return f'<button data-table="{_KEY}" value="{escape(value)}" aria-label="{name}">{escape(label)}</button>'


def with_endings(table: str, endings: Sequence[str]) -> str:
    """`table` is from `markup.table`, and `endings` has the HTML of each row's last cell."""
    *rows, rest = table.split("</tr>")
    cells = ["<th></th>", *(f'<td class="action">{ending}</td>' for ending in endings)]
    return "".join(f"{row}{cell}</tr>" for row, cell in zip(rows, cells, strict=True)) + rest


def listen(on_press: Callable[[object], None]) -> None:
    """For the buttons of the page's one such table."""
    listener = st.components.v2.component("splitlab_row_buttons", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    listener(key=_KEY, data={"table": _KEY}, on_press_change=lambda: on_press(st.session_state[_KEY]["press"]))
