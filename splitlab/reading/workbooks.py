"""Excel and OpenDocument workbooks, through calamine."""

import datetime
import io
import struct
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from xml.etree.ElementTree import ParseError

import python_calamine as calamine
from xlsxwriter.utility import xl_rowcol_to_cell

from engine.cells import as_text
from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.layout import SAMPLE_ROWS, Layout, Row, collect_columns, find_layout, is_blank
from splitlab.reading.typed_columns import TextBudget
from splitlab.reading.workbook_survey import Merge, survey_workbook

_BROKEN = "The workbook is broken, cut short or locked with a password. Save it again as .xlsx, without a password."


def read_workbook(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    try:
        survey = survey_workbook(data, limits)
        workbook = calamine.load_workbook(io.BytesIO(data))
        sheet = _choose_sheet(workbook, options.sheet, expected, with_merges=survey.merges is None)
        merges = sheet.merged_cell_ranges if survey.merges is None else survey.merges.get(sheet.name, [])
    except Problem:
        raise
    except (calamine.CalamineError, ParseError, ValueError, LookupError, struct.error):
        raise Problem(_BROKEN) from None
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which no module exports.
            raise Problem(_BROKEN) from None
        raise
    limits.check("columns", sheet.width)
    sample = list(islice((row for row in _rows(sheet, []) if not is_blank(row[1])), SAMPLE_ROWS))
    layout = find_layout(sample, options.header_row, expected)
    errors: list[tuple[int, int, str]] = []
    filled: list[Merge] = []
    rows = _unmerged(_rows(sheet, errors), merges, (sheet.start or (0, 0))[1], layout, filled, limits)
    detected = ReadOptions(header_row=layout.header_row, decimal=".", sheet=sheet.name)
    cells = collect_columns(rows, layout, detected, limits)
    cells.sheets = workbook.sheet_names
    if filled:
        ranges = listed(f"{xl_rowcol_to_cell(*first)}:{xl_rowcol_to_cell(*last)}" for first, last in filled)
        cells.notes.append(Note(f"Merged cells give their value to each cell that they cover: {ranges}."))
    if errors:
        shown = listed(f"{error} in {xl_rowcol_to_cell(row, column)}" for row, column, error in errors)
        found = counted(len(errors), "cell holds an error", "cells hold errors")
        cells.notes.append(Note(f"{found}, read as missing: {shown}."))
    if survey.unworked_formulas:
        found = counted(survey.unworked_formulas, "formula")
        text = f"The workbook has {found} without a saved result, read as missing."
        cells.notes.append(Note(f"{text} Open it in a spreadsheet program, and save it again."))
    return cells


def _choose_sheet(
    workbook: calamine.CalamineWorkbook, chosen: str | None, expected: Collection[str], *, with_merges: bool
) -> calamine.CalamineSheet:
    """The first with a table. A hidden one is read only if it is chosen, or no other has a table."""
    if chosen is not None and chosen not in workbook.sheet_names:
        raise Problem(f"There is no sheet {quoted(chosen)}. Choose one of {listed(workbook.sheet_names)}.")
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    sheets.sort(key=lambda sheet: sheet.visible != calamine.SheetVisibleEnum.Visible)
    # A single column is only notes, unless it is all that a model needs, under its raw name or its new one.
    least_width = 1 if 0 < len(expected) <= 2 else 2
    for name in (sheet.name for sheet in sheets if chosen in (None, sheet.name)):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=with_merges)
        if sheet.height > 1 and sheet.width >= least_width:
            return sheet
    if chosen is None:
        raise Problem(
            "The workbook holds no table. A sheet needs a row for each example, and two or more columns. If each row"
            " is all in one cell, divide it with Text to Columns."
        )
    raise Problem("The sheet holds no table. Choose a sheet with a row for each example.")


def _rows(sheet: calamine.CalamineSheet, errors: list[tuple[int, int, str]]) -> Iterator[Row]:
    """Adds the row, column and name of each error to `errors`."""
    left = (sheet.start or (0, 0))[1]
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row, values in enumerate(rows):
        if calamine.CellError in map(type, values):
            errors += [(row, left + j, v.value) for j, v in enumerate(values) if isinstance(v, calamine.CellError)]
        yield row + 1, list(map(_text, values))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, calamine.CellError):
        return ""
    if isinstance(cell, datetime.timedelta):
        return as_text(cell.total_seconds())
    return cell.isoformat() if isinstance(cell, datetime.date) else as_text(cell)


def _unmerged(
    rows: Iterator[Row], merges: list[Merge], left: int, layout: Layout, filled: list[Merge], limits: Limits
) -> Iterator[Row]:
    """Below the header, copy each merged value to the cells that it covers, and add the range to `filled`.

    A heading that has a row to itself is not spread, nor is a value to a column without a name.
    """
    starting = defaultdict(list)
    for merge in merges:
        starting[merge[0][0] + 1].append(merge)
    budget = TextBudget(limits)
    covering: dict[int, tuple[int, str]] = {}  # By column: the last line, and the value.
    for line, cells in rows:
        for merge in starting.get(line, []) if line >= layout.first_line else []:
            first, last = merge[0][1] - left, min(merge[1][1] - left, len(cells) - 1)
            if 0 <= first <= last and cells[first]:
                alone = sum(map(bool, cells)) == 1
                across = [j for j in range(first + 1, last + 1) if not alone and any(layout.names[j : j + 1])]
                covering |= dict.fromkeys([first, *across], (merge[1][0] + 1, cells[first]))
                if across or merge[1][0] >= line:
                    filled.append(merge)
        if covering and not is_blank(cells):
            covering = {j: cover for j, cover in covering.items() if cover[0] >= line}
            for j, (_, text) in covering.items():
                budget.spend(len(text.encode()))
                cells[j] = cells[j] or text
        yield line, cells
