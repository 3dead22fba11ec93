import io
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine import C45, ID3, KNN, from_json
from splitlab import Problem, ReadingWarning, read_table
from splitlab.datasets.dataset import build_dataset, guess_target
from splitlab.datasets.preparation import prepare
from splitlab.limits import HOSTED, LOCAL
from splitlab.reading import ReadOptions, read_bytes
from splitlab.results.prediction import predict_file
from splitlab.state.workspace import DataSettings, Split
from tests.tables import AWKWARD, read, written, zipped

CLEAN = pd.DataFrame(
    {
        "price": [1200.5, 3.25, np.nan, 40.0, 5.75, 6.5],
        "count": [1, 2000, 3, 4, 5, 6],
        "town": ["Zürich", "Köln", "Zürich", "Köln", "Zürich", "Köln"],
        "class": ["yes", "no", "yes", "no", "no", "yes"],
    }
)
TEXT = CLEAN.to_csv(index=False)


def column(*cells, **options):
    """(the values of a one-column test, what was reported)"""
    table = read("x,class\n" + "".join(f'"{cell}",{"ab"[i % 2]}\n' for i, cell in enumerate(cells)), **options)
    return [None if pd.isna(value) else value for value in table.frame.x], " ".join(note.text for note in table.notes)


ARFF = "% prices\n@RELATION r\n@attribute price real\n@attribute count integer\n@attribute town {Zürich,Köln}\n"
FORMS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "bars": CLEAN.to_csv(index=False, sep="|"),
    "blanks": CLEAN.to_string(index=False),
    "thousands": TEXT.replace("1200.5", '"1,200.5"').replace("2000", '"2,000"'),
    "European thousands": CLEAN.to_csv(index=False, sep=";", decimal=",")
    .replace("1200", "1.200")
    .replace("2000", "2.000"),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "title": "Prices, by town\nMade in 2024\n\n" + TEXT,
    "padded title": "Prices,,,\n,,,\n" + TEXT,
    "comments": "# one, two, three, four\n# more\n" + TEXT,
    "Excel's sep line": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "empty rows": TEXT.replace("no\n", "no\n\n,,,\n"),
    "trailing columns": TEXT.replace("\n", ",,\n"),
    "trailing separator below the header": TEXT.replace("yes\n", "yes,\n").replace("no\n", "no,\n"),
    "spaces": TEXT.replace(",", " , "),
    "index": CLEAN.to_csv(),
    "R's row names": CLEAN.to_csv(index_label=False),
    **{f"missing as {mark}": CLEAN.to_csv(index=False, na_rep=mark) for mark in ("?", "NA", "N/A", "null", "-")},
    "case": TEXT.replace("5.75,5,Zürich,no", "5.75,5,ZÜRICH,No"),
    "Excel": written(lambda file: CLEAN.to_excel(file, index=False, startrow=2, startcol=1)),
    "Parquet": written(CLEAN.to_parquet),
    "ARFF": ARFF + "@attribute class {yes,no}\n@data\n" + CLEAN.to_csv(index=False, header=False, na_rep="?"),
    "zip": zipped({"table.csv": TEXT, "__MACOSX/._table.csv": "x"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_table_as_the_clean_file(form):
    pd.testing.assert_frame_equal(read(FORMS[form]).frame, CLEAN)


@pytest.mark.parametrize(
    "content", [TEXT.encode("cp1252"), TEXT.encode("utf-16"), b"a,b\r\n1,x\r\n2,y\r\n"], ids=range(3)
)
def test_tidy_files_are_not_read_row_by_row(monkeypatch, content):
    monkeypatch.delattr("splitlab.reading.delimited.collect_columns")
    assert len(read(content).frame) > 1


def test_gbk():
    assert read("色泽,好瓜\n青绿,是\n乌黑,否\n青绿,否\n".encode("gbk")).frame.to_dict("list")["色泽"] == [
        "青绿",
        "乌黑",
        "青绿",
    ]


@pytest.mark.parametrize("names", [list(CLEAN), ["town", "class"], ["class", "price"]])
def test_no_header(names):
    assert read(CLEAN[names].to_csv(index=False, header=False)).frame.set_axis(names, axis=1).equals(CLEAN[names])


def test_the_class_is_found_in_the_first_column():
    assert guess_target(read(CLEAN.iloc[:, [3, 1, 0]].to_csv(index=False, header=False)).frame) == "column 1"


def test_a_choice_of_sheet():
    def write(file):
        with pd.ExcelWriter(file) as book:
            CLEAN.head(3).to_excel(book, sheet_name="few", index=False)
            CLEAN.to_excel(book, sheet_name="all", index=False)

    assert [len(read(written(write), sheet=sheet).frame) for sheet in (None, "all")] == [3, 6]


def test_a_model_too_passes_over_a_sheet_of_notes():
    def write(file):
        with pd.ExcelWriter(file) as book:
            pd.DataFrame({"Notes": ["Counted in May."]}).to_excel(book, sheet_name="notes", index=False)
            CLEAN.to_excel(book, sheet_name="all", index=False)

    model = C45().fit(CLEAN.drop(columns="class"), CLEAN["class"])
    assert len(predict_file(model, written(write), ReadOptions(), LOCAL).table) == 6


def test_bitmaps():
    image = ("01" * 16 + "\r\n") * 32
    table = read(
        zipped({"d/test/7_0.txt": image, "d/train/1_0.txt": image, "d/train/2_0.txt": image, "d/README.md": "hi"})
    )
    assert (table.frame.label.tolist(), table.is_test.tolist(), table.frame.iloc[0, :-1].sum()) == (
        [1, 2, 7],
        [False, False, True],
        512,
    )


@pytest.mark.parametrize(
    ("cells", "values", "reported"),
    [
        (["NA", "EU", "None", "Some", "?", ""], ["NA", "EU", "None", "Some", None, None], "keeps “NA”"),
        (["007", "12", "13"], ["007", "12", "13"], "stays text because of “007”"),
        (["05", *"123456"], ["05", *"123456"], "stays text because of “05” on line 2"),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5], "both decimal points and decimal commas"),
        (["a\nb", "c"], ["a\nb", "c"], ""),
        (["yes", "Yes", "YES", "yes", "no"], ["yes"] * 4 + ["no"], "merged"),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"], "kept apart"),
        (["hAd", "had", "hid"], ["hAd", "had", "hid"], "kept apart"),
        (["1", "2", "oops", "4", "5"], [1, 2, None, 4, 5], "“oops” on line 4"),
        (["2", "3", "5more", "5more"], ["2", "3", "5more", "5more"], ""),
        (["1", "-inf", "3"], [1, None, 3], "infinity, read as missing: “-inf” on line 3"),
        (["$1,200.50", "($3)", "$4"], [1200.5, -3, 4], "without its $"),
        (["１２．５", "6.5-", "\u22123", "1\xa0000"], [12.5, -6.5, -3, 1000], ""),
        (["1,234", "5"], [1234, 5], "ambiguous"),
        (["2024-01-31", "2024-02-01 12:00"], [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01 12:00")], ""),
        (["31/01/2024", "01/02/2024"], [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")], ""),
        (["03/01/2024", "01/02/2024"], ["03/01/2024", "01/02/2024"], "is the day or the month first?"),
    ],
)
def test_cells(cells, values, reported):
    found, notes = column(*cells)
    assert found == values
    assert reported in notes if reported else not notes


def test_each_guess_can_be_overruled():
    assert column("1,234", "5", decimal=",") == ([1.234, 5], "")
    assert column("03/01/2024", "01/02/2024", day_first=False)[0][0] == pd.Timestamp("2024-03-01")
    assert column("yes", "Yes", merge_case=(("x", False),))[0] == ["yes", "Yes"]
    assert column("AA", "aa", merge_case=(("x", True),))[0] == ["aa", "aa"]
    assert column("1", "-999", missing=("-999",))[0] == [1, None]
    assert column("1.0", "2", "NA", kinds=(("x", "category"),))[0] == ["1", "2", None]
    assert column("3.1", "3.10", kinds=(("x", "category"),))[0] == ["3.1", "3.10"]
    assert list(read("1;2\n3;4\n", header_row=1, separator=";").frame) == ["1", "2"]
    assert read("имя,x\nИван,1\n".encode("cp1251"), encoding="cp1251").frame.iloc[0, 0] == "Иван"


def test_the_vowel_set_keeps_its_classes(reference):
    assert read((reference / "j48/vowel/rows.csv").read_bytes()).frame.iloc[:, -1].nunique() == 11


def test_ragged_rows_and_repeated_names_are_warnings():
    with pytest.warns(ReadingWarning) as caught:
        table = read_table(io.StringIO("a,a,c\n1,2,x\n\n3,4\n5,6,y,7\n7,8,x\n9,9,y\n8,8,y\n"))
    said = " ".join(str(warning.message) for warning in caught)
    assert table.shape == (6, 3)
    assert all(part in said for part in ("fewer than 3 cells, on line 4", "more than 3 cells, on line 5", "“a (2)”"))


def dataset_of(content, limits=LOCAL):
    table = read_bytes(content.encode() if isinstance(content, str) else content, ReadOptions(), limits)
    return build_dataset(table, prepare(table, ()), DataSettings(split=Split("all")), limits)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("a,b,class\n", "header but no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (FORMS["zip"][:-30], "broken"),
        (FORMS["Parquet"][:-30], "broken"),
        (zipped({"1_0.txt": ("0" * 32 + "\n") * 32, "1_1.txt": "01"}), "1_1.txt"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2 is never closed"),
        ("a,class\n1,x\n2,x\n", "only one class"),
        ("a,class\n1,x\n", "1 row"),
        ("a,b,class\n1,,x\n1,,y\n", "No column is left"),
        ("a\n1\n2\n", "one column"),
        (ARFF + "@data\n1,2,Bern\n", "line 7"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_its_cause(content, message):
    with pytest.raises(Problem, match=message):
        dataset_of(content)


@pytest.mark.parametrize(
    ("limit", "form"),
    [
        ("file_bytes", "tabs"),
        ("unpacked_bytes", "zip"),
        ("classes", "tabs"),
        *(
            (limit, form)
            for limit in ("rows", "columns", "cells")
            for form in ("tabs", "CR", "Excel", "Parquet", "ARFF")
        ),
    ],
)
def test_limits(limit, form):
    with pytest.raises(Problem, match="limit"):
        dataset_of(FORMS[form], replace(LOCAL, **{limit: 1}))


def test_the_shared_host_says_that_the_limit_is_its_own():
    with pytest.raises(Problem, match="shared host"):
        dataset_of("a,b\n" + "1,x\n" * 60_000, HOSTED)


def test_identifiers_and_rows_without_a_label():
    rows = "".join(f"{i + 1},id{i},{i * i * 1.5},{'' if i == 2 else 'ab'[i % 2]}\n" for i in range(12))
    dataset = dataset_of("n,code,size,class\n" + rows)
    assert (list(dataset.reasons), dataset.features) == (["n", "code"], ["size"])
    assert dataset.notes == ["Set aside 1 row without a label, on line 4."]


def test_a_file_to_predict_is_read_with_the_models_types():
    train = dataset_of("code,day,class\n" + "007,13/01/2024,a\n12,14/03/2024,b\n" * 4)
    model = KNN(1, recipes=train.recipes).fit(train.train.X, train.train.y)
    result = predict_file(model, b"note;DAY;Code\n=1;02/01/2024;\nx;;12\ny;01/03/2024;99\n", ReadOptions(), LOCAL)
    assert result.table.to_dict("list") == {
        "note": ["=1", "x", "y"],
        "DAY": ["02/01/2024", "", "01/03/2024"],
        "Code": ["", "12", "99"],
        "prediction": ["a", "b", "b"],
    }
    odd = predict_file(model, b"code,day\n,01/03/2024\n,12/25/2024\n", ReadOptions(), LOCAL)
    assert (odd.table.prediction.iloc[0], "“12/25/2024” on line 3" in odd.notes[0].text) == ("b", True)
    with pytest.raises(Problem, match="lacks: “day”"):
        predict_file(model, b"code,other\n12,x\n", ReadOptions(), LOCAL)


@pytest.mark.parametrize(
    ("training", "options", "new", "expected"),
    [
        ("x\tclass\n0,5\tlow\n5.200\thigh\n", {}, "x\tother\n5.200\t1\n", "high"),
        ("x,y,class\n1,1,low\n9,9,high\n-999,5,high\n", {"missing": ("-999",)}, "x,y\n-999,0\n", "low"),
        ("a,1,9,7\nb,9,1,7\n", {}, "9,1,7\n", "b"),
    ],
    ids=["decimal mark", "missing mark", "no header, and the class left out"],
)
def test_a_model_remembers_how_its_file_was_read(training, options, new, expected):
    table = read(training, **options)
    dataset = build_dataset(table, prepare(table, ()), DataSettings(split=Split("all")), LOCAL)
    model = from_json(KNN(1, recipes=dataset.recipes).fit(dataset.train.X, dataset.train.y).to_json())
    assert predict_file(model, new.encode(), ReadOptions(), LOCAL).table.prediction.tolist() == [expected]


def test_typed_formats_keep_their_values():
    typed = pd.DataFrame({"x": np.float32([0.7, 1]), "flag": pd.array([True, None])})
    assert read(written(typed.to_parquet)).frame.fillna("blank").to_dict("list") == {
        "x": [0.7, 1],
        "flag": ["True", "blank"],
    }
    arff = "@relation r\n@attribute v {1.1,1.10,none}\n@attribute n integer\n@data\n1.1,1.7\n1.10,2\nnone,3\n"
    assert read(arff).frame.to_dict("list") == {"v": ["1.1", "1.10", "none"], "n": [1.7, 2, 3]}


def test_commas_in_one_column_do_not_make_thousands_of_another():
    table = read('density,answers\n1.234,"1,2"\n2.345,"1,3"\n')
    assert (table.frame.density.tolist(), "ambiguous" in table.notes[0].text) == ([1.234, 2.345], True)


def test_a_header_whose_words_are_also_values():
    assert list(read("smoker,married,risk\n" + "smoker,single,high\nnon-smoker,married,low\n" * 6).frame)[-1] == "risk"


@pytest.mark.parametrize("seed", range(150))
def test_random_awkward_tables_end_in_a_model_or_a_message(seed):
    rng = random.Random(seed)
    pools = [
        AWKWARD,
        ["1", "2", "3.5", "-4e3", "", "NA"],
        ["1,5", "2,25", "1.000,5"],
        ["yes", "Yes", "no", "?"],
        [""],
        ["7"],
        ["2024-01-02", "2023-12-31 10:00", ""],
        ["007", "08", "1"],
        ["1e100", "-1e-300", "inf", "0"],
        ["a\nb", '"', " ", "\\"],
    ]
    chosen = [*rng.choices(pools, k=rng.randint(1, 5)), rng.choice([AWKWARD[:3], ["0", "1", ""], ["+", "-"]])]
    cells = [
        [rng.choice(pool if rng.random() < 0.98 else rng.choice(pools)) for pool in chosen]
        for _ in range(rng.randint(1, 40))
    ]
    text = pd.DataFrame(cells, columns=rng.choices([*AWKWARD, ""], k=len(chosen))).to_csv(
        index=False, sep=rng.choice(",;\t|")
    )
    content = text.encode(rng.choice(["utf-8", "utf-16", "utf-8-sig"]))
    with suppress(Problem):
        read(content[: rng.randrange(len(content))])
    try:
        dataset = dataset_of(content)
    except Problem:
        return
    X = dataset.train.X
    for kind in (C45, ID3, lambda **options: KNN(2, **options)):
        model = kind(recipes=dataset.recipes).fit(X, dataset.train.y)
        from_file = predict_file(from_json(model.to_json()), content, ReadOptions(), LOCAL).table.prediction
        assert from_file[X.index].tolist() == model.predict(X).tolist()


def test_a_table_that_was_read_can_be_changed():
    frame = read(TEXT.replace(",2000", ",2").replace("\n,", "\n1,")).frame
    frame.loc[0, "price"], frame.loc[0, "count"] = 1.5, 7
    assert frame.iloc[0, :2].tolist() == [1.5, 7]
