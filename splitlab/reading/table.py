"""From a file to a typed table, with a report of all that was assumed on the way."""

import dataclasses
import os
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import chain, repeat
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Array, map_threads
from engine.cells import plain_name
from engine.encoding import Recipe
from engine.inputs import Kind
from splitlab.limits import LOCAL, Limits
from splitlab.problems import Problem, ReadingWarning, counted, listed, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions, on_lines
from splitlab.reading.columns import ColumnReader
from splitlab.reading.encodings import report_encoding
from splitlab.reading.formats import read_cells
from splitlab.reading.headers import first_lacks_name
from splitlab.reading.numbers import find_decimal, is_figure, rows_to_sample
from splitlab.reading.totals import find_totals
from splitlab.reading.wrappings import has_label_endings

_UNNAMED = re.compile(r"(Unnamed: \d+)?")
_MOST_FOOTNOTES = 20


@dataclass(frozen=True)
class Table:
    """`recipes` tell a model how to read raw cells as these were read. The last five are the file's own."""

    frame: pd.DataFrame
    lines: Array
    detected: ReadOptions
    notes: list[Note]
    recipes: dict[str, Recipe]
    sheets: list[str]
    is_test: Array | None
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    declared_target: str | None = None
    declared_ignored: set[str] = field(default_factory=set)
    declared_weight: str | None = None


def read_table(source: str | os.PathLike[str] | bytes | IO[Any], **options: Any) -> pd.DataFrame:
    """Read delimited text, a workbook, Parquet, JSON, ARFF, KEEL, LIBSVM, SPSS, Stata or a zip of text bitmaps.

    Numbers are numeric, dates are dates, missing cells are NaN, and the rest is text. Whatever was changed or
    assumed is reported as a `ReadingWarning`; a file that cannot be read raises `Problem`.

    Args:
        source: A path, the file's bytes, or an open file.
        options: `encoding`, `separator`, `header_row` (a line number, or 0 for none), `decimal`, `missing`
            (a list of marks), `sheet`, `day_first`, `kinds` ({column: "number" | "date" | "category"}),
            `merge_case` ({column: bool}), `keep_totals` and `unnamed_first`. Each is detected unless it is given.
    """
    pairs = {name: list(value.items()) if isinstance(value, Mapping) else value for name, value in options.items()}
    try:
        checked = msgspec.convert(pairs, ReadOptions)
    except msgspec.ValidationError as error:
        raise Problem(f"An option of read_table is wrong: {error}.") from None
    data = source if isinstance(source, bytes) else source.read() if hasattr(source, "read") else read_file(source)
    table = read_bytes(data.encode() if isinstance(data, str) else data, checked)
    for note in table.notes:
        hints = {
            "keep_totals": "To keep such rows, pass keep_totals=True.",
            "unnamed_first": "If it is the first, pass unnamed_first=True.",
            "unnamed_last": "If it is the last, pass unnamed_first=False.",
            "day_first": "Pass day_first=True or False.",
            "merge_case": f"To merge them, pass merge_case={{{note.column!r}: True}}.",
            "keep_case": f"To keep them apart, pass merge_case={{{note.column!r}: False}}.",
        }
        warnings.warn(f"{note.text} {hints.get(note.offer or '', '')}".strip(), ReadingWarning, stacklevel=2)
    return table.frame


def read_file(path: str | os.PathLike[str]) -> bytes:
    LOCAL.check("file_bytes", os.path.getsize(path))
    return Path(path).read_bytes()


def read_bytes(data: bytes, options: ReadOptions, limits: Limits = LOCAL) -> Table:
    cells = named_cells(data, options, limits)
    _drop_index(cells)
    table = with_types(cells, options)
    # The text of the cells is several times the size of the table, and Arrow would keep that memory for itself.
    del cells
    pa.default_memory_pool().release_unused()
    return table


def named_cells(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str] = ()) -> Cells:
    """The file's cells without empty margins, under names that are all different."""
    limits.check("file_bytes", len(data))
    cells = read_cells(data, options, limits, expected)
    _drop_repeated_header(cells)
    if cells.short_header and len(cells.lines):
        _place_short_header(cells, options.unnamed_first)
    _drop_empty_margins(cells)
    if not len(cells.lines):
        raise Problem("The file has a header but no rows. Add a row for each example.")
    if cells.detected.header_row is not None:
        _set_totals_aside(cells, options.keep_totals)
        _drop_footnotes(cells)
    if options.encoding is None:
        report_encoding(cells)
    written, given = cells.names, list(map(plain_name, cells.names))
    taken, cells.names, repeated = set(given), [], []
    used: set[str] = set()
    for position, name in enumerate(given, 1):
        unnamed = _UNNAMED.fullmatch(name)
        stem = final = ("unnamed" if position == 1 and any(given) else f"column {position}") if unnamed else name
        copy = 1
        while final in used or (final != name and final in taken):
            final = f"{stem} ({(copy := copy + 1)})"
        if copy > 1 and not unnamed:
            repeated.append(f"{quoted(name)} is now {quoted(final)}")
        cells.names.append(final)
        used.add(final)
    final_names: dict[str | None, str] = dict(zip(written[::-1], cells.names[::-1], strict=True))
    cells.declared_target, cells.declared_weight = map(final_names.get, (cells.declared_target, cells.declared_weight))
    cells.declared_ignored = {final_names[name] for name in cells.declared_ignored if name in final_names}
    cells.verbatim = {final_names.get(name, name) for name in cells.verbatim}
    if repeated:
        cells.notes.append(
            Note(f"Column names are repeated on line {cells.detected.header_row or 1}: {listed(repeated)}.")
        )
    if len(cells.sheets) > 1 and options.sheet is None:
        cells.notes.append(Note(f"Read the sheet {quoted(cells.detected.sheet)}, one of {len(cells.sheets)}."))
    return cells


def _is_empty(column: pa.ChunkedArray) -> Array:
    if column.type != pa.string():
        return np.zeros(len(column), bool)
    return pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).fill_null(False).to_numpy()


def _drop_empty_margins(cells: Cells) -> None:
    """Unnamed columns with nothing in them, and rows with nothing in them."""
    empty = [
        not name.strip() and _is_empty(c[:50]).all() and _is_empty(c).all()
        for name, c in zip(cells.names, cells.columns, strict=True)
    ]
    # Without a header, an empty column inside the table still holds its place.
    inside = range(empty.index(False), len(empty) - empty[::-1].index(False)) if False in empty else range(0)
    kept = [j for j in inside if not (empty[j] and any(cells.names))]
    if not kept:
        raise Problem("The file is empty. Choose a file with a row for each example.")
    cells.names, cells.columns = [cells.names[j] for j in kept], [cells.columns[j] for j in kept]
    blank = np.arange(len(cells.lines))
    for column in cells.columns:
        if len(blank):
            blank = blank[_is_empty(column if len(blank) == len(column) else column.take(blank))]
    _pass_over(cells, blank)


def _pass_over(cells: Cells, unwanted: Array) -> None:
    if len(unwanted):
        rows = np.delete(np.arange(len(cells.lines)), unwanted)
        cells.passed_over += cells.lines[unwanted].tolist()
        cells.columns, cells.lines = [column.take(rows) for column in cells.columns], cells.lines[rows]


def _drop_repeated_header(cells: Cells) -> None:
    """Files that were joined, or printed in pages, say their header again, and their title with it."""

    def copies(row: list[str]) -> Array:
        found = np.arange(len(cells.lines))
        for text, column in zip(chain(row, repeat("")), cells.columns, strict=False):
            if len(found):
                some = pc.utf8_trim(column if len(found) == len(column) else column.take(found), " \t\xa0\ufeff")
                spellings = pa.array([text, f'"{text}"', text.lower(), text.upper(), text.title()])
                found = found[pc.is_in(some, spellings).to_numpy()]
        return found

    if len(cells.columns) < 2 or not cells.above or any(column.type != pa.string() for column in cells.columns):
        return
    if len(again := np.unique(np.concatenate(list(map(copies, cells.above))))):
        n_repeats = int(np.count_nonzero(np.diff(again, prepend=-2) > 1))
        # Each part can have a title of its own: a lone text just above the header.
        titles = np.setdiff1d(again[again > 0] - 1, again)
        for column in cells.columns[1:]:
            titles = titles[_is_empty(column.take(titles))]
        again = np.union1d(again, titles if len(cells.columns) > 2 else again)
        cells.notes.append(
            Note(f"Skipped {counted(n_repeats, 'repeat')} of the header, on {on_lines(cells.lines[again])}.")
        )
        _pass_over(cells, again)


def _place_short_header(cells: Cells, first: bool | None) -> None:
    names = cells.names[:-1]
    first = first_lacks_name(names, cells.columns) if first is None else first
    cells.names, cells.detected = ["", *names] if first else [*names, ""], replace(cells.detected, unnamed_first=first)
    cells.notes.append(
        Note(
            f"The header is one name short. The {'first' if first else 'last'} column is taken to have none, so"
            f" {quoted(names[0])} starts with {quoted(cells.columns[first][0].as_py().strip())}.",
            offer="unnamed_last" if first else "unnamed_first",
        )
    )


def _set_totals_aside(cells: Cells, keep: bool) -> None:
    if not (rows := find_totals(cells.columns)):
        return
    found = f"{counted(len(rows), 'row that sums', 'rows that sum')} up others, on {on_lines(cells.lines[rows])}."
    if keep:
        cells.notes.append(Note(f"Kept {found}", offer="drop_totals"))
    else:
        cells.notes.append(Note(f"Set aside {found}", offer="keep_totals"))
        _pass_over(cells, np.array(rows))


def _drop_footnotes(cells: Cells) -> None:
    """A source or a remark under the table: lone phrases in the first column, after an empty line or a total."""
    if len(cells.columns) < 3 or any(column.type != pa.string() for column in cells.columns):
        return
    first, n = cells.columns[0], len(cells.lines)
    start = n
    while start > max(n - _MOST_FOOTNOTES, 1) and all(_is_empty(c[start - 1 : start])[0] for c in cells.columns[1:]):
        start -= 1
    for row in range(start, n):
        text = first[row].as_py() or ""
        is_phrase = re.search(r"[^\W\d](:|\s+\S)", text.strip()) and pc.index(first, text).as_py() == row
        if is_phrase and not is_figure(text.strip()) and cells.lines[row] - 1 in cells.passed_over:
            cells.notes.append(Note(f"Skipped what stands below the table, on {on_lines(cells.lines[row:])}."))
            _pass_over(cells, np.arange(row, n))
            return


def ended_column(cells: Cells) -> str | None:
    """The last column of a text file, if its labels end as C4.5's do."""
    is_text = cells.detected.separator is not None and len(cells.names) > 1
    has_header = cells.detected.header_row != 0
    return cells.names[-1] if is_text and has_label_endings(cells.columns[-1], has_header=has_header) else None


def _drop_index(cells: Cells) -> None:
    """pandas and R write their row numbers as a first column without a name."""
    first = cells.columns[0]
    if cells.names[0] != "unnamed" or len(cells.names) < 2 or first.type != pa.string():
        return
    if pc.all(pc.utf8_is_digit(pc.utf8_trim_whitespace(first))).as_py() and len(first.unique()) == len(first):
        del cells.names[0], cells.columns[0]
        cells.notes.append(Note("Left out the first column, which has no name and only numbers the rows."))


def with_types(cells: Cells, options: ReadOptions, recipes: Mapping[str, Recipe] | None = None) -> Table:
    n_sampled = rows_to_sample(len(cells.columns))
    sample = [chunk for column in cells.columns if column.type == pa.string() for chunk in column[:n_sampled].chunks]
    decimal = options.decimal or cells.detected.decimal or find_decimal(pa.chunked_array(sample, pa.string()).unique())
    # With semicolons between cells, or decimal commas in some, 1.234 is as likely to be a thousand as a fraction.
    quoted_commas = decimal == cells.detected.separator == "," and options.decimal is None
    doubt_points = quoted_commas or (decimal is None and cells.detected.separator == ";")
    kinds: dict[str, Kind] = dict.fromkeys(cells.verbatim, "category")
    kinds.update(options.kinds)
    marks = tuple(mark for mark in options.missing if mark != "?")
    usual = Recipe(missing=marks, file_width=len(cells.names) if cells.detected.header_row == 0 else None)
    usual = dataclasses.replace(usual, quoted=cells.single_quotes)
    if recipes is None and (ended := ended_column(cells)):
        recipes = {ended: dataclasses.replace(usual, ended=True)}
        cells.notes.append(Note(f"Column {quoted(ended)} is read without the full stop that ends each row.", ended))

    def reader(name: str) -> ColumnReader:
        recipe = (recipes or {}).get(name, usual)
        mark = (None if quoted_commas else decimal) or ("," if recipe.decimal_comma else None)
        own = replace(options, missing=(*options.missing, *recipe.missing))
        return ColumnReader(name, cells.lines, own, mark, doubt_points, kinds.get(name), name in cells.verbatim, recipe)

    readers = list(map(reader, cells.names))
    pairs = zip(readers, cells.columns, strict=True)
    columns = map_threads(lambda pair: pair[0].read(pair[1]), pairs, threaded=len(cells.lines) > 5000)
    return Table(
        pd.DataFrame(dict(zip(cells.names, columns, strict=True)), copy=len(columns) > 100),
        cells.lines,
        replace(cells.detected, decimal="," if decimal == "," and not quoted_commas else ".", missing=options.missing),
        cells.notes + [note for reader in readers for note in reader.notes],
        {reader.name: reader.recipe for reader in readers if reader.recipe != Recipe()},
        cells.sheets,
        cells.is_test,
        cells.orders,
        cells.declared_target if cells.declared_target in cells.names else None,
        cells.declared_ignored & set(cells.names),
        cells.declared_weight if cells.declared_weight in cells.names else None,
    )
