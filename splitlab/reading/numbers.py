"""Numbers as people write them: either decimal mark, thousands separators, a currency or a percent sign."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array

Decimal = Literal[".", ","]
MISSING_WORDS = frozenset(
    ["", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", "nil", "missing"]
    + ["-", "--", "\u2013", "\u2014", ".", "\\n"]
)
LARGEST_EXACT = 1e16
_SAMPLE_CELLS = 20_000
_UNIT = r"^([-+]?)[$€£¥] ?| ?[$€£¥%]$"
_PLAIN = str.maketrans("\u2212\xa0\u202f\u2019０１２３４５６７８９．，－", "-  '0123456789.,-")
_FIGURE = re.compile(r"[-+\u2212(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'\u2019 \xa0\u202f/:T+-]*(?:[eE][-+]?\d+)? ?[%$€£¥Z)]?")


def is_figure(cell: str) -> bool:
    """Whether a cell is roughly a number or a date."""
    return _FIGURE.fullmatch(cell) is not None


def _pattern(decimal: Decimal) -> str:
    mark, groups = (r"\.", "[,' ]") if decimal == "." else (",", "[.' ]")
    lakhs = r"|[1-9]\d?(,\d\d)+,\d{3}" if decimal == "." else ""
    whole = rf"(\d+|[1-9]\d{{0,2}}({groups}\d{{3}})+{lakhs})"
    return rf"^[-+]?({whole}({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?$"


def _tidy(texts: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([text and text.translate(_PLAIN) for text in texts.to_pylist()], pa.string())
    for pattern, replacement in (
        (r"^\((.*\d.*)\)$|^(\d[\d.,]*)-$", r"-\1\2"),
        (_UNIT, r"\1"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def matches(texts: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)


def _styles(tidy: pa.Array) -> tuple[Array, Array]:
    """Which texts are numbers with a decimal point, and which with a decimal comma. Some are both."""
    return matches(tidy, _pattern(".")), matches(tidy, _pattern(","))


def _favoured(by_point: Array, by_comma: Array) -> Decimal | None:
    lead = int(by_point.sum()) - int(by_comma.sum())
    return None if lead == 0 else "." if lead > 0 else ","


def rows_to_sample(width: int) -> int:
    """How many of a table's first rows decide its decimal mark."""
    return max(_SAMPLE_CELLS // width, 5)


def find_decimal(texts: pa.Array) -> Decimal | None:
    """The mark that the texts show beyond doubt, if any."""
    return _favoured(*_styles(_tidy(pc.utf8_trim_whitespace(texts))))


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN where a text is no number. `doubtful` marks those, like 1,234, with two readings."""

    values: Array
    doubtful: Array
    units: set[str]
    decimal: Decimal
    mixed: bool


def parse_numbers(texts: pa.Array, usual: Decimal, *, insist: bool) -> Numbers:
    """Read with the `usual` mark, unless the texts themselves show the other and the user does not `insist`."""
    tidy = _tidy(texts)
    by_point, by_comma = _styles(tidy)
    shown = _favoured(by_point, by_comma)
    decimal = usual if insist else shown or usual
    as_point = by_point & (decimal == "." or ~by_comma & (not insist))
    as_comma = by_comma & ~as_point & (decimal == "," or not insist)
    values = np.full(len(texts), np.nan)
    for chosen, groups in ((as_point, "[,' ]"), (as_comma, "[.' ]")):
        plain = pc.replace_substring(pc.replace_substring_regex(tidy.filter(chosen), rf"^\+|{groups}", ""), ",", ".")
        values[chosen] = plain.cast(pa.float64()).to_numpy()
    values[matches(tidy, r"(?i)^[-+]?(inf|infinity|∞)$")] = np.inf
    doubtful = by_point & by_comma & matches(tidy, "[.,]") & (shown is None and not insist)
    marked = texts.filter(matches(texts, "[$€£¥%]") & ~np.isnan(values))
    return Numbers(
        values,
        doubtful,
        set(pc.replace_substring_regex(marked, "[^$€£¥%]", "").unique().to_pylist()),
        decimal,
        bool((as_point & ~by_comma).any() and (as_comma & ~by_point).any()),
    )


def are_codes(texts: pa.Array) -> Array:
    """Digits that are names, which a number would spoil: 007, or more digits than a float holds."""
    return matches(texts, r"^(0\d+|\d{17,})$")


def plain_numbers(column: pa.ChunkedArray) -> Array | None:
    """The quick way, for a column of ordinary numbers and empty cells; None for any other."""
    try:
        column[:100].filter(pc.not_equal(column[:100], "")).cast(pa.float64())
        lengths = pc.binary_length(column)
        shortest, longest = pc.min_max(lengths).as_py().values()
        values = (column if shortest else pc.if_else(pc.equal(lengths, 0), None, column)).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    if np.isinf(values).any():
        return None
    # Only a whole number can be a code, and only with two characters or more.
    suspects = np.flatnonzero(values == np.trunc(values)) if (longest or 0) > 1 else np.empty(0, int)
    if (
        len(suspects)
        and are_codes((column if 2 * len(suspects) > len(values) else column.take(suspects)).unique()).any()
    ):
        return None
    return values
