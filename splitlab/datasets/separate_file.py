"""Test rows that come in a file of their own."""

from collections.abc import Sequence

import pandas as pd
from msgspec import structs

from engine.cells import find_columns
from engine.encoding import Column, Recipe, fit_and_encode
from engine.inputs import as_inputs
from splitlab.limits import Limits
from splitlab.problems import Problem, quoted
from splitlab.reading import ReadOptions
from splitlab.reading.encodings import is_code_page
from splitlab.reading.for_model import read_for_model
from splitlab.reading.table import named_cells


def read_test_file(
    data: bytes, training: pd.DataFrame, target: str, recipes: dict[str, Recipe], options: ReadOptions, limits: Limits
) -> tuple[pd.DataFrame, list[str]]:
    """Read as for predicting, with the target as one more column: renames and merges apply, and filters do not."""
    columns = fit_and_encode(as_inputs(training), recipes)[0]
    alike = ReadOptions(day_first=options.day_first, keep_totals=options.keep_totals)
    try:
        # A test file is short, so its code page is easily mistaken. It is the training file's.
        if is_code_page(options.encoding) and is_code_page(named_cells(data, alike, limits).detected.encoding):
            alike = structs.replace(alike, encoding=options.encoding)
        rows = read_for_model(data, columns, None, alike, limits)
    except Problem as problem:
        if _lacks_only(target, data, columns, alike, limits):
            raise Problem(
                f"The test file has no column {quoted(target)}, so its rows cannot be scored. To get their classes,"
                " give the file to Predict. If that column has another name there, rename it."
            ) from None
        if type(problem) is not Problem:  # Such as a full host, which is no fault of the file's.
            raise
        raise Problem(f"Test file: {problem}") from None
    frame = rows.features.set_axis(pd.Index(rows.lines, name="line"))
    return frame, [f"Test file: {note.text}" for note in rows.notes]


def _lacks_only(target: str, data: bytes, columns: Sequence[Column], options: ReadOptions, limits: Limits) -> bool:
    try:
        names = named_cells(data, options, limits).names
    except Problem:
        return False
    places = find_columns([column.aliases for column in columns], names)
    return [column.name for column, place in zip(columns, places, strict=True) if place is None] == [target]


def has_column(data: bytes, aliases: tuple[str, str], limits: Limits) -> bool:
    try:
        return find_columns([aliases], named_cells(data, ReadOptions(), limits).names) != [None]
    except Problem:  # Reading the file's rows will say why.
        return False
