"""Figures of a sweep. Bars reach one standard deviation to each side."""

from collections.abc import Sequence

import plotly.graph_objects as go

from engine.evaluation.measure import Measure
from splitlab.output.palette import ACCENT, NEUTRAL
from splitlab.results.sweeps import Axis, Point
from splitlab.ui.charts.figure import Spec, axis, figure, named_axis

_HEIGHT = 280


def _series(points: Sequence[Point], part: str, name: str, colour: str, varied: Axis, dash: str = "solid") -> Spec:
    spreads = [getattr(point, part) for point in points]
    return {
        "type": "scatter",
        "mode": "markers" if varied.fixed else "lines+markers",
        "name": name,
        "x": list(range(len(points))),
        "y": [spread.mean for spread in spreads],
        "error_y": {"array": [spread.deviation or 0 for spread in spreads], "color": colour, "thickness": 1},
        "line": {"color": colour, "dash": dash},
        "marker": {"color": colour, "size": 7},
    }


def _across(points: Sequence[Point], varied: Axis) -> Spec:
    title = varied.label.partition(" (")[0] if varied.setting else varied.label
    return named_axis([point.label for point in points], title, range=[-0.5, len(points) - 0.5])


def scores(points: Sequence[Point], varied: Axis, measure: Measure) -> go.Figure:
    traces = [
        _series(points, "training", "Training", "#cc6677", varied, "dash"),
        _series(points, "validated", "Validated", ACCENT, varied),
    ]
    if points[0].test:
        traces.append(_series(points, "test", "Test (for reporting)", NEUTRAL, varied, "dot"))
    up = axis(measure.name, tickformat=measure.number_format)
    return figure(traces, _HEIGHT, _across(points, varied), up, legend=True, hovermode="x unified")


def sizes(points: Sequence[Point], varied: Axis, unit: str) -> go.Figure:
    up = axis(unit, rangemode="tozero", hoverformat=",.1f")
    return figure(
        [_series(points, "size", "Size", "#7e6bd9", varied)], _HEIGHT, _across(points, varied), up, legend=True
    )
