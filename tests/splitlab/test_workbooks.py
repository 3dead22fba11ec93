"""The workbooks of worked solutions, calculated afresh by a program that is not ours."""

import io

import formulas
import numpy as np
import openpyxl
import pandas as pd
import pytest

from engine import C45, CART, ID3, KNN, Edit
from engine.knn.worked_solution import knn_working
from engine.tree.inspection import Inspector
from engine.tree.worked_solution import tree_working
from splitlab.output.spreadsheets import to_xlsx
from splitlab.output.worked import to_html, to_workbook

N = np.nan
X = pd.DataFrame(
    {
        "=size": [1, 2, 2, 4, N, 6, 7, N, 9],
        "<b>": ["a", "A", "*", "a", "<5", None, "=1+1", "A", "*"],
    }
)
Y = ["y", "Y", "y", "y", "Y", "Y", "<r>&</r>", "Y", "Y"]


def tree_book(model, weights=None):
    growth = model.grow(X, Y, weights)
    return tree_working(Inspector(model.finish(growth), growth.examples), X, weights)


def calculated(book, folder):
    book.save(folder / "b.xlsx")  # openpyxl keeps no cached result.
    cells = formulas.ExcelModel().loads(str(folder / "b.xlsx")).finish().calculate()
    return lambda cell: cells[f"'[b.xlsx]{cell.parent.title.upper()}'!{cell.coordinate}"].value[0, 0]


def check(working, folder):
    data = to_workbook(working)
    book, cached = (openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (False, True))
    live = [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert len(live) > 20
    assert not [cell for cell in live if cell.parent.title == "Data"]
    result = calculated(book, folder)
    for cell in live:
        expected = cached[cell.parent.title][cell.coordinate].value
        assert result(cell) == pytest.approx("" if expected is None else expected, abs=1e-9), cell.value


@pytest.mark.parametrize(
    ("model", "weights"),
    [
        (C45(min_leaf=1, prune=False, max_depth=2, edits=[Edit((), "=size", 4.5)]), None),
        (CART(max_depth=1, class_weight="balanced"), [1, 2, 0, 1, 3, 1, 1, 1, 2]),
        (ID3("error", max_depth=1), None),
        (ID3("gain_ratio", cuts=None, max_depth=1), None),
    ],
    ids=["C4.5", "CART", "error", "levels"],
)
def test_a_trees_formulas_give_the_engines_numbers(model, weights, tmp_path):
    check(tree_book(model, weights), tmp_path)


@pytest.mark.parametrize(
    ("model", "row"),
    [
        (KNN(3), [3, "a"]),
        (KNN(4, "manhattan", "standard", "distance"), [N, "A"]),
        (KNN(2, "chebyshev", None, "distance"), [2, "*"]),
        (KNN(3, "cosine"), [5, "a"]),
        (KNN(2), [N, "new"]),
    ],
    ids=str,
)
def test_the_neighbours_formulas_give_the_engines_numbers(model, row, tmp_path):
    row = pd.DataFrame([row], columns=X.columns)
    working = knn_working(model.fit(X, Y), row, for_workbook=True)
    assert working.blocks[-1].rows[0][0].value == model.predict(row)[0]
    check(working, tmp_path)


def test_a_change_of_the_data_reaches_the_gain(tmp_path):
    model, table = ID3(), pd.DataFrame({"sky": list("aabb")})
    growth = model.grow(table, list("ppqq"))
    data = to_workbook(tree_working(Inspector(model.finish(growth), growth.examples), table))
    book = openpyxl.load_workbook(io.BytesIO(data))
    book["Data"]["B2"] = "q"
    (gain,) = [row[1] for row in book["Solution"] if row[0].value == "Gain"]
    assert calculated(book, tmp_path)(gain) == pytest.approx(0.311278, abs=1e-6)


@pytest.mark.parametrize("first", ["2024-01-10 06:30", "1850-01-01"])
@pytest.mark.parametrize("kind", ["tree", "neighbours"])
def test_dates_are_dates_and_the_formulas_follow_them(kind, first, tmp_path):
    days = pd.to_datetime([first, "2024-02-01", None, "2024-03-05", "2024-04-01"], format="ISO8601")
    table, labels = pd.DataFrame({"day": days}), list("ppqqq")
    if kind == "tree":
        growth = (model := CART(max_depth=1)).grow(table, labels)
        working = tree_working(Inspector(model.finish(growth), growth.examples), table)
    else:
        working = knn_working(KNN(1).fit(table, labels), table[3:4], for_workbook=True)
    data = to_workbook(working)
    book, cached = (openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (False, True))
    (column,) = [cells for cells in book["Data"].columns if cells[0].value == "day"]
    assert [cell.value for cell in column[1:4]] == [first if first < "19" else days[0], days[1], None]
    assert any(cell.is_date for row in book["Solution"] for cell in row)
    live = [cell for row in book["Solution"] for cell in row if cell.data_type == "f"]
    before = [cached["Solution"][cell.coordinate].value for cell in live]
    before = pytest.approx(["" if value is None else value for value in before], abs=1e-9)
    assert list(map(calculated(book, tmp_path), live)) == before
    column[2].value = 45_400
    assert list(map(calculated(book, tmp_path), live)) != before


def test_users_text_stays_text():
    working = tree_book(CART())
    assert "<b>" not in to_html(working)
    for data, sheet in ((to_workbook(working), "Data"), (to_xlsx(X.assign(Class=Y)), "Sheet1")):
        rows = list(openpyxl.load_workbook(io.BytesIO(data))[sheet])
        texts = [(cell.value, cell.data_type) for cell in (rows[0][0], *rows[7][1:])]
        assert texts == [("=size", "s"), ("=1+1", "s"), ("<r>&</r>", "s")]


def test_large_input_is_cut_short_or_refused():
    rng = np.random.default_rng(0)
    table, labels, model = rng.normal(size=(5001, 2)), rng.integers(0, 2, 5001), CART(max_depth=6)
    growth = model.grow(table, labels)
    inspector = Inspector(model.finish(growth), growth.examples)
    page = to_html(tree_working(inspector, most_nodes=25))
    assert "The best 200 of the 5,000 thresholds" in page
    assert "first 25 of" in page
    assert "candidates that lost is left out" in page
    with pytest.raises(ValueError, match="5,001 rows"):
        tree_working(inspector, table)
    assert "Of the 5,001 distances, the 200 smallest" in to_html(knn_working(KNN().fit(table, labels), table[:1]))
