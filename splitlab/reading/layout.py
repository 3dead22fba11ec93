"""Find the table in rows of text: what stands above it, whether it has a header, and how wide it is."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from engine.cells import MISSING_WORDS
from splitlab.limits import Limits
from splitlab.problems import Problem, counted
from splitlab.reading.cells import Cells, Note, ReadOptions, on_lines
from splitlab.reading.numbers import is_figure

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""
SAMPLE_ROWS = 200
_COMMENT_MARKS = ("#", "%", "//")
_CHUNK_CELLS = 200_000


@dataclass(frozen=True)
class Layout:
    """`names` is empty without a header. The rows start at `first_line`."""

    names: list[str]
    width: int
    header_row: int
    first_line: int
    notes: list[Note]


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def find_layout(sample: list[Row], header_row: int | None, expected: Collection[str] = ()) -> Layout:
    """`sample` is the first rows that are not blank. A row that holds an `expected` name (folded) is the header."""
    if not sample:
        raise Problem("The file is empty. Choose a file with a row for each example.")
    rows = [[cell.strip() for cell in cells] for _, cells in sample]
    width = Counter(len(row) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    if header_row:
        start = next((i for i, (line, _) in enumerate(sample) if line >= header_row), None)
        if start is None:
            raise Problem(f"Line {header_row} cannot be the header. Choose one of the file's first lines.")
    else:
        start = _first_table_row(rows, width)
    top = rows[start]
    named = any(cell.casefold() in expected and not is_figure(cell) for cell in top)
    has_header = bool(header_row) if header_row is not None else named or _is_header(top, rows[start + 1 :])
    above = [line for line, _ in sample[:start]]
    notes = [Note(f"Skipped what stands above the table, on {on_lines(above)}.")] if above else []
    if not has_header:
        if header_row is None and not any(map(is_figure, top)):
            notes.append(
                Note(
                    f"Line {sample[start][0]} is read as a row, since its words recur below. If it is the header, say"
                    " so."
                )
            )
        return Layout([], width, 0, sample[start][0], notes)
    if start + 1 == len(rows):
        raise Problem("The file has a header but no rows. Add a row for each example.")
    body = [row for row in rows[start + 1 :] if len(row) == width]
    if len(top) == width - 1 and all(row[-1] for row in body) and len({row[0] for row in body}) == len(body) > 1:
        top = ["", *top]  # R writes row names without a heading.
    return Layout(top + [""] * (width - len(top)), max(width, len(top)), sample[start][0], sample[start + 1][0], notes)


def _first_table_row(rows: list[list[str]], width: int) -> int:
    usual = float(np.median([sum(map(bool, row)) for row in rows[len(rows) // 2 :]]))
    for start, row in enumerate(rows[:-1]):
        filled, below = sum(map(bool, row)), rows[start + 1]
        if filled < min(2, usual) or filled <= usual / 2 - (len(row) == width) / 2:
            continue
        commented = row[0].startswith(_COMMENT_MARKS)
        if commented and len(row) != width:
            continue
        doubtful = commented or filled < sum(map(bool, below))
        if not (doubtful and (below[0].startswith(_COMMENT_MARKS) or _words_over_figures(below, rows[start + 2 :]))):
            return start
    return len(rows) - 1 if len(rows) < 3 else 0


def _known_columns(top: list[str], body: list[list[str]]) -> Iterable[tuple[str, list[str], bool]]:
    """(the top cell, the known cells below it, whether those are numbers or dates), for some columns."""
    for j in sorted({*range(min(len(top), 40)), len(top) - 1}):
        below = [row[j] for row in body if j < len(row) and row[j].casefold() not in MISSING_WORDS]
        if below and top[j].casefold() not in MISSING_WORDS:
            yield top[j], below, sum(map(is_figure, below[:30])) >= 0.75 * len(below[:30])


def _words_over_figures(top: list[str], body: list[list[str]]) -> bool:
    over_figures = [cell for cell, _, figures in _known_columns(top, body) if figures]
    return bool(over_figures) and not any(map(is_figure, over_figures))


def _is_header(top: list[str], body: list[list[str]]) -> bool:
    if not body:
        return not any(map(is_figure, top))
    columns = list(_known_columns(top, body))
    figures = [cell for cell, _, numeric in columns if numeric and is_figure(cell)]
    words = sum(numeric for *_, numeric in columns) - len(figures)
    recurring = [cell in below for cell, below, numeric in columns if not numeric]
    if words:
        return words >= len(figures) or not any(recurring)
    if not figures:
        # A label on the first row would nearly always turn up again.
        odd_label = (
            len(body) > 8 and not recurring[-1] and len(set(columns[-1][1])) <= len(body) / 4 if recurring else True
        )
        return odd_label or 2 * sum(recurring) < len(recurring)
    # Years, or 0, 1, 2, ... can be names too.
    counting = all(map(str.isdecimal, figures)) and all(int(b) - int(a) == 1 for a, b in pairwise(figures))
    years = counting and 1900 < int(figures[0]) < 2100 and not any(cell in below for cell, below, _ in columns)
    return counting and not any(recurring) and (len(figures) > 3 or years) and (bool(recurring) or len(figures) > 4)


def collect_columns(rows: Iterable[Row], layout: Layout, detected: ReadOptions, limits: Limits) -> Cells:
    """Make columns of the table's rows, of whatever length they are."""
    width = layout.width
    empty: list[int] = []

    def filled() -> Iterator[Row]:
        for line, cells in rows:
            if line >= layout.first_line and is_blank(cells):
                empty.append(line)
            elif line >= layout.first_line:
                yield line, cells

    wanted = filled()
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    short, long = [], []
    while batch := list(islice(wanted, max(_CHUNK_CELLS // width, 1))):
        for line, cells in batch:
            lines.append(line)
            if len(cells) < width:
                short.append(line)
                cells += [""] * (width - len(cells))
            elif len(cells) > width and not is_blank(cells[width:]):
                long.append(line)
        limits.check_shape(len(lines), width)
        for chunk, column in zip(chunks, zip(*(cells for _, cells in batch), strict=False), strict=False):
            chunk.append(pa.array(column, pa.string()))
    cells_read = as_cells([pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.array(lines), layout, detected)
    cells_read.passed_over += empty
    for ragged, how, done in ((short, "fewer", "The rest count as missing"), (long, "more", "The extra were left out")):
        if ragged:
            found = f"{counted(len(ragged), 'row has', 'rows have')} {how} than {width} cells, on {on_lines(ragged)}"
            cells_read.notes.append(Note(f"{found}. {done}; check for a lost or stray separator."))
    return cells_read


def as_cells(columns: Sequence[pa.ChunkedArray], lines: np.ndarray, layout: Layout, detected: ReadOptions) -> Cells:
    cells = Cells(layout.names or [""] * layout.width, list(columns), lines, detected, list(layout.notes))
    if layout.names:
        header_lines = 1 + "".join(layout.names).count("\n")
        cells.passed_over += range(layout.header_row + header_lines, layout.first_line)
    return cells
