"""Figures of the training rows, by class."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.arrays import Array
from engine.distributions import histogram, quantiles
from engine.encoding import Column
from engine.evaluation.splits import sample
from engine.wording import show_value
from splitlab.datasets.orders import class_order
from splitlab.output.palette import colour
from splitlab.results.profile import Profile
from splitlab.ui.charts.figure import Spec, axis, figure, named_axis, plain, wrapped

VIOLIN_POINTS = 200
MOST_CATEGORIES = 25
SCATTER_POINTS = 2000
_HEIGHT = 250
_FEW_VALUES = 6
_UPRIGHT_VIOLINS = 12
_MATRIX_LETTERS = 42
"""How many letters of its titles fit across the scatter matrix on a phone."""


def on_scale(column: Column, values: Array | list[float]) -> Array:
    """Plotly counts dates in milliseconds. It copies and sends an array whole, but a list item by item."""
    return np.asarray(values) * (1000 if column.kind == "date" else 1)


def scale_axis(column: Column, title: str | None = None) -> Spec:
    kind = "date" if column.kind == "date" else "linear"
    # Numbers of four digits are often years.
    return axis(column.name if title is None else title, type=kind, zeroline=False, separatethousands=False)


def has_few_values(profile: Profile, name: str) -> bool:
    """A smooth shape would show values between these, which do not exist."""
    return len(profile.ordered(name).values) <= _FEW_VALUES


def _value_names(profile: Profile, name: str) -> list[str]:
    return [show_value(profile.encoded(name)[0], value) for value in profile.ordered(name).values]


def violins(profile: Profile, name: str) -> go.Figure:
    column, ordered, classes = profile.encoded(name)[0], profile.ordered(name), profile.dataset.classes
    is_upright = len(classes) <= _UPRIGHT_VIOLINS
    traces = [
        {
            "type": "violin",
            "orientation": "v" if is_upright else "h",
            "x0" if is_upright else "y0": place,
            "y" if is_upright else "x": on_scale(column, quantiles(ordered, label, VIOLIN_POINTS)),
            "name": plain(classes[label]),
            "line": {"color": colour(label), "width": 1.5},
            "box": {"visible": True},
            "points": False,
            "spanmode": "hard",
            "width": 0.85,
            "hoverinfo": "y+name" if is_upright else "x+name",
        }
        for place, label in enumerate(class_order(classes))
    ]
    names = named_axis(classes[class_order(classes)])
    if is_upright:
        return figure(traces, _HEIGHT, names, scale_axis(column))
    # A line for each class, so that every name can be read at any width.
    lines = names | {"range": [len(classes) - 0.5, -0.5]}
    margin = {"l": 50, "r": 16, "t": 56, "b": 10}
    return figure(traces, 66 + 16 * len(classes), scale_axis(column) | {"side": "top"}, lines, margin=margin)


def _stacked(profile: Profile, places: Array, counts: Array, **trace: object) -> list[Spec]:
    classes, rows = profile.dataset.classes, counts.tolist()
    return [
        {"type": "bar", "x": places, "y": rows[i], "name": plain(classes[i]), "marker": {"color": colour(i)}, **trace}
        for i in class_order(classes)
    ]


def histograms(profile: Profile, name: str) -> go.Figure:
    column = profile.encoded(name)[0]
    edges, counts = histogram(profile.ordered(name), 40)
    traces = _stacked(profile, on_scale(column, (edges[1:] + edges[:-1]) / 2), counts)
    return figure(traces, _HEIGHT, scale_axis(column), axis("rows"), barmode="stack", bargap=0.05)


def category_bars(profile: Profile, name: str) -> go.Figure:
    column = profile.encoded(name)[0]
    counts = profile.category_counts(name).counts[:, column.display_order]
    names = [column.categories[code] for code in column.display_order]
    if len(names) > MOST_CATEGORIES and not column.recipe.order:
        common, rare = np.split(np.argsort(-counts.sum(axis=0), kind="stable"), [MOST_CATEGORIES - 1])
        names = [*(names[code] for code in common), f"({len(rare)} others)"]
        counts = np.column_stack([counts[:, common], counts[:, rare].sum(axis=1)])
    return _named_bars(profile, name, names, counts)


def value_bars(profile: Profile, name: str) -> go.Figure:
    return _named_bars(profile, name, _value_names(profile, name), np.diff(profile.ordered(name).prefix, axis=1))


def _named_bars(profile: Profile, name: str, names: list[str], counts: Array) -> go.Figure:
    traces = _stacked(profile, np.arange(len(names)), counts, hoverinfo="y+name")
    return figure(traces, _HEIGHT, named_axis(names, name), axis("rows"), barmode="stack")


def class_points(profile: Profile, across: str, up: str, size: float = 6) -> Spec:
    """In random order, so that no class paints over another."""
    rows = np.random.default_rng(0).permutation(sample(len(profile.train), SCATTER_POINTS))
    labels, names = profile.train.labels[rows].tolist(), list(map(plain, profile.dataset.classes))
    (x_column, x), (y_column, y) = profile.encoded(across), profile.encoded(up)
    return {
        "type": "scatter",
        "mode": "markers",
        "hoverinfo": "x+y+text",
        "x": on_scale(x_column, x[rows]),
        "y": on_scale(y_column, y[rows]),
        "text": [names[label] for label in labels],
        "marker": {"color": list(map(colour, labels)), "size": size, "opacity": 0.8},
    }


def _matrix_axis(profile: Profile, name: str, n_panels: int) -> Spec:
    column = profile.encoded(name)[0]
    spec = scale_axis(column) | {"title": {"text": wrapped(name, _MATRIX_LETTERS // n_panels), "font": {"size": 12}}}
    if has_few_values(profile, name):
        spec |= {"tickvals": on_scale(column, profile.ordered(name).values), "ticktext": _value_names(profile, name)}
    return spec


def scatter_matrix(profile: Profile, names: list[str]) -> go.Figure:
    """The lower triangle, as SVG: plotly's own matrix needs WebGL."""
    n, traces = len(names) - 1, []
    layout: Spec = {}
    for place in range(n):
        suffix, span = str(place + 1) if place else "", [place / n + 0.012, (place + 1) / n - 0.012]
        layout[f"xaxis{suffix}"] = _matrix_axis(profile, names[place], n) | {
            "domain": span,
            "anchor": f"y{n if n > 1 else ''}",
            "showgrid": True,
        }
        layout[f"yaxis{suffix}"] = _matrix_axis(profile, names[place + 1], n) | {
            "domain": [1 - span[1], 1 - span[0]],
            "anchor": "x",
        }
        for left in range(place + 1):
            axes = {"xaxis": f"x{left + 1 if left else ''}", "yaxis": f"y{suffix}"}
            traces.append(class_points(profile, names[left], names[place + 1], 4) | axes)
    return figure(traces, 500, layout.pop("xaxis"), layout.pop("yaxis"), **layout)


def image_pixels(rows: pd.DataFrame | Array, side: int, darkest: float) -> list[Array]:
    """Rows of pixels as dark-on-white pictures, enlarged without blur."""
    shades = 255 - np.nan_to_num(np.asarray(rows, dtype=float) / (darkest or 1)).clip(0, 1) * 255
    zoom = max(64 // side, 1)
    return list(shades.astype(np.uint8).reshape(-1, side, side).repeat(zoom, axis=1).repeat(zoom, axis=2))
