"""Parquet, through pyarrow."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.cells import as_text, plain_name
from splitlab.limits import Limits
from splitlab.problems import Problem, quoted
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.typed_columns import TextBudget, as_column, cells_of, text_size

_DAY = 86_400
_BATCH_ROWS = 1 << 16


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:200] or data[4:5] == b"\x15")


def read_parquet(data: bytes, limits: Limits) -> Cells:
    try:
        return _read(pa.py_buffer(data), limits)
    except Problem:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise Problem("The Parquet file is broken or cut short. Save or download it again.") from None


def _read(data: pa.Buffer, limits: Limits) -> Cells:
    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    leaves = [metadata.schema.column(j) for j in range(metadata.num_columns)]
    table = _read_table(data, metadata, limits)
    logical = {leaf.path: str(leaf.logical_type).upper() for leaf in leaves}
    of_pandas = json.loads((metadata.metadata or {}).get(b"pandas", b"{}")).get("columns", [])
    dtypes = {column.get("field_name"): column["numpy_type"] for column in of_pandas}
    left_out = list(dict.fromkeys(leaf.path.partition(".list.")[0] for leaf in leaves if leaf.max_repetition_level))
    names, columns, notes, orders = [], [], [], {}
    for name, column in _flat(table.column_names, table.columns, dtypes):
        if name.startswith("__index_level_"):
            continue
        if pa.types.is_dictionary(column.type) and column.type.ordered:
            values = (value for chunk in column.chunks for value in chunk.dictionary.to_pylist())
            orders[plain_name(name)] = tuple(dict.fromkeys(map(as_text, values)))
        if logical.get(name) == "UUID":
            column = _of_texts([value and str(uuid.UUID(bytes=value)) for value in column.to_pylist()])
        elif logical.get(name) == "INTERVAL":
            column, has_months = _seconds(column)
            if has_months:
                notes.append(Note(f"Column {quoted(name)} is read as seconds, with 30 days to a month.", name))
        try:
            (column := as_column(column)).validate(full=True)
            columns.append(column)
            names.append(name)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            left_out.append(name)  # Bytes that are not UTF-8, such as pictures.
    cells = cells_of(names, columns, left_out)
    cells.notes += notes
    cells.orders, cells.detected = orders, ReadOptions(decimal=".")
    return cells


def _read_table(data: pa.Buffer, metadata: pq.FileMetaData, limits: Limits) -> pa.Table:
    """The columns of single values. Repeated texts stay in their dictionaries until they have been counted."""
    leaves = {
        j: leaf for j in range(metadata.num_columns) if not (leaf := metadata.schema.column(j)).max_repetition_level
    }
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    limits.check_shape(sum(group.num_rows for group in groups), metadata.num_columns)
    chunks = {j: [group.column(j) for group in groups] for j in leaves}
    sizes = {j: [chunk.total_uncompressed_size for chunk in chunks[j]] for j in leaves}
    limits.check("unpacked_bytes", sum(map(sum, sizes.values())))
    budget = TextBudget(limits)
    budget.spend(metadata.num_rows * sum(max(leaf.length or 0, 0) for leaf in leaves.values()))
    texts = {
        j: {encoding for chunk in chunks[j] for encoding in chunk.encodings}
        for j, leaf in leaves.items()
        if leaf.physical_type == "BYTE_ARRAY"
    }
    # Texts that are stored as their difference from the one before have no dictionary, and need small batches.
    longest_row = sum(max(sizes[j]) for j, encodings in texts.items() if "DELTA_BYTE_ARRAY" in encodings)
    # Asking for a dictionary where the file has one would lose its order.
    categorical = {field.name for field in metadata.schema.to_arrow_schema() if pa.types.is_dictionary(field.type)}
    repeating = {leaves[j].path for j, used in texts.items() if used & {"PLAIN_DICTIONARY", "RLE_DICTIONARY"}}
    file = pq.ParquetFile(
        pa.BufferReader(data),
        read_dictionary=list(repeating - categorical),
        coerce_int96_timestamp_unit="us",  # Nanoseconds end in the year 2262.
    )
    batch_rows = min(_BATCH_ROWS, limits.text_bytes // max(longest_row, 1) + 1)
    batches = []
    for batch in file.reader.iter_batches(batch_rows, range(len(groups)), column_indices=list(leaves)):
        budget.spend(sum(map(text_size, batch.columns)))
        batches.append(batch)
    if not batches:
        raise Problem("The file has a header but no rows. Add a row for each example.")
    return pa.Table.from_batches(batches)


def _flat(names: list[str], columns: list[Any], dtypes: dict[str, str]) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """A record's fields become columns. `dtypes` tells pandas' bins and periods from records and numbers."""
    for name, column in zip(names, columns, strict=True):
        dtype = dtypes.get(name) or ""
        if isinstance(column.type, pa.BaseExtensionType):
            column = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
        if pa.types.is_struct(column.type) and column.type.names == ["left", "right"] and dtype:
            opening = "[" if dtype.endswith(("left]", "both]")) else "("
            closing = ")" if dtype.endswith(("left]", "neither]")) else "]"
            bins = column.to_pylist()
            yield name, _of_texts([ends and f"{opening}{ends['left']}, {ends['right']}{closing}" for ends in bins])
        elif pa.types.is_struct(column.type):
            yield from _flat([f"{name}.{field}" for field in column.type.names], column.flatten(), {})
        elif dtype.startswith("period["):
            periods = pd.PeriodIndex.from_ordinals(column.fill_null(pd.NaT.value).to_numpy(), freq=dtype[7:-1])
            yield name, pa.chunked_array([pa.array(periods.to_timestamp())])
        else:
            yield name, column


def _of_texts(texts: list[str | None]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(texts, pa.string())])


def _seconds(intervals: pa.ChunkedArray) -> tuple[pa.ChunkedArray, bool]:
    """(the seconds, whether any interval counts months)"""
    packed = b"".join(value or bytes(12) for value in intervals.to_pylist())
    months, days, milliseconds = np.frombuffer(packed, "<u4").reshape(-1, 3).T.astype(float)
    seconds = (30 * months + days) * _DAY + milliseconds / 1000
    return pa.chunked_array([pa.array(seconds, mask=intervals.is_null().to_numpy())]), bool(months.any())
