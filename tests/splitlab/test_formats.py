"""What holds for every format: the same table, and clear refusals."""

import bz2
import gzip
import json
import lzma
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

from engine import C45
from splitlab import Problem
from splitlab.limits import HOSTED
from splitlab.reading import ReadOptions, read_bytes
from tests.splitlab.formats import (
    FRAME,
    HEADER,
    PLANTS,
    ROWS,
    given,
    ods,
    ods_cell,
    ods_row,
    parquet,
    stata,
    values,
    workbook,
)
from tests.tables import read, written, zipped

RECORDS = json.loads(FRAME.to_json(orient="records"))
CSV = FRAME.to_csv(index=False).encode()
LONG = ["a" * 10_000, "b" * 10_000]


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


@pytest.mark.parametrize(
    "content", ["1 10:30 11:45\n2 9:15 12:00\n3 9:15 12:00\n", "[id],[kind]\n1,a\n2,b\n", "title,source\nx,y\nz,w\n"]
)
def test_delimited_text_that_resembles_another_format(content):
    assert read(content).detected.separator is not None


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
