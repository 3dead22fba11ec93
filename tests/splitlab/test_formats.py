"""Every format but delimited text."""

import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma
import random
import tracemalloc
import uuid
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from sklearn.datasets import dump_svmlight_file

from engine import C45
from splitlab import Problem
from splitlab.limits import HOSTED, LOCAL
from splitlab.reading import ReadOptions, read_bytes
from splitlab.reading.json_records import is_model
from splitlab.reading.table import named_cells
from splitlab.results.prediction import predict_file
from tests.tables import read

FILES = Path(__file__).parents[1] / "files"
PLANTS = {"width": [1.5, 1.7, 0.2, None], "kind": ["fern", "fern", "moss", "moss"]}
FRAME = pd.DataFrame(PLANTS)
RECORDS = json.loads(FRAME.to_json(orient="records"))
CSV = FRAME.to_csv(index=False).encode()
HEADER = "@relation r\n@attribute width numeric\n@attribute kind {fern,moss}\n@data\n"
ROWS = "1.5,fern\n1.7,fern\n0.2,moss\n?,moss\n"
LONG = ["a" * 10_000, "b" * 10_000]


def given(name):
    return (FILES / name).read_bytes()


def values(content, **options):
    frame = read(content, **options).frame
    return {name: [None if pd.isna(value) else value for value in frame[name]] for name in frame}


def notes(content):
    return " ".join(note.text for note in read(content).notes)


def cells(content):
    return named_cells(content.encode() if isinstance(content, str) else content, ReadOptions(), LOCAL)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    return written(book.save)


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f'<office:spreadsheet><table:table table:name="s">{rows}</table:table></office:spreadsheet>'
    content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def ods_row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def ods_cell(text, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'


def stata(frame, **options):
    return written(lambda file: frame.to_stata(file, write_index=False, **options))


@pytest.fixture
def spss(tmp_path):
    def write(frame, **options):
        pyreadstat.write_sav(frame, tmp_path / "t.sav", **options)
        return (tmp_path / "t.sav").read_bytes()

    return write


FORMS = {
    "records.json": given("records.json"),
    "records.jsonl": given("records.jsonl"),
    **{f"pandas' {way}": FRAME.to_json(orient=way) for way in ("columns", "index", "split")},
    "pandas' table": FRAME.to_json(orient="table", index=False),
    "JSON of columns": json.dumps(PLANTS),
    "JSON of rows": json.dumps([list(PLANTS), *zip(*PLANTS.values(), strict=True)]),
    "wrapped records": json.dumps({"count": 4, "result": {"tags": ["a"], "rows": RECORDS}}),
    "records in a row": "".join(json.dumps(record, indent=1) for record in RECORDS),
    "JSON with NaN": json.dumps(FRAME.to_dict("records")),
    "JSON in UTF-16": json.dumps(RECORDS).encode("utf-16"),
    "JSON with a BOM": json.dumps(RECORDS).encode("utf-8-sig"),
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "gzip of JSON Lines": gzip.compress(given("records.jsonl")),
    "UCI's zip": zipped({"Index": "x", "plants.names": "x", "plants.data": CSV}),
    "Excel": written(lambda file: FRAME.to_excel(file, index=False)),
    "Parquet": written(FRAME.to_parquet),
    "Parquet of differences": parquet(PLANTS, use_dictionary=False, column_encoding={"kind": "DELTA_BYTE_ARRAY"}),
    **{f"Stata {version}": stata(FRAME.astype({"width": "f4"}), version=version) for version in (114, 117, 118)},
    "Stata with labels": stata(FRAME.astype({"kind": "category"})),
    "ARFF": HEADER + ROWS,
    "ARFF in UTF-16": (HEADER + ROWS).encode("utf-16"),
    "ARFF with CR": ("% c\n" + HEADER + ROWS).replace("\n", "\r"),
    "ARFF with blanks": HEADER.replace(",", " ") + ROWS.replace(",", " \t"),
    "ARFF with comments": (HEADER + ROWS).replace("\n", " % it's {odd}\n%\n\n") + "\x1a",
    "ARFF with quotes": HEADER.replace("width", "'width'") + ROWS.replace("fern", '"fern"').replace("0.2", "'0.2'"),
    "ARFF with a range": HEADER.replace("numeric", "REAL[0, 10]").replace("kind {", "kind{") + ROWS,
    "ARFF with an empty value": HEADER + ROWS.replace("?", ""),
    "sparse ARFF": HEADER + "{0 1.5}\n{0 1.7,1 fern}\n{ 0 0.2, 1 'moss' }\n{0 ?,1 moss}\n",
    "KEEL's nulls": HEADER.replace("@data", "@input width\n@output kind\n@data") + ROWS.replace("?", "<null>"),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_table_in_every_form(form):
    assert values(FORMS[form]) == PLANTS


def test_packed_csv():
    found = values(given("packed.csv.gz"))
    assert (list(found), len(found["kind"]), found["width"].count(None)) == (["width", "kind"], 4, 1)


def test_keel():
    found = cells(given("keel.dat"))
    assert (found.names, len(found.lines), found.declared_target) == (["width", "leaves", "kind"], 4, "kind")
    assert cells(given("keel.dat").replace(b"width, leaves", b"width")).declared_ignored == {"leaves"}


def test_loose_arff():
    found = values(given("loose.arff"))
    assert (found["seen"][0], found["weight"]) == (pd.Timestamp("2024-01-15"), [1, 1, 2, 1])
    assert (found["width"], cells(given("loose.arff")).declared_weight) == ([1.5, 1.7, 0.2, 0.3], "weight")


def test_only_an_attribute_called_class_is_declared_the_target():
    assert [cells(HEADER.replace("width", name) + ROWS).declared_target for name in ("x", "Class")] == [None, "Class"]


def test_arff_weights_take_no_name_that_is_in_use():
    found = values(HEADER.replace("width", "weight") + "{0 5},{0.5}\n7,moss\n")
    assert found == {"row weight": [0.5, 1], "weight": [5, 7], "kind": ["fern", "moss"]}


def test_arff_text():
    header = "@relation r\n@attribute 'a b' string\n@attribute date {'x, y','5%',z}\n@data\n"
    found = values(header + "'it\\'s {1}','x, y'\nO'Neil,\"5%\"\n")
    assert found == {"a b": ["it's {1}", "O'Neil"], "date": ["x, y", "5%"]}


def test_arff_with_percent_signs_out_of_quotes():
    header = "@relation r\n@attribute fat% real % of all\n@attribute share {low,10%,20%}\n@data\n"
    assert values(header + "1,10%\n2,20% % most\n") == {"fat%": [1, 2], "share": ["10%", "20%"]}


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("dd/MM/yyyy", "01/02/2024", "2024-02-01"),
        ("MM/dd/yy", "01/02/2024", "2024-01-02"),
        ("yyyyMMdd", "20240201", "2024-02-01"),
        ("yyyy-mm-dd", "2024-02-01", "2024-02-01"),
        ("yyyy-MM-dd HH:mm Z", "2024-02-01 10:00 UTC", "2024-02-01 10:00"),
        ("yyyy-MM", "9999-02", "9999-02-01"),
        ("d MMM yyyy h:mm a", "1 Feb 2024 3:05 PM", "2024-02-01 15:05"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2024-02-01T10:00:00.250+0100", "2024-02-01 09:00:00.25"),
        ("EEE MMM dd HH:mm:ss z yyyy", "Thu Feb 01 10:00:00 UTC 2024", "2024-02-01 10:00"),
    ],
)
def test_arff_dates(pattern, text, moment):
    content = HEADER.replace("numeric", f'date "{pattern}"') + f'"{text}",fern\n?,moss\n'
    assert values(content)["width"] == [pd.Timestamp(moment), None]


def test_libsvm():
    assert values(given("libsvm.txt")) == {
        "class": [1, -1, 1, -1],
        "feature 1": [0.5, 0.2, 0, 0.9],
        "feature 2": [0, 1, 0.1, 1],
        "feature 3": [1, 0, 1, 0],
    }
    assert cells(given("libsvm.txt")).declared_target == "class"
    assert values("1,2 1:1\n3 2:1\n")["class"] == ["1,2", "3"]


@pytest.mark.parametrize("options", [{}, {"zero_based": False, "comment": "a: b"}, {"query_id": range(30)}])
def test_libsvm_as_scikit_learn_writes_it(options):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-99, 99, (30, 5)) / 8 * (rng.random((30, 5)) < 0.4), rng.integers(0, 3, 30)
    frame = read(written(lambda file: dump_svmlight_file(X, y, file, **options))).frame
    assert (frame.filter(like="feature").to_numpy() == X).all() and (frame["class"] == y).all()


def test_a_model_is_told_from_a_table_by_its_content():
    model = C45().fit(FRAME[["width"]], FRAME.kind).to_json().encode()
    assert [is_model(content) for content in (model, given("records.json"), given("records.jsonl"))] == [1, 0, 0]


def test_a_libsvm_file_to_predict_need_not_mention_every_feature():
    frame = read("a 3:1\nb 1:1\n" * 4).frame
    model = C45().fit(frame[["feature 3"]], frame["class"])
    assert predict_file(model, b"a 1:1\nb 1:2\n", ReadOptions(), LOCAL).table.prediction.tolist() == ["b", "b"]


@pytest.mark.parametrize(
    "content", ["1 10:30 11:45\n2 9:15 12:00\n3 9:15 12:00\n", "[id],[kind]\n1,a\n2,b\n", "title,source\nx,y\nz,w\n"]
)
def test_delimited_text_that_resembles_another_format(content):
    assert read(content).detected.separator is not None


def test_json_records_within_records():
    content = '[{"a": {"b": 1}, "tags": [1], "ok": true, "n": 12345678901234567891}, {"a": null, "c": "\\ud83d!"}]'
    assert values(content) == {
        "a.b": [1, None],
        "ok": ["True", None],
        "n": ["12345678901234567891", None],
        "c": [None, "?!"],
    }
    assert "“tags”" in notes(content)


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


def test_int96():
    assert read(given("int96.parquet")).frame.select_dtypes("datetime").iloc[1, 0].year == 9999


def test_parquet_types(tmp_path):
    name = uuid.UUID(int=2**127)
    columns = f"""'{name}'::UUID id, INTERVAL '1 day 2 seconds' wait, encode('é') word, '\\xFF'::BLOB image,
        [1] list, {{'x': 1, 'y': 'b'}} point, 1.50::DECIMAL(4, 2) price, TIMESTAMPTZ '2024-01-01 10:00+02' seen"""
    duckdb.sql(f"SELECT {columns}").to_parquet(str(tmp_path / "t"))
    content = (tmp_path / "t").read_bytes()
    assert {name: column[0] for name, column in values(content).items()} == {
        **{"id": str(name), "wait": 86_402, "word": "é", "point.x": 1, "point.y": "b", "price": 1.5},
        "seen": pd.Timestamp("2024-01-01 08:00"),
    }
    assert "“list”, “image”" in notes(content)


def test_parquet_types_of_pandas():
    frame = pd.DataFrame(
        {
            "bin": pd.interval_range(0, 2),
            "month": pd.PeriodIndex(["2024-02", None], freq="M"),
            "exact": [decimal.Decimal("0.1"), None],
            "time": [datetime.time(9), None],
            "nothing": [None, None],
        }
    )
    found = values(written(frame.to_parquet))
    assert (found["bin"], found["month"]) == (["(0, 1]", "(1, 2]"], [pd.Timestamp("2024-02-01"), None])


@pytest.mark.parametrize("options", [{"compress": True}, {"row_compress": True}])
def test_spss_labels(spss, options):
    frame = pd.DataFrame({"size": [3, 1, 2, 9], "age": [20, 30, 40, 99], "town": list("abab"), "same": [1, 2, 1, 2]})
    frame["day"] = [datetime.date(2024, 2, 1)] * 3 + [None]
    labels = {
        "size": {1: "small", 2: "médium", 3: "large", 9: "no answer"},
        "age": {99: "refused"},
        "town": {"a": "Ayr", "b": "Bath"},
        "same": {1: "x", 2: "x"},
    }
    about = {"variable_measure": {"size": "ordinal"}, "missing_ranges": {"size": [9]}}
    content = spss(frame, variable_value_labels=labels, **about, **options)
    # So few cells that the file is read in parts.
    table = read_bytes(content, ReadOptions(), replace(LOCAL, cells=20))
    assert table.frame.astype(object).where(table.frame.notna(), None).to_dict("list") == {
        "size": ["large", "small", "médium", None],
        "age": [20, 30, 40, 99],
        "town": ["Ayr", "Bath"] * 2,
        "same": ["x (1)", "x (2)"] * 2,
        "day": [pd.Timestamp("2024-02-01")] * 3 + [None],
    }
    assert table.orders == {"size": ("small", "médium", "large")}
    assert "99 is “refused”" in table.notes[0].text


def test_an_spss_file_that_crashes_its_library(spss):
    damaged = bytearray(spss(FRAME))
    damaged[183] = 127  # The width of the first variable.
    with pytest.raises(Problem, match="SPSS file is broken"):
        read(bytes(damaged))


def test_spss_is_held_to_the_limits(spss):
    with pytest.raises(Problem, match="shared host"):
        read_bytes(spss(pd.DataFrame({"a": np.zeros(50_001)})), ReadOptions(), HOSTED)


def test_the_header_of_json_rows_can_be_chosen():
    assert values('[["a", "b"], ["c", "d"]]', header_row=0) == {"column 1": ["a", "c"], "column 2": ["b", "d"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("| plants\nfern, moss.\n\nwidth: continuous.\nsite: wood, wall.\n", "describes a table"),
        ("1. Title: Plants\n\n2. Sources:\n  (a) A walk, in May\n\n5. Number of Instances: 4 in all\n", ".names"),
        ('{"name": "x", "scripts": {"a": "b"}}', "JSON, but not a table"),
        ('{"outlook": {"sunny": "no", "rain": {"windy": {"yes": "no"}}}}', "JSON, but not a table"),
        ("ok,bad.\ntime: continuous.\nflag: symbolic.\nport: symbolic.\n", "describes a table"),
        ('{"meta": {"columns": [{"id": 1}, {"id": 2}]}, "data": [[1, "x"]]}', "JSON, but not a table"),
        ("[1, 2, 3]", "JSON, but not a table"),
        ("[" * 50_000, "JSON, but not a table"),
        ('{"cells": [{"a": 1}], "nbformat": 4}', "notebook"),
        (C45().fit(FRAME[["width"]], FRAME.kind).to_json(), "Splitlab model"),
        (zipped({"splitlab-project.json": "{}"}), "Splitlab project"),
        (zipped({"train.csv": CSV, "test.csv": CSV}), "several files: “train.csv”, “test.csv”"),
        (gzip.compress(gzip.compress(CSV)), "another archive"),
        ("\n<!DOCTYPE html>\n<html>", "web page"),
        (HEADER + "1,fern,50%\n", "line 5: it has 3 values for 2"),
        (HEADER + "x%,fern\n", "line 5: .*numbers"),
        (HEADER + "1,fern,{-1}\n", "line 5: the weight"),
        (HEADER + "{2 1}\n", "line 5: a sparse row"),
        (HEADER.replace("numeric", "date dd/MM/yyyy") + "30/02/2024,fern\n", "line 5: .*does not fit"),
        (HEADER.replace("numeric", "colour") + ROWS, "line 2"),
        (given("libsvm.txt") + b"1 2:", "Line 5 of the LIBSVM"),
        *((given(name)[:-9], "cut short") for name in ("records.json", "records.jsonl", "packed.csv.gz")),
        (FORMS["Stata 114"][:-9], "cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_what_is_no_table_is_told_what_it_is(content, message):
    with pytest.raises(Problem, match=message):
        read(content)


@pytest.mark.parametrize("form", [*FORMS, "loose.arff", "libsvm.txt", "keel.dat", "int96.parquet"])
def test_damage_gives_a_table_or_a_message(form):
    content = FORMS.get(form) or given(form)
    content, rng = content.encode() if isinstance(content, str) else content, random.Random(form)
    refused = 0
    for _ in range(6):
        at = rng.randrange(len(content))
        for damaged in (content[:at], content[:at] + bytes([rng.randrange(256)]) + content[at + 1 :], content[:1]):
            refused += 1
            with suppress(Problem):
                refused -= len(read_bytes(damaged, ReadOptions(), HOSTED).frame) > 0
    assert refused


def repeating_workbook(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for row in range(3000):
            sheet.write_row(row, 0, LONG)


def repeating(rows):
    return pa.DictionaryArray.from_arrays(pa.array(np.arange(rows) % 2), LONG)


SWELLING = {
    "xlsx": lambda: written(repeating_workbook),
    "merged cells": lambda: workbook(
        [["a", "b"], [LONG[0] * 3, 1], *[[None, 2]] * 1000], lambda sheet: sheet.merge_cells("A2:A1002")
    ),
    "ods": lambda: ods(ods_row(*map(ods_cell, LONG), repeats=40_000)),
    "Parquet": lambda: parquet({"a": repeating(50_000)}),
    "Parquet without Arrow's types": lambda: parquet({"a": repeating(50_000)}, store_schema=False),
    "sparse ARFF": lambda: HEADER.replace("fern", LONG[0]) + "{}\n" * 9_000,
    "Stata's labels": lambda: stata(pd.DataFrame({"a": repeating(50_000).to_pandas()})),
    "LIBSVM": lambda: "1 1:1 999999999:1\n0 2:1\n",
    "JSON": lambda: json.dumps([{str(i): 1} for i in range(20_000)]),
    "gzip": lambda: gzip.compress(bytes(1 << 20)) * 2000,
}


@pytest.mark.parametrize("form", SWELLING)
def test_a_small_file_that_swells_is_refused_while_it_is_small(form):
    content = SWELLING[form]()
    tracemalloc.start()
    try:
        with pytest.raises(Problem, match="limit"):
            read_bytes(content.encode() if isinstance(content, str) else content, ReadOptions(), HOSTED)
        assert tracemalloc.get_traced_memory()[1] < 60 << 20
    finally:
        tracemalloc.stop()
