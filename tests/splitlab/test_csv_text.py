"""The CSV writer against pandas' own, with the guard against formulas put on every cell."""

import itertools
import random
import sys

import numpy as np
import pandas as pd
import pytest

from splitlab.output import csv_text
from tests.tables import AWKWARD

PIECES = [*"=@+-.,\"'\t\r\n %07ae\0\xa0\u3000é٣", "", "12", "-3"]


def as_csv(frame):
    return b"".join(csv_text.csv_parts(frame))


def plainly(frame):
    safe = frame.copy()
    for place, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            safe.isetitem(place, csv_text._defused(column.astype("str").fillna("").tolist()))
    # pandas quotes a cell that has any character of the line's ending.
    text = safe.to_csv(index=False, header=csv_text._defused(list(map(str, frame))), lineterminator="\r\n¶")
    return text.replace("\r\n¶", "\n").encode()


@pytest.mark.parametrize("seed", range(20))
def test_any_text(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(csv_text, "_BATCH_CELLS", rng.choice([3, 20, 1000]))

    def texts(n):
        pieces = rng.sample(PIECES, rng.choice([2, 4, len(PIECES)]))
        return [rng.choice([None, *["".join(rng.choices(pieces, k=rng.randrange(5)))] * 9]) for _ in range(n)]

    width = 1 + seed % 4
    frame = pd.DataFrame({j: texts(90) for j in range(width)}, dtype="str").set_axis(texts(width), axis=1)
    frame = pd.concat([frame[7:], frame[:40]])
    assert as_csv(frame) == plainly(frame)


def test_what_only_looks_like_a_number_among_numbers():
    for parts in itertools.product(["-", "1", ".", ""], repeat=4):
        frame = pd.DataFrame({"a": ["-1.5", "".join(parts), "2"]})
        assert as_csv(frame) == plainly(frame)


@pytest.mark.parametrize("rows", [slice(None), slice(0), slice(None, None, -2)])
def test_every_type(rows):
    numbers = [0.0, -0.0, np.nan, -np.inf, 1e-6, 1e16, 0.1 + 0.2, -1e-300, 1 / 3, 0.0]
    days = pd.Series(pd.date_range("2024-01-30", periods=10)).mask(np.isnan(numbers))
    frame = pd.DataFrame(
        {
            "float": numbers,
            "float32": np.array(numbers, "f4"),
            "int": np.arange(-5, 5) * 10**18,
            "bool": np.arange(10) > 4,
            "nullable": pd.array([-1, None] * 5),
            "day": days,
            "moment": days + pd.Timedelta("1.5s"),
            "wait": days - days[3],
            "category": pd.Categorical(AWKWARD),
            "objects": [1, 1.0, True, None, "=1", np.nan, -2, "", "a,b", -1e-7],
            "nothing": None,
        }
    )[rows]
    assert as_csv(frame) == plainly(frame)


def test_every_blank_before_a_formula():
    cells = [f"{char}=1" for char in map(chr, range(sys.maxunicode)) if char.isspace()]
    assert as_csv(pd.DataFrame({"a": cells})).count(b"'") == len(cells)


def test_the_guard_and_the_quotes():
    frame = pd.DataFrame({"=a": ["-1-2", "\xa0=1", '@x,"y"', "-1,5", "-", None], "b": -1})
    assert as_csv(frame).decode() == '\'=a,b\n\'-1-2,-1\n\'\xa0=1,-1\n"\'@x,""y""",-1\n"-1,5",-1\n-,-1\n,-1\n'


def test_only_unusual_cells_are_looked_at_and_each_once(monkeypatch):
    seen, defused = [], csv_text._defused
    monkeypatch.setattr(csv_text, "_defused", lambda texts: seen.extend(texts) or defused(texts))
    as_csv(
        pd.DataFrame({"a": ["-1.5", "2e-05", ""] * 9, "b": ["x-y", "u, v", "=1"] * 9, "c": ["да", "кто-то", None] * 9})
    )
    assert seen == ["a", "b", "c", "u, v", "=1"]


def test_a_lone_carriage_return_cannot_start_a_row():
    assert as_csv(pd.DataFrame({"a\rb": ["x\r=1+1"]})) == b'"a\rb"\n"x\r=1+1"\n'
