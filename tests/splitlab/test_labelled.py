"""SPSS, with its labels."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from splitlab import Problem
from splitlab.limits import HOSTED, LOCAL
from splitlab.reading import ReadOptions, read_bytes
from tests.splitlab.formats import FRAME
from tests.tables import read


@pytest.fixture
def spss(tmp_path):
    def write(frame, **options):
        pyreadstat.write_sav(frame, tmp_path / "t.sav", **options)
        return (tmp_path / "t.sav").read_bytes()

    return write


@pytest.mark.parametrize("options", [{"compress": True}, {"row_compress": True}])
def test_spss_labels(spss, options):
    frame = pd.DataFrame({"size": [3, 1, 2, 9], "age": [20, 30, 40, 99], "town": list("abab"), "same": [1, 2, 1, 2]})
    frame["day"] = [datetime.date(2024, 2, 1)] * 3 + [None]
    labels = {
        "size": {1: "small", 2: "médium", 3: "large", 9: "no answer"},
        "age": {99: "refused"},
        "town": {"a": "Ayr", "b": "Bath"},
        "same": {1: "x", 2: "x"},
    }
    about = {"variable_measure": {"size": "ordinal"}, "missing_ranges": {"size": [9]}}
    content = spss(frame, variable_value_labels=labels, **about, **options)
    # So few cells that the file is read in parts.
    table = read_bytes(content, ReadOptions(), replace(LOCAL, cells=20))
    assert table.frame.astype(object).where(table.frame.notna(), None).to_dict("list") == {
        "size": ["large", "small", "médium", None],
        "age": [20, 30, 40, 99],
        "town": ["Ayr", "Bath"] * 2,
        "same": ["x (1)", "x (2)"] * 2,
        "day": [pd.Timestamp("2024-02-01")] * 3 + [None],
    }
    assert table.orders == {"size": ("small", "médium", "large")}
    assert "99 is “refused”" in table.notes[0].text


def test_an_spss_file_that_crashes_its_library(spss):
    damaged = bytearray(spss(FRAME))
    damaged[183] = 127  # The width of the first variable.
    with pytest.raises(Problem, match="SPSS file is broken"):
        read(bytes(damaged))


def test_spss_is_held_to_the_limits(spss):
    with pytest.raises(Problem, match="shared host"):
        read_bytes(spss(pd.DataFrame({"a": np.zeros(50_001)})), ReadOptions(), HOSTED)
