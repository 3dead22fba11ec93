"""Parquet's types."""

import datetime
import decimal
import uuid

import duckdb
import pandas as pd

from tests.splitlab.formats import given, notes, values
from tests.tables import read, written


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
