"""Find the table in rows of text: what stands above it, whether it has a header, and how wide it is."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from engine.cells import MISSING_WORDS
from splitlab.limits import Limits
from splitlab.problems import Problem, counted
from splitlab.reading.cells import Cells, Note, ReadOptions, on_lines
from splitlab.reading.headers import NO_UNIT, Declared, is_unit, joined_names, orange_header
from splitlab.reading.numbers import is_figure

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""
SAMPLE_ROWS = 200
_COMMENT_MARKS = ("#", "%", "//", "|")
_NO_ROW = ("|", "```")
"""How a comment of C4.5's starts, and the fence around a table that was pasted from Markdown."""
_MOST_TITLE_ROWS = 30
_CHUNK_CELLS = 200_000
_FEW_ROWS = 10
_UNLIKELY = 0.03


@dataclass(frozen=True)
class Layout:
    """`names` is empty without a header. The rows start at `first_line`."""

    names: list[str]
    width: int
    header_row: int
    first_line: int
    notes: list[Note]
    above: list[list[str]] = field(default_factory=list)
    short_header: bool = False
    declared: Declared = field(default_factory=Declared)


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
    elif header_row is None and orange_header(rows):
        start = 0
    else:
        start = _first_table_row(rows, width)
        start = _below_wide_title(sample, rows, start, width) if header_row is None else start
    top = rows[start]
    declared = orange_header(rows[start:])
    named = any(cell.casefold() in expected and not is_figure(cell) for cell in top)
    has_header = (
        bool(header_row) if header_row is not None else named or bool(declared) or _is_header(top, rows[start + 1 :])
    )
    if has_header and header_row is None and start and sample[start][0] == sample[start - 1][0] + 1:
        start -= _shares_names(rows[start - 1], top) and _continues_header(top, rows[start + 1 :])
        top = rows[start]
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
    end = start + 1
    if declared:
        end, top = end + declared.n_rows, declared.names or top
    else:
        while (
            end < min(start + 3, len(rows))
            and rows[end] != rows[start]
            and _continues_header(rows[end], rows[end + 1 :])
        ):
            top, end = joined_names(top, rows[end]), end + 1
    if end >= len(rows):
        raise Problem("The file has a header but no rows. Add a row for each example.")
    if end > start + 1:
        what = "Orange's types and roles" if declared else "part of the header"
        notes.append(Note(f"Read {on_lines([line for line, _ in sample[start + 1 : end]])} as {what}."))
    if header_row is None and not declared and all(rows[end]) and _is_second_header(rows[start], rows[end:]):
        notes.append(Note(f"Line {sample[end][0]} shares no value with the rows below. If it is the header, say so."))
    last_cells = [row[-1] for row in rows[end:] if len(row) == width]
    return Layout(
        top + [""] * (width - len(top)),
        max(width, len(top)),
        sample[start][0],
        sample[end][0],
        notes,
        rows[max(start - 5, 0) : end] if not declared else [rows[start]],
        len(top) == width - 1 and bool(top[0]) and 2 * sum(map(bool, last_cells)) > len(last_cells),
        declared or Declared(),
    )


def _below_wide_title(sample: list[Row], rows: list[list[str]], start: int, width: int) -> int:
    """A title can fill as many cells as a row. The header is then further down: fuller, or after an empty line."""
    fills = [sum(map(bool, row)) for row in rows]
    for at in range(start + 1, min(start + _MOST_TITLE_ROWS, len(rows) - 1)):
        row, titles, body = rows[at], rows[start:at], rows[at + 1 :]
        after_gap = sample[at][0] > sample[at - 1][0] + 1 + "".join(rows[at - 1]).count("\n")
        if not (after_gap or fills[at] > max(fills[start:at])) or fills[at] < max(fills[at + 1 :]) - 1:
            continue
        if len(row) != width or row in titles or any(map(is_figure, row)) or 2 * sum(map(is_unit, row)) >= fills[at]:
            continue
        columns = list(_known_columns(row, body := [other for other in body if other != row]))
        if any(cell in below for cell, below, _ in columns) or any(_like_rows(title, body) for title in titles):
            continue
        if sum(numeric for *_, numeric in columns) >= (1 if after_gap else 2):
            return at
        # Among words, only values that recur below tell a header from a row.
        recur = all(numeric or len(set(below)) < len(below) for _, below, numeric in columns[1:])
        if recur and len(columns) > 1 and after_gap and (fills[at] != fills[start] or _stands_out(row, body)):
            return at
    return start


def _stands_out(row: list[str], body: list[list[str]]) -> bool:
    """Whether each of a row's words is new to its column, where the other rows would seldom have that by chance."""
    chance = 1.0
    for cell, below, numeric in _known_columns(row, body):
        if is_figure(cell) or cell in below:
            return False
        counts = list(Counter(below).values())
        # A value is new about as often as others occur just once. A few rows of one value say nothing.
        if not numeric and (len(counts) > 1 or len(below) >= _FEW_ROWS):
            chance *= (counts.count(1) + 1) / (len(below) + 1)
    return chance < _UNLIKELY


def _like_rows(row: list[str], body: list[list[str]]) -> bool:
    fitting = [is_figure(cell) if numeric else cell in below for cell, below, numeric in _known_columns(row, body)]
    return 2 * sum(fitting) > len(fitting)


def _is_second_header(top: list[str], rows: list[list[str]]) -> bool:
    """Among words and without a gap, a title over a header looks just like a header over a row of explanations."""
    return rows[0] != top and len(rows[0]) > 2 and not any(map(is_figure, rows[0])) and _stands_out(rows[0], rows[1:])


def _shares_names(upper: list[str], lower: list[str]) -> bool:
    """Whether a row that looks like a title names columns that the row below leaves blank."""
    return (
        len(upper) == len(lower)
        and sum(map(bool, upper)) > 1
        and all(map(any, zip(upper, lower, strict=True)))
        and "" in lower
    )


def _continues_header(row: list[str], body: list[list[str]]) -> bool:
    """Units or further names: words over every column of figures, and nothing that the rows below hold."""
    if set(row) - {""} <= NO_UNIT and sum(map(bool, row)) > 1:
        has_figures = any(numeric for *_, numeric in _known_columns(["name"] * len(row), body))
        return has_figures and all(map(NO_UNIT.isdisjoint, body))
    body = [other for other in body if other != row]
    columns = list(_known_columns(row, body))
    words = [cell for cell, _, numeric in columns if numeric]
    if not words or any(is_figure(cell) or cell in below for cell, below, _ in columns):
        return False
    return all(map(is_unit, words)) or len(set(words)) > 1 or (len(words) == len(columns) > 1)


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
    others = [row for row in body if row != top]
    # A header said again further down is no sign that its words are values. A common row comes far more often.
    if _words_over_figures(top, others) or (
        body[0] != top
        and 3 * len(others) >= 2 * len(body) + 2
        and not any(cell in below for cell, below, _ in _known_columns(top, others))
        and len(set(map(tuple, others))) > 2
        and (len(others) >= _FEW_ROWS or _stands_out(top, others))
    ):
        body = others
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
            if line >= layout.first_line and (is_blank(cells) or (len(cells) < width and cells[0].startswith(_NO_ROW))):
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
    cells.above, cells.short_header, declared = layout.above, layout.short_header, layout.declared
    cells.declared_target, cells.declared_weight = declared.target, declared.weight
    cells.declared_ignored, cells.verbatim = set(declared.ignored), set(declared.categories)
    if layout.names:
        header_lines = 1 + "".join(layout.names).count("\n")
        cells.passed_over += range(layout.header_row + header_lines, layout.first_line)
    return cells
