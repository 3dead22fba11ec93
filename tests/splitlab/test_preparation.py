"""Typed values mean what cells do, and a later step never changes what an earlier one meant."""

import datetime
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from engine import C45, KNN, Recipe, from_json
from engine.encoding import Column
from splitlab import Problem
from splitlab.limits import LOCAL
from splitlab.output.spreadsheets import to_csv, to_xlsx
from splitlab.reading import ReadOptions
from splitlab.reading.typed_values import parse_points, show_points
from splitlab.results.analysis import Analysis
from splitlab.results.prediction import predict_file
from splitlab.state.samples import HOME, sample_workspace
from splitlab.state.workspace import DropRepeats, Filter, Rename, SetCells, Split
from splitlab.ui.actions import with_roles
from splitlab.ui.session import Session
from tests.splitlab.test_workspace import after, uploaded
from tests.tables import read

FILES = Path(__file__).parents[1] / "files"
SORTED = (FILES / "sorted-by-class.csv").read_bytes()
COMMAS = b"size;price;class\n1,5;1.200;a\n2,25;900;b\n3,125;1.700;a\n4,5;2.000;b\n"
POINT, COMMA = Column("x", "number"), Column("x", "number", recipe=Recipe(decimal_comma=True))


def retyped(analysis, **roles):
    return Analysis(with_roles(analysis, roles), analysis.files, LOCAL)


@pytest.mark.parametrize(
    ("column", "text", "points"),
    [
        (POINT, "20,000", (20_000,)),
        (POINT, "1,75", (1.75,)),
        (POINT, "1.9,4.7", (1.9, 4.7)),
        (POINT, "3,1,2", (1, 2, 3)),
        (POINT, "$ 20,000, $30,000.5  40 %", (40, 20_000, 30_000.5)),
        (COMMA, "1,75; 1.500 2,125", (1.75, 2.125, 1500)),
        (Column("x", "date", recipe=Recipe(date_format="%b %d, %Y")), "Jan 2, 1970, 1970-01-03", (86_400, 172_800)),
    ],
)
def test_typed_cuts(column, text, points):
    assert parse_points(column, text) == parse_points(column, show_points(column, points)) == points


def test_the_columns_range_settles_a_comma_or_else_it_is_refused():
    cases = [("1,75", (0, 3)), ("20,000", (0, 90_000)), ("100,200,300", (0, 400)), ("1 500", (9, 2000))]
    assert [parse_points(POINT, *case) for case in cases] == [(1.75,), (20_000,), (100, 200, 300), (1500,)]
    with pytest.raises(Problem, match="Write 10.2, or 10; 20"):
        parse_points(POINT, "10,20", (0, 50))


def test_edits_and_filters_use_the_tables_decimal_mark():
    analysis = after(uploaded(COMMAS), SetCells(((2, "size", "2,7"), (3, "price", "1.500"), (4, "size", "NA"))))
    assert analysis.prepared.frame.fillna(0).iloc[:3, :2].to_numpy().tolist() == [[2.7, 1200], [2.25, 1500], [0, 1700]]
    assert after(analysis, Filter("price", "is at least", ("1.600",))).prepared.frame.index.tolist() == [4, 5]
    with pytest.raises(Problem, match="“size” needs a number like 2,5, not “big”"):
        after(analysis, SetCells(((2, "size", "big"),)))


@pytest.mark.parametrize(
    ("comparison", "text", "lines"),
    [
        ("is at most", "2024-11-03", [2, 3, 4]),
        ("is at most", "03/11/2024 00:00", [2, 3]),
        ("is at least", "03/11/2024", [3, 4, 5]),
        ("is one of", "2024-11-03", [3, 4]),
        ("is not one of", "2024-11-03", [2, 5]),
    ],
)
def test_a_date_without_a_time_is_the_whole_day(comparison, text, lines):
    table = b"at,class\n22/10/2024 09:00,a\n03/11/2024 00:00,b\n03/11/2024 15:30,a\n04/11/2024 00:00,b\n"
    assert after(uploaded(table), Filter("at", comparison, (text,))).prepared.frame.index.tolist() == lines


def test_a_typed_category_is_folded_as_in_a_file():
    def page(island):
        app, state = AppTest.from_file(str(HOME / "app.py"), default_timeout=60), Session(sample_workspace("penguins"))
        state.choose("row", {"island": island, "flipper_length_mm": "220", "bill_length_mm": "50"})
        app.session_state["splitlab"] = state
        app.run().switch_page("pages/predict.py").run()
        return [html.proto.body for html in app.get("html")], len(app.info)

    assert page("biscoe") == page("Biscoe") != page("Crete")


@pytest.mark.parametrize(
    "steps",
    [
        [Filter("branch", "is at least", ("5",))],
        [DropRepeats()],
        [Filter("region", "is not one of", ("north",)), Rename("customer", "who"), DropRepeats()],
        [SetCells(((9, "customer", "1"),))],
    ],
)
@pytest.mark.parametrize("total", [b"", b"Total,,1234,\n", b"3,,1234,\n"])
def test_an_identifier_stays_ignored(steps, total):
    start = uploaded(SORTED + total)
    assert start.dataset.features == after(start, *steps).dataset.features == ["region", "branch"]


@pytest.mark.parametrize(
    "step", [Filter("branch", "is at least", ("5",)), Filter("branch", "is one of", ("7.0", "12"))]
)
def test_a_filter_outlasts_a_change_of_type(step):
    analysis = after(uploaded(SORTED), step)
    changed = retyped(analysis, branch="category")
    assert changed.dataset.roles["branch"] == "category"
    assert changed.prepared.frame.index.equals(analysis.prepared.frame.index)


def test_a_type_that_would_change_an_earlier_step_is_refused():
    analysis = after(uploaded(b"n,class\n2,a\n3,b\n5more,a\n5more,b\n"), Filter("n", "is not missing"))
    with pytest.raises(Problem, match="would keep other rows"):
        retyped(analysis, n="number")


def test_long_numbers_stay_apart():
    assert read((FILES / "long-numbers.csv").read_bytes()).frame.card.nunique() == 2


@pytest.mark.parametrize("with_recipes", [True, False])
def test_a_file_without_a_header_whose_class_came_first(with_recipes):
    dataset = uploaded((FILES / "class-first.csv").read_bytes(), target="grade", split=Split("all")).dataset
    model = KNN(1, recipes=dataset.recipes if with_recipes else None).fit(dataset.train.X, dataset.train.y)
    new = (FILES / "class-first-new.csv").read_bytes()
    result = predict_file(from_json(model.to_json()), new, ReadOptions(), LOCAL)
    assert result.table.prediction.tolist() == [2, 1]
    assert "matched by position: “size” is column 2" in result.notes[0].text


def test_the_places_are_known_when_every_column_looks_like_the_class():
    dataset = uploaded(b"c,a,b\n0,0,1\n1,1,0\n", target="c", split=Split("all")).dataset
    model = from_json(KNN(1, recipes=dataset.recipes).fit(dataset.train.X, dataset.train.y).to_json())
    assert predict_file(model, b"1,0,1\n0,1,0\n", ReadOptions(), LOCAL).table.prediction.tolist() == [0, 1]


@pytest.mark.parametrize("form", ["tidy", "ragged", "workbook"])
def test_empty_rows_keep_their_place_and_get_no_class(form):
    text = "x,note\n\n1,a\n,\n\n9,b\nx,note\n2,c" + ("\n" if form != "ragged" else ",\n\n")
    book = io.BytesIO()
    pd.DataFrame([[cell or None for cell in f"{line},".split(",")[:2]] for line in text.splitlines()]).to_excel(
        book, header=False, index=False
    )
    model = C45().fit({"x": [1, 2, 8, 9]}, [1, 1, 2, 2])
    table = predict_file(model, book.getvalue() if form == "workbook" else text.encode(), ReadOptions(), LOCAL).table
    assert to_csv(table, mark=False).decode().split() == [
        "x,note,prediction",
        ",,",
        "1,a,1",
        ",,",
        ",,",
        "9,b,2",
        ",,",
        "2,c,1",
    ]


def test_a_workbook_loses_nothing_that_excel_cannot_hold():
    frame = pd.DataFrame(
        {"text": ["x" * 40_000, "y"], "day": pd.to_datetime(["1850-05-06", "2024-01-02"]), "n": [2**60, 1]}
    )
    _, first, second = openpyxl.load_workbook(io.BytesIO(to_xlsx(frame))).active.values
    assert first == ("x" * 32_766 + "…", "1850-05-06", str(2**60))
    assert second == ("y", datetime.datetime(2024, 1, 2), 1)


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, lambda frame, file: frame.to_excel(file, index=False)])
def test_durations_in_files_are_numbers(write):
    write(pd.DataFrame({"wait": np.array([90, 100_000], "m8[s]"), "class": ["a", "b"]}), file := io.BytesIO())
    assert read(file.getvalue()).frame.wait.dtype.kind in "if"


def test_a_workbook_does_not_take_thousands_for_fractions():
    model = C45().fit({"size": [1, 2, 8, 9]}, list("aabb"))
    table = predict_file(model, COMMAS, ReadOptions(), LOCAL).table.assign(rate=["1.200", "0.125", "3", ""])
    rows = list(openpyxl.load_workbook(io.BytesIO(to_xlsx(table[["price", "rate"]]))).active.values)
    assert rows[1:] == [("1.200", 1.2), ("900", 0.125), ("1.700", 3), ("2.000", None)]


def test_steps_say_which_cell_and_value_in_the_tables_decimal_mark():
    edits = SetCells(((2, "size", "2,7"),)), SetCells(((3, "price", None), (4, "class", "B")))
    assert after(uploaded(COMMAS), *edits, Filter("size", "is at least", ("2,125",))).prepared.reports == [
        "Set “size” on line 2 to “2,7”: changed 1 row",
        "Set “price” on line 3 to missing, “class” on line 4 to “b”: changed 2 rows",
        "Kept rows where “size” is at least 2,125: dropped 0 rows",
    ]


def test_a_filter_that_keeps_nothing_is_named():
    with pytest.raises(Problem, match="none where “price” is at least 999000"):
        after(uploaded(COMMAS), Filter("price", "is at least", ("999.000",)))


def test_a_new_category_among_decimal_commas_is_the_same_number_later():
    edits = SetCells(((2, "size", "7,125"), (3, "price", "1.500")))
    edited = after(retyped(uploaded(COMMAS), size="category", price="category"), edits)
    frame = retyped(edited, size="number", price="number").prepared.frame
    assert (frame.at[2, "size"], frame.at[3, "price"]) == (7.125, 1500)
