"""A table as CSV, in which no cell can run as a formula.

Most cells are written as they are, so Arrow joins them. The few others are looked at one by one.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import THREADS, Array, map_threads, slices

# A sign before a plain number, or a sign alone, is harmless. Any other text that starts so may run.
_RUNS = re.compile(r"[\t\r]|\s*(?:=|@.|[-+].)")
_HARMLESS = re.compile(r"\s*(?:[-+]+|[-+](?:\d[\d.,' ]*|[.,]\d+)(?:[eE][-+]?\d+)?%?)\s*")
_IN_FORMULAS, _QUOTED = b"\t\r=@+-", b',"\r\n'
# By a cell's first byte. The last four begin Unicode's blanks in UTF-8.
_MAY_RUN = np.isin(np.arange(256), [*range(33), *_IN_FORMULAS, 0xC2, 0xE1, 0xE2, 0xE3])
_BATCH_CELLS = 1 << 20
_TEXT = pa.large_string()
_NOTHING, _COMMA, _BREAK, _EMPTY_CELL = (pa.scalar(text, _TEXT) for text in ("", ",", "\n", '""'))


def csv_parts(frame: pd.DataFrame) -> Iterator[pa.Buffer]:
    """UTF-8, the header first. A few parts are made at a time, so a large table is never held twice."""
    names = list(map(str, frame.columns))
    yield pa.py_buffer(_lines([_defused(names)])[0].encode() + b"\n")
    table = pa.table([_as_texts(column) for _, column in frame.items()], names)
    is_text = [dtype.kind == "O" for dtype in frame.dtypes]
    batches = table.to_batches(max(_BATCH_CELLS // max(len(names), 1), 1))
    for some in slices(len(batches), 4 * THREADS):
        yield from map_threads(lambda batch: _joined(batch, is_text), batches[some])


def _as_texts(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "biuf":
        return pa.array(column.astype("str"), _TEXT)
    # Each different number is spelled once. Its bits tell 0.0 from -0.0.
    codes, bits = pd.factorize(column.to_numpy().view(f"u{column.dtype.itemsize}"))
    return pa.array(pd.Series(bits.view(column.dtype)).astype("str"), _TEXT).take(codes)


def _joined(batch: pa.RecordBatch, is_text: list[bool]) -> pa.Buffer:
    cells = [column.fill_null(_NOTHING) for column in batch.columns]
    cells = [_as_written(column) if text else column for column, text in zip(cells, is_text, strict=True)]
    if len(cells) == 1:  # An empty line would be no row.
        cells = [pc.if_else(pc.equal(cells[0], _NOTHING), _EMPTY_CELL, cells[0])]
    cells[-1] = pc.binary_join_element_wise(cells[-1], _BREAK, _NOTHING)
    return _bytes_of(pc.binary_join_element_wise(*cells, _COMMA))[0]


def _bytes_of(texts: pa.Array) -> tuple[pa.Buffer, Array]:
    """(the texts one after another, where each starts and the last one ends)"""
    _, offsets, content = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return content[bounds[0] : bounds[-1]], bounds - bounds[0]


def _as_written(texts: pa.Array) -> pa.Array:
    suspects = _suspects(texts)
    if not suspects.any():
        return texts
    found = texts.filter(suspects).dictionary_encode()
    lines = pa.array(_lines(zip(_defused(found.dictionary.to_pylist()))), _TEXT)
    return pc.replace_with_mask(texts, suspects, lines.take(found.indices))


def _suspects(texts: pa.Array) -> Array:
    """Marks every cell that needs quotes or could run, and some that do not. No empty one."""
    buffer, bounds = _bytes_of(texts)
    content, codes, suspects = buffer.to_pybytes(), np.frombuffer(buffer, np.uint8), np.zeros(len(texts), bool)
    if any(mark in content for mark in _IN_FORMULAS):
        suspects = _MAY_RUN[codes.take(bounds[:-1], mode="clip")] & (np.diff(bounds) > 0)
        suspects &= ~_are_negative_numbers(codes, bounds)
    for mark in _QUOTED:
        if mark in content:
            suspects[_cells_with(codes == mark, bounds)] = True
    return suspects


def _are_negative_numbers(codes: Array, bounds: Array) -> Array:
    """A minus, a digit, and then only digits and points."""
    is_digit, starts = (codes >= ord("0")) & (codes <= ord("9")), bounds[:-1]
    signed = (codes.take(starts, mode="clip") == ord("-")) & is_digit.take(starts + 1, mode="clip")
    signed &= np.diff(bounds) > 1
    if signed.any():
        others = ~is_digit & (codes != ord("."))
        others[starts.compress(signed)] = False
        signed[_cells_with(others, bounds)] = False
    return signed


def _cells_with(marked_bytes: Array, bounds: Array) -> Array:
    return bounds.searchsorted(np.flatnonzero(marked_bytes), "right") - 1


def _defused(texts: list[str]) -> list[str]:
    return ["'" + text if _RUNS.match(text) and not _HARMLESS.fullmatch(text) else text for text in texts]


def _lines(rows: Iterable[Iterable[str]]) -> list[str]:
    """Without their endings. The writer quotes only the breaks that are in its ending, so that must have both."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return [line.removesuffix("\r\n") for line in lines]
