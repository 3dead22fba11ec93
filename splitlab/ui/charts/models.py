"""Figures of how models behave."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from engine.arrays import Array
from engine.evaluation.curves import PruningPoint
from engine.evaluation.measure import Measure
from engine.evaluation.metrics import Scores
from splitlab.output.palette import ACCENT, NEUTRAL, colour
from splitlab.results.profile import Profile
from splitlab.results.regions import Regions
from splitlab.ui.charts.columns import class_points
from splitlab.ui.charts.figure import Spec, axis, figure, named_axis, plain

_CURVE_POINTS = 300
_CURVE_HEIGHT = 460  # On a phone, each model takes a line of the legend.
_MOST_SHARES = 7
_MOST_TICKS = 8
# Apart from the class colours, since these lines are models or columns.
_SERIES = ("#7e6bd9", "#44aa99", "#cc6677", "#999933", "#88ccee", "#b5478a", "#ddcc77")
_MODEL_LINES = ("#7e6bd9", "#44aa99", "#cc6677", "#b0a030", NEUTRAL)


def _line(x: Sequence[float], y: Sequence[float], name: str, style: Spec, **trace: object) -> Spec:
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y), "name": name, "line": style, **trace}


def _upright(x: float) -> Spec:
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": "#d55e00", "width": 2},
    }


def _measure_axis(measure: Measure) -> Spec:
    title = f"{measure.name} (lower is better)" if measure.costs else measure.name
    return axis(title, tickformat=measure.number_format)


def by_k(validated: Array, tested: Array | None, k: int, measure: Measure) -> go.Figure:
    ks = range(1, len(validated) + 1)
    traces = [
        _line(
            ks,
            validated.tolist(),
            "Validated (for choosing k)",
            {"color": ACCENT, "width": 2.5},
            mode="lines+markers",
        )
    ]
    if tested is not None:
        traces.append(_line(ks, tested.tolist(), "Test rows (not for choosing k)", {"color": NEUTRAL, "dash": "dot"}))
    return figure(
        traces,
        330,
        axis("k"),
        _measure_axis(measure),
        legend=True,
        shapes=[_upright(k)],
        hovermode="x unified",
    )


def _apart(sizes: Sequence[int]) -> list[int]:
    """Those of the sizes whose labels do not touch on a phone's logarithmic axis."""
    ticks, least_ratio = [min(sizes)], (max(sizes) / min(sizes)) ** (1 / _MOST_TICKS)
    for size in sorted(sizes):
        if size > ticks[-1] * least_ratio:
            ticks.append(size)
    return ticks


def pruning(points: Sequence[PruningPoint], n_leaves: int, measure: Measure) -> go.Figure:
    sizes = [point.n_leaves for point in points]
    hover = ["unpruned" if point.confidence is None else f"confidence {point.confidence:g}" for point in points]
    traces = [
        _line(
            sizes,
            values,
            name,
            {"color": shade},
            mode="lines+markers",
            marker={"size": 11},
            text=hover,
            unselected={"marker": {"opacity": 1}},
        )
        for values, name, shade in (
            ([point.training for point in points], "Training rows", NEUTRAL),
            ([point.validated for point in points], "Validated", ACCENT),
        )
    ]
    return figure(
        traces,
        320,
        axis("leaves", type="log", tickvals=_apart(sizes), tickangle=0),
        _measure_axis(measure),
        legend=True,
        shapes=[_upright(n_leaves)],
    )


def _model_style(number: int) -> Spec:
    return {"color": _MODEL_LINES[number % 5], "dash": ("solid", "dash", "dot", "dashdot")[number // 5]}


def _by_top_share(traces: list[Spec], y: Spec) -> go.Figure:
    x = axis("share of the rows, likeliest first", tickformat=".0%", range=[-0.01, 1.01])
    return figure(traces, _CURVE_HEIGHT, x, y, legend=True)


def gains(results: Mapping[str, Scores], label: int) -> go.Figure:
    shares = np.linspace(0, 1, _CURVE_POINTS + 1)
    traces = [
        _line(shares.tolist(), np.interp(shares, *scores.gains(label)).tolist(), name, _model_style(number))
        for number, (name, scores) in enumerate(results.items())
    ]
    return _by_top_share(traces, axis("share of the class found", tickformat=".0%", range=[-0.01, 1.02]))


def lift(results: Mapping[str, Scores], label: int) -> go.Figure:
    shares, traces = np.arange(1, 101) / 100, []
    for number, (name, scores) in enumerate(results.items()):
        lifts = scores.lift(label, shares).tolist()
        traces.append(_line(shares.tolist(), lifts, f"{name} ({lifts[9]:.2f})", _model_style(number)))
    return _by_top_share(traces, axis("times as common as in all rows", rangemode="tozero"))


def curves(results: Mapping[str, Scores], label: int, *, roc: bool) -> go.Figure:
    traces = []
    for number, (name, scores) in enumerate(results.items()):
        x, y = scores.roc(label) if roc else scores.precision_recall(label)
        area = scores.roc_area(label) if roc else scores.average_precision(label)
        kept = np.unique(np.linspace(0, len(x) - 1, _CURVE_POINTS).astype(int))
        style = _model_style(number) | {"shape": "linear" if roc else "vh"}
        traces.append(_line(x[kept].tolist(), y[kept].tolist(), f"{name} ({area:.3f})", style))
    titles = ("false positive rate", "true positive rate") if roc else ("recall", "precision")
    return figure(
        traces, _CURVE_HEIGHT, axis(titles[0], range=[-0.01, 1.01]), axis(titles[1], range=[-0.01, 1.02]), legend=True
    )


def distance_shares(shares: Array, names: Sequence[str]) -> go.Figure:
    """`shares` is (neighbours, columns)."""
    main, rest = np.split(np.argsort(-shares.sum(axis=0), kind="stable"), [_MOST_SHARES])
    parts = [(plain(names[j], 24), shares[:, j], shade) for j, shade in zip(main, _SERIES, strict=False)]
    if len(rest):
        parts.append((f"{len(rest)} others", shares[:, rest].sum(axis=1), NEUTRAL))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "y": list(range(len(shares))),
            "x": part.tolist(),
            "name": name,
            "marker": {"color": shade},
            "hoverinfo": "x+name",
        }
        for name, part, shade in parts
    ]
    neighbours = named_axis(range(1, len(shares) + 1), "neighbour", autorange="reversed")
    return figure(
        traces,
        min(240 + 22 * len(shares), 600),
        axis("share of the distance", tickformat=".0%"),
        neighbours,
        legend=True,
        barmode="stack",
    )


def regions(profile: Profile, found: Regions, across: str, up: str) -> go.Figure:
    n = profile.n_classes
    heat = {
        "type": "heatmap",
        "x": found.x.tolist(),
        "y": found.y.tolist(),
        "z": found.labels.tolist(),
        "zmin": -0.5,
        "zmax": n - 0.5,
        "colorscale": [[(index + end) / n, colour(index)] for index in range(n) for end in (0, 1)],
        "opacity": 0.28,
        "showscale": False,
        "hoverinfo": "skip",
    }
    x, y = (
        axis(name, range=places[[0, -1]].tolist(), showgrid=False, zeroline=False)
        for name, places in ((across, found.x), (up, found.y))
    )
    return figure([heat, class_points(profile, across, up)], 360, x, y)
