"""Arrow's quick ways through a file give what the slow ways give."""

import random

import pandas as pd
import pytest

from splitlab import Problem
from splitlab.reading import columns, delimited
from tests.tables import read

ODD_CELLS = [
    "007",
    " 07",
    '"012"',
    "0x1F",
    "1e400",
    "-Infinity",
    "nan",
    "NA",
    "?",
    "",
    " 5 ",
    "+5",
    "2.5",
    "1e3",
    "true",
]
ODD_CELLS += ["12345678901234567", "123456789012345678901", "07:30", "0.5", "00.5", "2020-01-02", '"1,5"', "$4", "é"]


@pytest.mark.parametrize("cell", ODD_CELLS)
def test_plain_numbers_read_as_any_others_do(monkeypatch, cell):
    text = "n,class\n" + "".join(f"{value},a\n" for value in [*range(95, 125), "", cell])
    answers, plain_numbers = [], columns.plain_numbers
    monkeypatch.setattr(columns, "plain_numbers", lambda column: answers.append(plain_numbers(column)) or answers[-1])
    quick = read(text)
    assert cell not in ("", "2.5", "1e3") or answers[0] is not None
    monkeypatch.setattr(columns, "plain_numbers", lambda _: None)
    pd.testing.assert_frame_equal(quick.frame, read(text).frame, check_exact=True)
    assert quick.notes == read(text).notes


def test_a_lone_carriage_return_in_quotes_counts_as_a_line():
    table = read('a,b\n1,"x\ry"\n\n2,z\n')
    assert (table.frame.b.tolist(), table.lines.tolist()) == (["x\ny", "z"], [2, 5])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_arrow_and_the_row_by_row_reader_agree(monkeypatch, line_end):
    def outcome(text):
        try:
            table = read(text, separator=",", header_row=3)
        except Problem as problem:
            return str(problem)
        return table.frame.to_csv(), table.notes, table.lines.tolist()

    rng = random.Random(0)
    odd = ["", "", '1,"two\nlines",a', '1,"a\n\n""b""",a', '1,5",a', '1,"open,a', '1,"x,a\n2,y,b\n3,z",a', ",,", "1,2"]
    odd += ["\nn, word, class", '1,"a ""b"", ""c""",a', '1, "x,a', '1, "x",a', ' "1,2",a', '1,a "b",a', '1,x "y,a']
    texts = []
    for _ in range(150):
        rows = [rng.choice(odd) if rng.random() < 0.12 else f"{i},w{i % 3},{'ab'[i % 2]}" for i in range(20)]
        texts.append("\n".join(['a 5" title', "", "n,word,class", *rows]).replace("\n", line_end))
    quick = list(map(outcome, texts))
    monkeypatch.setattr("splitlab.reading.delimited.read_full_rows", lambda *_: None)
    for text, result in zip(texts, quick, strict=True):
        assert outcome(text) == result, text


def test_a_quote_inside_a_text_does_not_need_the_row_by_row_reader(monkeypatch):
    monkeypatch.delattr(delimited, "collect_columns")
    assert read('n,said\n1,"no, ""never"""\n2,yes\n').frame.said.tolist() == ['no, "never"', "yes"]


def test_commas_are_taken_without_asking_only_where_the_answer_would_be_commas(monkeypatch):
    rng, asked, ask = random.Random(0), [], delimited._likeliest_separator
    monkeypatch.setattr(delimited, "_likeliest_separator", lambda sample: asked.append(sample) or ask(sample))
    cells = ["1", "2,5", "a b", '"x, y"', "'q'", "", "\\"]
    files = [
        [separator.join(rng.choices(cells, k=width)) + "\n" for _ in range(5)]
        for separator in ",, ;"
        for width in [1, 2, 3, 4] * 10
    ]
    found = list(map(delimited._find_separator, files))
    assert 40 < len(asked) < 120
    for lines, separator in zip(files, found, strict=True):
        assert "".join(lines) in asked or (ask("".join(lines)) or ",") == separator
