"""The exported SQL, run on each real database, must read cells and choose classes as the engine does."""

import csv
import io
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
import pandas as pd
import pytest

from engine import C45, CART, ID3, CompactTree, Recipe, RuleSet, from_json
from engine.encoding import Column
from engine.export.sql import DIALECTS
from engine.export.sql.dialects import PORTABLE
from engine.export.sql.reading import read_column
from engine.export.sql.steps import Steps
from tests.engine.hard_rows import hard_rows
from tests.tables import AWKWARD, random_table, records, sample

WORDS = ["", " ", "NA", "?", "nan", "many", "-", ".", "e", "$", "()", "1e999", "inf", "12 apples", "null", None]


def engine_reads(column, cell):
    """Files read a stray word or an infinity as missing."""
    with suppress(ValueError):
        if np.isfinite(value := column.read(cell)):
            return column.categories[int(value)] if column.kind == "category" else value
    return None


def assert_reads_alike(database, column, cells):
    database.load(pd.DataFrame({"x": pd.Series(cells, dtype="str"), "n": range(len(cells))}), "cells")
    portable = [PORTABLE] if database.dialect in ("sqlite", "duckdb") else []
    for dialect in [DIALECTS[database.dialect], *portable]:
        stages = []
        value = read_column(Steps(dialect, stages, "x_1"), column)
        found = {row[0]: row[-1] for row in database.run(dialect.select("cells", stages, value))}
        expected = {cell: engine_reads(column, cell) for cell in cells}
        assert {cell: (found[cell], value) for cell, value in expected.items() if found[cell] != value} == {}


def assert_agrees(database, model, rows, expected=None, **options):
    expected = model.predict(rows).tolist() if expected is None else list(expected)
    assert database.predict(model, rows, **options) == expected
    if database.dialect in ("sqlite", "duckdb"):
        assert database.predict(model, rows, portable=True, **options) == expected


@pytest.mark.parametrize(
    "recipe", [Recipe(missing=("-999", "9,999")), Recipe(decimal_comma=True)], ids=["point", "comma"]
)
def test_numbers(database, recipe):
    written = [
        *(
            "$75,912",
            " 12 ",
            "\t3\r\n",
            "12 %",
            "(5)",
            "($1,200.50)",
            "5-",
            "-$5",
            "$-5",
            "+5",
            "€ 3,50",
            "1.500",
            "1,500",
        ),
        *(
            "1.234,5",
            "1,234.5",
            "1 234",
            "1'234",
            "12,34,567",
            "1\xa0234",
            "−7",
            "１２．５",
            "1e-5",
            "2,5E+3",
            ".5",
            "5.",
        ),
        *("0,123", "007", "-999", "-999.0", "9,999", "1e-400", "0.1", "1234,567", "1.2.3", "1,2,3", "--5", "(-5)"),
    ]
    rng = np.random.default_rng(0)
    pieces = ["1", "25", "0", "375", "375", ",", ",", ".", ".", " ", "'", "-", "+", "e", "$", "%", "(", ")"]
    drawn = ["".join(rng.choice(pieces, rng.integers(1, 6))) for _ in range(1500)]
    assert_reads_alike(database, Column("x", "number", recipe=recipe), [*WORDS, *written, *drawn])


@pytest.mark.parametrize(
    "form", [None, "%d/%m/%Y", "%m.%d.%y %I:%M %p", "%d-%b-%Y %H:%M:%S", "%B %d, %Y", "%Y年%m月%d日 %H:%M"]
)
def test_dates(database, form):
    seconds = np.random.default_rng(0).integers(-3e9, 5e9, 60)
    texts = pd.to_datetime(seconds, unit="s").strftime(form or "%Y-%m-%dT%H:%M:%S").tolist()
    short = [text.replace("/0", "/").replace(".0", ".").replace(" 0", " ").removeprefix("0") for text in texts]
    year_first = [
        *("2024-02-29", "2023-02-29", "1900-02-29", "2000-02-29", "2024-04-31", "2024-13-01", "0000-01-01", "2024-1-5"),
        *(" 2024/11/03 ", "2024-11-03 7:05", "2024-11-03 24:30", "2024-11-03T23:30:00Z", "2024-11-03 23:30:00.25"),
        *("2024-11-03T23:30:00-05:00", "2024-11-03 23:30+0530", "2024-11-03 23:30:00.123456789+01", "1600-03-01"),
        *("31/02/2024", "3/4/2024", "12.31.68", "5-mar-2024", "2024年3月5日", "2024-11-03 noon", "2024", "1900-01-01"),
    ]
    column = Column("x", "date", recipe=Recipe(date_format=form, missing=("1900-01-01",)))
    assert_reads_alike(database, column, [*WORDS, *texts, *short, *year_first])


@pytest.mark.parametrize(
    "categories",
    [
        ("Biscoe", "a", "A", "b ", "b", "e", "é", "Straße", "ΟΔΟΣ", "Жёлтый цвет", "NA", "a\\", "${env:HOME}", "it's"),
        ("False", "True"),
        ("no", "yes"),
        ("1", "2.5", "007", "3.1", "3.10", "1000", "5more", "$5", "12345678901234567890"),
    ],
    ids=["words", "truths", "answers", "numbers"],
)
def test_categories(database, categories):
    others = ["TRUE", "false", "1", "0", "1.0", "0.0", "7", "2.50", "2,5", "3.100", "1,000", "5", "$1", "old", "OLD"]
    cells = [form for text in categories for form in (text, f" {text}\t", text.upper(), text.lower(), f"{text} ")]
    column = Column("x", "category", categories, recipe=Recipe(merges={"Old": categories[0]}, missing=("na",)))
    assert_reads_alike(database, column, [*WORDS, *others, "12345678901234567891", *cells])


@pytest.mark.parametrize("recipe", [Recipe(quoted=True), Recipe(ended=True), Recipe(quoted=True, ended=True)])
@pytest.mark.parametrize("categories", [(), ("Inc.", "it's", "low", "Orléans")], ids=["numbers", "words"])
def test_wrapped_values_and_decomposed_accents(database, recipe, categories):
    bare = ["", "2.5", "low", "LOW", "Inc.", "it''s", "it\\'s", "Orléans", "Orle\u0301ans", "ORLE\u0301ANS"]
    cells = [form.format(text) for text in bare for form in ("{}", " '{}' ", "{}.", "{}. |1", "'{}'.", "'{}")]
    column = Column("x", "category" if categories else "number", categories, recipe=recipe)
    assert_reads_alike(database, column, [None, *cells])


@pytest.mark.parametrize(
    "model", [C45(), C45(cuts=3, threshold=0.2), ID3(cuts=None, max_depth=1), C45(max_depth=0)], ids=repr
)
def test_blanks_unseen_values_and_thresholds(database, model):
    X, y = random_table(5, 300)
    X["smooth"] = X.smooth.round() / 7
    assert_agrees(database, model.fit(X, y), hard_rows(model, X))


ORDERED = {"shop": Recipe(order=("g", "c", "unused", "a", "b"))}
WEIGHTED_GROUPED_AND_ORDERED = {
    "cart": CART(max_leaves=25),
    "cart-ordered": CART("entropy", max_leaves=20, class_weight={"c1": 3}, recipes=ORDERED),
    "compact": CompactTree(12, {"c0": 0.4}, threshold=0.3, recipes=ORDERED),
    "c45": C45(class_weight={"c0": 4}, recipes=ORDERED),
    "id3": ID3(max_depth=2, class_weight={"c0": 2.5}, recipes=ORDERED),
    "rules": RuleSet(class_weight={"c0": 2}, recipes=ORDERED),
}


@cache
def fitted_with_hard_rows(name):
    """Only blanks tell the class in `gap`. `colour` has none in training, so they take the side with more rows."""
    X, y = random_table(5, 300)
    y = y.mask(X.shop.isin(["c", "g"]), "c1")
    X = X.assign(smooth=X.smooth.round() / 7, colour=X.colour.fillna("red"))
    X["gap"] = np.where((y == "c0") & (X.index % 3 == 0), np.nan, 1.0)
    model = WEIGHTED_GROUPED_AND_ORDERED[name].fit(X, y)
    assert "shop" in model.to_rules()
    rows = hard_rows(model, X)
    rows.loc[::9, "shop"] = "unused"
    return model, rows


@pytest.mark.parametrize("name", WEIGHTED_GROUPED_AND_ORDERED)
def test_groups_sides_for_blanks_weights_and_orders(database, name):
    model, rows = fitted_with_hard_rows(name)
    assert_agrees(database, from_json(model.to_json()), rows, model.predict(rows))


@pytest.mark.parametrize("name", WEIGHTED_GROUPED_AND_ORDERED)
def test_python_agrees_on_those_too(name):
    (model, rows), module = fitted_with_hard_rows(name), {}
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in records(rows)] == model.predict(rows).tolist()


@pytest.mark.parametrize("model", [C45(prune=False), CART(recipes=ORDERED)], ids=["C45", "CART"])
def test_a_thousand_leaves_on_spark(spark_sql, model):
    X, y = random_table(3, 5000, missing=0.02)
    assert model.fit(X, y).n_leaves_ > 1000
    assert_agrees(spark_sql, model, hard_rows(model, X))


def test_a_file_as_it_was_typed(database, tmp_path):
    rng = np.random.default_rng(0)
    member, plus, income = rng.random(200) < 0.5, rng.random(200) < 0.5, rng.integers(900, 99_000, 200)
    visits = np.where(rng.random(200) < 0.1, np.nan, rng.integers(0, 9, 200))
    X = pd.DataFrame({"member": member, "plan": np.where(plus, "yes", "no"), "income": income, "visits": visits})
    model = C45().fit(X, 2 * (member ^ plus) + np.where(member, income > 50_000, visits > 4))
    assert (model.feature_importances_ > 0).all()
    text = X.assign(
        member=np.where(member, "TRUE", "FALSE"),
        income=X.income.map("${:,}".format),
        visits=X.visits.map(" {:g}".format),
    ).to_csv(index=False)
    (path := tmp_path / "typed.csv").write_text(text := text.replace(" nan", "NA"))
    expected = model.predict(X).tolist()
    for rows in (pd.DataFrame(csv.DictReader(io.StringIO(text))), pd.read_csv(path)):
        assert_agrees(database, model, rows, expected)
    if database.dialect == "duckdb":
        database.store(f"SELECT *, row_number() OVER () FROM read_csv('{path}')", "typed")
        assert [
            row[-1] for row in sorted(database.run(model.to_sql("typed", "duckdb")), key=lambda r: r[-2])
        ] == expected


def test_stored_numbers_mean_their_shortest_decimal(database):
    narrow = {"sqlite": "REAL", "postgresql": "REAL"}.get(database.dialect, "FLOAT")
    values = [0.1, 0.3, 0.7, 1.125, 1.1250001, 5.1, 1234.567, 1234.568, 1234.5679, 16777.215, 1e7]
    rows = pd.DataFrame({"x": values})
    model = ID3(cuts=None, recipes={"x": Recipe(decimal_comma=True)}).fit(rows, range(len(rows)))
    for stored in (narrow, "DECIMAL(20, 8)"):
        assert_agrees(database, model, rows, range(len(rows)), types={"x": stored})


@contextmanager
def session_zone(database, zone):
    setting = {"mysql": "SET time_zone = '{}'", "sqlite": "SELECT '{}'"}.get(database.dialect, "SET TIME ZONE '{}'")
    database.run(setting.format("-05:00" if database.dialect == "mysql" else zone))
    yield
    database.run(setting.format("+00:00" if database.dialect == "mysql" else "UTC"))


def test_times_do_not_depend_on_the_sessions_zone(database):
    # The clocks of New York go back in these hours.
    rows = pd.DataFrame({"at": pd.date_range("2024-11-03", periods=20, freq="h")})
    model = ID3(cuts=None).fit(rows, range(20))
    zoned = rows.assign(at=rows["at"].dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata").astype(str))
    instant = {"postgresql": "TIMESTAMPTZ", "duckdb": "TIMESTAMPTZ", "spark": "TIMESTAMP"}.get(database.dialect)
    plain = {"sqlite": "TEXT", "mysql": "DATETIME", "spark": "TIMESTAMP_NTZ"}.get(database.dialect, "TIMESTAMP")
    with session_zone(database, "America/New_York"):
        assert_agrees(database, model, rows.astype(str), range(20), types={"at": plain})
        assert_agrees(database, model, zoned, range(20), types=instant and {"at": instant})


def test_awkward_names(database):
    rng = np.random.default_rng(0)
    words = [*AWKWARD, "a\\", '"""', "`", "{x}", "two\nlines", "--", "*/", "t.x"]
    X = pd.DataFrame({name: rng.random(40) for name in words[8:]})
    model = ID3().fit(X, rng.choice(words, 40))
    assert_agrees(database, model, hard_rows(model, X))


def test_a_deep_tree(database):
    x = np.arange(300 * 30.0)
    model = C45(prune=False).fit({"x": x}, x // 30 % 2 == 0)
    assert model.depth_ == 299
    assert_agrees(database, model, pd.DataFrame({"x": [0, 29, 30, 6000, x[-1], np.nan]}))


def test_a_table_in_a_schema(database):
    X, y = sample("weather")
    model = ID3().fit(X, y)
    schema = {"postgresql": "public", "mysql": "tests", "spark": "global_temp"}.get(database.dialect, "main")
    database.load(X.assign(play=y), "days.v2")
    if database.dialect == "spark":
        database.connection.table("`days.v2`").createOrReplaceGlobalTempView("days")
    else:
        database.store(f"SELECT * FROM {database.quote('days.v2')}", "days")
    for table in (f"{schema}.days", '"days.v2"'):
        assert [row[-1] == row[-2] for row in database.run(model.to_sql(table, database.dialect))] == [True] * 14


@pytest.mark.parametrize(
    ("X", "recipe", "dialect", "message"),
    [
        ({"x": ["a", "b"]}, Recipe(), "oracle", "dialect must be one of 'sqlite'"),
        ({"x": ["a", "b\0"]}, Recipe(), "postgresql", "Column 'x'.*NUL"),
        ({"x": ["a", "b"], "X": ["a", "a"]}, Recipe(), None, "Column 'x'.*only in case"),
        ({"x": ["a", "b"]}, Recipe("x "), "mysql", "Column 'x '.*not allowed in MySQL"),
        ({"x": ["a", "b"]}, Recipe("${x}"), "spark", "not allowed in Spark SQL"),
        ({"x": ["2024 001", "2024 300"]}, Recipe(date_format="%Y %j"), "duckdb", "Column 'x'.*%j"),
    ],
)
def test_refusals(X, recipe, dialect, message):
    with pytest.raises(ValueError, match=message):
        ID3(recipes={"x": recipe}).fit(X, [0, 1]).to_sql("rows", dialect)


def test_refusals_of_a_huge_tree_and_a_nameless_table():
    rng = np.random.default_rng(0)
    model = ID3().fit(rng.random((12_000, 12)), rng.integers(0, 9, 12_000))
    with pytest.raises(ValueError, match="too large for MySQL"):
        model.to_sql("rows", "mysql")
    with pytest.raises(ValueError, match="table cannot be named 'shop.'"):
        model.to_sql("shop.")
