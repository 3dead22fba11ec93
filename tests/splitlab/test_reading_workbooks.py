"""Excel and OpenDocument."""

import pytest

from splitlab import Problem
from splitlab.limits import HOSTED
from splitlab.reading import ReadOptions, read_bytes
from tests.splitlab.formats import given, notes, ods, ods_cell, ods_row, values, workbook
from tests.tables import read


def test_hidden_merged_and_error_cells():
    content = given("hidden-and-merged.xlsx")
    table = read(content)
    assert (table.detected.sheet, table.frame.site.tolist()) == ("data", ["wood", "wood", "wall", "wall"])
    assert table.frame.isna().sum().sum() == 1
    assert "holds an error" in notes(content) and "Merged" in notes(content)


def test_merged_cells_away_from_the_corner_and_under_a_title():
    def merge(sheet):
        for cells in ("B2:D2", "B4:B5", "C6:D6"):
            sheet.merge_cells(cells)

    rows = [[], [None, "Plants"], [None, "site", "a", "b"], [None, "wood", 1, 2], [None, None, 3, "#N/A"]]
    content = workbook([*rows, [None, "wall", 5]], merge)
    assert values(content) == {"site": ["wood", "wood", "wall"], "a": [1, 3, 5], "b": [2, None, 5]}
    assert "#N/A in D5" in notes(content)


def test_merged_cells_in_opendocument():
    merged = ods_row(ods_cell("wood", 'table:number-rows-spanned="2"'), ods_cell("1"))
    rows = ods_row(ods_cell("site"), ods_cell("n")) + merged + ods_row("<table:covered-table-cell/>", ods_cell("2"))
    assert values(ods(rows + ods_row("<table:table-cell/>", repeats=10**6))) == {"site": ["wood"] * 2, "n": [1, 2]}


def test_a_distant_cell_counts_only_if_it_is_filled():
    rows = [["a", "b"], [1, "x"], [2, "y"]]
    formatted = workbook(rows, lambda sheet: setattr(sheet["XFD1048576"], "number_format", "0.0"))
    assert read_bytes(formatted, ReadOptions(), HOSTED).frame.shape == (2, 2)
    with pytest.raises(Problem, match="as far as XFD1048576"):
        read(workbook(rows, lambda sheet: setattr(sheet["XFD1048576"], "value", 1)))


def test_formulas_without_results_are_reported():
    assert "2 formulas without" in notes(workbook([["a", "b", "c"], [1, "x", "=A2"], [2, "y", "=A3"]]))
