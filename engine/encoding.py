"""What a model knows about its columns, and raw rows turned into one matrix of floats.

The matrix is (columns, rows). A number is itself, a date is seconds since 1970, a category is its
index, and NaN is a missing value or a category that training never saw.
"""

import datetime
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.arrays import Array, map_threads
from engine.inputs import Inputs, Kind, as_text, factorise, kind_of

EPOCH = datetime.datetime(1970, 1, 1)
_THREADED_ROWS = 20_000


@dataclass(frozen=True)
class Recipe:
    """How a column came from the raw file, so that another file can be read the same way.

    Args:
        source: Its name there.
        merges: Categories, with those that they were merged into.
        date_format: How dates were written, for `strptime`.
        decimal_comma: Whether numbers were written like 1.234,5.
        missing: Unusual marks for a missing value, such as -999.
        file_width: The number of columns, if the file had no header and so only positions identify them.
    """

    source: str | None = None
    merges: Mapping[str, str] = field(default_factory=dict)
    date_format: str | None = None
    decimal_comma: bool = False
    missing: tuple[str, ...] = ()
    file_width: int | None = None


_AS_IT_IS = Recipe()


@dataclass(frozen=True)
class Column:
    """A tree branches on a number by thresholds, unless it has `cuts` (bins) or `levels` (each distinct value)."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()
    cuts: tuple[float, ...] | None = None
    levels: tuple[float, ...] | None = None
    recipe: Recipe = _AS_IT_IS
    quantile_bins: int | None = None
    """Set when thresholds were searched among this many quantiles, not among all values."""

    @property
    def has_thresholds(self) -> bool:
        return self.kind != "category" and self.cuts is None and self.levels is None

    @property
    def n_branches(self) -> int:
        if self.cuts is not None:
            return len(self.cuts) + 1
        if self.levels is not None:
            return len(self.levels)
        return len(self.categories) if self.kind == "category" else 2

    @property
    def raw_name(self) -> str:
        return self.name if self.recipe.source is None else self.recipe.source

    @property
    def missing_numbers(self) -> list[float]:
        marks = self.recipe.missing if self.kind == "number" else ()
        return [float(mark) for mark in marks if re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]+)?", mark)]

    def codes(self) -> dict[str, int]:
        """The index of each category, under every spelling that was merged into it."""
        index = {category: code for code, category in enumerate(self.categories)}
        if self.categories and set(index) <= {"False", "True"}:
            index |= {
                spelling: code for word, code in index.items() for spelling in (word.lower(), str(int(word == "True")))
            }
        return index | {raw: index[merged] for raw, merged in self.recipe.merges.items() if merged in index}


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"More than one column is named {repeated[0]!r}. Rename one.")


def fit_and_encode(inputs: Inputs, recipes: Mapping[str, Recipe] | None = None) -> tuple[list[Column], Array]:
    """Learn the columns of a training table, and `encode` it."""
    _refuse_repeats(inputs.names)
    own = [(recipes or {}).get(name, _AS_IT_IS) for name in inputs.names]
    if inputs.numbers is not None:
        columns = [Column(name, "number", recipe=recipe) for name, recipe in zip(inputs.names, own, strict=True)]
        return columns, encode(columns, inputs)
    values = np.empty((len(own), inputs.n_rows))

    def fit(position: int) -> Column:
        name, raw, recipe = inputs.names[position], inputs.columns[position], own[position]
        kind = "date" if recipe.date_format else kind_of(raw)
        if kind != "category":
            column = Column(name, kind, recipe=recipe)
            values[position] = encode_column(column, raw)
            return column
        codes, found = factorise(raw)
        categories = tuple(sorted({recipe.merges.get(text, text) for text in map(as_text, found)}))
        column = Column(name, kind, categories, recipe=recipe)
        values[position] = _recode(column, codes, found)
        return column

    columns = map_threads(fit, range(len(own)), threaded=inputs.n_rows > _THREADED_ROWS)
    _refuse_infinity(columns, values)
    return columns, values


def locate(columns: Sequence[Column], inputs: Inputs, *, by_name: bool = True) -> list[int]:
    """Where each of the model's columns stands in `inputs`."""
    if inputs.names == [column.name for column in columns]:
        return list(range(len(columns)))
    positions = {name: position for position, name in enumerate(inputs.names)}
    absent = [column.raw_name for column in columns if not (column.name in positions or column.raw_name in positions)]
    if inputs.named and not absent:
        if len(positions) < len(inputs.names):
            _refuse_repeats([name for name in inputs.names if any(name in (c.name, c.raw_name) for c in columns)])
        return [positions.get(column.name, positions.get(column.raw_name, 0)) for column in columns]
    if inputs.named and by_name:
        raise ValueError(f"The model needs columns that these rows lack: {', '.join(map(repr, absent[:20]))}.")
    if len(inputs.names) != len(columns):
        raise ValueError(f"The model was fitted on {len(columns)} columns, but these rows have {len(inputs.names)}.")
    return list(range(len(columns)))


def encode(columns: Sequence[Column], inputs: Inputs, *, by_name: bool = True) -> Array:
    """Return the (columns, rows) matrix. It may be a view of the caller's data, so never write to it."""
    positions = locate(columns, inputs, by_name=by_name)
    if inputs.numbers is not None and all(c.kind == "number" and not c.recipe.missing for c in columns):
        in_order = positions == list(range(len(inputs.names)))
        values = inputs.numbers if in_order else inputs.numbers[positions]
    else:
        values = np.empty((len(columns), inputs.n_rows))

        def fill(j: int) -> None:
            values[j] = encode_column(columns[j], inputs.columns[positions[j]])

        map_threads(fill, range(len(columns)), threaded=inputs.n_rows > _THREADED_ROWS)
    _refuse_infinity(columns, values)
    return values


def _refuse_infinity(columns: Sequence[Column], values: Array) -> None:
    if np.isinf(values).any():
        name = columns[int(np.isinf(values).any(axis=1).argmax())].name
        raise ValueError(f"Column {name!r} holds an infinity. Replace it with a number, or with NaN for missing.")


def encode_column(column: Column, raw: Any) -> Array:
    if column.kind == "number" and raw.dtype.kind in "iuf":
        plain = isinstance(raw.dtype, np.dtype)
        numbers = np.asarray(raw, np.float64) if plain else raw.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isin(numbers, column.missing_numbers), np.nan, numbers) if column.recipe.missing else numbers
    if column.kind == "date" and isinstance(raw.dtype, np.dtype) and raw.dtype.kind == "M":
        return (np.asarray(raw).astype("M8[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "s")
    return _recode(column, *factorise(raw))


def _recode(column: Column, codes: Array, values: list[Any]) -> Array:
    if column.kind == "category":
        index = column.codes()
        table = [index.get(as_text(value), np.nan) for value in values]
    else:
        table = [_as_float(column, value) for value in values]
    return np.array([*table, np.nan])[codes]


def _as_float(column: Column, value: Any) -> float:
    if as_text(value) in ("", *column.recipe.missing):
        return np.nan
    try:
        return to_seconds(value, column.recipe.date_format) if column.kind == "date" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"Column {column.name!r} needs a {column.kind}, but holds {value!r}.") from None


def to_seconds(value: Any, date_format: str | None = None) -> float:
    """Seconds since 1970 of a date, of ISO text, or of text in `date_format`."""
    try:
        moment = datetime.datetime.strptime(str(value), date_format or "")
    except ValueError:
        moment = datetime.datetime.fromisoformat(str(value))
    return (moment - EPOCH.replace(tzinfo=moment.tzinfo and datetime.UTC)).total_seconds()


def to_moment(seconds: float) -> datetime.datetime:
    return EPOCH + datetime.timedelta(seconds=seconds)


def bin_of(cuts: Sequence[float] | Array, values: Array) -> Array:
    """The bin of each value, as a float; a cut at c separates x <= c from x > c. NaN stays NaN."""
    return np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))


def discretise(columns: Sequence[Column], values: Array) -> Array:
    """Replace numbers that have cuts or levels by the index of their branch."""
    if all(column.cuts is None and column.levels is None for column in columns):
        return values
    values = values.copy()
    for row, column in zip(values, columns, strict=True):
        if column.cuts is not None:
            row[:] = bin_of(column.cuts, row)
        elif column.levels is not None:
            levels = np.array([*column.levels, np.nan])
            index = np.searchsorted(levels, row)
            row[:] = np.where(levels[index] == row, index, np.nan)
    return values
