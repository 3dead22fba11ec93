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
        numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in X.dtypes.tolist())
        numbers = X.to_numpy(dtype=np.float64).T if numeric else None
        names = [str(name) for name in X.columns.tolist()]
        return Inputs(names, True, len(X), lambda: [column for _, column in X.items()], numbers)
    if hasattr(X, "columns") and not isinstance(X, Mapping):
        X = {name: X[name] for name in getattr(X, "column_names", X.columns)}
    if isinstance(X, Mapping):
        columns = [as_column(values) for values in X.values()]
        lengths = {len(column) for column in columns}
        if len(lengths) > 1:
            raise ValueError(f"The columns differ in length: {sorted(lengths)}.")
        return Inputs([str(name) for name in X], True, max(lengths, default=0), lambda: columns)
    if hasattr(X, "toarray"):
        raise TypeError("Sparse matrices are not supported. Pass X.toarray().")
    matrix = np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object)
    if matrix.ndim != 2:
        raise ValueError(f"X must have rows and columns, but its shape is {matrix.shape}. Write one row as [[...]].")
    numbers = matrix.astype(np.float64, copy=False).T if matrix.dtype.kind in "iuf" else None
    return Inputs([f"x{j}" for j in range(matrix.shape[1])], False, len(matrix), lambda: matrix.T, numbers)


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
    if isinstance(X, Mapping):
        return {name: take_rows(as_column(values), rows) for name, values in X.items()}
    return (np.asarray(X) if hasattr(X, "__array__") else np.array(X, dtype=object))[rows]


def is_missing(value: Any) -> bool:
    # pandas.NA cannot be compared, and the engine cannot import it.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def kind_of(column: Any) -> Kind:
    if column.dtype.kind in "iuf":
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
        values = list(found) if column.dtype.kind == "M" else found.tolist()
    known = np.array([not is_missing(value) for value in values], dtype=bool)
    if known.all():
        return codes, values
    return np.where(known, known.cumsum() - 1, -1)[codes], [values[code] for code in np.flatnonzero(known)]


def as_text(value: Any) -> str:
    """Name a category, so that 1 and 1.0 are the same one."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def encode_labels(y: Any) -> tuple[Array, Array]:
    """Return (the sorted classes, each row's index into them)."""
    codes, values = factorise(as_column(y))
    if (codes < 0).any():
        raise ValueError(f"{np.sum(codes < 0):,} of the rows have no label. Leave them out, or label them.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    try:
        order = sorted(range(len(values)), key=values.__getitem__)
    except TypeError:
        raise ValueError("The labels mix text with other values. Give them all one type.") from None
    return as_classes([values[code] for code in order]), np.argsort(order)[codes]


def as_classes(labels: list[Any]) -> Array:
    return np.array(labels, dtype=None if all(isinstance(label, Real) for label in labels) else object)
