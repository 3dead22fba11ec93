"""Read a file to predict on or test on, as the model's own file was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Array
from engine.encoding import Column
from engine.inputs import as_text
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.numbers import Decimal, parse_numbers
from splitlab.reading.table import named_cells, with_types


@dataclass(frozen=True)
class RowsToPredict:
    """`as_given` is every row and column as the file has it; `features` is what the model needs, under its names."""

    as_given: pd.DataFrame
    features: pd.DataFrame
    lines: Array
    notes: list[Note]


def read_for_model(
    data: bytes, columns: Sequence[Column], target: str | None, options: ReadOptions, limits: Limits
) -> RowsToPredict:
    expected = {name.casefold() for column in columns for name in (column.name, column.raw_name)}
    cells = named_cells(data, options, limits, expected)
    found = _by_position(cells, columns, target) if cells.detected.header_row == 0 else None
    wanted = replace(
        cells,
        names=[column.name for column in columns],
        columns=[cells.columns[position] for position in found or _by_name(cells, columns)],
        verbatim={column.name for column in columns if column.kind == "category"},
    )
    kinds = tuple((column.name, column.kind) for column in columns)
    options = ReadOptions(decimal=options.decimal, missing=options.missing, day_first=options.day_first, kinds=kinds)
    table = with_types(wanted, options, {column.name: column.recipe for column in columns})
    if question := next((note for note in table.notes if note.offer == "day_first"), None):
        raise Problem(f"{question.text.rpartition('?')[0]}? Say which, or write the dates as year-month-day.")
    features = table.frame
    for column in (column for column in columns if column.kind == "category"):
        values = features[column.name] = _as_trained(column, features[column.name], table.detected.decimal or ".")
        if len(unseen := values[values.notna() & ~values.isin(column.categories)]):
            rows, names = counted(len(unseen), "row"), listed(map(quoted, unseen.unique()))
            table.notes.append(
                Note(f"Column {quoted(column.name)} has categories that training never saw, in {rows}: {names}.")
            )
    return RowsToPredict(
        pa.table(cells.columns, cells.names).to_pandas().set_axis(pd.Index(cells.lines, name="line")),
        features,
        cells.lines,
        table.notes,
    )


def _by_name(cells: Cells, columns: Sequence[Column]) -> list[int]:
    exact = {name: position for position, name in enumerate(cells.names)}
    claimed = {name for column in columns for name in (column.name, column.raw_name)}
    folded = {name.casefold(): position for name, position in reversed(exact.items()) if name not in claimed}

    def position(column: Column) -> int:
        names = column.name, column.raw_name
        places = [*map(exact.get, names), *(folded.get(name.casefold()) for name in names)]
        return next((place for place in places if place is not None), -1)

    found = list(map(position, columns))
    if lacking := [column.raw_name for column, place in zip(columns, found, strict=True) if place < 0]:
        raise Problem(
            f"The model needs {counted(len(lacking), 'column')} that the file lacks:"
            f" {listed(map(quoted, lacking), 20)}."
            f" The file has {listed(map(quoted, cells.names))}. Add or rename them."
        )
    return found


def _by_position(cells: Cells, columns: Sequence[Column], target: str | None) -> list[int]:
    """For a file without a header, whose width is all that shows whether the class is there."""

    def place(name: str | None) -> int | None:
        number = (name or "").removeprefix("column ")
        return int(number) - 1 if number.isdecimal() else None

    width, trained = len(cells.names), columns[0].recipe.file_width
    places = [at for column in columns if (at := place(column.raw_name)) is not None and at < (trained or 0)]
    if len(places) == len(columns) and width == trained:
        return places
    if len(places) == len(columns) and width + 1 == trained and (gap := place(target)) is not None:
        return [at - (at > gap) for at in places]
    names = listed(column.name for column in columns)
    if width == len(columns) or (width == len(columns) + 1 and trained is None):
        cells.notes.append(Note(f"The file has no header, so its columns are taken to be {names}."))
        return list(range(len(columns)))
    raise Problem(f"The file has {counted(width, 'column')} and no header, so {names} cannot be found. Add a header.")


def _as_trained(column: Column, values: pd.Series, decimal: Decimal) -> pd.Series:
    """Spell values as the model's categories: exactly, or else as the same number, or else in another case."""
    known = {spelling: column.categories[code] for spelling, code in column.codes().items()}
    by_fold: dict[str, set[str]] = {}
    for spelling, category in known.items():
        by_fold.setdefault(spelling.casefold(), set()).add(category)
    texts = values.dropna().unique().tolist()
    numbers = parse_numbers(pa.array(texts, pa.string()), decimal, insist=False).values

    def category_of(text: str, number: float) -> str:
        alike = by_fold.get(text.casefold(), set())
        as_number = known.get(as_text(number)) if np.isfinite(number) else None
        return known.get(text) or as_number or (min(alike) if len(alike) == 1 else text)

    return values.map(dict(zip(texts, map(category_of, texts, numbers), strict=True))).astype("str")
