"""What all figures share."""

import html
import textwrap
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

Spec = dict[str, Any]


def plain(text: object, at_most: int = 200) -> str:
    """Users' text for plotly, which would act on tags, entities, $formulas$ and %{fields}."""
    text = str(text)
    text = text if len(text) <= at_most else text[: at_most - 1] + "…"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def wrapped(text: str, width: int) -> str:
    """Like `plain`, on up to three lines, which end at spaces, hyphens and underscores where they can."""
    # textwrap breaks at a tab, and not at an underscore.
    lines = textwrap.wrap(
        " ".join(text.split()).replace("_", "_\t"), width + 1, expand_tabs=False, replace_whitespace=False
    )
    lines = [line.replace("\t", "") for line in lines]
    if len(lines) > 3:
        lines[2:] = [lines[2][: width - 1] + "…"]
    return "<br>".join(map(plain, lines))


def axis(title: object = "", **options: Any) -> Spec:
    return {"automargin": True, **options} | ({"title": {"text": plain(title, 36)}} if title else {})


def named_axis(labels: Iterable[object], title: object = "", **options: Any) -> Spec:
    """Positions 0, 1, ... shown by name, so that plotly can neither merge 01 with 1 nor take a name for a date."""
    names = [plain(label, 28) for label in labels]
    return axis(
        title,
        tickmode="array",
        tickvals=list(range(len(names))),
        ticktext=names,
        ticklabeloverflow="allow",
        showgrid=False,
        zeroline=False,
        **options,
    )


def figure(traces: list[Spec], height: int, x: Spec, y: Spec, *, legend: bool = False, **layout: Any) -> go.Figure:
    layout = {
        "height": height,
        "xaxis": x,
        "yaxis": y,
        "showlegend": legend,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0, "maxheight": 0.65},
        # Room for ordinary ticks and titles. Where they need more, plotly draws the whole figure a second time.
        "margin": {"l": 86, "r": 16, "t": 42 if legend else 10, "b": 64 if "title" in x else 36},
        # Every colour is given, and Streamlit adds its theme in the browser.
        "template": {"layout": {}},
        "dragmode": False,
        "hoverlabel": {"namelength": 60},
    } | layout
    # Checking every property takes plotly longer than all the rest of a page.
    return go.Figure({"data": traces, "layout": layout}, _validate=False)
