"""Read a file to predict on, with the model's own columns and types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from engine.encoding import Column
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.table import named_cells, with_types


@dataclass(frozen=True)
class RowsToPredict:
    """`as_given` is every row and column as the file has it; `features` is what the model needs, under its names."""

    as_given: pd.DataFrame
    features: pd.DataFrame
    notes: list[Note]


def read_for_model(data: bytes, columns: Sequence[Column], options: ReadOptions, limits: Limits) -> RowsToPredict:
    expected = {name.casefold() for column in columns for name in (column.name, column.raw_name)}
    cells = named_cells(data, options, limits, expected)
    chosen = [cells.columns[position] for position in _positions(cells, columns)]
    wanted = replace(cells, names=[c.name for c in columns], columns=chosen, kinds={c.name: c.kind for c in columns})
    # Spellings are matched to the model's categories below, not to each other.
    keep_case = tuple((column.name, False) for column in columns)
    options = ReadOptions(
        decimal=options.decimal, missing=options.missing, day_first=options.day_first, merge_case=keep_case
    )
    table = with_types(wanted, options, {column.name: column.recipe for column in columns})
    if question := next((note for note in table.notes if note.offer == "day_first"), None):
        raise Problem(f"{question.text.rpartition('?')[0]}? Say which, or write the dates as year-month-day.")
    features, notes = table.frame, [note for note in table.notes if note.offer is None]
    for column, raw in zip(columns, chosen, strict=True):
        if column.kind == "category":
            features[column.name], unseen = _as_trained(column, features[column.name], raw)
            if len(unseen):
                notes.append(
                    Note(
                        f"Column {quoted(column.name)} has categories that the model never saw, treated as missing in"
                        f" {counted(len(unseen), 'row')}: {listed(map(quoted, unseen.unique()))}."
                    )
                )
    return RowsToPredict(pa.table(cells.columns, cells.names).to_pandas(), features, notes)


def _positions(cells: Cells, columns: Sequence[Column]) -> list[int]:
    exact = {name: position for position, name in enumerate(cells.names)}
    others = {column.name for column in columns} | {column.raw_name for column in columns}
    folded = {name.casefold(): position for name, position in reversed(exact.items()) if name not in others}
    found = [
        next(
            (
                place[name]
                for place, name in (
                    (exact, c.name),
                    (exact, c.raw_name),
                    (folded, c.name.casefold()),
                    (folded, c.raw_name.casefold()),
                )
                if name in place
            ),
            None,
        )
        for c in columns
    ]
    lacking = [column.raw_name for column, position in zip(columns, found, strict=True) if position is None]
    if not lacking:
        return [position for position in found if position is not None]
    numbered = all(column.raw_name.startswith("column ") for column in columns)
    fits = len(cells.names) == len(columns) or (len(cells.names) == len(columns) + 1 and not numbered)
    if cells.detected.header_row == 0 and fits:
        cells.notes.append(
            Note(f"The file has no header, so its columns are taken to be {listed(c.name for c in columns)}.")
        )
        return list(range(len(columns)))
    raise Problem(
        f"The model needs {counted(len(lacking), 'column')} that the file lacks: {listed(map(quoted, lacking), 20)}."
        f" The file has {listed(map(quoted, cells.names))}. Add or rename them."
    )


def _as_trained(column: Column, values: pd.Series, raw: pa.ChunkedArray) -> tuple[pd.Series, pd.Series]:
    """Spell values as the model's categories: (the values, those that it does not know)."""
    known = column.codes()
    as_written = raw.cast(pa.string()).to_pandas().str.strip()
    values = values.mask(as_written.isin(known), as_written)
    by_fold: dict[str, set[int]] = {}
    for spelling, code in known.items():
        by_fold.setdefault(spelling.casefold(), set()).add(code)
    strangers = values[values.notna() & ~values.isin(known)]
    matches = {text: by_fold.get(text.casefold(), set()) for text in strangers.unique()}
    respelled = strangers.map(
        {text: column.categories[min(codes)] for text, codes in matches.items() if len(codes) == 1}
    )
    values[respelled.dropna().index] = respelled.dropna().to_numpy()
    return values, strangers[respelled.isna()]
