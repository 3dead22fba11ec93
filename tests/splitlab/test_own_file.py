"""What the Data page shows and says to someone who brings a file."""

from datetime import date

import pandas as pd
import pytest

from tests.splitlab.test_pages import started
from tests.splitlab.test_published_text import FILES
from tests.splitlab.test_target import houses, opened


def test_the_preview_shows_a_time_of_day_only_where_there_is_one():
    state = opened(b"day,at,class\n2024-01-05,2024-01-05 10:30,a\n,2024-01-06 00:00,b\n9999-12-31,,a\n")
    shown = started(state).dataframe[0].value
    assert shown["day"].dropna().tolist() == [date(2024, 1, 5), date(9999, 12, 31)]
    assert shown["at"].iloc[0] == pd.Timestamp("2024-01-05 10:30")


def test_the_encoding_can_be_chosen_again_after_a_wrong_choice():
    app = started(opened((FILES / "cp1251.csv").read_bytes()))
    app.selectbox("note.encoding").select("cp1252").run()
    assert app.selectbox("target").value != "класс"
    app.selectbox("note.encoding").select("cp1251").run()
    assert app.selectbox("target").value == "класс"


def test_the_page_says_that_it_cut_a_target():
    app = started(opened(houses(range(100, 400, 3)))).selectbox("target").select("price").run()
    assert any("cut into 3 classes" in text.value for text in app.markdown)


def test_a_test_file_without_the_target_is_sent_to_predict():
    state = opened(b"x,w,class\n1,u,a\n2,v,b\n4,u,a\n")
    state.open_test_file("test.csv", b"x,w\n1,u\n2,v\n")
    assert "no column “class”" in state.problem and "Predict" in state.problem
    state.open_test_file("test.csv", b"x,class\n1,a\n2,b\n")
    assert "lacks: “w”" in state.problem


@pytest.mark.parametrize("encoding", ["koi8-r", "utf-8"])
def test_a_test_file_has_the_code_page_of_the_training_file_unless_it_is_unicode(encoding):
    state = opened("x,class\n1,да\n2,нет\n4,да\n".encode("koi8-r"))
    state.set("data.source.options.encoding", "koi8-r")
    state.open_test_file("test.csv", "x,class\n1,нет\n2,да\n".encode(encoding))
    assert (state.problem, state.analysis().dataset.test.y.tolist()) == (None, ["нет", "да"])


def test_the_columns_of_a_time_wrap_so_that_none_is_hidden():
    state = opened(b"day,class\n" + b"".join(b"2024-01-%02d,%d\n" % (day, day % 2) for day in range(1, 29)))
    app = started(state).selectbox("data.split.method").select("time").run()
    assert app.multiselect("data.split.by").proto.wrap
