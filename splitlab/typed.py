"""Values that a person types, read as their column's cells are, and written so that they read back the same."""

import re
from collections.abc import Sequence

import numpy as np

from engine.cells import number_readings
from engine.cuts import MAX_CUTS
from engine.encoding import Column
from engine.wording import show_value
from splitlab.problems import Problem, quoted


def parse_cell(column: Column, text: str) -> float:
    """A number or a date, encoded; NaN if the text says that it is missing."""
    try:
        value = column.read(text)
    except ValueError:
        value = np.inf
    if np.isinf(value):
        raise _not_a_value(column, text)
    return value


def parse_point(column: Column, text: str) -> float:
    """A number or a date that cannot be missing, such as a cut."""
    if np.isnan(point := parse_cell(column, text)):
        raise _not_a_value(column, text)
    return point


def _not_a_value(column: Column, text: str) -> Problem:
    example = "a date like 2024-12-31" if column.kind == "date" else f"a number like {show_point(column, 2.5)}"
    return Problem(f"{quoted(column.name)} needs {example}, not {quoted(text.strip())}.")


def parse_points(column: Column, text: str) -> tuple[float, ...]:
    """Cuts as typed, sorted but never moved. A comma divides two cuts unless it can be part of one number."""
    if column.kind == "date":
        parts = re.split(r";|,(?! ?\d{4}\s*(?:[,;]|$))", text)  # Not in Jan 5, 2024.
    else:
        words = re.split(r";|,(?:\s|$)|(?<![$€£¥\s])\s++(?![$€£¥%](?:[,;\s]|$))", text)
        parts = [
            part for word in words for part in (word.split(",") if number_readings(word) == (None, None) else [word])
        ]
    points = tuple(sorted({parse_point(column, part) for part in parts if part.strip()}))
    if not 1 <= len(points) <= MAX_CUTS:
        raise Problem(f"Type 1 to {MAX_CUTS} cuts, with semicolons between them.")
    return points


def show_point(column: Column, value: float) -> str:
    """For a field. It has the column's own decimal mark, since 1.125 would come back as a thousand."""
    if np.isnan(value):
        return ""
    text = show_value(column, value)
    return text.replace(".", ",") if column.kind == "number" and column.recipe.decimal_comma else text


def show_points(column: Column, points: Sequence[float]) -> str:
    return ("; " if column.recipe.decimal_comma else ", ").join(show_point(column, point) for point in points)
