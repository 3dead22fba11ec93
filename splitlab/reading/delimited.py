"""Delimited text: CSV, TSV, bars or blanks."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

import chardet
import clevercsv

from splitlab.limits import Limits
from splitlab.problems import Problem
from splitlab.reading.arrow_csv import read_full_rows
from splitlab.reading.cells import Cells, Note, ReadOptions, on_lines
from splitlab.reading.layout import SAMPLE_ROWS, Row, as_cells, collect_columns, find_layout, is_blank

BLANKS = " "
# Among all the encodings that chardet knows, short Western files are often taken for something else.
_LIKELY_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_TOO_LONG = "A cell {} runs on for over 100,000 characters. Look for a quote that is never closed."
_ENOUGH_ASCII = 200_000
_END = "\x1e"


def find_encoding(data: bytes) -> str:
    # One accent anywhere can decide, so chardet sees the whole of any file that has one.
    enough = _ENOUGH_ASCII if data.isascii() else len(data) + 1
    found = chardet.detect(data, max_bytes=enough, include_encodings=_LIKELY_ENCODINGS)
    if found["encoding"] is None:
        kind = f" ({found['mime_type']})" if found["mime_type"] else ""
        raise Problem(f"The file is not text{kind}, whatever its name says. Save the table as CSV or Excel.")
    return found["encoding"].lower()


def open_text(data: bytes, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError:
        raise Problem(f"{encoding} is not a known encoding. Try utf-8.") from None


def read_delimited(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    encoding = options.encoding or find_encoding(data)
    head = list(islice(filter(str.strip, open_text(data, encoding)), 60))
    try:
        separator = options.separator or _find_separator(head)
    except (csv.Error, clevercsv.Error):
        raise Problem(_TOO_LONG.format("near the top")) from None
    sample = list(islice((row for row in _rows(data, encoding, separator, []) if not is_blank(row[1])), SAMPLE_ROWS))
    layout = find_layout(sample, options.header_row, expected)
    detected = ReadOptions(encoding, separator, layout.header_row)
    limits.check("columns", layout.width)
    if separator != BLANKS and separator.isascii():
        utf8 = data if encoding in ("ascii", "utf-8", "utf-8-sig") else open_text(data, encoding).read().encode()
        if found := read_full_rows(utf8, separator, layout, limits):
            columns, lines, empty = found
            cells = as_cells(columns, lines, layout, detected)
            cells.passed_over += empty
            return cells
    swallowed: list[int] = []
    cells = collect_columns(_rows(data, encoding, separator, swallowed), layout, detected, limits)
    if swallowed:
        cells.notes.append(Note(f"A quoted cell seems to hold whole rows, on {on_lines(swallowed)}. Check its quotes."))
    return cells


def _find_separator(lines: list[str]) -> str:
    """Judged on the later lines, which are likelier to be rows than titles."""
    lines = lines[max(len(lines) - 30, 0) :]
    sample = "".join(lines[-max(3, 8000 // max(map(len, lines), default=1)) :])[-200_000:].replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"]) if sample else None
    separator = dialect.delimiter if dialect and dialect.delimiter else None

    def regularity(widths: list[int]) -> int:
        return max((times for width, times in Counter(widths).items() if width > 1), default=0)

    by_blanks = regularity(
        [len(row) for row in csv.reader(map(_tidy_blanks, lines), delimiter=" ", skipinitialspace=True)]
    )
    by_separator = regularity([len(row) for row in csv.reader(lines, delimiter=separator or ",")])
    if separator in (None, "\t") and by_blanks > max(by_separator, 0.7 * len(lines)):
        return BLANKS
    return separator or ","


def _tidy_blanks(line: str) -> str:
    return line.replace("\t", " ").strip() + "\n"


def _rows(data: bytes, encoding: str, separator: str, swallowed: list[int]) -> Iterator[Row]:
    """Every row with its line. Adds to `swallowed` the lines of cells that seem to have run on over other rows."""
    lines = map(_tidy_blanks, open_text(data, encoding)) if separator == BLANKS else open_text(data, encoding)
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
