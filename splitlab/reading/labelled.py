"""SPSS and Stata files with their value labels, through pyreadstat."""

import io
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from engine.cells import as_text, plain_name
from splitlab.limits import Limits
from splitlab.problems import Problem, listed, quoted
from splitlab.reading.apart import read_apart
from splitlab.reading.cells import Cells, Note, ReadOptions
from splitlab.reading.typed_columns import TextBudget, as_column, cells_of, text_size

# Before Stata 13: the release, the order of bytes, and a 1.
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0")
_BROKEN = "The {} file is broken or cut short. Save or download it again."
_LONG_TEXT = re.compile(rb"GSO.{8,12}?[\x81\x82]", re.DOTALL)


def is_spss(data: bytes) -> bool:
    return data.startswith((b"$FL2", b"$FL3"))


def is_stata(data: bytes) -> bool:
    return bool(_STATA.match(data))


def read_labelled(data: bytes, options: ReadOptions, limits: Limits) -> Cells:
    # pyreadstat crashes on some damaged SPSS files.
    cells = read_apart(_read, data, options, limits) if is_spss(data) else _read(data, options, limits)
    if cells is None:
        raise Problem(_BROKEN.format("SPSS"))
    return cells


def _read(data: bytes, options: ReadOptions, limits: Limits) -> Cells:
    import pyreadstat  # 12 MB that few visitors need.

    program = "SPSS" if is_spss(data) else "Stata"
    reader = pyreadstat.read_sav if is_spss(data) else pyreadstat.read_dta

    def read(**part: Any) -> Any:
        return reader(io.BytesIO(data), encoding=options.encoding, output_format="dict", **part)

    budget = TextBudget(limits)
    try:
        about = read(metadataonly=True)[1]
        columns = _read_columns(read, about, _longest_text(data), budget)
    except Problem:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
        pa.ArrowException,
    ) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
            raise Problem(
                f"The text of the {program} file is not in the encoding it was read in. Choose one."
            ) from None
        raise Problem(_BROKEN.format(program)) from None
    cells = cells_of([name or "" for name in about.column_names], columns, [])
    cells.detected = ReadOptions(options.encoding, decimal=".")
    for j, name in enumerate(cells.names):
        if about.readstat_variable_types.get(name) == "float" and pa.types.is_float64(cells.columns[j].type):
            cells.columns[j] = cells.columns[j].cast(pa.float32())
        cells.columns[j] = as_column(cells.columns[j])
        if labels := about.variable_value_labels.get(name):
            _apply_labels(cells, j, labels, about.variable_measure.get(name), budget)
    return cells


def _longest_text(data: bytes) -> int:
    """Stata keeps long texts apart from the rows, each of them once."""
    start = data.find(b"<strls>GSO") if is_stata(data) else -1
    if start < 0:
        return 0
    return int(np.diff([start, *(found.start() for found in _LONG_TEXT.finditer(data, start)), len(data)]).max())


def _read_columns(read: Callable[..., Any], about: Any, longest_text: int, budget: TextBudget) -> list[pa.ChunkedArray]:
    """In parts, each of which fits the limits whatever it holds."""
    limits, width = budget.limits, len(about.column_names)
    limits.check_shape(about.number_rows or 0, width)
    texts = [name for name, kind in about.readstat_variable_types.items() if kind == "string"]
    row_bytes = sum(max(about.variable_storage_width[name], longest_text) for name in texts)
    step = 1 + min(limits.text_bytes // max(2 * row_bytes, 1), limits.cells // (4 * max(width, 1)))
    parts: list[pa.Table] = []
    rows = 0
    while rows == step * len(parts) and rows != about.number_rows:
        values = read(row_offset=rows, row_limit=step)[0]
        parts.append(
            pa.table([pa.array(column, from_pandas=True) for column in values.values()], list(map(str, values)))
        )
        limits.check_shape(rows := rows + parts[-1].num_rows, width)
        budget.spend(sum(text_size(chunk) for column in parts[-1].columns for chunk in column.chunks))
    if not rows:
        raise Problem("The file has a header but no rows. Add a row for each example.")
    return pa.concat_tables(parts, promote_options="permissive").columns


def _apply_labels(cells: Cells, j: int, labels: dict[Any, str], measure: str | None, budget: TextBudget) -> None:
    name, coded = cells.names[j], cells.columns[j].combine_chunks().dictionary_encode()
    named = {as_text(code): label for code, label in labels.items() if label.strip()}
    codes = list(map(as_text, coded.dictionary.to_pylist()))
    used = [code for code in codes if code in named]
    if not used:
        return
    if 2 * len(used) <= len(codes) and _are_numbers(codes):
        # A scale with named ends, or an amount with a code for "no answer".
        shown = listed((f"{code} is {quoted(named[code])}" for code in named if code in used), 4)
        text = f"Column {quoted(name)} stays numbers, since few have a label: {shown}."
        cells.notes.append(Note(f"{text} If one means missing, add it to the missing marks.", name))
        return
    times = Counter(named.get(code, code) for code in codes)
    texts = {code: named.get(code, code) for code in codes}
    texts = {code: f"{text} ({code})" if times[text] > 1 else text for code, text in texts.items()}
    labelled = pa.DictionaryArray.from_arrays(coded.indices, pa.array([texts[code] for code in codes], pa.string()))
    budget.spend(text_size(labelled))
    cells.columns[j] = as_column(pa.chunked_array([labelled]))
    cells.verbatim.add(name)
    if measure == "ordinal" and _are_numbers(codes):
        cells.orders[plain_name(name)] = tuple(texts[code].strip() for code in sorted(codes, key=float))


def _are_numbers(codes: list[str]) -> bool:
    return all(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", code) for code in codes)
