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


def parse_points(column: Column, text: str, span: tuple[float, float] | None = None) -> tuple[float, ...]:
    """Cuts as typed, sorted but never moved. `span` is the column's range, which settles whether 10,20 is one cut."""
    if column.kind == "date":
        parts = re.split(r";|,(?! ?\d{4}\s*(?:[,;]|$))", text)  # Not in Jan 5, 2024.
    else:
        parts = [part for word in re.split(r";|,(?:\s|$)", text) for part in _numbers_in(column, word.strip(), span)]
    points = tuple(sorted({parse_point(column, part) for part in parts if part.strip()}))
    if not 1 <= len(points) <= MAX_CUTS:
        raise Problem(f"Type 1 to {MAX_CUTS} cuts, with semicolons between them.")
    return points


def _numbers_in(column: Column, word: str, span: tuple[float, float] | None) -> list[str]:
    """A word as one number or, divided at blanks or else at commas, as several."""
    by_blanks = re.split(r"(?<![$€£¥\s])\s++(?![$€£¥%](?:\s|$))", word)
    pieces = by_blanks if len(by_blanks) > 1 else word.split(",")
    if number_readings(word) == (None, None):
        return [part for piece in pieces for part in _numbers_in(column, piece, span)] if len(pieces) > 1 else pieces
    # No list has 000 in it, and none is written with the column's own decimal mark.
    could_be_list = not re.search(r"[, ]0\d", word) and not (column.recipe.decimal_comma and "," in word)
    if span is None or len(pieces) == 1 or not could_be_list:
        return [word]
    as_one, as_many = (all(span[0] <= parse_cell(column, part) <= span[1] for part in way) for way in ([word], pieces))
    if as_one and as_many:
        one = show_point(column, parse_cell(column, word))
        raise Problem(f"{quoted(word)} can be one cut or several. Write {one}, or {'; '.join(pieces)}.")
    return pieces if as_many else [word]


def show_point(column: Column, value: float) -> str:
    """For a field."""
    return "" if np.isnan(value) else with_own_mark(column, show_value(column, value))


def with_own_mark(column: Column, text: str) -> str:
    """A plain value with the column's decimal mark. Beside decimal commas, 1.125 would be a thousand."""
    return text.replace(".", ",") if column.kind == "number" and column.recipe.decimal_comma else text


def show_points(column: Column, points: Sequence[float]) -> str:
    return ("; " if column.recipe.decimal_comma else ", ").join(show_point(column, point) for point in points)
