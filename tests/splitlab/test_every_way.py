"""On generated messy files, every way to predict gives the same class. Each new kind of model joins `MODELS`."""

import csv
import io
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import polars
import pytest

from engine import C45, CART, ID3, KNN, CompactTree, RuleSet, from_json
from splitlab.limits import LOCAL
from splitlab.reading import ReadOptions
from splitlab.results.prediction import predict_file
from splitlab.state.workspace import Merge, Rename, Split
from tests.splitlab.test_preparation import FILES
from tests.splitlab.test_workspace import after, uploaded

MODELS = [C45(), C45(cuts=2, threshold=0.3), ID3(max_depth=3), KNN(3), CART(), CompactTree(12, "balanced"), RuleSet()]
N_ROWS = 160


def messy_file(seed):
    """(the bytes, the separator, the decimal mark)"""
    rng = np.random.default_rng(seed)

    def one_of(*options):
        return options[rng.integers(len(options))]

    def sometimes(cells, share, change):
        return [change(cell) if rng.random() < share else cell for cell in cells]

    separator, decimal = one_of((",", "."), (",", "."), (";", ","), ("\t", "."))
    marks = str.maketrans(",.", ".,") if decimal == "," else {}
    member, town, code = rng.random(N_ROWS) < 0.5, rng.integers(0, 3, N_ROWS), rng.integers(0, 3, N_ROWS)
    income, size = rng.integers(500, 90_000, N_ROWS), rng.normal(size=N_ROWS).round(1)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, N_ROWS), "h")
    votes = np.sum([member, town == 1, code == 2, income > 40_000, size > 0.3, day > "2024-07-01"], axis=0)
    truths = one_of(("FALSE", "TRUE"), ("false", "true"), ("False", "True"), ("no", "yes"))
    money, date = one_of("${:,}", "{:,} €", "{}"), one_of("%Y-%m-%d %H:%M:%S", "%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y %H:%M")
    towns = sometimes(np.array(["Köln", "Bern", "O'Hare"])[town], 0.1, one_of(str.upper, str.lower))
    absent = one_of("", "NA", "?", "n/a")
    columns = {
        "member": sometimes(np.array(truths)[member.astype(int)], one_of(0, 0.1), lambda _: ""),
        one_of("town", " town"): sometimes(towns, 0.3, one_of(" {}".format, "{} ".format)),
        "code": np.array(["007", "010", "120"])[code],
        "income": sometimes([money.format(n).translate(marks) for n in income], 0.08, lambda _: absent),
        "size": sometimes([str(x).translate(marks) for x in size], 0.03, lambda _: one_of(absent, "oops")),
        "day": sometimes(day.strftime(date), 0.05, lambda _: ""),
        "class": np.where(votes + rng.normal(size=N_ROWS) * 0.3 > 2.5, "high", "low"),
    }
    return pd.DataFrame(columns).to_csv(index=False, sep=separator).encode(), separator, decimal


def by_sql(model, frame, path, separator):
    """In SQLite, the cells as text. In DuckDB, the file as it types it."""
    with closing(sqlite3.connect(":memory:")) as sqlite, duckdb.connect() as duck:
        frame.rename(columns=str.strip).to_sql("rows", sqlite, index=False)
        duck.execute("CREATE TABLE rows AS FROM read_csv(?, sep = ?)", [str(path), separator])
        return {
            f"SQL on {name}": [row[-1] for row in database.execute(model.to_sql("rows", name)).fetchall()]
            for name, database in (("sqlite", sqlite), ("duckdb", duck))
        }


@pytest.mark.parametrize("seed", range(24))
def test_every_way_agrees(seed, tmp_path):
    content, separator, decimal = messy_file(seed)
    (path := tmp_path / "messy.csv").write_bytes(content)
    analysis = uploaded(content, split=Split("all"))
    if seed % 3 == 0:
        analysis = after(analysis, Rename("size", "girth"), Merge("code", ("007", "010"), "small"))
    dataset = analysis.dataset
    assert list(dataset.roles.values()) == ["category"] * 3 + ["number", "number", "date"]

    as_text = pd.DataFrame(csv.DictReader(io.StringIO(content.decode()), delimiter=separator))
    by_duckdb = duckdb.read_csv(str(path), sep=separator)
    loaded = {
        "csv": as_text,
        "pandas": pd.read_csv(
            path, sep=separator, decimal=decimal, thousands="." if decimal == "," else None, dtype={"day": str}
        ),
        "DuckDB": pd.DataFrame(by_duckdb.fetchall(), columns=by_duckdb.columns, dtype=object),
    }
    for model in MODELS:
        model = model.clone(recipes=dataset.recipes).fit(dataset.train.X, dataset.train.y)
        saved = from_json(model.to_json())
        ways = {
            "the file": predict_file(saved, content, ReadOptions(), LOCAL).table.prediction,
            "without a header": predict_file(saved, content.split(b"\n", 1)[1], ReadOptions(), LOCAL).table.prediction,
            "polars": saved.predict(polars.read_csv(path, separator=separator, infer_schema=False)),
            "one row at a time": [saved.predict(as_text.iloc[[i]])[0] for i in range(12)],
        } | {f"a frame from {loader}": saved.predict(frame) for loader, frame in loaded.items()}
        if hasattr(saved, "to_python"):
            exec(saved.to_python(), module := {})
            for loader, frame in loaded.items():
                ways[f"Python on rows from {loader}"] = list(map(module["predict"], frame.to_dict("records")))
            ways |= by_sql(saved, as_text, path, separator)
        expected = model.predict(dataset.train.X).tolist()
        assert len(set(expected)) == 2
        for way, found in ways.items():
            assert list(found) == expected[: 12 if way == "one row at a time" else None], (model, way)


def test_the_file_as_typed():
    content = (path := FILES / "as-typed.csv").read_bytes()
    model = uploaded(content).tree()
    expected = predict_file(model, content, ReadOptions(), LOCAL).table.prediction.tolist()
    exec(model.to_python(), module := {})
    for frame in (pd.read_csv(path), pd.read_csv(path, dtype=str, keep_default_na=False), duckdb.read_csv(path).df()):
        assert list(map(module["predict"], frame.to_dict("records"))) == expected
        assert list(by_sql(model, frame, path, ",").values()) == [expected] * 2
