"""JSON and JSON Lines: records, rows, or the other shapes that pandas writes."""

import json
import re
import sys
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from engine.model_file.saved import FORMAT
from splitlab.limits import Limits
from splitlab.problems import Problem, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.layout import SAMPLE_ROWS, collect_columns, find_layout, is_blank
from splitlab.reading.not_tables import MODEL
from splitlab.reading.typed_columns import cells_of

_START = re.compile(r"""\s*(\{\s*(["}]|'[^'\n]*'\s*:)|\[\s*[{\[]|\[\s*(["\d-][^\[\]]*|)\]\s*(\[|$))""")
_NEXT_VALUE = re.compile(r"[^\s,\x1e]")
_NO_TABLE = 'The file is JSON, but not a table. A table is a list of records, like [{"size": 1, "kind": "a"}, …].'
_MODEL_MARK = rf'"format"\s*:\s*"{FORMAT}"'
_LONGEST_NAME = 200
# Numbers stay as they are written, so that long identifiers keep their digits.
_DECODER = json.JSONDecoder(parse_float=sys.intern, parse_int=sys.intern, parse_constant=sys.intern, strict=False)


def is_json(head: str) -> bool:
    return bool(_START.match(head))


def is_model(data: bytes) -> bool:
    return data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and bool(re.search(_MODEL_MARK.encode(), data))


def read_json(text: str, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    if re.search(_MODEL_MARK, text) and not text.lstrip().startswith("["):
        raise Problem(MODEL)
    # Parsed, a list or a record takes the memory of several cells.
    limits.check("cells", max(text.count(",") // 2, 4 * (text.count("{") + text.count("["))))
    try:
        documents = list(_documents(text))
        if len(documents) > 1:
            return _of_list(documents, options, limits, expected)
        return _of_document(documents[0], options, limits, expected)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, at character {error.colno}"
        raise Problem(f"The JSON is broken or cut short on {place}. Mend it, or download it again.") from None
    except RecursionError:
        raise Problem(_NO_TABLE) from None


def _documents(text: str) -> Iterator[Any]:
    end = 0
    while found := _NEXT_VALUE.search(text, end):
        document, end = _DECODER.raw_decode(text, found.start())
        yield document


def _all(values: Collection[Any], kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def _of_document(document: Any, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    if isinstance(document, list):
        return _of_list(document, options, limits, expected)
    if "nbformat" in document:
        raise Problem("The file is a Jupyter notebook, not a table. Choose the file that it reads.")
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if _all([names, rows], list) and _all(names, str) and _all(rows, list):
        if {len(row) for row in rows} != {len(names)}:
            raise Problem("The JSON's rows are not all as long as its list of columns. Mend them.")
        limits.check_shape(len(rows), len(names))
        return _of_columns(list(zip(names, zip(*rows, strict=True), strict=True)))
    if _all(values, list) and len(values) > 1 and len(set(map(len, values))) == 1 and values[0]:
        firsts = [column[0] for column in values]
        if not any(isinstance(first, dict | list) for first in firsts):
            limits.check_shape(len(values[0]), len(values))
            return _of_columns(list(document.items()))
    if found := sorted(_lists_of_records(document), key=lambda item: -len(item[1])):
        name, records = found[0]
        if isinstance(rows, list) and _all(rows, list):
            raise Problem(_NO_TABLE)  # The records only describe these rows.
        cells = _of_records(records, limits)
        cells.notes.append(Note(f"Read the records under {quoted(name)}, and nothing else in the file."))
        return cells
    if _all(values, dict) and len(values) > 1 and values[0]:
        alike = all(value.keys() == values[0].keys() for value in values)
        # pandas writes either columns or rows under their keys. Rows are numbered, or else more than the columns.
        numbered = all(map(str.isdecimal, document))
        if alike and (all(map(str.isdecimal, values[0])) or (len(values[0]) > len(values) and not numbered)):
            limits.check_shape(len(values[0]), len(values))
            return _of_columns([(name, [column[key] for key in values[0]]) for name, column in document.items()])
        if numbered or all(2 * len(value.keys() & values[0].keys()) > len(value) for value in values):
            return _of_records(values, limits)
    if any(name.casefold() in expected for name in document):
        return _of_records([document], limits)
    raise Problem(_NO_TABLE)


def _lists_of_records(document: dict[str, Any], depth: int = 3) -> Iterator[tuple[str, list[Any]]]:
    for name, value in document.items():
        if isinstance(value, list) and _all(value, dict) and name != "fields":  # pandas' list of columns
            yield name, value
        elif isinstance(value, dict) and depth and not name.isdecimal():
            yield from _lists_of_records(value, depth - 1)


def _of_list(items: list[Any], options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    items = [item for item in items if item is not None]
    if _all(items, dict):
        return _of_records(items, limits)
    if not _all(items, list) or any(isinstance(cell, dict | list) for row in items for cell in row):
        raise Problem(_NO_TABLE)
    limits.check_shape(len(items) - 1, max(map(len, items)))
    rows = [(line, [_text(cell) or "" for cell in row]) for line, row in enumerate(items, 1)]
    layout = find_layout([row for row in rows if not is_blank(row[1])][:SAMPLE_ROWS], options.header_row, expected)
    return collect_columns(rows, layout, ReadOptions(header_row=layout.header_row), limits)


def _of_records(records: list[dict[str, Any]], limits: Limits) -> Cells:
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        for name, value in _fields(record):
            if name not in columns:
                limits.check_shape(len(records), len(columns) + 1)
                columns[name] = [None] * len(records)
            columns[name][row] = value
    # A record that is null in some rows is no column beside its fields.
    parents = {name.rpartition(".")[0] for name in columns}
    return _of_columns([(name, column) for name, column in columns.items() if name not in parents or any(column)])


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}"[-_LONGEST_NAME:] + ".")
        else:
            yield prefix + name, value


def _of_columns(columns: list[tuple[str, Any]]) -> Cells:
    names, arrays, left_out = [], [], []
    for name, values in columns:
        if {list, dict} & set(map(type, values)):
            left_out.append(name)
        else:
            names.append(_text(name) or "")
            arrays.append(pa.array(list(map(_text, values)), pa.string()))
    return cells_of(names, arrays, left_out)


def _text(value: str | bool | None) -> str | None:
    if isinstance(value, str):
        # JSON can hold half of an emoji, which UTF-8 cannot.
        return value if value.isascii() else value.encode(errors="replace").decode()
    return None if value is None else str(value)
