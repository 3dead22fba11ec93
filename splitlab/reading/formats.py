"""Tell formats apart by their content, and hand each to its library."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import PurePosixPath

import arff
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import python_calamine

from engine.cells import as_text, plain_name
from splitlab.limits import Limits
from splitlab.problems import Problem, listed, quoted
from splitlab.reading.bitmaps import is_bitmap, read_bitmaps
from splitlab.reading.cells import Cells, ReadOptions
from splitlab.reading.delimited import find_encoding, open_text, read_delimited
from splitlab.reading.layout import SAMPLE_ROWS, Row, collect_columns, find_layout, is_blank

EXTENSIONS = (
    *("csv", "tsv", "tab", "txt", "data", "dat", "train", "test", "names", "xlsx", "xlsm", "xlsb", "xls", "ods"),
    *("parquet", "pq", "arff", "json", "jsonl", "ndjson", "libsvm", "svm", "sav", "zsav", "dta", "zip", "gz"),
)
"""The file endings that uploaders accept. The reader itself goes by content."""
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError)
_ARFF_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s++|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_ARFF_TYPE = re.compile(
    r"""^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(date|integer)\b.*$""", re.IGNORECASE | re.MULTILINE
)
_SHEET_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_cells(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str] = ()) -> Cells:
    try:
        if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _read_zip(data, options, limits, expected)
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return _read_workbook(data, options, limits, expected)
        if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:200]):
            return _read_parquet(data, limits)
        if _ARFF_START.match(data):
            return _read_arff(data, options, limits)
        return read_delimited(data, options, limits, expected)
    except UnicodeError as error:
        raise Problem(f"The file is not in the encoding {getattr(error, 'encoding', '')}. Choose another.") from None


def _read_zip(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.check("unpacked_bytes", sum(entry.file_size for entry in archive.infolist()))
        names = archive.namelist()
        if "[Content_Types].xml" in names or "content.xml" in names:
            for name in names:
                if name.startswith("xl/worksheets/") and (
                    extent := _SHEET_EXTENT.search(archive.open(name).read(4096))
                ):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(extent[1])))
                    limits.check("cells", width * int(extent[2]), "A sheet")
            return _read_workbook(data, options, limits, expected)
        files = [name for name in names if not re.search(r"(^|/)(\.|__MACOSX)|/$", name)]
        texts = [name for name in files if name.lower().endswith(".txt") and "_" in PurePosixPath(name).stem]
        if any(is_bitmap(archive.open(name).read(4096)) for name in texts[:20]):
            return read_bitmaps(archive, texts, limits)
        if len(files) != 1:
            raise Problem(
                "The zip holds neither one table nor text bitmaps named like 7_12.txt. Upload the table itself."
            )
        inner = archive.read(files[0])
    except ZIP_ERRORS:
        raise Problem("The zip or workbook is broken, or locked with a password. Save or download it again.") from None
    limits.check("file_bytes", len(inner), "The table in the zip")
    if inner.startswith(b"PK") and not files[0].lower().endswith((".xlsx", ".ods")):
        raise Problem("The zip holds another zip. Unpack it first.")
    return read_cells(inner, options, limits, expected)


def _read_workbook(data: bytes, options: ReadOptions, limits: Limits, expected: Collection[str]) -> Cells:
    def text(cell: object) -> str:
        if isinstance(cell, datetime.timedelta):
            return as_text(cell.total_seconds())
        return cell.isoformat() if isinstance(cell, datetime.date) else as_text(cell)

    try:
        workbook = python_calamine.load_workbook(io.BytesIO(data))
        if options.sheet is not None and options.sheet not in workbook.sheet_names:
            raise Problem(f"There is no sheet {quoted(options.sheet)}. Choose one of {listed(workbook.sheet_names)}.")
        names = [options.sheet] if options.sheet else workbook.sheet_names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        # A single column is only notes, unless it is all that a model needs, under its raw name or its new one.
        least_width = 1 if 0 < len(expected) <= 2 else 2
        sheet = next((sheet for sheet in sheets if sheet.height > 1 and sheet.width >= least_width), None)
    except python_calamine.CalamineError as error:
        raise Problem(f"The workbook cannot be read ({error}). Save it again as .xlsx, without a password.") from None
    if sheet is None:
        raise Problem("The sheet holds no table. Choose a sheet with a row for each example.")
    limits.check_shape(sheet.height - 1, sheet.width)

    def rows() -> Iterator[Row]:
        return ((line, list(map(text, row))) for line, row in enumerate(sheet.iter_rows(), 1))

    sample = list(islice((row for row in rows() if not is_blank(row[1])), SAMPLE_ROWS))
    layout = find_layout(sample, options.header_row, expected)
    detected = ReadOptions(header_row=layout.header_row, decimal=".", sheet=sheet.name)
    cells = collect_columns(rows(), layout, detected, limits)
    cells.sheets = workbook.sheet_names
    return cells


def _read_parquet(data: bytes, limits: Limits) -> Cells:
    try:
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(data))
        limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
        batches, size = [], 0
        for batch in file.iter_batches(8192):
            batches.append(batch)
            limits.check("unpacked_bytes", size := size + batch.nbytes)
        table = pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError):
        raise Problem("The Parquet file is broken or cut short. Save or download it again.") from None
    cells = Cells.of_table(
        table.drop_columns([name for name in table.column_names if name.startswith("__index_level_")])
    )
    for j, (name, column) in enumerate(zip(cells.names, cells.columns, strict=True)):
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            raise Problem(f"Column {quoted(name)} holds lists, records or bytes, not single values. Leave it out.")
        if pa.types.is_dictionary(column.type) and column.type.ordered:
            listed_values = (value for chunk in column.chunks for value in chunk.dictionary.to_pylist())
            cells.orders[plain_name(name)] = tuple(dict.fromkeys(map(as_text, listed_values)))
        if pa.types.is_boolean(column.type):
            cells.columns[j] = pc.if_else(column, "True", "False")
        elif pa.types.is_duration(column.type):
            cells.columns[j] = pa.chunked_array(
                [pa.array(column.to_numpy() / np.timedelta64(1, "s"), from_pandas=True)]
            )
        elif not (pa.types.is_integer(column.type) or pa.types.is_float64(column.type)):
            # Through text, a float32 of 0.7 becomes the 0.7 that a CSV would hold.
            cells.columns[j] = column.cast(pa.string())
    cells.detected = ReadOptions(decimal=".")
    return cells


def _read_arff(data: bytes, options: ReadOptions, limits: Limits) -> Cells:
    encoding = options.encoding or find_encoding(data)
    # liac-arff has no date type, and cuts the fraction off an integer. Dates in text are recognised later on.
    text = _ARFF_TYPE.sub(
        lambda m: m[1] + ("string" if m[2].lower() == "date" else "real"), open_text(data, encoding).read()
    )
    limits.check_shape(0, n_columns := len(re.findall(r"(?im)^\s*@attribute", text)))
    limits.check_shape(len(re.findall(r"(?m)^[^%@\s]", text)), n_columns)
    try:
        document = arff.loads(text)
        names, kinds = zip(*document["attributes"], strict=True)
    except (arff.ArffException, IndexError, ValueError) as error:
        cause = error if isinstance(error, arff.ArffException) else "an attribute is empty, or there is none."
        raise Problem(f"The ARFF file is not valid: {cause} Mend it, or save the table as CSV.") from None
    rows = document["data"]
    types = [pa.float64() if kind in ("NUMERIC", "REAL") else pa.string() for kind in kinds]
    columns = [pa.array([row[j] for row in rows], kind) for j, kind in enumerate(types)]
    cells = Cells.of_table(pa.table(columns, list(names)))
    cells.verbatim = {name for name, kind in zip(names, kinds, strict=True) if isinstance(kind, list)}
    cells.detected = ReadOptions(encoding)
    return cells
