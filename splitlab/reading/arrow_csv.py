"""Arrow reads delimited text whose rows are all full, many times faster than Python can."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.arrays import Array, slices
from splitlab.limits import Limits
from splitlab.reading.layout import Layout
from splitlab.reading.numbers import LARGEST_EXACT, Decimal, find_decimal, is_figure

_CACHED_BYTES = 1 << 17
_PLAIN_NUMBERS = re.compile(r"(?:-?\d*\.?\d+(?:[eE][-+]?\d+)?\n|\n)*+", re.ASCII)


def plain_columns(layout: Layout, separator: str, rows: Sequence[list[str]]) -> tuple[list[int], Decimal | None]:
    """(the columns that look like plain numbers, the decimal mark), from the rows that decide that mark.

    One without a name may number the rows, and a number as a name may recur as a header; only text shows that.
    """
    columns = list(zip(*(row for row in rows if len(row) == layout.width), strict=True))
    texts = {cell for row in rows for cell in row}
    decimal = find_decimal(pa.array(texts, pa.string()))
    no_sign_of_commas = decimal is None and separator != ";" and not any("," in text for text in texts)
    # An empty margin is dropped, and the narrower table has more rows to decide.
    margin = any(
        not (layout.names and layout.names[j].strip()) and not "".join(cells).strip() for j, cells in enumerate(columns)
    )
    if margin or not (decimal == "." or no_sign_of_commas):
        return [], None
    plain = [
        j
        for j, cells in enumerate(columns)
        if any(cells)
        and _PLAIN_NUMBERS.fullmatch("\n".join(cells) + "\n")
        and not (layout.names and (is_figure(name := layout.names[j]) or not name or name.startswith("Unnamed")))
    ]
    return plain, decimal if plain else None


def read_tidy(
    data: bytes, separator: str, layout: Layout, limits: Limits, plain: Collection[int]
) -> tuple[list[pa.ChunkedArray], Array, list[int]] | None:
    """(the columns of UTF-8 text, each row's line, the empty lines among them), or None if it is not tidy.

    The `plain` columns come as numbers if that loses nothing.
    """
    end = len(data)
    while end and data[end - 1] in b"\r\n":
        end -= 1
    quoted = b'"' in data
    if quoted and b' "' in data:
        return None
    codes = np.frombuffer(data, np.uint8, end)
    n_breaks = sum(int(np.count_nonzero(codes[part] == ord("\n"))) for part in slices(end, _CACHED_BYTES))
    n_rows = n_breaks + 2 - layout.first_line
    if n_rows > limits.rows or n_rows * layout.width > limits.cells:
        # Lines can be blank, or inside quotes; separators at least show that there are so many cells.
        if not quoted:
            limits.check_shape(data.count(separator.encode()) // max(layout.width - 1, 1) - 1, layout.width)
        return None

    def parse(numeric: Collection[int]) -> list[pa.ChunkedArray] | None:
        texts = {str(j): pa.string() for j in set(range(layout.width)).difference(numeric)}
        names = list(map(str, range(layout.width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(skip_rows=layout.first_line - 1, column_names=names, block_size=1 << 21),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(column_types=texts, null_values=[""], true_values=[], false_values=[]),
            )
        except pa.ArrowInvalid:
            return None
        return table.columns

    with ThreadPoolExecutor(1) as beside:
        parsed = beside.submit(parse, plain)
        has_codes = bool(plain) and _may_hold_codes(codes, separator)
    columns = parsed.result()
    if plain and columns and (has_codes or not _nothing_lost(columns)):
        del columns, parsed
        columns = parse(())
    if not columns:
        return None
    if len(columns[0]) == n_rows:
        return columns, np.arange(n_rows) + layout.first_line, []
    if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
        return None
    lines = _row_lines(data, codes, separator, layout)
    if lines is None or len(lines[0]) != len(columns[0]):
        return None
    if quoted and b"\r" in data:
        columns = [pc.replace_substring(c, "\r\n", "\n") if c.type == pa.string() else c for c in columns]
    return columns, *lines


def _row_lines(data: bytes, codes: Array, separator: str, layout: Layout) -> tuple[Array, list[int]] | None:
    """Where lines are empty or inside quotes, (each row's line, the empty lines). None if a quote may hold rows."""

    def places(mark: str) -> Array:
        parts = slices(len(codes), _CACHED_BYTES)
        return np.concatenate([(codes[part] == ord(mark)).nonzero()[0] + part.start for part in parts])

    ends = np.append(places("\n"), len(codes))
    starts, ends = np.append(0, ends[:-1] + 1)[layout.first_line - 1 :], ends[layout.first_line - 1 :]
    if not len(starts):
        return None
    quotes = places('"')
    inside = (quotes.searchsorted(np.append(starts, len(codes))) - quotes.searchsorted(starts[0])) % 2 == 1
    if inside[-1]:
        return None
    first, last = np.flatnonzero(~inside[:-1]), np.flatnonzero(~inside[1:])
    long_rows = zip(starts[first[first < last]].tolist(), ends[last[first < last]].tolist(), strict=True)
    if any(data.count(separator.encode(), *row) >= 2 * layout.width - 1 for row in long_rows):
        return None
    lengths = ends[last] - starts[first] - (codes[ends[last] - 1] == ord("\r"))
    return first[lengths > 0] + layout.first_line, (first[lengths <= 0] + layout.first_line).tolist()


def _may_hold_codes(codes: Array, separator: str) -> bool:
    """Whether a cell may be like 007 or 0x7, which Arrow reads as the number 7. Times and dates, like 07:30, pass."""
    marks = [ord(mark) for mark in ":/-." if mark != separator]
    for part in slices(len(codes), _CACHED_BYTES):
        some = codes[part.start : part.stop + 2]
        # Line breaks, blanks, quotes and commas all come before the minus sign.
        found = some[:-2] < ord("-")
        if separator >= "-":
            found |= some[:-2] == ord(separator)
        found &= some[1:-1] == ord("0")
        found &= some[2:] >= ord("0")
        if found.any():
            zeros = found.nonzero()[0] + part.start + 1
            second, third = codes[zeros + 1], codes.take(zeros + 2, mode="clip")
            if ((second <= ord("9")) & ~np.isin(third, marks) | np.isin(second, list(b"xX"))).any():
                return True
    return re.match(rb"(\xef\xbb\xbf)?0[\dxX]", codes[:5].tobytes()) is not None


def _nothing_lost(columns: list[pa.ChunkedArray]) -> bool:
    """Whether text is not needed after all: for digits that a float drops, infinities, or rows that are blank."""
    numbers = [column for column in columns if column.type != pa.string()]
    if not all(pa.types.is_int64(column.type) or pa.types.is_float64(column.type) for column in numbers):
        return False
    if numbers and all(c.null_count for c in numbers) and pc.any(reduce(pc.and_, map(pc.is_null, numbers))).as_py():
        return False
    floats = (chunk for column in numbers if pa.types.is_float64(column.type) for chunk in column.chunks)
    return not any((np.abs(chunk.to_numpy(zero_copy_only=False)) >= LARGEST_EXACT).any() for chunk in floats)
