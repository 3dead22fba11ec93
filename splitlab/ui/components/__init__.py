"""Browser components, in plain JavaScript with no build step and nothing to fetch."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from engine.arrays import Array
from engine.export.cards import cards, shown_nodes
from engine.tree.models import TreeModel
from splitlab.datasets.orders import class_order
from splitlab.output.tree_picture import window

_WINDOW_NODES = 600
_UNSEEN = ("guard", "memory")
"""They draw nothing and are on every page, so they go without the shared script and styles."""


@cache
def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _mount(name: str, key: str, data: dict[str, Any], **handlers: Callable[[Any], None]) -> None:
    """Each handler is called with the value of the event of its name."""
    shared, css = ("", None) if name in _UNSEEN else (_source("dom.js"), _source("components.css"))
    component = st.components.v2.component(f"splitlab_{name}", js=shared + _source(f"{name}.js"), css=css)

    def listener(event: str) -> Callable[[], None]:
        return lambda: handlers[event](st.session_state[key][event])

    listeners: dict[str, Any] = {f"on_{event}_change": listener(event) for event in handlers}
    component(key=key, data=data, **listeners)


def _kept(key: str, event: str) -> Any:
    """The last value that a component kept. Sent back, it tells the browser that this run has seen it."""
    return st.session_state.get(key, {}).get(event)


def tree_viewer(
    model: TreeModel,
    colours: Sequence[str],
    key: str,
    *,
    selected: int | None = None,
    lit: Sequence[int] = (),
    interest: str | None = None,
    height: int = 498,
    unfolded: bool = False,
    on_select: Callable[[int], None] | None = None,
) -> None:
    """A large tree is sent in part: its top, and whatever is near the `selected` or `lit` nodes.

    Nodes show the rate of the class named `interest`, or else of their own class.
    """
    tree, fitted = model.tree_, model.fitted()
    shown = cards(fitted, shown_nodes(fitted, window(tree, [selected or 0, *lit], _WINDOW_NODES)), interest)
    data = {
        "cards": [list(vars(card).values()) for card in shown],
        "version": hash(
            (
                *(tuple(array) if array.dtype == object else array.tobytes() for array in tree.arrays()),
                fitted.verdicts.tobytes(),
                interest,
                *((c.name, c.categories, c.cuts, c.recipe.order) for c in model.columns_),
                *model.classes_,
            )
        )
        % 2**53,
        "colours": colours,
        "interest": interest if interest in list(map(str, model.classes_)) else None,
        "selected": selected,
        "lit": list(lit),
        "edited": sorted(model.edited_nodes()),
        "height": height,
        "unfolded": unfolded,
    }
    _mount("tree", key, data, select=lambda node: on_select(node) if on_select and node in range(len(tree)) else None)


def png_download(svg: str, name: str) -> None:
    """A preview of `svg`, and a button with which the browser saves it as the PNG file `name`."""
    _mount("picture", f"picture-{name}", {"svg": svg, "name": name})


def cut_editor(
    edges: Array,
    counts: Array,
    colours: Sequence[str],
    points: Sequence[float],
    optimal: Sequence[float],
    *,
    step: float,
    is_date: bool,
    on_move: Callable[[tuple[float, ...], int], None],
    on_bin: Callable[[int], None],
) -> None:
    """A stacked histogram, `counts` (classes, bars), with lines to drag. They snap to multiples of `step`.

    `on_move` gets all the points, in rising order, and the index among them of the one that moved.
    """

    def move(event: dict[str, Any] | None) -> None:
        if event:
            moved = tuple(sorted(set(map(float, event["points"]))))
            on_move(moved, moved.index(float(event["points"][event["index"]])))

    data = {
        "edges": edges.tolist(),
        "counts": counts.T.tolist(),
        "colours": colours,
        "points": points,
        "optimal": optimal,
        "step": step,
        "isDate": is_date,
        "heard": (_kept("cut-editor", "move") or {}).get("id"),
    }
    _mount("cuts", "cut-editor", data, move=move, bin=on_bin)


def confusion_matrix(
    labels: Collection[object], counts: Array, key: str, selected: Sequence[int] | None, on_pick: Callable[[Any], None]
) -> None:
    shown = {"labels": list(map(str, labels)), "order": class_order(list(labels)), "counts": counts.tolist()}
    _mount("matrix", key, shown | {"selected": selected}, pick=on_pick)


def drawing_pad(strokes: Any, on_draw: Callable[[Any], None]) -> None:
    _mount("pad", "drawing-pad", {"strokes": strokes}, draw=on_draw)


def keep_in_tab(name: str, text: str) -> None:
    """Keep `text` in the browser tab's sessionStorage."""
    _mount("memory", f"tab-{name}", {"name": name, "text": text})


def recall_from_tab(names: Sequence[str], on_recall: Callable[..., None]) -> None:
    """`on_recall` gets the text kept under each name, which is empty if there is none."""
    _mount("memory", "tab-recall", {"recall": names}, recall=lambda texts: on_recall(*texts))


def page_guard(on_wait: Callable[[], None]) -> None:
    """Makes a click wait for what was typed, a double click act once, and Back go to the page before.

    A click that waits asks for one more run, before which `on_wait` is called.
    """
    _mount("guard", "page-guard", {"heard": _kept("page-guard", "ask")}, ask=lambda _: on_wait())
