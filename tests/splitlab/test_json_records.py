"""Tables in JSON."""

from engine import C45
from splitlab.reading.json_records import is_model
from tests.splitlab.formats import FRAME, given, notes, values


def test_a_model_is_told_from_a_table_by_its_content():
    model = C45().fit(FRAME[["width"]], FRAME.kind).to_json().encode()
    assert [is_model(content) for content in (model, given("records.json"), given("records.jsonl"))] == [1, 0, 0]


def test_json_records_within_records():
    content = '[{"a": {"b": 1}, "tags": [1], "ok": true, "n": 12345678901234567891}, {"a": null, "c": "\\ud83d!"}]'
    assert values(content) == {
        "a.b": [1, None],
        "ok": ["True", None],
        "n": ["12345678901234567891", None],
        "c": [None, "?!"],
    }
    assert "“tags”" in notes(content)


def test_the_header_of_json_rows_can_be_chosen():
    assert values('[["a", "b"], ["c", "d"]]', header_row=0) == {"column 1": ["a", "c"], "column 2": ["b", "d"]}
