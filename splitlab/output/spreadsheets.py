"""Tables for download. Users' text stays text: no cell can run as a formula."""

import codecs
import datetime
import io
from itertools import chain
from typing import Any

import pandas as pd
import xlsxwriter

from splitlab.output.csv_text import csv_parts
from splitlab.problems import Problem

_PLAIN_NUMBER = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|"
_MAYBE_THOUSANDS = r"-?[1-9]\d{0,2}\.\d{3}"
XLSX_ROWS = 1_048_575
_XLSX_CHARACTERS = 32_767
_FIRST_XLSX_DAY = datetime.datetime(1900, 3, 1)
"""Excel has no earlier years, and takes 1900 for a leap year."""


def to_csv(frame: pd.DataFrame, *, mark: bool = True) -> bytes:
    """UTF-8. The byte-order `mark` is what makes Excel read it as that."""
    return b"".join([codecs.BOM_UTF8 if mark else b"", *csv_parts(frame)])


def to_xlsx(frame: pd.DataFrame) -> bytes:
    if len(frame) > XLSX_ROWS:
        raise Problem(f"Excel holds {XLSX_ROWS:,} rows at most. Download the CSV instead.")
    columns = []
    for _, column in frame.items():
        if column.dtype == "str" and _are_numbers(column):
            column = pd.to_numeric(column.mask(column == ""))
        columns.append(column.astype(object).where(column.notna(), None))
    output = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(output, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(chain([map(str, frame.columns)], zip(*columns, strict=True))):
            for place, value in enumerate(map(_as_excel_can_hold, row)):
                if isinstance(value, str):
                    write_text(sheet, number, place, value)
                else:
                    sheet.write(number, place, value)
    return output.getvalue()


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and put it in the file as it is.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


def _are_numbers(texts: pd.Series) -> bool:
    """Beyond doubt: 1.500 may be fifteen hundred, unless another cell shows that the point is a decimal mark."""
    if not texts.str.fullmatch(_PLAIN_NUMBER, na=True).all():
        return False
    pointed = texts[texts.str.contains(".", regex=False, na=False)]
    return pointed.empty or not pointed.str.fullmatch(_MAYBE_THOUSANDS).all()


def _as_excel_can_hold(value: object) -> object:
    """Text, where Excel's own type would lose the value. A text that is too long shows that it was cut."""
    if isinstance(value, datetime.datetime) and (value.tzinfo or value < _FIRST_XLSX_DAY):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, int) and abs(value) >= 10**15:
        return str(value)
    if isinstance(value, str) and len(value) > _XLSX_CHARACTERS:
        return value[: _XLSX_CHARACTERS - 1] + "…"
    return value
