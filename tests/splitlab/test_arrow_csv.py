"""Arrow's quick ways through a file give what the slow ways give."""

import random

import pandas as pd
import pytest

from splitlab import Problem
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


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [True, False])
def test_a_large_file_reads_as_a_small_one_does(monkeypatch, separator, header):
    """Arrow types the numbers of a large file itself, going by the first rows."""
    rows = [[str(i % 7), f"{i / 8}", "" if i % 5 else str(i), "ab"[i % 2]] for i in range(30)]
    names = [["whole", "part", "gappy", "class"]] * header
    files = [names + rows + [[*rows[0][:j], cell, *rows[0][j + 1 :]]] for cell in ODD_CELLS for j in range(3)]
    files += [names + rows + [last] + rows for last in [[""] * 4, *names, ["1", "2"]]]
    files += [names + [["007", *rows[0][1:]], *rows], [["", *"abc"]] + [[str(i), *rows[i][1:]] for i in range(30)]]
    # The first ten rows decide what 1.234 is: they show thousands, or end in a comma after blank lines or margins.
    doubtful, comma = ["1", "1.234", "2", "a"], ['"1,5"', "1.234", "2", "a"]
    files += [names + [["1.234.567", *doubtful[1:]]] * 20, names + [doubtful, []] * 8 + [comma] * 12]
    files += [[[*row, ""] for row in names + [doubtful] * 9 + [comma] * 12]]
    monkeypatch.setattr("splitlab.reading.numbers._SAMPLE_CELLS", 40)
    for cells in files:
        text = "\n".join(map(separator.join, cells))
        monkeypatch.setattr("splitlab.reading.delimited._LARGE_BYTES", 10**9)
        small = read(text, separator=separator)
        monkeypatch.setattr("splitlab.reading.delimited._LARGE_BYTES", 0)
        large = read(text, separator=separator)
        pd.testing.assert_frame_equal(large.frame, small.frame, check_exact=True, obj=str(cells[-1]))
        assert (large.notes, large.detected, list(large.lines)) == (small.notes, small.detected, list(small.lines))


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
    odd += ["\nn, word, class"]
    texts = []
    for _ in range(150):
        rows = [rng.choice(odd) if rng.random() < 0.12 else f"{i},w{i % 3},{'ab'[i % 2]}" for i in range(20)]
        texts.append("\n".join(['a 5" title', "", "n,word,class", *rows]).replace("\n", line_end))
    quick = list(map(outcome, texts))
    monkeypatch.setattr("splitlab.reading.delimited.read_tidy", lambda *_: None)
    for text, result in zip(texts, quick, strict=True):
        assert outcome(text) == result, text
