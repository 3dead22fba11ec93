"""Delimited text: CSV, TSV, bars or blanks."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

from splitlab.limits import Limits
from splitlab.problems import Problem
from splitlab.reading.arrow_csv import read_full_rows
from splitlab.reading.cells import Cells, Note, ReadOptions, on_lines
from splitlab.reading.encodings import as_utf8, find_encoding
from splitlab.reading.layout import SAMPLE_ROWS, Layout, Row, as_cells, collect_columns, find_layout, is_blank
from splitlab.reading.wrappings import uses_single_quotes, with_double_quotes

BLANKS = " "
_RARER_SEPARATORS = ";\t|"
_TOO_LONG = "A cell {} runs on for over 100,000 characters. Look for a quote that is never closed."
_C45_COMMENT = re.compile(r"(?<=\w\.) ?\|[^|\n]*$")
_END = "\x1e"


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    return _lines(as_utf8(data, encoding))


def _lines(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")


def read_delimited(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    encoding = options.encoding or find_encoding(data)
    utf8 = as_utf8(data, encoding)
    head = list(islice(filter(str.strip, _lines(utf8)), 60))
    try:
        separator = options.separator or _find_separator(head)
    except csv.Error:
        raise Problem(_TOO_LONG.format("near the top")) from None
    later = head[max(len(head) - 50, len(head) > 1) :]
    quoted_names = bool(head) and all(re.fullmatch(r"\s*'.+'\s*", name) for name in head[0].split(separator))
    single_quotes = (quoted_names and separator in head[0]) or (
        "'" in "".join(later) and uses_single_quotes(later, separator)
    )
    if single_quotes:
        utf8 = with_double_quotes(utf8.decode(), separator).encode()
    sample = list(islice((row for row in _rows(utf8, separator, []) if not is_blank(row[1])), SAMPLE_ROWS))
    layout = find_layout(sample, options.header_row, expected)
    limits.check("columns", layout.width)
    cells = _read_rows(utf8, separator, layout, ReadOptions(encoding, separator, layout.header_row), limits)
    cells.single_quotes = single_quotes
    if single_quotes:
        cells.notes.append(Note("Took the single quotes off the values."))
    return cells


def _read_rows(utf8: bytes, separator: str, layout: Layout, detected: ReadOptions, limits: Limits) -> Cells:
    if separator != BLANKS and separator.isascii() and (found := read_full_rows(utf8, separator, layout, limits)):
        columns, lines, empty = found
        cells = as_cells(columns, lines, layout, detected)
        cells.passed_over += empty
        return cells
    swallowed: list[int] = []
    cells = collect_columns(_rows(utf8, separator, swallowed), layout, detected, limits)
    if swallowed:
        cells.notes.append(Note(f"A quoted cell seems to hold whole rows, on {on_lines(swallowed)}. Check its quotes."))
    return cells


def _find_separator(lines: list[str]) -> str:
    """Judged on the later lines, which are likelier to be rows than titles."""
    lines = [_C45_COMMENT.sub("", line) for line in lines[max(len(lines) - 30, 0) :]]
    sample = "".join(lines[-max(3, 8000 // max(map(len, lines), default=1)) :])[-200_000:].replace("\0", "")

    def regularity(widths: list[int]) -> int:
        return max((times for width, times in Counter(widths).items() if width > 1), default=0)

    by_blanks = regularity(
        [len(row) for row in csv.reader(map(_tidy_blanks, lines), delimiter=" ", skipinitialspace=True)]
    )

    def blanks_beat(separator: str) -> bool:
        by_separator = regularity([len(row) for row in csv.reader(lines, delimiter=separator)])
        return by_blanks > max(by_separator, 0.7 * len(lines))

    if not any(mark in sample for mark in _RARER_SEPARATORS) and not blanks_beat(","):
        return ","
    separator = _likeliest_separator(sample)
    return BLANKS if separator in (None, "\t") and blanks_beat(separator or ",") else separator or ","


def _likeliest_separator(sample: str) -> str | None:
    import clevercsv  # Slow to import, and a plain CSV leaves it nothing to decide.

    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", *_RARER_SEPARATORS]) if sample else None
    except clevercsv.Error as error:
        raise csv.Error from error
    return dialect.delimiter if dialect and dialect.delimiter else None


def _tidy_blanks(line: str) -> str:
    return line.replace("\t", " ").strip() + "\n"


def _rows(utf8: bytes, separator: str, swallowed: list[int]) -> Iterator[Row]:
    """Every row with its line. Adds to `swallowed` the lines of cells that seem to have run on over other rows."""
    lines = map(_tidy_blanks, _lines(utf8)) if separator == BLANKS else _lines(utf8)
    reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if reader.line_num > line:
                if cells[-1].endswith(_END):
                    raise Problem(f"A quote that opens on line {line} is never closed. Close it, or remove it.")
                if len(cells) > 1 and any("\n" in cell and cell.count(separator) >= len(cells) for cell in cells):
                    swallowed.append(line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Problem(_TOO_LONG.format(f"on line {line}")) from None
