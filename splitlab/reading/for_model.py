"""Read a file to predict on or test on, as the model's own file was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Array, map_threads
from engine.cells import MISSING_WORDS, as_text, find_columns, is_missing, unwrap
from engine.encoding import Column
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading.bitmaps import ImageCells
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.table import ended_column, named_cells, with_types
from splitlab.reading.wrappings import has_label_endings

_JUDGED_ROWS = 200


class UnseenNote(Note):
    """A column has categories that training never saw."""


@dataclass(frozen=True)
class RowsToPredict:
    """`as_given` is every row and column as the file has it, empty rows too, and is indexed by line.

    `features` is what the model needs, under its names, from the rows on `lines`. `labels` has the target's
    column alone, if the file has it, and `files` the names of images.
    """

    as_given: pd.DataFrame
    features: pd.DataFrame
    lines: Array
    notes: list[Note]
    labels: Cells | None = None
    files: Array | None = None


def read_for_model(
    data: bytes, columns: Sequence[Column], target: Column | None, options: ReadOptions, limits: Limits
) -> RowsToPredict:
    """`target` has the classes as its categories, and helps to place the columns of a file without a header."""
    expected = {name.casefold() for column in columns for name in column.aliases}
    cells = named_cells(data, options, limits, expected)
    if cells.short_header and options.unnamed_first is None:
        # The model's columns show which end lacks the name better than a few rows can.
        other_end = msgspec.structs.replace(options, unnamed_first=not cells.detected.unnamed_first)
        cells = min(cells, named_cells(data, other_end, limits, expected), key=lambda way: _n_unread(way, columns))
    places = _by_position(cells, columns, target) if cells.detected.header_row == 0 else _by_name(cells, columns)
    raw = {column.name: cells.columns[place] for column, place in zip(columns, places, strict=True)}
    ended = ended_column(cells) is not None
    columns = [
        replace(column, recipe=replace(column.recipe, ended=True))
        if place == len(cells.names) - 1 and _needs_ending_off(column, raw[column.name], ended)
        else column
        for column, place in zip(columns, places, strict=True)
    ]
    ordered = [column for column in columns if column.kind != "category"]
    kinds = tuple((column.name, column.kind) for column in ordered)
    features, notes = pd.DataFrame(), list(cells.notes)
    if ordered:
        table = with_types(
            replace(cells, names=[c.name for c in ordered], columns=[raw[c.name] for c in ordered], verbatim=set()),
            ReadOptions(decimal=options.decimal, missing=options.missing, day_first=options.day_first, kinds=kinds),
            {column.name: column.recipe for column in ordered},
        )
        features, notes = table.frame, table.notes
    if question := next((note for note in notes if note.offer == "day_first"), None):
        raise Problem(f"{question.text.rpartition('?')[0]}? Say which, or write the dates as year-month-day.")
    read = {
        c.name: _categories(c, raw[c.name], options.missing, notes) if c.kind == "category" else features[c.name]
        for c in columns
    }
    labels = None if target is None else _label_cells(cells, places, target)
    files = np.array(cells.files, object)[cells.lines - 1] if isinstance(cells, ImageCells) else None
    return RowsToPredict(_as_given(cells), pd.DataFrame(read, copy=len(read) > 100), cells.lines, notes, labels, files)


def _label_cells(cells: Cells, taken: list[int], target: Column) -> Cells | None:
    """Without a header, the labels are the only spare column, or the only one that holds classes."""
    spare = sorted(set(range(len(cells.names))) - set(taken))
    if cells.detected.header_row != 0:
        found = find_columns([(target.raw_name, target.name)], [cells.names[place] for place in spare])[0]
        spare = [] if found is None else [spare[found]]
    elif len(spare) > 1:
        spare = [place for place in spare if _holds_classes(cells.columns[place], target)]
    if len(spare) != 1:
        return None
    return replace(cells, names=[target.name], columns=[cells.columns[spare[0]]], notes=[], verbatim=set())


def labels_as_text(labels: Cells, target: Column, options: ReadOptions) -> pd.Series:
    raw = labels.columns[0]
    ended = raw.type == pa.string() and _needs_ending_off(target, raw, ended=False)
    recipe = replace(target.recipe, ended=target.recipe.ended or ended, quoted=labels.single_quotes)
    return _categories(replace(target, recipe=recipe), raw, options.missing, [])


def labels_as_numbers(labels: Cells, target: Column, options: ReadOptions) -> pd.Series | None:
    """For a target that was cut into classes. None if the column does not hold numbers."""
    if _holds_classes(labels.columns[0], target):
        return None
    as_number = ReadOptions(decimal=options.decimal, missing=options.missing, kinds=((target.name, "number"),))
    try:
        return with_types(labels, as_number, {target.name: target.recipe}).frame[target.name]
    except Problem:
        return None


def _n_unread(cells: Cells, columns: Sequence[Column]) -> float:
    places = find_columns([column.aliases for column in columns], cells.names)
    count = 0
    for column, place in zip(columns, places, strict=True):
        if place is None:
            return np.inf
        for value in cells.columns[place][:_JUDGED_ROWS].to_pylist():
            try:
                count += bool(np.isnan(column.read(value)))
            except ValueError:
                count += 1
    return count


def _needs_ending_off(column: Column, raw: pa.ChunkedArray, ended: bool) -> bool:
    """Whether the file's last column has C4.5's full stops where the training file had none."""
    if column.kind != "category":
        return ended
    if any(category.endswith(".") or "|" in category for category in column.categories):
        return False
    return has_label_endings(raw, has_header=False)


def _as_given(cells: Cells) -> pd.DataFrame:
    """Empty rows stay, so that a column of predictions can be pasted back beside the file's rows."""
    table, lines = pa.table(cells.columns, cells.names), cells.lines
    if gaps := [line for line in cells.passed_over if line < lines[-1]]:
        lines = np.union1d(lines, gaps)
        table = table.take(pa.array(cells.lines.searchsorted(lines), mask=np.isin(lines, gaps)))
    # pandas would widen the texts' offsets itself, one column after another.
    columns = map_threads(_for_pandas, table.columns, threaded=len(lines) > 5000)
    return pa.table(columns, cells.names).to_pandas().set_axis(pd.Index(lines, name="line"))


def _for_pandas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string()) if column.type == pa.string() else column


def _by_name(cells: Cells, columns: Sequence[Column]) -> list[int]:
    found = find_columns([column.aliases for column in columns], cells.names)
    if lacking := [column.raw_name for column, place in zip(columns, found, strict=True) if place is None]:
        raise Problem(
            f"The model needs {counted(len(lacking), 'column')} that the file lacks:"
            f" {listed(map(quoted, lacking), 20)}."
            f" The file has {listed(map(quoted, cells.names))}. Add or rename them."
        )
    return [place for place in found if place is not None]


def _by_position(cells: Cells, columns: Sequence[Column], target: Column | None) -> list[int]:
    places = _places_without_header(cells, columns, target)
    if places is None:
        raise Problem(
            f"The file has {counted(len(cells.names), 'column')} and no header, so"
            f" {listed(column.raw_name for column in columns)} cannot be found. Add a header."
        )
    taken = listed((f"{quoted(c.name)} is column {place + 1}" for c, place in zip(columns, places, strict=True)), 8)
    cells.notes.append(Note(f"The file has no header, so its columns are matched by position: {taken}."))
    return places


def _places_without_header(cells: Cells, columns: Sequence[Column], target: Column | None) -> list[int] | None:
    """The width shows whether the file is laid out as in training, lacks the class, or has the features alone."""
    width, trained, n = len(cells.names), columns[0].recipe.file_width, len(columns)
    places = [at for column in columns if (at := _trained_place(column)) is not None and 0 <= at < (trained or 0)]
    if len(places) == n and width == trained:
        return places
    if len(places) == n and width + 1 == trained and target and (gap := _trained_place(target)) is not None:
        return [at - (at > gap) for at in places]
    if width == n:
        return list(range(n))
    if width != n + 1 or trained is not None:
        return None
    # The model does not know where its class stood. It is the last column, unless only another holds classes.
    like_classes = [j for j in range(width) if target and _holds_classes(cells.columns[j], target)]
    if like_classes and n not in like_classes:
        return [j for j in range(width) if j != like_classes[0]] if len(like_classes) == 1 else None
    return list(range(n))


def _trained_place(column: Column) -> int | None:
    number = column.raw_name.removeprefix("column ")
    return int(number) - 1 if column.recipe.position is None and number.isdecimal() else column.recipe.position


def _holds_classes(raw: pa.ChunkedArray, target: Column) -> bool:
    values = [value for value in raw[:_JUDGED_ROWS].to_pylist() if str(value).strip().lower() not in MISSING_WORDS]
    return bool(values) and not np.isnan(list(map(target.read, values))).any()


def _categories(column: Column, raw: pa.ChunkedArray, missing: Sequence[str], notes: list[Note]) -> pd.Series:
    """Spell values as the model's categories. Any other stays as it is, and is reported."""
    recipe = column.recipe
    marks = {"", *missing, *column.recipe.missing} - ({"?"} & set(column.categories))

    def category(value: object) -> str | None:
        if is_missing(value) or (text := unwrap(as_text(value), recipe.quoted, recipe.ended).strip()) in marks:
            return None
        return text if np.isnan(code := column.read(value)) else column.categories[int(code)]

    written = raw.dictionary_encode().combine_chunks()
    names = pa.array(list(map(category, written.dictionary.to_pylist())), pa.large_string())
    values = pd.Series(names.take(written.indices), dtype="str")
    if set(names.to_pylist()) - {None, *column.categories}:
        unseen = values[values.notna() & ~values.isin(column.categories)]
        rows, found = counted(len(unseen), "row"), listed(map(quoted, unseen.unique()))
        text = f"Column {quoted(column.name)} has categories that training never saw, in {rows}: {found}."
        notes.append(UnseenNote(text, column.name))
    return values
