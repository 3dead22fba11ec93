"""A numeric target, cut into classes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from msgspec.structs import replace

from engine.inputs import kind_of
from splitlab.problems import Problem, quoted
from splitlab.state.workspace import CutTarget, DataSettings

USUAL_CLASSES = 3


def check_cuttable(column: pd.Series) -> None:
    if kind_of(column) != "number" or column.nunique() < 2:
        raise Problem(f"Only a column of different numbers can be cut into classes, and {quoted(column.name)} is not.")


def equal_counts(column: pd.Series, n_classes: int) -> tuple[float, ...]:
    """Each point is the value that comes nearest to an even share. Equal values stay together, so there may be fewer.

    >>> equal_counts(pd.Series([1, 2, 3, 4, 5, 6]), 3), equal_counts(pd.Series([0, 9, 9, 9, 9, 9]), 3)
    ((2.0, 4.0), (0.0,))
    """
    check_cuttable(column)
    values, counts = np.unique(column.dropna().to_numpy(float), return_counts=True)
    up_to, points, used = counts.cumsum(), [], 0
    for remaining in range(n_classes, 1, -1):
        if used == len(values) - 1:
            break
        below = up_to[used - 1] if used else 0
        used += int(np.abs(up_to[used:-1] - below - (up_to[-1] - below) / remaining).argmin()) + 1
        points.append(float(values[used - 1]))
    return tuple(points)


def class_names(points: Sequence[float]) -> list[str]:
    """
    >>> class_names([5, 7.5])
    ['<= 5', '(5, 7.5]', '> 7.5']
    """
    shown = [np.format_float_positional(point + 0.0, trim="-") for point in points]
    return [f"<= {shown[0]}", *(f"({low}, {high}]" for low, high in pairwise(shown)), f"> {shown[-1]}"]


def as_classes(column: pd.Series, points: Sequence[float]) -> pd.Series:
    points = sorted(set(points))
    names = np.array(class_names(points), object)[np.searchsorted(points, column.to_numpy(float))]
    return pd.Series(names, column.index, "str", column.name).mask(column.isna().to_numpy())


def cut_points(data: DataSettings, raw_name: str) -> tuple[float, ...]:
    """Where a column is cut while it is the target; nowhere, if it has no such step."""
    return next((step.points for step in data.steps if isinstance(step, CutTarget) and step.column == raw_name), ())


def with_cut(data: DataSettings, raw_name: str, points: Sequence[float]) -> DataSettings:
    """There is one target, so a cut replaces any other. Without points, none is left."""
    if points and tuple(points) == cut_points(data, raw_name):
        return data
    others = tuple(step for step in data.steps if not isinstance(step, CutTarget))
    return replace(data, steps=(*others, CutTarget(raw_name, tuple(points))) if points else others)
