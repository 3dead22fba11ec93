"""What a model knows about its columns, and raw rows turned into one matrix of floats.

The matrix is (columns, rows). A number is itself, a date is seconds since 1970, a category is its
index, and NaN is a missing value or a category that training never saw.
"""

import datetime
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, map_threads
from engine.cells import (
    EPOCH,
    as_text,
    find_columns,
    loose_codes,
    missing_numbers,
    read_category,
    read_date,
    read_number,
    unwrap,
)
from engine.floats import widened
from engine.inputs import Inputs, Kind, factorise, is_number, kind_of
from engine.ordering import natural_key, natural_order

_EXACT_WHOLE = 2**53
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
        file_width: The file's number of columns, where that is needed to read one without a header.
        position: Its place among those, from 0.
        order: Its categories from lowest to highest, if they have an order.
        quoted: Whether values may stand in single quotes.
        ended: Whether values may end as C4.5's labels do, like `low.` or `low.|11`.
    """

    source: str | None = None
    merges: Mapping[str, str] = field(default_factory=dict)
    date_format: str | None = None
    decimal_comma: bool = False
    missing: tuple[str, ...] = ()
    file_width: int | None = None
    position: int | None = None
    order: tuple[str, ...] = ()
    quoted: bool = False
    ended: bool = False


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
    has_blanks: bool = False
    """Set when a tree that sends blanks to one side met some in training."""
    zero_one: bool = False
    """Set when a tree met only the numbers 0 and 1."""

    @property
    def has_thresholds(self) -> bool:
        return (self.kind != "category" or bool(self.recipe.order)) and self.cuts is None and self.levels is None

    @cached_property
    def display_order(self) -> list[int]:
        """The indices of the categories, in their own order or else the natural one."""
        return list(range(len(self.categories))) if self.recipe.order else natural_order(self.categories)

    @property
    def n_branches(self) -> int:
        if self.cuts is not None:
            return len(self.cuts) + 1
        if self.levels is not None:
            return len(self.levels)
        return 2 if self.has_thresholds else len(self.categories)

    @property
    def raw_name(self) -> str:
        return self.name if self.recipe.source is None else self.recipe.source

    @property
    def aliases(self) -> tuple[str, str]:
        return self.name, self.raw_name

    @property
    def missing_numbers(self) -> list[float]:
        return missing_numbers(self.recipe.missing) if self.kind == "number" else []

    def codes(self) -> dict[str, int]:
        """The index of each category, under every spelling that was merged into it, with accents composed or not."""
        index = {category: code for code, category in enumerate(self.categories)}
        recipe = self.recipe
        index |= {raw: index[merged] for raw, merged in recipe.merges.items() if merged in index}
        for spelling, code in list(index.items()):
            for form in ("NFC", "NFD"):
                index.setdefault(unicodedata.normalize(form, unwrap(spelling, recipe.quoted, recipe.ended)), code)
        return index

    def loose_codes(self) -> dict[str, int]:
        """The same by `cells.loose_key`, for a spelling that training never saw."""
        return loose_codes(self.codes())

    @cached_property
    def exact_codes(self) -> dict[str, int]:
        return self.codes()

    @cached_property
    def _loose_codes(self) -> dict[str, int]:
        return self.loose_codes()

    def read(self, value: Any) -> float:
        """One raw cell, encoded."""
        recipe = self.recipe
        value = unwrap(value, recipe.quoted, recipe.ended)
        try:
            if self.kind == "category":
                found: float | None = read_category(
                    value, self.exact_codes, self._loose_codes, recipe.decimal_comma, recipe.missing
                )
            elif self.kind == "date":
                found = read_date(value, recipe.date_format, recipe.missing)
            else:
                found = read_number(value, recipe.decimal_comma, recipe.missing)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"Column {self.name!r} needs a {self.kind}, but holds {value!r}.") from None
        return np.nan if found is None else found


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"More than one column is named {repeated[0]!r}. Rename one.")


def category_column(name: str, found: Iterable[Any], recipe: Recipe) -> Column:
    """Categories are sorted, unless the recipe orders them. Any that its order lacks then come last."""
    texts = sorted({recipe.merges.get(text, text) for text in map(as_text, found)})
    if not recipe.order:
        return Column(name, "category", tuple(texts), recipe=recipe)
    listed = (recipe.merges.get(text, text) for text in recipe.order)
    categories = tuple(dict.fromkeys([*listed, *sorted(texts, key=natural_key)]))
    return Column(name, "category", categories, recipe=replace(recipe, order=categories))


def fit_and_encode(inputs: Inputs, recipes: Mapping[str, Recipe] | None = None) -> tuple[list[Column], Array]:
    """Learn the columns of a training table, and `encode` it."""
    _refuse_repeats(inputs.names)
    own = [(recipes or {}).get(name, _AS_IT_IS) for name in inputs.names]
    if inputs.numbers is not None:
        columns = [Column(name, "number", recipe=recipe) for name, recipe in zip(inputs.names, own, strict=True)]
        return columns, _checked(columns, _matrix(columns, inputs, list(range(len(columns)))), inputs)
    values = np.empty((len(own), inputs.n_rows))

    def fit(position: int) -> Column:
        name, raw, recipe = inputs.names[position], inputs.columns[position], own[position]
        kind = "date" if recipe.date_format else kind_of(raw)
        if kind != "category":
            column = Column(name, kind, recipe=recipe)
            values[position] = encode_column(column, raw)
            return column
        codes, found = factorise(raw)
        declared = raw.dtype.categories.tolist() if getattr(raw.dtype, "ordered", False) else ()
        column = category_column(name, found, replace(recipe, order=recipe.order or tuple(map(as_text, declared))))
        values[position] = _recode(column, codes, found)
        return column

    columns = map_threads(fit, range(len(own)), threaded=inputs.n_rows > _THREADED_ROWS)
    return columns, _checked(columns, values, inputs)


def locate(columns: Sequence[Column], inputs: Inputs, *, by_name: bool = True, model: str = "the model") -> list[int]:
    """Where each of the model's columns stands in `inputs`."""
    if inputs.names == [column.name for column in columns]:
        return list(range(len(columns)))
    found = find_columns([column.aliases for column in columns], inputs.names)
    absent = [column.raw_name for column, place in zip(columns, found, strict=True) if place is None]
    if inputs.named and not absent:
        positions = [place for place in found if place is not None]
        used = {inputs.names[place] for place in positions}
        _refuse_repeats([name for name in inputs.names if name in used])
        return positions
    if inputs.named and by_name:
        raise ValueError(f"The model needs columns that these rows lack: {', '.join(map(repr, absent[:20]))}.")
    if len(inputs.names) != len(columns):
        raise ValueError(
            f"X has {len(inputs.names)} features, but {model} is expecting {len(columns)} features as input."
        )
    return list(range(len(columns)))


def encode(columns: Sequence[Column], inputs: Inputs, *, by_name: bool = True, model: str = "the model") -> Array:
    """Return the (columns, rows) matrix. It may be a view of the caller's data, so never write to it."""
    return _checked(columns, _matrix(columns, inputs, locate(columns, inputs, by_name=by_name, model=model)))


def _matrix(columns: Sequence[Column], inputs: Inputs, positions: list[int]) -> Array:
    if inputs.numbers is not None and all(c.kind == "number" and not c.recipe.missing for c in columns):
        return inputs.numbers if positions == list(range(len(inputs.names))) else inputs.numbers[positions]
    values = np.empty((len(columns), inputs.n_rows))

    def fill(j: int) -> None:
        values[j] = encode_column(columns[j], inputs.columns[positions[j]])

    map_threads(fill, range(len(columns)), threaded=inputs.n_rows > _THREADED_ROWS)
    return values


def _checked(columns: Sequence[Column], values: Array, training: Inputs | None = None) -> Array:
    """Refuse infinities and, in `training` rows, whole numbers that floats cannot tell apart."""
    if np.fmax.reduce(values, None, initial=0) < _EXACT_WHOLE > -np.fmin.reduce(values, None, initial=0):
        return values
    for j in np.flatnonzero((np.abs(values) >= _EXACT_WHOLE).any(axis=1)).tolist():
        name, known = columns[j].name, values[j][~np.isnan(values[j])]
        if np.isinf(known).any():
            raise ValueError(f"Column {name!r} holds an infinity. Replace it with a number, or with NaN for missing.")
        if training and _lost_digits(training.columns[j], known):
            raise ValueError(
                f"Column {name!r} has whole numbers above 2^53 that a float cannot tell apart. Convert it to text if"
                " they are names, or subtract an offset."
            )
    return values


def _lost_digits(raw: Any, encoded: Array) -> bool:
    large = [value for value in factorise(raw)[1] if is_number(value) and abs(value) >= _EXACT_WHOLE]
    return len(large) > len(np.unique(encoded[np.abs(encoded) >= _EXACT_WHOLE]))


def encode_column(column: Column, raw: Any) -> Array:
    plain = isinstance(raw.dtype, np.dtype)
    if column.kind == "number" and raw.dtype.kind in "iuf":
        narrow = raw.dtype.kind == "f" and raw.dtype.itemsize == 4
        numbers = widened(np.asarray(raw) if plain else raw.to_numpy(np.float32 if narrow else float, na_value=np.nan))
        return np.where(np.isin(numbers, column.missing_numbers), np.nan, numbers) if column.recipe.missing else numbers
    if column.kind == "number" and plain and raw.dtype.kind == "m":
        return np.asarray(raw) / np.timedelta64(1, "s")
    if column.kind == "date" and plain and raw.dtype.kind == "M":
        return (np.asarray(raw).astype("M8[us]") - np.datetime64(EPOCH)) / np.timedelta64(1, "s")
    return _recode(column, *factorise(raw))


def _recode(column: Column, codes: Array, values: list[Any]) -> Array:
    exact = column.exact_codes
    table = [exact[value] if value in exact else column.read(value) for value in values]
    return np.array([*table, np.nan]).take(codes)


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
