"""Accept arrays, mappings and DataFrames (by duck typing) as columns and labels."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from engine.arrays import Array
from engine.cells import is_missing
from engine.floats import widened

Kind = Literal["number", "date", "category"]


@dataclass(frozen=True)
class Inputs:
    """`X` in one shape. `numbers` (columns, rows) is set when every column is numeric."""

    names: list[str]
    named: bool
    n_rows: int
    split: Callable[[], Sequence[Any] | Array]
    numbers: Array | None = None

    @cached_property
    def columns(self) -> Sequence[Any] | Array:
        """Made on demand, since a wide DataFrame is slow to take apart."""
        return self.split()


def as_inputs(X: Any) -> Inputs:
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        types = set(X.dtypes.tolist())
        numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in types)
        # pandas would widen a float32 among other types digit for digit.
        alike = len(types) == 1 or not types & {np.dtype(np.float32), np.dtype(np.float16)}
        numbers = widened(X.to_numpy()).T if numeric and alike else None
        names = [str(name) for name in X.columns.tolist()]
        return Inputs(names, True, len(X), lambda: [column for _, column in X.items()], numbers)
    if hasattr(X, "toarray"):
        raise TypeError("A sparse matrix is not supported. Pass X.toarray().")
    if (named := _named_columns(X)) is not None:
        columns = list(named.values())
        lengths = {len(column) for column in columns}
        if len(lengths) > 1:
            raise ValueError(f"The columns differ in length: {sorted(lengths)}.")
        return Inputs([str(name) for name in named], True, max(lengths, default=0), lambda: columns)
    matrix = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
    if matrix.ndim != 2:
        raise ValueError(
            f"X must have rows and columns, but its shape is {matrix.shape}. Reshape your data: one row is [[...]]."
        )
    numbers = widened(matrix).T if matrix.dtype.kind in "iuf" else None
    return Inputs([f"x{j}" for j in range(matrix.shape[1])], False, len(matrix), lambda: matrix.T, numbers)


def _named_columns(X: Any) -> dict[Any, Any] | None:
    """The columns of a mapping, or of a table such as Arrow's or polars'."""
    names = X if isinstance(X, Mapping) else getattr(X, "column_names", getattr(X, "columns", None))
    return None if names is None else {name: as_column(X[name]) for name in names}


def as_column(values: Any) -> Any:
    """A pandas Series as it is, anything else as a 1-D array."""
    if hasattr(values, "factorize") and hasattr(values, "iloc"):
        return values
    column = np.atleast_1d(np.asarray(values) if hasattr(values, "__array__") else np.array(values, dtype=object))
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        raise ValueError(f"Expected one column of values, but the shape is {column.shape}.")
    return column


def take_rows(X: Any, rows: Array) -> Any:
    """Select rows of a table or a column by position."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if (named := _named_columns(X)) is not None:
        return {name: take_rows(column, rows) for name, column in named.items()}
    return (np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object))[rows]


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal | datetime.timedelta) and not isinstance(value, bool)


def _refuse_complex(column: Any) -> None:
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported. Use the real and imaginary parts as two columns.")


def kind_of(column: Any) -> Kind:
    _refuse_complex(column)
    if column.dtype.kind in "iufm":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    if column.dtype == object:
        if all(is_number(value) or is_missing(value) for value in column):
            return "number"
        if all(isinstance(value, datetime.date) or is_missing(value) for value in column):
            return "date"
    return "category"


def factorise(column: Any) -> tuple[Array, list[Any]]:
    """Number the distinct values: (a code for each row, -1 if missing; the value of each code)."""
    if hasattr(column, "factorize"):
        codes, found = (column if isinstance(column.dtype, np.dtype) else getattr(column, "array", column)).factorize()
        return codes, found.tolist()
    if column.dtype == object:
        seen: dict[Any, int] = {}
        codes = np.fromiter((seen.setdefault(value, len(seen)) for value in column), np.intp, len(column))
        values = list(seen)
    else:
        found, codes = np.unique(column, return_inverse=True)
        values = list(found) if column.dtype.kind in "Mm" or column.dtype == np.float32 else found.tolist()
    known = np.array([not is_missing(value) for value in values], dtype=bool)
    if known.all():
        return codes, values
    return np.where(known, known.cumsum() - 1, -1)[codes], [values[code] for code in np.flatnonzero(known)]


def encode_labels(y: Any) -> tuple[Array, Array]:
    """Return (the sorted classes, each row's index into them)."""
    _refuse_complex(y := as_column(y))
    codes, values = factorise(y)
    if (codes < 0).any():
        raise ValueError(f"{np.sum(codes < 0):,} of the rows have no label. Leave them out, or label them.")
    values = [value.item() if isinstance(value, np.generic) and not _is_time(value) else value for value in values]
    try:
        order = sorted(range(len(values)), key=values.__getitem__)
    except TypeError:
        raise ValueError("The labels mix text with other values. Give them all one type.") from None
    return as_classes([values[code] for code in order]), np.argsort(order)[codes]


def as_classes(labels: list[Any]) -> Array:
    typed = all(isinstance(label, Real) or _is_time(label) for label in labels)
    return np.array(labels, dtype=None if typed else object)


def _is_time(value: Any) -> bool:
    """In nanoseconds, these would become integers as Python values."""
    return isinstance(value, np.datetime64 | np.timedelta64)
