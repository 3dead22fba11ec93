"""How a file was read: the reports, and the options that change it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st
from msgspec.structs import replace

from splitlab.problems import counted
from splitlab.reading import Note, ReadOptions
from splitlab.reading.encodings import CODE_PAGES, encoding_title, is_code_page
from splitlab.results.analysis import Analysis
from splitlab.state.workspace import with_entry, with_value
from splitlab.ui import widgets
from splitlab.ui.session import session

_OPEN_NOTES = 3
_MOST_NOTES = 50
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Blanks"}
_ENCODINGS = ["utf-8", "utf-16", *CODE_PAGES, "cp1255", "cp1257", "cp874", "koi8-r", "euc-jp", "mac_roman"]
_ANSWERS = {
    "day_first": [("Day first", "day_first", True), ("Month first", "day_first", False)],
    "keep_totals": [("Keep as data", "keep_totals", True)],
    "drop_totals": [("Set aside", "keep_totals", False)],
    "unnamed_first": [("It is the first", "unnamed_first", True)],
    "unnamed_last": [("It is the last", "unnamed_first", False)],
}


def refused_upload() -> None:
    """A file that could not be used may only need other options, or another target."""
    state = session()
    if (refused := state.refused) is None:
        return
    detected, names, sheets = refused.data.source.options, [], []
    with suppress(ValueError):
        table = state.analysis(refused).table
        detected, names, sheets = table.detected, list(table.frame), table.sheets
    with st.expander("Try that file with other options"):
        shown = replace(
            detected,
            encoding=detected.encoding or (None if names else "utf-8"),
            separator=detected.separator or (None if names else ","),
        )
        _option_fields(
            "refused",
            shown,
            sheets,
            lambda name, value: state.open_table(with_value(refused, f"data.source.options.{name}", value)),
        )
        if len(names) > 1:
            widgets.controlled(
                st.selectbox,
                "Its target",
                "refused.target",
                refused.data.target,
                lambda name: state.open_table(with_value(refused, "data.target", name)),
                options=names,
            )


def reading_options(analysis: Analysis) -> None:
    st.caption("What was detected. Change whatever is wrong, and the file is read again.")
    detected = replace(analysis.table.detected, day_first=analysis.workspace.data.source.options.day_first)
    _option_fields("read", detected, analysis.table.sheets, _set_option)


def _set_option(name: str, value: Any) -> None:
    session().set(f"data.source.options.{name}", value)


def _encoding_field(group: str, encoding: str, apply: Callable[[str, Any], None], **options: Any) -> None:
    widgets.controlled(
        st.selectbox,
        "Encoding",
        f"{group}.encoding",
        encoding,
        lambda value: apply("encoding", value),
        options=list(dict.fromkeys([encoding, *_ENCODINGS])),
        format_func=encoding_title,
        accept_new_options=True,
        width=260,
        **options,
    )


def _option_fields(group: str, shown: ReadOptions, sheets: list[str], apply: Callable[[str, Any], None]) -> None:
    def field(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        widgets.controlled(
            widget,
            label,
            f"{group}.{name}",
            getattr(shown, name),
            lambda value: apply(name, value),
            width=170,
            **options,
        )

    with st.container(horizontal=True):
        if sheets:
            field(st.selectbox, "Sheet", "sheet", options=sheets)
        if shown.encoding:
            _encoding_field(group, shown.encoding, apply)
        if shown.separator:
            field(
                st.selectbox,
                "Separator",
                "separator",
                options=list({shown.separator: "", **_SEPARATORS}),
                format_func=lambda mark: _SEPARATORS.get(mark, mark),
            )
        if shown.separator or sheets:
            field(st.number_input, "Header line (0: none)", "header_row", min_value=0)
        field(st.selectbox, "Decimal mark", "decimal", options=[".", ","], format_func={".": "Point", ",": "Comma"}.get)
        if shown.day_first is not None:
            field(
                st.selectbox,
                "Dates",
                "day_first",
                options=[True, False],
                format_func={True: "Day first", False: "Month first"}.get,
            )
    widgets.controlled(
        st.multiselect,
        "Missing marks, in every column",
        f"{group}.missing",
        list(shown.missing),
        lambda marks: apply("missing", tuple(marks)),
        options=list(dict.fromkeys([*shown.missing, "?", "NA", "N/A", "null", "None", "-"])),
        accept_new_options=True,
        help="An empty cell is always missing. In a numeric column, so are NA, N/A, null and their like.",
    )


def reading_notes(analysis: Analysis) -> None:
    notes = analysis.table.notes + [Note(text) for text in analysis.dataset.notes]
    notes += [
        Note(f"Ignoring “{name}”. {reason}")
        for name, reason in analysis.dataset.reasons.items()
        if analysis.dataset.roles[name] == "ignored"
    ]
    # The control stays, since a first choice is often wrong too.
    if is_code_page(analysis.workspace.data.source.options.encoding):
        notes.insert(0, Note("You chose this encoding. If the words are garbled, choose another.", offer="encoding"))
    if not notes:
        return
    notes.sort(key=lambda note: note.offer not in (*_ANSWERS, "encoding"))
    with st.container(border=True, gap="xsmall"):
        for number, note in enumerate(notes[:_OPEN_NOTES]):
            _note(analysis, note, number)
        if len(notes) > _OPEN_NOTES:
            with st.expander(counted(len(notes) - _OPEN_NOTES, "more note")):
                for number, note in enumerate(notes[_OPEN_NOTES:_MOST_NOTES], _OPEN_NOTES):
                    _note(analysis, note, number)
                if len(notes) > _MOST_NOTES:
                    st.caption(f"And {len(notes) - _MOST_NOTES:,} like these.")


def _note(analysis: Analysis, note: Note, number: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.say(note.text)
        if note.offer in _ANSWERS:
            for label, option, value in _ANSWERS[note.offer]:
                st.button(label, key=f"note.{number}.{value}", on_click=_set_option, args=(option, value))
        elif note.offer == "encoding":
            _encoding_field("note", str(analysis.table.detected.encoding), _set_option, label_visibility="collapsed")
        elif note.offer in ("merge_case", "keep_case"):
            merge = note.offer == "merge_case"
            merges = with_entry(analysis.workspace.data.source.options.merge_case, str(note.column), merge)
            st.button(
                "Merge them" if merge else "Keep apart",
                key=f"note.{number}",
                on_click=_set_option,
                args=("merge_case", merges),
            )
