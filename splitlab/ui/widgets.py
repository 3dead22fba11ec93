"""Controls tied to the workspace, and displays that keep users' text literal."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import plotly.graph_objects as go
import pyarrow as pa
import streamlit as st

from engine.arrays import Progress
from engine.wording import literal
from splitlab.output import markup
from splitlab.output.spreadsheets import XLSX_ROWS, to_csv, to_xlsx
from splitlab.problems import Problem, counted
from splitlab.results.cache import is_heavy_file, working
from splitlab.state.workspace import value_at
from splitlab.ui.failures import explained
from splitlab.ui.session import session
from splitlab.ui.waiting import release_upload

Option = TypeVar("Option")
_SHOWN_CELLS = 20_000
_UNASKED_SECONDS = 5
_CHART_CONFIG = {"displayModeBar": False}


def controlled(
    widget: Callable[..., Any], label: str, key: str, value: Option, apply: Callable[[Any], None], /, **options: Any
) -> Option:
    """Show `value` in a widget, and call `apply` with what the user makes of it.

    A widget that the browser mounts late, as in a popover, starts from its default and reports that as a change.
    So `value` is the default too. Where the default must stay None, to make the widget clearable, `value` is sent
    anew on every run; for the others that would undo typing in progress.
    """
    clearable = "value" in options or "index" in options
    if clearable or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    if widget in (st.multiselect, switch):
        options["default"] = value
    elif widget == st.selectbox:
        options.setdefault("index", options["options"].index(value) if value in options["options"] else None)
    else:
        options.setdefault("value", value)

    def changed() -> None:
        new = st.session_state[key]
        with session().attempt():
            apply(new)

    widget(label, key=key, on_change=changed, **options)
    return value


def setting(widget: Callable[..., Any], label: str, path: str, **options: Any) -> Any:
    """A widget for the workspace's field at a dotted `path`."""
    value = value_at(session().workspace, path)
    return controlled(widget, label, path, value, lambda new: session().set(path, new), **options)


def switch(label: str, **options: Any) -> Any:
    """A row of buttons, of which one is always on."""
    return st.segmented_control(label, required=True, **options)


def choice(
    widget: Callable[..., Any], label: str, name: str, among: Sequence[Option], default: int = 0, **options: Any
) -> Option:
    """A selection that only changes the view, among values that can be saved as they are, such as columns."""
    value = session().chosen(name)
    value = among[among.index(value)] if value in among else among[min(default, len(among) - 1)]
    return controlled(
        widget, label, f"view.{name}", value, lambda new: session().choose(name, new), options=among, **options
    )


def keyed_choice(
    widget: Callable[..., Any], label: str, name: str, labels: Mapping[str, str], default: int = 0, **options: Any
) -> str:
    """A selection among worded options, given as {key: label}. The view keeps the key, which is returned."""
    keys = {text: key for key, text in labels.items()}
    chosen = _chosen_key(name, list(labels), default)
    controlled(
        widget,
        label,
        f"view.{name}",
        labels[chosen],
        lambda new: session().choose(name, keys.get(new)),
        options=list(keys),
        **options,
    )
    return chosen


def _chosen_key(name: str, keys: list[str], default: int = 0) -> str:
    saved = session().chosen(name)
    return saved if saved in keys else keys[min(default, len(keys) - 1)]


def entry(widget: Callable[..., Any], label: str, name: str, default: Option, **options: Any) -> Option:
    """A text or a tick that only changes the view."""
    saved = session().chosen(name)
    value = saved if isinstance(saved, type(default)) else default
    return controlled(widget, label, f"view.{name}", value, lambda new: session().choose(name, new), **options)


def choices(label: str, name: str, among: Sequence[str], default: Sequence[str], **options: Any) -> list[str]:
    saved = session().chosen(name)
    values = (
        [value for value in dict.fromkeys(map(str, saved)) if value in among] if isinstance(saved, list | tuple) else []
    )
    # Cleared stays cleared. The default stands in only for no choice, or for columns that are gone.
    values = (values if values or saved in ([], ()) else list(default))[: options.get("max_selections")]
    return controlled(
        st.multiselect,
        label,
        f"view.{name}",
        values,
        lambda new: session().choose(name, tuple(new)),
        options=among,
        **options,
    )


class Tab(NamedTuple):
    """Saved views hold the `key`, so it never changes."""

    key: str
    label: str
    show: Callable[[], object]


def tabs(name: str, contents: Sequence[Tab]) -> None:
    """Only the open tab runs."""
    key, labels = f"view.{name}", {tab.key: tab.label for tab in contents}
    keys = {tab.label: tab.key for tab in contents}
    wanted = list(labels).index(_chosen_key(name, list(labels)))
    # Every time: with other labels it is a new widget, which starts on its first tab.
    st.session_state[key] = contents[wanted].label
    # The browser keeps old tabs until the run ends, and then opens the wrong one. So other labels get another place.
    before, place = session().tab_places.get(name, (labels, 0))
    place = place if labels == before else 1 - place
    session().tab_places[name] = labels, place
    holder = st.container(gap=None)
    if place == 1:
        holder.empty()
    opened = holder.tabs(list(keys), key=key, on_change=lambda: session().choose(name, keys.get(st.session_state[key])))
    if place == 0:
        holder.empty()
    with opened[wanted]:
        contents[wanted].show()


def uploader(label: str, name: str, receive: Callable[[str, bytes], None], **options: Any) -> None:
    """The file goes to `receive` once, and the uploader is empty again."""
    key = f"upload.{name}.{session().resets}"

    def hand_over() -> None:
        if (file := st.session_state[key]) is not None:
            state, data = session(), file.getvalue()
            state.resets += 1
            release_upload(file.file_id)
            with state.attempt():
                state.admit(data)
                receive(file.name, data)

    st.file_uploader(label, key=key, on_change=hand_over, **options)


def say(text: str, show: Callable[..., Any] = st.markdown) -> None:
    """Show a sentence that may hold users' text."""
    show(literal(text))


@contextmanager
def errors_in_place() -> Iterator[None]:
    """A failure ends this part of the page with a message, and the rest is still drawn."""
    try:
        yield
    except Exception as error:
        say(explained(error), st.error)


def may_search(seconds: float) -> bool:
    """Whether a search for cuts is short, or no longer than one that the user has agreed to."""
    agreed = session().chosen("seconds to wait")
    return seconds <= max(_UNASKED_SECONDS, agreed if type(agreed) is int else 0)


def asked_to_search(label: str, seconds: float) -> bool:
    """Like `may_search`, and if not, offer a button that says how long it may take."""
    if may_search(seconds):
        return True
    wait = f"{5 * ceil(seconds / 5)} seconds" if seconds <= 90 else counted(ceil(seconds / 60), "minute")
    st.button(f"{label} (up to about {wait})", on_click=session().choose, args=("seconds to wait", ceil(seconds)))
    return False


def remark(text: str) -> None:
    say(text, st.caption)


def table(header: Sequence[object], rows: Iterable[Sequence[object]], **options: Any) -> None:
    st.html(markup.table(header, rows, **options))


def chart(figure: go.Figure, **options: Any) -> Any:
    return st.plotly_chart(figure, config=_CHART_CONFIG, **options)


def rows(frame: pd.DataFrame, key: str | None = None, height: int = 280) -> int:
    """Show the first rows of a table. With a `key`, one can be picked: returns its position, or 0."""
    shown = frame.iloc[: min(max(_SHOWN_CELLS // min(frame.shape[1], 100), 50), 1000), :100]
    if shown.shape != frame.shape:
        st.caption(f"Showing {len(shown):,} of {len(frame):,} rows and {shown.shape[1]} of {frame.shape[1]:,} columns.")
    shown = shown.set_axis(_distinct([str(name) for name in shown.columns], str(shown.index.name)), axis=1)
    for name in shown.select_dtypes("str"):
        shown[name] = shown[name].str.slice(0, 200)
    for name, dates in shown.select_dtypes("datetime").items():
        if dates.equals(dates.dt.normalize()):  # Without a time of day, none is shown.
            shown[name] = dates.astype(pd.ArrowDtype(pa.date32()))
    height = min(height, 36 + 33 * max(len(shown), 1))
    if key is None:
        st.dataframe(shown, height=height, placeholder="")
        return 0
    event = st.dataframe(
        shown, height=height, placeholder="", key=key, on_select="rerun", selection_mode="single-row-required"
    )
    return next((row for row in event["selection"]["rows"] if row < len(shown)), 0)


def _distinct(names: list[str], *taken: str) -> list[str]:
    seen = set(taken)
    for position, name in enumerate(names):
        while name in seen:
            name += " "
        seen.add(name)
        names[position] = name
    return names


def download(label: str, name: str, make: Callable[[], str | bytes], **options: Any) -> None:
    """The file is made only when the button is pressed, outside any run of the page."""
    state = session()

    def made() -> str | bytes:
        try:
            rows = state.rows_to_predict
            with working(heavy=state.analysis().is_heavy() or (rows is not None and is_heavy_file(rows[1]))):
                return make()
        except Exception as error:
            # The browser only says that the download failed. The next run says why.
            state.problem = f"{name} could not be made. {explained(error)}"
            raise Problem(state.problem) from None

    st.download_button(label, made, name, on_click="ignore", **options)


def table_downloads(what: str, stem: str, make: Callable[[], pd.DataFrame], n_rows: int) -> None:
    download(f"{what} (CSV)", f"{stem}.csv", lambda: to_csv(make()))
    if n_rows <= XLSX_ROWS:
        download(f"{what} (Excel)", f"{stem}.xlsx", lambda: to_xlsx(make()))


@contextmanager
def progress(text: str) -> Iterator[Progress]:
    """A bar that appears only if there is work to report. Each report also lets a newer click interrupt the work."""
    slot = st.empty()

    def report(done: int, total: int) -> None:
        slot.progress(done / total, literal(text))

    yield report
    slot.empty()
