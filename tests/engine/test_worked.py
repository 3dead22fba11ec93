"""The answer key, checked as a student with a calculator would."""

import math
import re

import numpy as np
import pandas as pd
import pytest

from engine import C45, ID3, Edit
from engine.tree.worked_solution import worked_solution, worked_split
from tests.engine.test_inspection import inspect
from tests.tables import random_table, sample


def calculator(text):
    text = text.replace("×", "*").replace("²", "**2").replace(" log2(", " * log2(").replace("- * ", "- ")
    assert re.fullmatch(r"([-+*/(). \d]|log2)+", text), text
    return eval(text, {"log2": math.log2})  # noqa: S307


def check_lines(lines):
    """Returns how many lines have each sign."""
    signs = {"=": 0, "≈": 0}
    for line in lines:
        left, sign, right = re.fullmatch(r" +(.+) ([=≈]) (-?\d+\.\d+)", line).groups()
        error, half_a_digit = abs(calculator(left) - float(right)), 0.5 * 10 ** -len(right.split(".")[1])
        assert (error <= half_a_digit + 1e-12) == (sign == "="), line
        assert error < 0.02, line
        signs[sign] += 1
    return signs


def arithmetic(key):
    return [line for line in key.splitlines() if line.startswith(" " * 6)]


@pytest.mark.parametrize(
    "model",
    [
        C45(prune=False),
        C45(edits=[Edit((), "smooth", -2.3)]),
        ID3(),
        ID3("gini", max_depth=4),
        ID3("gain_ratio", cuts=None, max_depth=2),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("seed", "n_rows", "missing"), [(0, 80, 0), (1, 120, 0.15), (2, 60, 0.6), (3, 1200, 0.1)])
def test_every_line_survives_a_calculator(model, seed, n_rows, missing):
    model = model.clone(max_depth=1) if n_rows > 1000 else model
    assert check_lines(arithmetic(worked_solution(inspect(model, *random_table(seed, n_rows, missing)))))["="] > 2


def test_a_rounded_line_says_so_and_keeps_the_textbooks_result():
    lines = worked_split(inspect(ID3(), *sample("weather")).report(0).split, ID3().rules())
    assert "  0.940 - 0.694 ≈ 0.247" in lines
    assert "  4/14 × 0.000 + 5/14 × 0.971 + 5/14 × 0.971 = 0.694" in lines


def test_a_forced_split_on_a_column_without_values_is_explained():
    X = pd.DataFrame({"x": np.arange(8.0), "blank": np.nan})
    key = worked_solution(inspect(C45(edits=[Edit((), "blank", 1.0)]), X, list("aaaabbbb")))
    assert "missing in every row" in key


def test_gini_has_no_gain_ratio():
    key = worked_solution(inspect(ID3("gini"), *sample("weather")))
    assert "| Test | Gini decrease | Verdict |" in key
    assert "| `outlook` | 0.116 | chosen |" in key
    assert "ratio" not in key
