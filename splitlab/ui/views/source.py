"""The Data page's controls: where the table comes from, which columns count, and how it is divided."""

from collections.abc import Callable

import pandas as pd
import streamlit as st
from msgspec.structs import replace

from splitlab.datasets.orders import categories_in_order
from splitlab.datasets.timeline import RANDOM_SPLITS, ordered_columns
from splitlab.limits import HOSTED, MB
from splitlab.reading.formats import EXTENSIONS
from splitlab.results.analysis import Analysis
from splitlab.results.profile import Profile
from splitlab.state.lessons import LESSONS, lesson_workspace
from splitlab.state.samples import SAMPLES, sample_workspace
from splitlab.state.workspace import PASTED, Split
from splitlab.ui import widgets
from splitlab.ui.actions import with_order, with_roles, with_shares
from splitlab.ui.navigation import script_of
from splitlab.ui.session import session

_SPLITS = {
    "stratified": "Random, by class",
    "grouped": "Random, identical rows together",
    "time": "By time: earlier rows train",
    "first": "First rows for training",
    "last": "Last rows for training",
    "all": "All rows for training",
    "file": "Test rows from a file",
}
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


def picker(analysis: Analysis) -> None:
    state, source = session(), analysis.workspace.data.source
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
    limits = analysis.limits
    formats = f"A table ({', '.join(EXTENSIONS)}), a project file or a model."
    where = " on this shared host" if limits is HOSTED else ""
    bounds = f" Up to {limits.file_bytes // MB:,} MB and {limits.rows:,} rows{where}."
    widgets.uploader("Or your own file", "table", state.open_file, help=formats + bounds)
    if source.digest:
        widgets.remark(f"In use: {source.name}, {len(analysis.table.frame):,} rows.")
    with st.container(horizontal=True, gap="xsmall"):
        with st.popover("Paste a table", key=f"paste.{source.digest}"), st.form("paste", border=False, width=420):
            st.text_area("Cells copied from a spreadsheet, or CSV text", key="pasted", height=180)
            st.form_submit_button(
                "Use this table", on_click=lambda: state.open_file(PASTED, st.session_state["pasted"].encode())
            )
        st.popover("Tutorial files").markdown(_TUTORIAL_FILES)


def split_controls(analysis: Analysis) -> None:
    state, split = session(), analysis.workspace.data.split
    likely = Profile(analysis).likely_time()

    def choose(method: str) -> None:
        state.set("data.split", replace(split, method=method, by=(split.by or likely) if method == "time" else ()))

    widgets.controlled(
        st.selectbox, "Split", "data.split.method", split.method, choose, options=list(_SPLITS), format_func=_SPLITS.get
    )
    if split.method == "time":
        _time_columns(analysis)
    if split.method == "file":
        widgets.uploader("Test file", "test", state.open_test_file)
        if split.test_file:
            widgets.remark(f"Testing on {split.test_file.name}")
    _shares(split)
    if advice := Profile(analysis).time_advice():
        widgets.remark(advice)
        st.button("Split by time", on_click=choose, args=("time",))


def _shares(split: Split) -> None:
    """Validation rows come out of the training rows, so the test rows stay the same."""
    whole, validation = split.learning_percent, split.validation_percent

    def share(
        label: str, value: int, shares: Callable[[int], tuple[int, int]], least: int, most: int, **more: str
    ) -> None:
        def apply(new: int) -> None:
            session().update(lambda workspace: with_shares(workspace, *shares(new)))

        bounds = {"min_value": min(least, value), "max_value": max(most, value), "step": 5}
        widgets.controlled(st.number_input, label, f"share.{label}", value, apply, **bounds, **more)

    left, right = st.columns(2)
    if split.has_share:
        with left:
            most = 100 - validation if validation else 95
            share("Training rows, %", whole - validation, lambda new: (new, validation), 5, most)
    with right if split.has_share else left:
        purpose = "Rows set aside to choose settings and to prune. With 0, folds of the training rows do the choosing."
        share("Validation, %", validation, lambda new: (whole - new, new), 0, whole - 5, help=purpose)
    if split.method in RANDOM_SPLITS or (validation and not split.has_share):
        widgets.setting(st.number_input, "Seed", "data.split.seed", min_value=0, max_value=10**9)


def _time_columns(analysis: Analysis) -> None:
    data = analysis.workspace.data
    usable = ordered_columns(analysis.prepared, data, analysis.dataset.target)
    widgets.controlled(
        st.multiselect,
        "In order of",
        "data.split.by",
        [name for name in data.split.by if name in usable],
        lambda names: session().set("data.split.by", tuple(names)),
        options=usable,
        placeholder="the file's own order",
        wrap=True,
        help="A date, or any ordered columns, the coarsest first: year, month, day. Validation follows time too.",
    )


def column_roles(analysis: Analysis) -> None:
    dataset, frame = analysis.dataset, analysis.prepared.frame
    names, key = list(dataset.roles), f"roles.{hash(analysis.workspace.data)}.{session().resets}"
    blanks = analysis.cached("blanks", lambda: frame.isna().sum())
    summary = pd.DataFrame(
        {
            "Column": names,
            "Role": list(dataset.roles.values()),
            "Missing": blanks[names].to_numpy(),
            "Remark": [dataset.reasons.get(name) or _order_text(analysis, name) for name in names],
        }
    )

    def apply() -> None:
        edited = {names[int(row)]: cells["Role"] for row, cells in st.session_state[key]["edited_rows"].items()}
        session().resets += 1
        session().update(lambda _: with_roles(analysis, edited))

    st.caption("Double-click a role to change it. A weight says how many rows each row stands for.")
    role = st.column_config.SelectboxColumn(options=["number", "category", "date", "weight", "ignored"], required=True)
    st.data_editor(
        summary,
        key=key,
        on_change=apply,
        hide_index=True,
        disabled=["Column", "Missing", "Remark"],
        column_config={"Role": role},
        height=min(300, 36 + 33 * len(names)),
    )
    _category_order(analysis)


def _order_of(analysis: Analysis, name: str) -> tuple[str, ...]:
    recipe = analysis.dataset.recipes.get(name)
    return recipe.order if recipe else ()


def _order_text(analysis: Analysis, name: str) -> str:
    return " < ".join(_order_of(analysis, name))


def _category_order(analysis: Analysis) -> None:
    names = [name for name, role in analysis.dataset.roles.items() if role == "category"]
    if not names:
        return
    left, right = st.columns([1, 3])
    with left:
        name = widgets.choice(st.selectbox, "Order the categories of", "ordered column", names)
    order, natural = _order_of(analysis, name), categories_in_order(analysis.prepared, name)
    key = f"order.{hash((name, order, natural))}"
    right.multiselect(
        "From lowest to highest", natural, order, key=key, placeholder="No order. Pick the lowest category first"
    )

    def apply() -> None:
        session().update(lambda _: with_order(analysis, name, st.session_state[key] or natural))

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Use this order", on_click=apply)
        st.button(
            "Remove the order",
            disabled=not order,
            on_click=session().update,
            args=(lambda _: with_order(analysis, name, ()),),
        )
        st.caption("Trees then split it into lower and higher. Categories not picked come last, as they are listed.")
