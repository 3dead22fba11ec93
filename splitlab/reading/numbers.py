"""Numbers as people write them: either decimal mark, thousands separators, a currency or a percent sign."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array
from engine.cells import UNITS, number_readings

Decimal = Literal[".", ","]
LARGEST_EXACT = 2.0**53
_SAMPLE_CELLS = 20_000
_FIGURE = re.compile(r"[-+\u2212(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'\u2019 \xa0\u202f/:T+-]*(?:[eE][-+]?\d+)? ?[%$€£¥Z)]?")


def is_figure(cell: str) -> bool:
    """Whether a cell is roughly a number or a date."""
    return _FIGURE.fullmatch(cell) is not None


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _readings(texts: pa.Array) -> Array:
    """`number_readings` of each text, with NaN for None: (2, texts). Arrow does the plain ones, for speed."""
    readings = np.full((2, len(texts)), np.nan)
    plain = matches(texts, r"^-?\d+([.,]\d+)?$")
    some = texts.filter(plain)
    values = pc.replace_substring(some, ",", ".").cast(pa.float64()).to_numpy()
    as_thousands = np.where(matches(some, r"^-?[1-9]\d{0,2}[.,]\d{3}$"), np.rint(values.clip(-1e3, 1e3) * 1e3), np.nan)
    readings[:, plain] = [np.where(matches(some, other), as_thousands, values) for other in (",", r"\.")]
    others = ~plain & matches(texts, r"(?i)^[^:/a-df-z]+$|inf")
    readings[:, others] = np.array(list(map(number_readings, texts.filter(others).to_pylist())), float).T.reshape(2, -1)
    return readings


def _favoured(by_point: Array, by_comma: Array) -> Decimal | None:
    lead = int(by_point.sum()) - int(by_comma.sum())
    return None if lead == 0 else "." if lead > 0 else ","


def rows_to_sample(width: int) -> int:
    """How many of a table's first rows decide its decimal mark."""
    return max(_SAMPLE_CELLS // width, 5)


def find_decimal(texts: pa.Array) -> Decimal | None:
    """The mark that the texts show beyond doubt, if any."""
    return _favoured(*~np.isnan(_readings(texts)))


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN where a text is no number. `doubtful` marks those, like 1,234, with two readings.

    `foreign` marks those that only the other decimal mark can read.
    """

    values: Array
    doubtful: Array
    foreign: Array
    units: set[str]
    decimal: Decimal
    mixed: bool


def parse_numbers(texts: pa.Array, usual: Decimal, *, insist: bool) -> Numbers:
    """Read with the `usual` mark, unless the texts themselves show the other and the user does not `insist`."""
    with_point, with_comma = _readings(texts)
    by_point, by_comma = ~np.isnan(with_point), ~np.isnan(with_comma)
    shown = _favoured(by_point & np.isfinite(with_point), by_comma)
    decimal = usual if insist else shown or usual
    own, other = (with_point, with_comma) if decimal == "." else (with_comma, with_point)
    values = np.where(np.isnan(own), other, own)
    finite = np.isfinite(values)
    marked = texts.filter(matches(texts, f"[{UNITS}]") & finite)
    return Numbers(
        values,
        by_point & by_comma & (with_point != with_comma) & (shown is None and not insist),
        np.isnan(own) & finite,
        set(pc.replace_substring_regex(marked, f"[^{UNITS}]", "").unique().to_pylist()),
        decimal,
        bool((by_point & ~by_comma & finite).any() and (by_comma & ~by_point).any()),
    )


def are_codes(texts: pa.Array) -> Array:
    """Digits that are names, which a number would spoil: 007, or more than a float holds exactly."""
    codes = matches(texts, r"^(0\d+|-?\d{16,})$")
    if codes.any():
        sixteen = matches(texts, r"^-?[1-9]\d{15}$")
        codes[sixteen] = np.abs(texts.filter(sixteen).cast(pa.int64()).to_numpy()) >= LARGEST_EXACT
    return codes


def plain_numbers(column: pa.ChunkedArray) -> Array | None:
    """The quick way, for a column of ordinary numbers and empty cells; None for any other."""
    try:
        column[:100].filter(pc.not_equal(column[:100], "")).cast(pa.float64())
        lengths = pc.binary_length(column)
        shortest, longest = pc.min_max(lengths).as_py().values()
        values = (column if shortest else pc.if_else(pc.equal(lengths, 0), None, column)).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if np.fmax.reduce(np.abs(values), initial=0) >= LARGEST_EXACT:
        return None
    # Only a whole number of two characters or more can be a code like 007.
    if (longest or 0) < 2:
        return values
    suspects = np.flatnonzero((values == np.trunc(values)) & (lengths.to_numpy() > _n_digits(values)))
    return None if len(suspects) and are_codes(column.take(suspects).unique()).any() else values


def _n_digits(values: Array) -> Array:
    """Before the decimal mark, or fewer."""
    digits, power = np.ones(len(values), np.int8), 10.0
    while (longer := values >= power).any():
        digits += longer
        power *= 10
    return digits
