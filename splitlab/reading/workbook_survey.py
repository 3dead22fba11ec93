"""Measure a workbook before calamine opens it, which fills each sheet's whole rectangle and copies every text."""

import io
import re
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from splitlab.limits import Limits
from splitlab.problems import Problem
from splitlab.reading.typed_columns import TextBudget

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last (row, column), counted from 0."""

_CELL = rb"<(?:\w+:)?c"
# A cell that is only formatted closes at once.
_FILLED = re.compile(_CELL + rb"""\s[^>]*?\br=["']([A-Z]+)(\d+)[^>]*+(?<!/)>(?!\s*</)""")
_UNPLACED = re.compile(_CELL + rb"(?:\s(?![^>]*\br=)[^>]*)?>")
_SHARED = re.compile(rb"""\bt=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*(\d+)""")
_NO_RESULT = re.compile(rb"</(?:\w+:)?f>\s*(?:<(?:\w+:)?v\s*/>|<v></v>)?\s*</")
_TEXT_RESULT = re.compile(rb"""\bt=["']str["'][^>]*><f[^<]*</f>(?:<v\s*/>|<v></v>)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"


@dataclass
class Survey:
    """What calamine does not tell: OpenDocument's merged cells, by sheet, and formulas that were never worked out."""

    merges: dict[str, list[Merge]] | None = None
    unworked_formulas: int = 0
    string_sizes: list[int] = field(default_factory=list)


def survey_workbook(data: bytes, limits: Limits) -> Survey:
    survey = Survey()
    if not data.startswith(b"PK"):
        _measure_xls(data, limits)
        return survey
    archive = zipfile.ZipFile(io.BytesIO(data))
    names = archive.namelist()
    if "content.xml" in names:
        return Survey(_measure_ods(archive, limits))
    for name in names:
        if name.lower().endswith("sharedstrings.xml"):
            items = (item for part in _parts(archive, name, b"si>") for item in re.split(rb"<(?:\w+:)?si\b", part)[1:])
            survey.string_sizes = [len(re.sub(rb"^[^>]*>|<[^>]*>", b"", item)) for item in items]
        elif name.lower().endswith("sharedstrings.bin"):
            survey.string_sizes = [len(body) - 5 for kind, body in _records(archive.read(name)) if kind == 19]
    for name in names:
        if re.search(r"(?i)sheet[^/]*\.xml$|worksheets/[^/]*\.xml$", name):
            _measure_xlsx(_parts(archive, name, b"row>"), survey, limits)
        elif re.search(r"(?i)worksheets/[^/]*\.bin$", name) and "index" not in name.lower():
            _measure_xlsb(archive.read(name), survey.string_sizes, limits)
    return survey


def _check_extent(rows: int, columns: int, limits: Limits) -> None:
    if rows * columns > limits.cells:
        last = xl_rowcol_to_cell(rows - 1, min(columns, 16_384) - 1)
        limits.check("cells", rows * columns, f"A sheet that is filled as far as {last}")


def _parts(archive: zipfile.ZipFile, name: str, ending: bytes) -> Iterator[bytes]:
    """The entry in pieces, each of which stops after a closing tag."""
    closing, rest = re.compile(rb".*</(?:\w+:)?" + ending, re.DOTALL), b""
    with archive.open(name) as file:
        while block := file.read(max(1 << 20, len(rest))):
            rest += block
            if found := closing.match(rest):
                yield found[0]
                rest = rest[found.end() :]
    yield rest


def _measure_xlsx(parts: Iterator[bytes], survey: Survey, limits: Limits) -> None:
    budget, sizes = TextBudget(limits), survey.string_sizes
    height = width = rows_seen = 0
    for part in parts:
        if filled := _FILLED.findall(part):
            letters, numbers = map(set, zip(*filled, strict=True))
            height = max(height, *map(int, numbers))
            width = max(width, *(xl_cell_to_rowcol(f"{column[-3:].decode()}1")[1] + 1 for column in letters))
        rows_seen += part.count(b"row>")
        if _UNPLACED.search(part):
            height = max(height, rows_seen, *map(int, re.findall(rb"""row\s[^>]*?\br=["'](\d+)""", part)))
            width = max(width, *(len(re.findall(_CELL + rb"[\s/>]", row)) for row in part.split(b"row>")))
        _check_extent(height, width, limits)
        uses = Counter(_SHARED.findall(part))
        budget.spend(sum(sizes[int(index)] * times for index, times in uses.items() if int(index) < len(sizes)))
        if b"f>" in part:
            survey.unworked_formulas += len(_NO_RESULT.findall(part)) - len(_TEXT_RESULT.findall(part))


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """An .xlsb part is records of a type and a length, each written seven bits to the byte."""
    at = 0
    while at < len(data):
        header = [0, 0]
        for place in range(2):
            for shift in range(0, 28, 7):
                header[place] |= (data[at] & 127) << shift
                at += 1
                if data[at - 1] < 128:
                    break
        yield header[0], data[at : (at := at + header[1])]


def _measure_xlsb(sheet: bytes, sizes: list[int], limits: Limits) -> None:
    budget = TextBudget(limits)
    row = height = width = 0
    for kind, body in _records(sheet):
        if kind == 0:
            row = struct.unpack_from("<I", body)[0]
        elif 2 <= kind <= 11:
            height, width = max(height, row + 1), max(width, struct.unpack_from("<I", body)[0] + 1)
            if kind == 7:
                budget.spend(sizes[struct.unpack_from("<I", body, 8)[0]] // 2)
    _check_extent(height, width, limits)


def _measure_xls(data: bytes, limits: Limits) -> None:
    import xlrd  # It keeps one copy of each text.

    budget, cells = TextBudget(limits), 0
    options = {"on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True, "logfile": io.StringIO()}
    try:
        book = xlrd.open_workbook(file_contents=data, **options)
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            # calamine opens all the sheets of this format at once.
            limits.check("cells", cells := cells + sheet.nrows * sheet.ncols)
            for row in range(sheet.nrows):
                budget.spend(sum(len(cell.encode()) for cell in sheet.row_values(row) if isinstance(cell, str)))
            book.unload_sheet(index)
    except Problem:
        raise
    except Exception as error:  # On broken files, xlrd raises errors of any type.
        raise ValueError from error


def _measure_ods(archive: zipfile.ZipFile, limits: Limits) -> dict[str, list[Merge]]:
    budget, merges = TextBudget(limits), {}
    own: list[Merge] = []
    row = height = width = earlier_cells = 0
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table":
            merges[element.get(f"{_TABLE}name", "")], own = own, []
            earlier_cells += height * width
            row = height = width = 0
        elif element.tag == f"{_TABLE}table-row":
            rows, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                columns = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
                if down * across > 1:
                    own.append(((row, column), (row + down - 1, column + across - 1)))
                column += columns
                if len(cell) or any(name.endswith("value") for name in cell.attrib):
                    height, width = row + rows, max(width, column)
                    size = sum(int(blanks.get(f"{_TEXT}c", 1)) for blanks in cell.iter(f"{_TEXT}s"))
                    size += sum(len(text) for name, text in cell.items() if name.endswith("string-value"))
                    _check_extent(height, width, limits)
                    budget.spend(rows * columns * (size + len("".join(cell.itertext()).encode())))
            row += rows
            limits.check("cells", earlier_cells + height * width)
            element.clear()
    return merges
