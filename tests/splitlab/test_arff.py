"""ARFF and KEEL."""

import pandas as pd
import pytest

from tests.splitlab.formats import HEADER, ROWS, cells, given, values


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
