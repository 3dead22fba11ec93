"""Figures of impurity as cuts move."""

import numpy as np
import plotly.graph_objects as go

from engine.arrays import Array
from engine.cuts.analysis import grid, impurity_curve, impurity_landscape
from splitlab.output.palette import ACCENT
from splitlab.results.profile import Profile
from splitlab.ui.charts.columns import on_scale, scale_axis
from splitlab.ui.charts.figure import Spec, axis, figure

CURVE_PLACES = 500
LANDSCAPE_PLACES = 100


def _marker(x: Array, y: Array, name: str, symbol: str, colour: str) -> Spec:
    style = {"symbol": symbol, "size": 13, "color": colour, "line": {"color": "white", "width": 1}}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": style}


def curve(profile: Profile, name: str, moving: int) -> go.Figure:
    column, ordered, cuts = profile.encoded(name)[0], profile.ordered(name), profile.cuts(name)
    criterion = profile.analysis.workspace.cuts.criterion
    optimal = profile.optimal_cuts(name, len(cuts.points))
    places = grid(ordered, CURVE_PLACES, [*cuts.points, *optimal.points])
    impurities = impurity_curve(ordered, np.delete(cuts.points, moving).tolist(), places, criterion)
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": on_scale(column, places),
            "y": impurities.tolist(),
            "name": "As this cut moves",
            "line": {"color": ACCENT, "shape": "hv"},
        },
        {
            "type": "scatter",
            "mode": "lines",
            "x": on_scale(column, places[[0, -1]]),
            "y": [optimal.impurity] * 2,
            "name": "Optimum",
            "line": {"color": "#009e73", "dash": "dot"},
        },
        _marker(on_scale(column, [cuts.points[moving]]), np.array([cuts.impurity]), "Now", "circle", "#d55e00"),
    ]
    return figure(traces, 320, scale_axis(column, f"cut {moving + 1}"), axis(criterion.capitalize()), legend=True)


def landscape(profile: Profile, name: str) -> go.Figure:
    column, ordered, cuts = profile.encoded(name)[0], profile.ordered(name), profile.cuts(name)
    optimal = profile.optimal_cuts(name, 2)
    places = grid(ordered, LANDSCAPE_PLACES, optimal.points)
    heights = impurity_landscape(ordered, places, profile.analysis.workspace.cuts.criterion).round(4)
    heat = {
        "type": "heatmap",
        "x": on_scale(column, places),
        "y": on_scale(column, places),
        "z": heights.tolist(),
        "colorscale": "Cividis",
        "hoverongaps": False,
        "colorbar": {"thickness": 10},
        "hovertemplate": "%{x} and %{y}: %{z}<extra></extra>",
    }
    marks = [
        _marker(on_scale(column, points[:1]), on_scale(column, points[1:]), label, symbol, colour)
        for points, label, symbol, colour in (
            (list(cuts.points), "Now", "circle", "#d55e00"),
            (list(optimal.points), "Optimum", "star", "#00c896"),
        )
    ]
    return figure([heat, *marks], 320, scale_axis(column, "lower cut"), scale_axis(column, "upper cut"), legend=True)
