"""The Data page's controls: where the table comes from, how it is read, and how it is divided."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st
from msgspec.structs import replace

from splitlab import widgets
from splitlab.changes import with_roles
from splitlab.lab import Lab
from splitlab.lessons import LESSONS, lesson_workspace
from splitlab.limits import HOSTED, MB
from splitlab.navigation import script_of
from splitlab.problems import counted
from splitlab.reading import Note, ReadOptions
from splitlab.samples import SAMPLES, sample_workspace
from splitlab.session import session
from splitlab.workspace import PASTED, Split, with_entry, with_value

_OPEN_NOTES = 3
_MOST_NOTES = 50
_SPLITS = {
    "stratified": "Random, by class",
    "grouped": "Random, identical rows together",
    "first": "First rows for training",
    "all": "All rows for training",
    "file": "Test rows from a file",
}
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Blanks"}
_ENCODINGS = [
    "utf-8",
    "utf-16",
    "gb18030",
    "windows-1252",
    "windows-1250",
    "windows-1251",
    "shift_jis",
    "big5",
    "euc-kr",
    "mac_roman",
]
_TUTORIAL_FILES = (
    "Three well-known tutorial files are not ours to ship. Each can be uploaded just as it comes.\n"
    "- **digits.zip** and **datingTestSet.txt**: chapter 2 of the source code of Harrington's"
    " *Machine Learning in Action*, from its publisher, Manning.\n"
    "- **Hotel Reservations.csv**: the Hotel Reservations Dataset on Kaggle, published by ahsan81."
)


def lessons() -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption("Lessons", width="content")
        for name, lesson in LESSONS.items():
            if st.button(lesson.title):
                session().restore(lesson_workspace(name), {})
                st.switch_page(script_of(next(iter(lesson.pages))))


def picker(lab: Lab) -> None:
    state, source = session(), lab.workspace.data.source
    widgets.controlled(
        st.selectbox,
        "Sample",
        "sample",
        None if source.digest else source.name,
        lambda name: state.update(lambda current: sample_workspace(name) if name else current),
        options=list(SAMPLES),
        format_func=lambda name: SAMPLES[name].title,
        placeholder="Choose a sample",
    )
    limits = lab.limits
    formats = "CSV, TSV, text, Excel, Parquet, ARFF, a zip of text bitmaps, a project file or a model."
    bounds = (
        f" Up to {limits.file_bytes // MB:,} MB and {limits.rows:,} rows{' on this shared host' * (limits is HOSTED)}."
    )
    widgets.uploader("Or your own file", "table", state.open_file, help=formats + bounds)
    if source.digest:
        widgets.remark(f"In use: {source.name}, {len(lab.table.frame):,} rows.")
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Paste a table", key=f"paste.{source.digest}"), st.form("paste", border=False, width=420):
            st.text_area("Cells copied from a spreadsheet, or CSV text", key="pasted", height=180)
            st.form_submit_button(
                "Use this table", on_click=lambda: state.open_file(PASTED, st.session_state["pasted"].encode())
            )
        st.popover("Tutorial files").markdown(_TUTORIAL_FILES)


def target_and_split(lab: Lab) -> None:
    state, split = session(), lab.workspace.data.split
    widgets.controlled(
        st.selectbox,
        "Target: the class to predict",
        "target",
        lab.dataset.target,
        lambda name: state.set("data.target", name),
        options=list(lab.prepared.frame),
    )
    widgets.setting(st.selectbox, "Split", "data.split.method", options=list(_SPLITS), format_func=_SPLITS.get)
    if split.method == "file":

        def use(name: str, data: bytes) -> None:
            state.update(
                lambda workspace: with_value(workspace, "data.split", Split("file", test_file=state.keep(name, data)))
            )

        widgets.uploader("Test file", "test", use)
        if split.test_file:
            widgets.remark(f"Testing on {split.test_file.name}")
    elif split.method != "all":
        share, seed = st.columns(2)
        with share:
            widgets.setting(
                st.number_input, "Training rows, %", "data.split.train_percent", min_value=5, max_value=95, step=5
            )
        if split.method != "first":
            with seed:
                widgets.setting(st.number_input, "Seed", "data.split.seed", min_value=0, max_value=10**9)


def refused_upload() -> None:
    """A file that could not be used may only need other options, or another target."""
    state = session()
    if (refused := state.refused) is None:
        return
    detected, names, sheets = refused.data.source.options, [], []
    with suppress(ValueError):
        table = state.lab(refused).table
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


def reading_options(lab: Lab) -> None:
    st.caption("What was detected. Change whatever is wrong, and the file is read again.")
    detected = replace(lab.table.detected, day_first=lab.workspace.data.source.options.day_first)
    _option_fields("read", detected, lab.table.sheets, _set_option)


def _set_option(name: str, value: Any) -> None:
    session().set(f"data.source.options.{name}", value)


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
            field(
                st.selectbox,
                "Encoding",
                "encoding",
                options=list(dict.fromkeys([shown.encoding, *_ENCODINGS])),
                accept_new_options=True,
            )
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


def reading_notes(lab: Lab) -> None:
    notes = lab.table.notes + [Note(text) for text in lab.dataset.notes]
    notes += [
        Note(f"Ignoring “{name}”. {reason}")
        for name, reason in lab.dataset.reasons.items()
        if lab.dataset.roles[name] == "ignored"
    ]
    if not notes:
        return
    notes.sort(key=lambda note: note.offer != "day_first")
    with st.container(border=True, gap="xsmall"):
        for number, note in enumerate(notes[:_OPEN_NOTES]):
            _note(lab, note, number)
        if len(notes) > _OPEN_NOTES:
            with st.expander(counted(len(notes) - _OPEN_NOTES, "more note")):
                for number, note in enumerate(notes[_OPEN_NOTES:_MOST_NOTES], _OPEN_NOTES):
                    _note(lab, note, number)
                if len(notes) > _MOST_NOTES:
                    st.caption(f"And {len(notes) - _MOST_NOTES:,} like these.")


def _note(lab: Lab, note: Note, number: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.say(note.text)
        if note.offer == "day_first":
            for label, first in (("Day first", True), ("Month first", False)):
                st.button(label, key=f"note.{number}.{first}", on_click=_set_option, args=("day_first", first))
        elif note.offer:
            merge = note.offer == "merge_case"
            merges = with_entry(lab.workspace.data.source.options.merge_case, str(note.column), merge)
            st.button(
                "Merge them" if merge else "Keep apart",
                key=f"note.{number}",
                on_click=_set_option,
                args=("merge_case", merges),
            )


def column_roles(lab: Lab) -> None:
    dataset, frame = lab.dataset, lab.prepared.frame
    names, key = list(dataset.roles), f"roles.{hash(lab.workspace.data)}.{session().resets}"
    blanks = lab.cached("blanks", lambda: frame.isna().sum())
    summary = pd.DataFrame(
        {
            "Column": names,
            "Role": list(dataset.roles.values()),
            "Missing": blanks[names].to_numpy(),
            "Remark": [dataset.reasons.get(name, "") for name in names],
        }
    )

    def apply() -> None:
        edited = {names[int(row)]: cells["Role"] for row, cells in st.session_state[key]["edited_rows"].items()}
        session().resets += 1
        session().update(lambda _: with_roles(lab, edited))

    st.caption("Double-click a role to change it.")
    role = st.column_config.SelectboxColumn(options=["number", "category", "date", "ignored"], required=True)
    st.data_editor(
        summary,
        key=key,
        on_change=apply,
        hide_index=True,
        disabled=["Column", "Missing", "Remark"],
        column_config={"Role": role},
        height=min(400, 36 + 33 * len(names)),
    )
