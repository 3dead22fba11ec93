"""Arrow reads delimited text whose rows are all full, many times faster than Python can."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.arrays import Array, slices
from splitlab.limits import Limits
from splitlab.reading.layout import Layout

_CACHED_BYTES = 1 << 17


def read_full_rows(
    data: bytes, separator: str, layout: Layout, limits: Limits
) -> tuple[list[pa.ChunkedArray], Array, list[int]] | None:
    """(the columns of UTF-8 text, each row's line, the empty lines among them), or None if some are not full."""
    end = len(data)
    while end and data[end - 1] in b"\r\n":
        end -= 1
    quoted = b'"' in data
    codes = np.frombuffer(data, np.uint8, end)
    n_breaks = sum(int(np.count_nonzero(codes[part] == ord("\n"))) for part in slices(end, _CACHED_BYTES))
    n_rows = n_breaks + 2 - layout.first_line
    if n_rows > limits.rows or n_rows * layout.width > limits.cells:
        # Lines can be blank, or inside quotes; separators at least show that there are so many cells.
        if not quoted:
            limits.check_shape(data.count(separator.encode()) // max(layout.width - 1, 1) - 1, layout.width)
        return None

    names = list(map(str, range(layout.width)))
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(skip_rows=layout.first_line - 1, column_names=names, block_size=1 << 21),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        return None
    # Only the other reader takes a quote after blanks to open a cell. Inside a text, such a quote is harmless.
    if quoted and b' "' in data and (_has_lone_return(data) or any(map(_has_leading_blank, columns))):
        return None
    if len(columns[0]) == n_rows:
        return columns, np.arange(n_rows) + layout.first_line, []
    if _has_lone_return(data):
        return None
    lines = _row_lines(data, codes, separator, layout)
    if lines is None or len(lines[0]) != len(columns[0]):
        return None
    if quoted and b"\r" in data:
        columns = [pc.replace_substring(c, "\r\n", "\n") for c in columns]
    return columns, *lines


def _has_lone_return(data: bytes) -> bool:
    return b"\r" in data and data.count(b"\r") != data.count(b"\r\n")


def _has_leading_blank(column: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.starts_with(column, " ")).as_py())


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
