"""What the formats with types share: counting text before it is expanded, and making cells of typed columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitlab.limits import Limits
from splitlab.problems import Problem, counted, listed, quoted
from splitlab.reading.cells import Cells, Note


@dataclass
class TextBudget:
    """A file can hold a text once and use it in every row. Spend before making the copies."""

    limits: Limits
    spent: int = 0

    def spend(self, size: int) -> None:
        self.spent += size
        self.limits.check("text_bytes", self.spent)


def text_size(array: pa.Array) -> int:
    """The bytes of text in an array, once every row has its own copy."""
    if pa.types.is_dictionary(array.type) and is_text(array.type.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(text_size, array.flatten()))
    if isinstance(array, pa.ExtensionArray):
        return text_size(array.storage)
    return array.nbytes if is_text(array.type) else 0


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def as_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers, float64 or text, which is all that `Cells` holds."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if pa.types.is_duration(column.type):
        return pa.chunked_array([pa.array(column.to_numpy() / np.timedelta64(1, "s"), from_pandas=True)])
    if pa.types.is_integer(column.type) or pa.types.is_float64(column.type):
        return column
    # Through text, a float32 of 0.7 becomes the 0.7 that a CSV would hold.
    return column.cast(pa.string())


def cells_of(names: Sequence[str], columns: Sequence[pa.Array | pa.ChunkedArray], left_out: Sequence[str]) -> Cells:
    """`left_out` names the columns that do not hold single values."""
    shown = listed(map(quoted, left_out))
    if left_out and not columns:
        raise Problem(f"The file has only lists or bytes, in {shown}. Give each value a column of its own.")
    if not columns:
        raise Problem("The file is empty. Choose a file with a row for each example.")
    cells = Cells.of_table(pa.table(list(columns), list(names)))
    if left_out:
        cells.notes.append(Note(f"Left out {counted(len(left_out), 'column')} of lists or bytes: {shown}."))
    return cells
