"""Rows that sum up the others, and are no examples themselves."""

import re
from itertools import pairwise
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array
from engine.cells import MISSING_WORDS, number_readings
from splitlab.reading.numbers import Decimal, parse_numbers

_WORD = (
    r"(?i)^\s*((grand|sub)[ -]?)?(total(s|e|es|t|i)?|totaal|sum(me|ma|a)?|som[am]|(ins)?gesamt(summe|ergebnis)?"
    r"|zwischensumme|razem|ogółem|celkem|összesen|(genel )?toplam|jumlah|tổng( cộng)?|итого?|всего|σύνολο|المجموع"
    r"|[合总總小][计計]|합계|총계|average|mean|mittelwert|promedio|moyenne|平均值?)"
    r"( (general|général|geral|\(.*\)))?\s*:?\s*$|^.+ total\s*$"
)
_LAST_ROWS = 6
_JUDGED_COLUMNS = 40
_MOST_TOTALS = 200


def find_totals(columns: list[pa.ChunkedArray]) -> list[int]:
    """A total stands first or near the end; only then are subtotals sought. Its figures must add up."""
    columns, n = columns[:_JUDGED_COLUMNS], len(columns[0])
    if n < 3 or len(columns) < 2 or any(column.type != pa.string() for column in columns):
        return []

    def called_total(start: int, stop: int) -> set[int]:
        found = (pc.match_substring_regex(column[start:stop], _WORD).fill_null(False) for column in columns[:4])
        return {start + int(row) for marks in found for row in np.flatnonzero(marks.to_numpy())}

    if called_total(max(n - _LAST_ROWS, 0), n) | called_total(0, 1):
        suspects = sorted(called_total(0, n))
    else:
        suspects = [] if (columns[0][-1].as_py() or "").strip() else [n - 1]
    if not suspects or len(suspects) > min(n / 2, _MOST_TOTALS):
        return []
    is_example = ~np.isin(np.arange(n), suspects)
    usual = [(column[int(is_example.argmax())].as_py() or "").strip() for column in columns]
    totals = set()
    # The decimal mark is not known yet.
    for numbers in (np.column_stack([_numbers(column, mark) for column in columns]) for mark in get_args(Decimal)):
        for before, row in pairwise([-1, *suspects]):
            groups = [numbers[is_example], numbers[before + 1 : row]]
            if _sums_up([(column[row].as_py() or "").strip() for column in columns], numbers[row], groups, usual):
                totals.add(row)
    return sorted(totals)


def _numbers(column: pa.ChunkedArray, mark: Decimal) -> Array:
    written = column.fill_null("").dictionary_encode().combine_chunks()
    values = parse_numbers(pc.utf8_trim_whitespace(written.dictionary), mark, insist=False).values
    return np.where(np.isfinite(values), values, np.nan)[written.indices.to_numpy()]


def _sums_up(cells: list[str], values: Array, groups: list[Array], usual: list[str]) -> bool:
    """`groups` are rows that it may sum up, and `usual` is an ordinary row."""
    figures = np.flatnonzero(~np.isnan(values) & (values != 0))
    words = [c for c in cells if c.lower() not in MISSING_WORDS and number_readings(c) == (None, None)]
    has_gaps = any(other and cell.lower() in MISSING_WORDS for cell, other in zip(cells, usual, strict=True))
    is_mean = any(re.match("(?i)average|mean|mittel|prom|moy|平均", word) for word in words)
    decimals = np.array([len(found[1]) if (found := re.search(r"[.,](\d+)\D*$", cell)) else 0 for cell in cells])
    rounding = np.where((decimals > 0) | is_mean, 0.51 * 10.0**-decimals, 0) + 1e-9 * np.abs(values)
    fits = np.zeros(len(cells), bool)
    for group in groups:
        counts = (~np.isnan(group)).sum(axis=0)
        expected = np.nansum(group, axis=0) / (np.maximum(counts, 1) if is_mean else 1)
        fits |= (np.abs(expected - values) <= rounding) & (counts > (1 - has_gaps * len(words)))
    n_fitting = int(fits[figures].sum())
    if not any(re.search(_WORD, word) for word in words):
        return not words and n_fitting == len(figures) > 1 and len(groups[0]) > 2
    if is_mean:
        return len(words) == 1 and n_fitting == len(figures) > 0
    return n_fitting > 0 and (has_gaps or 2 * n_fitting >= len(figures) + len(words) - 1)
