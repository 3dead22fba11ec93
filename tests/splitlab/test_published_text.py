"""Text files as people publish them, and the look-alikes that must stay as they are."""

import io
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from engine import CART, from_json
from splitlab import Problem
from splitlab.datasets.dataset import build_dataset
from splitlab.datasets.preparation import prepare
from splitlab.limits import LOCAL
from splitlab.reading import ReadOptions
from splitlab.results.prediction import predict_file
from splitlab.state.workspace import DataSettings, Split
from tests.tables import read

FILES = Path(__file__).parents[1] / "files"


def file(name, **options):
    return read((FILES / name).read_bytes(), **options)


def said(table):
    return " ".join(note.text for note in table.notes)


def dataset_of(content, target, test_file=None):
    table = read(content)
    return build_dataset(
        table,
        prepare(table, ()),
        DataSettings(target=target, split=Split("file" if test_file else "all")),
        LOCAL,
        test_file,
    )


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "класс"), ("cp949", "결과"), ("cp932", "外出"), ("cp1254", "sınıf")]
)
def test_an_assumed_encoding_is_reported_with_a_word(encoding, name):
    table = file(f"{encoding}.csv")
    assert table.frame.columns[-1] == name
    (note,) = table.notes
    assert note.offer == "encoding" and encoding in note.text
    assert any(f"“{word}”" in note.text for word in table.frame)
    assert not file(f"{encoding}.csv", encoding=encoding).notes


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "miasto,wielkość,klasa\nŁódź,duża,tak\nKraków,średnia,nie\nGdańsk,mała,tak\n"),
        ("big5", "天氣,溫度,結果\n晴天,炎熱,不要\n陰天,涼爽,出門\n下雨,寒冷,不要\n"),
        ("gbk", "天气,温度,结果\n晴,热,否\n阴,凉,是\n雨,冷,否\n"),
        ("cp1252", "año,país,clase\n1,España,sí\n2,México,no\n3,Perú,sí\n"),
        ("cp1252", "ville,âge,reçu\nOrléans,3,oui\nSète,4,non\n"),
        ("cp1252", "cidade,preço,classe\nSão Paulo,3,não\nBelém,4,sim\n"),
        ("cp1252", "Größe,Stadt\n3,Köln\n4,München\n"),
        ("cp1252", "temp °C,price £,class\n3,4,a\n4,5,b\n"),
        ("cp1252", "name,class\nJosé,a\nAnn,b\n"),
        ("cp1252", "name,class\nit\u2019s,a\nAnn,b\n"),
        ("cp1252", "by,klasse\nTromsø,a\nÅlesund,b\nBærum,a\n"),
    ],
)
def test_encodings(encoding, text):
    assert read(text.encode(encoding)).frame.equals(read(text).frame)
    assert not read(text).notes


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1251", "класс"), ("gbk", "类别"), ("cp949", "성별 나이"), ("cp1250", "příjmení věk"), ("cp1252", "£ spent")],
)
def test_one_foreign_name_in_an_english_table(encoding, name):
    text = f"length,width,{name}\n" + "5.1,3.5,the first kind\n6.2,2.9,another of them\n" * 100
    assert read(text.encode(encoding)).frame.columns[-1] == name


def test_a_chosen_encoding_that_fails_is_named():
    with pytest.raises(Problem, match=r"encoding cp1252: line \d.*cp932 \(Japanese\)"):
        file("cp932.csv", encoding="cp1252")


def test_two_forms_of_an_accent():
    assert file("two-spellings.csv").frame.town.tolist() == ["Orléans", "Orléans", "Lyon", "Lyon"]


def test_orange():
    table = file("orange.tab")
    assert (table.declared_target, table.declared_ignored) == ("go", {"note"})
    assert table.frame.wind.tolist() == [3, 20, 4, 25]


@pytest.mark.parametrize(
    ("rows", "target"),
    [
        ("continuous\tdiscrete\tdiscrete\n\t\tclass\n", "c"),
        ("c\td\td\n\t\t\n", None),
        ("c\t1 2\tno yes\n\tc\n", "b"),
    ],
)
def test_other_headers_of_orange(rows, target):
    table = read(f"a\tb\tc\n{rows}1.5\t1\tyes\n2.5\t2\tno\n3\t1\tno\n")
    assert table.frame.to_dict("list") == {"a": [1.5, 2.5, 3], "b": ["1", "2", "1"], "c": ["yes", "no", "no"]}
    assert table.declared_target == target


def test_oranges_flags_in_the_names():
    table = read("cD#go\tC#wind\tmS#note\nyes\t3\ta\nno\t4\tb\n")
    assert (list(table.frame), table.declared_target, table.declared_ignored) == (
        ["go", "wind", "note"],
        "go",
        {"note"},
    )


def test_an_identifier_keeps_its_name():
    assert read("id,x\n1,5.1,a\n2,4.9,b\n").frame.x.tolist() == [5.1, 4.9]
    assert read("id,x\n1,70,5.1\n2,80,4.9\n").frame.x.tolist() == [5.1, 4.9]


def test_sentences_keep_their_full_stops():
    assert read("1,Good day.\n2,Bad one.\n3,Fine.\n").frame.iloc[0, 1] == "Good day."


def test_letters_are_not_orange_types():
    assert len(read("a,b,c\nd,c,s\nc,m,w\nd,c,t\nc,m,s\n").frame) == 4


def test_a_header_one_name_short():
    table = file("short-header.csv")
    assert table.frame.width.tolist() == [1.5, 1.7, 0.2, 0.3]
    assert table.frame.unnamed.tolist() == ["fern", "fern", "moss", "moss"]
    assert table.notes[0].offer == "unnamed_last"
    assert file("short-header.csv", unnamed_first=False).frame.height.tolist() == [1.5, 1.7, 0.2, 0.3]


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,2,fern\n1.7,3,fern\n0.2,4,moss",
        "1.5,2,1\n1.7,3,1\n0.2,4,0",
        "1,1.5,2\n1,1.7,3\n0,0.2,4",
        "Mazda,1.5,2\nFiat,1.7,3\nVolvo,0.2,4",
        "12,1.5,2\n7,1.7,3\n31,0.2,4",
        "1,1.5,a\n2,1.7,b\n3,0.2,a",
        "1.5,2,\n1.7,3,\n0.2,4,",
    ],
)
def test_which_end_lacks_the_name(rows):
    assert read(f"width,other\n{rows}\n").frame.width.tolist() == [1.5, 1.7, 0.2]


def test_a_model_knows_which_end_lacks_the_name():
    content = (FILES / "short-header.csv").read_bytes()
    dataset = dataset_of(content, "unnamed", b"width,height\nfern,1.5,2.5\n")
    assert dataset.test.X.width.tolist() == [1.5]


def test_label_endings():
    data, test = ((FILES / f"label-endings.{end}").read_bytes() for end in ("data", "test"))
    plain = data.replace(b".|1", b"\n|")
    for training, testing in ((data, test), (plain, test), (data, test.replace(b".\n", b"\n"))):
        dataset = dataset_of(training, "column 3", testing)
        assert (list(dataset.train.y), list(dataset.test.y)) == (["low"] * 3 + ["high"] * 3, ["low", "high"])
    dataset = dataset_of("x,class\n1,a\n2,b\n", "class", b"x,class\n1,a.\n2,b.\n")
    assert list(dataset.test.y) == ["a", "b"]
    assert read("x,y\n1,<=50K\n2,>50K\n3,<=50K.\n4,>50K.\n").frame.y.tolist() == ["<=50K", ">50K"] * 2


@pytest.mark.parametrize(
    "values",
    [
        ["Mr.", "Mrs.", "Mr.", "Dr."],
        ["Acme Inc.", "Bolt", "Bolt", "Bolt"],
        ["a|b", "a", "b|c", "a"],
        ["'Tis'", "plain", "plain", "other"],
        ["'90s", "'80s", "'90s", "'80s"],
        ["5'", "6'", "5'", "O'Brien"],
        ["'a b'", "'c d'", "e f", "e f"],
        ["01", "02", "11", "12"],
        ["01234", "20001", "30002", "01234"],
        [10.2024, 11.2019, 1.2001, 12.1999],
    ],
)
def test_values_that_only_look_wrapped_or_padded(values):
    assert read("n,x\n" + "".join(f"{i},{value}\n" for i, value in enumerate(values))).frame.x.tolist() == values


def test_single_quotes():
    table = file("single-quotes.csv")
    assert table.frame.to_numpy().tolist()[:2] == [["20-29", 1, "low"], ["30-39", 3, "high"]]
    assert (len(table.frame), table.detected.header_row) == (4, 0)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("'x','n'\n'a, b',1\n'O'Brien',2\n'it''s',3\n'say \"hi\"',4\n", ["a, b", "O'Brien", "it's", 'say "hi"']),
        ("x,n\n'no checking',1\n<0,2\n'real estate',3\n", ["no checking", "<0", "real estate"]),
        ("n; x\r\n1; 'a'\r\n2; ?\r\n3; ''\r\n4; 'b'\r\n", ["a", "", "", "b"]),
        ("'x','n'\na,1\nb,2\n", ["a", "b"]),
        ("x n\n'a' 1\n'b' 2\n", ["a", "b"]),
        ("x,n\n'\\'(1-2]\\'',1\n'\\'(2-3]\\'',2\n", ["(1-2]", "(2-3]"]),
    ],
)
def test_other_single_quotes(text, values):
    assert read(text).frame.x.fillna("").tolist() == values


def test_padded_days_and_months():
    assert file("padded-days.csv").frame.day.tolist() == [1, 2, 9, 11, 30]
    table = read("month,startHour,code,d,zip\n06,00,01,01,01234\n07,09,31,31,20001\n")
    assert table.frame.iloc[0].tolist() == [6, 0, "01", 1, "01234"]
    assert [note.column for note in table.notes] == ["code", "zip"]
    for text in ("x,y\n10.2024,a\n01.2025,b\n", "month,y\n10.2024,a\n1.2025,b\n"):
        assert read(text).frame.iloc[:, 0].tolist() == [pd.Timestamp("2024-10"), pd.Timestamp("2025-01")]


def test_a_wide_title_and_a_total():
    table = file("wide-title.csv")
    assert (table.detected.header_row, table.frame.Nr.tolist()) == (4, [1, 2, 3, 4])
    assert table.frame.Monat[0] == pd.Timestamp("2024-01")
    assert "Set aside 1 row that sums up others, on line 9" in said(table)
    assert len(file("wide-title.csv", keep_totals=True).frame) == 5


def test_a_repeated_header():
    table = file("header-again.csv")
    assert (list(table.frame), len(table.frame)) == (["sky", "wind", "go"], 5)


HEADER, ROWS = "shop,mass,price,go\n", "a,1,2.5,yes\nb,2,3.5,no\na,4,1.5,no\nb,8,2.5,yes\n"
AROUND = {
    "a title as wide as the table": "Firm,Acme,Unit,Sales\n\n" + HEADER + ROWS,
    "a wider title": "Firm,Acme,Unit,Sales,Year,2024\n\n" + HEADER + ROWS,
    "titles without a gap": "Firm,Acme,Sales,\nMade,today,here,\n" + HEADER + ROWS,
    "a sentence with commas": "Sales, by shop, mass, and price\nMade in May\n\n" + HEADER + ROWS,
    "units": HEADER + ",kg,EUR,\n" + ROWS,
    "units and a gap": HEADER + "name,(kg),(EUR),yes/no\n\n" + ROWS,
    "one unit": HEADER + ",kg,,\n" + ROWS,
    "dashes for units": HEADER + "-,-,-,-\n" + ROWS,
    "dashes under the numbers": HEADER + ",-,-,\n" + ROWS,
    "footnotes": HEADER + ROWS + "\nSource: the shop,,,\nProvisional,,,\n",
    "a total and its source": HEADER + ROWS + "Total,15,10,\nSource: the shop,,,\n",
    "a title and units": "Sales\n\n" + HEADER + "-,kg,$,-\n" + ROWS,
    "pages": "Sales\n" + HEADER + ",kg,EUR,\n" + ROWS.replace("a,4", "\nSales\n" + HEADER + ",kg,EUR,\na,4"),
    "a header on every row": HEADER + ROWS.replace("\n", "\n" + HEADER, 3),
    "joined files": "\ufeff" + HEADER + ROWS.replace("a,4", "\ufeff" + HEADER + "a,4"),
    "parts with titles": "North,,,\n" + HEADER + ROWS.replace("a,4", "\nSouth,,,\n" + HEADER + "a,4"),
    "a Markdown fence": "```csv\n" + HEADER + ROWS + "```\n",
    "a total": HEADER + ROWS + "Total,15,10.0,\n",
    "a total first": HEADER + "TOTAL:,15,,\n" + ROWS,
    "a total without a name": HEADER + ROWS + ",15,10,\n",
    "a total and a mean": HEADER + ROWS + "\n合计,15,10,\nMean,3.8,2.5,\n",
    "subtotals": HEADER + ROWS.replace("a,4", "Subtotal,3,6,\na,4") + "Subtotal,12,4,\nGrand Total,15,10,\n",
}


@pytest.mark.parametrize("form", AROUND)
@pytest.mark.parametrize("as_sheet", [False, True])
def test_what_stands_around_the_rows(form, as_sheet):
    content = AROUND[form].removesuffix("```\n") if as_sheet else AROUND[form]
    if as_sheet:
        rows = pd.Series(content.lstrip("\ufeff").splitlines()).str.split(",", expand=True)
        rows.to_excel(buffer := io.BytesIO(), index=False, header=False)
        content = buffer.getvalue()
    table = read(content)
    pd.testing.assert_frame_equal(table.frame, read(HEADER + ROWS).frame)
    assert table.notes


@pytest.mark.parametrize(
    "row", ["Total,7,3.5,yes", "Total,7,3.5,", "Total,0,0,no", "c,15,10,no", "Total Recall,15,1,no", "Mean,3,9,no"]
)
def test_a_real_last_row_stays(row):
    assert len(read(f"{HEADER}{ROWS}{row}\n").frame) == 5


@pytest.mark.parametrize("row", ["c,oops,2,yes", "a,lost,torn,yes", "c,NA,?,maybe", "c,absent,absent,", "c,low,,"])
def test_a_real_first_row_stays(row):
    table = read(f"{HEADER}{row}\n{ROWS}")
    assert (list(table.frame), len(table.frame)) == (["shop", "mass", "price", "go"], 5)


WORDS = "sky,wind,go\nsun,weak,yes\nrain,strong,no\nsun,strong,yes\nrain,weak,no\n"


def test_a_title_as_wide_as_a_table_of_words():
    pd.testing.assert_frame_equal(read(f"Survey,Class B,Spring\n\n{WORDS}").frame, read(WORDS).frame)
    assert "Line 2 shares no value with the rows below" in said(read(f"Survey,Class B,Spring\n{WORDS}"))
    assert not read(WORDS).notes


@pytest.mark.parametrize(
    ("text", "n_rows"),
    [
        ("sky,wind,go\n\nsun,weak,yes\nrain,strong,no\nrain,strong,no\n", 3),
        ("sun,weak,yes\nrain,strong,no\nfog,strong,no\nsun,weak,yes\nrain,calm,no\nfog,calm,no\n", 6),
        ("a,x,p\nb,y,q\nc,z,r\na,x,p\nb,z,q\nd,w,r\n", 6),
        ("a,b,c\n-,-,-\n+,-,+\n-,+,+\n", 3),
        ("a,b,c\n-,-,-\n1,-,x\n2,3,y\n", 3),
        (f"{HEADER}{ROWS}Corner shop,,,\n", 5),
        (f"{HEADER}{ROWS}\nc,,,\n", 5),
        (f"{HEADER}Corner shop,1,2,no\n{ROWS}\nCorner shop,,,\n", 6),
    ],
)
def test_rows_that_look_like_titles_units_or_footnotes_stay(text, n_rows):
    assert len(read(text).frame) == n_rows


def test_names_of_groups_are_joined():
    table = read("id,Sepal,,Petal,,class\n,length,width,length,width,\n1,2,3,4,5,a\n2,3,4,5,6,b\n")
    assert list(table.frame) == ["id", "Sepal length", "Sepal width", "Petal length", "Petal width", "class"]


@pytest.mark.parametrize(
    ("training", "cells"),
    [
        ("x,y\nOrléans,a\nLyon,b\nLyon,b\n", [unicodedata.normalize("NFD", text) for text in ("Orléans", "ORLÉANS")]),
        (unicodedata.normalize("NFD", "x,y\nViệt,a\nLyon,b\nLyon,b\n"), ["Việt"]),
        ("y,x\na,low.|1\nb,high.|2\nb,high.|3\n", ["low.|99", "low.", "low", "Low. | why"]),
        ("x,y\n'l''eau','a'\n'air','b'\n'air','b'\n", ["'l''eau'", " 'L\\'eau'", "l'eau"]),
        ("x,y\n'1','a'\n'5','b'\n'6','b'\n", ["'1'", "1", "'0.5'"]),
        ("x,y\n01.2024,a\n05.2024,b\n06.2024,b\n", ["01.2024", "10.2023", "1.2024"]),
    ],
)
def test_the_reading_travels_with_the_model(training, cells):
    """Each cell is the rare class, which a value that is not understood would not get."""
    dataset = dataset_of(training, "y")
    model = from_json(CART(recipes=dataset.recipes).fit(dataset.train.X, dataset.train.y).to_json())
    exec(model.to_python(), module := {})
    for cell in cells:
        with closing(sqlite3.connect(":memory:")) as database:
            pd.DataFrame({"x": [cell]}).to_sql("rows", database, index=False)
            by_sql = database.execute(model.to_sql("rows")).fetchone()[-1]
        in_file = predict_file(model, f"n,x\n1,{cell}\n".encode(), ReadOptions(), LOCAL).table.prediction.iloc[0]
        assert [model.predict({"x": [cell]})[0], module["predict"]({"x": cell}), by_sql, in_file] == ["a"] * 4, cell
